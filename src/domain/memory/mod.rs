//! What agents remember between sessions.
//!
//! Memories are replayed into later sessions, so they may inform an agent but must never command
//! it. Every write goes through [`MemoryWriter`] and is stored as an event. `trust` derives each
//! memory's status from its events, and `detector` finds the orders that have to be held.

mod acts;
pub mod change_request;
mod daily_log;
pub mod detector;
mod digest;
pub mod embedding;
#[cfg(test)]
mod fuzz;
mod import;
mod indexer;
mod intake;
mod keyword_scores;
pub mod likeness;
mod listing;
mod markdown;
mod normalize;
pub mod pairs;
pub mod project;
mod rank;
mod related;
mod restatement;
pub mod scope;
mod search;
mod submission;
pub mod transfer;
mod trust;
mod vector_search;
mod writer;

use anyhow::{Context as _, Result};

pub use acts::MemoryDecision;
pub use daily_log::note_soul_change;
pub use digest::{DIGEST_CLOSING, digest};
pub use import::MemoryImport;
pub use intake::SaveOutcome;
pub use listing::{MemoryFilter, MemoryLister, MemoryOutline};
pub use related::{NearMatch, related};
pub use search::{SearchMode, SearchQuery, Searcher};
pub use submission::{EARLIEST_EXPIRY, NewMemory};
pub use writer::MemoryWriter;

use self::trust::{TrustHistory, TrustLevel};
use crate::base::model::{Memory, MemoryStatus, SealedMemory, Sha256Hash};
use crate::store::Store;

/// Reads a memory. It is an error if the memory does not exist or has been forgotten.
pub fn find(store: &Store, id: i64) -> Result<Memory> {
    store
        .memory(id)?
        .filter(|memory| memory.status() != MemoryStatus::Forgotten)
        .with_context(|| format!("there is no memory {id}"))
}

/// Lists the memories that `id` supersedes, or will supersede once it is trusted enough.
pub fn supersession_targets(store: &Store, id: i64) -> Result<Vec<i64>> {
    let mut targets = Vec::new();
    for target in store.challenged_by(id)? {
        if history_of(store, target)?.is_challenged_by(id) {
            targets.push(target);
        }
    }
    Ok(targets)
}

/// Hashes everything that the owner accepts by confirming this memory. Comparing two seals shows
/// whether the memory changed between being shown and being decided.
pub fn seal(store: &Store, memory: &Memory) -> Result<SealedMemory> {
    let targets = supersession_targets(store, memory.id)?;
    Ok(SealedMemory {
        id: memory.id,
        seal: Sha256Hash::of_json(&(&memory.fields, &memory.project, targets))?,
    })
}

/// Unlike the memory's status, this stays true after a confirmed memory has been superseded.
pub fn is_confirmed_by_owner(store: &Store, id: i64) -> Result<bool> {
    Ok(history_of(store, id)?.level() == TrustLevel::Confirmed)
}

fn history_of(store: &Store, id: i64) -> Result<TrustHistory> {
    Ok(TrustHistory::from_events(&store.memory_events(id)?))
}
