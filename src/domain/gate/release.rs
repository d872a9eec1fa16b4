//! Waiting calls that a new rule covers are *released*: they go ahead without an answer.
//!
//! Only a call's own hook may release it, because the stored call is masked. Whoever adds a rule
//! just watches that happen, in order to say how many calls it was.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::policy::Ruling;
use super::policy::rules::RulesFile;
use super::policy::suggestions::AnswerHistory;
use crate::base::model::gate::{AnsweredCall, Rule, Segment, ToolCall, Verdict};
use crate::base::model::{Actor, Request, RequestStatus, RequestType, Timestamp};
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::requests::queue;
use crate::store::{self, DecisionRecord, Store, Tx};

/// A hook looks at the rules ten times a second, so this is enough even on a busy machine.
const TIME_TO_NOTICE: Duration = Duration::from_secs(3);

/// Whether a rule can ever release this call. A call with no concerns waits because its host or
/// its agent has a question, and no rule of mudpuppy's answers that.
pub fn can_be_released(payload: &ToolCall) -> bool {
    !payload.concerns.is_empty() && payload.call.sandbox_escape.is_none()
}

/// Why a call that asked about `concerns` may go ahead, if `ruling` allows it by a rule.
pub fn reason_to_release(concerns: &[Segment], ruling: &Ruling) -> Option<String> {
    if ruling.verdict != Verdict::Allow {
        return None;
    }
    let has_asked = |segment: &Segment| concerns.iter().any(|it| it.text == segment.text);
    let mut segments = ruling.segments.iter();
    let covered = segments.find(|segment| segment.rule.is_some() && has_asked(segment))?;
    Some(format!("a rule was added, and {}", covered.reason))
}

/// Closes the call's card as released, unless it is closed already.
pub fn close_card(tx: &Tx, request_id: &str, reason: &str) -> Result<()> {
    queue::expire_overdue(tx)?;
    let request = queue::find(tx, request_id)?;
    if !request.is_pending() {
        return Ok(());
    }
    let decision = DecisionRecord {
        status: RequestStatus::Approved,
        by: &Actor::system(),
        reason: Some(tx.redactor.mask(reason)),
        claims_work: false,
    };
    queue::decide(tx, &request, &decision)?;
    queue::finish_without_work(tx, &request)
}

/// Makes a change that may add rules, and then waits briefly for the calls that they release.
pub fn watch<T>(context: &Context, change: impl FnOnce() -> Result<T>) -> Result<(T, Released)> {
    let waiting = context.store.pending_of_type(RequestType::ToolCall)?;
    let result = change()?;
    // The change has been made, so a failure to count must not be reported as its failure.
    let released = count_released(context, &waiting).map_err(|error| format!("{error:#}"));
    Ok((result, Released(released)))
}

/// How many waiting calls a change has released, or why that is not known.
pub struct Released(Result<usize, String>);

impl Released {
    pub fn count(&self) -> Option<usize> {
        self.0.as_ref().ok().copied()
    }

    /// Adds a sentence to `message`, unless no call was released.
    pub fn append_to(&self, message: String) -> String {
        let sentence = match &self.0 {
            Ok(0) => return message,
            Ok(count) => format!("That released {}.", plural(*count, "waiting call")),
            Err(error) => format!("Cannot tell whether that released a waiting call: {error}"),
        };
        let full_stop = if message.ends_with('.') { "" } else { "." };
        format!("{message}{full_stop} {sentence}")
    }
}

fn count_released(context: &Context, waiting: &[Request]) -> Result<usize> {
    if waiting.is_empty() {
        return Ok(0);
    }
    let store = &context.store;
    let expected = likely_to_be_released(context, waiting)?;
    let started = Instant::now();
    store::block_until(&context.home, || {
        let is_over = started.elapsed() > TIME_TO_NOTICE || !is_any_pending(store, &expected)?;
        Ok(is_over.then_some(()))
    })?;
    let mut count = 0;
    for request in waiting {
        count += usize::from(queue::find(store, &request.id)?.was_released());
    }
    Ok(count)
}

/// The requests whose stored concerns the rules cover. It only says which hooks to wait for.
fn likely_to_be_released<'a>(context: &Context, waiting: &'a [Request]) -> Result<Vec<&'a str>> {
    let mut rules: Vec<Rule> = RulesFile::load(&context.home)?.into_rules();
    rules.retain(|rule| !rule.has_expired(Timestamp::now()));
    let history = AnswerHistory::new(&context.home, Vec::new());
    let is_covered = |payload: &ToolCall| {
        let call = AnsweredCall::of(payload, true);
        can_be_released(payload) && history.verdict_under(&rules, &call) == Verdict::Allow
    };
    let covered = waiting
        .iter()
        .filter(|request| request.payload.call().is_some_and(is_covered));
    Ok(covered.map(|request| request.id.as_str()).collect())
}

fn is_any_pending(store: &Store, ids: &[&str]) -> Result<bool> {
    for id in ids {
        if store.is_request_pending(id)? {
            return Ok(true);
        }
    }
    Ok(false)
}
