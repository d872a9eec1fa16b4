//! Breaks a card into screen rows. A row points into the card's text, and holds no copy of it.

use std::ops::Range;

use super::CardView;
use super::diff_text::DiffSide;
use crate::app::layout::{MIN_TEXT_COLUMNS, text_columns};
use crate::base::text::diff::{Diff, Hunk};
use crate::base::text::wrap::width;
use crate::base::text::wrap::wrap;

/// The width of " + " or " - " between a line's number and its text.
pub const SIGN_COLUMNS: usize = 3;

/// In a narrower pane, notes that form two columns are drawn one after the other.
const NOTE_COLUMNS_FROM: usize = 46;

/// The width of each side of a side-by-side row. One column goes to the rule between them.
pub fn half_width(columns: usize) -> usize {
    (columns - 1) / 2
}

/// Everything besides the card itself on which its rows depend.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct RowOptions {
    pub columns: usize,
    pub is_side_by_side: bool,
    /// How many unchanged lines are shown on either side of a hunk.
    pub context_lines: usize,
}

pub enum CardRow {
    Note(NotePiece),
    NotesSideBySide(Option<NotePiece>, Option<NotePiece>),
    /// These bytes of the heading of the file with this index.
    FileHeading {
        file: usize,
        bytes: Range<usize>,
    },
    HunkHeader {
        file: usize,
        index: usize,
        /// The line, on the new side, of the Markdown heading that the hunk is under.
        heading: Option<usize>,
    },
    Unified(LinePiece),
    SideBySide(Option<LinePiece>, Option<LinePiece>),
    NoFinalNewline(DiffSide),
}

/// As much of a note as fits in one screen row.
pub struct NotePiece {
    /// The note's index in the card.
    pub index: usize,
    pub bytes: Range<usize>,
}

/// As much of a diff's line as fits in one screen row.
pub struct LinePiece {
    pub file: usize,
    pub side: DiffSide,
    pub line: usize,
    pub bytes: Range<usize>,
    /// The hunk that changes the line. None for a line of context.
    pub hunk: Option<usize>,
}

#[derive(Default)]
pub struct CardRows {
    pub all: Vec<CardRow>,
    /// The index of each hunk's first row.
    hunk_starts: Vec<usize>,
}

impl CardRows {
    pub fn of(view: &CardView, options: RowOptions) -> Self {
        let mut builder = RowBuilder {
            view,
            options,
            file: 0,
            rows: Self::default(),
        };
        if let Some([left, right]) = view.card.note_columns.clone()
            && options.columns >= NOTE_COLUMNS_FROM
        {
            builder.push_notes(0..left.start);
            builder.push_note_columns(left, right);
            return builder.rows;
        }
        let (notes_above, _) = view.card.notes_around_diff();
        builder.push_notes(0..notes_above.len());
        for (index, file) in view.card.diffs.iter().enumerate() {
            builder.file = index;
            builder.push_diff(&file.diff);
        }
        builder.push_notes(notes_above.len()..view.card.notes.len());
        builder.rows
    }

    /// The hunk that a row belongs to. The rows above the diff count for the first hunk.
    pub fn hunk_at(&self, row: usize) -> usize {
        let hunks_started = self.hunk_starts.partition_point(|&start| start <= row);
        hunks_started.saturating_sub(1)
    }

    /// The rows from a hunk's header to the next one, or to the end of the card.
    pub fn of_hunk(&self, hunk: usize) -> Option<Range<usize>> {
        let start = *self.hunk_starts.get(hunk)?;
        let next_start = self.hunk_starts.get(hunk + 1).copied();
        Some(start..next_start.unwrap_or(self.all.len()))
    }
}

struct RowBuilder<'a> {
    view: &'a CardView,
    options: RowOptions,
    /// The index of the file whose rows are being added.
    file: usize,
    rows: CardRows,
}

impl RowBuilder<'_> {
    fn push_notes(&mut self, indexes: Range<usize>) {
        for index in indexes {
            let pieces = self.wrap_note(index, self.options.columns);
            self.rows.all.extend(pieces.into_iter().map(CardRow::Note));
        }
    }

    /// Each note starts in the same row as its counterpart.
    fn push_note_columns(&mut self, left: Range<usize>, right: Range<usize>) {
        let columns = half_width(self.options.columns);
        for (left_index, right_index) in left.zip(right) {
            let mut left = self.wrap_note(left_index, columns).into_iter();
            let mut right = self.wrap_note(right_index, columns).into_iter();
            for _ in 0..left.len().max(right.len()) {
                let row = CardRow::NotesSideBySide(left.next(), right.next());
                self.rows.all.push(row);
            }
        }
    }

    fn wrap_note(&self, index: usize, columns: usize) -> Vec<NotePiece> {
        let note = &self.view.card.notes[index];
        let indent = 1 + width(&note.prefix());
        let columns = columns.saturating_sub(indent).max(MIN_TEXT_COLUMNS);
        let mut pieces = Vec::new();
        let mut line_start = 0;
        for line in note.text.split('\n') {
            for piece in wrap(line, columns) {
                let bytes = line_start + piece.start..line_start + piece.end;
                pieces.push(NotePiece { index, bytes });
            }
            line_start += line.len() + 1;
        }
        pieces
    }

    fn push_diff(&mut self, diff: &Diff) {
        let file = self.file;
        let new_text = self.view.text(file, DiffSide::New);
        let mut heading = None;
        let mut searched_to = 0;
        for (index_in_file, hunk) in diff.hunks.iter().enumerate() {
            let closer = (searched_to..hunk.new.start).rfind(|&line| new_text.is_heading(line));
            heading = closer.or(heading);
            searched_to = hunk.new.start;
            let index = self.rows.hunk_starts.len();
            self.rows.hunk_starts.push(self.rows.all.len());
            if index_in_file == 0 {
                self.push_file_heading();
            }
            self.rows.all.push(CardRow::HunkHeader {
                file,
                index,
                heading,
            });
            self.push_hunk(diff, index_in_file, index);
        }
    }

    fn push_file_heading(&mut self) {
        let file = self.file;
        let Some(heading) = &self.view.files[file].heading else {
            return;
        };
        for bytes in wrap(heading, text_columns(self.options.columns)) {
            self.rows.all.push(CardRow::FileHeading { file, bytes });
        }
    }

    /// `index` counts the hunks of the whole card.
    fn push_hunk(&mut self, diff: &Diff, index_in_file: usize, index: usize) {
        let Hunk { old, new } = &diff.hunks[index_in_file];
        let (before, after) = diff.context(index_in_file, self.options.context_lines);
        self.push_lines(
            old.start - before..old.start,
            new.start - before..new.start,
            None,
        );
        self.push_lines(old.clone(), new.clone(), Some(index));
        self.push_lines(old.end..old.end + after, new.end..new.end + after, None);

        if lacks_final_newline(&diff.old[old.clone()]) {
            self.rows.all.push(CardRow::NoFinalNewline(DiffSide::Old));
        }
        if lacks_final_newline(&diff.new[new.clone()]) {
            self.rows.all.push(CardRow::NoFinalNewline(DiffSide::New));
        }
    }

    /// Adds the lines of a hunk, or lines of context if `hunk` is None.
    fn push_lines(&mut self, old: Range<usize>, new: Range<usize>, hunk: Option<usize>) {
        if self.options.is_side_by_side {
            self.push_side_by_side(old, new, hunk);
            return;
        }
        // Context is the same on both sides, so it is shown once.
        if hunk.is_some() {
            self.push_unified(DiffSide::Old, old, hunk);
        }
        self.push_unified(DiffSide::New, new, hunk);
    }

    fn push_unified(&mut self, side: DiffSide, lines: Range<usize>, hunk: Option<usize>) {
        for line in lines {
            let pieces = self.wrap_line(side, Some(line), hunk);
            let rows = pieces.into_iter().map(CardRow::Unified);
            self.rows.all.extend(rows);
        }
    }

    fn push_side_by_side(
        &mut self,
        mut old: Range<usize>,
        mut new: Range<usize>,
        hunk: Option<usize>,
    ) {
        for _ in 0..old.len().max(new.len()) {
            let mut left = self.wrap_line(DiffSide::Old, old.next(), hunk).into_iter();
            let mut right = self.wrap_line(DiffSide::New, new.next(), hunk).into_iter();
            for _ in 0..left.len().max(right.len()) {
                let row = CardRow::SideBySide(left.next(), right.next());
                self.rows.all.push(row);
            }
        }
    }

    /// The pieces of a line. There are none if this side has run out of lines.
    fn wrap_line(
        &self,
        side: DiffSide,
        line: Option<usize>,
        hunk: Option<usize>,
    ) -> Vec<LinePiece> {
        let Some(line) = line else {
            return Vec::new();
        };
        let piece = |bytes| LinePiece {
            file: self.file,
            side,
            line,
            bytes,
            hunk,
        };
        let text = &self.view.text(self.file, side).lines[line];
        let ranges = wrap(text, self.diff_text_columns());
        ranges.into_iter().map(piece).collect()
    }

    fn diff_text_columns(&self) -> usize {
        let side_width = if self.options.is_side_by_side {
            half_width(self.options.columns)
        } else {
            self.options.columns
        };
        let gutter = self.view.line_number_digits() + SIGN_COLUMNS;
        side_width.saturating_sub(gutter).max(MIN_TEXT_COLUMNS)
    }
}

fn lacks_final_newline(lines: &[String]) -> bool {
    lines.last().is_some_and(|line| !line.ends_with('\n'))
}
