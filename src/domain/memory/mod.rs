//! What agents remember. It is replayed into later sessions, so it may inform and must never command.

mod acts;
pub mod change;
mod daily_log;
pub mod detector;
mod digest;
pub mod embedding;
#[cfg(test)]
mod fuzz;
mod indexer;
mod intake;
mod keyword_scores;
mod listing;
mod markdown;
mod normalize;
pub mod project;
mod rank;
mod related;
mod search;
pub mod transfer;
mod trust;

use std::path::PathBuf;

use anyhow::{Context as _, Result};

pub use acts::MemoryDecision;
pub use daily_log::note_soul_change;
pub use digest::digest;
pub use intake::{Intake, Submission, text_fields};
pub use listing::{Lister, Outline};
pub use related::related;
pub use search::{SearchMode, SearchQuery, Searcher};

use self::trust::{Folded, Trust};
use crate::base::config::Config;
use crate::base::model::{Actor, Memory, MemoryEventKind, MemoryStatus, SealedMemory, Sha256Hash};
use crate::base::os::home::Home;
use crate::store::{Store, Tx};

/// Writes to memories within one transaction, on one actor's behalf. Every write is an event, after which the
/// standing is folded again and the daily log brought into line.
pub struct MemoryWriter<'a> {
    tx: &'a Tx<'a>,
    by: &'a Actor,
    workspace: PathBuf,
    /// The owner's act that events belong to, so that they can be undone together.
    act: Option<i64>,
}

/// A memory that has not been forgotten.
pub fn find(store: &Store, id: i64) -> Result<Memory> {
    let memory = store
        .memory(id)?
        .filter(|memory| memory.status() != MemoryStatus::Forgotten);
    memory.with_context(|| format!("there is no memory {id}"))
}

/// The memories that `id` supersedes, or would once it is trusted enough.
pub fn replaces(store: &Store, id: i64) -> Result<Vec<i64>> {
    let mut replaced = Vec::new();
    for target in store.challenged_by(id)? {
        replaced.extend(
            folded(store, target)?
                .challengers()
                .any(|by| by == id)
                .then_some(target),
        );
    }
    Ok(replaced)
}

pub fn seal(store: &Store, memory: &Memory) -> Result<SealedMemory> {
    Ok(SealedMemory {
        id: memory.id,
        seal: Sha256Hash::of_json(&(&memory.fields, &memory.project, replaces(store, memory.id)?))?,
    })
}

/// True also of a confirmed memory that has been superseded.
pub fn owner_vouched_for(store: &Store, id: i64) -> Result<bool> {
    Ok(folded(store, id)?.trust() == Trust::Confirmed)
}

fn folded(store: &Store, id: i64) -> Result<Folded> {
    Ok(trust::fold(&store.memory_events(id)?))
}

impl<'a> MemoryWriter<'a> {
    pub fn new(tx: &'a Tx<'a>, home: &Home, config: &Config, by: &'a Actor) -> Self {
        Self {
            tx,
            by,
            workspace: home.portable(&home.workspace(config.workspace.as_deref())),
            act: None,
        }
    }

    /// For good. What it superseded comes back.
    pub fn delete(&self, id: i64) -> Result<()> {
        if let Some(logged) = self.tx.logged(id)? {
            self.tx.take_from_daily_log(&logged)?;
        }
        self.tx.delete_memory(id)?;
        self.refold_predecessors(id)
    }

    fn record(&self, id: i64, happenings: impl IntoIterator<Item = MemoryEventKind>) -> Result<()> {
        happenings
            .into_iter()
            .try_for_each(|what| self.tx.insert_memory_event(id, self.by, &what, self.act))?;
        self.refold(id)?;
        self.refold_predecessors(id)
    }

    fn refold_predecessors(&self, id: i64) -> Result<()> {
        self.tx
            .challenged_by(id)?
            .into_iter()
            .try_for_each(|target| self.refold(target))
    }

    fn refold(&self, id: i64) -> Result<()> {
        let Some(memory) = self.tx.memory(id)? else {
            return Ok(());
        };
        let own = folded(self.tx, id)?;
        let mut challengers = Vec::new();
        for by in own.challengers() {
            let events = self.tx.memory_events(by)?;
            challengers.extend((!events.is_empty()).then(|| (by, trust::fold(&events))));
        }
        let standing = own.standing(|id| {
            challengers
                .iter()
                .find(|(by, _)| *by == id)
                .map(|(_, folded)| folded)
        });

        let logged = self.tx.logged(id)?;
        let mut wanted = standing
            .status
            .is_shareable()
            .then(|| daily_log::entry_for(&self.workspace, &memory));
        if wanted
            .as_ref()
            .zip(logged.as_ref())
            .is_some_and(|(wanted, logged)| daily_log::says_the_same(wanted, logged))
        {
            wanted = logged;
        } else {
            logged
                .iter()
                .try_for_each(|line| self.tx.take_from_daily_log(line))?;
            wanted
                .iter()
                .try_for_each(|line| self.tx.add_to_daily_log(line))?;
        }
        self.tx.store_trust(id, &standing, wanted.as_ref())
    }
}
