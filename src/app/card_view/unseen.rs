//! Which parts of a card have to be on the screen before it is approved, and which have not been.

use std::ops::Range;

use super::CardView;
use super::diff_text::DiffSide;
use super::rows::{CardRow, LinePiece, NotePiece};
use crate::base::model::Sha256Hash;
use crate::domain::review::{Card, CardNote, NoteRole};

/// One of a card's texts.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum CardText {
    /// A note is known by the hash of its content, because others may come and go around it.
    Note(String),
    FileHeading {
        file: usize,
    },
    Line {
        file: usize,
        side: DiffSide,
        line: usize,
    },
}

/// The rows of what would be approved that have not been on the screen.
pub struct UnseenRows {
    pub first: usize,
    pub count: usize,
    pub has_warning: bool,
}

/// Whether a note says what is being approved, rather than giving its background.
pub fn is_subject(note: &CardNote) -> bool {
    note.is_warning() || note.role == NoteRole::Subject
}

/// For each note, what it is known by, or None if it need not be seen.
pub(super) fn identify_notes(card: &Card) -> Vec<Option<CardText>> {
    let (above_diff, _) = card.notes_around_diff();
    let identify = |(index, note): (usize, &CardNote)| {
        let is_needed = note.is_warning() || (index < above_diff.len() && is_subject(note));
        is_needed.then(|| CardText::Note(Sha256Hash::of(note.prefix() + &note.text).0))
    };
    card.notes.iter().enumerate().map(identify).collect()
}

impl CardView {
    /// Records that a frame has shown this many rows from the top of the pane.
    pub fn note_drawn(&mut self, row_count: usize) {
        let rows = self.rows.all.iter().skip(self.scroll).take(row_count);
        let parts: Vec<_> = rows.flat_map(|row| self.parts_to_see(row)).collect();
        for (text, bytes) in parts {
            self.seen.add(text, bytes);
        }
    }

    pub fn unseen_rows(&self) -> Option<UnseenRows> {
        let mut unseen: Option<UnseenRows> = None;
        for (index, row) in self.rows.all.iter().enumerate() {
            let parts = self.parts_to_see(row);
            let is_seen = parts
                .iter()
                .all(|(text, bytes)| self.seen.covers(text, bytes));
            if is_seen || self.is_left_out(row) {
                continue;
            }
            let unseen = unseen.get_or_insert(UnseenRows {
                first: index,
                count: 0,
                has_warning: false,
            });
            unseen.count += 1;
            if let CardRow::Note(piece) = row {
                unseen.has_warning |= self.card.notes[piece.index].is_warning();
            }
        }
        unseen
    }

    /// Scrolls to a row. Its hunk's header comes along if the whole hunk then fits.
    pub fn scroll_to_unseen(&mut self, row: usize) {
        let hunk = self.rows.of_hunk(self.rows.hunk_at(row));
        let top = match hunk {
            Some(hunk) if hunk.contains(&row) && hunk.len() <= self.height => hunk.start,
            _ => row,
        };
        // The header is given up if the row is still unseen, as it is below a long message.
        let top = if top == self.scroll { row } else { top };
        self.scroll_by(top as isize - self.scroll as isize);
    }

    fn is_left_out(&self, row: &CardRow) -> bool {
        let hunk = changed_pieces(row).find_map(|piece| piece.hunk);
        hunk.is_some_and(|hunk| !self.ticked_hunks[hunk])
    }

    fn parts_to_see(&self, row: &CardRow) -> Vec<(CardText, Range<usize>)> {
        match row {
            CardRow::Note(piece) => Vec::from_iter(self.part_of_note(piece)),
            CardRow::NotesSideBySide(left, right) => {
                let pieces = left.iter().chain(right);
                pieces
                    .filter_map(|piece| self.part_of_note(piece))
                    .collect()
            }
            CardRow::FileHeading { file, bytes } => {
                vec![(CardText::FileHeading { file: *file }, bytes.clone())]
            }
            _ => changed_pieces(row).map(part_of_line).collect(),
        }
    }

    fn part_of_note(&self, piece: &NotePiece) -> Option<(CardText, Range<usize>)> {
        let text = self.note_identities[piece.index].clone()?;
        Some((text, piece.bytes.clone()))
    }
}

/// The row's pieces of removed and added lines. Unchanged lines need not be seen.
fn changed_pieces(row: &CardRow) -> impl Iterator<Item = &LinePiece> {
    let pieces = match row {
        CardRow::Unified(piece) => [Some(piece), None],
        CardRow::SideBySide(left, right) => [left.as_ref(), right.as_ref()],
        _ => [None, None],
    };
    let pieces = pieces.into_iter().flatten();
    pieces.filter(|piece| piece.hunk.is_some())
}

fn part_of_line(piece: &LinePiece) -> (CardText, Range<usize>) {
    let LinePiece {
        file, side, line, ..
    } = *piece;
    (CardText::Line { file, side, line }, piece.bytes.clone())
}
