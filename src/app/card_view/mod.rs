//! A card laid out in screen rows. That is done once for each width, so a frame costs only what is visible.

use std::ops::Range;

use super::event::Seen;
use super::inbox::Item;
use super::layout::moved;
use crate::base::model::Payload;
use crate::base::text::diff::{CONTEXT, Diff, Hunk};
use crate::base::text::escape;
use crate::base::text::wrap::wrap;
use crate::domain::review::Card;

const SPLIT_FROM_COLUMNS: usize = 110;
/// In a lower pane, context would push the change itself out of sight.
const FULL_CONTEXT_FROM_ROWS: usize = 16;

#[derive(Clone, Copy, Default, PartialEq)]
struct Shape {
    columns: usize,
    split: bool,
    context: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Old,
    New,
}

/// One screen row's worth of a line.
#[derive(Clone, Debug)]
pub struct Piece {
    pub side: Side,
    pub line: usize,
    pub bytes: Range<usize>,
    /// None for context.
    pub hunk: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Row {
    Note {
        index: usize,
        bytes: Range<usize>,
    },
    /// With the new side's line of the heading that the hunk is under.
    Hunk {
        index: usize,
        heading: Option<usize>,
    },
    Unified(Piece),
    Split(Option<Piece>, Option<Piece>),
    NoFinalNewline(Side),
}

/// One side of a diff, escaped.
#[derive(Default)]
pub struct Text {
    pub lines: Vec<String>,
    /// The lines inside each code fence, and its language.
    pub fences: Vec<(Range<usize>, String)>,
}

pub struct Detail {
    /// As it was listed when the card was made.
    pub item: Item,
    pub card: Card,
    old: Text,
    new: Text,
    pub accepted: Vec<bool>,
    pub hunk: usize,
    pub scroll: usize,
    pub rows: Vec<Row>,
    hunk_rows: Vec<usize>,
    shape: Shape,
    height: usize,
}

impl Detail {
    /// A hunk that was left out of `previous` stays left out, in a new revision too.
    pub fn new(item: Item, card: Card, previous: Option<Self>) -> Self {
        let (old, new) = card
            .diff
            .as_ref()
            .map(|diff| (Text::new(&diff.old), Text::new(&diff.new)))
            .unwrap_or_default();
        let previous = previous.filter(|previous| previous.item.id() == item.id());
        let earlier = previous
            .iter()
            .flat_map(|previous| changed_lines(&previous.card).zip(&previous.accepted));
        let left_out: Vec<_> = earlier
            .filter(|(_, accepted)| !**accepted)
            .map(|(lines, _)| lines)
            .collect();
        let hash = |card: &Card| card.request.as_ref().map(|request| request.hash.clone());
        let mut accepted: Vec<bool> = changed_lines(&card)
            .map(|lines| !left_out.contains(&lines))
            .collect();
        let (mut hunk, mut scroll) = (0, 0);
        if let Some(same) = previous
            .filter(|same| hash(&same.card) == hash(&card) && same.accepted.len() == accepted.len())
        {
            (accepted, hunk, scroll) = (same.accepted, same.hunk, same.scroll);
        }
        Self {
            item,
            card,
            old,
            new,
            accepted,
            hunk,
            scroll,
            rows: Vec::new(),
            hunk_rows: Vec::new(),
            shape: Shape::default(),
            height: 0,
        }
    }

    /// The revision on this card, if a key can act on it.
    pub fn seen(&self) -> Option<Seen> {
        if let Some(view) = &self.card.memory {
            return Some(Seen {
                id: self.item.id().into_owned(),
                hash: view.sealed.seal.clone(),
            });
        }
        if let Some(view) = &self.card.task {
            return Some(Seen {
                id: self.item.id().into_owned(),
                hash: view.seal.clone(),
            });
        }
        let request = self
            .card
            .request
            .as_ref()
            .filter(|request| request.is_pending())?;
        Some(Seen {
            id: request.id.clone(),
            hash: request.hash.clone(),
        })
    }

    pub fn pending_payload(&self) -> Option<&Payload> {
        self.card
            .request
            .as_ref()
            .filter(|request| request.is_pending())
            .map(|request| &request.payload)
    }

    pub fn offers_hunks(&self) -> bool {
        matches!(self.pending_payload(), Some(Payload::SoulUpdate(_)))
            && self.card.obstacle.is_none()
            && (self.accepted.len() > 1 || self.accepted == [false])
    }

    pub fn text(&self, side: Side) -> &Text {
        if side == Side::Old {
            &self.old
        } else {
            &self.new
        }
    }

    pub fn hunks(&self) -> &[Hunk] {
        self.card.diff.as_ref().map_or(&[], |diff| &diff.hunks)
    }

    /// Columns for a line number.
    pub fn digits(&self) -> usize {
        self.old
            .lines
            .len()
            .max(self.new.lines.len())
            .max(100)
            .ilog10() as usize
            + 1
    }

    pub fn fit(&mut self, columns: usize, height: usize, wants_split: bool) {
        let context = if height >= FULL_CONTEXT_FROM_ROWS {
            CONTEXT
        } else {
            1
        };
        let shape = Shape {
            columns,
            split: wants_split
                && !self.old.lines.is_empty()
                && !self.new.lines.is_empty()
                && columns >= SPLIT_FROM_COLUMNS,
            context,
        };
        if std::mem::replace(&mut self.shape, shape) != shape {
            self.lay_out();
        }
        self.height = height;
        self.scroll = self.scroll.min(self.rows.len().saturating_sub(height));
    }

    /// The hunk marker follows, so that it is never on a hunk out of sight.
    pub fn scroll_by(&mut self, step: isize) {
        self.scroll = moved(
            self.scroll,
            step,
            self.rows.len().saturating_sub(self.height),
        );
        let hunk_at = |row: usize| {
            self.hunk_rows
                .partition_point(|start| *start <= row)
                .saturating_sub(1)
        };
        self.hunk = self.hunk.clamp(
            hunk_at(self.scroll),
            hunk_at(self.scroll + self.height.saturating_sub(1)),
        );
    }

    pub fn step_hunk(&mut self, step: isize) {
        self.hunk = moved(self.hunk, step, self.hunk_rows.len().saturating_sub(1));
        let Some(&start) = self.hunk_rows.get(self.hunk) else {
            return;
        };
        let end = self
            .hunk_rows
            .get(self.hunk + 1)
            .copied()
            .unwrap_or(self.rows.len());
        self.scroll = self.scroll.max(end.saturating_sub(self.height)).min(start);
    }

    pub fn toggle_hunk(&mut self) {
        self.step_hunk(0);
        if let Some(accepted) = self.accepted.get_mut(self.hunk) {
            *accepted = !*accepted;
        }
    }

    fn lay_out(&mut self) {
        let Shape { columns, split, .. } = self.shape;
        let mut rows = Vec::new();
        for (index, note) in self.card.notes.iter().enumerate() {
            let mut start = 0;
            for line in note.text.split('\n') {
                let pieces = wrap(line, columns.saturating_sub(note.prefix().len() + 1).max(2));
                rows.extend(pieces.into_iter().map(|piece| Row::Note {
                    index,
                    bytes: start + piece.start..start + piece.end,
                }));
                start += line.len() + 1;
            }
        }
        let above = self.card.notes_around_diff().0.len();
        let below = rows.split_off(
            rows.partition_point(|row| matches!(row, Row::Note { index, .. } if *index < above)),
        );
        let mut hunk_rows = Vec::new();
        if let Some(diff) = &self.card.diff {
            // A gutter is the number and " + "; halves have a rule between them.
            let room = if split { (columns - 1) / 2 } else { columns }
                .saturating_sub(self.digits() + 3)
                .max(2);
            let (mut heading, mut scanned) = (None, 0);
            for (index, hunk) in diff.hunks.iter().enumerate() {
                heading = (scanned..hunk.new.start)
                    .rfind(|&line| self.new.is_heading(line))
                    .or(heading);
                scanned = hunk.new.start;
                hunk_rows.push(rows.len());
                rows.push(Row::Hunk { index, heading });
                self.push_hunk(&mut rows, diff, index, room);
            }
        }
        rows.extend(below);
        (self.rows, self.hunk_rows) = (rows, hunk_rows);
    }

    fn push_hunk(&self, rows: &mut Vec<Row>, diff: &Diff, index: usize, room: usize) {
        let (Hunk { old, new }, (before, after)) =
            (&diff.hunks[index], diff.context(index, self.shape.context));
        let pieces = |side, line: Option<usize>, hunk| -> Vec<Piece> {
            let Some(line) = line else { return Vec::new() };
            wrap(&self.text(side).lines[line], room)
                .into_iter()
                .map(|bytes| Piece {
                    side,
                    line,
                    bytes,
                    hunk,
                })
                .collect()
        };
        let runs = [
            (
                old.start - before..old.start,
                new.start - before..new.start,
                None,
            ),
            (old.clone(), new.clone(), Some(index)),
            (old.end..old.end + after, new.end..new.end + after, None),
        ];
        for (mut old, mut new, hunk) in runs {
            if self.shape.split {
                for _ in 0..old.len().max(new.len()) {
                    let (left, right) = (
                        pieces(Side::Old, old.next(), hunk),
                        pieces(Side::New, new.next(), hunk),
                    );
                    rows.extend(
                        (0..left.len().max(right.len()))
                            .map(|row| Row::Split(left.get(row).cloned(), right.get(row).cloned())),
                    );
                }
            } else {
                let removed = old
                    .filter(|_| hunk.is_some())
                    .flat_map(|line| pieces(Side::Old, Some(line), hunk));
                rows.extend(
                    removed
                        .chain(new.flat_map(|line| pieces(Side::New, Some(line), hunk)))
                        .map(Row::Unified),
                );
            }
        }
        for (side, lines) in [
            (Side::Old, &diff.old[old.clone()]),
            (Side::New, &diff.new[new.clone()]),
        ] {
            rows.extend(
                lines
                    .last()
                    .is_some_and(|line| !line.ends_with('\n'))
                    .then_some(Row::NoFinalNewline(side)),
            );
        }
    }
}

fn changed_lines(card: &Card) -> impl Iterator<Item = (&[String], &[String])> {
    card.diff.iter().flat_map(|diff| {
        diff.hunks
            .iter()
            .map(|hunk| (&diff.old[hunk.old.clone()], &diff.new[hunk.new.clone()]))
    })
}

impl Text {
    fn new(lines: &[String]) -> Self {
        let lines: Vec<String> = lines
            .iter()
            .map(|line| escape::line(line.trim_end_matches('\n')).into_owned())
            .collect();
        let is_fence = |line: &str| {
            ["```", "~~~"]
                .iter()
                .any(|fence| line.trim_start().starts_with(fence))
        };
        let marks: Vec<usize> = (0..lines.len())
            .filter(|&line| is_fence(&lines[line]))
            .collect();
        let fence = |pair: &[usize]| {
            let language = lines[pair[0]].trim_matches(['`', '~', ' ']).to_owned();
            (
                pair[0] + 1..pair.get(1).copied().unwrap_or(lines.len()),
                language,
            )
        };
        Self {
            fences: marks.chunks(2).map(fence).collect(),
            lines,
        }
    }

    /// The language of the code fence that a line is in.
    pub fn fence_at(&self, line: usize) -> Option<&str> {
        let (lines, language) = self
            .fences
            .get(self.fences.partition_point(|(lines, _)| lines.end <= line))?;
        lines.contains(&line).then_some(language)
    }

    fn is_heading(&self, line: usize) -> bool {
        self.lines[line].starts_with('#') && self.fence_at(line).is_none()
    }
}
