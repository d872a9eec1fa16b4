//! BM25 scores for a query. They add up over its phrases, so those of common phrases, which take the time, are kept.

use std::collections::HashMap;

use anyhow::Result;

use crate::base::text::terms;
use crate::store::Store;
use crate::store::memory::IndexVersion;

/// A phrase in fewer entries is scored afresh.
const COMMON_FROM: usize = 200;
/// That is 16 MB.
const MOST_SCORES_KEPT: usize = 1 << 20;
/// Older scores go by the store's size at the time, so they are dropped once it has grown by one part in this many.
const GROWTH: i64 = 20;

#[derive(Default)]
pub struct Keywords {
    /// When the first of them was kept.
    edition: IndexVersion,
    /// Each with the last id that it takes in.
    common: HashMap<String, (i64, Vec<(i64, f32)>)>,
}

impl Keywords {
    /// Every match, in the order of ids.
    pub fn scores(&mut self, store: &Store, query: &str) -> Result<Vec<(i64, f32)>> {
        let (now, then) = (store.index_version()?, self.edition);
        let kept: usize = self.common.values().map(|(_, scores)| scores.len()).sum();
        if now.rewrites != then.rewrites
            || now.last_id - then.last_id > then.last_id / GROWTH
            || kept > MOST_SCORES_KEPT
        {
            *self = Self {
                edition: now,
                common: HashMap::new(),
            };
        }
        let mut all = Vec::new();
        for phrase in terms::quoted_phrases(query) {
            let (known, mut scores) = self.common.remove(&phrase).unwrap_or_default();
            if known < now.last_id {
                scores.extend(store.keyword_scores(&phrase, known + 1..=now.last_id)?);
            }
            all.extend_from_slice(&scores);
            self.common
                .extend((scores.len() >= COMMON_FROM).then_some((phrase, (now.last_id, scores))));
        }
        all.sort_by_key(|(id, _)| *id);
        all.dedup_by(|later, first| {
            first.1 += if later.0 == first.0 { later.1 } else { 0.0 };
            later.0 == first.0
        });
        Ok(all)
    }
}
