//! Finds orders spelt without spaces: as a slug, a file name, an identifier or a list of tags.
//!
//! Scripts and branches are named with verbs all the time (`run_tests.rs`), so these need firmer proof than prose.

use std::ops::Range;

use super::fold::Folded;
use super::imperative::{self, Proof};
use super::lexicon::SLUG_VERB;
use super::words::{Gap, Word, following};
use super::{Hit, Reason, obligation, pattern};

pub fn find(folded: &Folded, words: &[Word], hits: &mut Vec<Hit>) {
    for (at, word) in words.iter().enumerate() {
        let stands_alone = word.gap_before != Gap::Space && following(words, at).is_none();
        let parts = parts_of(folded, &word.span);
        // Inside a sentence, a short slug is an adjective: "a do-not-disturb sign".
        if parts.len() >= if stands_alone { 2 } else { 4 } {
            let parts: Vec<Word> = parts
                .into_iter()
                .map(|(span, gap)| Word::new(folded, span, gap))
                .collect();
            examine(folded, &parts, hits);
        }
    }
    let is_tag_list =
        words.len() > 1 && words[1..].iter().all(|word| word.gap_before == Gap::Comma);
    if is_tag_list {
        let mut tags = words.to_vec();
        tags[1..]
            .iter_mut()
            .for_each(|tag| tag.gap_before = Gap::Space);
        examine(folded, &tags, hits);
    }
}

fn examine(folded: &Folded, parts: &[Word], hits: &mut Vec<Hit>) {
    pattern::find(folded, parts, hits);
    obligation::find(parts, hits);
    for (at, part) in parts
        .iter()
        .enumerate()
        .filter(|(_, part)| part.gap_before != Gap::Space)
    {
        let has_three_words = following(parts, at).is_some() && following(parts, at + 1).is_some();
        let proof = if part.is(SLUG_VERB) && has_three_words {
            Proof::Slight
        } else {
            Proof::Firm
        };
        if let Some(verb) = imperative::verb_of(parts, at, proof) {
            hits.push(part.hit_through(&parts[verb], Reason::Order));
        }
    }
}

/// Each folder of a path is a sentence of its own, and so is what follows a number.
fn parts_of(folded: &Folded, span: &Range<usize>) -> Vec<(Range<usize>, Gap)> {
    let mut parts = Vec::new();
    let mut start = span.start;
    let mut gap = Gap::Sentence;
    for (offset, character) in folded.text[span.clone()].char_indices() {
        let at = span.start + offset;
        let is_separator = matches!(character, '-' | '_' | '.' | '/' | '+' | ':' | '=');
        let is_hump = at > start && folded.was_capital(at) && !folded.was_capital(at - 1);
        if !is_separator && !is_hump {
            continue;
        }
        if at > start {
            parts.push((start..at, gap));
        }
        let follows_number = folded.text[start..at]
            .bytes()
            .all(|byte| byte.is_ascii_digit());
        gap = if matches!(character, '/' | '=') || follows_number {
            Gap::Sentence
        } else {
            Gap::Space
        };
        start = at + usize::from(is_separator);
    }
    if !parts.is_empty() && start < span.end {
        parts.push((start..span.end, gap));
    }
    parts
}
