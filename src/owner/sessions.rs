//! Halting one agent session, which anyone may do, and resuming or trusting it, which only the
//! owner may.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};

use super::{Owner, OwnerAnswer};
use crate::base::model::session::SessionRecord;
use crate::base::model::{Actor, Request, RequestType, Timestamp};
use crate::base::text::{exact_duration, plural};
use crate::domain::context::Context;
use crate::domain::gate::trust;
use crate::domain::requests::halt;
use crate::domain::sessions::state;
use crate::store::audit::AuditEvent;
use crate::store::{Store, Tx};

/// How long a session is trusted unless the owner says otherwise.
pub const DEFAULT_TRUST: Duration = Duration::from_hours(1);
/// Anything that is to last longer is a rule, which the owner can read and review.
const MAX_TRUST: Duration = Duration::from_hours(24);

/// Halts in the owner's name if the owner is present. Returns whether it was halted already.
pub fn halt_session(
    context: &Context,
    owner: Option<Owner>,
    id: &str,
    reason: Option<&str>,
) -> Result<bool> {
    let actor = owner.map_or_else(Actor::unknown, |owner| owner.actor().clone());
    let store = &context.store;
    store.write(|tx| halt::halt_session(tx, &actor, id, reason))
}

/// What came of trusting a session.
pub struct TrustGranted {
    pub until: Timestamp,
    /// How many of its waiting calls were approved with it.
    pub approved_calls: usize,
}

impl Owner {
    /// Ends the halt of one session. Returns whether it had one.
    pub fn resume_session(&self, context: &Context, id: &str) -> Result<bool> {
        context.store.write(|tx| {
            let session = id.to_owned();
            tx.record(self.actor(), AuditEvent::SessionResume { session })?;
            change_session(tx, id, |session| Ok(session.halt.take().is_some()))
        })
    }

    /// Lets the session's calls pass for `period` unless they are risky, also those that wait now.
    pub fn trust_session(
        &self,
        context: &Context,
        id: &str,
        period: Duration,
    ) -> Result<TrustGranted> {
        ensure!(
            !period.is_zero() && period <= MAX_TRUST,
            "a session can be trusted for up to {}; for longer, add a rule",
            exact_duration(MAX_TRUST)
        );
        let now = Timestamp::now();
        let until = now.plus(period);
        context.store.write(|tx| {
            change_session(tx, id, |session| {
                ensure!(
                    session.halt.is_none(),
                    "this session is halted; resume it first"
                );
                ensure!(!state::has_ended(session, now), "this session has ended");
                Ok(())
            })?;
            self.set_trust(tx, id, Some(until))
        })?;

        let mut approved_calls = 0;
        let approval = OwnerAnswer::Approve { hunks: Vec::new() };
        for request in calls_that_trust_covers(&context.store, id)? {
            match self.decide(context, &request.id, Some(&request.hash.0), &approval) {
                Ok(_) => approved_calls += 1,
                // It has been answered elsewhere in the meantime.
                Err(_) if !context.store.is_request_pending(&request.id)? => {}
                Err(error) => return Err(error.context("it is trusted, but a call still waits")),
            }
        }
        Ok(TrustGranted {
            until,
            approved_calls,
        })
    }

    pub fn end_trust(&self, context: &Context, id: &str) -> Result<()> {
        context.store.write(|tx| self.set_trust(tx, id, None))
    }

    fn set_trust(&self, tx: &Tx, id: &str, until: Option<Timestamp>) -> Result<()> {
        let session = id.to_owned();
        tx.record(self.actor(), AuditEvent::SessionTrust { session, until })?;
        change_session(tx, id, |session| {
            session.trusted_until = until;
            Ok(())
        })
    }
}

fn calls_that_trust_covers(store: &Store, session: &str) -> Result<Vec<Request>> {
    let mut requests = store.pending_of_type(RequestType::ToolCall)?;
    requests.retain(|request| trust::would_approve(request, session));
    Ok(requests)
}

fn change_session<T>(
    tx: &Tx,
    id: &str,
    change: impl FnOnce(&mut SessionRecord) -> Result<T>,
) -> Result<T> {
    let mut session = tx.agent_session(id)?.context("that session is gone")?;
    let result = change(&mut session)?;
    tx.save_agent_session(&tx.redactor.mask_record(session))?;
    Ok(result)
}

impl TrustGranted {
    /// Says what trust means for the session called `label`.
    pub fn describe(&self, label: &str) -> String {
        let until = self.until.local("%H:%M");
        let mut text = format!("{label} is trusted until {until}; risky calls still ask.");
        if self.approved_calls > 0 {
            let calls = plural(self.approved_calls, "waiting call");
            text += &format!(" That approved {calls}.");
        }
        text
    }
}
