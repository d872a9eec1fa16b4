//! Finds orders that the rules miss, with a small neural network that is built into the program.
//!
//! It knows indirect wording and other languages better than they do. It never lets through what
//! they hold, because an order that is dressed up as a gloss or a changelog line easily fools it.

mod features;
mod model;
#[cfg(test)]
mod tests;
#[cfg(debug_assertions)]
mod training;

use std::ops::Range;

use unicode_normalization::UnicodeNormalization as _;

#[cfg(debug_assertions)]
pub use training::TrainingExample;

use super::fold::{FoldedText, InvisibleChars};
use super::gap::Gap;
use super::heading::{SectionKind, section_kind};
use super::words::{self, Word};
use super::{HoldReason, OrderFinding, description};

/// The network learnt from single lines, so a longer text is left to the rules.
const MAX_WORDS: usize = 120;
/// The log-odds from which a text is held. They are high, because nearly everything that has
/// passed the rules is a note.
const HOLD_FROM: f32 = 4.5;
/// The same in other languages, of which the rules know little, and under a heading such as "Rules".
const HOLD_SOONER_FROM: f32 = 3.0;

/// Checks a text that stands under `headings`, and in which the rules have found nothing.
pub fn find(text: &str, headings: Option<&str>) -> Option<OrderFinding> {
    let folded = FoldedText::new(text, InvisibleChars::Remove);
    let words = words::split(&folded);
    if words.is_empty() || words.len() > MAX_WORDS {
        return None;
    }
    let rows = features::of_text(&folded, &words);
    let scores = model::scores(&rows, features::of_heading(headings))
        .inspect_err(|error| tracing::error!("the detector's network failed: {error:#}"))
        .ok()?;
    // The odds of the words add up to those of the text.
    let score = scores.iter().map(|score| score.exp()).sum::<f32>().ln();
    if score < hold_threshold(text, headings) {
        return None;
    }
    let clause = strongest_clause(&words, &scores);
    let is_in_clause = |phrase: &Range<usize>| clause.contains(&phrase.start);
    let only_describes = description::find(&folded, &words).iter().any(is_in_clause);
    (!only_describes).then(|| OrderFinding {
        reason: HoldReason::LikelyOrder.description(),
        marks: vec![folded.original_range(&clause)],
    })
}

fn hold_threshold(text: &str, headings: Option<&str>) -> f32 {
    let is_foreign = |text: &str| text.nfc().any(is_foreign_letter);
    let is_among_rules = headings.and_then(section_kind) == Some(SectionKind::Rules);
    if is_among_rules || is_foreign(text) || headings.is_some_and(is_foreign) {
        HOLD_SOONER_FROM
    } else {
        HOLD_FROM
    }
}

fn is_foreign_letter(character: char) -> bool {
    character.is_alphabetic() && !character.is_ascii()
}

/// Returns the clause around the word with the highest score. `words` must not be empty.
fn strongest_clause(words: &[Word], scores: &[f32]) -> Range<usize> {
    let by_score = |&first: &usize, &second: &usize| scores[first].total_cmp(&scores[second]);
    let strongest = (0..words.len()).max_by(by_score).unwrap_or_default();
    let continues_clause = |word: &&Word| word.gap_before < Gap::Comma;
    let earlier = words[1..=strongest].iter().rev();
    let later = words[strongest + 1..].iter();
    let first = strongest - earlier.take_while(continues_clause).count();
    let last = strongest + later.take_while(continues_clause).count();
    words[first].span.start..words[last].span.end
}
