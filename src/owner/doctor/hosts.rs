//! Whether each host that has mudpuppy in its settings would really be gated.

use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{CheckDepth, Examination};
use crate::base::config::Config;
use crate::base::os::home::{Home, expand_tilde};
use crate::domain::memory::project;
use crate::hosts::Host;
use crate::hosts::setup::Installation;

impl Examination {
    pub fn hosts(&mut self, home: &Home, config: &Config) {
        let project = project::current()
            .ok()
            .filter(|project| std::env::home_dir().is_none_or(|home| home != Path::new(project)));
        let mut is_anywhere = false;
        for host in [Host::Claude, Host::Codex, Host::Gemini, Host::Cursor] {
            for place in [None]
                .into_iter()
                .chain(project.as_deref().map(|project| Some(Path::new(project))))
            {
                let Ok(installation) = Installation::of(host, place, home, config) else {
                    continue;
                };
                let remedy = format!(
                    "mudpuppy setup {host}{}",
                    if place.is_some() { " --project" } else { "" }
                );
                is_anywhere |= self.installation(&installation, config, &remedy);
            }
        }
        if !is_anywhere {
            self.warn(
                "hooks",
                "no host has mudpuppy's hooks, so no agent's own tool calls are gated",
                "mudpuppy setup claude    # or codex, gemini, cursor",
            );
        }
    }

    /// False if mudpuppy is not in these settings.
    fn installation(&mut self, installation: &Installation, config: &Config, remedy: &str) -> bool {
        let (file, has_skill) = (installation.hooks.display(), installation.skill.exists());
        let settings = match installation.hook_settings() {
            Ok(settings) => settings,
            Err(error) => {
                self.fail(
                    "hooks",
                    &format!("{error:#}"),
                    "mend that file; its host may be running without any hook",
                );
                return true;
            }
        };
        let ours = |event: &str| {
            let entries = settings["hooks"][event].as_array().into_iter().flatten();
            let mut hooks = entries.flat_map(|entry| {
                entry["hooks"]
                    .as_array()
                    .map_or(std::slice::from_ref(entry), Vec::as_slice)
                    .iter()
                    .map(move |hook| (entry, hook))
            });
            hooks.find_map(|(entry, hook)| Some((entry, hook, installation.own_words(hook)?)))
        };
        if !has_skill
            && installation
                .events()
                .iter()
                .all(|(event, _)| ours(event).is_none())
        {
            return false;
        }
        installation
            .doubts()
            .iter()
            .for_each(|doubt| self.warn("hooks", doubt, "make it plain JSON"));
        let found = self.findings.len();
        if settings["disableAllHooks"] == true {
            self.fail(
                "hooks",
                &format!("{file} has disableAllHooks on"),
                "remove that key",
            );
        }
        for (event, gates) in installation.events() {
            let Some((entry, hook, words)) = ours(event) else {
                (if *gates { Self::fail } else { Self::warn })(
                    self,
                    "hooks",
                    &format!("the {event} hook is missing from {file}"),
                    remedy,
                );
                continue;
            };
            let default_seconds = if matches!(installation.host, Host::Claude | Host::Codex) {
                600
            } else {
                60
            };
            let seconds = hook["timeout"].as_u64().map_or(default_seconds, |timeout| {
                timeout / installation.units_per_second()
            });
            let home = words
                .iter()
                .position(|word| word == "--home")
                .and_then(|at| words.get(at + 1));
            let problem = match () {
                () if !gates => continue,
                () if words[0].contains('/') && !expand_tilde(Path::new(&words[0])).exists() => {
                    format!("points at {}, which has been moved or removed", words[0])
                }
                () if Path::new(&words[0]).canonicalize().ok().as_ref()
                    != Some(&installation.program) =>
                {
                    format!(
                        "runs {}, which is not this binary by its full path",
                        words[0]
                    )
                }
                () if home.is_some_and(|home| Path::new(home) != installation.home) => {
                    "is for another home".to_owned()
                }
                () if installation
                    .fail_closed()
                    .is_some_and(|(key, value)| hook[key] != value) =>
                {
                    "fails open: if it breaks, the call runs".to_owned()
                }
                () if seconds <= config.gate.timeout.0.as_secs() + 5 => {
                    format!("fails open: it times out after {seconds} s, before gate.timeout does")
                }
                () if entry["matcher"]
                    .as_str()
                    .is_some_and(|matcher| !["", "*", ".*"].contains(&matcher)) =>
                {
                    "is run for some tools only".to_owned()
                }
                () if self.depth == CheckDepth::Full
                    && !denies(&installation.program, &words[1..], event) =>
                {
                    "did not deny a call that it has to".to_owned()
                }
                () => continue,
            };
            self.fail(
                "hooks",
                &format!("the {event} hook in {file} {problem}"),
                remedy,
            );
        }
        // A moved binary shows in the server's entry too, and has the same remedy.
        let hooks_are_sound = self.findings.len() == found;
        match installation.edits(true) {
            Ok(edits) => {
                if edits.iter().any(|edit| edit.path == installation.skill) {
                    let state = if has_skill {
                        "has been altered, or is from another version"
                    } else {
                        "is missing"
                    };
                    (if has_skill { Self::fail } else { Self::warn })(
                        self,
                        "skill",
                        &format!("{} {state}", installation.skill.display()),
                        remedy,
                    );
                }
                if hooks_are_sound && edits.iter().any(|edit| edit.path == installation.servers) {
                    self.warn(
                        "server",
                        &format!(
                            "mudpuppy's entries in {} are missing, or not as setup writes them",
                            installation.servers.display()
                        ),
                        remedy,
                    );
                }
            }
            Err(error) => self.fail("server", &format!("{error:#}"), remedy),
        }
        true
    }
}

/// Runs the hook as its host would. Only this binary is ever started, whatever the settings name.
fn denies(program: &Path, arguments: &[String], event: &str) -> bool {
    let mut payload = json!({"hook_event_name": event, "session_id": "doctor", "tool_name": "Bash", "tool_input": {"command": "mudpuppy resume"}});
    if event == "beforeMCPExecution" {
        payload["tool_input"] = Value::String(payload["tool_input"].to_string());
    }
    let run = || {
        let mut hook = Command::new(program)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        hook.stdin
            .take()?
            .write_all(payload.to_string().as_bytes())
            .ok()?;
        String::from_utf8(hook.wait_with_output().ok()?.stdout).ok()
    };
    // A settings file must not get any other command run as the owner.
    let is_hook = arguments
        .iter()
        .enumerate()
        .find(|(at, word)| !word.starts_with('-') && (*at == 0 || arguments[at - 1] != "--home"));
    is_hook.is_some_and(|(_, word)| word == "hook")
        && run().is_some_and(|reply| reply.contains("\"deny\""))
}
