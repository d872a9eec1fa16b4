//! The search of the whole log that a filter with terms asks for. Another thread carries it out.

use crate::domain::review::audit::{AuditQuery, FoundRows};

#[derive(Clone, Debug, PartialEq)]
pub struct SearchRequest {
    /// Counts up, so that the answer to an earlier request can be told from the wanted one.
    pub number: u64,
    pub query: AuditQuery,
}

pub struct SearchAnswer {
    pub number: u64,
    /// The error says why there is nothing to show.
    pub found: Result<FoundRows, String>,
}

/// A search, and the latest answer to it.
pub struct PaneSearch {
    /// `None` if the filter could not be read.
    query: Option<AuditQuery>,
    /// `None` until the first answer comes.
    pub found: Option<Result<FoundRows, String>>,
    /// The number of the request that is under way.
    awaited: Option<u64>,
    /// Whether the log has to be searched, or searched again.
    is_due: bool,
}

impl PaneSearch {
    pub fn new(query: AuditQuery) -> Self {
        Self {
            query: Some(query),
            found: None,
            awaited: None,
            is_due: true,
        }
    }

    pub fn refused(explanation: String) -> Self {
        Self {
            query: None,
            found: Some(Err(explanation)),
            awaited: None,
            is_due: false,
        }
    }

    pub fn note_new_lines(&mut self) {
        self.is_due = true;
    }

    /// Asks only when no request is under way, so that a busy log cannot starve a slow search.
    pub fn next_request(&mut self, number: u64) -> Option<SearchRequest> {
        if !self.is_due || self.awaited.is_some() {
            return None;
        }
        let query = self.query.clone()?;
        self.is_due = false;
        self.awaited = Some(number);
        Some(SearchRequest { number, query })
    }

    /// Drops an answer that is to another filter's request.
    pub fn accept(&mut self, answer: SearchAnswer) {
        if self.awaited == Some(answer.number) {
            self.awaited = None;
            self.found = Some(answer.found);
        }
    }
}
