//! Finds the facts that probably repeat or contradict each other, from their words alone.
//!
//! Each pair costs the owner a decision, so a doubtful pair is left out. `claim` reads a fact with
//! the help of `lexicon`, `difference` lines two claims up, and `conflict` and `duplicate` judge
//! what is left over. `candidates` picks the few pairs that are compared at all.

mod candidates;
mod claim;
mod conflict;
mod difference;
mod duplicate;
mod lexicon;
mod passage;
mod reading;
#[cfg(test)]
mod tests;
mod tokens;

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use self::candidates::candidate_pairs;
use self::claim::FactClaim;
use self::lexicon::WordKind;
use self::reading::FactReading;
use self::tokens::tokens;

const MAX_PAIRS_PER_FACT: usize = 2;
/// Long facts have to be read again for each comparison, so only the newest are compared.
const MAX_LONG_COMPARISONS: usize = 500;

pub struct FactText<'a> {
    pub id: i64,
    pub subject: Option<&'a str>,
    pub text: &'a str,
    pub project: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Likeness {
    Duplicate,
    Conflict,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LikelyPair {
    /// The lower id.
    pub older: i64,
    pub newer: i64,
    pub likeness: Likeness,
}

pub fn compare(one: &FactText, other: &FactText) -> Option<Likeness> {
    FactReading::new(one).compare(&FactReading::new(other))
}

/// Lists the pairs to review: conflicts before duplicates, and the newest first. A pair for which
/// `is_settled(older, newer)` holds is left out, and makes room for another.
pub fn likely_pairs(facts: &[FactText], is_settled: impl Fn(i64, i64) -> bool) -> Vec<LikelyPair> {
    let readings: Vec<FactReading> = facts.iter().map(FactReading::new).collect();
    let ids = |pair: [usize; 2]| {
        let [one, other] = pair.map(|index| facts[index].id);
        (one.min(other), one.max(other))
    };
    let candidates = candidate_pairs(&readings, |pair| {
        let (older, newer) = ids(pair);
        is_settled(older, newer)
    });
    let (mut long, short): (Vec<_>, Vec<_>) = candidates
        .into_iter()
        .partition(|pair| pair.iter().any(|&index| readings[index].is_long));
    long.sort_unstable_by_key(|&pair| Reverse(ids(pair).1));
    long.truncate(MAX_LONG_COMPARISONS);

    let mut pairs = Vec::new();
    for pair in short.into_iter().chain(long) {
        if let Some(likeness) = readings[pair[0]].compare(&readings[pair[1]]) {
            let (older, newer) = ids(pair);
            pairs.push(LikelyPair {
                older,
                newer,
                likeness,
            });
        }
    }
    pairs.sort_unstable_by_key(|pair| {
        Reverse((pair.likeness == Likeness::Conflict, pair.newer, pair.older))
    });
    limit_pairs_per_fact(&mut pairs);
    pairs
}

fn limit_pairs_per_fact(pairs: &mut Vec<LikelyPair>) {
    let mut counts = FxHashMap::<i64, usize>::default();
    pairs.retain(|pair| {
        let ids = [pair.older, pair.newer];
        let is_full = |id| counts.get(id) == Some(&MAX_PAIRS_PER_FACT);
        if ids.iter().any(is_full) {
            return false;
        }
        for id in ids {
            *counts.entry(id).or_default() += 1;
        }
        true
    });
}

/// Whether one fact could be the other in other words. This asks for less than a duplicate does,
/// but is false for a conflict and for another subject or value.
pub fn may_restate(one: &FactText, other: &FactText) -> bool {
    FactReading::new(one).may_restate(&FactReading::new(other))
}

/// Lists the tools that do the same job as one that `text` names, such as "pnpm" for "npm". A fact
/// that names one of them may conflict with `text` without sharing a word.
pub fn rival_words(text: &str) -> Vec<&'static str> {
    let claim = FactClaim::read(reading::opening(text));
    let tool = claim
        .words
        .iter()
        .find(|word| word.is(WordKind::Alternatives));
    let Some(tool) = tool else {
        return Vec::new();
    };
    let members = tool
        .meaning
        .group()
        .into_iter()
        .flat_map(|group| &group.members);
    let is_itself = |member: &str| FactClaim::read(&member.replace('_', " ")).has(tool);
    members
        .copied()
        .filter(|member| !is_itself(member))
        .collect()
}

/// For each text, the byte ranges of the words that the other lacks. Neighbours make one range.
pub fn differing_words(one: &str, other: &str) -> [Vec<Range<usize>>; 2] {
    [(one, other), (other, one)].map(|(text, rest)| {
        let known: FxHashSet<_> = tokens(rest).iter().map(|token| token.spelling).collect();
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for token in tokens(text) {
            if known.contains(&token.spelling) {
                continue;
            }
            match ranges.last_mut() {
                Some(last) if matches!(&text[last.end..token.range.start], "" | " " | "-") => {
                    last.end = token.range.end;
                }
                _ => ranges.push(token.range),
            }
        }
        ranges
    })
}
