//! The summary that opens before marked requests are decided: its rows, and which have been drawn.
//!
//! It does not change once it is read, so that the answer goes to exactly what it shows.

use std::ops::Range;

use ratatui::layout::Rect;

use super::summary_text::{SummaryLine, SummaryQuery, SummaryText};
use crate::app::card_view::ShownRevision;
use crate::app::layout::{PaneArea as _, text_columns};
use crate::app::list::step_within;
use crate::app::sight::SeenText;
use crate::base::model::Sha256Hash;
use crate::base::text::wrap::{width, wrap};
use crate::owner::BulkAnswer;

/// What is drawn before a request's content.
pub const QUOTE_BAR: &str = "│ ";

pub struct MarkSummary {
    query: SummaryQuery,
    /// None while it is being read.
    text: Option<SummaryText>,
    /// Each row is some bytes of the line with this index.
    rows: Vec<(usize, Range<usize>)>,
    /// The width for which `rows` were made.
    columns: Option<usize>,
    height: usize,
    pub scroll: usize,
    seen: SeenText<usize>,
}

impl MarkSummary {
    pub(super) fn new(query: SummaryQuery) -> Self {
        Self {
            query,
            text: None,
            rows: Vec::new(),
            columns: None,
            height: 0,
            scroll: 0,
            seen: SeenText::default(),
        }
    }

    /// Takes the reader's answer, unless that was meant for a summary that has been closed.
    pub(super) fn take_text(&mut self, query: &SummaryQuery, text: SummaryText) {
        if self.text.is_none() && self.query == *query {
            self.text = Some(text);
            self.columns = None;
        }
    }

    pub fn answer(&self) -> &BulkAnswer {
        &self.query.answer
    }

    pub fn marked_count(&self) -> usize {
        self.query.listed.len() + self.query.hidden.len()
    }

    /// What the answer would go to. None while the summary is being read.
    pub fn covered(&self) -> Option<&[ShownRevision]> {
        Some(&self.text.as_ref()?.covered)
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// The rows in the pane, each with the line that it is a part of.
    pub fn visible_rows(&self) -> impl Iterator<Item = (&SummaryLine, &str)> {
        let lines = self.lines();
        let rows = self.rows.iter().skip(self.scroll).take(self.height);
        rows.map(|(index, bytes)| (&lines[*index], &lines[*index].text[bytes.clone()]))
    }

    fn lines(&self) -> &[SummaryLine] {
        self.text.as_ref().map_or(&[], |text| &text.lines)
    }

    pub(in crate::app) fn fit(&mut self, pane: Rect) {
        let columns = pane.inner_width();
        self.height = pane.inner_height();
        if self.columns.replace(columns) != Some(columns) {
            let mut rows = Vec::new();
            for (index, line) in self.lines().iter().enumerate() {
                let indent = if line.is_quoted { width(QUOTE_BAR) } else { 0 };
                let pieces = wrap(&line.text, text_columns(columns.saturating_sub(indent)));
                rows.extend(pieces.into_iter().map(|bytes| (index, bytes)));
            }
            self.rows = rows;
        }
        self.scroll_by(0);
    }

    pub(in crate::app) fn scroll_by(&mut self, step: isize) {
        let last_page = self.rows.len().saturating_sub(self.height);
        self.scroll = step_within(self.scroll, step, last_page);
    }

    /// Records that a frame has shown this many rows from the top of the pane.
    pub(in crate::app) fn note_drawn(&mut self, row_count: usize) {
        for (line, bytes) in self.rows.iter().skip(self.scroll).take(row_count) {
            self.seen.add(*line, bytes.clone());
        }
    }

    pub fn first_unseen_row(&self) -> Option<usize> {
        let mut rows = self.rows.iter();
        rows.position(|(line, bytes)| !self.seen.covers(line, bytes))
    }

    /// To the type-ahead guard, the summary is a card that appears when its last part is drawn.
    pub(in crate::app) fn revision_once_seen(&self) -> Option<ShownRevision> {
        let is_seen = !self.rows.is_empty() && self.first_unseen_row().is_none();
        is_seen.then(|| ShownRevision {
            id: "summary".to_owned(),
            hash: Sha256Hash::of(""),
        })
    }
}
