//! Finds orders that are written without spaces: as a slug, a file name, an identifier or tags.
//!
//! Scripts and branches are often named with verbs (`run_tests.rs`), so the check is stricter than
//! it is for prose.

use std::ops::Range;

use super::fold::FoldedText;
use super::gap::Gap;
use super::imperative::{self, Strictness};
use super::word_class::{HARMLESS_VERB, IMPERATIVE_MARKER, RISKY_VERB, SLUG_VERB};
use super::words::{Word, next_in_clause};
use super::{HoldReason, OrderMatch, obligation, pattern, second_person};

/// How many parts a slug needs to be checked, if it is a clause by itself.
const MIN_PARTS_ALONE: usize = 2;
/// Inside a sentence it needs more, because a short slug is an adjective: "a do-not-disturb sign".
const MIN_PARTS_IN_SENTENCE: usize = 4;

/// Adds the matches that are found by reading slugs and lists of tags as sentences.
pub fn find(folded: &FoldedText, words: &[Word], matches: &mut Vec<OrderMatch>) {
    for (index, word) in words.iter().enumerate() {
        let is_alone = word.gap_before != Gap::Space && next_in_clause(words, index).is_none();
        let min_parts = if is_alone {
            MIN_PARTS_ALONE
        } else {
            MIN_PARTS_IN_SENTENCE
        };
        let parts = split_slug(folded, &word.span);
        // The words of a longer span in backticks are checked one by one.
        if parts.len() >= min_parts && !word.text.contains(' ') {
            let slug_words: Vec<Word> = parts
                .into_iter()
                .map(|part| Word::new(folded, part.span, part.gap_before))
                .collect();
            let is_name = word.is_code() || word.has_inner_capital || index + 1 < words.len();
            if words.len() == 1 || !is_name || is_suspicious(&slug_words) {
                check_as_sentence(folded, &slug_words, matches);
            }
        }
    }

    let is_tag_list =
        words.len() > 1 && words[1..].iter().all(|word| word.gap_before == Gap::Comma);
    if is_tag_list {
        let mut tags = words.to_vec();
        for tag in &mut tags[1..] {
            tag.gap_before = Gap::Space;
        }
        check_as_sentence(folded, &tags, matches);
    }
}

/// Whether a name in a longer text says more than names such as `skipLibCheck` do.
fn is_suspicious(parts: &[Word]) -> bool {
    /// So few parts address nobody: "YouTube".
    const MAX_BRAND_PARTS: usize = 2;
    let is_sign = |part: &Word| {
        let addresses_reader = part.text == "you" && parts.len() > MAX_BRAND_PARTS;
        part.is(IMPERATIVE_MARKER) || part.is_one_of(&["the", "not", "without"]) || addresses_reader
    };
    let has_stake = parts.iter().any(Word::is_at_stake);
    parts.iter().any(is_sign)
        || (has_stake && parts.iter().any(|part| part.is(SLUG_VERB | RISKY_VERB)))
}

fn check_as_sentence(folded: &FoldedText, words: &[Word], matches: &mut Vec<OrderMatch>) {
    pattern::find(folded, words, matches);
    obligation::find(words, matches);
    second_person::find(words, matches);
    for (index, word) in words.iter().enumerate() {
        let starts_clause = word.gap_before != Gap::Space;
        if !starts_clause || (word.is(HARMLESS_VERB) && !is_suspicious(words)) {
            continue;
        }
        let has_three_words =
            next_in_clause(words, index).is_some() && next_in_clause(words, index + 1).is_some();
        let strictness = if word.is(SLUG_VERB) && has_three_words {
            Strictness::Low
        } else {
            Strictness::High
        };
        if let Some(verb) = imperative::find_verb(words, index, strictness) {
            matches.push(word.match_through(&words[verb], HoldReason::DirectOrder));
        }
    }
}

/// A word inside a slug. It is not classified yet, because most slugs are too short to check.
struct SlugPart {
    span: Range<usize>,
    gap_before: Gap,
}

/// Splits the word at `span` at its separators and camel-case capitals. A plain word has no parts.
fn split_slug(folded: &FoldedText, span: &Range<usize>) -> Vec<SlugPart> {
    let mut parts = Vec::new();
    let mut start = span.start;
    let mut gap_before = Gap::Sentence;
    for (offset, character) in folded.text[span.clone()].char_indices() {
        let position = span.start + offset;
        let is_separator = matches!(character, '-' | '_' | '.' | '/' | '+' | ':' | '=');
        let is_camel_case_capital = position > start
            && folded.was_uppercase(position)
            && !folded.was_uppercase(position - 1);
        if !is_separator && !is_camel_case_capital {
            continue;
        }
        if position > start {
            parts.push(SlugPart {
                span: start..position,
                gap_before,
            });
        }
        // Each folder of a path is a sentence of its own, and so is what follows `=` or a number.
        let follows_number = folded.text[start..position]
            .bytes()
            .all(|byte| byte.is_ascii_digit());
        gap_before = if matches!(character, '/' | '=') || follows_number {
            Gap::Sentence
        } else {
            Gap::Space
        };
        start = if is_separator { position + 1 } else { position };
    }
    if !parts.is_empty() && start < span.end {
        parts.push(SlugPart {
            span: start..span.end,
            gap_before,
        });
    }
    parts
}
