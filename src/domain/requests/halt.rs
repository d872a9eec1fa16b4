//! The emergency stop, of everything or of one agent session. Anyone may halt, and only the owner may resume.

use anyhow::{Context as _, Result, bail};

use crate::base::config::secrets;
use crate::base::model::gate::Halt;
use crate::base::model::session::SessionRecord;
use crate::base::model::{Actor, Request, RequestStatus, RequestType, Timestamp};
use crate::base::os::home::Home;
use crate::base::text::one_line;
use crate::base::text::redact::Redactor;
use crate::domain::requests::queue;
use crate::store::audit::AuditEvent;
use crate::store::halt_file::{self, UnrecordedHalt};
use crate::store::{DecisionRecord, Store, Tx};

const MAX_REASON_CHARS: usize = 200;
const HALTED_BY: &str = "everything was halted by";
const SESSION_HALTED_BY: &str = "this session was halted by";

impl Halt {
    /// Says who halted, when and why, and how to resume.
    pub fn describe(&self) -> String {
        self.describe_with_reason(self.reason.as_deref())
    }

    /// Describes the halt to an agent. Anyone may halt, so the reason is passed on only if the
    /// owner gave it.
    pub fn describe_for_agents(&self) -> String {
        self.describe_with_reason(self.reason_for_agents())
    }

    fn reason_for_agents(&self) -> Option<&str> {
        let reason = self.reason.as_deref();
        reason.filter(|_| Actor::is_owner_name(&self.by))
    }

    fn describe_with_reason(&self, reason: Option<&str>) -> String {
        let origin = self.origin(reason);
        format!("{HALTED_BY} {origin}; the owner can end the halt with `mudpuppy resume`")
    }

    /// Describes the halt of one session to its agent.
    fn describe_for_session(&self) -> String {
        let origin = self.origin(self.reason_for_agents());
        format!("{SESSION_HALTED_BY} {origin}. Stop, and wait until the owner resumes it")
    }

    /// Who halted, when and why.
    pub fn origin(&self, reason: Option<&str>) -> String {
        let reason = reason.map(|it| format!(" ({it})")).unwrap_or_default();
        format!("{} at {}{reason}", self.by, self.at.local("%H:%M"))
    }
}

/// Halts everything, and denies the calls that hooks are waiting on. Returns whether a halt was
/// in force already, in which case that one keeps its author and reason.
pub fn halt(tx: &Tx, by: &Actor, reason: Option<&str>) -> Result<bool> {
    let was_halted = tx.halt()?.is_some();
    record(tx, by, new_halt(&tx.redactor, by, reason), was_halted)?;
    Ok(was_halted)
}

/// Halts everything without the database. Returns whether such a halt was in force already.
pub fn halt_by_file(home: &Home, by: &Actor, reason: Option<&str>) -> Result<bool> {
    // A reason may hold a secret, so it is left out if the secrets cannot be read.
    let redactor = secrets::redactor(home);
    let reason = reason.filter(|_| redactor.is_ok());
    let redactor = redactor.unwrap_or_default();
    let halt = redactor.mask_record(new_halt(&redactor, by, reason));
    halt_file::create(home, &halt, by.source)
}

/// Moves a halt from its file into the database and the audit log, if there is such a file.
pub fn record_from_file(store: &Store) -> Result<()> {
    let home = store.home();
    if !home.halt_file().exists() {
        return Ok(());
    }
    store.write(|tx| {
        let Some(UnrecordedHalt { halt, source }) = halt_file::read(home)? else {
            return Ok(());
        };
        let recorded = tx.recorded_halt()?;
        // Another process has recorded it, and is about to remove the file.
        if recorded.as_ref() == Some(&halt) {
            return Ok(());
        }
        let by = Actor {
            name: halt.by.clone(),
            source,
            session: None,
        };
        record(tx, &by, halt, recorded.is_some())
    })?;
    halt_file::remove(home)
}

fn new_halt(redactor: &Redactor, by: &Actor, reason: Option<&str>) -> Halt {
    Halt {
        by: by.name.clone(),
        at: Timestamp::now(),
        reason: clean_reason(redactor, reason),
    }
}

fn record(tx: &Tx, by: &Actor, new: Halt, was_halted: bool) -> Result<()> {
    let reason = new.reason.clone();
    tx.record(by, AuditEvent::Halt { reason, was_halted })?;
    let halt = tx.halt()?.unwrap_or(new);
    tx.set_halt(Some(&tx.redactor.mask_record(halt.clone())))?;
    tx.drop_passes()?;
    deny_pending_calls(tx, by, &halt.describe_for_agents(), None)
}

/// Like [`halt`], for one agent session. It also ends any trust in that session.
pub fn halt_session(tx: &Tx, by: &Actor, id: &str, reason: Option<&str>) -> Result<bool> {
    let session = tx.agent_session(id)?.context("that session is gone")?;
    let was_halted = session.halt.is_some();
    let reason = clean_reason(&tx.redactor, reason);
    let event = AuditEvent::SessionHalt {
        session: id.to_owned(),
        reason: reason.clone(),
    };
    tx.record(by, event)?;

    let halt = session.halt.clone().unwrap_or_else(|| Halt {
        by: by.name.clone(),
        at: Timestamp::now(),
        reason,
    });
    let description = halt.describe_for_session();
    tx.save_agent_session(&tx.redactor.mask_record(SessionRecord {
        halt: Some(halt),
        trusted_until: None,
        ..session
    }))?;
    tx.drop_passes()?;
    deny_pending_calls(tx, by, &description, Some(id))?;
    Ok(was_halted)
}

fn clean_reason(redactor: &Redactor, reason: Option<&str>) -> Option<String> {
    let reason = one_line(&redactor.mask(reason?), MAX_REASON_CHARS);
    Some(reason).filter(|reason| !reason.is_empty())
}

/// Whether it was a halt that denied this request.
pub fn has_denied(request: &Request) -> bool {
    request
        .reason
        .as_ref()
        .is_some_and(|it| it.starts_with(HALTED_BY) || it.starts_with(SESSION_HALTED_BY))
}

/// Denies the waiting calls of one session, or with `None` those of all.
fn deny_pending_calls(tx: &Tx, by: &Actor, reason: &str, session: Option<&str>) -> Result<()> {
    queue::expire_overdue(tx)?;
    let denial = DecisionRecord {
        status: RequestStatus::Denied,
        by,
        reason: Some(tx.redactor.mask(reason)),
        claims_work: false,
    };
    for call in tx.pending_of_type(RequestType::ToolCall)? {
        if session.is_some() && session != call.requester.session.as_deref() {
            continue;
        }
        // A call that expired a moment ago cannot be denied, and that must not roll back the halt.
        let denied = tx.write(|tx| queue::decide(tx, &call, &denial));
        if denied.is_err() {
            queue::expire(tx, &call, None)?;
        }
    }
    Ok(())
}

/// Fails during a halt, with a message that is fit for an agent.
pub fn refuse_if_halted(store: &Store) -> Result<()> {
    if let Some(halt) = store.halt()? {
        bail!(halt.describe_for_agents());
    }
    Ok(())
}

/// Describes, for an agent, the halt that stops this session: that of everything, or its own.
pub fn affecting(store: &Store, session: &str) -> Result<Option<String>> {
    if let Some(halt) = store.halt()? {
        return Ok(Some(halt.describe_for_agents()));
    }
    let halt = store.agent_session(session)?.and_then(|it| it.halt);
    Ok(halt.map(|halt| halt.describe_for_session()))
}

/// Fails while everything, or this session, is halted.
pub fn refuse_if_session_halted(store: &Store, session: &str) -> Result<()> {
    if let Some(reason) = affecting(store, session)? {
        bail!(reason);
    }
    Ok(())
}
