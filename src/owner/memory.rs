//! The owner's acts on memory. Those that return a `String` describe what they did in it.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use super::Owner;
use crate::base::config::KeyPath;
use crate::base::model::{MemoryFields, MemoryKind, SealedMemory};
use crate::domain::context::Context;
use crate::domain::memory::pairs::PairChoice;
use crate::domain::memory::transfer::ImportCounts;
use crate::domain::memory::{
    self, MemoryDecision, MemoryImport, MemoryWriter, NewMemory, change_request, project,
};
use crate::store::{Tx, WorkLeft};

impl Owner {
    /// Applies `decision` to all of the memories, or to none if any has changed since it was shown.
    pub fn decide_memories(
        &self,
        context: &Context,
        decision: MemoryDecision,
        shown: &[SealedMemory],
    ) -> Result<String> {
        self.with_memory_writer(context, |tx, writer| {
            writer.apply_decision(decision, &unchanged_ids(tx, shown)?)
        })
    }

    /// Limits memories to a project, or makes them global if there is none.
    pub fn change_memory_scope(
        &self,
        context: &Context,
        shown: &[SealedMemory],
        project: Option<&str>,
    ) -> Result<String> {
        self.with_memory_writer(context, |tx, writer| {
            writer.change_scope(&unchanged_ids(tx, shown)?, project)
        })
    }

    /// Settles two facts that repeat or contradict each other.
    pub fn settle_memory_pair(
        &self,
        context: &Context,
        shown: &[SealedMemory; 2],
        choice: &PairChoice,
    ) -> Result<String> {
        self.with_memory_writer(context, |tx, writer| {
            unchanged_ids(tx, shown)?;
            let [first, second] = shown;
            match choice {
                PairChoice::First => writer.keep_one(first.id, second.id),
                PairChoice::Second => writer.keep_one(second.id, first.id),
                PairChoice::Both => writer.keep_both(first.id, second.id),
                PairChoice::Merged(text) => writer.merge(first.id, second.id, text),
            }
        })
    }

    /// Replaces a memory's text, unless the memory has changed since it was shown.
    pub fn edit_memory(
        &self,
        context: &Context,
        shown: &SealedMemory,
        content: &str,
    ) -> Result<String> {
        self.with_memory_writer(context, |tx, writer| {
            ensure_unchanged(tx, shown)?;
            writer.edit(shown.id, content)
        })
    }

    /// Adds a confirmed fact, limited to `project` if one is given, and returns its id.
    pub fn add_memory(
        &self,
        context: &Context,
        fields: MemoryFields,
        project: Option<String>,
    ) -> Result<i64> {
        self.with_memory_writer(context, |tx, writer| {
            let submission = NewMemory::new(fields, MemoryKind::Fact, project, &tx.redactor)?;
            writer.add_confirmed(submission)
        })
    }

    /// Forgets the memories that this agent session was the first to save.
    pub fn forget_session(&self, context: &Context, session: &str) -> Result<String> {
        self.with_memory_writer(context, |_, writer| writer.forget_session(session))
    }

    /// Undoes the owner's latest act.
    pub fn undo_memory_act(&self, context: &Context) -> Result<String> {
        self.with_memory_writer(context, |_, writer| writer.undo())
    }

    /// Stores an import. The error says whether a part of it has been stored.
    pub fn import_memories(
        &self,
        context: &Context,
        mut import: MemoryImport,
    ) -> Result<ImportCounts> {
        let store = &context.store;
        let config = context.config()?;
        let stored = store.write_in_steps(|tx| {
            let mut writer = MemoryWriter::new(tx, &context.home, &config, self.actor());
            import.store_batch(&mut writer)?;
            if !import.is_finished() {
                return Ok(WorkLeft::More);
            }
            change_request::expire_obsolete(tx)?;
            Ok(WorkLeft::None)
        });
        let Err(error) = stored else {
            return Ok(import.into_counts());
        };
        let first = import.added_ids().first().map(|&id| store.memory(id));
        Err(error.context(match first {
            None | Some(Ok(None)) => "nothing was imported",
            Some(_) => {
                "only a part was imported; import the file again to finish, or run \
                 `mudpuppy memory undo` to take that part back"
            }
        }))
    }

    /// Turns memory on or off for the project in `folder`.
    pub fn set_memory_enabled(
        &self,
        context: &Context,
        folder: &str,
        is_enabled: bool,
    ) -> Result<()> {
        let mut disabled = context.config()?.memory.disabled_projects;
        disabled
            .retain(|entry| project::resolve_configured(entry, &context.home) != Path::new(folder));
        if !is_enabled {
            disabled.push(folder.to_owned());
        }
        let key = KeyPath::parse("memory.disabledProjects")?;
        self.set_config(context, &key, &json!(disabled))
    }

    /// Runs `act` in a transaction, with a writer that acts in the owner's name. Then it expires
    /// the requests that `act` has made pointless.
    pub(super) fn with_memory_writer<T>(
        &self,
        context: &Context,
        act: impl FnOnce(&Tx, &mut MemoryWriter) -> Result<T>,
    ) -> Result<T> {
        let config = context.config()?;
        context.store.write(|tx| {
            let mut writer = MemoryWriter::new(tx, &context.home, &config, self.actor());
            let value = act(tx, &mut writer)?;
            change_request::expire_obsolete(tx)?;
            Ok(value)
        })
    }
}

fn unchanged_ids(tx: &Tx, shown: &[SealedMemory]) -> Result<Vec<i64>> {
    for memory in shown {
        ensure_unchanged(tx, memory)?;
    }
    Ok(shown.iter().map(|memory| memory.id).collect())
}

fn ensure_unchanged(tx: &Tx, shown: &SealedMemory) -> Result<()> {
    let current = memory::seal(tx, &memory::find(tx, shown.id)?)?;
    ensure!(
        current == *shown,
        "memory {} has changed since it was shown, so nothing was done; look at it again",
        shown.id
    );
    Ok(())
}
