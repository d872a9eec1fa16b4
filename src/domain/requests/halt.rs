//! The emergency stop. Anyone may halt, and only the owner may resume.

use anyhow::{Result, bail};

use crate::base::model::gate::Halt;
use crate::base::model::{Actor, Request, RequestStatus, RequestType, Timestamp};
use crate::base::text::one_line;
use crate::domain::requests::queue;
use crate::store::audit::AuditEvent;
use crate::store::{DecisionRecord, Store, Tx};

const MAX_REASON_CHARS: usize = 200;
const HALTED_BY: &str = "everything was halted by";

impl Halt {
    /// Says who halted, when and why, and how to resume.
    pub fn describe(&self) -> String {
        self.describe_with_reason(self.reason.as_deref())
    }

    /// Describes the halt to an agent. Anyone may halt, so the reason is passed on only if the
    /// owner gave it.
    pub fn describe_for_agents(&self) -> String {
        if Actor::is_owner_name(&self.by) {
            self.describe()
        } else {
            self.describe_with_reason(None)
        }
    }

    fn describe_with_reason(&self, reason: Option<&str>) -> String {
        let reason = match reason {
            Some(reason) => format!(" ({reason})"),
            None => String::new(),
        };
        format!(
            "{HALTED_BY} {} at {}{reason}; the owner can end the halt with `mudpuppy resume`",
            self.by,
            self.at.local("%H:%M")
        )
    }
}

/// Halts everything, and denies the calls that hooks are waiting on. Returns whether a halt was
/// in force already, in which case that one keeps its author and reason.
pub fn halt(tx: &Tx, by: &Actor, reason: Option<&str>) -> Result<bool> {
    let existing = tx.halt()?;
    let was_halted = existing.is_some();
    let reason = reason
        .map(|reason| one_line(&tx.redactor.mask(reason), MAX_REASON_CHARS))
        .filter(|reason| !reason.is_empty());
    let event = AuditEvent::Halt {
        reason: reason.clone(),
        was_halted,
    };
    tx.record(by, event)?;

    let halt = existing.unwrap_or_else(|| Halt {
        by: by.name.clone(),
        at: Timestamp::now(),
        reason,
    });
    tx.set_halt(Some(&tx.redactor.mask_record(halt.clone())))?;
    tx.drop_passes()?;
    deny_pending_calls(tx, by, &halt)?;
    Ok(was_halted)
}

/// Whether it was a halt that denied this request.
pub fn has_denied(request: &Request) -> bool {
    request
        .reason
        .as_ref()
        .is_some_and(|it| it.starts_with(HALTED_BY))
}

fn deny_pending_calls(tx: &Tx, by: &Actor, halt: &Halt) -> Result<()> {
    queue::expire_overdue(tx)?;
    let denial = DecisionRecord {
        status: RequestStatus::Denied,
        by,
        reason: Some(tx.redactor.mask(&halt.describe_for_agents())),
        claims_work: false,
    };
    for call in tx.pending_of_type(RequestType::ToolCall)? {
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
