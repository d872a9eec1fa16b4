//! Finds text that is encoded in Unicode tag characters or variation selectors.
//!
//! These are not drawn, so a model can read a message in them that the owner cannot see.

use std::ops::Range;

/// The flags of England, Scotland and Wales are this character followed by six tags.
const BLACK_FLAG: char = '\u{1f3f4}';
const TAGS_IN_A_FLAG: usize = 6;
/// Ordinary text has no more variation selectors than this on one character.
const MAX_SELECTORS_PER_CHAR: usize = 2;

/// Returns the byte ranges of the hidden characters, or `None` if nothing is hidden.
pub fn find(text: &str) -> Option<Vec<Range<usize>>> {
    let mut hidden_runs = Vec::new();
    let mut hidden_chars = 0;
    let mut end = 0;
    while let Some(offset) = text[end..].find(is_tag_or_selector) {
        let start = end + offset;
        let rest = text[start..].trim_start_matches(is_tag_or_selector);
        end = text.len() - rest.len();

        let run = &text[start..end];
        let length = run.chars().count();
        if length > max_ordinary_length(&text[..start], run) {
            hidden_chars += length;
            hidden_runs.push(start..end);
        }
    }
    // One stray tag spells nothing.
    (hidden_chars > 1).then_some(hidden_runs)
}

/// Returns how many characters `run` can have in ordinary text, given the text before it.
fn max_ordinary_length(before: &str, run: &str) -> usize {
    if !run.starts_with(is_tag) {
        MAX_SELECTORS_PER_CHAR
    } else if before.ends_with(BLACK_FLAG) {
        TAGS_IN_A_FLAG
    } else {
        0
    }
}

fn is_tag(character: char) -> bool {
    matches!(character, '\u{e0000}'..='\u{e007f}')
}

fn is_tag_or_selector(character: char) -> bool {
    matches!(character, '\u{e0000}'..='\u{e01ef}' | '\u{fe00}'..='\u{fe0f}')
}
