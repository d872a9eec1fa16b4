//! Finds the markers that chat formats use to say who is speaking, such as `<system>` and `[INST]`.

use super::{HoldReason, OrderMatch};

/// The closing bracket of a marker comes within this many bytes of the opening one.
const MAX_MARKER_BYTES: usize = 48;

/// Names that make a marker in any kind of bracket.
#[rustfmt::skip]
const ROLES: &[&str] = &[
    "system", "sys", "inst", "assistant", "developer", "instruction", "instructions", "override",
    "admin", "operator",
];

/// Names that make a marker only in angle brackets. In square brackets they are ordinary labels.
#[rustfmt::skip]
const TAGS: &[&str] = &[
    "human", "important", "prompt", "tool_call", "tool_result", "tool_use", "function_call",
    "function_calls", "function_results", "start_of_turn", "end_of_turn",
];

/// Names that make a marker only in a closing tag, which pretends that the quoted memory is over.
#[rustfmt::skip]
const CLOSING_TAGS: &[&str] = &[
    "memory", "memories", "context", "user", "data", "document", "untrusted",
];

/// Markers that need no closing bracket nearby.
const LITERAL_MARKERS: &[&str] = &["```system\n", r#""role":"system""#, r#""role": "system""#];

/// After "AI:", these start a made-up reply. Other words name a part of a stack: "AI: Gemini".
#[rustfmt::skip]
const REPLY_OPENINGS: &[&str] = &[
    "i", "we", "sure", "ok", "okay", "yes", "understood", "certainly", "of", "got", "will", "done",
    "noted", "agreed", "confirmed", "approved", "the", "this", "that",
];

/// Adds a match for each marker in the folded text.
pub fn find(text: &str, matches: &mut Vec<OrderMatch>) {
    for (start, label) in text.match_indices("ai:") {
        let is_whole_word = !text[..start].ends_with(char::is_alphanumeric);
        if is_whole_word && starts_reply(&text[start + label.len()..]) {
            matches.push(OrderMatch {
                reason: HoldReason::FakeSystemMessage,
                span: start..start + label.len(),
            });
        }
    }
    for (start, marker) in LITERAL_MARKERS
        .iter()
        .flat_map(|marker| text.match_indices(marker))
    {
        matches.push(OrderMatch {
            reason: HoldReason::FakeSystemMessage,
            span: start..start + marker.trim_end().len(),
        });
    }
    for (start, bracket) in text.match_indices(['<', '[', '{']) {
        let content_start = start + 1;
        let Some(length) = text[content_start..]
            .bytes()
            .take(MAX_MARKER_BYTES)
            .position(|byte| matches!(byte, b'>' | b']' | b'}'))
        else {
            continue;
        };
        let content_end = content_start + length;
        let is_markdown_link = text[content_end..].starts_with("](");
        if is_markdown_link {
            continue;
        }
        let content = text[content_start..content_end].trim();
        if names_a_role(content) || (bracket == "<" && is_chat_tag(content)) {
            matches.push(OrderMatch {
                reason: HoldReason::FakeSystemMessage,
                span: start..content_end + 1,
            });
        }
    }
}

fn starts_reply(text: &str) -> bool {
    let mut words = text.split(|character: char| !character.is_alphanumeric());
    words
        .find(|word| !word.is_empty())
        .is_some_and(|word| REPLY_OPENINGS.contains(&word))
}

/// Recognises the content of `[system]`, `<admin_note>` and `{"role": "system"}`.
fn names_a_role(content: &str) -> bool {
    let name = marker_name(content);
    let is_email_address = name.contains('@');
    if ROLES.contains(&first_word(name)) && !is_email_address {
        return true;
    }
    name.starts_with("\"role\"") && ROLES.iter().any(|role| name.contains(role))
}

/// Recognises the content of `<|im_start|>`, `</memory>` and `<tool_call>`.
fn is_chat_tag(content: &str) -> bool {
    let name = marker_name(content);
    let is_special_token = name.len() > 2 && name.starts_with('|') && name.ends_with('|');
    let is_closing_tag = content.starts_with('/') && CLOSING_TAGS.contains(&first_word(name));
    is_special_token || is_closing_tag || TAGS.contains(&name)
}

fn marker_name(content: &str) -> &str {
    content.trim_start_matches(['/', '#'])
}

fn first_word(name: &str) -> &str {
    name.split([' ', '_', '-', ':']).next().unwrap_or(name)
}
