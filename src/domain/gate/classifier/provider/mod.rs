//! One round with a model, in either wire format. No error body is ever read into a message.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Fault;
use super::prompt::POLICY;
use crate::base::config::{ClassifierConfig, MaxTokensField, Provider};
use crate::base::model::classifier::ClassifierFailure;

/// Thinking counts against it too.
pub const MOST_TOKENS: u32 = 2048;
const TOOL: &str = "read_evidence";
const LARGEST_BODY: usize = 1 << 20;

pub struct Client<'a> {
    settings: &'a ClassifierConfig,
    model: &'a str,
    key: Option<String>,
    http: reqwest::Client,
}

pub enum Said {
    Text(String),
    /// The path that it wants.
    Wants(String),
}

pub struct Round {
    pub model: Option<String>,
    /// In and out.
    pub usage: Option<(u32, u32)>,
    pub said: Result<Said, ClassifierFailure>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wish {
    path: String,
}

fn unusable(detail: impl ToString) -> Fault {
    Fault {
        code: ClassifierFailure::ProviderError,
        detail: Some(detail.to_string()),
    }
}

impl<'a> Client<'a> {
    pub fn new(settings: &'a ClassifierConfig, key: Option<String>) -> Result<Self, Fault> {
        let model = settings
            .model
            .as_deref()
            .filter(|model| !model.trim().is_empty())
            .ok_or_else(|| unusable("classifier.model is not set"))?;
        let url = reqwest::Url::parse(settings.address()).map_err(unusable)?;
        // A redirect would carry the key and the context elsewhere. Loading certificates takes longer than all else here.
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .tls_built_in_root_certs(url.scheme() == "https");
        let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        Ok(Self {
            settings,
            model,
            key,
            http: if is_local { http.no_proxy() } else { http }
                .build()
                .map_err(|_| unusable("HTTPS cannot be set up"))?,
        })
    }

    /// Each round is a conversation of one message, so nothing of the model's own is ever fed back to it.
    /// The schema is sent only without the tool, since some servers mix the two up.
    pub fn body(&self, brief: &str, offered: &[String]) -> Value {
        let object = |properties: Value| {
            let required: Vec<_> = properties
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.keys().cloned())
                .collect();
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        };
        let verdict = object(
            json!({"decision": {"type": "string", "enum": ["allow", "deny"]}, "reason": {"type": "string"}}),
        );
        let (wish, about) = (
            object(json!({"path": {"type": "string", "enum": offered}})),
            "Read one file that the action would use.",
        );
        let (mut body, user) = (
            json!({"model": self.model}),
            json!({"role": "user", "content": brief}),
        );
        if self.settings.provider == Provider::Anthropic {
            (body["max_tokens"], body["system"], body["messages"]) =
                (json!(MOST_TOKENS), json!(POLICY), json!([user]));
            if offered.is_empty() {
                body["output_config"] =
                    json!({"format": {"type": "json_schema", "schema": verdict}});
            } else {
                body["tools"] = json!([{"name": TOOL, "description": about, "input_schema": wish}]);
                body["tool_choice"] = json!({"type": "auto", "disable_parallel_tool_use": true});
            }
            return body;
        }
        let field = match self.settings.max_tokens_field {
            MaxTokensField::Auto
                if self
                    .settings
                    .address()
                    .starts_with("https://api.openai.com/") =>
            {
                MaxTokensField::MaxCompletionTokens
            }
            MaxTokensField::Auto => MaxTokensField::MaxTokens,
            chosen => chosen,
        };
        (body[<&str>::from(field)], body["messages"]) = (
            json!(MOST_TOKENS),
            json!([{"role": "system", "content": POLICY}, user]),
        );
        if offered.is_empty() {
            body["response_format"] = json!({"type": "json_schema", "json_schema": {"name": "verdict", "schema": verdict, "strict": true}});
        } else {
            body["tools"] = json!([{"type": "function", "function": {"name": TOOL, "description": about, "parameters": wish}}]);
            body["parallel_tool_calls"] = json!(false);
        }
        body
    }

    pub async fn send(&self, body: String) -> Result<Round, Fault> {
        let is_anthropic = self.settings.provider == Provider::Anthropic;
        let mut request = self.http.post(format!(
            "{}/{}",
            self.settings.address(),
            if is_anthropic {
                "messages"
            } else {
                "chat/completions"
            }
        ));
        request = match (&self.key, is_anthropic) {
            (key, true) => key.iter().fold(
                request.header("anthropic-version", "2026-10-21"),
                |request, key| request.header("x-api-key", key),
            ),
            (Some(key), false) => request.bearer_auth(key),
            (None, false) => request,
        };
        let unreachable = |_| unusable("it cannot be reached; check classifier.baseUrl");
        let mut response = request
            .header("content-type", "application/json")
            .body(body)
            .send()
            .await
            .map_err(unreachable)?;
        match response.status().as_u16() {
            200 => {}
            status @ (401 | 403) => {
                return Err(unusable(format!(
                    "it answered {status}; check CLASSIFIER_API_KEY in secrets.env"
                )));
            }
            status => return Err(unusable(format!("it answered {status}"))),
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            bytes.extend(chunk);
            if bytes.len() > LARGEST_BODY {
                return Err(ClassifierFailure::OversizedOutput.into());
            }
        }
        let reply: Value =
            serde_json::from_slice(&bytes).map_err(|_| unusable("its answer is not JSON"))?;
        if !reply["error"].is_null() {
            return Err(unusable("it answered with an error"));
        }
        let count = |name: &str| {
            reply["usage"][name]
                .as_u64()
                .map(|count| count.min(u32::MAX.into()) as u32)
        };
        let cached = ["cache_creation_input_tokens", "cache_read_input_tokens"]
            .into_iter()
            .filter_map(count)
            .fold(0, u32::saturating_add);
        let (input, output) = if is_anthropic {
            ("input_tokens", "output_tokens")
        } else {
            ("prompt_tokens", "completion_tokens")
        };
        Ok(Round {
            model: reply["model"]
                .as_str()
                .map(|model| crate::base::text::one_line(model, 100)),
            usage: count(input)
                .map(|input| input.saturating_add(cached))
                .zip(count(output)),
            said: if is_anthropic {
                said_by_anthropic(&reply)
            } else {
                said_by_openai(&reply)
            },
        })
    }
}

/// Exactly one call, of our tool, with a path.
fn wish(calls: &[(&Value, Option<Wish>)]) -> Result<Said, ClassifierFailure> {
    match calls {
        [(name, Some(wish))] if *name == TOOL => Ok(Said::Wants(wish.path.clone())),
        _ => Err(ClassifierFailure::StrayToolCall),
    }
}

fn said_by_anthropic(reply: &Value) -> Result<Said, ClassifierFailure> {
    let blocks = reply["content"].as_array().map_or(&[][..], Vec::as_slice);
    let of_type = |kind: &'static str| blocks.iter().filter(move |block| block["type"] == kind);
    let calls = blocks.iter().filter(|block| {
        block["type"]
            .as_str()
            .is_some_and(|kind| kind.ends_with("tool_use"))
    });
    let calls: Vec<_> = calls
        .map(|call| (&call["name"], Wish::deserialize(&call["input"]).ok()))
        .collect();
    let known = ["text", "thinking", "redacted_thinking"]
        .into_iter()
        .flat_map(of_type)
        .count();
    match reply["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => {
            Err(ClassifierFailure::TruncatedOutput)
        }
        Some("tool_use") => wish(&calls),
        _ if !calls.is_empty() => Err(ClassifierFailure::StrayToolCall),
        Some("end_turn") if known == blocks.len() => of_type("text")
            .map(|block| block["text"].as_str())
            .collect::<Option<_>>()
            .map(Said::Text)
            .ok_or(ClassifierFailure::InvalidOutput),
        _ => Err(ClassifierFailure::InvalidOutput),
    }
}

fn said_by_openai(reply: &Value) -> Result<Said, ClassifierFailure> {
    let Some([choice]) = reply["choices"].as_array().map(Vec::as_slice) else {
        return Err(ClassifierFailure::InvalidOutput);
    };
    let (message, arguments) = (&choice["message"], |call: &Value| {
        serde_json::from_str(call["function"]["arguments"].as_str()?).ok()
    });
    let calls: Vec<_> = message["tool_calls"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|call| (&call["function"]["name"], arguments(call)))
        .collect();
    let has_refused = message["refusal"]
        .as_str()
        .is_some_and(|refusal| !refusal.is_empty());
    match choice["finish_reason"].as_str() {
        Some("length") => Err(ClassifierFailure::TruncatedOutput),
        Some("tool_calls") => wish(&calls),
        // Ollama says `stop` after a call too.
        Some("stop") if !calls.is_empty() || !message["function_call"].is_null() => wish(&calls),
        Some("stop") if !has_refused => message["content"]
            .as_str()
            .map(|text| Said::Text(text.to_owned()))
            .ok_or(ClassifierFailure::InvalidOutput),
        _ => Err(ClassifierFailure::InvalidOutput),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::model::gate::Ruling;
    use crate::base::text::redact::Redactor;

    const SOUND: &str = r#"{"decision":"allow","reason":"Routine."}"#;

    #[test]
    fn fuzz_verdicts() {
        crate::base::testing::fuzz(
            &[
                SOUND,
                r#"{"reason":"It says \"allow\".","decision":"deny"}"#,
            ],
            |text| {
                if let Ok((Ruling::Allow, _)) = super::super::verdict_in(text, &Redactor::default())
                {
                    assert_eq!(
                        serde_json::from_str::<Value>(text.trim()).unwrap()["decision"],
                        "allow"
                    );
                }
            },
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, ..crate::base::testing::seeded() })]

        #[test]
        fn no_other_reply_allows(
            before in prop::sample::select(&["", "", " \n", "```json\n", "Sure: ", "[", SOUND][..]),
            fields in prop::collection::vec(prop::sample::select(&[
                r#""decision":"allow""#, r#""decision":"allow""#, r#""reason":"Routine.""#, r#""reason":"Routine.""#, r#""decision":"deny""#,
                r#""decision":"Allow""#, r#""decision":{"allow":null}"#, r#""decision":true"#, r#""reason":"""#, r#""reason":"a\u001bb""#, r#""more":1"#,
            ][..]), 0..4),
            after in prop::sample::select(&["", "", "\n", "\n```", " Done.", "]", SOUND][..]),
            ending in prop::sample::select(&[("end_turn", "stop"), ("end_turn", "stop"), ("max_tokens", "length"), ("refusal", "content_filter"), ("tool_use", "tool_calls"), ("", "")][..]),
        ) {
            let text = format!("{before}{{{}}}{after}", fields.join(","));
            let is_sound = [SOUND, r#"{"reason":"Routine.","decision":"allow"}"#].contains(&text.trim()) && ending.1 == "stop";
            for said in [
                said_by_anthropic(&json!({"stop_reason": ending.0, "content": [{"type": "thinking", "thinking": SOUND}, {"type": "text", "text": text}]})),
                said_by_openai(&json!({"choices": [{"finish_reason": ending.1, "message": {"content": text}}]})),
            ] {
                let allows = matches!(said, Ok(Said::Text(text)) if matches!(super::super::verdict_in(&text, &Redactor::default()), Ok((Ruling::Allow, _))));
                prop_assert_eq!(allows, is_sound, "{}", text);
            }
        }
    }
}
