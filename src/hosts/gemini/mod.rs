//! Gemini CLI. Its hooks can deny a call, but can neither open nor skip Gemini's own prompt.

mod allow_list;
mod paths;
mod results;
mod settings;

use std::path::Path;

use serde_json::{Value, json};

use super::claude;
use super::hook::action::ToolKind;
use super::hook::call_report::CallReport;
use super::hook::event::{HookEvent, HostEvent};
use super::hook::payload::HookPayload;
use super::hook::reply::{HookReply, ReplyFormat};
use super::host::{Confidence, Host};
use super::own_server::{OwnServer, ServerCommand};
use super::setup::allow_list::ReadAllowList;
use super::setup::sandbox::SandboxSupport;
use super::setup::{HostSettings, SetupScope};
use crate::base::model::gate::{CallAction, HostCall};
use crate::base::model::timeline::RefusalSign;

const AFTER_TOOL: &str = "AfterTool";

const EVENTS: &[HostEvent] = &[
    HostEvent::installed("BeforeTool", HookEvent::BeforeTool),
    HostEvent::installed("Notification", HookEvent::Notice),
    HostEvent::installed(AFTER_TOOL, HookEvent::AfterTool),
    HostEvent::installed("BeforeAgent", HookEvent::Prompt),
    HostEvent::installed("SessionStart", HookEvent::SessionStart),
    HostEvent::installed("AfterAgent", HookEvent::TurnEnd),
    HostEvent::installed("SessionEnd", HookEvent::SessionEnd),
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

    fn mcp_client_names(&self) -> &'static [&'static str] {
        &["gemini-cli-mcp-client"]
    }

    fn project_folder<'a>(&self, payload: &'a HookPayload) -> Option<&'a str> {
        payload.variable("GEMINI_PROJECT_DIR")
    }

    fn recognize(&self, payload: &HookPayload) -> Option<Confidence> {
        let event = &payload.hook_event_name;
        let is_typical = event.starts_with("Before") || event == AFTER_TOOL;
        is_typical.then_some(Confidence::Likely)
    }

    fn events(&self) -> &'static [HostEvent] {
        EVENTS
    }

    fn tool_kind(&self, tool: &str) -> Option<ToolKind> {
        let kind = match tool {
            results::SHELL_TOOL => ToolKind::Shell,
            "read_file" => ToolKind::ReadFile,
            "read_many_files" => ToolKind::ReadManyFiles,
            "grep_search" | "search_file_content" => ToolKind::Search,
            "glob" | "list_directory" => ToolKind::List,
            "write_file" => ToolKind::Write,
            "replace" => ToolKind::Replace,
            "web_fetch" => ToolKind::FetchFromPrompt,
            "activate_skill" => ToolKind::LoadSkill,
            "ask_user"
            | "complete_task"
            | "enter_plan_mode"
            | "exit_plan_mode"
            | "invoke_agent"
            | "list_background_processes"
            | "read_background_output"
            | "update_topic"
            | "write_todos" => ToolKind::Inert,
            _ => return None,
        };
        Some(kind)
    }

    fn borrows_tool_names(&self) -> bool {
        true
    }

    fn correct_call(&self, payload: &HookPayload, call: &mut HostCall) {
        let disk = payload.disk();
        let action = call.action.clone();
        // A shell tool's `dir_path` is part of the working folder by now.
        let corrected = match (&action, payload.tool_input["dir_path"].as_str()) {
            (CallAction::Shell { .. }, Some(folder)) => {
                let decoded = paths::decode(folder, Path::new(&call.cwd), disk);
                (decoded.as_deref() == Some(folder)).then_some(action)
            }
            _ => paths::correct(action, Path::new(&call.cwd), disk),
        };
        match corrected {
            Some(action) => call.action = action,
            // The call is still judged as it is written, so that what denies it goes on doing so.
            None => call.has_unclear_path = true,
        }
    }

    fn is_own_server(&self, payload: &HookPayload, own: &OwnServer) -> bool {
        let context = payload.extra_field("mcp_context").unwrap_or(&Value::Null);
        let says_how_it_starts = ["command", "url", "tcp"]
            .iter()
            .any(|it| !context[it].is_null());
        let server = serde_json::from_value::<ServerCommand>(context.clone());
        let is_another = says_how_it_starts && !server.is_ok_and(|it| own.is_started_by(&it));
        !is_another && !own.is_replaced_in(".gemini/settings.json")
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

    fn call_report(&self, payload: &HookPayload) -> CallReport {
        results::call_report(payload)
    }

    fn open_question(&self, payload: &HookPayload) -> Option<RefusalSign> {
        results::refusal_sign(payload)
    }

    /// Without a terminal, Gemini CLI puts the hook's introduction before the first prompt.
    fn task_in_prompt(&self, prompt: &str) -> Option<String> {
        let tagged = prompt.strip_prefix("<hook_context>");
        let parts = tagged.and_then(|rest| rest.split_once("</hook_context>"));
        Some(parts.map_or(prompt, |(_, task)| task).to_owned())
    }

    fn enforces_ask(&self) -> bool {
        // An `ask` hangs a headless run for good, and overrides the user's own deny rules.
        false
    }

    fn render_reply(&self, format: ReplyFormat, reply: &HookReply) -> Option<Value> {
        let can_block = matches!(format.event, HookEvent::BeforeTool | HookEvent::Prompt);
        let output = match reply {
            HookReply::Context(text) => claude::session_context(text),
            HookReply::Deny(reason) if can_block => json!({"decision": "deny", "reason": reason}),
            _ => json!({}),
        };
        Some(output)
    }

    fn settings(&self, scope: &SetupScope) -> Box<dyn HostSettings> {
        settings::for_scope(scope)
    }

    fn sandbox(&self, _scope: &SetupScope) -> SandboxSupport {
        Err(
            "Gemini CLI's sandbox for tools can hide only files of the project, and its other \
             sandbox takes in the hook, which needs mudpuppy's home",
        )
    }

    fn login_file(&self) -> Option<&'static str> {
        Some(".gemini/oauth_creds.json")
    }

    fn allow_list(&self) -> Result<ReadAllowList, &'static str> {
        Ok(allow_list::read)
    }

    fn steps_after_setup(&self) -> &'static str {
        settings::STEPS_AFTER_SETUP
    }
}
