//! Finds the facts that probably repeat or contradict each other, from their words alone.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use serde::Serialize;
use unicode_segmentation::UnicodeSegmentation as _;

use crate::base::text::terms;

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
    let differ = |a: Option<&str>, b: Option<&str>| a.zip(b).is_some_and(|(a, b)| a != b);
    if differ(one.project, other.project) || differ(one.subject, other.subject) {
        return None;
    }
    let ours = words(one);
    let theirs = words(other);
    let shared = ours.intersection(&theirs).count();
    match (ours.len() - shared, theirs.len() - shared) {
        _ if shared == 0 => None,
        (1, 1) => Some(Likeness::Conflict),
        (0, extra) | (extra, 0) if extra * 2 <= shared => Some(Likeness::Duplicate),
        _ => None,
    }
}

pub fn likely_pairs(facts: &[FactText], is_settled: impl Fn(i64, i64) -> bool) -> Vec<LikelyPair> {
    let mut last_with_word = HashMap::new();
    let mut pairs = Vec::new();
    for (position, fact) in facts.iter().enumerate() {
        let candidates: BTreeSet<usize> = words(fact)
            .into_iter()
            .filter_map(|word| last_with_word.insert(word, position))
            .collect();
        for other in candidates.into_iter().map(|position| &facts[position]) {
            let older = fact.id.min(other.id);
            let newer = fact.id.max(other.id);
            if let Some(likeness) = compare(fact, other)
                && !is_settled(older, newer)
            {
                pairs.push(LikelyPair {
                    older,
                    newer,
                    likeness,
                });
            }
        }
    }
    pairs
}

pub fn may_restate(one: &FactText, other: &FactText) -> bool {
    compare(one, other) != Some(Likeness::Conflict) && !words(one).is_disjoint(&words(other))
}

pub fn differing_words(one: &str, other: &str) -> [Vec<Range<usize>>; 2] {
    [(one, other), (other, one)].map(|(text, rest)| {
        let known: BTreeSet<String> = rest.unicode_words().map(str::to_lowercase).collect();
        text.unicode_word_indices()
            .filter(|(_, word)| !known.contains(&word.to_lowercase()))
            .map(|(start, word)| start..start + word.len())
            .collect()
    })
}

fn words(fact: &FactText) -> BTreeSet<String> {
    BTreeSet::from_iter(terms::significant_phrases(fact.text))
}
