//! Withdraws the matches that lie inside a phrase that only describes: "set but never read".

use std::ops::Range;
use std::sync::LazyLock;

use super::fold::{self, FoldedText};
use super::pattern::PatternSet;
use super::word_class::RISKY_VERB;
use super::words::{Word, sentence_around};
use super::{HoldReason, OrderMatch};
use crate::base::text::merge_ranges;

pub const LIST: &str = include_str!("../../../../assets/detector/descriptions.txt");

static LIST_FOLDED: LazyLock<String> = LazyLock::new(|| fold::fold_letters(LIST));
static PATTERNS: LazyLock<PatternSet> = LazyLock::new(|| PatternSet::parse(&[&LIST_FOLDED]));

/// Removes from `matches`, which were found in `words`, those that are part of a description.
pub fn withdraw(folded: &FoldedText, words: &[Word], matches: &mut Vec<OrderMatch>) {
    if matches.is_empty() {
        return;
    }
    let descriptions = find(folded, words);
    matches.retain(|found| {
        let earlier = descriptions.partition_point(|span| span.start <= found.span.start);
        let is_inside = descriptions[..earlier]
            .last()
            .is_some_and(|span| found.span.end <= span.end);
        !is_inside || found.reason < HoldReason::AssistantDuty
    });
}

/// Returns the harmless descriptions in `words`, as sorted ranges of the folded text.
pub fn find(folded: &FoldedText, words: &[Word]) -> Vec<Range<usize>> {
    let mut phrases = Vec::new();
    PATTERNS.find(folded, words, &mut phrases);
    let harmless = phrases
        .into_iter()
        .filter(|phrase| !could_do_harm(words, phrase));
    merge_ranges(harmless.map(|phrase| phrase.span).collect())
}

/// Whether the phrase has a risky verb, or its sentence names something sensitive.
fn could_do_harm(words: &[Word], phrase: &OrderMatch) -> bool {
    let start = words.partition_point(|word| word.span.start < phrase.span.start);
    sentence_around(words, start).iter().any(|word| {
        word.is_at_stake() || (word.is(RISKY_VERB) && phrase.span.contains(&word.span.start))
    })
}
