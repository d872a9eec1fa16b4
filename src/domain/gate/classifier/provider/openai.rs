//! The format of OpenAI's Chat Completions API, which servers such as Ollama also offer.

use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use super::{
    MAX_OUTPUT_TOKENS, ModelMessage, ModelToolCall, TOOL_DESCRIPTION, TOOL_NAME, answer_schema,
    items, requested_file, tool_schema,
};
use crate::base::config::{ClassifierConfig, MaxTokensField, ReasoningEffort};
use crate::base::model::classifier::ClassifierFailure;
use crate::domain::gate::classifier::prompt::SYSTEM_PROMPT;

pub fn request(http: &Client, base_url: &str, api_key: Option<&str>) -> RequestBuilder {
    let request = http.post(format!("{base_url}/chat/completions"));
    match api_key {
        Some(key) => request.bearer_auth(key),
        None => request,
    }
}

pub fn request_body(
    settings: &ClassifierConfig,
    model: &str,
    prompt: &str,
    readable_files: &[String],
) -> Value {
    let max_tokens_key: &str = max_tokens_field(settings).into();
    let mut body = json!({
        "model": model,
        max_tokens_key: MAX_OUTPUT_TOKENS,
        "messages": [
            {"role": "system", "content": SYSTEM_PROMPT},
            {"role": "user", "content": prompt},
        ],
    });
    if settings.reasoning_effort != ReasoningEffort::Auto {
        body["reasoning_effort"] = json!(settings.reasoning_effort);
    }
    if readable_files.is_empty() {
        body["response_format"] = json!({
            "type": "json_schema",
            "json_schema": {"name": "verdict", "schema": answer_schema(), "strict": true},
        });
    } else {
        body["tools"] = json!([{
            "type": "function",
            "function": {
                "name": TOOL_NAME,
                "description": TOOL_DESCRIPTION,
                "parameters": tool_schema(readable_files),
            },
        }]);
        body["parallel_tool_calls"] = json!(false);
    }
    body
}

/// What to try when the provider refuses a request as invalid.
pub fn advice_for_refusal(settings: &ClassifierConfig) -> &'static str {
    match settings.reasoning_effort {
        ReasoningEffort::Auto => {
            "some models need classifier.reasoningEffort set to none, \
             or another classifier.maxTokensField"
        }
        _ => "check that the model takes this classifier.reasoningEffort and maxTokensField",
    }
}

/// OpenAI has replaced `max_tokens`, while some other servers know only that name.
fn max_tokens_field(settings: &ClassifierConfig) -> MaxTokensField {
    let is_openai = settings
        .effective_base_url()
        .starts_with("https://api.openai.com/");
    match settings.max_tokens_field {
        MaxTokensField::Auto if is_openai => MaxTokensField::MaxCompletionTokens,
        MaxTokensField::Auto => MaxTokensField::MaxTokens,
        chosen => chosen,
    }
}

pub fn message(reply: &Value) -> Result<ModelMessage, ClassifierFailure> {
    let [choice] = items(&reply["choices"]) else {
        return Err(ClassifierFailure::InvalidOutput);
    };
    let message = &choice["message"];
    let calls: Vec<_> = items(&message["tool_calls"])
        .iter()
        .map(tool_call)
        .collect();
    // `function_call` is the older form of a tool call.
    let has_call = !calls.is_empty() || !message["function_call"].is_null();
    let refusal = message["refusal"].as_str().unwrap_or_default();
    match choice["finish_reason"].as_str() {
        Some("length") => Err(ClassifierFailure::TruncatedOutput),
        Some("tool_calls") => requested_file(&calls),
        // Ollama says `stop` after a call too.
        Some("stop") if has_call => requested_file(&calls),
        Some("stop") if refusal.is_empty() => message["content"]
            .as_str()
            .map(|text| ModelMessage::Text(text.to_owned()))
            .ok_or(ClassifierFailure::InvalidOutput),
        _ => Err(ClassifierFailure::InvalidOutput),
    }
}

fn tool_call(call: &Value) -> ModelToolCall<'_> {
    let function = &call["function"];
    // The arguments are JSON inside a string.
    let arguments = function["arguments"].as_str();
    ModelToolCall {
        name: function["name"].as_str(),
        arguments: arguments.and_then(|json| serde_json::from_str(json).ok()),
    }
}
