//! Every stored vector in memory, compared with a query one by one.

use rten_simd::{Isa, SimdOp};
use rustc_hash::FxHashMap;

use super::vector::{DIMENSIONS, Vector};

/// The cosine that unrelated English texts stay under. Chance gets more tries in a larger store.
const FLOOR_OF_FEW: f32 = 0.22;
const FLOOR_OF_MANY: f32 = 0.27;
const MANY: f32 = 1000.0;
/// Texts that the model cannot read look alike to it, so such a query has to come closer.
const FRAGMENTED_MARGIN: f32 = 0.25;
const FOREIGN_MARGIN: f32 = 0.7;
/// The mean of a handful of entries says little about what is commonplace; at this many it counts by half.
const HALF_TRUSTED_MEAN: f32 = 20.0;

pub struct Index {
    entries: Vec<Entry>,
    positions: FxHashMap<i64, usize>,
    /// Of the entries at unit length.
    sum: [f32; DIMENSIONS],
}

struct Entry {
    id: i64,
    inverse_length: f32,
    values: [i8; DIMENSIONS],
}

impl Default for Index {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            positions: FxHashMap::default(),
            sum: [0.0; DIMENSIONS],
        }
    }
}

impl Index {
    /// Takes what `Vector::to_bytes` gave, and ignores any other length.
    pub fn insert(&mut self, id: i64, stored: &[u8]) {
        let Ok(stored) = <[u8; DIMENSIONS]>::try_from(stored) else {
            return;
        };
        let values = stored.map(u8::cast_signed);
        let entry = Entry {
            id,
            inverse_length: inverse_length(&values),
            values,
        };
        entry.add_to(&mut self.sum, 1.0);
        let position = *self.positions.entry(id).or_insert(self.entries.len());
        match self.entries.get_mut(position) {
            Some(old) => std::mem::replace(old, entry).add_to(&mut self.sum, -1.0),
            None => self.entries.push(entry),
        }
    }

    /// One value for each kept entry, in the order of insertion: 0 if it is no closer than chance, otherwise up to 1.
    ///
    /// The value is the cosine, less the part that the entry owes to being typical of the store. Without that
    /// correction, vague entries about the store's main subject come first for every query.
    pub fn similarities(&self, query: &Vector, keep: impl Fn(i64) -> bool) -> Vec<(i64, f32)> {
        let floor = self.floor(query);
        let scale = inverse_length(&query.values);
        let query = query.values.map(|value| f32::from(value) * scale);
        let (centred, offset) = self.centre(&query);
        let scan = Scan {
            entries: &self.entries,
            query: Probe::new(&query),
            centred: Probe::new(&centred),
            floor,
            offset,
        };
        let mut similarities = scan.dispatch();
        similarities.retain(|(id, _)| keep(*id));
        similarities
    }

    fn floor(&self, query: &Vector) -> f32 {
        let fullness = (self.entries.len() as f32).clamp(1.0, MANY).log(MANY);
        FLOOR_OF_FEW
            + (FLOOR_OF_MANY - FLOOR_OF_FEW) * fullness
            + FRAGMENTED_MARGIN * query.strangeness.fragmented
            + FOREIGN_MARGIN * query.strangeness.foreign
    }

    /// The query without its part along the mean entry, and what that takes from an average entry's cosine.
    fn centre(&self, query: &[f32; DIMENSIONS]) -> ([f32; DIMENSIONS], f32) {
        let count = self.entries.len() as f32;
        let mean = self.sum.map(|sum| sum / count.max(1.0));
        let along_mean = |other: &[f32]| mean.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
        let square = along_mean(&mean).max(f32::EPSILON);
        let share =
            (along_mean(query) / square).clamp(0.0, 1.0) * count / (count + HALF_TRUSTED_MEAN);
        (
            std::array::from_fn(|i| query[i] - share * mean[i]),
            share * square,
        )
    }
}

impl Entry {
    fn add_to(&self, sum: &mut [f32; DIMENSIONS], sign: f32) {
        for (sum, value) in sum.iter_mut().zip(self.values) {
            *sum += sign * self.inverse_length * f32::from(value);
        }
    }
}

/// One pass over the entries, compiled for each set of vector instructions. That needs all of it inlined.
struct Scan<'a> {
    entries: &'a [Entry],
    query: Probe,
    centred: Probe,
    floor: f32,
    offset: f32,
}

impl SimdOp for Scan<'_> {
    type Output = Vec<(i64, f32)>;

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> Self::Output {
        let mut similarities = Vec::with_capacity(self.entries.len());
        for entry in self.entries {
            let is_close = self.query.dot(entry) >= self.floor;
            similarities.push((
                entry.id,
                if is_close {
                    (self.centred.dot(entry) + self.offset).clamp(f32::EPSILON, 1.0)
                } else {
                    0.0
                },
            ));
        }
        similarities
    }
}

/// A query in fixed point. The compiler vectorises sums of integers, but may not reorder sums of floats.
struct Probe([i16; DIMENSIONS]);

impl Probe {
    const ONE: f32 = 8192.0;

    fn new(values: &[f32; DIMENSIONS]) -> Self {
        Self(values.map(|value| (value * Self::ONE).round() as i16))
    }

    #[inline(always)]
    fn dot(&self, entry: &Entry) -> f32 {
        let mut sum = 0;
        for (&a, &b) in self.0.iter().zip(&entry.values) {
            sum += i32::from(a) * i32::from(b);
        }
        sum as f32 * entry.inverse_length / Self::ONE
    }
}

fn inverse_length(values: &[i8; DIMENSIONS]) -> f32 {
    let square: i32 = values.iter().map(|&value| i32::from(value).pow(2)).sum();
    (square.max(1) as f32).sqrt().recip()
}

#[cfg(test)]
mod tests {
    use super::super::tokenizer::Strangeness;
    use super::*;

    fn vector(start: &[f32]) -> Vector {
        Vector::quantised(
            &std::array::from_fn(|i| start.get(i).copied().unwrap_or(0.0)),
            Strangeness::default(),
        )
    }

    fn index(entries: &[&[f32]]) -> Index {
        let mut index = Index::default();
        (1..)
            .zip(entries)
            .for_each(|(id, start)| index.insert(id, &vector(start).to_bytes()));
        index
    }

    #[test]
    fn unrelated_entries_are_zero_and_filtered_ones_are_absent() {
        let found =
            index(&[&[1.0], &[0.1, 1.0], &[], &[1.0]]).similarities(&vector(&[1.0]), |id| id != 4);
        assert!(found[0].1 > 0.9);
        assert_eq!(found[1..], [(2, 0.0), (3, 0.0)]);
        assert_eq!(Index::default().similarities(&vector(&[1.0]), |_| true), []);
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
    fn an_unreadable_query_has_to_come_closer() {
        let (index, mut query) = (index(&[&[1.0]]), vector(&[1.0, 3.0]));
        assert!(index.similarities(&query, |_| true)[0].1 > 0.0);
        query.strangeness.fragmented = 1.0;
        assert_eq!(index.similarities(&query, |_| true), [(1, 0.0)]);
    }

    #[test]
    fn a_specific_entry_beats_a_slightly_closer_commonplace_one() {
        let mut entries: Vec<&[f32]> = vec![&[1.0]; 50];
        entries.push(&[0.0, 1.0]);
        let found = index(&entries).similarities(&vector(&[1.0, 0.9]), |_| true);
        assert!(found[50].1 > found[0].1);
    }
}
