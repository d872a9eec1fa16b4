//! The owner's acts on memory.

use anyhow::{Result, ensure};
use serde_json::json;

use super::Owner;
use crate::base::config::KeyPath;
use crate::base::model::{MemoryFields, MemoryKind, SealedMemory};
use crate::domain::context::Context;
use crate::domain::memory::transfer::{ExportedMemory, Imported};
use crate::domain::memory::{self, MemoryDecision, MemoryWriter, Submission, change};
use crate::store::Tx;

impl Owner {
    /// All or none, and only if each memory is still as the owner saw it.
    pub fn rule_on(
        &self,
        context: &Context,
        verdict: MemoryDecision,
        seen: &[SealedMemory],
    ) -> Result<String> {
        self.with_ledger(context, |tx, ledger| {
            seen.iter().try_for_each(|seen| is_unchanged(tx, seen))?;
            ledger.rule(
                verdict,
                &seen.iter().map(|seen| seen.id).collect::<Vec<_>>(),
            )
        })
    }

    pub fn edit_memory(
        &self,
        context: &Context,
        seen: &SealedMemory,
        content: &str,
    ) -> Result<String> {
        self.with_ledger(context, |tx, ledger| {
            is_unchanged(tx, seen).and_then(|()| ledger.edit(seen.id, content))
        })
    }

    pub fn add_memory(
        &self,
        context: &Context,
        fields: MemoryFields,
        project: Option<String>,
    ) -> Result<i64> {
        self.with_ledger(context, |tx, ledger| {
            ledger.add_confirmed(Submission::new(
                fields,
                MemoryKind::Fact,
                project,
                &tx.redactor,
            )?)
        })
    }

    pub fn forget_session(&self, context: &Context, session: &str) -> Result<String> {
        self.with_ledger(context, |_, ledger| ledger.forget_session(session))
    }

    pub fn undo_in_memory(&self, context: &Context) -> Result<String> {
        self.with_ledger(context, |_, ledger| ledger.undo())
    }

    pub fn import_memories(
        &self,
        context: &Context,
        all: Vec<ExportedMemory>,
        trust_confirmations: bool,
    ) -> Result<Imported> {
        self.with_ledger(context, |_, ledger| ledger.import(all, trust_confirmations))
    }

    pub fn switch_memory(&self, context: &Context, project: &str, on: bool) -> Result<()> {
        let mut off = context.config()?.memory.disabled_projects;
        off.retain(|folder| {
            memory::project::configured(folder, &context.home) != std::path::Path::new(project)
        });
        off.extend((!on).then(|| project.to_owned()));
        self.set_config(
            context,
            &KeyPath::parse("memory.disabledProjects")?,
            &json!(off),
        )
    }

    pub(super) fn with_ledger<T>(
        &self,
        context: &Context,
        act: impl FnOnce(&Tx, &mut MemoryWriter) -> Result<T>,
    ) -> Result<T> {
        let config = context.config()?;
        context.store.write(|tx| {
            let done = act(
                tx,
                &mut MemoryWriter::new(tx, &context.home, &config, self.actor()),
            )?;
            change::expire_obsolete(tx).map(|()| done)
        })
    }
}

fn is_unchanged(tx: &Tx, seen: &SealedMemory) -> Result<()> {
    let now = memory::seal(tx, &memory::find(tx, seen.id)?)?;
    ensure!(
        now == *seen,
        "memory {} has changed since it was shown, so nothing was done; look at it again",
        seen.id
    );
    Ok(())
}
