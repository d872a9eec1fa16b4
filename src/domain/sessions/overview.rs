//! The list of sessions that the console, the command line and the bot show.

use std::cmp::Reverse;

use anyhow::{Result, bail, ensure};

use super::prompts::{self, SessionTask};
use super::{state, timeline};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::session::{SessionRecord, SessionState};
use crate::base::model::timeline::CallRecord;
use crate::base::text::one_line;
use crate::store::Store;

const MAX_QUOTED_CHARS: usize = 64;
const MAX_IDS_IN_ERROR: usize = 5;
/// How far back a call is looked for that still waits.
const RECENT_CALLS: u32 = 100;

/// A session, and what it is doing now.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionOverview {
    pub record: SessionRecord,
    pub state: SessionState,
    pub task: Option<SessionTask>,
    /// The call that its terminal asks about, or else its latest.
    pub last_call: Option<CallRecord>,
}

/// Which sessions a list has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SessionRange {
    /// Those that have not ended.
    Open,
    /// Those, and the ones that have been heard from in the last day.
    Recent,
    All,
}

/// Lists sessions: those that need the owner, then the working, the idle and the ended ones.
pub fn list(store: &Store, config: &Config, range: SessionRange) -> Result<Vec<SessionOverview>> {
    let now = Timestamp::now();
    let seen_since = match range {
        SessionRange::All => Timestamp(i64::MIN),
        SessionRange::Open | SessionRange::Recent => now.minus(state::MAX_IDLE_SILENCE),
    };
    let blocked = store.blocked_sessions(now)?;
    let mut overviews = Vec::new();
    for record in store.agent_sessions(seen_since)? {
        let is_listed_if_ended = range != SessionRange::Open && record.last_seen_at >= seen_since;
        if is_listed_if_ended || !state::has_ended(&record, now) {
            overviews.push(complete(store, config, record, &blocked)?);
        }
    }
    // Sessions at work are not sorted by their last call, or their rows would keep jumping.
    overviews.sort_by_key(|it| match it.state {
        SessionState::Waiting | SessionState::Working => (it.state, Reverse(it.record.started_at)),
        SessionState::Idle | SessionState::Ended => (it.state, Reverse(it.record.last_seen_at)),
    });
    Ok(overviews)
}

impl SessionOverview {
    pub fn of(store: &Store, config: &Config, record: SessionRecord) -> Result<Self> {
        let blocked = store.blocked_sessions(Timestamp::now())?;
        complete(store, config, record, &blocked)
    }
}

fn complete(
    store: &Store,
    config: &Config,
    mut record: SessionRecord,
    blocked: &[String],
) -> Result<SessionOverview> {
    let now = Timestamp::now();
    let depth = if record.working_since.is_some() && record.ended_at.is_none() {
        RECENT_CALLS
    } else {
        1
    };
    let mut calls = store.calls_of(&record.id, depth)?;
    if let Some(latest) = calls.last_mut()
        && timeline::notice_refusal(store, latest)?
    {
        // Such a refusal ends the turn too.
        record.working_since = None;
    }
    for call in &mut calls {
        timeline::conclude_if_overdue(call, &record, now);
    }
    let last_call = call_in_the_way(&calls).or(calls.last()).cloned();
    let is_blocked = blocked.contains(&record.id);
    Ok(SessionOverview {
        state: state::state_of(&record, last_call.as_ref(), is_blocked, now),
        task: prompts::task_of(store, config, &record.id)?,
        last_call,
        record,
    })
}

/// Finds a call that its terminal still asks about. Other agents of the session may have gone on
/// since, but the one that made it has not.
fn call_in_the_way(calls: &[CallRecord]) -> Option<&CallRecord> {
    let mut gone_on = Vec::new();
    for call in calls.iter().rev() {
        let agent = &call.details.subagent;
        if call.is_asked_at_terminal() && !gone_on.contains(&agent) {
            return Some(call);
        }
        gone_on.push(agent);
    }
    None
}

/// Finds the one session whose id starts with `typed`, with or without the host's name before it.
pub fn find(store: &Store, typed: &str) -> Result<SessionRecord> {
    const HINT: &str = "`mudpuppy sessions list --all` shows the ids";
    let typed = typed.trim();
    ensure!(!typed.is_empty(), "the session id is empty; {HINT}");
    let mut found = store.agent_sessions_starting_with(typed)?;
    let is_whole_id = |it: &SessionRecord| it.id == typed || it.id_in_host() == typed;
    if found.iter().any(is_whole_id) {
        found.retain(is_whole_id);
    }
    let typed = one_line(typed, MAX_QUOTED_CHARS);
    if found.len() > 1 {
        let ids = found.iter().take(MAX_IDS_IN_ERROR).map(|it| it.id.as_str());
        let ids = ids.collect::<Vec<_>>().join(", ");
        bail!("`{typed}` matches more than one session ({ids}); type more of it");
    }
    match found.pop() {
        Some(session) => Ok(session),
        None => bail!("no session has the id `{typed}`; {HINT}"),
    }
}
