//! Keeps the inbox's requests, and reads only those that have changed.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use crate::base::model::{Request, Timestamp};
use crate::base::text::redact::Redactor;
use crate::store::{RequestFilter, Store};

pub const HISTORY_ROWS: u32 = 500;

#[derive(Default)]
pub struct RequestsReader {
    clock: Option<i64>,
    redactor: Redactor,
    /// Oldest first.
    pending: Vec<Arc<Request>>,
    /// Newest first.
    pub decided: Vec<Arc<Request>>,
}

impl RequestsReader {
    /// Summaries are masked again, since a secret may have been stored after they were.
    pub fn read_on(&mut self, store: &Store, redactor: &Redactor) -> Result<()> {
        let read = |listing| -> Result<Vec<_>> {
            let masked = |request: Request| {
                Arc::new(Request {
                    summary: redactor.mask(&request.summary).into_inner(),
                    ..request
                })
            };
            Ok(store.requests(listing)?.into_iter().map(masked).collect())
        };
        let clock = store.requests_version()?;
        match self
            .clock
            .filter(|known| self.redactor == *redactor && clock - known < HISTORY_ROWS.into())
        {
            Some(known) if known == clock => {}
            Some(known) => self.merge(read(RequestFilter::ChangedAfter(known))?),
            None => {
                (self.pending, self.decided) = (
                    read(RequestFilter::Pending)?,
                    read(RequestFilter::Decided(HISTORY_ROWS))?,
                )
            }
        }
        (self.clock, self.redactor) = (Some(clock), redactor.clone());
        Ok(())
    }

    /// What blocks an agent first.
    pub fn waiting(&self) -> Vec<Arc<Request>> {
        let (mut waiting, now) = (self.pending.clone(), Timestamp::now());
        waiting.sort_by_key(|request| request.inbox_order(now));
        waiting
    }

    fn merge(&mut self, changed: Vec<Arc<Request>>) {
        let mut by_id: HashMap<_, _> = changed
            .iter()
            .map(|request| (request.id.as_str(), request))
            .collect();
        self.decided
            .retain(|old| !by_id.contains_key(old.id.as_str()));
        self.decided.splice(
            ..0,
            changed
                .iter()
                .rev()
                .filter(|request| !request.is_pending())
                .cloned(),
        );
        self.decided
            .sort_by_key(|request| std::cmp::Reverse(request.decided_at));
        self.decided.truncate(HISTORY_ROWS as usize);
        for old in &mut self.pending {
            by_id
                .remove(old.id.as_str())
                .into_iter()
                .for_each(|new| *old = Arc::clone(new));
        }
        self.pending.extend(
            changed
                .iter()
                .filter(|request| by_id.contains_key(request.id.as_str()))
                .cloned(),
        );
        self.pending.retain(|request| request.is_pending());
    }
}
