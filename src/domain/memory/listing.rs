//! Orders memories for the owner's list. Held memories come first. The rest follow from newest to
//! oldest, each with the memories that it superseded right after it.

use std::collections::HashMap;

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::base::model::MemoryStatus;
use crate::base::text::terms;
use crate::store::Store;

/// The ids of the listed memories, in the order in which they are shown.
#[derive(Default)]
pub struct MemoryOutline {
    pub ids: Vec<i64>,
    /// How many of the first ids are held.
    pub held: usize,
    /// How many memories there are without any filter.
    pub total: usize,
    /// The query that the ids match. It is `None` in the default value, before any list is loaded.
    pub query: Option<String>,
}

/// Caches the id and status of every memory, because reading them is most of the work of a list.
#[derive(Default)]
pub struct MemoryLister {
    /// `Store::memory_change_count` at the time when `memories` was read.
    change_count: Option<i64>,
    /// Sorted newest first.
    memories: Vec<ListedMemory>,
}

#[derive(Clone, Copy)]
struct ListedMemory {
    id: i64,
    status: MemoryStatus,
    superseded_by: Option<i64>,
}

impl MemoryLister {
    /// Lists the memories that have every word of `query`, where a word may be half typed. A
    /// leading `!` lists all the others instead.
    pub fn outline(
        &mut self,
        store: &Store,
        query: &str,
        only_status: Option<MemoryStatus>,
    ) -> Result<MemoryOutline> {
        self.refresh(store)?;
        let mut memories = self.matching(store, query)?;
        if let Some(status) = only_status {
            memories.retain(|memory| memory.status == status);
        }
        let mut ids: Vec<i64> = memories
            .iter()
            .filter(|memory| memory.status == MemoryStatus::Held)
            .map(|memory| memory.id)
            .collect();
        let held = ids.len();
        ids.extend(group_by_successor(&memories));
        Ok(MemoryOutline {
            ids,
            held,
            total: self.memories.len(),
            query: Some(query.to_owned()),
        })
    }

    fn refresh(&mut self, store: &Store) -> Result<()> {
        let change_count = Some(store.memory_change_count()?);
        if change_count != self.change_count {
            let rows = store.memory_outline()?.into_iter();
            self.memories = rows
                .map(|(id, status, superseded_by)| ListedMemory {
                    id,
                    status,
                    superseded_by,
                })
                .collect();
            self.change_count = change_count;
        }
        Ok(())
    }

    fn matching(&self, store: &Store, query: &str) -> Result<Vec<ListedMemory>> {
        let (words, wants_matches) = match query.trim_start().strip_prefix('!') {
            Some(words) => (words, false),
            None => (query, true),
        };
        let mut memories = self.memories.clone();
        if let Some(expression) = terms::all_words_expression(words) {
            let matches = FxHashSet::from_iter(store.unstemmed_matches(&expression)?);
            memories.retain(|memory| matches.contains(&memory.id) == wants_matches);
        }
        Ok(memories)
    }
}

/// Orders the memories that are not held, so that each is followed by those that it superseded.
/// `memories` must be sorted newest first.
fn group_by_successor(memories: &[ListedMemory]) -> Vec<i64> {
    let is_listed = |id: &i64| {
        let position = memories.binary_search_by(|memory| id.cmp(&memory.id));
        position.is_ok()
    };
    let mut predecessors: HashMap<i64, Vec<i64>> = HashMap::new();
    // A stack with the newest memory on top, for a depth-first walk.
    let mut to_visit = Vec::with_capacity(memories.len());
    for memory in memories.iter().rev() {
        match memory.superseded_by.filter(is_listed) {
            Some(successor) => predecessors.entry(successor).or_default().push(memory.id),
            None if memory.status == MemoryStatus::Held => {}
            None => to_visit.push(memory.id),
        }
    }
    let mut ids = Vec::with_capacity(memories.len());
    while let Some(id) = to_visit.pop() {
        ids.push(id);
        // Most stores have no superseded memories, and this check saves hashing every id.
        if !predecessors.is_empty() {
            to_visit.extend(predecessors.remove(&id).unwrap_or_default());
        }
    }
    // The walk does not reach memories that supersede each other in a cycle.
    for unreached in predecessors.into_values() {
        ids.extend(unreached.into_iter().rev());
    }
    ids
}
