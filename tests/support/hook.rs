//! Each host's payloads, and what that host makes of a reply according to its documentation.

use std::io::Write as _;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Home, Ran, eventually, text};

pub const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "cursor"];

/// What the host does next.
#[derive(Debug, PartialEq)]
pub enum Reading {
    /// It skips its own prompt.
    Allowed,
    /// It goes on as it would without a hook. That is also what it does when a hook is broken.
    Proceeds,
    Asks,
    Blocked(String),
}

pub struct Hook {
    host: &'static str,
    event: String,
    pub child: Child,
}

impl Reading {
    pub fn runs(&self) -> bool {
        matches!(self, Self::Allowed | Self::Proceeds)
    }

    #[track_caller]
    pub fn reason(self) -> String {
        if let Self::Blocked(reason) = self {
            reason
        } else {
            panic!("not blocked: {self:?}")
        }
    }
}

impl Home {
    /// With a repository called shop beside the home.
    pub fn gated() -> Self {
        let home = Self::new();
        std::fs::create_dir_all(home.outside("shop/.git")).unwrap();
        std::fs::create_dir_all(home.outside("shop/src")).unwrap();
        for (name, content) in [
            ("README.md", "# Shop\n"),
            ("src/main.rs", "fn main() {\n    open();\n}\n"),
            (".env", "A=b\n"),
        ] {
            std::fs::write(home.outside("shop").join(name), content).unwrap();
        }
        home
    }

    /// Calls then wait for the owner although no console is open.
    pub fn waiting_gate() -> Self {
        let home = Self::gated();
        home.set("gate.unattended", json!("wait"));
        home
    }

    pub fn tool_payload(&self, host: &str, tool: &str, input: Value) -> Value {
        let mut payload = json!({"cwd": self.outside("shop"), "tool_name": tool, "tool_input": input, "new_field": [1]});
        let own = match host {
            "claude" => {
                json!({"session_id": "s1", "hook_event_name": "PreToolUse", "tool_use_id": "t1", "permission_mode": "default"})
            }
            "codex" => {
                json!({"session_id": "s1", "hook_event_name": "PreToolUse", "tool_use_id": "t1", "turn_id": "4", "transcript_path": null})
            }
            "gemini" => json!({"session_id": "s1", "hook_event_name": "BeforeTool"}),
            _ => {
                json!({"conversation_id": "s1", "hook_event_name": "preToolUse", "tool_use_id": "t1", "cursor_version": "3.18.9"})
            }
        };
        payload
            .as_object_mut()
            .unwrap()
            .extend(own.as_object().unwrap().clone());
        payload
    }

    pub fn shell_payload(&self, host: &str, command: &str) -> Value {
        let tool = match host {
            "gemini" => "run_shell_command",
            "cursor" => "Shell",
            _ => "Bash",
        };
        self.tool_payload(host, tool, json!({"command": command}))
    }

    pub fn hook(&self, host: &'static str, payload: &Value) -> Hook {
        Hook::start(
            self.command(&["hook", "--host", host]),
            host,
            &text(&payload["hook_event_name"]),
            payload.to_string().as_bytes(),
        )
    }

    pub fn shell(&self, host: &'static str, command: &str) -> Reading {
        self.hook(host, &self.shell_payload(host, command))
            .reading()
    }

    /// The id of the only call that is waiting, once there is one.
    pub fn call_card(&self) -> String {
        let cards = eventually(
            || "a tool_call card".to_owned(),
            || Some(self.pending("tool_call")).filter(|cards| !cards.is_empty()),
        );
        assert_eq!(cards.len(), 1, "{cards:?}");
        text(&cards[0]["id"])
    }

    /// Puts a command to the owner, who answers with `approvals VERB ID FLAGS`.
    pub fn answered(&self, command: &str, verb: &str, flags: &[&str]) -> Reading {
        let hook = self.hook("claude", &self.shell_payload("claude", command));
        self.ok(&[&["approvals", verb, &self.call_card()], flags].concat());
        hook.reading()
    }
}

impl Hook {
    pub fn start(mut command: Command, host: &'static str, event: &str, payload: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // It stops reading what is over the limit.
        _ = child.stdin.take().unwrap().write_all(payload);
        Self {
            host,
            event: event.to_owned(),
            child,
        }
    }

    pub fn reply(self) -> Value {
        serde_json::from_slice(&self.child.wait_with_output().unwrap().stdout).unwrap_or_default()
    }

    pub fn reading(self) -> Reading {
        let Ran {
            code,
            stdout,
            stderr,
        } = self.child.wait_with_output().unwrap().into();
        let reply: Value = serde_json::from_str(&stdout).unwrap_or_default();
        let (specific, words) = (&reply["hookSpecificOutput"], |value: &Value| {
            value.as_str().unwrap_or_default().to_owned()
        });
        if self.event == "PermissionRequest" {
            return match specific["decision"]["behavior"]
                .as_str()
                .filter(|_| specific["hookEventName"] == "PermissionRequest")
            {
                Some("allow") => Reading::Allowed,
                Some("deny") => Reading::Blocked(words(&specific["decision"]["message"])),
                _ => Reading::Asks,
            };
        }
        let (decision, reason) = match self.host {
            _ if code == Some(2) && !stderr.is_empty() => return Reading::Blocked(stderr),
            "gemini" => (words(&reply["decision"]), words(&reply["reason"])),
            "cursor" => (words(&reply["permission"]), words(&reply["agent_message"])),
            _ if specific["hookEventName"] == "PreToolUse" => (
                words(&specific["permissionDecision"]),
                words(&specific["permissionDecisionReason"]),
            ),
            _ => Default::default(),
        };
        assert_eq!(code, Some(0), "{stderr}");
        match (self.host, decision.as_str()) {
            (_, "deny") if !reason.is_empty() => Reading::Blocked(reason),
            ("claude" | "gemini", "ask") => Reading::Asks,
            ("claude", "allow") => Reading::Allowed,
            ("claude" | "codex", "") if stdout.is_empty() => Reading::Proceeds,
            ("gemini", "") if reply.is_object() => Reading::Proceeds,
            ("cursor", "allow") => Reading::Proceeds,
            _ => panic!("{} would take this for a broken hook: {stdout}", self.host),
        }
    }
}
