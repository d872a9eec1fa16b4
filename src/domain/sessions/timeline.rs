//! Joins a host's events about one call into one row of its session's timeline.

use std::fs::File;
use std::io::{Read as _, Seek as _, SeekFrom};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::state;
use crate::base::model::Timestamp;
use crate::base::model::gate::{SettledBy, Verdict};
use crate::base::model::session::SessionRecord;
use crate::base::model::timeline::{
    CallDecision, CallDetails, CallKey, CallRecord, CallResult, RefusalSign,
};
use crate::base::text::one_line;
use crate::store::{Store, Tx};

/// The audit log has the whole call.
const MAX_SUMMARY_CHARS: usize = 200;
const MAX_DELAY_OF_SECOND_EVENT: Duration = Duration::from_secs(10);
/// How much of what a host has added to its record is searched for a refusal.
const MAX_SEARCHED_BYTES: u64 = 1 << 20;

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

    if let Some(known) = find_repeated(tx, sighting.session, &key, sighting.is_repeat)? {
        // An approval that is used again still came from whoever gave it.
        let is_reused = decision.by == Some(SettledBy::EarlierAnswer);
        if !is_reused || known.decision.verdict != Verdict::Allow {
            tx.set_call_decision(known.number, decision)?;
        }
        if details.effect > known.details.effect {
            tx.set_call_details(known.number, &tx.redactor.mask_record(details))?;
        }
        return Ok(Some(known.number));
    }
    let details = tx.redactor.mask_record(details);
    tx.add_call(sighting.session, &details, &key, decision)
}

/// Finds the call that an event is about, if an earlier event has put it on record.
///
/// An agent may well make the same call twice, so being alike is not enough.
fn find_repeated(
    tx: &Tx,
    session: &str,
    key: &CallKey,
    is_repeat: bool,
) -> Result<Option<CallRecord>> {
    let Some((number, known_key)) = tx.find_open_call(session, key)? else {
        return Ok(None);
    };
    let is_same = |known: &CallRecord| match (&known_key.host_id, &key.host_id) {
        _ if is_repeat => true,
        (Some(_), Some(_)) => known_key == *key && known.result.is_none(),
        // A host that gives its calls ids leaves the id out of its second event about one.
        (Some(_), None) => Timestamp::now().since(known.decision.at) < MAX_DELAY_OF_SECOND_EVENT,
        (None, _) => false,
    };
    Ok(tx.call(number)?.filter(is_same))
}

/// Finds the call that a report of an end is about.
pub fn find_open(tx: &Tx, session: &str, key: CallKey) -> Result<Option<CallRecord>> {
    match tx.find_open_call(session, &tx.redactor.mask_record(key))? {
        Some((number, _)) => tx.call(number),
        None => Ok(None),
    }
}

/// Records how a call ended. Returns the result, with the duration if that can be worked out.
pub fn finish(tx: &Tx, call: &CallRecord, mut result: CallResult) -> Result<CallResult> {
    // If the host has asked its user, nobody said when the call began to run.
    if call.decision.verdict == Verdict::Allow || call.decision.is_left_to_host {
        let since_allowed = Timestamp::now().since(call.decision.at);
        result.duration.get_or_insert(since_allowed);
    }
    mark_as_run(tx, call)?;
    tx.set_call_result(call.number, &result)?;
    Ok(result)
}

/// Records that a call has started a job in the background, whose end may never be reported.
pub fn leave_running(tx: &Tx, call: &CallRecord) -> Result<()> {
    mark_as_run(tx, call)?;
    tx.set_call_unfinished(call.number)
}

/// A call that has run without the gate's yes has had that of its host, or of the host's user.
fn mark_as_run(tx: &Tx, call: &CallRecord) -> Result<()> {
    if call.decision.verdict == Verdict::Allow {
        return Ok(());
    }
    tx.set_call_decision(call.number, &by_host(call, Verdict::Allow))
}

fn by_host(call: &CallRecord, verdict: Verdict) -> CallDecision {
    CallDecision {
        verdict,
        by: Some(SettledBy::Host),
        rule: None,
        ..call.decision.clone()
    }
}

/// Adds the files that the host saw a call change.
pub fn add_changed_files(tx: &Tx, call: &CallRecord, files: Vec<String>) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let mut details = call.details.clone();
    details.changed_files.extend(files);
    tx.set_call_details(call.number, &tx.redactor.mask_record(details))
}

/// Records that the host has put the session's latest call to its user, after the gate's yes.
pub fn record_question(tx: &Tx, session: &str, sign: &RefusalSign) -> Result<()> {
    let is_about_to_run =
        |call: &CallRecord| call.result.is_none() && call.decision.verdict == Verdict::Allow;
    let latest = tx.calls_of(session, 1)?.pop();
    let Some(call) = latest.filter(is_about_to_run) else {
        return Ok(());
    };
    tx.set_call_decision(call.number, &by_host(&call, Verdict::Ask))?;
    if tx.redactor.find(&sign.file).is_empty() {
        tx.set_refusal_sign(call.number, sign)?;
    }
    Ok(())
}

/// Records that the session's latest call was refused, if its host was asking about it.
///
/// Unless the host has said so, that takes a sign in the host's own record.
pub fn record_refusal(tx: &Tx, session: &str, is_reported: bool) -> Result<()> {
    let latest = tx.calls_of(session, 1)?.pop();
    if let Some(mut call) = latest.filter(CallRecord::is_asked_at_terminal)
        && (is_reported || notice_refusal(tx, &mut call)?)
    {
        tx.set_call_decision(call.number, &by_host(&call, Verdict::Deny))?;
    }
    Ok(())
}

/// Corrects `call`, though not its row, if its host's own record shows that it has been refused.
pub fn notice_refusal(store: &Store, call: &mut CallRecord) -> Result<bool> {
    if !call.is_asked_at_terminal() {
        return Ok(false);
    }
    let sign = store.refusal_sign(call.number)?;
    let is_refused = sign.is_some_and(|sign| has_appeared(&sign) == Some(true));
    if is_refused {
        call.decision = by_host(call, Verdict::Deny);
    }
    Ok(is_refused)
}

fn has_appeared(sign: &RefusalSign) -> Option<bool> {
    // Opening a named pipe would block for ever.
    let path = Some(Path::new(&sign.file)).filter(|path| path.is_file())?;
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::Start(sign.offset)).ok()?;
    let mut added = Vec::new();
    file.take(MAX_SEARCHED_BYTES).read_to_end(&mut added).ok()?;
    Some(memchr::memmem::find(&added, sign.text.as_bytes()).is_some())
}

/// Lists the last `limit` calls of a session, oldest first.
///
/// A call that may have run, and whose turn is over without a word about it, has an unknown result.
pub fn calls_of(store: &Store, session: &SessionRecord, limit: u32) -> Result<Vec<CallRecord>> {
    let mut calls = store.calls_of(&session.id, limit)?;
    if let Some(latest) = calls.last_mut() {
        notice_refusal(store, latest)?;
    }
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
    if state::outlasts_turn(call, session, now) {
        return;
    }
    let is_of_this_turn = session.working_since.is_some_and(|it| it <= call.at);
    // A question at the terminal may stay open for as long as the session lasts.
    let may_still_end = || {
        if call.is_asked_at_terminal() {
            !state::has_ended(session, now)
        } else {
            state::is_working(session, now)
        }
    };
    if !is_of_this_turn || !may_still_end() {
        call.result = Some(CallResult::UNREPORTED);
    }
}
