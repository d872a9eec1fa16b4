//! An answer as each host reads it. Every one of them lets a call through that it finds no clear objection to.

use serde_json::{Value, json};

use super::payload::Moment;
use crate::hosts::Host;

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// Leaves it to the host's own permissions.
    NoObjection,
    Allow(String),
    /// Only for an audience that enforces it.
    Ask(String),
    Deny(String),
    Context(String),
}

#[derive(Clone, Copy, Debug)]
pub struct Audience {
    pub host: Host,
    pub moment: Moment,
    /// Cursor has run the hook from Claude Code's settings.
    pub is_borrowed: bool,
}

impl Audience {
    /// Codex takes `ask` for a broken hook and Cursor ignores it, and both then run the tool.
    pub fn enforces_asking(self) -> bool {
        self.moment == Moment::Permission || matches!(self.host, Host::Claude | Host::Gemini)
    }

    /// None is to print nothing.
    pub fn render(self, answer: &Answer) -> Option<Value> {
        let (word, reason) = match answer {
            Answer::NoObjection | Answer::Context(_) => ("", String::new()),
            Answer::Allow(reason) => ("allow", format!("mudpuppy: {reason}")),
            Answer::Ask(reason) if self.enforces_asking() => ("ask", format!("mudpuppy: {reason}")),
            Answer::Ask(reason) | Answer::Deny(reason) => ("deny", format!("mudpuppy: {reason}")),
        };
        let as_claude = json!({"hookEventName": "PreToolUse", "permissionDecision": word, "permissionDecisionReason": reason});
        Some(match (self.host, self.moment, answer) {
            (Host::Cursor, _, Answer::Context(text)) => json!({"additional_context": text}),
            (_, _, Answer::Context(text)) => {
                json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}})
            }
            (Host::Cursor, Moment::Prompt, _) if word == "deny" => {
                json!({"continue": false, "user_message": reason})
            }
            (Host::Cursor, Moment::Prompt, _) => json!({"continue": true}),
            (Host::Cursor, Moment::BeforeTool, _) => {
                let mut reply = match word {
                    "deny" => {
                        json!({"permission": "deny", "user_message": reason, "agent_message": reason})
                    }
                    _ => json!({"permission": "allow"}),
                };
                if self.is_borrowed && !word.is_empty() {
                    reply["hookSpecificOutput"] = as_claude;
                }
                reply
            }
            (Host::Gemini, Moment::BeforeTool | Moment::Prompt, _)
                if ["ask", "deny"].contains(&word) =>
            {
                json!({"decision": word, "reason": reason})
            }
            (Host::Gemini | Host::Cursor, ..) => json!({}),
            (_, Moment::Prompt, _) if word == "deny" => {
                json!({"decision": "block", "reason": reason})
            }
            (_, Moment::Permission, _) if ["allow", "deny"].contains(&word) => {
                let decision = if word == "deny" {
                    json!({"behavior": word, "message": reason})
                } else {
                    json!({"behavior": word})
                };
                json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
            }
            // To Codex, `allow` is a broken hook too.
            (host, Moment::BeforeTool, _)
                if word == "deny" || (host == Host::Claude && !word.is_empty()) =>
            {
                json!({"hookSpecificOutput": as_claude})
            }
            _ => return None,
        })
    }
}
