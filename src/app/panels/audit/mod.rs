//! The tail of the audit log: following, or paused on an entry.

use std::collections::VecDeque;

use super::layout::{moved, scrolled_to};
use crate::domain::review::{TextFilter, summarize_entry};
use crate::store::audit::{AuditBatch, AuditEntry};

const KEPT: usize = 5000;

pub struct AuditRow {
    pub entry: AuditEntry,
    pub gist: String,
    matches: bool,
}

#[derive(Default)]
pub struct AuditPane {
    rows: VecDeque<AuditRow>,
    pub query: String,
    pub matching: usize,
    /// An index among the matching rows. None while following.
    pub cursor: Option<usize>,
    pub top: usize,
    /// Arrivals since the pause.
    pub unseen: usize,
    pub malformed: usize,
}

impl AuditPane {
    pub fn visible(&self) -> impl Iterator<Item = &AuditRow> {
        self.rows.iter().filter(|row| row.matches)
    }

    pub fn total(&self) -> usize {
        self.rows.len()
    }

    pub fn selected(&self) -> Option<usize> {
        self.cursor.or(self.matching.checked_sub(1))
    }

    pub fn extend(&mut self, lines: AuditBatch) {
        let filter = TextFilter::new(&self.query);
        self.malformed += lines.malformed;
        for entry in lines.entries {
            let matches = filter.passes_entry(&entry);
            self.rows.push_back(AuditRow {
                gist: summarize_entry(&entry),
                entry,
                matches,
            });
            self.matching += usize::from(matches);
            self.unseen += usize::from(matches && self.cursor.is_some());
            if self.rows.len() > KEPT
                && self.rows.pop_front().is_some_and(|dropped| dropped.matches)
            {
                self.matching -= 1;
                self.top = self.top.saturating_sub(1);
                self.cursor = self.cursor.map(|cursor| cursor.saturating_sub(1));
            }
        }
    }

    pub fn set_query(&mut self, query: &str) {
        query.clone_into(&mut self.query);
        let filter = TextFilter::new(query);
        self.rows
            .iter_mut()
            .for_each(|row| row.matches = filter.passes_entry(&row.entry));
        self.matching = self.visible().count();
        self.follow();
    }

    /// Moving up pauses, and reaching the end follows again.
    pub fn step(&mut self, step: isize) {
        let Some(selected) = self.selected() else {
            return;
        };
        let last = self.matching.saturating_sub(1);
        self.cursor = Some(moved(selected, step, last));
        if self.cursor == Some(last) && step > 0 {
            self.follow();
        }
    }

    /// Moves the view rather than the cursor, as a wheel should.
    pub fn scroll(&mut self, step: isize) {
        self.top = self.top.saturating_add_signed(step);
        self.step(step);
    }

    pub fn follow(&mut self) {
        (self.cursor, self.unseen) = (None, 0);
    }

    pub fn fit(&mut self, height: usize) {
        self.top = scrolled_to(
            self.selected().unwrap_or(0),
            self.top,
            height,
            self.matching,
        );
    }
}
