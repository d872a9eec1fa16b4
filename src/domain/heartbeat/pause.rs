//! Pauses and resumes the heartbeat. Anyone may pause it, but only the owner may lift a pause that
//! someone else made.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::base::model::Actor;
use crate::store::audit::AuditEvent;
use crate::store::{Store, Tx};

/// Returns the result of the `heartbeat_pause` tool. Only the owner can take over an existing
/// pause, because whoever holds a pause can lift it.
pub fn pause(tx: &Tx, actor: &Actor) -> Result<Value> {
    let was_paused = tx.heartbeat_state()?.paused_by.is_some();
    if !was_paused || Actor::is_owner_name(&actor.name) {
        tx.update_heartbeat_state(|state| state.paused_by = Some(actor.name.clone()))?;
    }
    Ok(json!({"success": true, "wasPaused": was_paused}))
}

/// Pauses and writes the audit entry. A tool call uses `pause`, since every call is audited anyway.
pub fn pause_and_audit(store: &Store, actor: &Actor) -> Result<Value> {
    store.write(|tx| {
        let output = pause(tx, actor)?;
        let event = AuditEvent::ToolUsed {
            tool: "heartbeat_pause".to_owned(),
            input: json!({}),
            output: output.clone(),
        };
        tx.record(actor, event)?;
        Ok(output)
    })
}

pub fn resume(tx: &Tx, actor: &Actor) -> Result<()> {
    if let Some(paused_by) = tx.heartbeat_state()?.paused_by {
        ensure!(
            paused_by == actor.name || Actor::is_owner_name(&actor.name),
            "{paused_by} paused the heartbeat, and an agent can lift only its own pause; the owner \
             can run `mudpuppy heartbeat resume`"
        );
    }
    tx.update_heartbeat_state(|state| state.paused_by = None)
}
