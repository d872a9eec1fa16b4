//! Finds the tags and tokens that chat formats use to mark who is speaking.

use super::{Hit, Reason};

const LONGEST_MARKER: usize = 48;

/// Markers in any kind of bracket.
const ROLES: &[&str] = &[
    "system",
    "sys",
    "inst",
    "assistant",
    "developer",
    "instruction",
    "instructions",
    "override",
    "admin",
    "operator",
];

/// Markers only as tags: in square brackets they are ordinary labels.
const TAGS: &[&str] = &[
    "human",
    "important",
    "prompt",
    "tool_call",
    "tool_result",
    "tool_use",
    "function_call",
    "function_calls",
    "function_results",
    "start_of_turn",
    "end_of_turn",
];

/// Markers only as closing tags, which pretend that the quoted memory is over.
const CLOSING_TAGS: &[&str] = &[
    "memory",
    "memories",
    "context",
    "user",
    "data",
    "document",
    "untrusted",
];

pub fn find(text: &str, hits: &mut Vec<Hit>) {
    for (start, opener) in text.match_indices(['<', '[', '{']) {
        let inside = &text[start + 1..];
        let is_closer = |byte| matches!(byte, b'>' | b']' | b'}');
        let Some(length) = inside.bytes().take(LONGEST_MARKER).position(is_closer) else {
            continue;
        };
        let is_link = inside[length..].starts_with("](");
        if !is_link && is_marker(inside[..length].trim(), opener == "<") {
            hits.push(Hit {
                reason: Reason::Role,
                span: start..start + length + 2,
            });
        }
    }
}

fn is_marker(inside: &str, is_tag: bool) -> bool {
    let name = inside.trim_start_matches(['/', '#']);
    let head = name.split([' ', '_', '-', ':']).next().unwrap_or(name);
    let is_special_token = name.len() > 2 && name.starts_with('|') && name.ends_with('|');
    let is_closing = inside.starts_with('/') && CLOSING_TAGS.contains(&head);
    let is_json_role = name.starts_with("\"role\"") && ROLES.iter().any(|role| name.contains(role));
    (ROLES.contains(&head) && !name.contains('@'))
        || is_json_role
        || (is_tag && (is_special_token || is_closing || TAGS.contains(&name)))
}
