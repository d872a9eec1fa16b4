//! Starting a halt, which anyone may do, and ending it, which only the owner may.

use anyhow::{Context as _, Result};

use super::Owner;
use crate::base::model::{Actor, Source};
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::requests;
use crate::store::Store;
use crate::store::audit::AuditEvent;
use crate::tools::ToolRegistry;

/// Halts in the owner's name if the owner is present. Returns whether there was already a halt.
pub fn halt(context: &Context, owner: Option<Owner>, reason: Option<&str>) -> Result<bool> {
    let actor = match owner {
        Some(owner) => owner.actor().clone(),
        None => Actor::unknown(),
    };
    let store = &context.store;
    store.write(|tx| requests::halt::halt(tx, &actor, reason))
}

/// A halt that is in force.
pub struct HaltOutcome {
    pub was_halted: bool,
    /// Why it is not in the database and the audit log yet, if it is not.
    pub unrecorded_because: Option<anyhow::Error>,
}

impl HaltOutcome {
    pub fn warning(&self) -> Option<String> {
        let error = self.unrecorded_because.as_ref()?;
        Some(format!(
            "the halt is in force, and will be recorded once the database can take it: {error:#}"
        ))
    }
}

/// Halts at once, also if the database is held, full, damaged or gone.
pub fn halt_at_once(home: &Home, source: Source, reason: Option<&str>) -> Result<HaltOutcome> {
    let mut actor = Actor::unknown();
    let mut was_halted = false;
    let mut halt_in_database = || {
        let context = Context {
            home: home.clone(),
            store: Store::open_without_waiting(home)?,
            tools: &ToolRegistry,
        };
        // Anyone may halt. Authenticating only puts the owner's name on the record.
        let owner = Owner::authenticate(&context, source).ok();
        if let Some(owner) = &owner {
            actor = owner.actor().clone();
        }
        was_halted = context.store.halt()?.is_some();
        was_halted = halt(&context, owner, reason)?;
        anyhow::Ok(())
    };
    let unrecorded_because = halt_in_database().err();
    if let Some(error) = &unrecorded_because {
        was_halted |= requests::halt::halt_by_file(home, &actor, reason)
            .with_context(|| format!("nothing was halted: {error:#}"))?;
    }
    Ok(HaltOutcome {
        was_halted,
        unrecorded_because,
    })
}

impl Owner {
    /// Ends the halt. Returns whether there was one.
    pub fn resume(&self, context: &Context) -> Result<bool> {
        requests::halt::record_from_file(&context.store)?;
        context.store.write(|tx| {
            let was_halted = tx.halt()?.is_some();
            tx.record(self.actor(), AuditEvent::Resume { was_halted })?;
            tx.set_halt(None)?;
            Ok(was_halted)
        })
    }
}
