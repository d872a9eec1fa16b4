//! Codex. Its hooks follow Claude Code's protocol, but before a tool call they can only deny.

mod history;
mod sandbox;
mod settings;
mod trust;

use std::path::Path;

use serde_json::Value;

use super::claude::Claude;
use super::hook::action::ToolKind;
use super::hook::call_report::CallReport;
use super::hook::event::{HookEvent, HostEvent};
use super::hook::payload::{HookPayload, PromptAuthor};
use super::hook::reply::{HookReply, ReplyFormat};
use super::host::{Confidence, Host, Prompting};
use super::own_server::OwnServer;
use super::setup::allow_list::ReadAllowList;
use super::setup::sandbox::SandboxSupport;
use super::setup::{HostSettings, SetupScope};
use crate::base::model::gate::{CallAction, HostCall, SandboxEscape};
use crate::base::model::session::UnconfirmedMessage;
use crate::base::model::timeline::CallOutcome;

/// Codex cuts context at 2,500 tokens, and counts four bytes as one.
const CONTEXT_LIMIT: usize = 10_000;

const EVENTS: &[HostEvent] = &[
    HostEvent::installed("PreToolUse", HookEvent::BeforeTool),
    HostEvent::installed("PermissionRequest", HookEvent::PermissionRequest),
    HostEvent::installed("PostToolUse", HookEvent::AfterTool),
    HostEvent::installed("UserPromptSubmit", HookEvent::Prompt),
    HostEvent::installed("SessionStart", HookEvent::SessionStart),
    HostEvent::installed("Stop", HookEvent::TurnEnd),
    HostEvent::installed("Interrupt", HookEvent::Interrupt),
    HostEvent::installed("SessionEnd", HookEvent::SessionEnd),
];

/// The tools with which an agent runs its subagents, whose calls come through the gate too.
#[rustfmt::skip]
const SUBAGENT_TOOLS: &[&str] = &[
    "close_agent", "followup_task", "interrupt_agent", "list_agent_models", "list_agents",
    "resume_agent", "send_input", "send_message", "spawn_agent", "wait_agent",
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

    fn mcp_client_names(&self) -> &'static [&'static str] {
        &["codex-mcp-client"]
    }

    fn context_limit(&self) -> Option<usize> {
        Some(CONTEXT_LIMIT)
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
            "request_user_input"
            | "request_user_input_async"
            | "send_message_to_user_async"
            | "update_plan"
            | "clocksleep"
            | "clockcurr_time" => ToolKind::Inert,
            _ if is_subagent_tool(tool) => ToolKind::Inert,
            _ => return None,
        };
        Some(kind)
    }

    fn borrows_tool_names(&self) -> bool {
        true
    }

    /// Codex asks for permission to run a command only if it wants more than its sandbox gives.
    /// Nothing in the payload says so, except that a description may say why or for which host.
    fn correct_call(&self, payload: &HookPayload, call: &mut HostCall) {
        let is_command = matches!(
            call.action,
            CallAction::Shell { .. } | CallAction::Opaque { .. }
        );
        if payload.hook_event_name != "PermissionRequest" || !is_command {
            return;
        }
        let description = payload.tool_input["description"].as_str();
        let address = description.and_then(|text| text.strip_prefix("network-access "));
        call.sandbox_escape = Some(SandboxEscape {
            // The model writes the description, and could word it like a request for one host.
            runs_outside: true,
            reaches: address.map(str::to_owned).into_iter().collect(),
            justification: description.filter(|_| address.is_none()).map(str::to_owned),
        });
    }

    fn is_own_server(&self, _: &HookPayload, own: &OwnServer) -> bool {
        !own.is_replaced_in(".codex/config.toml")
    }

    fn marks_typed_prompts(&self) -> bool {
        true
    }

    fn prompt_author(&self, payload: &HookPayload) -> PromptAuthor {
        if payload.is_remote {
            return PromptAuthor::Unverified;
        }
        PromptAuthor::OnRecord
    }

    fn author_on_record(
        &self,
        payload: &HookPayload,
        message: &UnconfirmedMessage,
    ) -> Option<PromptAuthor> {
        history::has_message(payload, message)?.then_some(PromptAuthor::Human)
    }

    /// This is asked only about the permission event, which comes before Codex's prompt.
    fn prompting(&self, _: &HookPayload) -> Prompting {
        Prompting::Instead
    }

    fn hands_questions_back(&self, _: &HookPayload) -> bool {
        true
    }

    /// Of a command, Codex sends only what it printed, and that could say anything.
    fn call_report(&self, payload: &HookPayload) -> CallReport {
        let tool = payload.tool_name.as_deref().unwrap_or_default();
        let response = payload.field("tool_response");
        let outcome = if tool == "apply_patch" {
            let text = response.as_str().unwrap_or_default();
            match text
                .lines()
                .next()
                .and_then(|it| it.strip_prefix("Exit code: "))
            {
                Some("0") => CallOutcome::Ok,
                Some(_) => CallOutcome::Failed,
                None => CallOutcome::Unknown,
            }
        } else if !tool.starts_with("mcp__") || !response["content"].is_array() {
            CallOutcome::Unknown
        } else if response["isError"] == true {
            CallOutcome::Failed
        } else {
            CallOutcome::Ok
        };
        CallReport::ended(outcome)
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

    fn sandbox(&self, scope: &SetupScope) -> SandboxSupport {
        Ok(Box::new(sandbox::CodexSandbox::new(scope)))
    }

    fn is_sure_to_sandbox(&self, payload: &HookPayload, call: &HostCall, home: &Path) -> bool {
        sandbox::is_sure_to_sandbox(payload, call, home)
    }

    fn login_file(&self) -> Option<&'static str> {
        Some(".codex/auth.json")
    }

    fn allow_list(&self) -> Result<ReadAllowList, &'static str> {
        Err("Codex applies its own rules under the balanced profile")
    }

    fn steps_after_setup(&self) -> &'static str {
        settings::STEPS_AFTER_SETUP
    }
}

/// Codex may put a tool's namespace before its name, with nothing in between.
fn is_subagent_tool(tool: &str) -> bool {
    SUBAGENT_TOOLS.contains(&tool.strip_prefix("collaboration").unwrap_or(tool))
}
