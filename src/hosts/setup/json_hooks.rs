//! Where each host keeps its settings, and what mudpuppy needs in them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use crate::base::config::Config;
use crate::base::os::home::Home;
use crate::base::os::platform;
use crate::base::text::shell_quoted;
use crate::hosts::Host;

const SHORT_TIMEOUT_SECONDS: u64 = 30;

pub struct Installation {
    pub host: Host,
    pub hooks: PathBuf,
    pub servers: PathBuf,
    pub skill: PathBuf,
    pub program: PathBuf,
    pub home: PathBuf,
    /// Longer than the gate's own, which has to answer first.
    pub timeout_seconds: u64,
}

impl Installation {
    /// For the user, or for one project.
    pub fn of(host: Host, project: Option<&Path>, home: &Home, config: &Config) -> Result<Self> {
        let base = project.map_or_else(platform::user_home, |project| Ok(project.to_owned()))?;
        let moved = match host {
            Host::Claude => platform::folder_in("CLAUDE_CONFIG_DIR"),
            Host::Codex => platform::folder_in("CODEX_HOME"),
            Host::Gemini | Host::Cursor => None,
        };
        let moved = moved.filter(|_| project.is_none());
        let folder = moved.clone().unwrap_or(base.join(format!(".{host}")));
        let (hooks, servers) = match host {
            Host::Claude if project.is_some() => ("settings.json", base.join(".mcp.json")),
            Host::Claude => ("settings.json", moved.unwrap_or(base).join(".claude.json")),
            Host::Codex => ("hooks.json", folder.join("config.toml")),
            Host::Gemini => ("settings.json", folder.join("settings.json")),
            Host::Cursor => ("hooks.json", folder.join("mcp.json")),
        };
        Ok(Self {
            host,
            hooks: folder.join(hooks),
            servers,
            skill: folder.join("skills/mudpuppy/SKILL.md"),
            program: platform::this_program()?,
            home: home.root().to_owned(),
            timeout_seconds: (config.gate.timeout.0.as_secs() + 60).max(600),
        })
    }

    /// Each with whether it gates a call.
    pub fn events(&self) -> &'static [(&'static str, bool)] {
        match self.host {
            Host::Claude => &[
                ("PreToolUse", true),
                ("UserPromptSubmit", false),
                ("SessionStart", false),
                ("Stop", false),
            ],
            Host::Codex => &[
                ("PreToolUse", true),
                ("PermissionRequest", true),
                ("UserPromptSubmit", false),
                ("SessionStart", false),
                ("Stop", false),
            ],
            Host::Gemini => &[
                ("BeforeTool", true),
                ("BeforeAgent", false),
                ("SessionStart", false),
                ("AfterAgent", false),
            ],
            Host::Cursor => &[
                ("preToolUse", true),
                ("beforeMCPExecution", true),
                ("beforeSubmitPrompt", false),
                ("sessionStart", false),
                ("afterAgentResponse", false),
            ],
        }
    }

    /// The key and value that make a hook which breaks block the call. Gemini CLI has none.
    pub fn fail_closed(&self) -> Option<(&'static str, Value)> {
        match self.host {
            Host::Claude | Host::Codex => Some(("onFailure", json!("block"))),
            Host::Cursor => Some(("failClosed", json!(true))),
            Host::Gemini => None,
        }
    }

    pub fn units_per_second(&self) -> u64 {
        if self.host == Host::Gemini { 1000 } else { 1 }
    }

    /// The element of an event's list.
    pub fn entry(&self, gates: bool) -> Value {
        let [program, home] =
            [&self.program, &self.home].map(|path| shell_quoted(&path.to_string_lossy()));
        let mut hook = if self.host == Host::Cursor {
            json!({})
        } else {
            json!({"type": "command"})
        };
        hook["command"] = json!(format!("{program} hook --host {} --home {home}", self.host));
        hook["timeout"] = json!(
            self.units_per_second()
                * if gates {
                    self.timeout_seconds
                } else {
                    SHORT_TIMEOUT_SECONDS
                }
        );
        self.fail_closed()
            .filter(|_| gates)
            .into_iter()
            .for_each(|(key, value)| hook[key] = value);
        match (self.host, gates) {
            (Host::Cursor, _) => hook,
            (Host::Claude, true) => json!({"matcher": "*", "hooks": [hook]}),
            (_, true) => json!({"matcher": ".*", "hooks": [hook]}),
            (_, false) => json!({"hooks": [hook]}),
        }
    }

    pub fn server_arguments(&self) -> [String; 3] {
        [
            "mcp".to_owned(),
            "--home".to_owned(),
            self.home.to_string_lossy().into_owned(),
        ]
    }

    /// The words of a hook's command, if that is mudpuppy's, wherever its binary is now.
    pub fn own_words(&self, hook: &Value) -> Option<Vec<String>> {
        let mut words = shlex::split(hook["command"].as_str()?)?;
        words.extend(
            hook["args"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|word| Some(word.as_str()?.to_owned())),
        );
        let program = Path::new(words.first()?);
        ((program.ends_with("mudpuppy") || program == self.program)
            && words.iter().any(|word| word == "hook"))
        .then_some(words)
    }

    pub fn still_to_do(&self) -> &'static str {
        match self.host {
            Host::Claude => {
                "Restart Claude Code. Versions before 2.1.295 let a call through if the hook cannot start."
            }
            Host::Codex => {
                "Start Codex, open /hooks and trust mudpuppy's. Until you do, Codex skips them."
            }
            Host::Gemini => {
                "Restart Gemini CLI, and trust the folder if it asks. It lets a call through if a hook times out."
            }
            Host::Cursor => "Restart Cursor, and turn the mudpuppy server on in its MCP settings.",
        }
    }
}
