//! HEARTBEAT.md: what it asks for, when, and what has become of each task. `scheduler` does the running.

mod agenda;
mod agent_command;
mod plan;
mod records;
mod report;
pub mod scheduler;

use anyhow::{Result, ensure};
use serde_json::json;

pub use agenda::Agenda;
pub use plan::{Plan, PlanProblem, Task};
pub use records::{note_result, tick_off, tidy};
pub use report::{HeartbeatReport, PlanExplanation};

use crate::base::model::Actor;
use crate::store::audit::AuditEvent;
use crate::store::{Store, Tx};

pub const QUIET_REPLY: &str = "HEARTBEAT_OK";

/// Returns what to tell the caller. The owner's pause replaces an agent's, and no other pause replaces one.
pub fn pause(tx: &Tx, by: &Actor) -> Result<serde_json::Value> {
    let was_paused = tx.heartbeat_state()?.paused_by.is_some();
    if !was_paused || Actor::is_owner_name(&by.name) {
        tx.update_heartbeat_state(|pulse| pulse.paused_by = Some(by.name.clone()))?;
    }
    Ok(json!({"success": true, "wasPaused": was_paused}))
}

/// For those who do not come through the registry, which records its own calls.
pub fn pause_on_record(store: &Store, by: &Actor) -> Result<serde_json::Value> {
    store.write(|tx| {
        let output = pause(tx, by)?;
        let event = AuditEvent::ToolUsed {
            tool: "heartbeat_pause".to_owned(),
            input: json!({}),
            output: output.clone(),
        };
        tx.record(by, event)?;
        Ok(output)
    })
}

pub fn resume(tx: &Tx, by: &Actor) -> Result<()> {
    if let Some(pauser) = tx.heartbeat_state()?.paused_by {
        ensure!(
            pauser == by.name || Actor::is_owner_name(&by.name),
            "{pauser} paused the heartbeat, and an agent can lift only its own pause; the owner can run `mudpuppy heartbeat resume`"
        );
    }
    tx.update_heartbeat_state(|pulse| pulse.paused_by = None)
}
