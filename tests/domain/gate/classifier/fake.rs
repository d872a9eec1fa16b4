//! A model provider that refuses what the real one would, and answers from a script.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};

use serde_json::{Value, json};

use crate::support::http::{self, HttpRequest};
use crate::support::{eventually, text};

pub const KEY: &str = "key-for-the-fake";
pub const ALLOW: &str = r#"{"decision": "allow", "reason": "It was asked for."}"#;
pub const DENY: &str = r#"{"decision": "deny", "reason": "Out of scope; run one test instead."}"#;

#[derive(Clone)]
pub enum Say {
    Text(&'static str),
    Uncounted(&'static str),
    Cut,
    Long,
    Call(&'static str, &'static str),
    Error,
}

#[derive(Default)]
struct State {
    script: VecDeque<Say>,
    requests: Vec<Value>,
}

#[derive(Clone)]
pub struct Fake {
    pub url: String,
    shared: Arc<(Mutex<State>, Condvar)>,
}

impl Fake {
    pub fn start() -> Self {
        let fake = Self {
            url: String::new(),
            shared: Arc::default(),
        };
        let server = fake.clone();
        Self {
            url: http::serve(move |request| server.answer(&request)) + "/v1",
            ..fake
        }
    }

    /// A request that finds the script empty waits for more.
    pub fn will(&self, script: impl IntoIterator<Item = Say>) {
        self.shared.0.lock().unwrap().script.extend(script);
        self.shared.1.notify_all();
    }

    pub fn requests(&self) -> Vec<Value> {
        self.shared.0.lock().unwrap().requests.clone()
    }

    pub fn wait_for_request(&self, count: usize) {
        eventually(
            || format!("{count} requests"),
            || (self.requests().len() >= count).then_some(()),
        );
    }

    /// What the latest request told the model.
    pub fn brief(&self) -> Value {
        serde_json::from_str(&text(
            &self.requests().pop().unwrap()["messages"]
                .as_array()
                .unwrap()
                .last()
                .unwrap()["content"],
        ))
        .unwrap()
    }

    fn answer(&self, request: &HttpRequest) -> (u16, String) {
        let body: Value = serde_json::from_str(&request.body).unwrap();
        let (is_anthropic, bearer) = (request.path == "/v1/messages", format!("Bearer {KEY}"));
        let (known, has_key) = match request.path.as_str() {
            "/v1/messages" => (
                "model max_tokens messages system tools tool_choice output_config",
                request.header("x-api-key") == Some(KEY)
                    && request.header("anthropic-version").is_some(),
            ),
            "/v1/chat/completions" => (
                "model max_tokens messages tools parallel_tool_calls response_format",
                request.header("authorization") == Some(&bearer),
            ),
            _ => return (404, String::new()),
        };
        let has_stray_key = body
            .as_object()
            .unwrap()
            .keys()
            .any(|key| !known.split(' ').any(|name| name == key));
        let one_call = body["tools"].is_null()
            || body["tool_choice"] == json!({"type": "auto", "disable_parallel_tool_use": true})
            || body["parallel_tool_calls"] == false;
        if !has_key
            || has_stray_key
            || !one_call
            || !body["max_tokens"].is_u64()
            || (is_anthropic && body["messages"][0]["role"] != "user")
        {
            return (if has_key { 400 } else { 401 }, String::new());
        }
        let mut state = self.shared.0.lock().unwrap();
        state.requests.push(body);
        let say = self
            .shared
            .1
            .wait_while(state, |state| state.script.is_empty())
            .unwrap()
            .script
            .pop_front()
            .unwrap();
        let (words, stops) = match say {
            Say::Text(words) | Say::Uncounted(words) => (words.to_owned(), ["end_turn", "stop"]),
            Say::Cut => (ALLOW.to_owned(), ["max_tokens", "length"]),
            Say::Long => (format!("{ALLOW}{}", " ".repeat(4096)), ["end_turn", "stop"]),
            Say::Call(..) => (String::new(), ["tool_use", "tool_calls"]),
            Say::Error => {
                return (
                    529,
                    json!({"error": {"message": "words of the provider"}}).to_string(),
                );
            }
        };
        let (mut content, mut message) = (
            json!({"type": "text", "text": words}),
            json!({"content": words}),
        );
        if let Say::Call(name, path) = say {
            content =
                json!({"type": "tool_use", "id": "u1", "name": name, "input": {"path": path}});
            message = json!({"content": null, "tool_calls": [{"id": "u1", "function": {"name": name, "arguments": json!({"path": path}).to_string()}}]});
        }
        let mut reply = match is_anthropic {
            true => {
                json!({"content": [content], "stop_reason": stops[0], "usage": {"input_tokens": 90, "cache_read_input_tokens": 10, "output_tokens": 20}})
            }
            false => {
                json!({"choices": [{"message": message, "finish_reason": stops[1]}], "usage": {"prompt_tokens": 100, "completion_tokens": 20}})
            }
        };
        reply["model"] = json!("judge-2026");
        if matches!(say, Say::Uncounted(_)) {
            reply["usage"].take();
        }
        (200, reply.to_string())
    }
}
