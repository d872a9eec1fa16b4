//! Recognises a generated password, and the parts of one that no shell could make use of.

use std::ops::Range;

use super::words::is_operator;
use crate::base::text::redact::MASK_PREFIX;

/// Whether this starts a command, a template or a mask, and so stays in sight in any value.
pub fn has_substitution(text: &str) -> bool {
    let openings = ["`", "$(", "${", "{{", MASK_PREFIX];
    openings.iter().any(|it| text.contains(it))
}

/// Whether this is a dense run of random characters, which may include symbols.
pub fn looks_generated(value: &str) -> bool {
    const MIN_BYTES: usize = 10;
    const BYTES_PER_CHANGE: usize = 3;
    value.len() >= MIN_BYTES
        && value.bytes().all(|byte| byte.is_ascii_graphic())
        && value.bytes().any(|byte| byte.is_ascii_uppercase())
        && value.bytes().any(|byte| byte.is_ascii_lowercase())
        && class_changes(value) * BYTES_PER_CHANGE >= value.len()
        && !has_substitution(value)
}

/// Whether nobody would give a program, a file or a variable this name.
pub fn is_gibberish(word: &str) -> bool {
    const MIN_CHANGES: usize = 2;
    const BYTES_PER_CHANGE: usize = 4;
    let changes = class_changes(word);
    let is_mixed = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    let is_dense = changes >= MIN_CHANGES && changes * BYTES_PER_CHANGE >= word.len();
    let has_symbol = word.contains(['!', '@', '#', '%', '^']);
    let may_be_path = word.contains(['/', '.', '~', '[', '?']);
    !may_be_path && !word.contains('=') && (has_symbol || (is_mixed && is_dense))
}

/// How often one kind of character follows another, other than as it does in names and paths.
fn class_changes(text: &str) -> usize {
    let class = |byte: &u8| match byte {
        b'a'..=b'z' => Some('a'),
        b'A'..=b'Z' => Some('A'),
        b'0'..=b'9' => Some('0'),
        b'/' | b'.' | b'_' | b'-' => None,
        _ => Some('!'),
    };
    let pairs = text.as_bytes().array_windows();
    let classes = pairs.filter_map(|[a, b]| class(a).zip(class(b)));
    classes
        .filter(|&(a, b)| a != b && (a, b) != ('A', 'a'))
        .count()
}

/// The name at the start of `text`, which follows a `$`.
pub fn variable_at(text: &str) -> &str {
    // In `$@reboot` and `$1reboot` the name is one character.
    if text.starts_with(|c: char| c.is_ascii_digit() || "@*#!?-".contains(c)) {
        return &text[..1];
    }
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    &text[..end.unwrap_or(text.len())]
}

/// The parts of a generated value that may be hidden even if a shell reads it without quotes.
///
/// Each operator and `$` stays, and so does whatever could name a program, a file or a variable.
pub fn harmless_parts(value: &str) -> Vec<Range<usize>> {
    let has_braces = value.contains('{') && value.contains(',');
    if !looks_generated(value) || value.contains('\\') || has_braces {
        return Vec::new();
    }
    let mut parts = Vec::new();
    let mut is_command = false;
    let mut start = 0;
    for piece in value.split(|c: char| c == '$' || u8::try_from(c).is_ok_and(is_operator)) {
        let is_expanded = value[..start].ends_with('$');
        is_command |= start > 0 && !is_expanded;
        let name = if is_expanded { variable_at(piece) } else { "" };
        let rest = &piece[name.len()..];
        let end = start + piece.len();
        let hides_name = name.len() > 1 && is_gibberish(name);
        let hides_rest = !is_command || is_gibberish(rest);
        let from = if hides_name { start } else { end - rest.len() };
        let to = if hides_rest { end } else { end - rest.len() };
        if from < to {
            parts.push(from..to);
        }
        start = end + 1;
    }
    parts
}
