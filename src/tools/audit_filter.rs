//! What the audit log gets to see of a call. It is kept for good, so it never gets a memory's text.

use serde_json::{Map, Value, json};

use super::ToolSpec;
use crate::base::model::Sha256Hash;

/// The words that memory arguments choose from.
const PLAIN_WORDS: [&str; 11] = [
    "fact",
    "preference",
    "event",
    "insight",
    "task",
    "relationship",
    "hybrid",
    "vector",
    "keyword",
    "global",
    "project",
];
const PLAIN_RESULTS: [&str; 12] = [
    "id",
    "contentHash",
    "status",
    "memoryStatus",
    "requestId",
    "created",
    "duplicate",
    "deleted",
    "total",
    "withheld",
    "totalEntries",
    "error",
];

pub fn input(spec: Option<&ToolSpec>, input: Value) -> Value {
    match (spec, input) {
        (Some(spec), Value::Object(arguments)) if spec.handles_memory => hashed(arguments).into(),
        (_, input) => input,
    }
}

/// `given` is the memories that the caller was handed.
pub fn output(spec: Option<&ToolSpec>, mut output: Value, given: &[i64]) -> Value {
    let (Some(spec), Some(fields)) = (spec, output.as_object_mut()) else {
        return output;
    };
    if spec.handles_memory {
        fields.retain(|name, _| PLAIN_RESULTS.contains(&name.as_str()));
        fields.extend((!given.is_empty()).then(|| ("ids".to_owned(), json!(given))));
    } else if let Some(Value::Array(messages)) = fields.get_mut("messages") {
        // Revoking a Telegram user deletes what they wrote.
        messages
            .iter_mut()
            .for_each(|message| *message = message["id"].take());
    } else if fields
        .get("type")
        .is_some_and(|kind| kind == "tool_request")
    {
        // The answer to a call that waited, which may have been a memory tool's.
        fields.shift_remove("result");
    }
    output
}

/// Numbers and choices stay; anything else becomes its SHA-256.
pub fn hashed(arguments: Map<String, Value>) -> Map<String, Value> {
    let discreet = |value: Value| match &value {
        Value::String(word) if PLAIN_WORDS.contains(&word.as_str()) => value,
        Value::String(text) => format!("sha256:{}", Sha256Hash::of(text)).into(),
        Value::Array(_) | Value::Object(_) => {
            format!("sha256:{}", Sha256Hash::of(value.to_string())).into()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => value,
    };
    arguments
        .into_iter()
        .map(|(name, value)| (name, discreet(value)))
        .collect()
}
