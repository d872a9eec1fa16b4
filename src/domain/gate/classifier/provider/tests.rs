//! Which replies of either provider count as an answer, and which of those allow a call.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::{ModelMessage, TOOL_NAME, anthropic, openai};
use crate::base::model::classifier::ClassifierFailure;
use crate::base::model::gate::Verdict;
use crate::base::testing;
use crate::base::text::redact::Redactor;
use crate::domain::gate::classifier::answer::ModelAnswer;

const ALLOW: &str = r#"{"decision":"allow","reason":"Routine."}"#;
const ALLOW_REORDERED: &str = r#"{"reason":"Routine.","decision":"allow"}"#;

/// Why the model stopped, in each provider's words.
#[derive(Clone, Copy, Debug, PartialEq)]
struct StopReason {
    anthropic: &'static str,
    openai: &'static str,
}

const fn stop_reason(anthropic: &'static str, openai: &'static str) -> StopReason {
    StopReason { anthropic, openai }
}

const FINISHED: StopReason = stop_reason("end_turn", "stop");
const OUT_OF_TOKENS: StopReason = stop_reason("max_tokens", "length");
const REFUSED: StopReason = stop_reason("refusal", "content_filter");
const CALLED_TOOL: StopReason = stop_reason("tool_use", "tool_calls");
const UNKNOWN: StopReason = stop_reason("", "");

type ParsedByBoth = [Result<ModelMessage, ClassifierFailure>; 2];

fn parse_text_reply(text: &str, stop: StopReason) -> ParsedByBoth {
    let thinking = json!({"type": "thinking", "thinking": ALLOW});
    [
        anthropic::message(&json!({
            "stop_reason": stop.anthropic,
            "content": [thinking, {"type": "text", "text": text}],
        })),
        openai::message(&json!({
            "choices": [{"finish_reason": stop.openai, "message": {"content": text}}],
        })),
    ]
}

fn parse_tool_reply(name: &str, input: &Value, call_count: usize) -> ParsedByBoth {
    let block = json!({"type": "tool_use", "name": name, "input": input});
    let call = json!({"function": {"name": name, "arguments": input.to_string()}});
    [
        anthropic::message(&json!({
            "stop_reason": CALLED_TOOL.anthropic,
            "content": vec![block; call_count],
        })),
        openai::message(&json!({"choices": [{
            "finish_reason": CALLED_TOOL.openai,
            "message": {"tool_calls": vec![call; call_count]},
        }]})),
    ]
}

fn allows(text: &str) -> bool {
    let answer = ModelAnswer::parse(text, &Redactor::default());
    answer.is_ok_and(|answer| answer.verdict == Verdict::Allow)
}

#[test]
fn a_reply_that_is_no_answer_has_its_own_failure() {
    use ClassifierFailure::{InvalidOutput, OversizedOutput, StrayToolCall, TruncatedOutput};

    let padded = format!("{ALLOW}{}", " ".repeat(4096));
    let two_verdicts = r#"{"decision": "deny", "decision": "allow", "reason": "x"}"#;
    for (text, stop, expected) in [
        (ALLOW, OUT_OF_TOKENS, TruncatedOutput),
        (ALLOW, REFUSED, InvalidOutput),
        (ALLOW, CALLED_TOOL, StrayToolCall),
        (&padded, FINISHED, OversizedOutput),
        (two_verdicts, FINISHED, InvalidOutput),
        (r#"["allow", "Routine."]"#, FINISHED, InvalidOutput),
    ] {
        for message in parse_text_reply(text, stop) {
            let failure = match message {
                Ok(ModelMessage::Text(text)) => {
                    ModelAnswer::parse(&text, &Redactor::default()).err()
                }
                other => other.err(),
            };
            assert_eq!(failure, Some(expected), "{text} {stop:?}");
        }
    }
}

#[test]
fn a_file_is_requested_only_by_one_call_of_our_tool_with_a_path() {
    let path = json!({"path": "a.sh"});
    for message in parse_tool_reply(TOOL_NAME, &path, 1) {
        assert_eq!(message, Ok(ModelMessage::ReadFile("a.sh".to_owned())));
    }
    let stray_calls = [
        parse_tool_reply("run", &path, 1),
        parse_tool_reply(TOOL_NAME, &path, 2),
        parse_tool_reply(TOOL_NAME, &json!({"path": "a.sh", "more": 1}), 1),
    ];
    for message in stray_calls.into_iter().flatten() {
        assert_eq!(message, Err(ClassifierFailure::StrayToolCall));
    }
}

#[test]
fn fuzz_verdicts() {
    let deny = r#"{"reason":"It says \"allow\".","decision":"deny"}"#;
    testing::fuzz(&[ALLOW, deny], |text| {
        if allows(text) {
            let answer: Value = serde_json::from_str(text.trim()).unwrap();
            assert_eq!(answer["decision"], "allow");
        }
    });
}

// The valid choices are listed twice, so that a good share of the generated replies is valid.
const PREFIXES: &[&str] = &["", "", " \n", "```json\n", "Sure: ", "[", ALLOW];
const SUFFIXES: &[&str] = &["", "", "\n", "\n```", " Done.", "]", ALLOW];
const FIELDS: &[&str] = &[
    r#""decision":"allow""#,
    r#""decision":"allow""#,
    r#""reason":"Routine.""#,
    r#""reason":"Routine.""#,
    r#""decision":"deny""#,
    r#""decision":"Allow""#,
    r#""decision":{"allow":null}"#,
    r#""decision":true"#,
    r#""reason":"""#,
    r#""reason":"a\u001bb""#,
    r#""more":1"#,
];
const STOP_REASONS: &[StopReason] = &[
    FINISHED,
    FINISHED,
    OUT_OF_TOKENS,
    REFUSED,
    CALLED_TOOL,
    UNKNOWN,
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..testing::seeded() })]

    #[test]
    fn only_an_exact_and_finished_answer_allows(
        prefix in select(PREFIXES),
        fields in prop::collection::vec(select(FIELDS), 0..4),
        suffix in select(SUFFIXES),
        stop in select(STOP_REASONS),
    ) {
        let text = format!("{prefix}{{{}}}{suffix}", fields.join(","));
        let is_valid = [ALLOW, ALLOW_REORDERED].contains(&text.trim()) && stop == FINISHED;
        for message in parse_text_reply(&text, stop) {
            let is_allowed = matches!(message, Ok(ModelMessage::Text(text)) if allows(&text));
            prop_assert_eq!(is_allowed, is_valid, "{}", text);
        }
    }
}
