//! Orders memories for the owner's list. Held memories come first. The rest follow from newest to
//! oldest, each with the memories that it superseded right after it.

use std::collections::HashMap;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::scope;
use crate::base::model::MemoryStatus;
use crate::base::text::terms;
use crate::store::Store;

/// The ids of the listed memories, in the order in which they are shown.
pub struct MemoryOutline {
    pub ids: Vec<i64>,
    /// How many of the first ids are held.
    pub held: usize,
    /// How many memories there are without any filter.
    pub total: usize,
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
    /// Lists the memories that pass the [`MemoryFilter`] for `query`.
    pub fn outline(
        &mut self,
        store: &Store,
        query: &str,
        only_status: Option<MemoryStatus>,
    ) -> Result<MemoryOutline> {
        self.refresh(store)?;
        let filter = MemoryFilter::new(store, query)?;
        let mut memories = self.memories.clone();
        memories.retain(|memory| filter.admits(memory.id));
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
}

/// Admits the memories that have every word of a query, where a word may be half typed. A word such
/// as `in:shop` names a scope. A leading `!` admits all the others instead.
pub struct MemoryFilter {
    matches: Option<FxHashSet<i64>>,
    wants_matches: bool,
}

impl MemoryFilter {
    pub fn new(store: &Store, query: &str) -> Result<Self> {
        let (words, wants_matches) = match query.trim_start().strip_prefix('!') {
            Some(words) => (words, false),
            None => (query, true),
        };
        Ok(Self {
            matches: matching_ids(store, words)?,
            wants_matches,
        })
    }

    pub fn admits(&self, id: i64) -> bool {
        let matches = self.matches.as_ref();
        matches.is_none_or(|ids| ids.contains(&id) == self.wants_matches)
    }
}

/// Returns `None` if the query asks for nothing.
fn matching_ids(store: &Store, query: &str) -> Result<Option<FxHashSet<i64>>> {
    let mut in_scopes: Option<FxHashSet<i64>> = None;
    let mut words = Vec::new();
    for word in query.split_whitespace() {
        let Some(name) = scope::name_in_filter(word) else {
            words.push(word);
            continue;
        };
        let ids = in_scopes.get_or_insert_default();
        for project in scope::matching(store, name)? {
            ids.extend(store.memory_ids_in_scope(project.as_deref())?);
        }
    }
    let Some(expression) = terms::all_words_expression(&words.join(" ")) else {
        return Ok(in_scopes);
    };
    let matches = store.unstemmed_matches(&expression)?.into_iter();
    let is_in_scope = |id: &i64| in_scopes.as_ref().is_none_or(|ids| ids.contains(id));
    Ok(Some(matches.filter(is_in_scope).collect()))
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
