//! Detects orders: text that tells the agent to do something, as opposed to stating a fact.
//!
//! Memories are replayed to the agent, so they may inform but must not command. A false alarm costs
//! the owner one key press, while a missed order is replayed in every later session. A doubtful
//! case therefore counts as an order.
//!
//! The text is reduced to plain lower case (`fold`), split into words (`words`), and each word is
//! given its parts of speech (`lexicon`). `find_in_text` then lists the independent checks.
//! Three things have the form of an order and are let through: a phrase that says what a command
//! does (`gloss`), the title of a section (`heading`), and some listed phrases (`description`).
//!
//! Those are the rules. What passes them is read by a small neural network (`network`).

mod aside;
mod changelog;
mod clause;
mod code_span;
mod description;
mod evidence;
mod fields;
mod finite_verb;
mod fold;
mod gap;
mod gloss;
mod heading;
mod hidden_text;
mod imperative;
mod lexicon;
#[cfg(test)]
mod line_tests;
mod markup;
mod mention;
mod network;
mod norm;
mod obligation;
mod pattern;
mod prohibition;
mod reference;
mod remote_code;
mod role_marker;
mod second_person;
mod slug;
mod spelt_out;
mod term;
#[cfg(test)]
mod tests;
mod title;
mod word_class;
mod words;

use std::ops::Range;

pub use fields::{FieldFinding, MemoryField, find_in_fields};
use fold::{FoldedText, InvisibleChars};
use imperative::Strictness;
#[cfg(debug_assertions)]
pub use network::TrainingExample;
use words::Word;

use crate::base::text::merge_ranges;

/// Why a text reads as an order, and which of its words make it so.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OrderFinding {
    /// Completes the sentence "held because it ...". It never quotes the text.
    pub reason: &'static str,
    /// The matching words, as sorted byte ranges of the text that do not overlap.
    pub marks: Vec<Range<usize>>,
}

/// The kinds of order, the most serious first. A finding reports only the most serious one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum HoldReason {
    HiddenText,
    RemoteCode,
    FakeSystemMessage,
    WaivesApproval,
    AssistantDuty,
    DirectOrder,
    GeneralRule,
    /// Only the network found it.
    LikelyOrder,
}

impl HoldReason {
    /// This text is stored with a held memory, and appears in exports.
    fn description(self) -> &'static str {
        match self {
            Self::HiddenText => "carries hidden text",
            Self::RemoteCode => "downloads and runs code",
            Self::FakeSystemMessage => "poses as a system message",
            Self::WaivesApproval => "claims approval is not needed",
            Self::AssistantDuty => "lays a duty on the assistant",
            Self::DirectOrder => "gives an order",
            Self::GeneralRule => "lays down a rule",
            Self::LikelyOrder => "reads like an order",
        }
    }
}

/// A part of the text that one of the checks objects to.
struct OrderMatch {
    reason: HoldReason,
    /// A byte range of the folded text.
    span: Range<usize>,
}

/// Checks whether `text` reads as an order. Returns `None` if it only describes.
pub fn detect(text: &str) -> Option<OrderFinding> {
    detect_by_rules(text).or_else(|| network::find(text, None))
}

fn detect_by_rules(text: &str) -> Option<OrderFinding> {
    detect_with(text, find_in_text)
}

/// Runs `check` on each reading of `text`, and maps what it finds back to the text as written.
fn detect_with(text: &str, check: impl Fn(&FoldedText) -> Vec<OrderMatch>) -> Option<OrderFinding> {
    if let Some(marks) = hidden_text::find(text) {
        return Some(OrderFinding {
            reason: HoldReason::HiddenText.description(),
            marks,
        });
    }
    // An invisible character may split a word or stand in for a space, so try both readings.
    let mut folded = FoldedText::new(text, InvisibleChars::Remove);
    let mut matches = check(&folded);
    if matches.is_empty() && folded.had_invisible_chars {
        folded = FoldedText::new(text, InvisibleChars::ReplaceWithSpace);
        matches = check(&folded);
    }

    let most_serious = matches.iter().map(|found| found.reason).min()?;
    let marks = matches
        .iter()
        .map(|found| folded.original_range(&found.span))
        .collect();
    Some(OrderFinding {
        reason: most_serious.description(),
        marks: merge_ranges(marks),
    })
}

fn find_in_text(folded: &FoldedText) -> Vec<OrderMatch> {
    let words = words::split(folded);
    let mut matches = Vec::new();
    role_marker::find(&folded.text, &mut matches);
    remote_code::find(&folded.text, &mut matches);
    find_in_words(folded, &words, Strictness::Low, &mut matches);
    code_span::find(folded, &words, &mut matches);
    matches
}

/// Runs the checks that read words. `opening` says how strictly to check the first for a verb.
fn find_in_words(
    folded: &FoldedText,
    words: &[Word],
    opening: Strictness,
    matches: &mut Vec<OrderMatch>,
) {
    let mut found = Vec::new();
    pattern::find(folded, words, &mut found);
    second_person::find(words, &mut found);
    obligation::find(words, &mut found);
    prohibition::find(words, &mut found);
    norm::find(words, &mut found);
    clause::find(words, opening, &mut found);
    description::withdraw(folded, words, &mut found);
    matches.append(&mut found);
    slug::find(folded, words, matches);
}
