//! Splits text into names, and a command into its words.
//!
//! The policy's shell parser is of no use here. A command may stand in the middle of prose or code,
//! or be cut off, and its secrets have to be found all the same.

use std::ops::Range;

use crate::base::text::scanner::Scanner;

/// How far back the word before a position is looked for.
const MAX_LOOK_BACK: usize = 96;

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

pub fn is_quote(byte: u8) -> bool {
    byte == b'"' || byte == b'\''
}

/// Whether a shell ends a word at this byte and starts something else.
pub fn is_operator(byte: u8) -> bool {
    matches!(byte, b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')' | b'`')
}

/// Each run of letters, digits, `_` and `-`.
pub fn names(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut position = 0;
    std::iter::from_fn(move || {
        while !is_name_byte(*bytes.get(position)?) {
            position += 1;
        }
        let start = position;
        while position < bytes.len() && is_name_byte(bytes[position]) {
            position += 1;
        }
        Some(start..position)
    })
}

/// The end of what comes before `position` on its line.
pub fn line_before(text: &str, position: usize) -> &str {
    let start = text.ceil_char_boundary(position.saturating_sub(MAX_LOOK_BACK));
    let before = &text[start..position];
    before.rsplit('\n').next().unwrap_or(before)
}

/// The words before the one that `position` is in, nearest first.
pub fn words_before(text: &str, position: usize) -> impl Iterator<Item = &str> {
    let earlier = line_before(text, position).trim_end_matches(|c: char| !c.is_whitespace());
    earlier.split_whitespace().rev()
}

/// The text without the quotes around it.
pub fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

/// The words of a command, with their quotes.
pub struct CommandWords {
    pub words: Vec<Range<usize>>,
    /// The position of the operator or the line break that ends the command.
    pub end: usize,
}

impl CommandWords {
    pub fn read(scanner: &Scanner, start: usize) -> Self {
        let mut words = Vec::new();
        if scanner.has_read_too_much(start) {
            return Self { words, end: start };
        }
        let mut word_start = None;
        let mut position = start;
        let mut open_quote = None;
        let mut is_escaped = false;
        let mut open_substitutions = 0;
        let command = scanner.run(start, |byte| {
            let is_syntax = !is_escaped && open_quote.is_none();
            let is_top_level = is_syntax && open_substitutions == 0;
            if is_syntax && byte == b'(' && scanner[..position].ends_with(b"$") {
                open_substitutions += 1;
            } else if is_syntax && byte == b')' && open_substitutions > 0 {
                open_substitutions -= 1;
            } else if is_top_level
                && (is_operator(byte) || byte == b'\n' || closes_outer_string(scanner, position))
            {
                return false;
            }
            let continues_line = open_quote.is_none()
                && (scanner.rest(position).starts_with(b"\\\n") || byte == b'\n');
            if continues_line || (is_top_level && byte.is_ascii_whitespace()) {
                words.extend(word_start.take().map(|start| start..position));
            } else {
                word_start.get_or_insert(position);
            }
            if is_syntax && is_quote(byte) {
                open_quote = Some(byte);
            } else if !is_escaped && open_quote == Some(byte) {
                open_quote = None;
            }
            is_escaped = !is_escaped && byte == b'\\' && open_quote != Some(b'\'');
            position += 1;
            true
        });
        words.extend(word_start.map(|start| start..command.end));
        Self {
            words,
            end: command.end,
        }
    }

    pub fn texts<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.words.iter().map(|word| unquoted(&text[word.clone()]))
    }
}

/// Whether the command stood in a string that ends here, as in `["unrar x a", "patch -p1"]`.
fn closes_outer_string(scanner: &Scanner, position: usize) -> bool {
    let follows_word = scanner[..position]
        .last()
        .is_some_and(|it| is_name_byte(*it));
    follows_word
        && matches!(
            scanner.rest(position),
            [b'"' | b'\'', b',' | b' ' | b'\n' | b')', ..]
        )
}
