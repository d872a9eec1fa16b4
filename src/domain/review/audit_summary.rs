//! Summarises an audit entry in a few words, and matches entries against a filter.

use serde::Deserialize;
use serde_json::Value;

use crate::base::model::{RequestStatus, short_id};
use crate::base::text::{escape, one_line};
use crate::store::audit::{AuditEntry, AuditEvent, AuditedRequest};

const SUMMARY_LENGTH: usize = 300;

/// Says what an entry records, escaped and on one line.
pub fn summarize_entry(entry: &AuditEntry) -> String {
    let summary = if let Some(error) = &entry.error {
        Some(format!("failed: {error}"))
    } else if let Some(event) = entry.event() {
        summarize_event(event)
    } else {
        summarize_tool_use(entry)
    };
    let summary = summary.unwrap_or_else(|| list_fields(&entry.input));
    escape::line(&one_line(&summary, SUMMARY_LENGTH)).into_owned()
}

/// Returns `None` for an event whose input says it all.
fn summarize_event(event: AuditEvent) -> Option<String> {
    let about = |request: &AuditedRequest, text: &str| format!("{} {text}", short_id(&request.id));
    let summary = match event {
        AuditEvent::RequestCreated { request, .. }
        | AuditEvent::RequestRepeated { request, .. } => about(&request, &request.summary),
        AuditEvent::RequestRevised { request, why, .. } => about(&request, &why),
        AuditEvent::RequestApproved(decision)
        | AuditEvent::RequestDenied(decision)
        | AuditEvent::RequestExpired(decision) => {
            let text = decision
                .reason
                .as_ref()
                .unwrap_or(&decision.request.summary);
            about(&decision.request, text)
        }
        AuditEvent::RequestOutcome {
            request,
            outcome,
            state,
        } => {
            // "done approved" would add nothing to "done".
            let is_plain = state.parse() == Ok(RequestStatus::Approved);
            let state = if is_plain { "" } else { &state };
            about(&request, &format!("{outcome} {state} {}", request.summary))
        }
        AuditEvent::ToolCall { decision, call, .. } => format!("{decision} {call}"),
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
                (skipped, "left"),
            ];
            summarize_beat(&counts)
        }
        AuditEvent::HeartbeatAgent { task, reply } => {
            format!("{task}: {}", reply.as_deref().unwrap_or("quiet"))
        }
        _ => return None,
    };
    Some(summary)
}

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

/// Summarises a call of one of mudpuppy's tools. Returns `None` if its arguments say it all.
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

/// Every word has to be there, in any letter case. A leading `!` turns that round.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextFilter {
    words: Vec<String>,
    inverted: bool,
}

impl TextFilter {
    pub fn new(query: &str) -> Self {
        let rest = query.trim_start().strip_prefix('!');
        let words: Vec<_> = rest
            .unwrap_or(query)
            .split_whitespace()
            .map(str::to_lowercase)
            .collect();
        Self {
            inverted: rest.is_some() && !words.is_empty(),
            words,
        }
    }

    /// `text` is not called for an empty filter.
    pub fn passes(&self, text: impl FnOnce() -> String) -> bool {
        self.words.is_empty() || {
            let text = text().to_lowercase();
            self.words.iter().all(|word| text.contains(word)) != self.inverted
        }
    }

    pub fn passes_entry(&self, entry: &AuditEntry) -> bool {
        self.passes(|| {
            let AuditEntry {
                tool,
                source,
                input,
                output,
                ..
            } = entry;
            format!(
                "{tool} {source} {} {} {input} {output}",
                entry.actor.as_deref().unwrap_or_default(),
                summarize_entry(entry)
            )
        })
    }
}
