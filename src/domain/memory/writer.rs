//! The steps that every write to memory shares: store the event, work out the memory's trust
//! again, and update its line in the daily log.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

use super::trust::TrustHistory;
use super::{NewMemory, daily_log, history_of};
use crate::base::config::Config;
use crate::base::model::{Actor, Memory, MemoryEventKind, MemoryStatus, Sha256Hash, TrustState};
use crate::base::os::home::Home;
use crate::store::Tx;
use crate::store::memory::DailyLogLine;

/// Writes to memories within one transaction, on behalf of one actor.
///
/// Its methods for agents are in `intake` and `restatement`. Those for the owner are in `acts`,
/// `import`, `pairs` and `scope`.
pub struct MemoryWriter<'a> {
    pub(super) tx: &'a Tx<'a>,
    pub(super) actor: &'a Actor,
    pub(super) workspace: PathBuf,
    /// The owner's act that new events belong to, so that they can be undone together.
    pub(super) act: Option<i64>,
}

impl<'a> MemoryWriter<'a> {
    pub fn new(tx: &'a Tx<'a>, home: &Home, config: &Config, actor: &'a Actor) -> Self {
        Self {
            tx,
            actor,
            workspace: home.portable_path(&home.workspace(config.workspace.as_deref())),
            act: None,
        }
    }

    /// Deletes a memory permanently. Any memory that it superseded becomes current again.
    pub fn delete(&self, id: i64) -> Result<()> {
        if let Some(line) = self.tx.daily_log_line(id)? {
            self.tx.remove_from_daily_log(&line)?;
        }
        self.tx.delete_memory(id)?;
        self.update_predecessors(id)
    }

    /// Stores a new memory with its first events, and returns its id. An order is stored as held.
    pub(super) fn create(
        &self,
        submission: NewMemory,
        events: impl IntoIterator<Item = MemoryEventKind>,
    ) -> Result<i64> {
        let held = submission.held_event();
        let memory = self.tx.redactor.mask_record(submission.memory);
        let id = self
            .tx
            .insert_memory(&memory, &submission.normalized_hash)?;
        self.record(id, held.into_iter().chain(events))?;
        Ok(id)
    }

    /// Overwrites the fields of a stored memory. Its events stay as they are.
    pub(super) fn overwrite(&self, memory: Memory, normalized_hash: &Sha256Hash) -> Result<()> {
        let memory = self.tx.redactor.mask_record(memory);
        self.tx.update_memory(&memory, normalized_hash)
    }

    /// Stores events for a memory, and updates everything that follows from them.
    pub(super) fn record(
        &self,
        id: i64,
        events: impl IntoIterator<Item = MemoryEventKind>,
    ) -> Result<()> {
        for event in events {
            self.tx
                .insert_memory_event(id, self.actor, &event, self.act)?;
        }
        self.update_trust(id)?;
        self.update_predecessors(id)
    }

    /// Updates the memories that `id` has challenged, because their status depends on its trust.
    fn update_predecessors(&self, id: i64) -> Result<()> {
        for target in self.tx.challenged_by(id)? {
            self.update_trust(target)?;
        }
        Ok(())
    }

    fn update_trust(&self, id: i64) -> Result<()> {
        let Some(memory) = self.tx.memory(id)? else {
            return Ok(());
        };
        let trust = self.compute_trust(id)?;
        let log_line = self.update_daily_log(&memory, trust.status)?;
        self.tx.store_trust(id, &trust, log_line.as_ref())
    }

    fn compute_trust(&self, id: i64) -> Result<TrustState> {
        let history = history_of(self.tx, id)?;
        let mut challengers = HashMap::new();
        for challenger in history.challengers() {
            let events = self.tx.memory_events(challenger)?;
            // A challenger without events has been deleted.
            if !events.is_empty() {
                challengers.insert(challenger, TrustHistory::from_events(&events));
            }
        }
        Ok(history.state(|challenger| challengers.get(&challenger)))
    }

    /// Makes the daily log list the memory only if agents may see it, and returns its line there.
    fn update_daily_log(
        &self,
        memory: &Memory,
        status: MemoryStatus,
    ) -> Result<Option<DailyLogLine>> {
        let current = self.tx.daily_log_line(memory.id)?;
        let wanted = status
            .is_shareable()
            .then(|| daily_log::line_for(&self.workspace, memory));
        if let (Some(current_line), Some(wanted_line)) = (&current, &wanted)
            && daily_log::have_same_text(current_line, wanted_line)
        {
            return Ok(current);
        }
        if let Some(line) = &current {
            self.tx.remove_from_daily_log(line)?;
        }
        if let Some(line) = &wanted {
            self.tx.add_to_daily_log(line)?;
        }
        Ok(wanted)
    }
}
