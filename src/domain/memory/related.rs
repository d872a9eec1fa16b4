//! Finds the facts that share most of their words with a memory, since it may contradict them.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::Result;

use super::likeness::{self, FactText, Likeness};
use crate::base::model::{Memory, MemoryKind, MemoryStatus, Timestamp};
use crate::base::text::terms;
use crate::store::Store;

const MAX_WORDS: usize = 8;
/// Reading only a word's newest matches covers rare words fully, and keeps common words from
/// slowing down `memory_add`.
const MAX_MATCHES_PER_WORD: u32 = 30;
const MAX_CANDIDATES: usize = 6;
const MAX_RELATED: usize = 3;

pub struct NearMatch {
    pub memory: Memory,
    /// `None` if the two only have many words in common.
    pub likeness: Option<Likeness>,
}

impl<'a> From<&'a Memory> for FactText<'a> {
    fn from(memory: &'a Memory) -> Self {
        Self {
            id: memory.id,
            subject: memory.fields.subject.as_deref(),
            text: &memory.fields.content,
            project: memory.project.as_deref(),
        }
    }
}

/// Lists current facts that share half their words with `memory`. With a `project`, it lists only
/// those that an agent in that project may see.
pub fn related(store: &Store, memory: &Memory, project: Option<&str>) -> Result<Vec<NearMatch>> {
    let words = terms::significant_phrases(&memory.fields.content);
    let mut related = Vec::new();
    for (id, shared_stems) in candidates(store, &words, memory.id)? {
        if let Some(other) = store.memory(id)?
            && is_current_fact(&other)
            && project.is_none_or(|project| other.belongs_in(project))
            && shares_enough_words(&words, &other, shared_stems)
        {
            related.push(NearMatch {
                likeness: likeness::compare(&memory.into(), &(&other).into()),
                memory: other,
            });
        }
    }
    related.truncate(MAX_RELATED);
    Ok(related)
}

/// Lists the memories that match the most `words` in the stemmed index, each with that count.
fn candidates(store: &Store, words: &[String], own_id: i64) -> Result<Vec<(i64, usize)>> {
    let mut counts: HashMap<i64, usize> = HashMap::new();
    for word in words.iter().take(MAX_WORDS) {
        for id in store.newest_matches(word, MAX_MATCHES_PER_WORD)? {
            *counts.entry(id).or_default() += 1;
        }
    }
    counts.remove(&own_id);
    let mut candidates = Vec::from_iter(counts);
    candidates.sort_unstable_by_key(|&(id, count)| Reverse((count, id)));
    candidates.truncate(MAX_CANDIDATES);
    Ok(candidates)
}

fn is_current_fact(memory: &Memory) -> bool {
    memory.kind == MemoryKind::Fact
        && memory.status().is_shareable()
        && memory.status() != MemoryStatus::Superseded
        && !memory.has_expired(Timestamp::now())
}

fn shares_enough_words(words: &[String], other: &Memory, shared_stems: usize) -> bool {
    let other_words = terms::significant_phrases(&other.fields.content);
    let shared_words = other_words.iter().filter(|word| words.contains(word));
    let shared = shared_stems.max(shared_words.count());
    let shorter = words.len().min(other_words.len());
    let longer = words.len().max(other_words.len());
    // A single shared word is enough only if both texts are very short.
    shared * 2 >= shorter && (shared >= 2 || longer <= 2)
}
