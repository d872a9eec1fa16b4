//! Reads the data of the Inbox panel. It keeps the requests, and reads only those that changed.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::origin::{RequestRow, SessionPlace};
use super::summary_text::{SummaryQuery, SummaryText};
use crate::app::event::ConsoleEvent;
use crate::app::loader::{Loader, Refresh};
use crate::app::panels::PanelData;
use crate::app::runtime::EventSender;
use crate::base::model::{FileChange, Request, RequestStatus};
use crate::base::text::redact::Redactor;
use crate::domain::context::Context;
use crate::store::{RequestFilter, Store};

/// How many decided requests and how many changes are listed.
const HISTORY_ROWS: u32 = 500;

pub enum InboxUpdate {
    Lists(InboxData),
    Summary(SummaryQuery, SummaryText),
}

#[derive(Default)]
pub struct InboxData {
    /// Those that block an agent come first.
    pub waiting: Vec<Arc<Request>>,
    /// Newest first.
    pub decided: Vec<Arc<Request>>,
    /// Newest first.
    pub changes: Vec<FileChange>,
    /// Changes whenever a memory does.
    pub memory_version: i64,
    places: SessionPlaces,
}

/// By the session's id. A session that no hook has reported is missing.
type SessionPlaces = FxHashMap<String, Arc<SessionPlace>>;

impl InboxData {
    pub(super) fn row_of(&self, request: &Arc<Request>) -> RequestRow {
        let session = request.requester.session.as_ref();
        RequestRow {
            request: Arc::clone(request),
            place: session.and_then(|id| self.places.get(id)).cloned(),
        }
    }
}

#[derive(Default)]
pub struct InboxLoader {
    /// The version of the requests when they were last read.
    version: Option<i64>,
    /// The redactor with which they were masked.
    redactor: Redactor,
    /// Oldest first.
    pending: Vec<Arc<Request>>,
    /// Newest first.
    decided: Vec<Arc<Request>>,
    places: SessionPlaces,
}

impl Loader for InboxLoader {
    type Data = InboxUpdate;
    type Query = SummaryQuery;

    fn load(&mut self, refresh: &mut Refresh) -> InboxUpdate {
        let store = &refresh.context.store;
        refresh.or_report(self.update_requests(store, refresh.redactor));
        self.schedule_refreshes(refresh);

        let mut waiting = self.pending.clone();
        waiting.sort_by_key(|request| request.inbox_order(refresh.now));
        let mut changes = refresh.or_report(store.changes(None, HISTORY_ROWS));
        // A secret may have been stored after the change was.
        for change in &mut changes {
            change.reason = refresh.redactor.mask(&change.reason).into_inner();
        }
        InboxUpdate::Lists(InboxData {
            waiting,
            decided: self.decided.clone(),
            changes,
            memory_version: refresh.or_report(store.memory_change_count()),
            places: self.places.clone(),
        })
    }

    fn answer(&mut self, query: SummaryQuery, context: &Context, events: &EventSender) {
        let text = SummaryText::read(context, &query);
        let update = InboxUpdate::Summary(query, text);
        events.send(ConsoleEvent::PanelData(PanelData::Inbox(update.into())));
    }
}

impl InboxLoader {
    fn update_requests(&mut self, store: &Store, redactor: &Redactor) -> Result<()> {
        let read = |filter| read_masked(store, redactor, filter);
        let version = store.requests_version()?;
        let pruned_at = store.requests_pruned_at_version()?;
        let can_catch_up_from = |known: i64| {
            self.redactor == *redactor
                && version - known < HISTORY_ROWS.into()
                && known >= pruned_at
        };
        match self.version.filter(|&known| can_catch_up_from(known)) {
            Some(known) if known == version => {}
            Some(known) => {
                let changed = read(RequestFilter::ChangedAfter(known))?;
                self.merge_decided(&changed);
                self.merge_pending(&changed);
                self.places.extend(read_places(store, redactor, &changed)?);
            }
            None => {
                self.pending = read(RequestFilter::Pending)?;
                self.decided = read(RequestFilter::Decided(HISTORY_ROWS))?;
                let requests = self.pending.iter().chain(&self.decided);
                self.places = read_places(store, redactor, requests)?;
            }
        }
        self.version = Some(version);
        self.redactor = redactor.clone();
        Ok(())
    }

    fn merge_decided(&mut self, changed: &[Arc<Request>]) {
        let changed_ids: HashSet<&String> = changed.iter().map(|request| &request.id).collect();
        self.decided.retain(|old| !changed_ids.contains(&old.id));
        let newest_first = changed.iter().rev().filter(|new| !new.is_pending());
        self.decided.splice(..0, newest_first.cloned());
        self.decided
            .sort_by_key(|request| Reverse(request.decided_at));
        self.decided.truncate(HISTORY_ROWS as usize);
    }

    /// A request that has changed keeps its place, and new ones go at the end.
    fn merge_pending(&mut self, changed: &[Arc<Request>]) {
        let mut unplaced: HashMap<_, _> = changed.iter().map(|new| (&new.id, new)).collect();
        for old in &mut self.pending {
            if let Some(new) = unplaced.remove(&old.id) {
                *old = Arc::clone(new);
            }
        }
        let arrivals = changed.iter().filter(|new| unplaced.contains_key(&new.id));
        self.pending.extend(arrivals.cloned());
        self.pending.retain(|request| request.is_pending());
    }

    /// Tells the reader about the changes that no commit will announce.
    fn schedule_refreshes(&self, refresh: &mut Refresh) {
        for request in &self.pending {
            refresh.repeat_at(request.expires_at);
            if let Some(until) = request.awaited_until
                && until > refresh.now
            {
                refresh.repeat_at(until);
            }
            refresh.schedule.has_waiting_hooks |= request.payload.call().is_some();
        }
        // The process that carries out a request may die, and then upkeep has to finish the work.
        // Heartbeat tasks are left to the scheduler.
        refresh.schedule.needs_retry |= self.decided.iter().any(|request| {
            let is_running = request.status == RequestStatus::Approved && request.outcome.is_none();
            is_running && request.payload.task().is_none()
        });
    }
}

/// Reads where the sessions of these requests work, once for each session.
fn read_places<'a>(
    store: &Store,
    redactor: &Redactor,
    requests: impl IntoIterator<Item = &'a Arc<Request>>,
) -> Result<SessionPlaces> {
    let ids: FxHashSet<&String> = requests
        .into_iter()
        .filter_map(|request| request.requester.session.as_ref())
        .collect();
    let mask = |text: &String| redactor.mask(text).into_inner();
    // Masking is slow, and many sessions work in the same place.
    let mut masked_places = FxHashMap::default();
    let mut places = SessionPlaces::default();
    for id in ids {
        let Some(session) = store.agent_session(id)? else {
            continue;
        };
        let place = SessionPlace {
            project: session.project.unwrap_or(session.folder),
            branch: session.branch,
        };
        let masked = masked_places.entry(place).or_insert_with_key(|place| {
            Arc::new(SessionPlace {
                project: mask(&place.project),
                branch: place.branch.as_ref().map(mask),
            })
        });
        places.insert(id.clone(), Arc::clone(masked));
    }
    Ok(places)
}

/// Summaries are masked again, because a secret may have been stored after they were.
fn read_masked(
    store: &Store,
    redactor: &Redactor,
    filter: RequestFilter,
) -> Result<Vec<Arc<Request>>> {
    let mask = |mut request: Request| {
        request.summary = redactor.mask(&request.summary).into_inner();
        Arc::new(request)
    };
    Ok(store.requests(filter)?.into_iter().map(mask).collect())
}
