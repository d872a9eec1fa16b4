//! Settings for the hosts that list their hooks in a JSON file, under `hooks.EVENT`.
//!
//! A host describes its files with [`JsonHookSettings`]. The doctor's side is in `checks.rs`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

pub use super::dialect::JsonDialect;
use super::installed::InstalledHook;
use super::json::{JsonDocument, WantedHook};
use super::switches::{self, FindSwitches};
use super::{
    HookProbe, HostSettings, Installation, SKILL, SettingsEdit, SetupAction, SetupProblem,
    SetupScope, checks, hook_command, toml,
};
use crate::hosts::hook::event::HookEvent;

/// The host's time-out for a hook that never waits for the owner.
const SHORT_TIMEOUT_SECONDS: u64 = 30;
/// A host that is closing or has been interrupted does not wait longer than this, and may complain
/// about a higher value.
const BRIEF_TIMEOUT_SECONDS: u64 = 3;
/// The host's time-out for a gating hook is this much longer than the gate's, which has to reply
/// first.
const TIMEOUT_MARGIN_SECONDS: u64 = 60;
const MIN_GATING_TIMEOUT_SECONDS: u64 = 600;

/// Where a host keeps its hooks, its MCP servers and its skills, and in which formats.
pub struct JsonHookSettings {
    pub hooks_file: PathBuf,
    pub hook_format: HookFormat,
    /// The file that lists the MCP servers. It may be the same as `hooks_file`.
    pub server_file: PathBuf,
    pub server_format: ServerFormat,
    /// What this host adds to the usual arguments of the server, in JSON settings.
    pub extra_server_arguments: &'static [&'static str],
    pub skills_folder: PathBuf,
    pub dialect: JsonDialect,
    pub moved: Option<MovedSettings>,
    pub find_switches: FindSwitches,
}

/// Says that an environment variable has moved the user's settings from their usual place.
pub struct MovedSettings {
    pub(super) variable: &'static str,
    pub(super) usual_hooks_file: PathBuf,
}

impl MovedSettings {
    /// Returns `None` unless `variable` is set. The hooks file is relative to the user's home.
    pub fn by(variable: &'static str, scope: &SetupScope, usual_hooks_file: &str) -> Option<Self> {
        scope.folder_from_env(variable)?;
        Some(Self {
            variable,
            usual_hooks_file: scope.root().join(usual_hooks_file),
        })
    }

    /// Whether mudpuppy's hooks are in the usual place. A broken file there has none that run.
    pub(super) fn has_hooks_in_usual_place(&self, installation: &Installation) -> bool {
        let json = switches::read_json(&self.usual_hooks_file).unwrap_or_default();
        !InstalledHook::all(&json, installation).is_empty()
    }
}

/// How a host's settings describe a hook.
pub struct HookFormat {
    pub layout: HookLayout,
    /// The key and value that make the host block a call if the hook breaks, if it has such a key.
    pub fail_closed: Option<(&'static str, Value)>,
    /// 1 if `timeout` is in seconds, and 1000 if it is in milliseconds.
    pub timeout_units_per_second: u64,
    /// What the host assumes for a hook that has no `timeout`.
    pub default_timeout_seconds: u64,
    /// The `version` that the host requires at the top of the file.
    pub file_version: Option<u64>,
}

/// What the list under `hooks.EVENT` holds.
#[derive(Clone, Copy)]
pub enum HookLayout {
    /// Hooks: `{"command": …}`.
    Flat,
    /// Groups of hooks: `{"matcher": …, "hooks": [{"type": "command", "command": …}]}`.
    Grouped {
        /// The matcher that selects every tool.
        match_all: &'static str,
    },
}

/// How a host lists its MCP servers.
#[derive(Clone, Copy, PartialEq)]
pub enum ServerFormat {
    /// In `mcpServers.NAME`, with `command` and `args`.
    Json,
    /// As `Json`, with `"type": "stdio"` too.
    JsonWithType,
    /// In the table `[mcp_servers.NAME]`, with `command` and `args`.
    Toml,
}

impl HostSettings for JsonHookSettings {
    fn edits(&self, installation: &Installation, action: SetupAction) -> Result<Vec<SettingsEdit>> {
        let server_edit = if self.server_file == self.hooks_file {
            None
        } else if self.server_format == ServerFormat::Toml {
            self.plan_toml_edit(installation, action)?
        } else {
            self.plan_json_edit(&self.server_file, installation, action)?
        };
        let skill_edit = SettingsEdit::plan(&self.skill_file(), |_| match action {
            SetupAction::Install => Ok(Some(SKILL.to_owned())),
            SetupAction::Remove => Ok(None),
        })?;
        let hooks_edit = self.plan_json_edit(&self.hooks_file, installation, action)?;

        let edits = [hooks_edit, server_edit, skill_edit];
        Ok(edits.into_iter().flatten().collect())
    }

    fn warnings(&self, installation: &Installation) -> Vec<String> {
        // A file that cannot be read is reported when its edit is planned.
        let hooks_json = switches::read_json(&self.hooks_file).unwrap_or_default();
        let mut warnings = Vec::new();
        for problem in switches::find(self, installation, &hooks_json) {
            warnings.push(match problem.remedy {
                Some(remedy) => format!("{}; {remedy}", problem.message),
                None => problem.message,
            });
        }
        if let Some(moved) = &self.moved
            && moved.usual_hooks_file != self.hooks_file
            && !moved.has_hooks_in_usual_place(installation)
        {
            warnings.push(format!(
                "{} is set, so {} has these hooks only where it is started with that variable",
                moved.variable,
                installation.host.name()
            ));
        }
        warnings
    }

    fn check(&self, installation: &Installation, probe: HookProbe) -> Option<Vec<SetupProblem>> {
        checks::check_settings(self, installation, probe)
    }

    fn installed_home(&self, installation: &Installation) -> Option<PathBuf> {
        let hooks_json = switches::read_json(&self.hooks_file).ok()?;
        let hooks = InstalledHook::all(&hooks_json, installation);
        hooks
            .iter()
            .find_map(|hook| Some(hook.command.home()?.to_owned()))
    }
}

impl JsonHookSettings {
    pub(super) fn skill_file(&self) -> PathBuf {
        self.skills_folder.join("mudpuppy/SKILL.md")
    }

    pub(super) fn json_files(&self) -> Vec<&Path> {
        let mut files = vec![self.hooks_file.as_path()];
        if self.server_format != ServerFormat::Toml && self.server_file != self.hooks_file {
            files.push(&self.server_file);
        }
        files
    }

    /// Plans the edit to a JSON file that holds the hooks, the server or both.
    fn plan_json_edit(
        &self,
        path: &Path,
        installation: &Installation,
        action: SetupAction,
    ) -> Result<Option<SettingsEdit>> {
        let change = |text: &str| {
            let document = JsonDocument::parse(text)?;
            if path == self.hooks_file {
                match action {
                    SetupAction::Install => self.install_hooks(&document, installation)?,
                    SetupAction::Remove => document.remove_hooks(installation)?,
                }
            }
            if path == self.server_file {
                match action {
                    SetupAction::Install => self.install_server(&document, installation)?,
                    SetupAction::Remove => document.remove_server(),
                }
            }
            Ok(document.text())
        };
        match action {
            SetupAction::Install => SettingsEdit::plan(path, |text| change(text).map(Some)),
            SetupAction::Remove => {
                SettingsEdit::plan_removal(path, change, |text| self.is_blank_json(text))
            }
        }
    }

    /// Whether the text has no setting and no comment. The version is one that setup added.
    fn is_blank_json(&self, text: &str) -> bool {
        let only_version = json!({"version": self.hook_format.file_version});
        serde_json::from_str::<Value>(text)
            .is_ok_and(|json| json == json!({}) || json == only_version)
    }

    fn plan_toml_edit(
        &self,
        installation: &Installation,
        action: SetupAction,
    ) -> Result<Option<SettingsEdit>> {
        let path = &self.server_file;
        match action {
            SetupAction::Install => {
                SettingsEdit::plan(path, |text| toml::with_server(text, installation).map(Some))
            }
            SetupAction::Remove => {
                let is_blank = |text: &str| text.trim().is_empty();
                SettingsEdit::plan_removal(path, toml::without_server, is_blank)
            }
        }
    }

    fn install_hooks(&self, document: &JsonDocument, installation: &Installation) -> Result<()> {
        if let Some(version) = self.hook_format.file_version {
            document.add_if_missing("version", &json!(version))?;
        }
        let command = hook_command::command_line(installation)?;
        let mut wanted = Vec::new();
        for event in installation.events() {
            wanted.push(WantedHook {
                event_name: event.name,
                command: &command,
                entry: self.hook_format.entry(installation, event.event, &command),
            });
        }
        document.set_hooks(&wanted, installation)
    }

    fn install_server(&self, document: &JsonDocument, installation: &Installation) -> Result<()> {
        if self.server_format == ServerFormat::JsonWithType {
            document.set_server_field("type", &json!("stdio"))?;
        }
        document.set_server_field("command", &json!(installation.program))?;
        let mut arguments = installation.server_arguments();
        arguments.extend(self.extra_server_arguments.iter().map(|&word| word.into()));
        document.set_server_field("args", &json!(arguments))
    }
}

impl HookFormat {
    /// The element of an event's list that runs `command`.
    fn entry(&self, installation: &Installation, event: HookEvent, command: &str) -> Value {
        let timeout = timeout_seconds(installation, event) * self.timeout_units_per_second;
        let mut hook = match self.layout {
            HookLayout::Flat => json!({"command": command, "timeout": timeout}),
            HookLayout::Grouped { .. } => {
                json!({"type": "command", "command": command, "timeout": timeout})
            }
        };
        if event.gates_call()
            && let Some((key, value)) = &self.fail_closed
        {
            hook[*key] = value.clone();
        }
        match self.layout {
            HookLayout::Flat => hook,
            HookLayout::Grouped { match_all } if event.gates_call() => {
                json!({"matcher": match_all, "hooks": [hook]})
            }
            HookLayout::Grouped { .. } => json!({"hooks": [hook]}),
        }
    }
}

/// How long the host is to wait for the hook.
pub(super) fn timeout_seconds(installation: &Installation, event: HookEvent) -> u64 {
    if matches!(event, HookEvent::SessionEnd | HookEvent::Interrupt) {
        return BRIEF_TIMEOUT_SECONDS;
    }
    if !event.gates_call() {
        return SHORT_TIMEOUT_SECONDS;
    }
    let needed = installation.gate_timeout.as_secs() + TIMEOUT_MARGIN_SECONDS;
    needed.max(MIN_GATING_TIMEOUT_SECONDS)
}
