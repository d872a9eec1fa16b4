//! What waits for the owner now, and its numbers for a status bar or a window's title.

use anyhow::Result;
use serde::Serialize;

use crate::base::config::Config;
use crate::base::model::session::{SessionRecord, SessionState};
use crate::base::model::timeline::CallRecord;
use crate::base::model::{Request, RequestType};
use crate::base::os::disk;
use crate::domain::requests::queue;
use crate::domain::sessions::overview::{self, SessionOverview, SessionRange};
use crate::store::Store;

/// What can be answered now. Finding it writes nothing, so it does not depend on any upkeep.
pub(super) struct OpenNeeds {
    pub(super) requests: Vec<Request>,
    /// The calls that only their agents' terminals ask about.
    pub(super) at_terminals: Vec<(SessionRecord, CallRecord)>,
    sessions: SessionCounts,
}

impl OpenNeeds {
    pub(super) fn read(store: &Store, config: &Config) -> Result<Self> {
        let mut requests = queue::pending_in_inbox_order(store)?;
        requests.retain(|request| can_be_answered(store, request));
        let calls = requests.iter().filter_map(|request| request.payload.call());
        let in_inbox: Vec<i64> = calls.filter_map(|call| call.call_number).collect();

        let overviews = overview::list(store, config, SessionRange::Open)?;
        let sessions = SessionCounts::of(&overviews);
        let mut at_terminals = Vec::new();
        for session in overviews {
            if let Some(call) = session.last_call
                && call.is_asked_at_terminal()
                && !in_inbox.contains(&call.number)
            {
                at_terminals.push((session.record, call));
            }
        }
        Ok(Self {
            requests,
            at_terminals,
            sessions,
        })
    }
}

fn can_be_answered(store: &Store, request: &Request) -> bool {
    let has_lost_its_hook = request.kind() == RequestType::ToolCall
        && !disk::has_shared_lock(&store.home().waiting_hook_lock(&request.id));
    !request.is_overdue() && !has_lost_its_hook
}

/// How many agent sessions are in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct SessionCounts {
    pub waiting: usize,
    pub working: usize,
    pub idle: usize,
}

impl SessionCounts {
    pub fn of(sessions: &[SessionOverview]) -> Self {
        let count = |state| sessions.iter().filter(|it| it.state == state).count();
        Self {
            waiting: count(SessionState::Waiting),
            working: count(SessionState::Working),
            idle: count(SessionState::Idle),
        }
    }
}

/// Only numbers, so no agent's text can reach a status bar or a prompt through it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub halted: bool,
    /// The sum of `requests` and `at_terminals`.
    pub waiting: usize,
    pub requests: usize,
    pub at_terminals: usize,
    /// Agent sessions at work.
    pub working: usize,
    /// Memories held for review.
    pub held: usize,
    /// Failing background jobs, `notify.command` among them.
    pub problems: usize,
}

impl Tally {
    pub fn read(store: &Store, config: &Config) -> Result<Self> {
        Self::of(store, &OpenNeeds::read(store, config)?)
    }

    pub(super) fn of(store: &Store, needs: &OpenNeeds) -> Result<Self> {
        Ok(Self {
            halted: store.halt()?.is_some(),
            waiting: needs.requests.len() + needs.at_terminals.len(),
            requests: needs.requests.len(),
            at_terminals: needs.at_terminals.len(),
            working: needs.sessions.working,
            held: store.held_count()? as usize,
            problems: store.failing_jobs()?.len(),
        })
    }
}
