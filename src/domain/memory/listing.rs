//! The order in which the owner sees memories: held ones first, then the newest, each followed by what it superseded.

use std::collections::HashMap;

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::base::model::MemoryStatus;
use crate::base::text::terms;
use crate::store::Store;

#[derive(Default)]
pub struct Outline {
    pub ids: Vec<i64>,
    /// How many of the first ids are held.
    pub held: usize,
    /// Before the query.
    pub total: usize,
    /// What it answers. None until there is a list.
    pub query: Option<String>,
}

/// Keeps every memory's id and status between calls, since reading them is most of the work.
#[derive(Default)]
pub struct Lister {
    clock: Option<i64>,
    rows: Vec<Row>,
}

/// Id, status and successor.
type Row = (i64, MemoryStatus, Option<i64>);

impl Lister {
    /// Every word of `query` has to be there, perhaps half typed. A leading `!` inverts.
    pub fn outline(
        &mut self,
        store: &Store,
        query: &str,
        only: Option<MemoryStatus>,
    ) -> Result<Outline> {
        let clock = Some(store.memory_change_count()?);
        if clock != self.clock {
            (self.rows, self.clock) = (store.memory_outline()?, clock);
        }
        arrange(store, self.rows.clone(), query, only)
    }
}

fn arrange(
    store: &Store,
    mut rows: Vec<Row>,
    query: &str,
    only: Option<MemoryStatus>,
) -> Result<Outline> {
    let total = rows.len();
    let inverted = query.trim_start().strip_prefix('!');
    if let Some(expression) = terms::all_words_expression(inverted.unwrap_or(query)) {
        let matching: FxHashSet<i64> = store.spelt_like(&expression)?.into_iter().collect();
        rows.retain(|(id, ..)| matching.contains(id) != inverted.is_some());
    }
    rows.retain(|(_, status, _)| only.is_none_or(|only| *status == only));

    let mut ids: Vec<i64> = rows
        .iter()
        .filter(|(_, status, _)| *status == MemoryStatus::Held)
        .map(|(id, ..)| *id)
        .collect();
    let held = ids.len();
    let mut under: HashMap<i64, Vec<i64>> = HashMap::new();
    let mut heads = Vec::with_capacity(rows.len());
    for &(id, status, successor) in &rows {
        match successor
            .filter(|successor| rows.binary_search_by(|(id, ..)| successor.cmp(id)).is_ok())
        {
            Some(successor) => under.entry(successor).or_default().push(id),
            None if status != MemoryStatus::Held => heads.push(id),
            None => {}
        }
    }
    heads.reverse();
    while let Some(id) = heads.pop() {
        ids.push(id);
        if !under.is_empty() {
            heads.extend(under.remove(&id).into_iter().flatten().rev());
        }
    }
    // Memories that supersede each other in a ring have no head.
    ids.extend(under.into_values().flatten());
    Ok(Outline {
        ids,
        held,
        total,
        query: Some(query.to_owned()),
    })
}
