//! The audit pane: the tail of the audit log, either following it or paused on an entry.

pub mod keys;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use crate::app::event::ReadRequest;
use crate::app::list::{ListPosition, step_within};
use crate::domain::review::{TextFilter, summarize_entry};
use crate::store::audit::{AuditBatch, AuditEntry};

const MAX_ROWS: usize = 5000;

pub struct AuditRow {
    pub entry: AuditEntry,
    pub summary: String,
    passes_filter: bool,
}

#[derive(Default)]
pub struct AuditPane {
    rows: VecDeque<AuditRow>,
    query: String,
    /// How many rows pass the filter. The indexes below count in those rows.
    pub matching_count: usize,
    /// The row that the pane is paused on. None while it follows the log.
    pub paused_at: Option<usize>,
    /// The first row on the screen.
    pub top: usize,
    /// How many rows have arrived since the pause.
    pub unseen_count: usize,
    pub malformed_count: usize,
}

impl AuditPane {
    pub fn matching(&self) -> impl Iterator<Item = &AuditRow> {
        self.rows.iter().filter(|row| row.passes_filter)
    }

    /// What the pane needs to have read from the home. This runs after every event.
    pub fn next_read(&mut self) -> Option<ReadRequest> {
        None
    }

    /// What the copy key takes.
    pub fn text_to_copy(&self) -> Option<String> {
        let row = self.matching().nth(self.selected()?)?;
        Some(row.summary.clone())
    }

    pub fn total_count(&self) -> usize {
        self.rows.len()
    }

    /// While the pane follows the log, the last row is the selected one.
    pub fn selected(&self) -> Option<usize> {
        self.paused_at.or(self.matching_count.checked_sub(1))
    }

    pub fn append(&mut self, batch: AuditBatch) {
        let filter = TextFilter::new(&self.query);
        self.malformed_count += batch.malformed;
        for entry in batch.entries {
            let passes_filter = filter.matches_entry(&entry);
            self.rows.push_back(AuditRow {
                summary: summarize_entry(&entry),
                entry,
                passes_filter,
            });
            if passes_filter {
                self.matching_count += 1;
                if self.paused_at.is_some() {
                    self.unseen_count += 1;
                }
            }
            if self.rows.len() > MAX_ROWS {
                self.drop_oldest();
            }
        }
    }

    /// The view and the cursor stay on their entries.
    fn drop_oldest(&mut self) {
        if self.rows.pop_front().is_some_and(|row| row.passes_filter) {
            self.matching_count -= 1;
            self.top = self.top.saturating_sub(1);
            self.paused_at = self.paused_at.map(|index| index.saturating_sub(1));
        }
    }

    pub fn filter_query(&self) -> &str {
        &self.query
    }

    pub fn set_filter_query(&mut self, query: &str) {
        query.clone_into(&mut self.query);
        let filter = TextFilter::new(query);
        for row in &mut self.rows {
            row.passes_filter = filter.matches_entry(&row.entry);
        }
        self.matching_count = self.matching().count();
        self.follow();
    }

    /// Moving up pauses the pane, and moving down to the end makes it follow again.
    pub fn move_cursor(&mut self, step: isize) {
        let Some(selected) = self.selected() else {
            return;
        };
        let last = self.matching_count.saturating_sub(1);
        let target = step_within(selected, step, last);
        if target == last && step > 0 {
            self.follow();
        } else {
            self.paused_at = Some(target);
        }
    }

    /// Moves the view along with the cursor, as a mouse wheel should.
    pub fn scroll_by(&mut self, step: isize) {
        self.top = self.top.saturating_add_signed(step);
        self.move_cursor(step);
    }

    fn follow(&mut self) {
        self.paused_at = None;
        self.unseen_count = 0;
    }

    pub fn scroll_into_view(&mut self, height: usize) {
        let mut position = ListPosition {
            selected: self.selected().unwrap_or(0),
            top: self.top,
            length: self.matching_count,
        };
        position.scroll_into_view(height);
        self.top = position.top;
    }
}
