//! The doctor's checks of JSON hook settings: would the host really put each call through the gate?

use std::io::{self, Write as _};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::hook_command::HookCommand;
use super::installed::InstalledHook;
use super::json_hooks::JsonHookSettings;
use super::{HookProbe, HostSettings as _, Installation, SetupAction, SetupProblem, switches};
use crate::base::os::home::expand_tilde;
use crate::base::os::platform;
use crate::hosts::hook::event::HookEvent;

/// The host has to wait more than this much longer than the gate, to give the hook time to deny.
const MIN_TIMEOUT_MARGIN_SECONDS: u64 = 5;

/// The matchers that select every tool.
const MATCH_ALL: &[&str] = &["", "*", ".*"];

/// The keys with which a hook runs in the background, where its reply decides nothing.
const BACKGROUND_KEYS: &[&str] = &["async", "asyncRewake"];

/// Returns every problem, or `None` if mudpuppy is not installed in these settings.
pub fn check_settings(
    settings: &JsonHookSettings,
    installation: &Installation,
    probe: HookProbe,
) -> Option<Vec<SetupProblem>> {
    let hooks_json = match switches::read_json(&settings.hooks_file) {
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
        hooks: InstalledHook::all(&hooks_json, installation),
    };
    if checker.hooks.is_empty() {
        if let Some(problem) = checker.left_behind_problem() {
            return Some(vec![problem]);
        }
        if !settings.skill_file().exists() {
            return None;
        }
    }
    let mut problems = switches::find(settings, installation, &hooks_json);
    problems.extend(checker.all_problems());
    Some(problems)
}

struct SettingsChecker<'a> {
    settings: &'a JsonHookSettings,
    installation: &'a Installation,
    probe: HookProbe,
    hooks: Vec<InstalledHook<'a>>,
}

impl SettingsChecker<'_> {
    /// Finds hooks that stayed in the usual place when a variable moved the settings.
    fn left_behind_problem(&self) -> Option<SetupProblem> {
        let moved = self.settings.moved.as_ref()?;
        if !moved.has_hooks_in_usual_place(self.installation) {
            return None;
        }
        let message = format!(
            "{} is set, so {} reads {} and not the hooks in {}",
            moved.variable,
            self.installation.host.name(),
            self.settings.hooks_file.display(),
            moved.usual_hooks_file.display()
        );
        Some(SetupProblem::error("hooks", message))
    }

    fn all_problems(&self) -> Vec<SetupProblem> {
        let mut problems = self.hook_problems();
        let hooks_are_sound = problems.is_empty();

        // The skill and the server are right if running setup again would not change them.
        let as_installed = self.with_installed_program();
        let edits = match self.settings.edits(&as_installed, SetupAction::Install) {
            Ok(edits) => edits,
            Err(error) => {
                problems.push(SetupProblem::error("server", format!("{error:#}")));
                return problems;
            }
        };
        let would_change = |path: &Path| edits.iter().any(|edit| edit.path == path);
        if would_change(&self.settings.skill_file()) {
            problems.push(skill_problem(&self.settings.skill_file()));
        }
        // A moved binary shows in the hooks and in the server, and needs reporting only once.
        if hooks_are_sound && would_change(&self.settings.server_file) {
            problems.push(self.server_problem());
        }
        problems.extend(self.unstable_path_problem(&as_installed.program));
        problems
    }

    /// The installation with the path that the hooks use, if that is another way to this binary.
    fn with_installed_program(&self) -> Installation {
        let mut installation = self.installation.clone();
        if let Some(hook) = self.hooks.first()
            && platform::is_this_program(Path::new(&hook.command.program))
        {
            installation.program = hook.command.program.clone().into();
        }
        installation
    }

    fn unstable_path_problem(&self, installed: &Path) -> Option<SetupProblem> {
        let stable = &self.installation.program;
        if installed == stable || installed.canonicalize().ok()? != installed {
            return None;
        }
        let message = format!(
            "the hooks in {} run {}, which an upgrade may remove, and not the link {}",
            self.settings.hooks_file.display(),
            installed.display(),
            stable.display()
        );
        Some(SetupProblem::warning("hooks", message))
    }

    fn server_problem(&self) -> SetupProblem {
        let file = self.settings.server_file.display();
        let message =
            format!("mudpuppy's entries in {file} are missing, or not as setup writes them");
        SetupProblem::warning("server", message)
    }

    fn hook_problems(&self) -> Vec<SetupProblem> {
        let file = self.settings.hooks_file.display();
        let mut problems = Vec::from_iter(self.missing_hooks_problem());
        for event in self.installation.events() {
            let name = event.name;
            if event.event.gates_call()
                && let Some(hook) = self.hook_for(name)
                && let Some(fault) = self.gating_fault(hook, name)
            {
                let message = format!("the {name} hook in {file} {fault}");
                problems.push(SetupProblem::error("hooks", message));
            }
        }
        problems
    }

    /// One problem for all missing hooks, since an earlier version's setup left out several.
    fn missing_hooks_problem(&self) -> Option<SetupProblem> {
        let events = self.installation.events();
        let missing: Vec<_> = events
            .filter(|event| self.hook_for(event.name).is_none())
            .collect();
        let names: Vec<_> = missing.iter().map(|event| event.name).collect();
        let subject = match names.as_slice() {
            [] => return None,
            [name] => format!("the {name} hook is"),
            _ => format!("the hooks for {} are", names.join(", ")),
        };
        let file = self.settings.hooks_file.display();
        let message = format!("{subject} missing from {file}; run setup again");
        if missing
            .iter()
            .any(|event| self.is_part_of_gate(event.event))
        {
            Some(SetupProblem::error("hooks", message))
        } else {
            Some(SetupProblem::warning("hooks", message))
        }
    }

    /// Whether something runs unjudged if the hook does not get this event.
    fn is_part_of_gate(&self, event: HookEvent) -> bool {
        match event {
            // A host that enforces `ask` only repeats here what the gate has judged already.
            HookEvent::PermissionRequest => !self.installation.host.enforces_ask(),
            _ => event.gates_call(),
        }
    }

    fn hook_for(&self, event_name: &str) -> Option<&InstalledHook<'_>> {
        self.hooks.iter().find(|hook| hook.event_name == event_name)
    }

    /// The first way in which a call could get past this hook. It completes "the hook …".
    fn gating_fault(&self, hook: &InstalledHook, event_name: &str) -> Option<String> {
        if let Some(fault) = command_fault(&hook.command, self.installation) {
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
        if !hook.json["if"].is_null() {
            return Some("is run for some calls only, because of its `if`".to_owned());
        }
        if let Some(key) = BACKGROUND_KEYS.iter().find(|&key| hook.json[key] == true) {
            return Some(format!("has `{key}` on, so no call waits for its answer"));
        }
        if self.probe == HookProbe::Run
            && !denies_probe(&hook.command, event_name, self.installation)
        {
            return Some("did not deny a test call that must be denied".to_owned());
        }
        None
    }
}

pub fn skill_problem(path: &Path) -> SetupProblem {
    let name = path.display();
    if path.exists() {
        let message = format!("{name} has been altered, or is from another version");
        SetupProblem::error("skill", message)
    } else {
        SetupProblem::warning("skill", format!("{name} is missing"))
    }
}

/// Checks that the command runs this binary on this home.
pub fn command_fault(command: &HookCommand, installation: &Installation) -> Option<String> {
    let program = &command.program;
    let path = Path::new(program);
    if program.contains('/') && !expand_tilde(path).exists() {
        return Some(format!(
            "points at {program}, which has been moved or removed"
        ));
    }
    if !platform::is_this_program(path) {
        return Some(format!(
            "runs {program}, which is not this binary by its full path"
        ));
    }
    if let Some(home) = command.home()
        && home != installation.home
    {
        return Some("is for another home".to_owned());
    }
    None
}

/// Runs the hook as its host would, on a call that has to be denied.
///
/// A settings file must not get anything else run as the owner. So only this binary is ever
/// started, whatever program the settings name, and only with the `hook` subcommand.
pub fn denies_probe(command: &HookCommand, event_name: &str, installation: &Installation) -> bool {
    if command.subcommand() != Some("hook") {
        return false;
    }
    let payload = installation.host.probe_payload(event_name);
    let reply = run_hook(&installation.program, &command.arguments, &payload);
    reply.is_ok_and(|reply| reply.contains("\"deny\""))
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
