//! Lines two claims up, to see what they share and what each has alone.

use super::claim::{ClaimWord, FactClaim};
use super::lexicon::WordKind;

/// One of two claims, with the words that the other lacks.
pub struct ClaimSide<'a> {
    pub claim: &'a FactClaim,
    pub own: Vec<&'a ClaimWord>,
}

pub struct ClaimDifference<'a> {
    /// The side with fewer words of its own comes first.
    pub sides: [ClaimSide<'a>; 2],
    pub shared: usize,
}

impl<'a> ClaimSide<'a> {
    fn new(claim: &'a FactClaim, other: &FactClaim) -> Self {
        let own = claim.words.iter().filter(|word| !other.has(word)).collect();
        Self { claim, own }
    }

    fn shared(&self) -> usize {
        self.claim.words.len() - self.own.len()
    }

    /// Drops the words that only name the role of a tool: "the package manager is npm" says no
    /// more than "uses npm".
    fn drop_role_words(&mut self) {
        for tool in &self.claim.words {
            if tool.is(WordKind::Alternatives)
                && let Some(group) = tool.meaning.group()
            {
                self.own
                    .retain(|word| !group.role.contains(&word.meaning.key));
            }
        }
    }

    /// Whether its own words make it a claim about something or somebody else.
    pub fn has_own_subject(&self) -> bool {
        let subject = self.claim.words.iter().filter(|word| word.is_in_subject);
        let own = self.own.iter().filter(|word| word.is_in_subject).count();
        own > 0 && own == subject.count()
    }
}

impl<'a> ClaimDifference<'a> {
    pub fn new(one: &'a FactClaim, other: &'a FactClaim) -> Self {
        let mut sides = [ClaimSide::new(one, other), ClaimSide::new(other, one)];
        let shared = sides[0].shared().min(sides[1].shared());
        for side in &mut sides {
            side.drop_role_words();
        }
        sides.sort_by_key(|side| side.own.len());
        Self { sides, shared }
    }

    pub fn own_words(&self) -> impl Iterator<Item = &'a ClaimWord> {
        self.sides.iter().flat_map(|side| side.own.iter().copied())
    }

    pub fn either(&self, test: impl Fn(&ClaimSide<'a>) -> bool) -> bool {
        self.sides.iter().any(test)
    }

    pub fn both(&self, test: impl Fn(&ClaimSide<'a>) -> bool) -> bool {
        self.sides.iter().all(test)
    }

    /// Whether each side has a word of its own that passes `test`.
    pub fn each_owns(&self, test: impl Fn(&ClaimWord) -> bool) -> bool {
        self.both(|side| side.own.iter().any(|word| test(word)))
    }

    pub fn differs_in_negation(&self) -> bool {
        self.sides[0].claim.is_negated != self.sides[1].claim.is_negated
    }

    /// Whether the two are one sentence with other words filled in, as the items of a list are.
    pub fn is_template(&self) -> bool {
        let [one, other] = &self.sides;
        let kept = |claim: &'a FactClaim, rest: &'a FactClaim| {
            let words = claim.words.iter().filter(|word| rest.has(word));
            words.map(|word| word.meaning.key)
        };
        let first_own = |side: &ClaimSide| side.own.first().map(|word| word.position);
        !one.own.is_empty()
            && first_own(one) == first_own(other)
            && kept(one.claim, other.claim).eq(kept(other.claim, one.claim))
    }
}
