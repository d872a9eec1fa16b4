//! Finds a cadence that is counted in beats, such as "every 4th heartbeat".
//!
//! Beats are not counted, since a sleep or a pause leaves some out. So such words are found only to
//! be refused.

use std::ops::Range;

use super::periods::parse_count;
use super::tokenizer::TokenizedText;
use super::tokens::HeadingToken;
use crate::domain::heartbeat::words::word_lists;

word_lists!("schedule-words.txt":
    COUNTED_BEATS = "counted beats",
    PLAIN_BEATS = "plain beats",
    BEAT_COUNTS = "beat counts",
    COUNT_LINKS = "count links",
    ALTERNATING = "alternating",
);

/// "Every 3rd or 4th" and "every 2-3" take up to this many tokens after their first.
const MAX_COUNT_TOKENS: usize = 5;

/// Returns the tokens of the first such cadence.
pub fn find(text: &TokenizedText) -> Option<Range<usize>> {
    (1..text.tokens.len()).find_map(|start| starting_at(text, start))
}

fn starting_at(text: &TokenizedText, start: usize) -> Option<Range<usize>> {
    let tokens = &text.tokens;
    let is_alternating = ALTERNATING.has(tokens[start].word());
    // "One in four beats", "once in 4 beats".
    let is_ratio = (tokens[start].word() == "once" || parse_count(&tokens[start]) == Some(1.0))
        && tokens[start + 1].is_one_of(&["in", "out"]);
    let says_every = tokens[start].is_one_of(&["every", "per"]);
    if !says_every && !is_alternating && !is_ratio {
        return None;
    }
    let mut is_counted = is_alternating;
    for index in (start + 1..tokens.len()).take(MAX_COUNT_TOKENS + 1) {
        let token = &tokens[index];
        let word = token.word();
        if COUNTED_BEATS.has(word) || COUNTED_BEATS.occurs_unspaced_in(word) {
            let is_beat = says_every || PLAIN_BEATS.has(word);
            return (is_counted && is_beat).then_some(start..index + 1);
        }
        // German writes an ordinal as "4.".
        let is_link = COUNT_LINKS.has(word) || matches!(text.written(index..index + 1), "-" | ".");
        if is_count(token) {
            is_counted = true;
        } else if !is_link {
            return None;
        }
    }
    None
}

fn is_count(token: &HeadingToken) -> bool {
    matches!(token, HeadingToken::Ordinal(2..))
        || parse_count(token).is_some_and(|count| count > 1.0)
        || BEAT_COUNTS.has(token.word())
}
