//! Reads the audit log for its pane: follows the tail, and searches on a thread of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::{Context as _, Result};

use crate::app::event::ConsoleEvent;
use crate::app::panels::audit::{AuditNews, SearchAnswer, SearchRequest};
use crate::app::runtime::EventSender;
use crate::base::config::secrets;
use crate::domain::context::Context;
use crate::domain::review::audit::{AuditQuery, AuditSearch, FoundRows, KnownSessions};
use crate::store::audit::{AuditEntry, AuditFollower};
use crate::store::{DatabaseFile, Store};

/// How many of the entries that are in the audit log already are shown.
const INITIAL_ENTRIES: usize = 500;
const MAX_FOUND_ROWS: usize = 1000;

#[derive(Default)]
pub struct AuditReader {
    follower: Option<AuditFollower>,
    sessions: KnownSessions,
    /// The way to the search thread, once there is one. The thread ends when this is dropped.
    requests: Option<Sender<SearchRequest>>,
    /// The number of the latest request. A search for any other gives up.
    latest_request: Arc<AtomicU64>,
}

impl AuditReader {
    /// Returns what has changed since the last call, if anything has.
    pub fn poll(&mut self, context: &Context) -> Result<Option<AuditNews>> {
        let mut have_sessions_changed = self.sessions.drop_ended_turns(&context.store)?;
        let mut batch = match &mut self.follower {
            Some(follower) => follower.poll()?,
            None => {
                let (follower, tail) = context.store.follow_audit_log(INITIAL_ENTRIES)?;
                self.follower = Some(follower);
                tail
            }
        };
        if !batch.entries.is_empty() {
            // A secret may have been stored after the entries were written.
            let redactor = context.redactor()?;
            let entries = batch.entries.into_iter();
            batch.entries = entries.map(|entry| entry.masked(&redactor)).collect();
            let ids = batch
                .entries
                .iter()
                .filter_map(AuditEntry::session_concerned);
            have_sessions_changed |= self.sessions.read(&context.store, &redactor, ids)?;
        }
        let has_news = have_sessions_changed || !batch.entries.is_empty() || batch.malformed > 0;
        let sessions = have_sessions_changed.then(|| self.sessions.clone());
        Ok(has_news.then_some(AuditNews::Tail { batch, sessions }))
    }

    /// Hands a search to the thread, which sends the answer to `events`.
    pub fn search(&mut self, request: SearchRequest, file: &DatabaseFile, events: &EventSender) {
        let number = request.number;
        self.latest_request.store(number, Ordering::Relaxed);
        if let Err(error) = self.hand_over(request, file, events) {
            send_answer(events, number, Err(format!("{error:#}")));
        }
    }

    fn hand_over(
        &mut self,
        request: SearchRequest,
        file: &DatabaseFile,
        events: &EventSender,
    ) -> Result<()> {
        let requests = match &self.requests {
            Some(requests) => requests,
            None => {
                let (sender, receiver) = mpsc::channel();
                let searcher = SearchThread {
                    store: Store::reopen(file)?,
                    events: events.clone(),
                    latest_request: Arc::clone(&self.latest_request),
                };
                thread::Builder::new()
                    .name("audit search".to_owned())
                    .spawn(move || searcher.run(receiver))
                    .context("cannot start a thread for the search")?;
                self.requests.insert(sender)
            }
        };
        requests.send(request).context("the search has stopped")
    }
}

struct SearchThread {
    store: Store,
    events: EventSender,
    latest_request: Arc<AtomicU64>,
}

impl SearchThread {
    fn run(self, requests: Receiver<SearchRequest>) {
        for request in requests {
            let is_stale = || self.latest_request.load(Ordering::Relaxed) != request.number;
            if is_stale() {
                continue;
            }
            let found = self.find(&request.query, &is_stale);
            if !is_stale() {
                let found = found.map_err(|error| self.explain(&error));
                send_answer(&self.events, request.number, found);
            }
        }
    }

    fn find(&self, query: &AuditQuery, is_stale: &dyn Fn() -> bool) -> Result<FoundRows> {
        let include_rotated = true;
        AuditSearch::start(&self.store, query, include_rotated)?.last_rows(MAX_FOUND_ROWS, is_stale)
    }

    /// An error may quote ids from the log, so it is masked.
    fn explain(&self, error: &anyhow::Error) -> String {
        match secrets::redactor(self.store.home()) {
            Ok(redactor) => redactor.mask(&format!("{error:#}")).into_inner(),
            Err(error) => format!("{error:#}"),
        }
    }
}

fn send_answer(events: &EventSender, number: u64, found: Result<FoundRows, String>) {
    let answer = Box::new(SearchAnswer { number, found });
    events.send(ConsoleEvent::AuditEntries(AuditNews::Found(answer)));
}
