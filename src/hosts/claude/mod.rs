//! Claude Code. Other hosts copied its hook protocol, so they reuse parts of this file.

mod hooks;
mod prompt_watch;
mod records;
mod results;
mod sandbox;
pub(super) mod settings;

use std::path::Path;

use serde_json::{Value, json};

use self::prompt_watch::ClaudePromptWatch;
use super::hook::action::ToolKind;
use super::hook::call_report::{CallReport, JobNotice};
use super::hook::event::{HookEvent, HostEvent};
use super::hook::payload::{HookPayload, PromptAuthor};
use super::hook::reply::{HookReply, ReplyFormat};
use super::host::{Host, PromptWatch, Prompting};
use super::own_server::OwnServer;
use super::setup::allow_list::ReadAllowList;
use super::setup::sandbox::SandboxSupport;
use super::setup::{HostSettings, SetupScope};
use crate::base::model::gate::HostCall;
use crate::base::model::session::UnconfirmedMessage;

/// A skill's text can hold commands, which run while it loads. The host never asks about them.
const SKILL_COMMAND: &str = "PreSkillShellCommand";
const PERMISSION_REQUEST: &str = "PermissionRequest";
const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

/// Claude Code cuts context that is longer than 10,000 characters.
const CONTEXT_LIMIT: usize = 10_000;

const EVENTS: &[HostEvent] = &[
    HostEvent::installed("PreToolUse", HookEvent::BeforeTool),
    HostEvent::installed(SKILL_COMMAND, HookEvent::BeforeTool),
    HostEvent::installed(PERMISSION_REQUEST, HookEvent::PermissionRequest),
    HostEvent::installed("PostToolUse", HookEvent::AfterTool),
    HostEvent::installed(results::FAILURE_EVENT, HookEvent::AfterTool),
    HostEvent::installed(results::DENIAL_EVENT, HookEvent::AfterTool),
    HostEvent::installed("UserPromptSubmit", HookEvent::Prompt),
    HostEvent::installed("SessionStart", HookEvent::SessionStart),
    HostEvent::installed("Stop", HookEvent::TurnEnd),
    HostEvent::installed("StopFailure", HookEvent::TurnFailure),
    HostEvent::installed("Interrupt", HookEvent::Interrupt),
    HostEvent::installed("SessionEnd", HookEvent::SessionEnd),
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

    fn mcp_client_names(&self) -> &'static [&'static str] {
        &["claude-code"]
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_CODE_SESSION_ID")
    }

    fn project_folder<'a>(&self, payload: &'a HookPayload) -> Option<&'a str> {
        payload.variable(PROJECT_VARIABLE)
    }

    fn context_limit(&self) -> Option<usize> {
        Some(CONTEXT_LIMIT)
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
            "Agent" | "Task" => ToolKind::StartAgent,
            "Skill" => ToolKind::LoadSkill,
            "LSP" => ToolKind::LookUpCode,
            "AskUserQuestion" => ToolKind::Question,
            "ExitPlanMode" => ToolKind::Plan,
            "BashOutput" | "CronList" | "EnterPlanMode" | "KillShell" | "ListAgents"
            | "ReadNotifications" | "ReportFindings" | "ScheduleWakeup" | "SendMessage"
            | "TaskCreate" | "TaskGet" | "TaskList" | "TaskOutput" | "TaskStop" | "TaskUpdate"
            | "TodoRead" | "TodoWrite" | "ToolSearch" => ToolKind::Inert,
            _ => return None,
        };
        Some(kind)
    }

    fn borrows_tool_names(&self) -> bool {
        true
    }

    fn is_own_server(&self, payload: &HookPayload, own: &OwnServer) -> bool {
        let server = payload.extra_field("mcp_server");
        match server.and_then(|server| server["source"].as_str()) {
            // A project has no say in these.
            Some("user" | "local" | "enterprise" | "managed" | "dynamic") => true,
            Some("project") => own.is_defined_in(".mcp.json"),
            Some(_) => false,
            None => !own.is_replaced_in(".mcp.json"),
        }
    }

    fn prompt_author(&self, payload: &HookPayload) -> PromptAuthor {
        if payload.source == "user" {
            PromptAuthor::Human
        } else if payload.is_remote || records::has_piped_input(payload) {
            PromptAuthor::Unverified
        } else if payload.prompt_id.is_string() {
            PromptAuthor::OnRecord
        } else {
            PromptAuthor::Unverified
        }
    }

    fn author_on_record(
        &self,
        payload: &HookPayload,
        message: &UnconfirmedMessage,
    ) -> Option<PromptAuthor> {
        records::author_in_transcript(records::transcript(payload)?, message)
    }

    fn marks_typed_prompts(&self) -> bool {
        true
    }

    fn call_report(&self, payload: &HookPayload) -> CallReport {
        results::call_report(payload)
    }

    fn job_notice(&self, prompt: &str) -> Option<JobNotice> {
        results::job_notice(prompt)
    }

    fn is_refusal(&self, payload: &HookPayload) -> bool {
        payload.field("reason") == "permission_denied"
    }

    fn has_subagent_at_work(&self, payload: &HookPayload) -> bool {
        results::has_running_subagent(payload)
    }

    fn task_in_prompt(&self, prompt: &str) -> Option<String> {
        (!prompt.starts_with(results::JOB_NOTICE_TAG)).then(|| prompt.to_owned())
    }

    fn enforces_ask(&self) -> bool {
        true
    }

    fn prompting(&self, payload: &HookPayload) -> Prompting {
        let entry_point = payload.variable("CLAUDE_CODE_ENTRYPOINT");
        let attended = payload.variable("CLAUDE_CODE_SESSION_ATTENDED");
        let is_shared =
            || payload.hook_event_name == PERMISSION_REQUEST || hooks::can_share_prompt(payload);
        match (entry_point, attended) {
            _ if payload.hook_event_name == SKILL_COMMAND => Prompting::Never,
            // Under `-p`, `ask` is a refusal.
            (Some("sdk-cli"), _) | (None | Some("cli"), Some("0")) => Prompting::Never,
            // For a subagent, the prompt opens only once the hook has returned.
            (None | Some("cli"), Some("1")) if !payload.is_from_subagent() && is_shared() => {
                Prompting::Alongside
            }
            (None, None) if !payload.is_remote && self.project_folder(payload).is_none() => {
                Prompting::Unknown
            }
            _ => Prompting::Instead,
        }
    }

    fn hands_questions_back(&self, payload: &HookPayload) -> bool {
        // A skill's command runs unless the hook refuses it.
        payload.hook_event_name != SKILL_COMMAND
    }

    fn runs_unattended(&self, payload: &HookPayload) -> bool {
        let mode = payload.extra_field("permission_mode");
        mode.is_some_and(|mode| mode == "bypassPermissions" || mode == "dontAsk")
    }

    fn watch_prompt<'a>(
        &self,
        payload: &'a HookPayload,
        call_id: Option<&'a str>,
    ) -> Option<Box<dyn PromptWatch + 'a>> {
        Some(Box::new(ClaudePromptWatch::start(payload, call_id)))
    }

    fn render_reply(&self, format: ReplyFormat, reply: &HookReply) -> Option<Value> {
        match (format.event, reply) {
            (_, HookReply::Context(text)) => Some(session_context(text)),
            (HookEvent::BeforeTool, _) => {
                let mut output = pre_tool_use_output(reply)?;
                if format.event_name == Some(SKILL_COMMAND) {
                    output["hookEventName"] = json!(SKILL_COMMAND);
                }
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

    fn sandbox(&self, scope: &SetupScope) -> SandboxSupport {
        Ok(Box::new(sandbox::ClaudeSandbox::new(scope)))
    }

    fn is_sure_to_sandbox(&self, payload: &HookPayload, call: &HostCall, home: &Path) -> bool {
        sandbox::is_sure_to_sandbox(payload, call, home)
    }

    fn login_file(&self) -> Option<&'static str> {
        Some(".claude/.credentials.json")
    }

    fn allow_list(&self) -> Result<ReadAllowList, &'static str> {
        Err("Claude Code applies its own allow-list under the balanced profile")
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
        HookReply::NoObjection | HookReply::Answered(_) | HookReply::Context(_) => return None,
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
        HookReply::Answered(input) => json!({"behavior": "allow", "updatedInput": input}),
        HookReply::Deny(reason) => json!({"behavior": "deny", "message": reason}),
        // The host is about to ask its user, and goes on to do so if the hook prints nothing.
        _ => return None,
    };
    let output = json!({"hookEventName": "PermissionRequest", "decision": decision});
    Some(json!({"hookSpecificOutput": output}))
}
