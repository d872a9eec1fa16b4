//! Claude Code. Other hosts copied its hook protocol, so they reuse parts of this file.

pub(super) mod settings;

use serde_json::{Value, json};

use super::Host;
use super::hook::action::ToolKind;
use super::hook::event::{HookEvent, HostEvent};
use super::hook::reply::{HookReply, ReplyFormat};
use super::setup::{HostSettings, SetupScope};

const EVENTS: &[HostEvent] = &[
    HostEvent::installed("PreToolUse", HookEvent::BeforeTool),
    HostEvent::optional("PermissionRequest", HookEvent::PermissionRequest),
    HostEvent::installed("UserPromptSubmit", HookEvent::Prompt),
    HostEvent::installed("SessionStart", HookEvent::SessionStart),
    HostEvent::installed("Stop", HookEvent::TurnEnd),
];

#[derive(Debug)]
pub struct Claude;

impl Host for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn agent_markers(&self) -> &'static [&'static str] {
        // `CLAUDECODE` is not a marker, because the owner's own IDE terminal has it too.
        &["CLAUDE_CODE_CHILD_SESSION"]
    }

    fn events(&self) -> &'static [HostEvent] {
        EVENTS
    }

    fn tool_kind(&self, tool: &str) -> Option<ToolKind> {
        let kind = match tool {
            "Bash" | "Monitor" => ToolKind::Shell,
            "PowerShell" => ToolKind::Opaque,
            "Read" | "NotebookRead" => ToolKind::ReadFile,
            "Grep" => ToolKind::Search,
            "Glob" | "LS" => ToolKind::List,
            "Write" => ToolKind::WriteOrReplace,
            "Edit" => ToolKind::Replace,
            "MultiEdit" => ToolKind::ReplaceMany,
            "NotebookEdit" => ToolKind::EditNotebook,
            "WebFetch" => ToolKind::FetchUrl,
            "Agent" | "AskUserQuestion" | "BashOutput" | "EnterPlanMode" | "ExitPlanMode"
            | "Task" | "TaskCreate" | "TaskGet" | "TaskList" | "TaskOutput" | "TaskUpdate"
            | "TodoRead" | "TodoWrite" | "ToolSearch" => ToolKind::Inert,
            _ => return None,
        };
        Some(kind)
    }

    fn marks_typed_prompts(&self) -> bool {
        true
    }

    fn enforces_ask(&self) -> bool {
        true
    }

    fn render_reply(&self, format: ReplyFormat, reply: &HookReply) -> Option<Value> {
        match (format.event, reply) {
            (_, HookReply::Context(text)) => Some(session_context(text)),
            (HookEvent::BeforeTool, _) => {
                let output = pre_tool_use_output(reply)?;
                Some(json!({"hookSpecificOutput": output}))
            }
            (HookEvent::PermissionRequest, _) => permission_request_reply(reply),
            (HookEvent::Prompt, HookReply::Deny(reason)) => {
                Some(json!({"decision": "block", "reason": reason}))
            }
            _ => None,
        }
    }

    fn settings(&self, scope: &SetupScope) -> Box<dyn HostSettings> {
        settings::for_scope(scope)
    }

    fn steps_after_setup(&self) -> &'static str {
        settings::STEPS_AFTER_SETUP
    }
}

/// The reply that adds text to a new session's context.
pub fn session_context(text: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}})
}

/// The `hookSpecificOutput` of a reply to `PreToolUse`, or `None` if the reply decides nothing.
pub fn pre_tool_use_output(reply: &HookReply) -> Option<Value> {
    let (decision, reason) = match reply {
        HookReply::Allow(reason) => ("allow", reason),
        HookReply::Ask(reason) => ("ask", reason),
        HookReply::Deny(reason) => ("deny", reason),
        HookReply::NoObjection | HookReply::Context(_) => return None,
    };
    Some(json!({
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    }))
}

fn permission_request_reply(reply: &HookReply) -> Option<Value> {
    let decision = match reply {
        HookReply::Allow(_) => json!({"behavior": "allow"}),
        HookReply::Deny(reason) => json!({"behavior": "deny", "message": reason}),
        // The host is about to ask its user, and goes on to do so if the hook prints nothing.
        _ => return None,
    };
    let output = json!({"hookEventName": "PermissionRequest", "decision": decision});
    Some(json!({"hookSpecificOutput": output}))
}
