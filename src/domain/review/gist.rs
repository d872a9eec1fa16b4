//! An audit entry in a few words, and matching entries against a filter.

use serde_json::Value;

use crate::base::model::short_id;
use crate::base::text::{escape, one_line};
use crate::store::audit::AuditEntry;

/// Escaped, and on one line.
pub fn summarize_entry(entry: &AuditEntry) -> String {
    let text =
        |value: &'_ Value, key: &str| value.get(key).and_then(Value::as_str).map(str::to_owned);
    let id = |value: &Value, key: &str| text(value, key).map(|id| short_id(&id).to_owned());
    let (input, output) = (&entry.input, &entry.output);
    let words = match (&entry.error, id(output, "requestId")) {
        (Some(error), _) => vec![Some("failed:".to_owned()), Some(error.clone())],
        (None, Some(request)) => {
            let status = text(output, "status").map(|status| status.replace("pending", "queued"));
            vec![status, Some(request)]
        }
        (None, None) if entry.tool.starts_with("request_") => {
            vec![
                id(input, "id"),
                text(output, "outcome"),
                text(output, "effect").filter(|effect| effect != "approved"),
                text(output, "why")
                    .or(text(output, "reason"))
                    .or(text(input, "summary")),
            ]
        }
        (None, None) if entry.tool.starts_with("memory_") => {
            let number = |value: &Value, key: &str| value.get(key).and_then(Value::as_i64);
            let counted =
                |key: &str, word: &str| number(output, key).map(|count| format!("{count} {word}"));
            let id = number(output, "id")
                .or(number(input, "id"))
                .map(|id| format!("#{id}"));
            vec![
                id,
                text(output, "status"),
                counted("total", "found"),
                counted("withheld", "withheld").filter(|_| output["withheld"] != 0),
            ]
        }
        (None, None) if entry.tool == "heartbeat_tick" => {
            let counts = [
                ("executed", "ran"),
                ("approvalsPending", "asked"),
                ("skipped", "left"),
            ];
            let counts = counts.map(|(key, word)| {
                output[key]
                    .as_u64()
                    .filter(|count| *count > 0)
                    .map(|count| format!("{count} {word}"))
            });
            if counts.iter().all(Option::is_none) {
                vec![Some("nothing due".to_owned())]
            } else {
                counts.into()
            }
        }
        (None, None) if entry.tool == "tool_call" => {
            vec![text(output, "decision"), text(input, "call")]
        }
        (None, None) if entry.tool == "classifier" => {
            vec![text(output, "decision"), text(output, "reason")]
        }
        (None, None) if entry.tool == "heartbeat_agent" => {
            vec![
                text(input, "task").map(|task| task + ":"),
                text(output, "reply").or(Some("quiet".to_owned())),
            ]
        }
        (None, None) if entry.tool == "approval_status" => {
            vec![id(input, "id"), text(output, "status")]
        }
        (None, None) => {
            let plain = |value: &Value| {
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned)
            };
            input
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, value)| Some(format!("{name}={}", plain(value))))
                .collect()
        }
    };
    escape::line(&one_line(
        &words.into_iter().flatten().collect::<Vec<_>>().join(" "),
        300,
    ))
    .into_owned()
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
