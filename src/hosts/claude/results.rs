//! Reads what Claude Code says about a call or a job that has ended.

use serde_json::Value;

use crate::base::model::timeline::CallOutcome;
use crate::hosts::hook::call_report::{CallReport, JobNotice};
use crate::hosts::hook::payload::HookPayload;

pub const FAILURE_EVENT: &str = "PostToolUseFailure";
pub const DENIAL_EVENT: &str = "PermissionDenied";
/// The start of the prompt with which Claude Code tells its agent that a job has ended.
pub const JOB_NOTICE_TAG: &str = "<task-notification>";

pub fn call_report(payload: &HookPayload) -> CallReport {
    let report = match payload.hook_event_name.as_str() {
        DENIAL_EVENT => CallReport::Refused,
        FAILURE_EVENT => match exit_code_in(payload.field("error")) {
            Some(code) if code != 0 => CallReport::exited(code),
            _ => CallReport::ended(CallOutcome::Failed),
        },
        _ => read_response(payload.field("tool_response")),
    };
    report.taking(payload.extra_field("duration_ms"))
}

fn exit_code_in(error: &Value) -> Option<i64> {
    let first_line = error.as_str()?.lines().next()?;
    first_line.strip_prefix("Exit code ")?.parse().ok()
}

fn read_response(response: &Value) -> CallReport {
    let is_job = response["backgroundTaskId"].is_string()
        || response["isAsync"] == true
        || (response["taskId"].is_string() && !response["timeoutMs"].is_null());
    if is_job {
        return CallReport::InBackground;
    }
    let outcome = if response["interrupted"] == true {
        CallOutcome::Failed
    } else {
        CallOutcome::Ok
    };
    let listed = response["bashEditDiff"]["changedFiles"].as_array();
    let files = listed.into_iter().flatten().filter_map(Value::as_str);
    CallReport::ended(outcome).changing(files.map(str::to_owned).collect())
}

pub fn job_notice(prompt: &str) -> Option<JobNotice> {
    let notice = prompt.strip_prefix(JOB_NOTICE_TAG)?;
    // The job's own words come after these two fields.
    let field = |name: &str| {
        let (_, rest) = notice.split_once(&format!("<{name}>"))?;
        Some(rest.split_once('<')?.0)
    };
    let outcome = match field("status")? {
        "completed" => CallOutcome::Ok,
        "failed" | "killed" => CallOutcome::Failed,
        _ => return None,
    };
    Some(JobNotice {
        call_id: field("tool-use-id")?.to_owned(),
        report: CallReport::ended(outcome),
    })
}

/// A command in the background, such as a server, may run for good. A subagent comes to an end.
pub fn has_running_subagent(payload: &HookPayload) -> bool {
    let mut jobs = payload
        .field("background_tasks")
        .as_array()
        .into_iter()
        .flatten();
    jobs.any(|job| job["type"] == "subagent" && job["status"] == "running")
}
