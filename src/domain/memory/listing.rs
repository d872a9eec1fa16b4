//! Orders memories for the owner's list. Held memories come first. The rest follow from newest to
//! oldest, each with the memories that it superseded right after it.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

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

/// Caches the id of every memory, because reading them is most of the work of a list.
#[derive(Default)]
pub struct MemoryLister {
    /// `Store::memory_change_count` at the time when the rest was read.
    change_count: Option<i64>,
    /// Sorted oldest first.
    ids: Vec<i64>,
    held: FxHashSet<i64>,
    successors: FxHashMap<i64, i64>,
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
        let mut listed = match only_status {
            Some(_) => store.listed_memory_ids(only_status)?,
            None => self.ids.clone(),
        };
        listed.retain(|&id| filter.admits(id));
        Ok(self.arrange(&listed))
    }

    /// Lists the start of the unfiltered list: the held memories, and at least `count` of the others
    /// if there are that many. It reads no further, so its `total` counts only what it lists.
    pub fn start_of_outline(store: &Store, count: u32) -> Result<MemoryOutline> {
        let mut start = Self {
            ids: store.held_ids()?,
            ..Self::default()
        };
        start.held.extend(&start.ids);
        for (id, successor) in store.newest_listed_memories(count)? {
            start.ids.push(id);
            start.successors.extend(successor.map(|it| (id, it)));
        }
        start.ids.sort_unstable();
        // A memory may have been confirmed between the two reads.
        start.ids.dedup();
        Ok(start.arrange(&start.ids))
    }

    /// `listed` must be sorted oldest first.
    fn arrange(&self, listed: &[i64]) -> MemoryOutline {
        let newest_first = listed.iter().rev().copied();
        let mut ids: Vec<i64> = newest_first.filter(|id| self.held.contains(id)).collect();
        let held = ids.len();
        ids.extend(self.group_by_successor(listed));
        MemoryOutline {
            ids,
            held,
            total: self.ids.len(),
        }
    }

    fn refresh(&mut self, store: &Store) -> Result<()> {
        let change_count = Some(store.memory_change_count()?);
        if change_count != self.change_count {
            self.ids = store.listed_memory_ids(None)?;
            self.held = store.held_ids()?.into_iter().collect();
            self.successors = store.successors()?.into_iter().collect();
            self.change_count = change_count;
        }
        Ok(())
    }

    /// Orders the memories that are not held, so that each is followed by those that it superseded.
    /// `listed` must be sorted oldest first.
    fn group_by_successor(&self, listed: &[i64]) -> Vec<i64> {
        let is_listed = |id: &&i64| listed.binary_search(id).is_ok();
        let mut predecessors: FxHashMap<i64, Vec<i64>> = FxHashMap::default();
        // A stack with the newest memory on top, for a depth-first walk.
        let mut to_visit = Vec::with_capacity(listed.len());
        for &id in listed {
            match self.successors.get(&id).filter(is_listed) {
                Some(&successor) => predecessors.entry(successor).or_default().push(id),
                None if self.held.contains(&id) => {}
                None => to_visit.push(id),
            }
        }
        let mut ids = Vec::with_capacity(listed.len());
        while let Some(id) = to_visit.pop() {
            ids.push(id);
            to_visit.extend(predecessors.remove(&id).unwrap_or_default());
        }
        // The walk does not reach memories that supersede each other in a cycle.
        for unreached in predecessors.into_values() {
            ids.extend(unreached.into_iter().rev());
        }
        ids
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
