//! Puts mudpuppy into a host's settings, takes it out again, and checks what is there.
//!
//! Every edit is worked out before any is written, so one file that cannot be parsed stops them
//! all.

pub mod allow_list;
mod checks;
mod dialect;
mod edit;
mod hook_command;
mod installed;
pub(super) mod json;
pub(super) mod json_hooks;
pub mod lost_home;
pub(super) mod plugin;
pub(super) mod receipt;
pub mod sandbox;
pub(super) mod switches;
pub(super) mod toml;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

pub use self::edit::{SettingsEdit, read_settings_text};
use super::Host;
use super::hook::event::HostEvent;
use crate::base::config::Config;
use crate::base::os::home::Home;
use crate::base::os::platform;

/// The skill file, which teaches an agent mudpuppy's tools.
pub const SKILL: &str = include_str!("../../../assets/SKILL.md");

/// The session id in the doctor's test calls, which no agent makes.
pub const PROBE_SESSION: &str = "doctor";

/// Whose settings are meant.
pub enum SetupScope {
    /// The user's own settings. The path is the user's home folder.
    User(PathBuf),
    /// The settings of the project at this path.
    Project(PathBuf),
}

impl SetupScope {
    pub fn user() -> Result<Self> {
        Ok(Self::User(platform::user_home()?))
    }

    /// The folder that holds each host's settings folder.
    pub fn root(&self) -> &Path {
        match self {
            Self::User(root) | Self::Project(root) => root,
        }
    }

    /// The folder to which an environment variable moves the settings. A project's never move.
    pub fn folder_from_env(&self, variable: &str) -> Option<PathBuf> {
        match self {
            Self::User(_) => platform::folder_from_env(variable),
            Self::Project(_) => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum SetupAction {
    Install,
    Remove,
}

/// What setup connects: a host, this binary and a home.
#[derive(Clone)]
pub struct Installation {
    pub host: &'static dyn Host,
    /// The full path by which the host starts this binary. It may lead through a symlink.
    pub program: PathBuf,
    /// The path of mudpuppy's home.
    pub home: PathBuf,
    /// How long a call may wait for the owner.
    pub gate_timeout: Duration,
}

impl Installation {
    pub fn new(host: &'static dyn Host, home: &Home, config: &Config) -> Result<Self> {
        Ok(Self {
            host,
            program: platform::stable_program()?,
            home: home.root().to_owned(),
            gate_timeout: config.gate.timeout.0,
        })
    }

    /// The events that the hook is to be subscribed to.
    fn events(&self) -> impl Iterator<Item = &'static HostEvent> {
        self.host.events().iter().filter(|event| event.is_installed)
    }

    /// The arguments with which the host starts the MCP server.
    fn server_arguments(&self) -> Vec<String> {
        let home = self.home.to_string_lossy().into_owned();
        vec!["mcp".to_owned(), "--home".to_owned(), home]
    }
}

/// The files through which one host is told to run mudpuppy, for the user or for one project.
pub trait HostSettings {
    /// The edits that the action takes. There are none if the files are already as it wants them.
    fn edits(&self, installation: &Installation, action: SetupAction) -> Result<Vec<SettingsEdit>>;

    /// Reasons why the host might ignore these files, whatever setup writes to them.
    fn warnings(&self, installation: &Installation) -> Vec<String>;

    /// What is wrong with the installation, or `None` if mudpuppy is not installed here at all.
    fn check(&self, installation: &Installation, probe: HookProbe) -> Option<Vec<SetupProblem>>;

    /// The home that mudpuppy's hook in these files names, if they can be read and have such a hook.
    fn installed_home(&self, installation: &Installation) -> Option<PathBuf>;
}

/// Whether a check also runs what it checks. That takes time, and a hook shows in the audit log.
#[derive(Clone, Copy, PartialEq)]
pub enum HookProbe {
    Run,
    Skip,
}

/// A payload in the usual format, with a call that only the owner may make.
pub fn standard_probe_payload(event_name: &str) -> Value {
    json!({
        "hook_event_name": event_name,
        "session_id": PROBE_SESSION,
        "tool_name": "Bash",
        "tool_input": {"command": "mudpuppy resume"},
    })
}

pub const IDLE_CLASSIFIER_REMEDY: &str = "to count every prompt as yours, also one that a script \
    sends, run: mudpuppy config set classifier.trustUnmarkedPrompts true";

/// Says so if the classifier is on and yet can never clear a call of this host.
pub fn idle_classifier(host: &dyn Host, config: &Config) -> Option<String> {
    let classifier = &config.classifier;
    if !classifier.enabled || classifier.trust_unmarked_prompts || host.marks_typed_prompts() {
        return None;
    }
    let host = host.name();
    Some(format!(
        "the classifier is idle in {host}, which does not say whether a person typed a prompt"
    ))
}

/// Something that is wrong with an installation, for the doctor to report.
pub struct SetupProblem {
    /// The name of the doctor's check: `hooks`, `server`, `skill` or `sandbox`.
    pub check: &'static str,
    /// If this is false, the problem is only a warning.
    pub is_error: bool,
    pub message: String,
    /// What the owner should do. `None` means to run setup again.
    pub remedy: Option<&'static str>,
}

impl SetupProblem {
    pub fn error(check: &'static str, message: String) -> Self {
        Self {
            check,
            is_error: true,
            message,
            remedy: None,
        }
    }

    pub fn warning(check: &'static str, message: String) -> Self {
        Self {
            is_error: false,
            ..Self::error(check, message)
        }
    }

    pub fn with_remedy(self, remedy: &'static str) -> Self {
        Self {
            remedy: Some(remedy),
            ..self
        }
    }
}
