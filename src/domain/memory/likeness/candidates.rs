//! Picks, for each fact, the few others that are worth comparing it with.
//!
//! A fact is filed under two kinds of key. Its rarest words find rewordings. Its *frames*, which
//! are all of its words but one, find a changed or added word even where every word is common.

use std::iter::once;

use rustc_hash::FxHashMap;

use super::lexicon::WordKind;
use super::reading::FactReading;
use super::tokens::{WordKey, phrase_key};

const RARE_WORDS: usize = 4;
/// A longer fact that has no rare word gets just one frame, with all of its words.
const MAX_FRAME_WORDS: usize = 8;
/// How many of the facts under one key are looked at, starting from the newest.
const MAX_PER_KEY: usize = 12;
const MAX_CANDIDATES: usize = 4;

/// Lists the pairs to compare, as indexes into `readings`, without those that are settled.
pub fn candidate_pairs(
    readings: &[FactReading],
    is_settled: impl Fn([usize; 2]) -> bool,
) -> Vec<[usize; 2]> {
    // The global facts come first. After them, one project at a time is filed and dropped again.
    let mut order = Vec::from_iter(0..readings.len());
    order.sort_by_key(|&fact| (readings[fact].fact.project, readings[fact].fact.id));
    let cards: Vec<IndexCard> = order
        .into_iter()
        .flat_map(|fact| IndexCard::for_fact(fact, &readings[fact]))
        .collect();
    let mut counts = FxHashMap::<WordKey, usize>::default();
    for &word in cards.iter().flat_map(|card| &card.words) {
        *counts.entry(word).or_default() += 1;
    }

    let project_of = |card: &IndexCard| readings[card.fact].fact.project;
    let mut global = KeyIndex::default();
    let mut alike = Vec::new();
    let mut pairs = Vec::new();
    for scope in cards.chunk_by(|one, other| project_of(one) == project_of(other)) {
        let mut local = KeyIndex::default();
        for card in scope {
            alike.clear();
            for key in keys_of(&card.words, &counts) {
                let filed = newest(&local, key).chain(newest(&global, key));
                alike.extend(filed.filter_map(|other| Some((card.overlap(other)?, other.fact))));
                local.entry(key).or_default().push(card);
            }
            alike.sort_unstable();
            alike.dedup();
            let open = alike
                .iter()
                .rev()
                .map(|&(_, other)| [other, card.fact])
                .filter(|&pair| pair[0] != pair[1] && !is_settled(pair));
            pairs.extend(open.take(MAX_CANDIDATES));
        }
        if project_of(&scope[0]).is_none() {
            global = local;
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// The distinct words of a fact. Rivals such as "npm" and "pnpm" count as one word.
struct IndexCard {
    fact: usize,
    words: Vec<WordKey>,
    /// One bit for each word, which is enough to estimate how many words two facts share.
    bits: u128,
}

impl IndexCard {
    /// A fact that names a tool and its role gets a second card without the role, on which "the
    /// package manager is npm" is the same as "uses pnpm".
    fn for_fact(fact: usize, reading: &FactReading) -> impl Iterator<Item = Self> {
        let all = || reading.claim.words.iter().chain(&reading.topic);
        let mut words: Vec<WordKey> = all()
            .filter(|word| !word.is(WordKind::Light) || word.is(WordKind::Attribute))
            .map(|word| word.meaning.family())
            .chain(reading.claim.turned_down.iter().copied())
            .collect();
        words.sort_unstable();
        words.dedup();

        let is_role = |key: &WordKey| {
            let mut groups = all().filter_map(|word| word.meaning.group());
            groups.any(|group| group.role.contains(key))
        };
        let names_tool = all().any(|word| word.is(WordKind::Alternatives));
        let without_role = (names_tool && words.iter().any(is_role))
            .then(|| words.iter().copied().filter(|key| !is_role(key)).collect());
        once(words)
            .chain(without_role)
            .map(move |words| Self::new(fact, words))
    }

    fn new(fact: usize, words: Vec<WordKey>) -> Self {
        let bit = |word: &WordKey| 1 << (word % u64::from(u128::BITS));
        let bits = words.iter().map(bit).fold(0, |all, bit| all | bit);
        Self { fact, words, bits }
    }

    /// The percentage of their words that the two share, or `None` if that is too few for a pair.
    fn overlap(&self, other: &Self) -> Option<u32> {
        let shared = (self.bits & other.bits).count_ones();
        let differing = (self.bits ^ other.bits).count_ones();
        // A changed value is two differing words, however short the facts are.
        let is_enough = shared > 0 && differing <= shared + 2;
        is_enough.then(|| shared * 100 / (shared + differing))
    }
}

fn keys_of(words: &[WordKey], counts: &FxHashMap<WordKey, usize>) -> Vec<WordKey> {
    let mut counted: Vec<_> = words.iter().map(|word| (counts[word], *word)).collect();
    counted.sort_unstable();
    let is_rare = |&(count, _): &(usize, WordKey)| count <= MAX_PER_KEY;
    let rare_count = counted.partition_point(is_rare);
    let shared = counted.iter().filter(|&&(count, _)| count > 1);
    let mut keys: Vec<WordKey> = shared.take(RARE_WORDS).map(|&(_, word)| word).collect();

    // A frame that still has a rare word in it would find nothing that this word does not.
    let whole = words.iter().fold(0, |all, word| all ^ word);
    let frame_without = |word: WordKey| phrase_key(whole ^ word, 1);
    match rare_count {
        0 if words.len() > MAX_FRAME_WORDS => keys.push(frame_without(0)),
        0 => keys.extend(words.iter().copied().chain([0]).map(frame_without)),
        1 => keys.push(frame_without(counted[0].1)),
        _ => {}
    }
    keys
}

/// The cards under each key, oldest first.
type KeyIndex<'a> = FxHashMap<WordKey, Vec<&'a IndexCard>>;

fn newest<'a>(index: &KeyIndex<'a>, key: WordKey) -> impl Iterator<Item = &'a IndexCard> {
    let filed = index.get(&key).map_or(&[][..], Vec::as_slice);
    filed.iter().rev().take(MAX_PER_KEY).copied()
}
