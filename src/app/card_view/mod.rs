//! The card on the screen: its rows, its scrolling and the hunks that the owner has ticked.

pub mod diff_text;
pub mod rows;
pub mod unseen;

use ratatui::layout::Rect;

use self::diff_text::{DiffSide, DiffText, FileText};
use self::rows::{CardRows, RowOptions};
use self::unseen::{CardText, identify_notes};
use super::layout::PaneArea as _;
use super::list::step_within;
use super::panels::PanelItem;
use super::sight::SeenText;
use crate::base::model::{Payload, Request, Sha256Hash};
use crate::base::text::diff::{CONTEXT_LINES, Hunk};
use crate::domain::review::{Card, FileDiff};

const SIDE_BY_SIDE_FROM_COLUMNS: usize = 100;
/// In a pane with fewer rows, the full context would push the change itself out of sight.
const FULL_CONTEXT_FROM_ROWS: usize = 16;
const MIN_LINE_NUMBER_DIGITS: usize = 3;

/// A request, a memory or a task, at the revision that the owner was shown.
#[derive(Clone, Debug, PartialEq)]
pub struct ShownRevision {
    pub id: String,
    pub hash: Sha256Hash,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DiffStyle {
    /// Side by side where there is room, and unified elsewhere.
    #[default]
    SideBySide,
    Unified,
}

pub struct CardView {
    /// The row of the list, as it was when the card was read.
    pub item: PanelItem,
    pub card: Card,
    /// One for each of the card's diffs.
    pub files: Vec<FileText>,
    /// The hunks of all the diffs, in order.
    hunks: Vec<Hunk>,
    /// One flag for each hunk. An approval applies the hunks that are ticked.
    pub ticked_hunks: Vec<bool>,
    /// The hunk that the marker is on.
    pub current_hunk: usize,
    /// The index of the first row on the screen.
    pub scroll: usize,
    height: usize,
    /// These are made again only when `row_options` changes, so a frame costs only what it shows.
    pub rows: CardRows,
    row_options: RowOptions,
    /// What has been drawn of this revision.
    seen: SeenText<CardText>,
    /// One for each of the card's notes.
    note_identities: Vec<Option<CardText>>,
}

impl CardView {
    /// `previous` is the view that this one replaces. If it showed the same row, the owner's place
    /// and ticks are carried over.
    pub fn new(item: PanelItem, card: Card, previous: Option<Self>) -> Self {
        let hunks = card.diffs.iter().flat_map(|file| file.diff.hunks.clone());
        let hunks: Vec<Hunk> = hunks.collect();
        let mut view = Self {
            item,
            files: card.diffs.iter().map(FileText::new).collect(),
            note_identities: identify_notes(&card),
            seen: SeenText::default(),
            card,
            ticked_hunks: vec![true; hunks.len()],
            hunks,
            current_hunk: 0,
            scroll: 0,
            height: 0,
            rows: CardRows::default(),
            row_options: RowOptions::default(),
        };
        if let Some(previous) = previous
            && previous.item.is_same_row(&view.item)
        {
            view.carry_over(previous);
        }
        view
    }

    fn carry_over(&mut self, previous: Self) {
        let is_same_revision = previous.request_hash() == self.request_hash()
            && previous.ticked_hunks.len() == self.ticked_hunks.len();
        if is_same_revision {
            self.ticked_hunks = previous.ticked_hunks;
            self.current_hunk = previous.current_hunk;
            self.scroll = previous.scroll;
            self.seen = previous.seen;
            return;
        }
        // In a new revision the hunks may have moved, so they are recognised by their lines.
        let mut left_out = Vec::new();
        for (lines, &is_ticked) in hunk_lines(&previous.card).zip(&previous.ticked_hunks) {
            if !is_ticked {
                left_out.push(lines);
            }
        }
        self.ticked_hunks = hunk_lines(&self.card)
            .map(|lines| !left_out.contains(&lines))
            .collect();
    }

    fn request_hash(&self) -> Option<&Sha256Hash> {
        self.card.request.as_ref().map(|request| &request.hash)
    }

    /// The revision on this card, if it is something that a key can decide.
    pub fn revision(&self) -> Option<ShownRevision> {
        let hash = if let Some(memory) = &self.card.memory {
            &memory.sealed.seal
        } else if let Some(group) = &self.card.memory_group {
            &group.seal
        } else if let Some(task) = &self.card.task {
            &task.seal
        } else {
            &self.pending_request()?.hash
        };
        Some(ShownRevision {
            id: self.item.inner().id().into_owned(),
            hash: hash.clone(),
        })
    }

    fn pending_request(&self) -> Option<&Request> {
        let request = self.card.request.as_ref()?;
        request.is_pending().then_some(request)
    }

    pub fn pending_payload(&self) -> Option<&Payload> {
        Some(&self.pending_request()?.payload)
    }

    /// Whether the owner can tick and untick hunks.
    pub fn offers_hunks(&self) -> bool {
        let is_proposal = matches!(self.pending_payload(), Some(Payload::SoulUpdate(_)));
        // A single hunk that was unticked in an earlier revision must be possible to tick again.
        let has_choice = self.ticked_hunks.len() > 1 || self.ticked_hunks == [false];
        is_proposal && self.card.approval_blocker.is_none() && has_choice
    }

    pub fn text(&self, file: usize, side: DiffSide) -> &DiffText {
        self.files[file].side(side)
    }

    pub fn hunks(&self) -> &[Hunk] {
        &self.hunks
    }

    /// How many columns a line number takes.
    pub fn line_number_digits(&self) -> usize {
        let line_count = self.files.iter().map(FileText::line_count).max();
        let digits = line_count.unwrap_or_default().max(1).ilog10() as usize + 1;
        digits.max(MIN_LINE_NUMBER_DIGITS)
    }

    /// Lays the card out for `pane`, unless it is laid out that way already.
    pub fn fit(&mut self, pane: Rect, style: DiffStyle) {
        let columns = pane.inner_width();
        self.height = pane.inner_height();
        let has_two_sides = self.files.iter().any(FileText::has_two_sides);
        let options = RowOptions {
            columns,
            is_side_by_side: style == DiffStyle::SideBySide
                && has_two_sides
                && columns >= SIDE_BY_SIDE_FROM_COLUMNS,
            context_lines: if self.height >= FULL_CONTEXT_FROM_ROWS {
                CONTEXT_LINES
            } else {
                1
            },
        };
        if options != self.row_options {
            self.row_options = options;
            self.rows = CardRows::of(self, options);
        }
        self.scroll = self.scroll.min(self.max_scroll());
    }

    fn max_scroll(&self) -> usize {
        self.rows.all.len().saturating_sub(self.height)
    }

    /// Scrolls the card. The marker follows, so that it is never on a hunk that is out of sight.
    pub fn scroll_by(&mut self, step: isize) {
        self.scroll = step_within(self.scroll, step, self.max_scroll());
        let last_row = self.scroll + self.height.saturating_sub(1);
        let first_hunk = self.rows.hunk_at(self.scroll);
        let last_hunk = self.rows.hunk_at(last_row);
        self.current_hunk = self.current_hunk.clamp(first_hunk, last_hunk);
    }

    pub fn move_hunk_marker(&mut self, step: isize) {
        let last_hunk = self.hunks().len().saturating_sub(1);
        self.current_hunk = step_within(self.current_hunk, step, last_hunk);
        self.scroll_to_current_hunk();
    }

    pub fn toggle_current_hunk(&mut self) {
        self.scroll_to_current_hunk();
        if let Some(is_ticked) = self.ticked_hunks.get_mut(self.current_hunk) {
            *is_ticked = !*is_ticked;
        }
    }

    /// Shows all of the hunk, or its start if it is taller than the pane.
    fn scroll_to_current_hunk(&mut self) {
        if let Some(rows) = self.rows.of_hunk(self.current_hunk) {
            let shows_end = rows.end.saturating_sub(self.height);
            self.scroll = self.scroll.max(shows_end).min(rows.start);
        }
    }
}

/// The removed and the added lines of each hunk.
fn hunk_lines(card: &Card) -> impl Iterator<Item = (&[String], &[String])> {
    card.diffs.iter().flat_map(|FileDiff { diff, .. }| {
        diff.hunks
            .iter()
            .map(|hunk| (&diff.old[hunk.old.clone()], &diff.new[hunk.new.clone()]))
    })
}
