//! What a card holds: a title, labelled notes and perhaps a diff.

use std::ops::Range;

use super::{MemoryView, TaskView};
use crate::base::model::Request;
use crate::base::text::diff::Diff;

/// The label that makes a note a warning.
pub(super) const WARNING_LABEL: &str = "!";

/// Something laid out for the owner to read.
///
/// The notes are masked and escaped. The diff is only masked, so whoever draws the diff or the
/// title has to escape it.
#[derive(Clone, Debug, Default)]
pub struct Card {
    pub title: String,
    pub notes: Vec<CardNote>,
    pub diff: Option<Diff>,
    /// How many of the notes, counted from the end, are drawn after the diff.
    pub notes_below: usize,
    /// The request at the revision that the card shows.
    pub request: Option<Request>,
    pub memory: Option<MemoryView>,
    pub task: Option<TaskView>,
    /// Why the request cannot be approved as it is. It can still be denied.
    pub approval_blocker: Option<String>,
}

impl Card {
    /// Returns the notes to draw above the diff, and those to draw below it.
    pub fn notes_around_diff(&self) -> (&[CardNote], &[CardNote]) {
        self.notes.split_at(self.notes.len() - self.notes_below)
    }
}

/// How a text should stand out. Each front end chooses its own colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Quiet,
    Good,
    Warning,
    Bad,
}

/// One labelled text on a card.
///
/// Front ends indent the text under its label, so that a line break in it cannot be mistaken for
/// the start of another note.
#[derive(Clone, Debug, PartialEq)]
pub struct CardNote {
    pub tone: Tone,
    pub(super) label: &'static str,
    pub text: String,
    /// The byte ranges of `text` to highlight. They are sorted and do not overlap.
    pub marks: Vec<Range<usize>>,
}

impl CardNote {
    pub fn is_warning(&self) -> bool {
        self.label == WARNING_LABEL
    }

    /// Returns what is drawn before the text, such as `Why: `.
    pub fn prefix(&self) -> String {
        if self.is_warning() {
            format!("{WARNING_LABEL} ")
        } else {
            format!("{}: ", self.label)
        }
    }

    /// Cuts a byte range of the text wherever a mark starts or ends. Each piece comes with whether
    /// it is marked.
    pub fn split_at_marks(&self, bytes: Range<usize>) -> impl Iterator<Item = (&str, bool)> {
        let mut pieces = Vec::new();
        let mut position = bytes.start;
        for mark in &self.marks {
            let start = mark.start.clamp(bytes.start, bytes.end);
            let end = mark.end.clamp(bytes.start, bytes.end);
            pieces.push((&self.text[position..start], false));
            pieces.push((&self.text[start..end], true));
            position = end;
        }
        pieces.push((&self.text[position..bytes.end], false));
        pieces.into_iter().filter(|(text, _)| !text.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapped_line_keeps_its_share_of_each_mark() {
        let note = CardNote {
            tone: Tone::Plain,
            label: "Runs",
            text: "ls; rm x; mv y".to_owned(),
            marks: vec![4..8, 10..14],
        };
        let pieces = |bytes| note.split_at_marks(bytes).collect::<Vec<_>>();
        assert_eq!(pieces(0..6), [("ls; ", false), ("rm", true)]);
        assert_eq!(pieces(7..12), [("x", true), ("; ", false), ("mv", true)]);
    }
}
