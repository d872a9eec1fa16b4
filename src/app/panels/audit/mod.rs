//! The audit pane: the tail of the audit log, or what a search of all of it has found. It either
//! follows the log or is paused on a row.

pub mod keys;
mod search;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use self::search::PaneSearch;
pub use self::search::{SearchAnswer, SearchRequest};
use crate::app::event::ReadRequest;
use crate::app::list::{ListPosition, step_within};
use crate::domain::review::TextFilter;
use crate::domain::review::audit::{
    AuditQuery, FoundRows, KnownSessions, LogRow, LogRows, searchable_text,
};
use crate::store::audit::AuditBatch;

const MAX_ROWS: usize = 5000;

/// What the threads that read the log tell the pane.
pub enum AuditNews {
    /// The log has new entries, or something has changed for the sessions that it names.
    Tail {
        batch: AuditBatch,
        sessions: Option<KnownSessions>,
    },
    Found(Box<SearchAnswer>),
}

#[derive(Default)]
pub struct AuditPane {
    tail: LogRows,
    tail_sessions: KnownSessions,
    /// How many entries the tail has had. It gives each its position.
    entry_count: u64,
    /// The filter, as it was typed.
    query: String,
    /// The filter's words, unless a search looks for them.
    words: TextFilter,
    /// The positions of the tail's rows that lack those words.
    hidden: HashSet<u64>,
    search: Option<PaneSearch>,
    request_count: u64,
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
    pub fn matching(&self) -> impl Iterator<Item = &LogRow> {
        let is_tail = self.search.is_none();
        let rows = self.found().map(|found| &found.rows);
        let rows = rows.or(is_tail.then_some(&self.tail));
        let rows = rows.into_iter().flat_map(LogRows::iter);
        rows.filter(|row| !self.hidden.contains(&row.position))
    }

    /// What is known about the sessions of the rows that are shown.
    pub fn sessions(&self) -> &KnownSessions {
        self.found().map_or(&self.tail_sessions, |it| &it.sessions)
    }

    /// Whether the filter has terms, so that the rows come from the whole log.
    pub fn is_searching(&self) -> bool {
        self.search.is_some()
    }

    pub fn found(&self) -> Option<&FoundRows> {
        self.search.as_ref()?.found.as_ref()?.as_ref().ok()
    }

    /// What is wrong with the filter, or why the search has failed.
    pub fn search_problem(&self) -> Option<&str> {
        let found = self.search.as_ref()?.found.as_ref()?;
        found.as_ref().err().map(String::as_str)
    }

    /// What the pane needs to have read from the home. This runs after every event.
    pub fn next_read(&mut self) -> Option<ReadRequest> {
        let request = self.search.as_mut()?.next_request(self.request_count + 1)?;
        self.request_count = request.number;
        Some(ReadRequest::AuditSearch(Box::new(request)))
    }

    /// What the copy key takes.
    pub fn text_to_copy(&self) -> Option<String> {
        self.selected_row()?.text_to_copy().map(str::to_owned)
    }

    /// How many rows the tail has, whether they pass the filter or not.
    pub fn total_count(&self) -> usize {
        self.tail.count()
    }

    /// While the pane follows the log, the last row is the selected one.
    pub fn selected(&self) -> Option<usize> {
        self.paused_at.or(self.matching_count.checked_sub(1))
    }

    fn selected_row(&self) -> Option<&LogRow> {
        self.matching().nth(self.selected()?)
    }

    /// Takes in what was read. The view and the cursor stay on their rows.
    pub fn append(&mut self, news: AuditNews) {
        let position_at = |index| self.matching().nth(index).map(|row| row.position);
        let paused_on = self.paused_at.and_then(position_at);
        let top_row = position_at(self.top);
        let last_row = self.matching_count.checked_sub(1).and_then(position_at);
        match (news, &mut self.search) {
            (AuditNews::Tail { batch, sessions }, _) => self.add_to_tail(batch, sessions),
            (AuditNews::Found(answer), Some(search)) => search.accept(*answer),
            (AuditNews::Found(_), None) => {}
        }

        let positions: Vec<u64> = self.matching().map(|row| row.position).collect();
        let index_of = |position| positions.partition_point(|it| *it < position);
        self.matching_count = positions.len();
        self.top = top_row.map_or(0, index_of);
        match paused_on.zip(positions.len().checked_sub(1)) {
            Some((position, last)) => {
                self.paused_at = Some(index_of(position).min(last));
                self.unseen_count += positions.iter().filter(|it| Some(**it) > last_row).count();
            }
            None => self.follow(),
        }
    }

    fn add_to_tail(&mut self, batch: AuditBatch, sessions: Option<KnownSessions>) {
        self.malformed_count += batch.malformed;
        if let Some(sessions) = sessions {
            self.tail_sessions = sessions;
        }
        for entry in batch.entries {
            self.entry_count += 1;
            let row = self.tail.add(self.entry_count, entry);
            if has_words(row, &self.words) {
                self.hidden.remove(&row.position);
            } else {
                self.hidden.insert(row.position);
            }
            if self.tail.count() > MAX_ROWS
                && let Some(oldest) = self.tail.remove_oldest()
            {
                self.hidden.remove(&oldest.position);
            }
        }
        if let Some(search) = &mut self.search {
            search.note_new_lines();
        }
    }

    pub fn filter_query(&self) -> &str {
        &self.query
    }

    pub fn set_filter_query(&mut self, filter: &str) {
        if filter != self.query {
            filter.clone_into(&mut self.query);
            self.apply_filter();
        }
        self.follow();
    }

    /// Words alone narrow the tail at once. A term takes a search.
    fn apply_filter(&mut self) {
        self.words = TextFilter::default();
        self.search = match AuditQuery::parse(&self.query) {
            Ok(query) if query.has_scope() || query.only_failures => Some(PaneSearch::new(query)),
            Ok(query) => {
                self.words = TextFilter::new(&query.words);
                None
            }
            Err(error) => Some(PaneSearch::refused(error.to_string())),
        };
        let hidden = self.tail.iter().filter(|row| !has_words(row, &self.words));
        self.hidden = hidden.map(|row| row.position).collect();
        self.matching_count = self.matching().count();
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

fn has_words(row: &LogRow, words: &TextFilter) -> bool {
    words.matches(|| {
        let texts: Vec<String> = row.entries.iter().map(searchable_text).collect();
        texts.join(" ")
    })
}
