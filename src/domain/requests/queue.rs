//! The lifecycle that every request shares: ask, merge, revise, decide, expire, finish.
//! Each step is stored together with its audit line.

use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use crate::base::config::{BudgetKind, Config};
use crate::base::model::{
    Actor, Outcome, Payload, Request, RequestStatus, RequestType, Sha256Hash, Source, Timestamp,
    new_id, short_id,
};
use crate::base::os::stop::StopSignal;
use crate::base::text::one_line;
use crate::domain::requests::budget;
use crate::store::audit::{Attempt, AuditEvent, AuditedDecision, AuditedRequest};
use crate::store::{self, Decision, RequestFilter, Store, Tx};

const DENIAL_STANDS_FOR: Duration = Duration::from_secs(10 * 60);

/// The reason given for closing a request whose hook has ended.
pub const WAITER_GONE: &str =
    "its hook has died, so the agent is no longer waiting and nothing will run";
const PENDING_PER_SESSION: u32 = 500;
const SUMMARY_LENGTH: usize = 200;

pub struct NewRequest<'a> {
    pub by: &'a Actor,
    pub summary: &'a str,
    /// Masked already, where it holds free text.
    pub payload: Payload,
    /// What makes two requests the same one, before masking. None for one that never merges.
    pub identity: Option<Value>,
}

/// Queues a request. An identical one that is pending, or was denied a moment ago, is returned instead.
pub fn submit(tx: &Tx, config: &Config, ask: NewRequest) -> Result<Request> {
    expire_overdue(tx)?;
    let (id, now, kind) = (new_id(), Timestamp::now(), ask.payload.kind());
    let fingerprint = fingerprint(kind, ask.identity.unwrap_or_else(|| json!(id)))?;
    // A host's call is asked about anew each time.
    let denied_since = if kind == RequestType::ToolCall {
        Timestamp(i64::MAX)
    } else {
        now.minus(DENIAL_STANDS_FOR)
    };
    if let Some(mut earlier) = tx.identical_request(&fingerprint, denied_since)? {
        earlier.count = tx.count_repeat(&earlier.id)?;
        let event = AuditEvent::RequestRepeated {
            request: AuditedRequest::from(&earlier),
            status: earlier.status,
            count: earlier.count,
        };
        tx.record(ask.by, event)?;
        return Ok(earlier);
    }
    if let Some(session) = &ask.by.session {
        ensure!(
            tx.pending_in_session(session)? < PENDING_PER_SESSION,
            "this session has reached the limit of {PENDING_PER_SESSION} pending requests; wait for the owner to answer some"
        );
    }
    if matches!(ask.by.source, Source::Mcp | Source::Hook) {
        budget::spend(tx, config, BudgetKind::Requests)?;
    }
    let longest = if kind == RequestType::ToolCall {
        config.gate.timeout.0
    } else {
        Duration::MAX
    };
    let payload = tx.redactor.mask_record(ask.payload).into_inner();
    let request = Request {
        id,
        status: RequestStatus::Pending,
        outcome: None,
        summary: one_line(&tx.redactor.mask(ask.summary), SUMMARY_LENGTH),
        hash: Sha256Hash::of_json(&payload)?,
        count: 1,
        requester: ask.by.clone(),
        created_at: now,
        expires_at: now.plus(config.approvals.ttl.of(kind).min(longest)),
        awaited_until: None,
        decided_at: None,
        decided_by: None,
        decided_via: None,
        reason: None,
        result: None,
        payload,
    };
    let request = tx.redactor.mask_record(request);
    tx.insert_request(&request, &fingerprint)?;
    let request = request.into_inner();
    let event = AuditEvent::RequestCreated {
        request: AuditedRequest::from(&request),
        expires_at: request.expires_at,
    };
    tx.record(ask.by, event)?;
    Ok(request)
}

pub fn fingerprint(kind: RequestType, identity: Value) -> Result<Sha256Hash> {
    Ok(Sha256Hash::of_json(&(kind, identity))?)
}

/// The request with this identity that is pending, or else was denied within `span`.
pub fn earlier(
    store: &Store,
    kind: RequestType,
    identity: Value,
    span: Duration,
) -> Result<Option<Request>> {
    store.identical_request(&fingerprint(kind, identity)?, Timestamp::now().minus(span))
}

/// Stores a new revision, which needs a new look.
pub fn revise(tx: &Tx, from: &Request, revised: &Request, by: &Actor, why: &str) -> Result<()> {
    if !tx.store_revision(&from.hash, &tx.redactor.mask_record(revised.clone()))? {
        return Err(too_late(&find(tx, &from.id)?));
    }
    let event = AuditEvent::RequestRevised {
        request: AuditedRequest::from(revised),
        earlier_hash: from.hash.clone(),
        why: why.to_owned(),
    };
    tx.record(by, event)?;
    Ok(())
}

/// Takes `request` out of `pending`, if it is still there at this revision.
pub fn decide(tx: &Tx, request: &Request, decision: &Decision) -> Result<()> {
    let audited = AuditedDecision {
        request: AuditedRequest::from(request),
        status: decision.status,
        reason: decision
            .reason
            .as_ref()
            .map(|reason| one_line(reason, 2000)),
    };
    let event = match decision.status {
        RequestStatus::Approved => AuditEvent::RequestApproved(audited),
        RequestStatus::Denied => AuditEvent::RequestDenied(audited),
        RequestStatus::Expired => AuditEvent::RequestExpired(audited),
        RequestStatus::Pending => anyhow::bail!("a decision cannot leave a request pending"),
    };
    let seq = tx.record(decision.by, event)?;
    if tx.store_decision(request, decision, seq)? {
        Ok(())
    } else {
        Err(too_late(&find(tx, &request.id)?))
    }
}

pub fn finish(
    tx: &Tx,
    request: &Request,
    by: &Actor,
    outcome: Outcome,
    result: Value,
) -> Result<()> {
    let effect = Request {
        outcome: Some(outcome),
        ..request.clone()
    }
    .state();
    let error = result
        .get("error")
        .and_then(Value::as_str)
        .filter(|_| outcome != Outcome::Done)
        .map(str::to_owned);
    let event = AuditEvent::RequestOutcome {
        request: AuditedRequest::from(request),
        outcome,
        state: effect.to_owned(),
    };
    let attempt = Attempt {
        error,
        ..Attempt::default()
    };
    tx.record_attempt(by, event, attempt)?;
    tx.store_outcome(&request.id, outcome, tx.redactor.mask_record(result))
}

/// Closes a request that nobody answered. Nothing is carried out.
pub fn expire(tx: &Tx, request: &Request, reason: Option<&str>) -> Result<()> {
    decide(
        tx,
        request,
        &Decision {
            status: RequestStatus::Expired,
            by: &Actor::system(),
            reason: reason.map(|reason| tx.redactor.mask(reason)),
            claims_work: false,
        },
    )
}

pub fn expire_overdue(store: &Store) -> Result<()> {
    // Looked at twice so that the usual case takes no write lock.
    if store.overdue(Timestamp::now())?.is_empty() {
        return Ok(());
    }
    store.write(|tx| {
        tx.overdue(Timestamp::now())?
            .iter()
            .try_for_each(|request| expire(tx, request, None))
    })
}

/// Blocks until the request is no longer pending. If its time runs out, or the waiter is stopped
/// or `gives_up`, the request is closed as expired.
pub fn wait(
    store: &Store,
    request: &Request,
    stop: &StopSignal,
    gives_up: impl Fn() -> bool,
) -> Result<Request> {
    store::block_until(store.home(), || {
        let was_stopped = stop.is_requested();
        if was_stopped || gives_up() || Timestamp::now() >= request.expires_at {
            expire_if_pending(store, &request.id, was_stopped.then_some(WAITER_GONE))?;
        }
        if store.is_request_pending(&request.id)? {
            return Ok(None);
        }
        find(store, &request.id).map(Some)
    })
}

/// Does nothing if an answer came first.
pub fn expire_if_pending(store: &Store, id: &str, reason: Option<&str>) -> Result<()> {
    store.write(|tx| {
        let request = find(tx, id)?;
        if request.is_pending() {
            expire(tx, &request, reason)?;
        }
        Ok(())
    })
}

/// What blocks an agent first, then oldest first.
pub fn waiting(store: &Store) -> Result<Vec<Request>> {
    let (mut pending, now) = (store.requests(RequestFilter::Pending)?, Timestamp::now());
    pending.sort_by_key(|request| request.inbox_order(now));
    Ok(pending)
}

pub fn find(store: &Store, prefix: &str) -> Result<Request> {
    let search = |prefix: &str| store.requests_starting_with(prefix);
    by_prefix(
        prefix,
        search,
        |request| &request.id,
        "request",
        "mudpuppy approvals list --all",
    )
}

/// The one record whose id starts with what was typed.
pub fn by_prefix<T>(
    typed: &str,
    search: impl FnOnce(&str) -> Result<Vec<T>>,
    id_of: fn(&T) -> &String,
    noun: &str,
    listed_by: &str,
) -> Result<T> {
    let prefix = typed.trim().to_ascii_lowercase();
    ensure!(
        !prefix.is_empty(),
        "the {noun} id is empty; `{listed_by}` shows the ids"
    );
    let mut found = search(&prefix)?;
    if found.len() > 1 {
        let ids: Vec<_> = found.iter().map(|record| short_id(id_of(record))).collect();
        bail!(
            "`{prefix}` starts more than one {noun} id ({}); type more of it",
            ids.join(", ")
        );
    }
    found.pop().ok_or_else(|| {
        anyhow!(
            "no {noun} has the id `{}`; `{listed_by}` shows the ids",
            one_line(&prefix, 64)
        )
    })
}

/// Why an answer to `current` did not count.
pub fn too_late(current: &Request) -> anyhow::Error {
    let id = current.short_id();
    match current.status {
        RequestStatus::Pending if current.expires_at > Timestamp::now() => anyhow!(
            "request {id} has changed and is now at {}; nothing was decided or written. Look at it again: mudpuppy approvals show {id}",
            current.hash.short()
        ),
        RequestStatus::Expired if let Some(reason) = &current.reason => {
            anyhow!("request {id} has expired: {reason}")
        }
        RequestStatus::Pending | RequestStatus::Expired => {
            anyhow!("request {id} has expired and cannot be decided; it has to be asked again")
        }
        RequestStatus::Approved | RequestStatus::Denied => {
            anyhow!("request {id} was already {}", current.describe_decision())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::Question;

    use crate::domain::testing::scratch_context;

    /// Callers check these things first, so only a race would show that the update itself has stopped checking.
    #[test]
    fn the_update_is_conditional_on_hash_expiry_and_pending() {
        let (_folder, context) = scratch_context();
        let store = context.store;
        let by = &Actor::system();
        let payload = Payload::Question(Question {
            summary: "Go?".to_owned(),
            details: None,
        });
        let request = store
            .write(|tx| {
                submit(
                    tx,
                    &Config::default(),
                    NewRequest {
                        by,
                        summary: "Go?",
                        payload,
                        identity: None,
                    },
                )
            })
            .unwrap();
        let overdue = Request {
            id: new_id(),
            expires_at: Timestamp(1),
            ..request.clone()
        };
        store
            .write(|tx| {
                tx.insert_request(
                    &tx.redactor.mask_record(overdue.clone()),
                    &Sha256Hash::of("overdue"),
                )
            })
            .unwrap();

        let approval = Decision {
            status: RequestStatus::Approved,
            by,
            reason: None,
            claims_work: false,
        };
        let refusal = |request: &Request| {
            store
                .write(|tx| decide(tx, request, &approval))
                .err()
                .map(|error| error.to_string())
        };
        assert!(
            refusal(&Request {
                hash: Sha256Hash::of("other"),
                ..request.clone()
            })
            .unwrap()
            .contains("has changed")
        );
        assert!(refusal(&overdue).unwrap().contains("expired"));
        assert_eq!(refusal(&request), None);
        assert!(refusal(&request).unwrap().contains("already approved"));
    }
}
