//! Sends one round to the model's provider, in Anthropic's or OpenAI's format.
//!
//! The body of an error response is outside text, and is never put in a message or a log.

mod anthropic;
mod openai;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use serde_json::{Value, json};

use super::ClassifierError;
use crate::base::config::{ClassifierConfig, ClassifierProvider};
use crate::base::model::classifier::ClassifierFailure;
use crate::base::text::{json, one_line};

/// The model's thinking counts towards this too.
pub const MAX_OUTPUT_TOKENS: u32 = 2048;
const MAX_RESPONSE_BYTES: usize = 1 << 20;
const MAX_MODEL_NAME_CHARS: usize = 100;
const TOOL_NAME: &str = "read_evidence";
const TOOL_DESCRIPTION: &str = "Read one file that the action would use.";

#[derive(Debug, PartialEq)]
pub enum ModelMessage {
    /// The final answer, not yet parsed.
    Text(String),
    /// The model asks for the file at this path.
    ReadFile(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TokenUsage {
    pub input: u32,
    pub output: u32,
}

pub struct ProviderReply {
    pub model: Option<String>,
    pub usage: Option<TokenUsage>,
    /// A reply can be unusable and still have cost tokens.
    pub message: Result<ModelMessage, ClassifierFailure>,
}

pub struct ProviderClient<'a> {
    settings: &'a ClassifierConfig,
    model: &'a str,
    api_key: Option<String>,
    http: reqwest::Client,
}

impl<'a> ProviderClient<'a> {
    pub fn new(
        settings: &'a ClassifierConfig,
        api_key: Option<String>,
    ) -> Result<Self, ClassifierError> {
        let model = settings
            .model
            .as_deref()
            .filter(|model| !model.trim().is_empty())
            .ok_or_else(|| provider_error("classifier.model is not set"))?;
        let url = reqwest::Url::parse(settings.effective_base_url()).map_err(provider_error)?;
        let mut http = reqwest::Client::builder()
            // A redirect would carry the key and the prompt to another host.
            .redirect(reqwest::redirect::Policy::none())
            // Loading the certificates is the slowest step, so plain HTTP skips it.
            .tls_built_in_root_certs(url.scheme() == "https");
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            http = http.no_proxy();
        }
        let http = http
            .build()
            .map_err(|error| http_error(error, "HTTPS cannot be set up"))?;
        Ok(Self {
            settings,
            model,
            api_key,
            http,
        })
    }

    /// Each round is a new conversation of one message, so the model never reads its own output.
    ///
    /// A request has either the tool or the answer's schema, since some servers mix the two up.
    pub fn request_body(&self, prompt: &str, readable_files: &[String]) -> String {
        let body = match self.settings.provider {
            ClassifierProvider::Anthropic => {
                anthropic::request_body(self.model, prompt, readable_files)
            }
            ClassifierProvider::OpenAi => {
                openai::request_body(self.settings, self.model, prompt, readable_files)
            }
        };
        body.to_string()
    }

    pub async fn send(&self, body: String) -> Result<ProviderReply, ClassifierError> {
        let base_url = self.settings.effective_base_url();
        let api_key = self.api_key.as_deref();
        let request = match self.settings.provider {
            ClassifierProvider::Anthropic => anthropic::request(&self.http, base_url, api_key),
            ClassifierProvider::OpenAi => openai::request(&self.http, base_url, api_key),
        };
        let request = request.header("content-type", "application/json");
        let response = request.body(body).send().await.map_err(network_error)?;
        let reply = read_json(response, self.settings).await?;
        Ok(parse_reply(self.settings.provider, &reply))
    }
}

async fn read_json(
    mut response: reqwest::Response,
    settings: &ClassifierConfig,
) -> Result<Value, ClassifierError> {
    match response.status().as_u16() {
        200 => {}
        status @ (401 | 403) => {
            let advice = "check CLASSIFIER_API_KEY in secrets.env";
            return Err(provider_error(format!("it answered {status}; {advice}")));
        }
        status @ (400 | 422) if settings.provider == ClassifierProvider::OpenAi => {
            let advice = openai::advice_for_refusal(settings);
            return Err(provider_error(format!("it answered {status}; {advice}")));
        }
        status => return Err(provider_error(format!("it answered {status}"))),
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(network_error)? {
        bytes.extend(chunk);
        if bytes.len() > MAX_RESPONSE_BYTES {
            return Err(ClassifierFailure::OversizedOutput.into());
        }
    }
    let reply: Value = serde_json::from_str(&json::repair(&bytes))
        .map_err(|_| provider_error("its answer is not JSON"))?;
    if !reply["error"].is_null() {
        return Err(provider_error("it answered with an error"));
    }
    Ok(reply)
}

/// Replies stay untyped, because compatible servers differ in every field that we do not need.
fn parse_reply(provider: ClassifierProvider, reply: &Value) -> ProviderReply {
    let model = reply["model"].as_str();
    let usage = &reply["usage"];
    ProviderReply {
        model: model.map(|name| one_line(name, MAX_MODEL_NAME_CHARS)),
        usage: match provider {
            ClassifierProvider::Anthropic => token_usage(usage, "input_tokens", "output_tokens"),
            ClassifierProvider::OpenAi => token_usage(usage, "prompt_tokens", "completion_tokens"),
        },
        message: match provider {
            ClassifierProvider::Anthropic => anthropic::message(reply),
            ClassifierProvider::OpenAi => openai::message(reply),
        },
    }
}

fn token_usage(usage: &Value, input_key: &str, output_key: &str) -> Option<TokenUsage> {
    let count = |key: &str| Some(u32::try_from(usage[key].as_u64()?).unwrap_or(u32::MAX));
    // Anthropic reports cached input apart from the rest.
    let cached = ["cache_creation_input_tokens", "cache_read_input_tokens"]
        .into_iter()
        .filter_map(count)
        .fold(0, u32::saturating_add);
    Some(TokenUsage {
        input: count(input_key)?.saturating_add(cached),
        output: count(output_key)?,
    })
}

fn answer_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "decision": {"type": "string", "enum": ["allow", "deny"]},
            "reason": {"type": "string"},
        },
        "required": ["decision", "reason"],
        "additionalProperties": false,
    })
}

fn tool_schema(readable_files: &[String]) -> Value {
    json!({
        "type": "object",
        "properties": {"path": {"type": "string", "enum": readable_files}},
        "required": ["path"],
        "additionalProperties": false,
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReadFileArguments {
    path: String,
}

struct ModelToolCall<'a> {
    name: Option<&'a str>,
    /// `None` if they do not fit our tool.
    arguments: Option<ReadFileArguments>,
}

/// Accepts exactly one call, of our tool, with a path.
fn requested_file(calls: &[ModelToolCall]) -> Result<ModelMessage, ClassifierFailure> {
    if let [call] = calls
        && call.name == Some(TOOL_NAME)
        && let Some(arguments) = &call.arguments
    {
        return Ok(ModelMessage::ReadFile(arguments.path.clone()));
    }
    Err(ClassifierFailure::StrayToolCall)
}

/// The items of a JSON array. Any other value has none.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn provider_error(detail: impl ToString) -> ClassifierError {
    ClassifierError {
        code: ClassifierFailure::ProviderError,
        detail: Some(detail.to_string()),
    }
}

fn network_error(error: reqwest::Error) -> ClassifierError {
    http_error(error, "it cannot be reached; check classifier.baseUrl")
}

/// The cause goes only to the log, and without the URL, which may hold a key.
fn http_error(error: reqwest::Error, detail: &str) -> ClassifierError {
    let cause = anyhow::Error::from(error.without_url());
    tracing::warn!("a request to the classifier's provider failed: {cause:#}");
    provider_error(detail)
}
