//! Starting a halt, which anyone may do, and ending it, which only the owner may.

use anyhow::Result;

use super::Owner;
use crate::base::model::Actor;
use crate::domain::context::Context;
use crate::domain::requests;
use crate::store::audit::AuditEvent;

/// Halts in the owner's name if the owner is present. Returns whether there was already a halt.
pub fn halt(context: &Context, owner: Option<Owner>, reason: Option<&str>) -> Result<bool> {
    let actor = match owner {
        Some(owner) => owner.actor().clone(),
        None => Actor::unknown(),
    };
    let store = &context.store;
    store.write(|tx| requests::halt::halt(tx, &actor, reason))
}

impl Owner {
    /// Ends the halt. Returns whether there was one.
    pub fn resume(&self, context: &Context) -> Result<bool> {
        context.store.write(|tx| {
            let was_halted = tx.halt()?.is_some();
            tx.record(self.actor(), AuditEvent::Resume { was_halted })?;
            tx.set_halt(None)?;
            Ok(was_halted)
        })
    }
}
