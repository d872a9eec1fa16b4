//! Cursor. Besides its own hooks, it runs those that it finds in Claude Code's settings.

mod allow_list;

use serde_json::{Value, json};

use super::claude;
use super::hook::action::ToolKind;
use super::hook::call_report::CallReport;
use super::hook::event::{HookEvent, HostEvent};
use super::hook::payload::{HookPayload, ToolUse};
use super::hook::reply::{HookReply, ReplyFormat};
use super::host::{Confidence, Host};
use super::own_server::OwnServer;
use super::setup::allow_list::ReadAllowList;
use super::setup::json_hooks::{
    HookFormat, HookLayout, JsonDialect, JsonHookSettings, ServerFormat,
};
use super::setup::sandbox::SandboxSupport;
use super::setup::{self, HostSettings, SetupScope};
use crate::base::model::timeline::CallOutcome;
use crate::base::text::json;

const BEFORE_MCP: &str = "beforeMCPExecution";
const BEFORE_READ: &str = "beforeReadFile";
const BEFORE_SHELL: &str = "beforeShellExecution";
const AFTER_FAILURE: &str = "postToolUseFailure";

/// What Cursor puts before the name of any MCP server's tool.
const MCP_PREFIX: &str = "MCP:";

const EVENTS: &[HostEvent] = &[
    HostEvent::installed("preToolUse", HookEvent::BeforeTool),
    HostEvent::installed(BEFORE_MCP, HookEvent::BeforeTool),
    HostEvent::optional(BEFORE_READ, HookEvent::BeforeTool),
    HostEvent::optional(BEFORE_SHELL, HookEvent::BeforeTool),
    HostEvent::installed("postToolUse", HookEvent::AfterTool),
    HostEvent::installed(AFTER_FAILURE, HookEvent::AfterTool),
    HostEvent::installed("beforeSubmitPrompt", HookEvent::Prompt),
    HostEvent::installed("sessionStart", HookEvent::SessionStart),
    HostEvent::installed("afterAgentResponse", HookEvent::TurnEnd),
    // This also comes after a turn that was stopped or has failed, but it has no text.
    HostEvent::installed("stop", HookEvent::TurnEnd),
    HostEvent::installed("sessionEnd", HookEvent::SessionEnd),
];

#[derive(Debug)]
pub struct Cursor;

impl Host for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn agent_markers(&self) -> &'static [&'static str] {
        &["CURSOR_AGENT"]
    }

    /// The editor's helper processes come and go, while a conversation stays open.
    fn program_name(&self) -> Option<&'static str> {
        None
    }

    fn mcp_client_names(&self) -> &'static [&'static str] {
        &["cursor-vscode", "Cursor"]
    }

    fn project_folder<'a>(&self, payload: &'a HookPayload) -> Option<&'a str> {
        payload.workspace_roots.first().map(String::as_str)
    }

    fn recognize(&self, payload: &HookPayload) -> Option<Confidence> {
        let has_version = payload.extra_field("cursor_version").is_some();
        has_version.then_some(Confidence::Certain)
    }

    fn events(&self) -> &'static [HostEvent] {
        EVENTS
    }

    fn tool_kind(&self, tool: &str) -> Option<ToolKind> {
        // Cursor's other tools have the same names as Claude Code's.
        match tool {
            "Shell" => Some(ToolKind::Shell),
            "StrReplace" => Some(ToolKind::Replace),
            "Delete" => Some(ToolKind::Delete),
            _ => None,
        }
    }

    fn borrows_tool_names(&self) -> bool {
        true
    }

    fn is_own_server(&self, _: &HookPayload, own: &OwnServer) -> bool {
        !own.is_replaced_in(".cursor/mcp.json")
    }

    fn nonstandard_tool_use(&self, payload: &HookPayload) -> Option<ToolUse> {
        match payload.hook_event_name.as_str() {
            BEFORE_SHELL => Some(payload.top_level_shell_command()),
            BEFORE_READ => Some(ToolUse {
                name: "Read".to_owned(),
                input: json!({"file_path": payload.file_path}),
            }),
            BEFORE_MCP => mcp_tool_use(payload),
            _ => None,
        }
    }

    fn mudpuppy_tool_name<'a>(&self, tool: &'a str, payload: &HookPayload) -> Option<&'a str> {
        // Only this event says which server the tool belongs to, by the command that starts it.
        if payload.hook_event_name == BEFORE_MCP && !runs_mudpuppy(payload.command.as_deref()?) {
            return None;
        }
        tool.strip_prefix(MCP_PREFIX)
    }

    fn call_report(&self, payload: &HookPayload) -> CallReport {
        let report = if !payload.hook_event_name.eq_ignore_ascii_case(AFTER_FAILURE) {
            read_output(payload)
        } else if payload.field("failure_type") == "permission_denied" {
            CallReport::Refused
        } else {
            CallReport::ended(CallOutcome::Failed)
        };
        report.taking(payload.extra_field("duration"))
    }

    fn enforces_ask(&self) -> bool {
        // Cursor ignores `ask` and runs the tool.
        false
    }

    fn render_reply(&self, format: ReplyFormat, reply: &HookReply) -> Option<Value> {
        let output = match (format.event, reply) {
            (_, HookReply::Context(text)) => json!({"additional_context": text}),
            (HookEvent::BeforeTool, _) => before_tool_reply(format, reply),
            (HookEvent::Prompt, HookReply::Deny(reason)) => {
                json!({"continue": false, "user_message": reason})
            }
            (HookEvent::Prompt, _) => json!({"continue": true}),
            _ => json!({}),
        };
        Some(output)
    }

    fn settings(&self, scope: &SetupScope) -> Box<dyn HostSettings> {
        let folder = scope.root().join(".cursor");
        Box::new(JsonHookSettings {
            hooks_file: folder.join("hooks.json"),
            hook_format: HookFormat {
                layout: HookLayout::Flat,
                fail_closed: Some(("failClosed", json!(true))),
                timeout_units_per_second: 1,
                default_timeout_seconds: 60,
                file_version: Some(1),
            },
            server_file: folder.join("mcp.json"),
            server_format: ServerFormat::Json,
            skills_folder: folder.join("skills"),
            // Cursor starts the server in the home folder, and expands this variable.
            extra_server_arguments: &["--project", "${workspaceFolder}"],
            dialect: JsonDialect {
                accepts_comments: false,
                accepts_byte_order_mark: false,
                is_confirmed: false,
            },
            moved: None,
            // Cursor documents no setting that turns hooks off.
            find_switches: |_search| Ok(Vec::new()),
        })
    }

    fn sandbox(&self, _scope: &SetupScope) -> SandboxSupport {
        Err(
            "Cursor's sandbox is turned on in its own window, and has no setting that hides a folder",
        )
    }

    fn allow_list(&self) -> Result<ReadAllowList, &'static str> {
        Ok(allow_list::read)
    }

    fn steps_after_setup(&self) -> &'static str {
        "Restart Cursor, and turn the mudpuppy server on in its MCP settings."
    }

    fn probe_payload(&self, event_name: &str) -> Value {
        let mut payload = setup::standard_probe_payload(event_name);
        if event_name == BEFORE_MCP {
            payload["tool_input"] = Value::String(payload["tool_input"].to_string());
        }
        payload
    }
}

/// Reads a `beforeMCPExecution` payload, whose `tool_input` is a string that holds JSON.
fn mcp_tool_use(payload: &HookPayload) -> Option<ToolUse> {
    let name = payload.tool_name.as_ref()?.trim_start_matches(MCP_PREFIX);
    let decoded_input = payload
        .tool_input
        .as_str()
        .and_then(|text| serde_json::from_str(&json::repair(text.as_bytes())).ok());
    Some(ToolUse {
        name: format!("{MCP_PREFIX}{name}"),
        input: decoded_input.unwrap_or_else(|| payload.tool_input.clone()),
    })
}

/// Reads a `postToolUse` payload, whose `tool_output` is a string that holds JSON.
fn read_output(payload: &HookPayload) -> CallReport {
    let text = payload.field("tool_output").as_str().unwrap_or_default();
    let output: Value = serde_json::from_str(text).unwrap_or_default();
    match (payload.tool_name.as_deref(), output["exitCode"].as_i64()) {
        (Some("Shell"), Some(code)) => CallReport::exited(code),
        (Some("Shell"), None) => CallReport::ended(CallOutcome::Unknown),
        _ if output["isError"] == true => CallReport::ended(CallOutcome::Failed),
        _ => CallReport::ended(CallOutcome::Ok),
    }
}

fn runs_mudpuppy(command: &str) -> bool {
    let program = command.split(' ').next().unwrap_or_default();
    program.rsplit('/').next() == Some("mudpuppy")
}

fn before_tool_reply(format: ReplyFormat, reply: &HookReply) -> Value {
    let mut output = match reply {
        HookReply::Deny(reason) => {
            json!({"permission": "deny", "user_message": reason, "agent_message": reason})
        }
        _ => json!({"permission": "allow"}),
    };
    // A hook from Claude Code's settings may be read in either format, so it replies in both.
    if format.is_foreign_hook
        && let Some(claude_output) = claude::pre_tool_use_output(reply)
    {
        output["hookSpecificOutput"] = claude_output;
    }
    output
}
