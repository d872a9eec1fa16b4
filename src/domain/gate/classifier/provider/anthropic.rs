//! The format of Anthropic's Messages API.

use reqwest::{Client, RequestBuilder};
use serde::Deserialize as _;
use serde_json::{Value, json};

use super::{
    MAX_OUTPUT_TOKENS, ModelMessage, ModelToolCall, ReadFileArguments, TOOL_DESCRIPTION, TOOL_NAME,
    answer_schema, items, requested_file, tool_schema,
};
use crate::base::model::classifier::ClassifierFailure;
use crate::domain::gate::classifier::prompt::SYSTEM_PROMPT;

const API_VERSION: &str = "2026-10-21";

pub fn request(http: &Client, base_url: &str, api_key: Option<&str>) -> RequestBuilder {
    let request = http
        .post(format!("{base_url}/messages"))
        .header("anthropic-version", API_VERSION);
    match api_key {
        Some(key) => request.header("x-api-key", key),
        None => request,
    }
}

pub fn request_body(model: &str, prompt: &str, readable_files: &[String]) -> Value {
    let mut body = json!({
        "model": model,
        "max_tokens": MAX_OUTPUT_TOKENS,
        "system": SYSTEM_PROMPT,
        "messages": [{"role": "user", "content": prompt}],
    });
    if readable_files.is_empty() {
        body["output_config"] = json!({
            "format": {"type": "json_schema", "schema": answer_schema()},
        });
    } else {
        body["tools"] = json!([{
            "name": TOOL_NAME,
            "description": TOOL_DESCRIPTION,
            "input_schema": tool_schema(readable_files),
        }]);
        body["tool_choice"] = json!({"type": "auto", "disable_parallel_tool_use": true});
    }
    body
}

pub fn message(reply: &Value) -> Result<ModelMessage, ClassifierFailure> {
    let blocks = items(&reply["content"]);
    let calls: Vec<_> = blocks.iter().filter_map(tool_call).collect();
    match reply["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => {
            Err(ClassifierFailure::TruncatedOutput)
        }
        Some("tool_use") => requested_file(&calls),
        _ if !calls.is_empty() => Err(ClassifierFailure::StrayToolCall),
        Some("end_turn") => joined_text(blocks)
            .map(ModelMessage::Text)
            .ok_or(ClassifierFailure::InvalidOutput),
        _ => Err(ClassifierFailure::InvalidOutput),
    }
}

/// Calls of the provider's own tools, such as `server_tool_use`, count too.
fn tool_call(block: &Value) -> Option<ModelToolCall<'_>> {
    let is_call = block["type"].as_str()?.ends_with("tool_use");
    is_call.then(|| ModelToolCall {
        name: block["name"].as_str(),
        arguments: ReadFileArguments::deserialize(&block["input"]).ok(),
    })
}

/// Returns `None` if a block is neither text nor thinking.
fn joined_text(blocks: &[Value]) -> Option<String> {
    let mut text = String::new();
    for block in blocks {
        match block["type"].as_str()? {
            "text" => text += block["text"].as_str()?,
            "thinking" | "redacted_thinking" => {}
            _ => return None,
        }
    }
    Some(text)
}
