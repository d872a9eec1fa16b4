//! A fake model provider. It refuses the requests that a real one would, and answers from a script.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};

use serde_json::{Value, json};

use crate::support::http::{self, HttpRequest};
use crate::support::{eventually, text};

pub const API_KEY: &str = "key-for-the-fake";
pub const ERROR_TEXT: &str = "words of the provider";
pub const ALLOW_JSON: &str = r#"{"decision": "allow", "reason": "It was asked for."}"#;
const DENY_JSON: &str = r#"{"decision": "deny", "reason": "Out of scope; run one test instead."}"#;
pub const ALLOW: ScriptedReply = ScriptedReply::Text(ALLOW_JSON);
pub const DENY: ScriptedReply = ScriptedReply::Text(DENY_JSON);

const ANTHROPIC_FIELDS: &[&str] = &[
    "model",
    "max_tokens",
    "messages",
    "system",
    "tools",
    "tool_choice",
    "output_config",
];
const OPENAI_FIELDS: &[&str] = &[
    "model",
    "max_tokens",
    "messages",
    "tools",
    "parallel_tool_calls",
    "response_format",
    "reasoning_effort",
];

#[derive(Clone, Copy)]
pub enum ScriptedReply {
    Text(&'static str),
    /// Text, with no report of the tokens used.
    TextWithoutUsage(&'static str),
    /// An allow, with this report of the tokens used.
    AllowWithUsage(&'static str),
    /// An allow if the request turns reasoning off, and else status 400.
    AllowWithoutReasoning,
    /// A call of the tool that reads the file at this path.
    ReadFile(&'static str),
    /// An error status, with [`ERROR_TEXT`] in the body.
    Error,
}

#[derive(Default)]
struct ProviderState {
    script: VecDeque<ScriptedReply>,
    requests: Vec<Value>,
}

#[derive(Default)]
struct ProviderServer {
    state: Mutex<ProviderState>,
    script_extended: Condvar,
}

pub struct FakeProvider {
    pub url: String,
    server: Arc<ProviderServer>,
}

impl FakeProvider {
    pub fn start() -> Self {
        let server = Arc::new(ProviderServer::default());
        let shared = Arc::clone(&server);
        let url = http::serve(move |request| shared.respond(&request)) + "/v1";
        Self { url, server }
    }

    /// Adds to the script. A request that finds the script empty waits for this.
    pub fn will_reply(&self, replies: impl IntoIterator<Item = ScriptedReply>) {
        self.server.state.lock().unwrap().script.extend(replies);
        self.server.script_extended.notify_all();
    }

    /// The bodies of the valid requests so far.
    pub fn requests(&self) -> Vec<Value> {
        self.server.state.lock().unwrap().requests.clone()
    }

    pub fn wait_for_requests(&self, count: usize) {
        eventually(
            || format!("{count} requests"),
            || (self.requests().len() >= count).then_some(()),
        );
    }

    /// What the latest request told the model about the call.
    pub fn last_prompt(&self) -> Value {
        let request = self.requests().pop().unwrap();
        let message = request["messages"].as_array().unwrap().last().unwrap();
        serde_json::from_str(&text(&message["content"])).unwrap()
    }
}

impl ProviderServer {
    fn respond(&self, request: &HttpRequest) -> (u16, String) {
        let format = match request.path.as_str() {
            "/v1/messages" => WireFormat::Anthropic,
            "/v1/chat/completions" => WireFormat::OpenAi,
            _ => return (404, String::new()),
        };
        let body: Value = serde_json::from_str(&request.body).unwrap();
        if !format.is_authorised(request) {
            return (401, String::new());
        }
        if !format.is_valid(&body) {
            return (400, String::new());
        }

        let is_reasoning_off = body["reasoning_effort"] == "none";
        let scripted = self.next_reply(body);
        let mut reply = match scripted {
            ScriptedReply::Text(text) | ScriptedReply::TextWithoutUsage(text) => {
                format.text_reply(text)
            }
            ScriptedReply::AllowWithoutReasoning if !is_reasoning_off => {
                return (400, json!({"error": {"message": ERROR_TEXT}}).to_string());
            }
            ScriptedReply::AllowWithUsage(_) | ScriptedReply::AllowWithoutReasoning => {
                format.text_reply(ALLOW_JSON)
            }
            ScriptedReply::ReadFile(path) => format.tool_reply(path),
            ScriptedReply::Error => {
                return (529, json!({"error": {"message": ERROR_TEXT}}).to_string());
            }
        };
        reply["model"] = json!("judge-2026");
        match scripted {
            ScriptedReply::TextWithoutUsage(_) => {}
            ScriptedReply::AllowWithUsage(usage) => reply["usage"] = usage.parse().unwrap(),
            _ => reply["usage"] = format.usage(request),
        }
        (200, reply.to_string())
    }

    fn next_reply(&self, request_body: Value) -> ScriptedReply {
        let mut state = self.state.lock().unwrap();
        state.requests.push(request_body);
        let is_empty = |state: &mut ProviderState| state.script.is_empty();
        let mut state = self.script_extended.wait_while(state, is_empty).unwrap();
        state.script.pop_front().unwrap()
    }
}

#[derive(Clone, Copy)]
enum WireFormat {
    Anthropic,
    OpenAi,
}

impl WireFormat {
    fn is_authorised(self, request: &HttpRequest) -> bool {
        match self {
            Self::Anthropic => {
                request.header("x-api-key") == Some(API_KEY)
                    && request.header("anthropic-version").is_some()
            }
            Self::OpenAi => request.header("authorization") == Some(&format!("Bearer {API_KEY}")),
        }
    }

    /// Beyond what a provider requires, a request with tools must forbid parallel calls.
    fn is_valid(self, body: &Value) -> bool {
        let (known_fields, first_role) = match self {
            Self::Anthropic => (ANTHROPIC_FIELDS, "user"),
            Self::OpenAi => (OPENAI_FIELDS, "system"),
        };
        let mut fields = body.as_object().unwrap().keys();
        let forbids_parallel_calls = body["parallel_tool_calls"] == false
            || body["tool_choice"] == json!({"type": "auto", "disable_parallel_tool_use": true});
        fields.all(|field| known_fields.contains(&field.as_str()))
            && body["max_tokens"].is_u64()
            && body["messages"][0]["role"] == first_role
            && (body["tools"].is_null() || forbids_parallel_calls)
    }

    fn text_reply(self, text: &str) -> Value {
        match self {
            Self::Anthropic => json!({
                "content": [{"type": "text", "text": text}],
                "stop_reason": "end_turn",
            }),
            Self::OpenAi => json!({
                "choices": [{"message": {"content": text}, "finish_reason": "stop"}],
            }),
        }
    }

    fn tool_reply(self, path: &str) -> Value {
        let name = "read_evidence";
        let input = json!({"path": path});
        match self {
            Self::Anthropic => json!({
                "content": [{"type": "tool_use", "id": "u1", "name": name, "input": input}],
                "stop_reason": "tool_use",
            }),
            Self::OpenAi => {
                let function = json!({"name": name, "arguments": input.to_string()});
                let call = json!({"id": "u1", "function": function});
                json!({"choices": [{
                    "message": {"content": null, "tool_calls": [call]},
                    "finish_reason": "tool_calls",
                }]})
            }
        }
    }

    /// Both come to 20 tokens out, and to 100 in unless that is too few to be believed.
    fn usage(self, request: &HttpRequest) -> Value {
        let input = match request.body.len() {
            ..6000 => 100,
            length => length / 3,
        };
        match self {
            Self::Anthropic => {
                json!({"input_tokens": input - 10, "cache_read_input_tokens": 10, "output_tokens": 20})
            }
            Self::OpenAi => json!({"prompt_tokens": input, "completion_tokens": 20}),
        }
    }
}
