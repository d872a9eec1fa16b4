//! The parts of the file that are not tasks, each with the reason.

use serde::Serialize;

/// A section that does not run, although nothing is wrong with it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SkippedSection {
    pub line: usize,
    /// Its heading, or else its first line. Secrets are masked.
    pub title: String,
    pub reason: SkipCause,
    /// Says why it does not run, and how to make it.
    pub text: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum SkipCause {
    Rules,
    Background,
    /// It only says where to keep the heartbeat's own state.
    Bookkeeping,
    Introduction,
    /// It only says to do the other sections.
    Pointer,
    /// It is only `key: value` lines.
    Settings,
    /// It is the checklist of work that another section describes.
    Companion,
    /// It names no schedule, and nothing shows that it is a task.
    Unclear,
    /// It explains tasks that are listed elsewhere.
    Explanation,
    /// It lists jobs that something else runs.
    Elsewhere,
    Event,
    /// It says when to run, and not what.
    Timing,
    /// The file says that it is not in use.
    Retired,
    Record,
    PastDate,
    Example,
    Disabled,
    Placeholder,
    OnlyCode,
    /// Every line of the file starts with `#`.
    OnlyComments,
    Done,
    /// A heading that names a schedule, with nothing under it.
    NothingToRun,
    /// Any other heading with nothing under it.
    Empty,
}

impl SkippedSection {
    pub fn new(line: usize, title: String, reason: SkipCause) -> Self {
        Self {
            line,
            title,
            reason,
            text: reason.explanation(),
        }
    }

    pub fn describe(&self) -> String {
        format!("`{}` {}", self.title, self.text)
    }

    /// The word for this kind of section in lists.
    pub fn kind(&self) -> &'static str {
        if self.reason.makes_notes() {
            "notes"
        } else {
            "skipped"
        }
    }
}

impl SkipCause {
    /// Whether the section's text is sent along with each prose task.
    pub fn makes_notes(self) -> bool {
        matches!(
            self,
            Self::Rules
                | Self::Background
                | Self::Bookkeeping
                | Self::Introduction
                | Self::Pointer
                | Self::Settings
                | Self::Companion
                | Self::Event
                | Self::Timing
                | Self::Unclear
                | Self::Explanation
                | Self::Elsewhere
        )
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::Rules => {
                "reads as rules, which go along with each prose task; to run it, add a schedule such as (every beat) to its heading"
            }
            Self::Background => {
                "asks for nothing, so it goes along with each prose task; to run it, add a schedule such as (every beat) to its heading"
            }
            Self::Bookkeeping => {
                "only says where to keep state, so it goes along with each prose task; to run it, add a schedule such as (every beat) to its heading"
            }
            Self::Introduction => {
                "reads as an introduction, which goes along with each prose task; to run it, make it a list item"
            }
            Self::Pointer => {
                "only introduces other sections, so it goes along with each prose task; to run it, list its own checks under it"
            }
            Self::Settings => {
                "holds only settings, which go along with each prose task; to run it, add a sentence that says what to do"
            }
            Self::Companion => {
                "reads as the checklist of another section, so it only goes along with each prose task; to run it by itself, add a schedule such as (every beat) to its heading"
            }
            Self::Unclear => {
                "names no schedule and does not clearly ask for anything, so it only goes along with each prose task; to run it, add a schedule such as (every beat) to its heading"
            }
            Self::Explanation => {
                "reads as an explanation of the tasks in a table, so it goes along with each prose task; to run it, give it a heading of its own with a schedule"
            }
            Self::Elsewhere => {
                "says that something else runs it, so it only goes along with each prose task; to run it here, take out the words that say so"
            }
            Self::Event => {
                "waits for an event, so it only goes along with each prose task; to run it, give it a heading with a schedule"
            }
            Self::Timing => {
                "says when to run and not what, so it only goes along with each prose task; to follow it, put the schedule in the heading of a task"
            }
            Self::Retired => {
                "is in a file that says at its top that it is not in use; to run it, take out the words that say so"
            }
            Self::Record => {
                "reads as a record of what has happened; to run it, give it another heading, with a schedule such as (every beat)"
            }
            Self::PastDate => {
                "had a date in the past when it was first seen, as a diary has; to run it, give it a later date, or put it under One-time"
            }
            Self::Example => {
                "reads as an example or a template; to run it, take out the heading or the label that says so"
            }
            Self::Disabled => {
                "is turned off by its own words, or by a heading above it; to run it, take out the words that say so"
            }
            Self::Placeholder => "only says that there is nothing to do; write a task in its place",
            Self::OnlyCode => {
                "holds only a code block; to run it, add a sentence that says what to do with it"
            }
            Self::OnlyComments => {
                "is comments, since every line starts with #; to run a task, take the # off its lines"
            }
            Self::Done => "has only ticked items; to run one again, clear its box",
            Self::NothingToRun => {
                "has nothing under it; write the task on the lines below its heading"
            }
            Self::Empty => "has nothing under it",
        }
    }
}
