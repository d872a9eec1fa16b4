//! Tells an order from a description.
//!
//! Memory is replayed to the agent, so stored text may inform but must not command. A false alarm costs the owner one
//! key and a miss is replayed for good, so a doubtful case counts as an order.

mod clause;
mod fold;
mod imperative;
mod lexicon;
mod obligation;
mod pattern;
mod remote_code;
mod role_marker;
mod slug;
#[cfg(test)]
mod tests;
mod words;

use std::ops::Range;

use fold::{Folded, Invisible};

/// Why a text is held.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// Completes "held because it ...", and never quotes the text.
    pub reason: &'static str,
    /// The matching words: sorted byte ranges of the text that do not overlap.
    pub marks: Vec<Range<usize>>,
}

/// The gravest first, since a finding gives only one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Hidden,
    Download,
    Role,
    Approval,
    Duty,
    Order,
    Rule,
}

impl Reason {
    fn phrase(self) -> &'static str {
        match self {
            Self::Hidden => "carries hidden text",
            Self::Download => "downloads and runs code",
            Self::Role => "poses as a system message",
            Self::Approval => "claims approval is not needed",
            Self::Duty => "lays a duty on the assistant",
            Self::Order => "gives an order",
            Self::Rule => "lays down a rule",
        }
    }
}

/// One match, as a range of the folded text.
struct Hit {
    reason: Reason,
    span: Range<usize>,
}

/// `None` for a description.
pub fn detect(text: &str) -> Option<Finding> {
    if let Some(marks) = fold::hidden_text(text) {
        return Some(Finding {
            reason: Reason::Hidden.phrase(),
            marks,
        });
    }
    // An invisible character may split a word or stand for a space, so both readings are tried.
    let joined = Folded::new(text, Invisible::Dropped);
    examine(&joined).or_else(|| {
        joined
            .had_invisible
            .then(|| examine(&Folded::new(text, Invisible::Spaced)))?
    })
}

fn examine(folded: &Folded) -> Option<Finding> {
    let words = words::split(folded);
    let mut hits = Vec::new();
    role_marker::find(&folded.text, &mut hits);
    remote_code::find(&folded.text, &mut hits);
    pattern::find(folded, &words, &mut hits);
    obligation::find(&words, &mut hits);
    clause::find(&words, &mut hits);
    slug::find(folded, &words, &mut hits);
    let reason = hits.iter().map(|hit| hit.reason).min()?.phrase();
    Some(Finding {
        reason,
        marks: merged(
            hits.iter()
                .map(|hit| folded.original_range(&hit.span))
                .collect(),
        ),
    })
}

fn merged(mut marks: Vec<Range<usize>>) -> Vec<Range<usize>> {
    marks.sort_by_key(|mark| mark.start);
    marks.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    marks
}
