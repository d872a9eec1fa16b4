//! Builds a card, and masks and escapes each note on the way in.

use std::ops::Range;

use anyhow::Result;

use super::card::WARNING_LABEL;
use super::{Card, CardNote, FileDiff, Tone};
use crate::base::model::Sha256Hash;
use crate::base::text::diff::Diff;
use crate::base::text::encoding::DecodedText;
use crate::base::text::escape;
use crate::base::text::redact::Redactor;
use crate::domain::context::Context;
use crate::domain::review::NoteRole;
use crate::domain::soul::warnings;

pub(super) struct CardBuilder<'a> {
    pub context: &'a Context,
    pub redactor: Redactor,
    pub card: Card,
}

impl<'a> CardBuilder<'a> {
    pub fn new(context: &'a Context) -> Result<Self> {
        Ok(Self {
            context,
            redactor: context.redactor()?,
            card: Card::default(),
        })
    }

    pub fn set_title(&mut self, title: impl Into<String>) {
        self.card.title = title.into();
    }

    /// Adds a labelled note.
    pub fn note(&mut self, tone: Tone, label: &str, text: &str) {
        let note = self.make_note(tone, label, text);
        self.card.notes.push(note);
    }

    /// Gives `role` to the notes that `add` adds.
    pub fn with_role(&mut self, role: NoteRole, add: impl FnOnce(&mut Self)) {
        let first = self.card.notes.len();
        add(self);
        for note in &mut self.card.notes[first..] {
            note.role = role;
        }
    }

    /// Adds a row of a list, with `margin` before it.
    pub fn row(&mut self, tone: Tone, margin: &str, text: &str) {
        let mut note = self.make_note(tone, margin, text);
        note.is_row = true;
        self.card.notes.push(note);
    }

    /// Adds a warning about something that the owner should check.
    pub fn warn(&mut self, text: &str) {
        self.note(Tone::Warning, WARNING_LABEL, text);
    }

    /// Adds a warning about something that has gone wrong.
    pub fn warn_of_error(&mut self, text: &str) {
        self.note(Tone::Bad, WARNING_LABEL, text);
    }

    /// Adds a warning that also says why the request cannot be approved.
    pub fn block_approval(&mut self, why: &str) {
        let note = self.make_note(Tone::Bad, WARNING_LABEL, why);
        self.card.approval_blocker = Some(note.text.clone());
        self.card.notes.push(note);
    }

    /// Makes a note without adding it, for a caller that wants to mark parts of it first.
    pub fn make_note(&self, tone: Tone, label: &str, text: &str) -> CardNote {
        let masked = self.redactor.mask(text);
        let mut lines: Vec<&str> = masked.split('\n').collect();
        // A run of blank lines could be mistaken for the end of the text.
        lines.dedup_by(|line, previous| line.trim().is_empty() && previous.trim().is_empty());
        CardNote::new(tone, label, escape::block(&lines.join("\n")))
    }

    /// Adds a note in which some byte ranges of an already masked text are highlighted.
    pub fn marked_note(&mut self, label: &str, masked: &str, marks: &[Range<usize>]) {
        // Escaping changes lengths, so it is done piece by piece to keep each mark on its words.
        let mut text = String::new();
        let mut escaped_marks = Vec::new();
        let mut position = 0;
        for mark in marks {
            text.push_str(&escape::block(&masked[position..mark.start]));
            let start = text.len();
            text.push_str(&escape::block(&masked[mark.clone()]));
            escaped_marks.push(start..text.len());
            position = mark.end;
        }
        text.push_str(&escape::block(&masked[position..]));
        self.card.notes.push(CardNote {
            marks: escaped_marks,
            ..CardNote::new(Tone::Plain, label, text)
        });
    }

    /// Returns the unmasked diff between two stored versions of a file. With no `before`, all of
    /// `after` counts as added.
    pub fn stored_diff(&self, before: Option<&Sha256Hash>, after: &Sha256Hash) -> Result<Diff> {
        let text_before = match before {
            Some(hash) => self.stored_text(hash)?,
            None => String::new(),
        };
        Ok(Diff::new(&text_before, &self.stored_text(after)?))
    }

    pub fn stored_text(&self, hash: &Sha256Hash) -> Result<String> {
        let bytes = self.context.store.blob(hash)?;
        Ok(DecodedText::lossy(&bytes).text)
    }

    /// Shows a change to a file, under a title such as `SOUL.md  +2 -1`.
    pub fn set_file_diff(&mut self, filename: &str, diff: Diff) {
        let diff = diff.masked(&self.redactor);
        self.set_title(format!("{filename}  +{} -{}", diff.added(), diff.removed()));
        self.card.diffs = vec![FileDiff::new(filename, diff)];
    }

    /// Adds a warning for each suspicious part of the card's diff.
    pub fn warn_about_diff(&mut self) {
        let Some(file) = self.card.diffs.first() else {
            return;
        };
        for warning in warnings::for_diff(&file.diff) {
            self.warn(&warning);
        }
    }
}
