//! Reads what Gemini CLI says about a call that has ended, or that it asks its user about.

use crate::base::model::timeline::{CallOutcome, RefusalSign};
use crate::hosts::hook::call_report::CallReport;
use crate::hosts::hook::payload::HookPayload;

pub const SHELL_TOOL: &str = "run_shell_command";

pub fn call_report(payload: &HookPayload) -> CallReport {
    let response = payload.field("tool_response");
    if !response["error"].is_null() {
        CallReport::ended(CallOutcome::Failed)
    } else if payload.tool_name.as_deref() == Some(SHELL_TOOL) {
        read_shell_result(response["llmContent"].as_str().unwrap_or_default())
    } else if response.is_object() {
        CallReport::ended(CallOutcome::Ok)
    } else {
        CallReport::ended(CallOutcome::Unknown)
    }
}

/// A command's result is only in the text for the model: before its output, or in the lines after.
fn read_shell_result(text: &str) -> CallReport {
    let text = text.strip_prefix("<untrusted_context>\n").unwrap_or(text);
    let text = text.strip_suffix("\n</untrusted_context>").unwrap_or(text);
    if text.starts_with("Command was cancelled by user") {
        return CallReport::Interrupted;
    }
    if text.starts_with("Command was automatically cancelled") {
        return CallReport::ended(CallOutcome::Failed);
    }
    if text.starts_with("Command moved to background") {
        return CallReport::InBackground;
    }
    let mut lines = text.lines().rev();
    let last_line = lines.next().unwrap_or_default();
    if !text.starts_with("Output: ") || !last_line.starts_with("Process Group PGID: ") {
        return CallReport::ended(CallOutcome::Unknown);
    }
    let status = lines.find(|line| !line.starts_with("Background PIDs: "));
    let status = status.unwrap_or_default();
    match status.strip_prefix("Exit Code: ").map(str::parse) {
        Some(Ok(code)) => CallReport::exited(code),
        _ if status.starts_with("Signal: ") => CallReport::ended(CallOutcome::Failed),
        // There is no such line for the exit code 0.
        _ => CallReport::exited(0),
    }
}

/// Gemini CLI sends no event when its user refuses a call, but it notes that in its transcript.
pub fn refusal_sign(payload: &HookPayload) -> Option<RefusalSign> {
    if payload.field("notification_type") != "ToolPermission" || payload.is_remote {
        return None;
    }
    let file = payload.field("transcript_path").as_str()?;
    Some(RefusalSign {
        file: file.to_owned(),
        offset: std::fs::metadata(file).ok()?.len(),
        text: r#""status":"cancelled""#.to_owned(),
    })
}
