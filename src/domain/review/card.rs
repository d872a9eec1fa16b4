//! What a card holds: a title, labelled notes and perhaps some diffs.

use std::ops::Range;

use super::{MemoryGroup, MemoryView, TaskView};
use crate::base::model::Request;
use crate::base::model::effect::Effect;
use crate::base::text::diff::Diff;
use crate::base::text::escape;
use crate::domain::gate::policy::suggestions::RuleMenu;

/// A unified diff starts with its `---` and `+++` lines.
const PATCH_HEADER_LINES: usize = 2;

/// The label that makes a note a warning.
pub(super) const WARNING_LABEL: &str = "!";

/// The label of the note that says why a call, or a part of it, gets no rule.
pub(super) const NO_RULE_LABEL: &str = "No rule";

/// Something laid out for the owner to read.
///
/// The notes are masked and escaped. The diffs are only masked, so whoever draws them or the
/// title has to escape that.
#[derive(Clone, Debug, Default)]
pub struct Card {
    pub title: String,
    pub notes: Vec<CardNote>,
    pub diffs: Vec<FileDiff>,
    /// How many of the notes, counted from the end, are drawn after the diff.
    pub notes_below: usize,
    /// The indexes of the last notes, if they form two columns of equally many notes. A front end
    /// without room for that draws them one after the other.
    pub note_columns: Option<[Range<usize>; 2]>,
    /// The request at the revision that the card shows.
    pub request: Option<Request>,
    pub memory: Option<MemoryView>,
    pub memory_group: Option<MemoryGroup>,
    pub task: Option<TaskView>,
    /// The rules that can be added with the approval of a waiting call.
    pub rule_menu: Option<RuleMenu>,
    /// Why the request cannot be approved as it is. It can still be denied.
    pub approval_blocker: Option<String>,
}

impl Card {
    /// Why the call, or some of its parts, can get no rule.
    pub fn why_no_rule(&self) -> Option<&str> {
        let note = self.notes.iter().find(|note| note.label == NO_RULE_LABEL)?;
        Some(&note.text)
    }

    /// Sorts the notes by role. The background goes below a diff, which is what is being decided.
    pub(super) fn order_notes(&mut self) {
        self.notes.sort_by_key(|note| note.role);
        if !self.diffs.is_empty() {
            let background = self.notes.iter().filter(|it| it.role > NoteRole::Preview);
            self.notes_below += background.count();
        }
    }

    /// Takes out what the agent was asked, for a reader who may be another agent.
    pub fn hide_task(&mut self) {
        let is_shown = |note: &CardNote| note.role != NoteRole::Task;
        let (_, below) = self.notes_around_diff();
        self.notes_below = below.iter().filter(|note| is_shown(note)).count();
        self.notes.retain(is_shown);
    }

    /// Returns the notes to draw above the diff, and those to draw below it.
    pub fn notes_around_diff(&self) -> (&[CardNote], &[CardNote]) {
        self.notes.split_at(self.notes.len() - self.notes_below)
    }
}

/// A change to one file.
#[derive(Clone, Debug)]
pub struct FileDiff {
    /// The file's name or path, which also tells its language.
    pub name: String,
    pub diff: Diff,
    /// How much changes, such as `+2 -1`. It is `None` if the card's title names this very change.
    pub extent: Option<String>,
    /// Whether the texts are only part of the file, so that their line numbers are unknown.
    pub is_fragment: bool,
}

impl FileDiff {
    pub fn new(name: &str, diff: Diff) -> Self {
        Self {
            name: name.to_owned(),
            diff,
            extent: None,
            is_fragment: false,
        }
    }

    /// The line that introduces the diff, escaped.
    pub fn heading(&self) -> Option<String> {
        let extent = self.extent.as_ref()?;
        Some(format!("{}  {extent}", escape::line(&self.name)))
    }

    /// The diff as text. Its first [`Self::header_lines`] name the file.
    pub fn unified(&self) -> String {
        let patch = self.diff.unified(&escape::line(&self.name));
        let Some(heading) = self.heading() else {
            return patch;
        };
        let mut text = format!("=== {heading}\n");
        for line in patch.split_inclusive('\n').skip(PATCH_HEADER_LINES) {
            let has_false_numbers = self.is_fragment && line.starts_with("@@");
            text += if has_false_numbers { "@@\n" } else { line };
        }
        text
    }

    pub fn header_lines(&self) -> usize {
        if self.extent.is_some() {
            1
        } else {
            PATCH_HEADER_LINES
        }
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

impl Tone {
    pub fn of_effect(effect: Effect) -> Self {
        match effect {
            Effect::Read | Effect::Inspect | Effect::Routine | Effect::Unknown => Self::Plain,
            Effect::Outward => Self::Warning,
            Effect::Destructive | Effect::Sensitive => Self::Bad,
        }
    }
}

/// What a note is for. The roles are in the order in which a request's card shows them, so a front
/// end that is short of room gives up the last ones first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoteRole {
    /// What is being decided: the effect, a warning, the command or the question.
    #[default]
    Subject,
    /// What the call would send, lose or run. Its first line is a summary of the others.
    Preview,
    /// What the agent was asked to do.
    Task,
    /// What the agent says that it is doing.
    Claim,
    /// What the classifier thinks.
    Advice,
    /// The calls that came before.
    History,
    /// The agent session that asks, and its project.
    Origin,
    /// Whatever else may help, such as the folder or the rest of a long script.
    Detail,
}

/// One labelled text on a card.
///
/// Front ends indent the text under its label, so that a line break in it cannot be mistaken for
/// the start of another note.
#[derive(Clone, Debug, PartialEq)]
pub struct CardNote {
    pub tone: Tone,
    pub role: NoteRole,
    pub(super) label: String,
    pub text: String,
    /// The byte ranges of `text` to highlight. They are sorted and do not overlap.
    pub marks: Vec<Range<usize>>,
    pub is_markdown: bool,
    /// Whether it says what a call does. Its label is then the effect, and it comes first.
    pub is_lead: bool,
    /// Whether it is a row of a list. Its label is then a margin, such as a time, and has no colon.
    pub(super) is_row: bool,
    /// Whether the owner should check it. A shortened card keeps these notes.
    pub(super) is_warning: bool,
}

impl CardNote {
    /// `text` has to be masked and escaped already.
    pub(super) fn new(tone: Tone, label: &str, text: String) -> Self {
        Self {
            tone,
            role: NoteRole::Subject,
            label: label.to_owned(),
            text,
            marks: Vec::new(),
            is_markdown: false,
            is_lead: false,
            is_row: false,
            is_warning: label == WARNING_LABEL,
        }
    }

    pub fn is_warning(&self) -> bool {
        self.is_warning
    }

    /// Returns what is drawn before the text, such as `Why: `.
    pub fn prefix(&self) -> String {
        if self.is_row || self.label == WARNING_LABEL {
            format!("{} ", self.label)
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
            marks: vec![4..8, 10..14],
            ..CardNote::new(Tone::Plain, "Runs", "ls; rm x; mv y".to_owned())
        };
        let pieces = |bytes| note.split_at_marks(bytes).collect::<Vec<_>>();
        assert_eq!(pieces(0..6), [("ls; ", false), ("rm", true)]);
        assert_eq!(pieces(7..12), [("x", true), ("; ", false), ("mv", true)]);
    }
}
