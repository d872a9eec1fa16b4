//! Combines keyword scores and vector scores into one ranking.

use rustc_hash::{FxHashMap, FxHashSet};

/// How many of the best keyword matches `rank` needs.
pub const KEYWORD_CANDIDATES: usize = 100;
/// Memories that were saved one after the other tend to share a subject. So if the next or previous
/// id is a better hit, a hit's score rises by this part of the difference. It never overtakes that
/// neighbour, and a memory that did not match gets no boost.
const NEIGHBOUR_BOOST: f32 = 0.3;
/// Stands in for the best similarity when no vector is close to the query.
const DEFAULT_SIMILARITY: f32 = 0.5;

#[derive(Clone, Debug, PartialEq)]
pub struct RankedHit {
    pub id: i64,
    /// From 0 to 1. Scores can be compared only within one search.
    pub score: f32,
    pub by_keyword: bool,
    pub by_vector: bool,
}

/// Returns the best hits, best first. Among equal scores, the newer memory comes first.
///
/// `keyword_scores` are BM25 scores, where higher is better. `vector_scores` are similarities,
/// where 0 means unrelated, and they leave out the memories that have no vector yet.
/// `vector_share` is the part of a score that comes from vectors, if there are any.
pub fn rank(
    keyword_scores: &[(i64, f32)],
    vector_scores: &[(i64, f32)],
    vector_share: f32,
    limit: usize,
) -> Vec<RankedHit> {
    let vector_share = if vector_scores.is_empty() {
        0.0
    } else {
        vector_share
    };
    let mut hits = combine(keyword_scores, vector_scores, vector_share);
    hits.retain(|hit| hit.score > 0.0);
    keep_best_and_neighbours(&mut hits, limit);
    boost_neighbours(&mut hits);
    keep_best(&mut hits, limit, |hit| (hit.id, hit.score));
    hits
}

/// Keeps the best `count` hits and sorts them as `rank` does.
pub fn keep_best<T>(hits: &mut Vec<T>, count: usize, id_and_score: impl Fn(&T) -> (i64, f32)) {
    let best_first = |left: &T, right: &T| {
        let (left_id, left_score) = id_and_score(left);
        let (right_id, right_score) = id_and_score(right);
        let by_score = right_score.total_cmp(&left_score);
        by_score.then(right_id.cmp(&left_id))
    };
    if hits.len() > count {
        hits.select_nth_unstable_by(count, best_first);
        hits.truncate(count);
    }
    hits.sort_unstable_by(best_first);
}

/// Returns the part of the total that `weight` makes up. A negative weight counts as 0, and two
/// weights of 0 count as equal.
pub fn share_of(weight: f32, other_weight: f32) -> f32 {
    let weight = weight.max(0.0);
    let share = weight / (weight + other_weight.max(0.0));
    if share.is_nan() { 0.5 } else { share }
}

fn combine(
    keyword_scores: &[(i64, f32)],
    vector_scores: &[(i64, f32)],
    vector_share: f32,
) -> Vec<RankedHit> {
    let weighted = |similarity: f32, keyword_score: f32| {
        (vector_share * similarity + (1.0 - vector_share) * keyword_score).min(1.0)
    };
    let mut keyword_matches = scale_to_best(keyword_scores);
    let mut hits = Vec::with_capacity(vector_scores.len() + keyword_scores.len());
    for &(id, similarity) in vector_scores {
        let keyword_score = keyword_matches.remove(&id);
        let by_keyword = keyword_score.is_some();
        let by_vector = similarity > 0.0;
        if by_keyword || by_vector {
            hits.push(RankedHit {
                id,
                score: weighted(similarity.max(0.0), keyword_score.unwrap_or(0.0)),
                by_keyword,
                by_vector,
            });
        }
    }
    // The remaining matches have no vector yet. Each is assumed to be as close to the query in
    // meaning as it is in words.
    let best_similarity = match best_score(vector_scores) {
        best if best > 0.0 => best,
        _ => DEFAULT_SIMILARITY,
    };
    for (id, keyword_score) in keyword_matches {
        hits.push(RankedHit {
            id,
            score: weighted(best_similarity * keyword_score, keyword_score),
            by_keyword: true,
            by_vector: false,
        });
    }
    hits
}

/// Scales BM25 scores so that the best one is 1. They have no fixed range, and are close to 0 in a
/// store of one or two memories.
fn scale_to_best(scores: &[(i64, f32)]) -> FxHashMap<i64, f32> {
    let best = best_score(scores).max(f32::MIN_POSITIVE);
    scores
        .iter()
        .map(|&(id, score)| (id, score.max(f32::MIN_POSITIVE) / best))
        .collect()
}

fn best_score(scores: &[(i64, f32)]) -> f32 {
    scores.iter().map(|(_, score)| *score).fold(0.0, f32::max)
}

/// Drops the hits that no boost could lift into the best `limit`, which saves sorting them.
fn keep_best_and_neighbours(hits: &mut Vec<RankedHit>, limit: usize) {
    let mut best: Vec<_> = hits.iter().map(|hit| (hit.id, hit.score)).collect();
    keep_best(&mut best, limit, |hit| *hit);
    let kept_ids: FxHashSet<i64> = best
        .iter()
        .flat_map(|&(id, _)| [id - 1, id, id + 1])
        .collect();
    hits.retain(|hit| kept_ids.contains(&hit.id));
}

fn boost_neighbours(hits: &mut [RankedHit]) {
    let unboosted: FxHashMap<i64, f32> = hits.iter().map(|hit| (hit.id, hit.score)).collect();
    let score_of = |id: i64| unboosted.get(&id).copied().unwrap_or(0.0);
    for hit in hits {
        let best = hit
            .score
            .max(score_of(hit.id - 1))
            .max(score_of(hit.id + 1));
        hit.score += NEIGHBOUR_BOOST * (best - hit.score);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::collection::btree_map;
    use proptest::prelude::*;

    use super::*;

    fn ranked_ids(keyword_scores: &[(i64, f32)], vector_scores: &[(i64, f32)]) -> Vec<i64> {
        let hits = rank(keyword_scores, vector_scores, 0.7, 10);
        hits.iter().map(|hit| hit.id).collect()
    }

    #[test]
    fn a_single_keyword_hit_has_the_full_score() {
        let hit = RankedHit {
            id: 1,
            score: 1.0,
            by_keyword: true,
            by_vector: false,
        };
        assert_eq!(rank(&[(1, 1e-6)], &[], 0.7, 10), [hit]);
    }

    #[test]
    fn a_match_of_both_kinds_comes_first_and_an_unrelated_memory_is_left_out() {
        let keyword_scores = [(10, 2.0), (20, 2.0)];
        let vector_scores = [(10, 0.5), (11, 0.0), (20, 0.0), (30, 0.6)];
        assert_eq!(ranked_ids(&keyword_scores, &vector_scores), [10, 30, 20]);
        assert!(ranked_ids(&[], &[(1, 0.0)]).is_empty());
    }

    #[test]
    fn a_memory_without_a_vector_keeps_its_keyword_rank() {
        let keyword_scores = [(10, 5.0), (20, 4.0), (30, 1.0)];
        assert_eq!(ranked_ids(&keyword_scores, &[(20, 0.8)]), [10, 20, 30]);
    }

    #[test]
    fn a_neighbour_of_the_best_hit_rises_but_stays_behind_it() {
        assert_eq!(ranked_ids(&[], &[(1, 0.9), (2, 0.4), (9, 0.45)]), [1, 2, 9]);
    }

    #[test]
    fn the_weights_decide_between_a_keyword_match_and_a_vector_match() {
        let best_id = |vector_weight, keyword_weight| {
            let share = share_of(vector_weight, keyword_weight);
            rank(&[(10, 3.0)], &[(10, 0.0), (20, 0.6)], share, 1)[0].id
        };
        assert_eq!(best_id(1.0, 0.0), 20);
        assert_eq!(best_id(0.0, 1.0), 10);
        assert_eq!(best_id(0.0, 0.0), 10);
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded())]

        #[test]
        fn hits_are_distinct_sorted_and_in_range(
            keyword_scores in btree_map(0..30i64, 0.0..20.0f32, 0..20),
            vector_scores in btree_map(0..30i64, -0.5..1.0f32, 0..30),
            vector_weight in -1.0..3.0f32,
            keyword_weight in -1.0..3.0f32,
            limit in 0..20usize,
        ) {
            let keyword_scores = Vec::from_iter(keyword_scores);
            let vector_scores = Vec::from_iter(vector_scores);
            let share = share_of(vector_weight, keyword_weight);
            let hits = rank(&keyword_scores, &vector_scores, share, limit);
            let all_hits = rank(&keyword_scores, &vector_scores, share, 100);
            let ids: HashSet<_> = hits.iter().map(|hit| hit.id).collect();

            prop_assert!(all_hits.starts_with(&hits));
            prop_assert!(hits.len() <= limit);
            prop_assert!(hits.is_sorted_by(|first, second| first.score >= second.score));
            prop_assert!(hits.iter().all(|hit| hit.score > 0.0 && hit.score <= 1.0));
            prop_assert_eq!(ids.len(), hits.len());
        }
    }
}
