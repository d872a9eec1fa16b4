//! Codex. Its hooks follow Claude Code's protocol, but before a tool call they can only deny.

mod settings;

use serde_json::Value;

use super::claude::Claude;
use super::hook::action::ToolKind;
use super::hook::event::{HookEvent, HostEvent};
use super::hook::payload::HookPayload;
use super::hook::reply::{HookReply, ReplyFormat};
use super::host::{Confidence, Host};
use super::setup::{HostSettings, SetupScope};

const EVENTS: &[HostEvent] = &[
    HostEvent::installed("PreToolUse", HookEvent::BeforeTool),
    HostEvent::installed("PermissionRequest", HookEvent::PermissionRequest),
    HostEvent::installed("UserPromptSubmit", HookEvent::Prompt),
    HostEvent::installed("SessionStart", HookEvent::SessionStart),
    HostEvent::installed("Stop", HookEvent::TurnEnd),
];

#[derive(Debug)]
pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn agent_markers(&self) -> &'static [&'static str] {
        &["CODEX_THREAD_ID"]
    }

    fn recognize(&self, payload: &HookPayload) -> Option<Confidence> {
        let has_turn_id = payload.extra_field("turn_id").is_some();
        has_turn_id.then_some(Confidence::Possible)
    }

    fn events(&self) -> &'static [HostEvent] {
        EVENTS
    }

    fn tool_kind(&self, tool: &str) -> Option<ToolKind> {
        let kind = match tool {
            "Bash" | "exec_command" | "local_shell" | "shell" | "shell_command" => ToolKind::Shell,
            "apply_patch" => ToolKind::Patch,
            "view_image" => ToolKind::ReadFile,
            "request_user_input" | "update_plan" => ToolKind::Inert,
            _ => return None,
        };
        Some(kind)
    }

    fn enforces_ask(&self) -> bool {
        // Codex takes `ask` for a broken hook, and then runs the tool.
        false
    }

    fn render_reply(&self, format: ReplyFormat, reply: &HookReply) -> Option<Value> {
        match (format.event, reply) {
            // Codex takes `allow` for a broken hook too.
            (HookEvent::BeforeTool, HookReply::Allow(_)) => None,
            _ => Claude.render_reply(format, reply),
        }
    }

    fn settings(&self, scope: &SetupScope) -> Box<dyn HostSettings> {
        settings::for_scope(scope)
    }

    fn steps_after_setup(&self) -> &'static str {
        settings::STEPS_AFTER_SETUP
    }
}
