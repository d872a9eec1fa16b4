//! The doctor's checks of JSON hook settings: would the host really put each call through the gate?

use std::io::{self, Write as _};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result};
use serde_json::Value;

use super::edit::read_settings_file;
use super::hook_command::HookCommand;
use super::json::JsonDocument;
use super::json_hooks::JsonHookSettings;
use super::{HookProbe, HostSettings as _, Installation, SetupAction, SetupProblem};
use crate::base::os::home::expand_tilde;
use crate::base::text::encoding::DecodedText;

/// The host has to wait more than this much longer than the gate, to give the hook time to deny.
const MIN_TIMEOUT_MARGIN_SECONDS: u64 = 5;

/// The matchers that select every tool.
const MATCH_ALL: &[&str] = &["", "*", ".*"];

/// Returns every problem, or `None` if mudpuppy is not installed in these settings.
pub fn check_settings(
    settings: &JsonHookSettings,
    installation: &Installation,
    probe: HookProbe,
) -> Option<Vec<SetupProblem>> {
    let hooks_json = match read_json(&settings.hooks_file) {
        Ok(json) => json,
        Err(error) => {
            let problem = SetupProblem::error("hooks", format!("{error:#}"))
                .with_remedy("fix that file; its host may be running without any hook");
            return Some(vec![problem]);
        }
    };
    let checker = SettingsChecker {
        settings,
        installation,
        probe,
        hooks_json,
    };
    if !checker.is_installed() {
        return None;
    }
    Some(checker.all_problems())
}

/// The value of a JSON file, which is null if there is no such file.
fn read_json(path: &Path) -> Result<Value> {
    let bytes = read_settings_file(path)?.unwrap_or_default();
    let text = DecodedText::new(&bytes)?.text;
    let document =
        JsonDocument::parse(&text).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(document.value())
}

struct SettingsChecker<'a> {
    settings: &'a JsonHookSettings,
    installation: &'a Installation,
    probe: HookProbe,
    /// The content of the hooks file.
    hooks_json: Value,
}

/// One of mudpuppy's hooks, as the settings have it.
struct InstalledHook<'a> {
    json: &'a Value,
    /// The pattern that selects the tools for which it runs.
    matcher: Option<&'a str>,
    command: HookCommand,
}

impl SettingsChecker<'_> {
    fn is_installed(&self) -> bool {
        let mut events = self.installation.events();
        self.settings.skill_file().exists()
            || events.any(|event| self.find_hook(event.name).is_some())
    }

    fn all_problems(&self) -> Vec<SetupProblem> {
        let mut problems = Vec::new();
        for warning in self.settings.warnings(self.installation) {
            problems
                .push(SetupProblem::warning("hooks", warning).with_remedy("make it plain JSON"));
        }

        let hook_problems = self.hook_problems();
        let hooks_are_sound = hook_problems.is_empty();
        problems.extend(hook_problems);

        // The skill and the server are right if running setup again would not change them.
        let edits = match self.settings.edits(self.installation, SetupAction::Install) {
            Ok(edits) => edits,
            Err(error) => {
                problems.push(SetupProblem::error("server", format!("{error:#}")));
                return problems;
            }
        };
        let would_change = |path: &Path| edits.iter().any(|edit| edit.path == path);
        if would_change(&self.settings.skill_file()) {
            problems.push(self.skill_problem());
        }
        // A moved binary shows in the hooks and in the server, and needs reporting only once.
        if hooks_are_sound && would_change(&self.settings.server_file) {
            problems.push(self.server_problem());
        }
        problems
    }

    fn skill_problem(&self) -> SetupProblem {
        let path = self.settings.skill_file();
        let name = path.display();
        if path.exists() {
            let message = format!("{name} has been altered, or is from another version");
            SetupProblem::error("skill", message)
        } else {
            SetupProblem::warning("skill", format!("{name} is missing"))
        }
    }

    fn server_problem(&self) -> SetupProblem {
        let file = self.settings.server_file.display();
        let message =
            format!("mudpuppy's entries in {file} are missing, or not as setup writes them");
        SetupProblem::warning("server", message)
    }

    fn hook_problems(&self) -> Vec<SetupProblem> {
        let file = self.settings.hooks_file.display();
        let mut problems = Vec::new();
        if self.hooks_json["disableAllHooks"] == true {
            let message = format!("{file} has disableAllHooks on");
            problems.push(SetupProblem::error("hooks", message).with_remedy("remove that key"));
        }
        for event in self.installation.events() {
            let name = event.name;
            let gates_call = event.event.gates_call();
            let Some(hook) = self.find_hook(name) else {
                let message = format!("the {name} hook is missing from {file}");
                if gates_call {
                    problems.push(SetupProblem::error("hooks", message));
                } else {
                    problems.push(SetupProblem::warning("hooks", message));
                }
                continue;
            };
            if gates_call && let Some(fault) = self.gating_fault(&hook, name) {
                let message = format!("the {name} hook in {file} {fault}");
                problems.push(SetupProblem::error("hooks", message));
            }
        }
        problems
    }

    /// The first of mudpuppy's hooks for an event, whether it stands alone or in a group.
    fn find_hook(&self, event_name: &str) -> Option<InstalledHook<'_>> {
        for entry in self.hooks_json["hooks"][event_name].as_array()? {
            let hooks = match entry["hooks"].as_array() {
                Some(group) => group.as_slice(),
                None => std::slice::from_ref(entry),
            };
            for hook in hooks {
                if let Some(command) = HookCommand::from_settings(hook, self.installation) {
                    return Some(InstalledHook {
                        json: hook,
                        matcher: entry["matcher"].as_str(),
                        command,
                    });
                }
            }
        }
        None
    }

    /// The first way in which a call could get past this hook. It completes "the hook …".
    fn gating_fault(&self, hook: &InstalledHook, event_name: &str) -> Option<String> {
        if let Some(fault) = self.command_fault(&hook.command) {
            return Some(fault);
        }
        let format = &self.settings.hook_format;
        if let Some((key, value)) = &format.fail_closed
            && hook.json[*key] != *value
        {
            return Some("fails open: if it breaks, the call runs".to_owned());
        }
        let seconds = match hook.json["timeout"].as_u64() {
            Some(timeout) => timeout / format.timeout_units_per_second,
            None => format.default_timeout_seconds,
        };
        if seconds <= self.installation.gate_timeout.as_secs() + MIN_TIMEOUT_MARGIN_SECONDS {
            return Some(format!(
                "fails open: it times out after {seconds} s, before gate.timeout does"
            ));
        }
        if let Some(matcher) = hook.matcher
            && !MATCH_ALL.contains(&matcher)
        {
            return Some("is run for some tools only".to_owned());
        }
        if self.probe == HookProbe::Run && !self.denies_probe(&hook.command, event_name) {
            return Some("did not deny a test call that must be denied".to_owned());
        }
        None
    }

    /// Checks that the command runs this binary on this home.
    fn command_fault(&self, command: &HookCommand) -> Option<String> {
        let program = &command.program;
        let path = Path::new(program);
        if program.contains('/') && !expand_tilde(path).exists() {
            return Some(format!(
                "points at {program}, which has been moved or removed"
            ));
        }
        let is_this_binary = path
            .canonicalize()
            .is_ok_and(|path| path == self.installation.program);
        if !is_this_binary {
            return Some(format!(
                "runs {program}, which is not this binary by its full path"
            ));
        }
        if let Some(home) = command.home()
            && home != self.installation.home
        {
            return Some("is for another home".to_owned());
        }
        None
    }

    /// Runs the hook as its host would, on a call that has to be denied.
    ///
    /// A settings file must not get anything else run as the owner. So only this binary is ever
    /// started, whatever program the settings name, and only with the `hook` subcommand.
    fn denies_probe(&self, command: &HookCommand, event_name: &str) -> bool {
        if command.subcommand() != Some("hook") {
            return false;
        }
        let payload = self.installation.host.probe_payload(event_name);
        let reply = run_hook(&self.installation.program, &command.arguments, &payload);
        reply.is_ok_and(|reply| reply.contains("\"deny\""))
    }
}

/// Starts the hook, sends it the payload and returns what it prints.
fn run_hook(program: &Path, arguments: &[String], payload: &Value) -> io::Result<String> {
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        stdin.write_all(payload.to_string().as_bytes())?;
    }
    let output = child.wait_with_output()?;
    String::from_utf8(output.stdout).map_err(io::Error::other)
}
