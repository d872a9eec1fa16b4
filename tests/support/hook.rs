//! Plays a host: sends its payloads to the hook, and reads the reply as its documentation says.

use std::io::Write as _;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{CommandOutput, Home, eventually, text};

pub const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "cursor"];
/// The hosts that run the hook through one of mudpuppy's plugins.
pub const PLUGIN_HOSTS: [&str; 2] = ["opencode", "pi"];

/// What the host does after it has read the hook's reply.
#[derive(Debug, PartialEq)]
pub enum Reading {
    /// It runs the call and skips its own prompt.
    Allowed,
    /// It goes on as it would without a hook. That is also what it does when a hook is broken.
    Proceeds,
    /// It asks its user.
    Asks,
    /// It refuses the call and gives the agent this reason.
    Blocked(String),
}

impl Reading {
    /// Whether the hook lets the call run.
    pub fn runs(&self) -> bool {
        matches!(self, Self::Allowed | Self::Proceeds)
    }

    /// The reason for which the call was blocked. Panics if it was not.
    #[track_caller]
    pub fn reason(self) -> String {
        match self {
            Self::Blocked(reason) => reason,
            other => panic!("not blocked: {other:?}"),
        }
    }
}

impl Home {
    /// A home with a repository called `shop` beside it.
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

    /// Like [`Home::gated`], but calls wait for the owner even though no console is open.
    pub fn waiting_gate() -> Self {
        let home = Self::gated();
        home.set("gate.unattended", json!("wait"));
        home
    }

    /// What `host` sends before its agent uses `tool` in the `shop` repository.
    pub fn tool_payload(&self, host: &str, tool: &str, input: Value) -> Value {
        let mut payload = match host {
            "claude" => json!({
                "hook_event_name": "PreToolUse",
                "session_id": "s1",
                "tool_use_id": "t1",
                "permission_mode": "default",
            }),
            "codex" => json!({
                "hook_event_name": "PreToolUse",
                "session_id": "s1",
                "tool_use_id": "t1",
                "turn_id": "4",
                "transcript_path": null,
            }),
            "gemini" => json!({"hook_event_name": "BeforeTool", "session_id": "s1"}),
            "cursor" => json!({
                "hook_event_name": "preToolUse",
                "conversation_id": "s1",
                "tool_use_id": "t1",
                "cursor_version": "3.18.9",
            }),
            "opencode" | "pi" => json!({
                "hook_event_name": "PreToolUse",
                "session_id": "s1",
                "tool_use_id": "t1",
                "tool_origin": "builtin",
            }),
            _ => panic!("no payload for {host}"),
        };
        payload["cwd"] = json!(self.outside("shop"));
        payload["tool_name"] = json!(tool);
        payload["tool_input"] = input;
        // Hosts add fields over time, and the hook has to ignore them.
        payload["new_field"] = json!([1]);
        payload
    }

    /// What `host` sends before its agent runs a shell command.
    pub fn shell_payload(&self, host: &str, command: &str) -> Value {
        let tool = match host {
            "gemini" => "run_shell_command",
            "cursor" => "Shell",
            "opencode" | "pi" => "bash",
            _ => "Bash",
        };
        self.tool_payload(host, tool, json!({"command": command}))
    }

    /// Starts the hook that is installed for `host`, and sends it the payload.
    pub fn hook(&self, host: &'static str, payload: &Value) -> Hook {
        let command = self.command(&["hook", "--host", host]);
        let event = text(&payload["hook_event_name"]);
        Hook::start(command, host, &event, payload.to_string().as_bytes())
    }

    /// Puts a shell command through the hook, and waits for the result.
    pub fn shell(&self, host: &'static str, command: &str) -> Reading {
        let payload = self.shell_payload(host, command);
        self.hook(host, &payload).reading()
    }

    /// Waits until exactly one call is in the inbox, and returns the id of its request.
    pub fn call_card(&self) -> String {
        let cards = eventually(
            || "a tool_call card".to_owned(),
            || Some(self.pending("tool_call")).filter(|cards| !cards.is_empty()),
        );
        assert_eq!(cards.len(), 1, "{cards:?}");
        text(&cards[0]["id"])
    }

    /// Puts a shell command to the owner, who answers with `approvals VERB ID FLAGS`.
    pub fn answered(&self, command: &str, verb: &str, flags: &[&str]) -> Reading {
        let hook = self.hook("claude", &self.shell_payload("claude", command));
        self.ok(&[&["approvals", verb, &self.call_card()], flags].concat());
        hook.reading()
    }
}

/// A hook process that has been sent its payload.
pub struct Hook {
    host: &'static str,
    event: String,
    pub child: Child,
}

impl Hook {
    /// Starts `command` and sends it the payload. `host` and `event` say how to read the reply.
    pub fn start(mut command: Command, host: &'static str, event: &str, payload: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // The write fails if the payload is over the limit, because the hook stops reading.
        _ = child.stdin.take().unwrap().write_all(payload);
        Self {
            host,
            event: event.to_owned(),
            child,
        }
    }

    /// Waits for the hook, and returns the JSON that it printed, or null.
    pub fn reply(self) -> Value {
        let output = self.child.wait_with_output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_default()
    }

    /// Waits for the hook, and returns what its host would do next.
    pub fn reading(self) -> Reading {
        let ran = CommandOutput::from(self.child.wait_with_output().unwrap());
        let reply: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
        if PLUGIN_HOSTS.contains(&self.host) {
            return read_plugin_reply(&reply);
        }
        if self.event == "PermissionRequest" {
            return read_permission_reply(&reply);
        }
        if ran.code == Some(2) && !ran.stderr.is_empty() {
            return Reading::Blocked(ran.stderr);
        }
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);

        let (decision, reason) = decision_and_reason(self.host, &reply);
        match (self.host, decision) {
            (_, "deny") if !reason.is_empty() => Reading::Blocked(reason.to_owned()),
            ("claude" | "gemini", "ask") => Reading::Asks,
            ("claude", "allow") => Reading::Allowed,
            ("claude" | "codex", "") if ran.stdout.is_empty() => Reading::Proceeds,
            ("gemini", "") if reply.is_object() => Reading::Proceeds,
            ("cursor", "allow") => Reading::Proceeds,
            (host, _) => panic!("{host} would take this for a broken hook: {}", ran.stdout),
        }
    }
}

fn read_plugin_reply(reply: &Value) -> Reading {
    match string_or_empty(&reply["decision"]) {
        "allow" | "none" => Reading::Proceeds,
        "ask" => Reading::Asks,
        "deny" => Reading::Blocked(text(&reply["reason"])),
        _ => panic!("a plugin would take this for a broken hook: {reply}"),
    }
}

/// For this event a host ignores the exit code, and asks its user unless it is told otherwise.
fn read_permission_reply(reply: &Value) -> Reading {
    let output = &reply["hookSpecificOutput"];
    if output["hookEventName"] != "PermissionRequest" {
        return Reading::Asks;
    }
    let decision = &output["decision"];
    match string_or_empty(&decision["behavior"]) {
        "allow" => Reading::Allowed,
        "deny" => Reading::Blocked(string_or_empty(&decision["message"]).to_owned()),
        _ => Reading::Asks,
    }
}

/// Finds the decision and its reason where `host` looks for them. A missing one is empty.
fn decision_and_reason<'a>(host: &str, reply: &'a Value) -> (&'a str, &'a str) {
    let output = &reply["hookSpecificOutput"];
    let (decision, reason) = match host {
        "gemini" => (&reply["decision"], &reply["reason"]),
        "cursor" => (&reply["permission"], &reply["agent_message"]),
        _ if output["hookEventName"] == "PreToolUse" => (
            &output["permissionDecision"],
            &output["permissionDecisionReason"],
        ),
        _ => return ("", ""),
    };
    (string_or_empty(decision), string_or_empty(reason))
}

fn string_or_empty(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
