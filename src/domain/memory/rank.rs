//! Merges keyword and vector evidence into one order.

use rustc_hash::{FxHashMap, FxHashSet};

/// How many of the best full-text rows `rank` needs.
pub const KEYWORD_CANDIDATES: usize = 100;
/// Memories saved one after the other tend to share a subject, so a hit closes this much of the gap to a better hit
/// with the next or previous id. It never overtakes that hit, and nothing becomes a hit this way.
const NEIGHBOUR_PULL: f32 = 0.3;

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub id: i64,
    /// From 0 to 1; comparable within one search only.
    pub score: f32,
    pub by_keyword: bool,
    pub by_vector: bool,
}

/// The best hits, best first, and the newer first among equals.
///
/// `keyword` holds negated `bm25` values. `vector` is from `Index::similarities`, where 0 means unrelated; an entry
/// that it lacks has no vector yet. A side with no weight finds nothing, unless it is the only side with entries.
pub fn rank(
    keyword: &[(i64, f32)],
    vector: &[(i64, f32)],
    vector_weight: f32,
    keyword_weight: f32,
    limit: usize,
) -> Vec<Hit> {
    let vector_share = match vector {
        [] => 0.0,
        _ => share(vector_weight, keyword_weight),
    };
    let mut hits = fuse(keyword, vector, vector_share);
    hits.retain(|hit| hit.score > 0.0);
    // Only the best, and those whom they pull, can end up among the best.
    let mut best: Vec<_> = hits.iter().map(|hit| (hit.id, hit.score)).collect();
    keep_best(&mut best, limit, |hit| *hit);
    let near: FxHashSet<i64> = best
        .iter()
        .flat_map(|(id, _)| [id - 1, *id, id + 1])
        .collect();
    hits.retain(|hit| near.contains(&hit.id));
    hits.sort_unstable_by_key(|hit| hit.id);
    pull_towards_neighbours(&mut hits);
    keep_best(&mut hits, limit, |hit| (hit.id, hit.score));
    hits
}

/// Best first, and the newer first among equals.
pub fn keep_best<T>(hits: &mut Vec<T>, count: usize, id_and_score: impl Fn(&T) -> (i64, f32)) {
    let order = |a: &T, b: &T| {
        let (a, b) = (id_and_score(a), id_and_score(b));
        b.1.total_cmp(&a.1).then(b.0.cmp(&a.0))
    };
    if hits.len() > count {
        hits.select_nth_unstable_by(count, order);
        hits.truncate(count);
    }
    hits.sort_unstable_by(order);
}

fn share(weight: f32, other: f32) -> f32 {
    let share = weight.max(0.0) / (weight.max(0.0) + other.max(0.0));
    if share.is_nan() { 0.5 } else { share }
}

fn fuse(keyword: &[(i64, f32)], vector: &[(i64, f32)], vector_share: f32) -> Vec<Hit> {
    let best = |side: &[(i64, f32)]| side.iter().fold(0.0, |best, &(_, value)| value.max(best));
    // BM25 has no scale of its own, and is close to 0 in a store of one or two entries.
    let (best_keyword, best_vector) = (best(keyword).max(f32::MIN_POSITIVE), best(vector));
    let mut matched: FxHashMap<_, _> = keyword
        .iter()
        .map(|&(id, bm25)| (id, bm25.max(f32::MIN_POSITIVE) / best_keyword))
        .collect();
    let score = |similarity: f32, words: f32| {
        (vector_share * similarity + (1.0 - vector_share) * words).min(1.0)
    };
    let mut hits = Vec::with_capacity(vector.len() + keyword.len());
    for &(id, similarity) in vector {
        let words = matched.remove(&id);
        let (by_keyword, by_vector) = (words.is_some(), similarity > 0.0);
        if by_keyword || by_vector {
            hits.push(Hit {
                id,
                score: score(similarity.max(0.0), words.unwrap_or(0.0)),
                by_keyword,
                by_vector,
            });
        }
    }
    // An entry with no vector yet is taken to be as close in meaning as it is in words.
    let assumed = if best_vector > 0.0 { best_vector } else { 0.5 };
    hits.extend(matched.into_iter().map(|(id, words)| Hit {
        id,
        score: score(assumed * words, words),
        by_keyword: true,
        by_vector: false,
    }));
    hits
}

fn pull_towards_neighbours(by_id: &mut [Hit]) {
    let own: Vec<_> = by_id.iter().map(|hit| (hit.id, hit.score)).collect();
    for (position, hit) in by_id.iter_mut().enumerate() {
        let around = own[position.saturating_sub(1)..]
            .iter()
            .take(3)
            .filter(|(id, _)| id.abs_diff(hit.id) == 1);
        let best = around.fold(hit.score, |best, &(_, score)| best.max(score));
        hit.score += NEIGHBOUR_PULL * (best - hit.score);
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_map;
    use proptest::prelude::*;

    use super::*;

    fn ids(keyword: &[(i64, f32)], vector: &[(i64, f32)]) -> Vec<i64> {
        rank(keyword, vector, 0.7, 0.3, 10)
            .iter()
            .map(|hit| hit.id)
            .collect()
    }

    #[test]
    fn a_lone_keyword_hit_has_full_score() {
        let hit = Hit {
            id: 1,
            score: 1.0,
            by_keyword: true,
            by_vector: false,
        };
        assert_eq!(rank(&[(1, 1e-6)], &[], 0.7, 0.3, 10), [hit]);
    }

    #[test]
    fn agreement_comes_first_and_no_evidence_is_no_hit() {
        assert_eq!(
            ids(
                &[(10, 2.0), (20, 2.0)],
                &[(10, 0.5), (11, 0.0), (20, 0.0), (30, 0.6)]
            ),
            [10, 30, 20]
        );
        assert!(ids(&[], &[(1, 0.0)]).is_empty());
    }

    #[test]
    fn an_entry_without_a_vector_keeps_its_keyword_place() {
        assert_eq!(
            ids(&[(10, 5.0), (20, 4.0), (30, 1.0)], &[(20, 0.8)]),
            [10, 20, 30]
        );
    }

    #[test]
    fn a_neighbour_of_the_best_hit_rises_but_stays_behind_it() {
        assert_eq!(ids(&[], &[(1, 0.9), (2, 0.4), (9, 0.45)]), [1, 2, 9]);
    }

    #[test]
    fn the_weights_decide_between_the_sides() {
        let first =
            |vector, keyword| rank(&[(10, 3.0)], &[(10, 0.0), (20, 0.6)], vector, keyword, 1)[0].id;
        assert_eq!(
            (first(1.0, 0.0), first(0.0, 1.0), first(0.0, 0.0)),
            (20, 10, 10)
        );
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded())]

        #[test]
        fn hits_are_distinct_ordered_and_in_range(
            keyword in btree_map(0..30i64, 0.0..20.0f32, 0..20),
            vector in btree_map(0..30i64, -0.5..1.0f32, 0..30),
            weights in (-1.0..3.0f32, -1.0..3.0f32),
            limit in 0..20usize,
        ) {
            let ranked = |limit| rank(&Vec::from_iter(keyword.clone()), &Vec::from_iter(vector.clone()), weights.0, weights.1, limit);
            let hits = ranked(limit);
            prop_assert!(ranked(100).starts_with(&hits));
            prop_assert!(hits.len() <= limit && hits.is_sorted_by(|a, b| a.score >= b.score));
            prop_assert!(hits.iter().all(|hit| hit.score > 0.0 && hit.score <= 1.0));
            prop_assert_eq!(hits.iter().map(|hit| hit.id).collect::<std::collections::HashSet<_>>().len(), hits.len());
        }
    }
}
