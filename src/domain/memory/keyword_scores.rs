//! Scores memories against a query's keywords with BM25.
//!
//! A memory's score is the sum of its scores for each phrase of the query. Common phrases take
//! most of the time, so their scores are cached between searches.

use std::collections::HashMap;

use anyhow::Result;

use crate::base::text::terms;
use crate::store::Store;
use crate::store::memory::IndexVersion;

/// A phrase with fewer matches is quick enough to score every time.
const MIN_MATCHES_TO_CACHE: usize = 200;
/// This many scores take 16 MB.
const MAX_CACHED_SCORES: usize = 1 << 20;
/// BM25 depends on the size of the store, so the cache is cleared once the store has grown by a
/// twentieth.
const GROWTH_DIVISOR: i64 = 20;

#[derive(Default)]
pub struct KeywordScorer {
    /// The version of the word index when the cache was last cleared.
    cache_version: IndexVersion,
    cache: HashMap<String, PhraseScores>,
}

#[derive(Default)]
struct PhraseScores {
    /// Memories with a higher id have not been scored yet.
    last_id: i64,
    scores: Vec<(i64, f32)>,
}

impl KeywordScorer {
    /// Returns the id and score of every memory that matches, sorted by id.
    pub fn scores(&mut self, store: &Store, query: &str) -> Result<Vec<(i64, f32)>> {
        let version = store.index_version()?;
        if self.needs_clearing(version) {
            self.cache = HashMap::new();
            self.cache_version = version;
        }
        let mut all_scores = Vec::new();
        for phrase in terms::quoted_phrases(query) {
            let mut entry = self.cache.remove(&phrase).unwrap_or_default();
            if entry.last_id < version.last_id {
                let new_ids = entry.last_id + 1..=version.last_id;
                entry.scores.extend(store.keyword_scores(&phrase, new_ids)?);
            }
            entry.last_id = version.last_id;
            all_scores.extend_from_slice(&entry.scores);
            if entry.scores.len() >= MIN_MATCHES_TO_CACHE {
                self.cache.insert(phrase, entry);
            }
        }
        Ok(sum_by_id(all_scores))
    }

    fn needs_clearing(&self, current: IndexVersion) -> bool {
        let cached = self.cache_version;
        let has_edits = current.rewrites != cached.rewrites;
        let has_grown = current.last_id - cached.last_id > cached.last_id / GROWTH_DIVISOR;
        let size: usize = self.cache.values().map(|entry| entry.scores.len()).sum();
        has_edits || has_grown || size > MAX_CACHED_SCORES
    }
}

fn sum_by_id(mut scores: Vec<(i64, f32)>) -> Vec<(i64, f32)> {
    scores.sort_by_key(|(id, _)| *id);
    scores.dedup_by(|(id, score), (kept_id, total)| {
        let is_same_memory = id == kept_id;
        if is_same_memory {
            *total += *score;
        }
        is_same_memory
    });
    scores
}
