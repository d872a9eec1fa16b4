//! Works out what a session is doing from its host's reports, its process and its silence.

use std::time::Duration;

use crate::base::model::Timestamp;
use crate::base::model::gate::Verdict;
use crate::base::model::session::{SessionRecord, SessionState};
use crate::base::model::timeline::CallRecord;
use crate::base::os::platform::process::{self, Liveness};

/// A session that has been silent for this long is not taken to be at work.
const MAX_WORKING_SILENCE: Duration = Duration::from_mins(30);
/// A session that has been silent for this long is taken to be gone, unless its process runs.
pub const MAX_IDLE_SILENCE: Duration = Duration::from_hours(24);

/// Whether the session has ended, with or without a word.
pub fn has_ended(session: &SessionRecord, now: Timestamp) -> bool {
    if session.ended_at.is_some() {
        return true;
    }
    match session.process.as_ref().map(process::liveness) {
        Some(Liveness::Running) => false,
        Some(Liveness::Gone) => true,
        Some(Liveness::Unknown) | None => now.since(session.last_seen_at) >= MAX_IDLE_SILENCE,
    }
}

/// Whether a turn is under way.
pub fn is_working(session: &SessionRecord, now: Timestamp) -> bool {
    session.working_since.is_some()
        && now.since(session.last_seen_at) < MAX_WORKING_SILENCE
        && !has_ended(session, now)
}

/// Whether this is an open call of a subagent that works on after its agent's turn.
pub fn outlasts_turn(call: &CallRecord, session: &SessionRecord, now: Timestamp) -> bool {
    call.details.subagent.is_some()
        && call.result.is_none()
        && call.decision.verdict != Verdict::Deny
        && session
            .last_turn
            .as_ref()
            .is_some_and(|it| it.end < call.at)
        && now.since(call.at) < MAX_WORKING_SILENCE
        && !has_ended(session, now)
}

/// `is_blocked` says that a request in the inbox keeps the agent from going on.
pub fn state_of(
    session: &SessionRecord,
    last_call: Option<&CallRecord>,
    is_blocked: bool,
    now: Timestamp,
) -> SessionState {
    let is_running = |it: &CallRecord| it.result.is_none() && it.decision.verdict != Verdict::Deny;
    if has_ended(session, now) {
        SessionState::Ended
    } else if is_blocked || last_call.is_some_and(CallRecord::is_asked_at_terminal) {
        SessionState::Waiting
    } else if session.halt.is_some() && !last_call.is_some_and(is_running) {
        SessionState::Idle
    } else if is_working(session, now)
        || last_call.is_some_and(|it| outlasts_turn(it, session, now))
    {
        SessionState::Working
    } else {
        SessionState::Idle
    }
}
