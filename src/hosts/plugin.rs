//! The protocol between the hook and the plugins in `assets/plugins`.
//!
//! A host that has no hooks of its own gets such a plugin, which sends payloads in the usual
//! format. A call also has `tool_origin`, because in these hosts any tool can have any name. It is
//! `builtin`, `mudpuppy` or `other`.

use std::path::{Component, Path, PathBuf};

use serde_json::{Map, Value, json};

use super::hook::action::ToolKind;
use super::hook::call_report::CallReport;
use super::hook::event::{HookEvent, HostEvent};
use super::hook::payload::HookPayload;
use super::hook::reply::HookReply;
use super::setup;
use crate::base::model::gate::{CallAction, HostCall};
use crate::base::model::timeline::CallOutcome;

pub const EVENTS: &[HostEvent] = &[
    HostEvent::installed("PreToolUse", HookEvent::BeforeTool),
    HostEvent::installed("PermissionRequest", HookEvent::PermissionRequest),
    HostEvent::installed("PermissionAnswered", HookEvent::PromptAnswered),
    HostEvent::installed("PostToolUse", HookEvent::AfterTool),
    HostEvent::installed("UserPromptSubmit", HookEvent::Prompt),
    HostEvent::installed("SessionStart", HookEvent::SessionStart),
    HostEvent::installed("Stop", HookEvent::TurnEnd),
    HostEvent::installed("SessionEnd", HookEvent::SessionEnd),
];

/// There is always a reply, so that a plugin can tell silence from consent.
pub fn render_reply(reply: &HookReply) -> Value {
    match reply {
        HookReply::Allow(reason) => json!({"decision": "allow", "reason": reason}),
        HookReply::Ask(reason) => json!({"decision": "ask", "reason": reason}),
        HookReply::Deny(reason) => json!({"decision": "deny", "reason": reason}),
        HookReply::Context(text) => json!({"decision": "none", "reason": "", "context": text}),
        HookReply::NoObjection | HookReply::Answered(_) => {
            json!({"decision": "none", "reason": ""})
        }
    }
}

/// A plugin sends a word for how the call ended, and a command's exit code. It sends no output.
pub fn call_report(payload: &HookPayload) -> CallReport {
    let exit_code = payload.field("exit_code").as_i64();
    match (payload.field("outcome").as_str(), exit_code) {
        (Some("refused"), _) => CallReport::Refused,
        (Some("background"), _) => CallReport::InBackground,
        (_, Some(code)) => CallReport::exited(code),
        (Some("ok"), None) => CallReport::ended(CallOutcome::Ok),
        (Some("failed"), None) => CallReport::ended(CallOutcome::Failed),
        _ => CallReport::ended(CallOutcome::Unknown),
    }
}

pub fn probe_payload(event_name: &str) -> Value {
    let mut payload = setup::standard_probe_payload(event_name);
    payload["tool_name"] = json!("bash");
    payload["tool_origin"] = json!("builtin");
    payload
}

pub fn is_from_own_server(payload: &HookPayload) -> bool {
    has_origin(payload, "mudpuppy")
}

fn has_origin(payload: &HookPayload, origin: &str) -> bool {
    payload
        .extra_field("tool_origin")
        .is_some_and(|given| given == origin)
}

/// One of a host's own tools.
pub struct BuiltinTool {
    pub name: &'static str,
    pub kind: ToolKind,
    /// Every argument that the host reads. The gate must not act on any other, even one that means
    /// something in another host.
    pub arguments: &'static [&'static str],
}

impl BuiltinTool {
    pub const fn new(
        name: &'static str,
        kind: ToolKind,
        arguments: &'static [&'static str],
    ) -> Self {
        Self {
            name,
            kind,
            arguments,
        }
    }
}

/// Gives one argument the name that [`ToolKind`] knows and the value that the host will use, or
/// returns `None` if that cannot be told.
pub type Translate = fn(name: &str, value: &Value, cwd: &Path) -> Option<(String, Value)>;

/// Works out what the call does, if it is of one of these tools.
pub fn read_builtin_call(
    tools: &[BuiltinTool],
    translate: Translate,
    payload: &HookPayload,
    call: &mut HostCall,
) {
    let tool = tools.iter().find(|tool| tool.name == call.tool);
    let Some(tool) = tool.filter(|_| has_origin(payload, "builtin")) else {
        return;
    };
    let opaque = || CallAction::Opaque {
        input: payload.tool_input.clone(),
    };
    let given = payload.tool_input.as_object().cloned().unwrap_or_default();
    let (known, unknown): (Map<_, _>, Map<_, _>) = given
        .into_iter()
        .partition(|(name, _)| tool.arguments.contains(&name.as_str()));
    let translated: Option<Map<_, _>> = known
        .iter()
        .map(|(name, value)| translate(name, value, Path::new(&call.cwd)))
        .collect();
    let Some(input) = translated else {
        call.action = opaque();
        return;
    };

    if let Some(folder) = input.get("workdir").and_then(Value::as_str) {
        call.cwd = folder.to_owned();
    }
    match tool.kind.action(Value::Object(input)) {
        CallAction::Opaque { .. } => call.action = opaque(),
        action => {
            call.action = action;
            call.unknown_fields = unknown;
        }
    }
}

/// Joins paths as Node's `path.resolve` does, which applies `..` before it follows any link.
pub fn resolve_like_node(folder: &Path, path: impl AsRef<Path>) -> String {
    let mut resolved = PathBuf::new();
    for component in folder.join(path).components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    resolved.to_string_lossy().into_owned()
}
