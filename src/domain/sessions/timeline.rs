//! Joins a host's events about one call into one row of its session's timeline.

use anyhow::Result;

use super::state;
use crate::base::model::Timestamp;
use crate::base::model::gate::{SettledBy, Verdict};
use crate::base::model::session::SessionRecord;
use crate::base::model::timeline::{CallDecision, CallDetails, CallKey, CallRecord, CallResult};
use crate::base::text::one_line;
use crate::store::{Store, Tx};

/// The audit log has the whole call.
const MAX_SUMMARY_CHARS: usize = 200;

/// One event's view of a call.
pub struct CallSighting<'a> {
    pub session: &'a str,
    pub details: CallDetails,
    pub key: CallKey,
    /// Whether the event is known to be about a call that has been seen before.
    pub is_repeat: bool,
}

/// Records the gate's word on a call. Returns its number, unless its session has no record.
pub fn record_decision(
    tx: &Tx,
    sighting: CallSighting,
    decision: &CallDecision,
) -> Result<Option<i64>> {
    let key = tx.redactor.mask_record(sighting.key);
    let mut details = sighting.details;
    // Half of a secret would not be recognised, so the text is masked before it is cut.
    details.summary = one_line(&tx.redactor.mask(&details.summary), MAX_SUMMARY_CHARS);

    // An agent may well make the same call twice. Only the host's id can show that it has not.
    let may_be_known = sighting.is_repeat || key.host_id.is_some();
    if may_be_known
        && let Some((number, known_key)) = tx.find_open_call(sighting.session, &key)?
        && (sighting.is_repeat || known_key == *key)
    {
        tx.set_call_decision(number, decision)?;
        if details.effect > tx.call(number)?.and_then(|call| call.details.effect) {
            tx.set_call_details(number, &tx.redactor.mask_record(details))?;
        }
        return Ok(Some(number));
    }
    let details = tx.redactor.mask_record(details);
    tx.add_call(sighting.session, &details, &key, decision)
}

/// Records how a call ended, and returns it. Returns `None` for a call that is not on record.
pub fn record_result(
    tx: &Tx,
    session: &str,
    key: CallKey,
    mut result: CallResult,
) -> Result<Option<CallRecord>> {
    let key = tx.redactor.mask_record(key);
    let Some((number, _)) = tx.find_open_call(session, &key)? else {
        return Ok(None);
    };
    let Some(CallRecord { decision, .. }) = tx.call(number)? else {
        return Ok(None);
    };
    if decision.verdict == Verdict::Allow {
        let since_allowed = Timestamp::now().since(decision.at);
        result.duration.get_or_insert(since_allowed);
    } else {
        // It has run, so the host or its user has allowed it, though nobody said when.
        let allowed = CallDecision {
            verdict: Verdict::Allow,
            by: Some(SettledBy::Host),
            ..decision
        };
        tx.set_call_decision(number, &allowed)?;
    }
    tx.set_call_result(number, &result)?;
    tx.call(number)
}

/// Lists the last `limit` calls of a session, oldest first.
///
/// A call that may have run, and whose turn is over without a word about it, has an unknown result.
pub fn calls_of(store: &Store, session: &SessionRecord, limit: u32) -> Result<Vec<CallRecord>> {
    let mut calls = store.calls_of(&session.id, limit)?;
    for call in &mut calls {
        conclude_if_overdue(call, session, Timestamp::now());
    }
    Ok(calls)
}

/// Gives a call an unknown result if no report of its end is to be expected any more.
pub fn conclude_if_overdue(call: &mut CallRecord, session: &SessionRecord, now: Timestamp) {
    if call.result.is_some() || call.has_open_card || call.decision.verdict == Verdict::Deny {
        return;
    }
    let is_of_this_turn = session.working_since.is_some_and(|it| it <= call.at);
    // A question at the terminal may stay open for as long as the session lasts.
    let may_still_end = if call.is_asked_at_terminal() {
        !state::has_ended(session, now)
    } else {
        state::is_working(session, now)
    };
    if !is_of_this_turn || !may_still_end {
        call.result = Some(CallResult::UNREPORTED);
    }
}
