//! Compares two whole facts: their projects, their subjects and then their claims.

use std::borrow::Cow;

use super::claim::{ClaimWord, FactClaim};
use super::conflict::is_conflict;
use super::difference::ClaimDifference;
use super::duplicate::{could_be_paraphrase, is_duplicate};
use super::passage::differing_passages;
use super::{FactText, Likeness};

/// Only this much of a text or subject is read at first, so that long facts cost no more than
/// short ones.
const OPENING_BYTES: usize = 200;
const OPENING_WORDS: usize = 32;

pub struct FactReading<'a> {
    pub fact: &'a FactText<'a>,
    /// The claim of the fact's opening.
    pub claim: FactClaim,
    pub topic: Vec<ClaimWord>,
    /// Whether the text goes on after the opening.
    pub is_long: bool,
}

impl<'a> FactReading<'a> {
    pub fn new(fact: &'a FactText<'a>) -> Self {
        let topic = fact.subject.map(opening).map(FactClaim::read_topic);
        let opening = opening(fact.text);
        Self {
            fact,
            claim: FactClaim::read(opening),
            is_long: opening.len() < fact.text.len(),
            topic: topic.unwrap_or_default(),
        }
    }

    pub fn compare(&self, other: &Self) -> Option<Likeness> {
        // A line that ends in a colon only introduces what followed it.
        let is_lead_in = self.fact.text.ends_with(':') || other.fact.text.ends_with(':');
        if is_lead_in {
            return None;
        }
        let [ours, theirs] = self.claims_to_compare(other)?;
        likeness_of(&ours, &theirs)
    }

    pub fn may_restate(&self, other: &Self) -> bool {
        match self.compare(other) {
            Some(likeness) => likeness == Likeness::Duplicate,
            None => {
                let claims = self.claims_to_compare(other);
                claims.is_some_and(|[ours, theirs]| {
                    could_be_paraphrase(&ClaimDifference::new(&ours, &theirs))
                })
            }
        }
    }

    fn may_be_about_the_same(&self, other: &Self) -> bool {
        let projects = self.fact.project.zip(other.fact.project);
        projects.is_none_or(|(ours, theirs)| ours == theirs)
            && (self.topic_is_in(other) || other.topic_is_in(self))
    }

    fn topic_is_in(&self, other: &Self) -> bool {
        self.topic.iter().all(|word| {
            let in_text = other.claim.find(word.meaning.key);
            other.has_in_topic(word) || in_text.is_some_and(|same| same.is_in_subject)
        })
    }

    fn has_in_topic(&self, word: &ClaimWord) -> bool {
        self.topic
            .iter()
            .any(|own| own.meaning.key == word.meaning.key)
    }

    /// Returns `None` if the two facts cannot be about the same thing.
    fn claims_to_compare<'b>(&'b self, other: &'b Self) -> Option<[Cow<'b, FactClaim>; 2]> {
        if !self.may_be_about_the_same(other) {
            return None;
        }
        if (self.is_long || other.is_long) && self.fact.text != other.fact.text {
            let passages = differing_passages(self.fact.text, other.fact.text)?;
            return Some(passages.map(|text| Cow::Owned(FactClaim::read(text))));
        }
        Some([self.claim_beside(other), other.claim_beside(self)])
    }

    /// The claim with those words of the topic that matter beside `other`: the ones that it has in
    /// its text, and all of them if the claim is only "lives in Lisbon".
    fn claim_beside(&self, other: &Self) -> Cow<'_, FactClaim> {
        let needs_subject = !self.claim.has_subject() && other.claim.has_subject();
        let matters = |word: &&ClaimWord| {
            !self.claim.has(word)
                && (other.claim.has(word) || (needs_subject && !other.has_in_topic(word)))
        };
        if self.topic.iter().any(|word| matters(&word)) {
            Cow::Owned(self.claim.about(self.topic.iter().filter(matters)))
        } else {
            Cow::Borrowed(&self.claim)
        }
    }
}

fn likeness_of(one: &FactClaim, other: &FactClaim) -> Option<Likeness> {
    let difference = ClaimDifference::new(one, other);
    if is_conflict(&difference) {
        return Some(Likeness::Conflict);
    }
    is_duplicate(&difference).then_some(Likeness::Duplicate)
}

pub fn opening(text: &str) -> &str {
    let text = &text[..text.floor_char_boundary(OPENING_BYTES)];
    let mut spaces = text.bytes().enumerate().filter(|&(_, byte)| byte == b' ');
    spaces
        .nth(OPENING_WORDS)
        .map_or(text, |(end, _)| &text[..end])
}
