//! Summarises an audit entry in a few words.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::row::decided;
use crate::base::model::gate::{SettledBy, Verdict};
use crate::base::model::timeline::{CallDecision, CallOutcome, CallResult};
use crate::base::model::{RequestStatus, short_id};
use crate::base::text::{escape, one_line};
use crate::domain::gate::pending_calls::flag_escape;
use crate::domain::review::call_words::{describe_decision, describe_result, describe_run_time};
use crate::store::audit::{AuditEntry, AuditEvent, AuditedOutcome, AuditedRequest};

const MAX_SUMMARY_CHARS: usize = 300;

/// Says what an entry records, escaped and on one line.
pub fn summarize_entry(entry: &AuditEntry) -> String {
    summarize(entry, genuine_event(entry))
}

fn genuine_event(entry: &AuditEntry) -> Option<AuditEvent> {
    entry.event().filter(|_| entry.is_genuine())
}

fn summarize(entry: &AuditEntry, event: Option<AuditEvent>) -> String {
    let summary = match (event, &entry.error) {
        (
            Some(AuditEvent::ToolResult {
                call,
                outcome,
                exit_code,
                ..
            }),
            _,
        ) => Some(format!(
            "{}: {call}",
            describe_end(entry, outcome, exit_code)
        )),
        (_, Some(error)) => Some(format!("failed: {error}")),
        (Some(event), None) => summarize_event(event),
        (None, None) => summarize_tool_use(entry),
    };
    let summary = summary.unwrap_or_else(|| list_fields(&entry.input));
    escape::line(&one_line(&summary, MAX_SUMMARY_CHARS)).into_owned()
}

/// The text in which a search looks for words: the entry's fields, and what rows say about it.
pub fn searchable_text(entry: &AuditEntry) -> String {
    let event = genuine_event(entry);
    let decision = match event {
        Some(AuditEvent::ToolCall {
            decision,
            settled_by,
            is_left_to_host,
            ..
        }) => {
            let decision = CallDecision {
                is_left_to_host,
                ..decided(decision, Some(settled_by))
            };
            describe_decision(&decision, false)
        }
        _ => "",
    };
    format!(
        "{} {} {} {} {decision} {} {}",
        entry.tool,
        entry.source,
        entry.actor.as_deref().unwrap_or_default(),
        summarize(entry, event),
        entry.input,
        entry.output
    )
}

/// Says what a `tool_result` reports, such as "failed, exit 1, after 8.2 s".
pub(super) fn describe_end(
    entry: &AuditEntry,
    outcome: CallOutcome,
    exit_code: Option<i32>,
) -> String {
    let result = describe_result(&CallResult {
        outcome,
        exit_code,
        duration: None,
    });
    match entry.duration_ms {
        0 => result,
        millis => format!(
            "{result}, after {}",
            describe_run_time(Duration::from_millis(millis))
        ),
    }
}

/// Returns `None` for an event that is best summarised by listing its input.
fn summarize_event(event: AuditEvent) -> Option<String> {
    let summary = match event {
        AuditEvent::RequestCreated { request, .. }
        | AuditEvent::RequestRepeated { request, .. } => with_short_id(&request, &request.summary),
        AuditEvent::RequestRevised { request, why, .. } => with_short_id(&request, &why),
        AuditEvent::RequestApproved(decision)
        | AuditEvent::RequestDenied(decision)
        | AuditEvent::RequestExpired(decision) => {
            let text = decision
                .reason
                .as_ref()
                .unwrap_or(&decision.request.summary);
            with_short_id(&decision.request, text)
        }
        AuditEvent::RequestOutcome {
            request,
            outcome,
            state,
        } => summarize_outcome(&request, outcome, &state),
        AuditEvent::ToolCall {
            decision,
            settled_by,
            call,
            sandbox_escape,
            effect,
            is_left_to_host,
            ..
        } => {
            let call = flag_escape(call, sandbox_escape.as_ref());
            // The effect comes before the call, where a narrow pane cannot cut it off.
            let effect = effect.map(|it| format!(" ({it})")).unwrap_or_default();
            if is_left_to_host {
                format!("left to its host{effect}: {call}")
            } else if settled_by == SettledBy::Host && decision != Verdict::Ask {
                format!("{decision} at its terminal{effect}: {call}")
            } else {
                format!("{decision}{effect} {call}")
            }
        }
        AuditEvent::Classifier {
            decision, reason, ..
        } => format!("{} {reason}", decision?),
        AuditEvent::HeartbeatTick {
            executed,
            approvals_pending,
            skipped,
            ..
        } => {
            let counts = [
                (executed, "ran"),
                (approvals_pending, "asked"),
                (skipped, "skipped"),
            ];
            summarize_beat(&counts)
        }
        AuditEvent::HeartbeatAgent { task, reply } => {
            format!("{task}: {}", reply.as_deref().unwrap_or("quiet"))
        }
        AuditEvent::Halt { reason, .. } => reason.unwrap_or_else(|| "no reason given".to_owned()),
        AuditEvent::SessionHalt { session, reason } => match reason {
            Some(reason) => format!("{session}: {reason}"),
            None => session,
        },
        AuditEvent::SessionResume { session } => session,
        AuditEvent::SessionTrust { session, until } => match until {
            Some(until) => format!("until {}: {session}", until.local("%F %H:%M")),
            None => format!("taken back: {session}"),
        },
        _ => return None,
    };
    Some(summary)
}

fn summarize_outcome(request: &AuditedRequest, outcome: AuditedOutcome, state: &str) -> String {
    // Older releases wrote `done` for a call that was only allowed.
    let outcome = match outcome {
        AuditedOutcome::OfWork(outcome) => AuditedOutcome::new(request.kind, outcome),
        AuditedOutcome::Allowed => outcome,
    };
    let words = match outcome {
        AuditedOutcome::Allowed => "allowed".to_owned(),
        // "done approved" would add nothing to "done".
        AuditedOutcome::OfWork(outcome) if state.parse() == Ok(RequestStatus::Approved) => {
            outcome.to_string()
        }
        AuditedOutcome::OfWork(outcome) => format!("{outcome} {state}"),
    };
    with_short_id(request, &format!("{words} {}", request.summary))
}

/// Puts a request's short id before a text.
fn with_short_id(request: &AuditedRequest, text: &str) -> String {
    format!("{} {text}", short_id(&request.id))
}

/// Lists the counts that are not zero, each with its word.
fn summarize_beat(counts: &[(usize, &str)]) -> String {
    let parts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"))
        .collect();
    if parts.is_empty() {
        "nothing due".to_owned()
    } else {
        parts.join(" ")
    }
}

/// The fields that many of the tools' replies share.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommonReplyFields {
    request_id: Option<String>,
    status: Option<String>,
    total: Option<i64>,
    withheld: Option<i64>,
}

/// Summarises a call of one of mudpuppy's tools. Returns `None` if listing its arguments is enough.
fn summarize_tool_use(entry: &AuditEntry) -> Option<String> {
    let reply = CommonReplyFields::deserialize(&entry.output).unwrap_or_default();
    let status = reply.status.unwrap_or_default();
    if let Some(request_id) = reply.request_id {
        let status = status.replace("pending", "queued");
        return Some(format!("{status} {}", short_id(&request_id)));
    }
    if entry.tool == "approval_status" {
        let request_id = entry.input["id"].as_str().unwrap_or_default();
        return Some(format!("{} {status}", short_id(request_id)));
    }
    if !entry.tool.starts_with("memory_") {
        return None;
    }
    let mut words = Vec::new();
    if let Some(id) = entry.output["id"].as_i64().or(entry.input["id"].as_i64()) {
        words.push(format!("#{id}"));
    }
    words.push(status);
    if let Some(total) = reply.total {
        words.push(format!("{total} found"));
    }
    if let Some(withheld @ 1..) = reply.withheld {
        words.push(format!("{withheld} withheld"));
    }
    Some(words.join(" "))
}

/// Writes a JSON object as `name=value` pairs.
fn list_fields(object: &Value) -> String {
    let mut pairs = Vec::new();
    for (name, value) in object.as_object().into_iter().flatten() {
        match value {
            Value::String(text) => pairs.push(format!("{name}={text}")),
            other => pairs.push(format!("{name}={other}")),
        }
    }
    pairs.join(" ")
}
