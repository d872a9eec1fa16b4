//! Removes the text of memories and Telegram messages from what is audited.
//!
//! The owner can delete both, but nothing can be deleted from the audit log.

use serde_json::{Map, Value, json};

use super::registry;
use super::spec::ToolSpec;
use crate::base::model::{Payload, Request, Sha256Hash};

/// The values of the memory tools' enum arguments. They reveal nothing, so they are not hashed.
const ENUM_VALUES: &[&str] = &[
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

/// The fields of a memory tool's output that never hold a memory's text.
const AUDITED_MEMORY_FIELDS: &[&str] = &[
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

pub fn filter_input(spec: Option<&ToolSpec>, input: Value) -> Value {
    let handles_memory = spec.is_some_and(|spec| spec.handles_memory);
    match input {
        Value::Object(arguments) if handles_memory => hash_arguments(arguments).into(),
        input => input,
    }
}

/// `memory_ids` are the memories that the output holds. They are audited in place of the text.
pub fn filter_output(spec: Option<&ToolSpec>, mut output: Value, memory_ids: &[i64]) -> Value {
    let (Some(spec), Some(fields)) = (spec, output.as_object_mut()) else {
        return output;
    };
    if spec.handles_memory {
        fields.retain(|name, _| AUDITED_MEMORY_FIELDS.contains(&name.as_str()));
        if !memory_ids.is_empty() {
            fields.insert("ids".to_owned(), json!(memory_ids));
        }
    } else if let Some(Value::Array(messages)) = fields.get_mut("messages") {
        // This is `telegram_poll`. Revoking a user must delete all that they wrote.
        for message in messages {
            *message = message["id"].take();
        }
    } else if fields.get("type").and_then(Value::as_str) == Some("tool_request") {
        // This is `approval_status` for a queued call, which may have been to a memory tool.
        fields.shift_remove("result");
    }
    output
}

/// Returns the request as anyone but the owner may see it. A queued call to a memory tool has its
/// text hashed, because that text could be an order that no agent should read yet.
pub fn without_memory_text(mut request: Request) -> Request {
    match &mut request.payload {
        Payload::ToolRequest(call) => {
            if registry::find(&call.tool).is_ok_and(|spec| spec.handles_memory) {
                call.input = hash_arguments(std::mem::take(&mut call.input));
            }
        }
        Payload::SoulUpdate(_)
        | Payload::ConfigChange(_)
        | Payload::FileDrift(_)
        | Payload::Question(_)
        | Payload::MemoryChange(_)
        | Payload::HeartbeatAction(_)
        | Payload::TelegramPair(_)
        | Payload::ToolCall(_)
        | Payload::SettingsDrift(_) => {}
    }
    request
}

fn hash_arguments(arguments: Map<String, Value>) -> Map<String, Value> {
    arguments
        .into_iter()
        .map(|(name, value)| (name, hash_free_text(value)))
        .collect()
}

/// Replaces any value that could hold free text with its SHA-256.
fn hash_free_text(value: Value) -> Value {
    let hash = match &value {
        Value::Null | Value::Bool(_) | Value::Number(_) => return value,
        Value::String(word) if ENUM_VALUES.contains(&word.as_str()) => return value,
        Value::String(text) => Sha256Hash::of(text),
        Value::Array(_) | Value::Object(_) => Sha256Hash::of(value.to_string()),
    };
    format!("sha256:{hash}").into()
}
