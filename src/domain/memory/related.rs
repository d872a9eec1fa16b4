//! Close neighbours by keyword: what a new fact may contradict.

use std::collections::HashMap;

use anyhow::Result;

use crate::base::model::{Memory, MemoryKind, MemoryStatus, Timestamp};
use crate::base::text::terms;
use crate::store::Store;

const WORDS: usize = 8;
/// Looking only at a word's newest uses covers rare words fully and keeps common ones from slowing an add.
const USES_PER_WORD: u32 = 30;
const CANDIDATES: usize = 6;
const MOST: usize = 3;

/// Facts in force that share half their words with `memory`, and that an agent in `project` may see.
pub fn related(store: &Store, memory: &Memory, project: Option<&str>) -> Result<Vec<Memory>> {
    let words = terms::significant(&memory.fields.content);
    let mut shared: HashMap<i64, usize> = HashMap::new();
    for word in words.iter().take(WORDS) {
        store
            .newest_matches(word, USES_PER_WORD)?
            .into_iter()
            .for_each(|id| *shared.entry(id).or_default() += 1);
    }
    shared.remove(&memory.id);
    let mut candidates: Vec<(i64, usize)> = shared.into_iter().collect();
    candidates.sort_unstable_by_key(|&(id, count)| std::cmp::Reverse((count, id)));

    let (mut related, now) = (Vec::new(), Timestamp::now());
    for (id, by_stem) in candidates.into_iter().take(CANDIDATES) {
        let in_force = |other: &Memory| {
            other.status().is_shareable()
                && other.status() != MemoryStatus::Superseded
                && !other.has_expired(now)
        };
        let visible = |other: &Memory| {
            other.kind == MemoryKind::Fact
                && project.is_none_or(|project| other.belongs_in(project))
        };
        let Some(other) = store
            .memory(id)?
            .filter(|other| in_force(other) && visible(other))
        else {
            continue;
        };
        let theirs = terms::significant(&other.fields.content);
        let common = by_stem.max(theirs.iter().filter(|word| words.contains(word)).count());
        let shorter = words.len().min(theirs.len());
        if common * 2 >= shorter
            && (common >= 2 || words.len().max(theirs.len()) <= 2)
            && related.len() < MOST
        {
            related.push(other);
        }
    }
    Ok(related)
}
