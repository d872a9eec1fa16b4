//! The lifecycle that every type of request shares.
//!
//! A request is submitted, may be revised, and is then decided or expires. If the decision has
//! work, its outcome is stored last. Each step is stored in one transaction with its audit entry.

use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Value, json};

pub use super::id_prefix::find_by_prefix;
use crate::base::config::{BudgetKind, Config};
use crate::base::model::{
    Actor, Outcome, Payload, Request, RequestStatus, RequestType, Sha256Hash, Source, Timestamp,
    new_id,
};
use crate::base::os::stop::StopSignal;
use crate::base::text::one_line;
use crate::domain::requests::budget;
use crate::store::audit::{Attempt, AuditEvent, AuditedDecision, AuditedOutcome, AuditedRequest};
use crate::store::{self, DecisionRecord, RequestFilter, Store, Tx};

/// The reason given for closing a request whose hook has ended.
pub const HOOK_DIED_REASON: &str =
    "its hook has died, so the agent is no longer waiting and nothing will run";

/// For this long after a denial, an identical request gets the same denial without a new card.
const DENIAL_REUSE_WINDOW: Duration = Duration::from_mins(10);
const MAX_PENDING_PER_SESSION: u32 = 500;
const MAX_SUMMARY_CHARS: usize = 200;
const MAX_AUDITED_REASON_CHARS: usize = 2000;

/// What a caller passes to [`submit`].
pub struct NewRequest<'a> {
    pub by: &'a Actor,
    pub summary: &'a str,
    pub payload: Payload,
    /// Two requests of one type with the same identity count as identical. It is taken from the
    /// unmasked input, and only its hash is stored. With `None`, the request is always a new one.
    pub identity: Option<Value>,
}

/// Queues a request. If an identical one is pending or was denied recently, returns that instead.
pub fn submit(tx: &Tx, config: &Config, mut new: NewRequest) -> Result<Request> {
    expire_overdue(tx)?;
    let id = new_id();
    let kind = new.payload.kind();
    let identity = new.identity.take().unwrap_or_else(|| json!(id));
    let fingerprint = fingerprint(kind, identity)?;
    if let Some(identical) = tx.identical_request(&fingerprint, denials_reused_since(kind))? {
        return record_repeat(tx, identical, new.by);
    }

    check_session_limit(tx, new.by)?;
    let is_from_agent = matches!(new.by.source, Source::Mcp | Source::Hook);
    if is_from_agent {
        budget::spend(tx, config, BudgetKind::Requests)?;
    }
    insert(tx, config, new, id, &fingerprint)
}

/// Whether a hook is blocked on requests of this type, and gives up after the gate's timeout.
fn has_waiting_hook(kind: RequestType) -> bool {
    match kind {
        RequestType::ToolCall => true,
        RequestType::SoulUpdate
        | RequestType::TelegramPair
        | RequestType::HeartbeatAction
        | RequestType::ConfigChange
        | RequestType::FileDrift
        | RequestType::Question
        | RequestType::ToolRequest => false,
    }
}

/// Returns the time after which a denial still answers an identical request.
fn denials_reused_since(kind: RequestType) -> Timestamp {
    if has_waiting_hook(kind) {
        // The owner is asked about a host's call every time, so no denial is recent enough.
        Timestamp(i64::MAX)
    } else {
        Timestamp::now().minus(DENIAL_REUSE_WINDOW)
    }
}

fn record_repeat(tx: &Tx, mut request: Request, by: &Actor) -> Result<Request> {
    request.count = tx.count_repeat(&request.id)?;
    let event = AuditEvent::RequestRepeated {
        request: AuditedRequest::from(&request),
        status: request.status,
        count: request.count,
    };
    tx.record(by, event)?;
    Ok(request)
}

fn check_session_limit(store: &Store, requester: &Actor) -> Result<()> {
    if let Some(session) = &requester.session {
        ensure!(
            store.pending_in_session(session)? < MAX_PENDING_PER_SESSION,
            "this session has reached the limit of {MAX_PENDING_PER_SESSION} pending requests; \
             wait for the owner to answer some"
        );
    }
    Ok(())
}

fn insert(
    tx: &Tx,
    config: &Config,
    new: NewRequest,
    id: String,
    fingerprint: &Sha256Hash,
) -> Result<Request> {
    let now = Timestamp::now();
    // The hash has to cover the payload as it is stored and shown, so masking comes first.
    let payload = tx.redactor.mask_record(new.payload).into_inner();
    let masked = tx.redactor.mask_record(Request {
        id,
        status: RequestStatus::Pending,
        outcome: None,
        summary: one_line(&tx.redactor.mask(new.summary), MAX_SUMMARY_CHARS),
        hash: Sha256Hash::of_json(&payload)?,
        count: 1,
        requester: new.by.clone(),
        created_at: now,
        expires_at: now.plus(time_to_live(config, payload.kind())),
        awaited_until: None,
        decided_at: None,
        decided_by: None,
        decided_via: None,
        reason: None,
        result: None,
        payload,
    });
    tx.insert_request(&masked, fingerprint)?;

    let request = masked.into_inner();
    let event = AuditEvent::RequestCreated {
        request: AuditedRequest::from(&request),
        expires_at: request.expires_at,
    };
    tx.record(new.by, event)?;
    Ok(request)
}

fn time_to_live(config: &Config, kind: RequestType) -> Duration {
    let configured = config.approvals.ttl.for_type(kind);
    if has_waiting_hook(kind) {
        // Once the hook has stopped waiting, an answer would reach nobody.
        configured.min(config.gate.timeout.0)
    } else {
        configured
    }
}

/// Returns the hash by which identical requests are found.
pub fn fingerprint(kind: RequestType, identity: Value) -> Result<Sha256Hash> {
    Ok(Sha256Hash::of_json(&(kind, identity))?)
}

/// Finds the request with this identity that is pending, or else one that was denied recently.
pub fn find_identical(
    store: &Store,
    kind: RequestType,
    identity: Value,
    denied_within: Duration,
) -> Result<Option<Request>> {
    let denied_since = Timestamp::now().minus(denied_within);
    store.identical_request(&fingerprint(kind, identity)?, denied_since)
}

/// Replaces a pending request with a new revision, which the owner has to look at again.
/// Fails if the stored request is no longer pending at the revision `old`.
pub fn revise(tx: &Tx, old: &Request, revised: &Request, by: &Actor, why: &str) -> Result<()> {
    let was_stored = tx.store_revision(&old.hash, &tx.redactor.mask_record(revised.clone()))?;
    if !was_stored {
        return Err(explain_too_late(&find(tx, &old.id)?));
    }
    let event = AuditEvent::RequestRevised {
        request: AuditedRequest::from(revised),
        earlier_hash: old.hash.clone(),
        why: why.to_owned(),
    };
    tx.record(by, event)?;
    Ok(())
}

/// Stores a decision. Fails if the stored request is no longer pending at this revision.
pub fn decide(tx: &Tx, request: &Request, decision: &DecisionRecord) -> Result<()> {
    let reason = decision.reason.as_ref();
    let audited = AuditedDecision {
        request: AuditedRequest::from(request),
        status: decision.status,
        reason: reason.map(|reason| one_line(reason, MAX_AUDITED_REASON_CHARS)),
    };
    let event = match decision.status {
        RequestStatus::Approved => AuditEvent::RequestApproved(audited),
        RequestStatus::Denied => AuditEvent::RequestDenied(audited),
        RequestStatus::Expired => AuditEvent::RequestExpired(audited),
        RequestStatus::Pending => bail!("a decision cannot leave a request pending"),
    };
    let audit_seq = tx.record(decision.by, event)?;
    let was_stored = tx.store_decision(request, decision, audit_seq)?;
    if !was_stored {
        return Err(explain_too_late(&find(tx, &request.id)?));
    }
    Ok(())
}

/// Stores how the work of a decided request ended. `result` is what the work returned, or
/// `{"error": …}`.
pub fn finish(
    tx: &Tx,
    request: &Request,
    by: &Actor,
    outcome: Outcome,
    result: Value,
) -> Result<()> {
    let finished = Request {
        outcome: Some(outcome),
        ..request.clone()
    };
    let event = AuditEvent::RequestOutcome {
        request: AuditedRequest::from(request),
        outcome: AuditedOutcome::new(request.kind(), outcome),
        state: finished.state().to_owned(),
    };
    let error = match outcome {
        Outcome::Done => None,
        Outcome::Failed | Outcome::Unknown => result["error"].as_str().map(str::to_owned),
    };
    let attempt = Attempt {
        error,
        ..Attempt::default()
    };
    tx.record_attempt(by, event, attempt)?;
    tx.store_outcome(&request.id, outcome, tx.redactor.mask_record(result))
}

/// Marks an approved request as done, when there was nothing to carry out.
pub fn finish_without_work(tx: &Tx, request: &Request) -> Result<()> {
    let no_result = tx.redactor.mask_record(Value::Null);
    tx.store_outcome(&request.id, Outcome::Done, no_result)
}

/// Closes a request that nobody answered. Nothing is carried out.
pub fn expire(tx: &Tx, request: &Request, reason: Option<&str>) -> Result<()> {
    let expiry = DecisionRecord {
        status: RequestStatus::Expired,
        by: &Actor::system(),
        reason: reason.map(|reason| tx.redactor.mask(reason)),
        claims_work: false,
    };
    decide(tx, request, &expiry)
}

/// Closes a request, unless it has been decided or closed already.
pub fn expire_if_pending(store: &Store, id: &str, reason: Option<&str>) -> Result<()> {
    store.write(|tx| {
        let request = find(tx, id)?;
        if request.is_pending() {
            expire(tx, &request, reason)?;
        }
        Ok(())
    })
}

/// Closes every pending request whose time has run out.
pub fn expire_overdue(store: &Store) -> Result<()> {
    // Usually there is none, so check before taking the write lock.
    if store.overdue(Timestamp::now())?.is_empty() {
        return Ok(());
    }
    store.write(|tx| {
        for request in tx.overdue(Timestamp::now())? {
            expire(tx, &request, None)?;
        }
        Ok(())
    })
}

/// Blocks until the request is no longer pending, and returns it as it then is.
///
/// The request is closed as expired if its time runs out, if `stop` is requested, or if
/// `should_give_up` returns true.
pub fn wait(
    store: &Store,
    request: &Request,
    stop: &StopSignal,
    should_give_up: impl Fn() -> bool,
) -> Result<Request> {
    store::block_until(store.home(), || {
        if stop.is_requested() {
            expire_if_pending(store, &request.id, Some(HOOK_DIED_REASON))?;
        } else if should_give_up() || Timestamp::now() >= request.expires_at {
            expire_if_pending(store, &request.id, None)?;
        }
        if store.is_request_pending(&request.id)? {
            return Ok(None);
        }
        Ok(Some(find(store, &request.id)?))
    })
}

/// Returns the pending requests in inbox order: those that block an agent, then the oldest.
pub fn pending_in_inbox_order(store: &Store) -> Result<Vec<Request>> {
    let mut pending = store.requests(RequestFilter::Pending)?;
    let now = Timestamp::now();
    pending.sort_by_key(|request| request.inbox_order(now));
    Ok(pending)
}

/// Finds a request by its id, or by a prefix that only its id has.
pub fn find(store: &Store, prefix: &str) -> Result<Request> {
    find_by_prefix(
        prefix,
        |prefix| store.requests_starting_with(prefix),
        |request| &request.id,
        "request",
        "mudpuppy approvals list --all",
    )
}

/// Explains why a decision or a revision did not count, given the request as it is now.
pub fn explain_too_late(current: &Request) -> anyhow::Error {
    let id = current.short_id();
    match current.status {
        RequestStatus::Pending if current.expires_at > Timestamp::now() => anyhow!(
            "request {id} has changed and is now at {}; nothing was decided or written. Look at \
             it again: mudpuppy approvals show {id}",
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
