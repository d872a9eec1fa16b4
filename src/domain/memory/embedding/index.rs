//! Holds all stored vectors in memory, and compares a query with each of them.

use rten_simd::{Isa, SimdOp};
use rustc_hash::FxHashMap;

use super::vector::{DIMENSIONS, Embedding};

// Unrelated English texts stay under a certain cosine, the threshold. It rises with the number of
// entries, because each one is another chance of an accidental match.
const SMALL_INDEX_THRESHOLD: f32 = 0.22;
const LARGE_INDEX_THRESHOLD: f32 = 0.27;
const LARGE_INDEX_ENTRIES: f32 = 1000.0;

// Texts that the model cannot read all look alike to it. So the threshold also rises by these
// amounts, times the share of such words in the query.
const FRAGMENTED_MARGIN: f32 = 0.25;
const FOREIGN_MARGIN: f32 = 0.7;

/// The mean of a few entries says little about what is typical, so the correction for it fades in.
/// With this many entries it has half of its full weight.
const HALF_WEIGHT_ENTRIES: f32 = 20.0;

/// The vectors of the texts that can be searched, by id.
pub struct EmbeddingIndex {
    entries: Vec<IndexEntry>,
    /// The position of each id in `entries`.
    positions: FxHashMap<i64, usize>,
    /// The sum of all entries, each scaled to length 1.
    sum: [f32; DIMENSIONS],
}

struct IndexEntry {
    id: i64,
    /// The factor that scales `values` to length 1.
    inverse_length: f32,
    values: [i8; DIMENSIONS],
}

impl Default for EmbeddingIndex {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            positions: FxHashMap::default(),
            sum: [0.0; DIMENSIONS],
        }
    }
}

impl EmbeddingIndex {
    /// Adds or replaces an entry. `stored` comes from `Embedding::to_bytes`, and is ignored if it
    /// has the wrong length.
    pub fn insert(&mut self, id: i64, stored: &[u8]) {
        let Ok(stored) = <[u8; DIMENSIONS]>::try_from(stored) else {
            return;
        };
        let values = stored.map(u8::cast_signed);
        let entry = IndexEntry {
            id,
            inverse_length: inverse_length(&values),
            values,
        };
        entry.add_to(&mut self.sum, 1.0);
        let position = *self.positions.entry(id).or_insert(self.entries.len());
        match self.entries.get_mut(position) {
            Some(old) => {
                old.add_to(&mut self.sum, -1.0);
                *old = entry;
            }
            None => self.entries.push(entry),
        }
    }

    /// Scores each entry whose id passes `keep`, in the order of insertion. The score is 0 if the
    /// entry is unrelated to the query, and otherwise up to 1.
    ///
    /// The score is the cosine, less the part that the entry owes to being typical of the index.
    /// Without that correction, vague entries about the main subject come first for every query.
    pub fn similarities(&self, query: &Embedding, keep: impl Fn(i64) -> bool) -> Vec<(i64, f32)> {
        let scale = inverse_length(&query.values);
        let unit_query = query.values.map(|value| f32::from(value) * scale);
        let scan = SimilarityScan {
            entries: &self.entries,
            query: FixedPointQuery::new(&unit_query),
            threshold: self.threshold(query),
            corrected: self.correct_for_mean(&unit_query),
        };
        let mut similarities = scan.dispatch();
        similarities.retain(|(id, _)| keep(*id));
        similarities
    }

    /// Returns the cosine below which an entry counts as unrelated to `query`.
    fn threshold(&self, query: &Embedding) -> f32 {
        let count = (self.entries.len() as f32).clamp(1.0, LARGE_INDEX_ENTRIES);
        // This goes from 0 for one entry to 1 for a large index.
        let size = count.log(LARGE_INDEX_ENTRIES);
        SMALL_INDEX_THRESHOLD
            + (LARGE_INDEX_THRESHOLD - SMALL_INDEX_THRESHOLD) * size
            + FRAGMENTED_MARGIN * query.unfamiliar_words.fragmented
            + FOREIGN_MARGIN * query.unfamiliar_words.foreign
    }

    /// Removes from the query the part that points the same way as the mean of all entries.
    fn correct_for_mean(&self, query: &[f32; DIMENSIONS]) -> CorrectedQuery {
        let count = self.entries.len() as f32;
        let mean = self.sum.map(|sum| sum / count.max(1.0));
        let mean_squared = dot_product(&mean, &mean).max(f32::EPSILON);
        let projection = (dot_product(&mean, query) / mean_squared).clamp(0.0, 1.0);
        let share = projection * count / (count + HALF_WEIGHT_ENTRIES);
        let values = std::array::from_fn(|index| query[index] - share * mean[index]);
        CorrectedQuery {
            query: FixedPointQuery::new(&values),
            offset: share * mean_squared,
        }
    }
}

impl IndexEntry {
    /// Adds the entry to `sum` at length 1. A `sign` of -1 subtracts it.
    fn add_to(&self, sum: &mut [f32; DIMENSIONS], sign: f32) {
        for (total, value) in sum.iter_mut().zip(self.values) {
            *total += sign * self.inverse_length * f32::from(value);
        }
    }
}

/// A query without its part along the mean entry.
struct CorrectedQuery {
    query: FixedPointQuery,
    /// What the correction takes from an average entry's cosine. It is added back to every score.
    offset: f32,
}

/// One pass over the entries. `rten_simd` compiles it for each set of SIMD instructions and picks
/// one at run time. That works only for code that is inlined into `eval`.
struct SimilarityScan<'a> {
    entries: &'a [IndexEntry],
    query: FixedPointQuery,
    threshold: f32,
    corrected: CorrectedQuery,
}

impl SimdOp for SimilarityScan<'_> {
    type Output = Vec<(i64, f32)>;

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> Self::Output {
        let mut similarities = Vec::with_capacity(self.entries.len());
        for entry in self.entries {
            let score = if self.query.dot(entry) >= self.threshold {
                let corrected = self.corrected.query.dot(entry) + self.corrected.offset;
                // A related entry never scores 0, because that means unrelated.
                corrected.clamp(f32::EPSILON, 1.0)
            } else {
                0.0
            };
            similarities.push((entry.id, score));
        }
        similarities
    }
}

/// A query as integers. The compiler can use SIMD for a sum of integers, but not for a sum of
/// floats, whose order it must keep.
struct FixedPointQuery([i16; DIMENSIONS]);

impl FixedPointQuery {
    /// The integer that stands for 1.0.
    const ONE: f32 = 8192.0;

    fn new(values: &[f32; DIMENSIONS]) -> Self {
        Self(values.map(|value| (value * Self::ONE).round() as i16))
    }

    /// Returns the dot product with the entry at length 1.
    #[inline(always)]
    fn dot(&self, entry: &IndexEntry) -> f32 {
        let mut sum = 0;
        for (&query_value, &entry_value) in self.0.iter().zip(&entry.values) {
            sum += i32::from(query_value) * i32::from(entry_value);
        }
        sum as f32 * entry.inverse_length / Self::ONE
    }
}

fn dot_product(left: &[f32; DIMENSIONS], right: &[f32; DIMENSIONS]) -> f32 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

fn inverse_length(values: &[i8; DIMENSIONS]) -> f32 {
    let squared_length: i32 = values.iter().map(|&value| i32::from(value).pow(2)).sum();
    (squared_length.max(1) as f32).sqrt().recip()
}

#[cfg(test)]
mod tests {
    use super::super::tokenizer::UnfamiliarWords;
    use super::*;

    /// Makes a vector that begins with these values, and is 0 after them.
    fn vector(start: &[f32]) -> Embedding {
        Embedding::quantize(
            &std::array::from_fn(|i| start.get(i).copied().unwrap_or(0.0)),
            UnfamiliarWords::default(),
        )
    }

    fn index(entries: &[&[f32]]) -> EmbeddingIndex {
        let mut index = EmbeddingIndex::default();
        for (id, start) in (1..).zip(entries) {
            index.insert(id, &vector(start).to_bytes());
        }
        index
    }

    #[test]
    fn unrelated_entries_are_zero_and_filtered_ones_are_absent() {
        let found =
            index(&[&[1.0], &[0.1, 1.0], &[], &[1.0]]).similarities(&vector(&[1.0]), |id| id != 4);
        assert!(found[0].1 > 0.9);
        assert_eq!(found[1..], [(2, 0.0), (3, 0.0)]);
        assert_eq!(
            EmbeddingIndex::default().similarities(&vector(&[1.0]), |_| true),
            []
        );
    }

    #[test]
    fn an_insert_replaces_unless_its_length_is_wrong() {
        let mut replaced = index(&[&[1.0]]);
        replaced.insert(1, &vector(&[0.0, 1.0]).to_bytes());
        replaced.insert(1, &[1, 2, 3]);
        let query = vector(&[1.0, 2.0]);
        assert_eq!(
            replaced.similarities(&query, |_| true),
            index(&[&[0.0, 1.0]]).similarities(&query, |_| true)
        );
    }

    #[test]
    fn a_query_of_unfamiliar_words_needs_a_closer_match() {
        let index = index(&[&[1.0]]);
        let mut query = vector(&[1.0, 3.0]);
        assert!(index.similarities(&query, |_| true)[0].1 > 0.0);
        query.unfamiliar_words.fragmented = 1.0;
        assert_eq!(index.similarities(&query, |_| true), [(1, 0.0)]);
    }

    #[test]
    fn a_specific_entry_beats_a_slightly_closer_typical_one() {
        let mut entries: Vec<&[f32]> = vec![&[1.0]; 50];
        entries.push(&[0.0, 1.0]);
        let found = index(&entries).similarities(&vector(&[1.0, 0.9]), |_| true);
        assert!(found[50].1 > found[0].1);
    }
}
