//! The switch that anyone may throw, and only the owner may throw back.

use anyhow::{Result, bail};

use crate::base::model::gate::Halt;
use crate::base::model::{Actor, RequestStatus, RequestType, Timestamp};
use crate::base::text::one_line;
use crate::domain::requests::queue;
use crate::store::audit::AuditEvent;
use crate::store::{Decision, Store, Tx};

impl Halt {
    /// Anyone may halt, so only the owner's reason is passed on to agents.
    pub fn for_agents(&self) -> String {
        Self {
            reason: self
                .reason
                .clone()
                .filter(|_| Actor::is_owner_name(&self.by)),
            ..self.clone()
        }
        .explained()
    }

    pub fn explained(&self) -> String {
        let reason = self
            .reason
            .as_ref()
            .map(|reason| format!(" ({reason})"))
            .unwrap_or_default();
        format!(
            "everything was halted by {} at {}{reason}; only the owner can go on, with `mudpuppy resume`",
            self.by,
            self.at.local("%H:%M")
        )
    }
}

/// Says whether it was halted already. Waiting hooks get a denial.
pub fn halt(tx: &Tx, by: &Actor, reason: Option<&str>) -> Result<bool> {
    let earlier = tx.halt()?;
    let reason = reason
        .map(|reason| one_line(&tx.redactor.mask(reason), 200))
        .filter(|reason| !reason.is_empty());
    let event = AuditEvent::Halt {
        reason: reason.clone(),
        was_halted: earlier.is_some(),
    };
    tx.record(by, event)?;
    let halt = earlier.clone().unwrap_or(Halt {
        by: by.name.clone(),
        at: Timestamp::now(),
        reason,
    });
    tx.set_halt(Some(&tx.redactor.mask_record(halt.clone())))?;
    tx.drop_passes()?;
    queue::expire_overdue(tx)?;
    for call in tx.pending_of_type(RequestType::ToolCall)? {
        let denial = Decision {
            status: RequestStatus::Denied,
            by,
            reason: Some(tx.redactor.mask(&halt.for_agents())),
            claims_work: false,
        };
        // One that has expired this instant must not undo the halt.
        tx.write(|tx| queue::decide(tx, &call, &denial))
            .or_else(|_| queue::expire(tx, &call, None))?;
    }
    Ok(earlier.is_some())
}

pub fn refuse_if_halted(store: &Store) -> Result<()> {
    store
        .halt()?
        .map_or(Ok(()), |halt| bail!(halt.for_agents()))
}
