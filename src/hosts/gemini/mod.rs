//! Gemini CLI. Its hooks can deny a call or ask about it, but cannot skip Gemini's own prompt.

mod settings;

use serde_json::{Value, json};

use super::claude;
use super::hook::action::ToolKind;
use super::hook::event::{HookEvent, HostEvent};
use super::hook::payload::HookPayload;
use super::hook::reply::{HookReply, ReplyFormat};
use super::host::{Confidence, Host};
use super::setup::{HostSettings, SetupScope};

const EVENTS: &[HostEvent] = &[
    HostEvent::installed("BeforeTool", HookEvent::BeforeTool),
    HostEvent::installed("BeforeAgent", HookEvent::Prompt),
    HostEvent::installed("SessionStart", HookEvent::SessionStart),
    HostEvent::installed("AfterAgent", HookEvent::TurnEnd),
];

#[derive(Debug)]
pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn agent_markers(&self) -> &'static [&'static str] {
        &["GEMINI_CLI"]
    }

    fn recognize(&self, payload: &HookPayload) -> Option<Confidence> {
        let is_typical = payload.hook_event_name.starts_with("Before");
        is_typical.then_some(Confidence::Likely)
    }

    fn events(&self) -> &'static [HostEvent] {
        EVENTS
    }

    fn tool_kind(&self, tool: &str) -> Option<ToolKind> {
        let kind = match tool {
            "run_shell_command" => ToolKind::Shell,
            "read_file" => ToolKind::ReadFile,
            "read_many_files" => ToolKind::ReadManyFiles,
            "grep_search" | "search_file_content" => ToolKind::Search,
            "glob" | "list_directory" => ToolKind::List,
            "write_file" => ToolKind::Write,
            "replace" => ToolKind::Replace,
            "web_fetch" => ToolKind::FetchFromPrompt,
            "ask_user" | "enter_plan_mode" | "exit_plan_mode" | "write_todos" => ToolKind::Inert,
            _ => return None,
        };
        Some(kind)
    }

    fn mudpuppy_tool_name<'a>(&self, tool: &'a str, payload: &HookPayload) -> Option<&'a str> {
        // The prefix alone is ambiguous: a server called `mudpuppy_soul` gives the same names.
        let server = payload
            .extra_field("mcp_context")
            .and_then(|context| context.get("server_name"));
        if server.is_some_and(|server| server != "mudpuppy") {
            return None;
        }
        tool.strip_prefix("mcp_mudpuppy_")
    }

    fn enforces_ask(&self) -> bool {
        true
    }

    fn render_reply(&self, format: ReplyFormat, reply: &HookReply) -> Option<Value> {
        let can_block = matches!(format.event, HookEvent::BeforeTool | HookEvent::Prompt);
        let output = match reply {
            HookReply::Context(text) => claude::session_context(text),
            HookReply::Ask(reason) if can_block => json!({"decision": "ask", "reason": reason}),
            HookReply::Deny(reason) if can_block => json!({"decision": "deny", "reason": reason}),
            _ => json!({}),
        };
        Some(output)
    }

    fn settings(&self, scope: &SetupScope) -> Box<dyn HostSettings> {
        settings::for_scope(scope)
    }

    fn steps_after_setup(&self) -> &'static str {
        settings::STEPS_AFTER_SETUP
    }
}
