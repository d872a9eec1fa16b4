//! Decides whether two claims say the same.

use super::claim::{ClaimWord, FactClaim, WordJoint};
use super::conflict::are_rivals;
use super::difference::ClaimDifference;
use super::lexicon::WordKind;
use super::tokens::TokenShape;

/// Duplicates differ in at most `OWN_WORDS` words for every `SHARED_WORDS` that they share.
const OWN_WORDS: usize = 2;
const SHARED_WORDS: usize = 3;
/// Claims that each have words of their own have to share at least this many.
const MIN_SHARED_IF_REWORDED: usize = 4;
const MAX_OWN_PER_SHARED_IF_CLAIMED: usize = 3;

pub fn is_duplicate(difference: &ClaimDifference) -> bool {
    let shared = difference.shared;
    if shared == 0 || says_something_else(difference) {
        return false;
    }
    // "Postgres 16" adds detail to "Postgres", but one more argument makes another command.
    let both_are_exact = difference.both(|side| side.claim.words.iter().any(ClaimWord::is_exact));
    let narrows = |word: &ClaimWord| {
        word.is(WordKind::Qualifier) || (word.is_exact() && (word.is_in_subject || both_are_exact))
    };
    if difference.own_words().any(narrows) || difference.either(|side| side.has_own_subject()) {
        return false;
    }
    let [fewer, more] = own_word_counts(difference);
    let is_close = (fewer + more) * SHARED_WORDS <= shared * OWN_WORDS;
    match (fewer, more) {
        (0, 0) => true,
        (0, _) => is_close,
        _ => {
            is_close
                && shared >= MIN_SHARED_IF_REWORDED
                && !difference.is_template()
                && shares_subject(difference)
        }
    }
}

fn shares_subject(difference: &ClaimDifference) -> bool {
    let [one, other] = difference.sides.each_ref().map(|side| side.claim);
    let mut subject = one.words.iter().filter(|word| word.is_in_subject);
    let is_shared = |word: &ClaimWord| {
        other
            .find(word.meaning.key)
            .is_some_and(|same| same.is_in_subject)
    };
    !one.has_subject() || !other.has_subject() || subject.any(is_shared)
}

/// Counts the words that each side has alone, the lower count first. A light word is not counted
/// if the other side has one in its place, or has nothing there.
fn own_word_counts(difference: &ClaimDifference) -> [usize; 2] {
    let is_light = |word: &ClaimWord| word.is(WordKind::Light);
    let skips_light = difference.sides[0].own.is_empty() || difference.each_owns(is_light);
    let mut counts = difference.sides.each_ref().map(|side| {
        let counted = side
            .own
            .iter()
            .filter(|word| !(skips_light && is_light(word)));
        counted.count()
    });
    counts.sort_unstable();
    counts
}

/// A lower bar than [`is_duplicate`], for when somebody says that the two are the same.
pub fn could_be_paraphrase(difference: &ClaimDifference) -> bool {
    let [lesser, greater] = &difference.sides;
    let shared = difference.shared;
    // "Dana likes tea" and "Dana runs" share nothing but the person.
    let shares_predicate = difference.either(|side| {
        let predicate = side.claim.words.iter().filter(|word| !word.is_in_subject);
        predicate.count() > side.own.iter().filter(|word| !word.is_in_subject).count()
    });
    let has_enough_in_common = shares_predicate
        && lesser.own.len() <= shared
        && greater.own.len() <= shared * MAX_OWN_PER_SHARED_IF_CLAIMED;
    // Another verb may be a synonym, but another subject or object makes another fact.
    let swaps_a_thing = difference.is_template()
        && difference
            .both(|side| side.own[0].is_in_subject || side.claim.after(side.own[0]).is_none());
    is_duplicate(difference)
        || (has_enough_in_common && !swaps_a_thing && !says_something_else(difference))
}

/// Finds the differences that no rewording explains.
fn says_something_else(difference: &ClaimDifference) -> bool {
    let [one, other] = &difference.sides;
    let has_rival = |word: &&ClaimWord| other.own.iter().any(|rival| are_rivals(word, rival));
    let is_name = |word: &ClaimWord| {
        word.is_name() && !word.follows_the && (word.position > 0 || word.is_in_subject)
    };
    // The "sister" of "Dana's sister".
    let is_other_person = |word: &ClaimWord| word.is_in_subject && word.is(WordKind::Qualifier);
    difference.differs_in_negation()
        || one.own.iter().any(has_rival)
        || difference.each_owns(ClaimWord::is_exact)
        || difference.each_owns(is_name)
        || difference.each_owns(|word| word.is(WordKind::Qualifier))
        || difference.own_words().any(is_other_person)
        || swaps_roles(one.claim, other.claim)
        || (!other.own.is_empty() && swaps_people(one.claim, other.claim))
}

/// Whether each claim starts with a name that the other has further on: "Sam thanks Dana" and
/// "Dana is grateful to Sam".
fn swaps_people(one: &FactClaim, other: &FactClaim) -> bool {
    [(one, other), (other, one)].iter().all(|(claim, rest)| {
        let namesake = claim
            .words
            .first()
            .and_then(|first| rest.find(first.meaning.key));
        namesake.is_some_and(|word| word.is_name() && !word.is_in_subject)
    })
}

/// Whether two words have changed places in the same sentence: "Markdown to HTML" and "HTML to
/// Markdown".
fn swaps_roles(one: &FactClaim, other: &FactClaim) -> bool {
    if one.words.len() != other.words.len() {
        return false;
    }
    let places = one.words.iter().zip(&other.words);
    let mut changed = places.filter(|(ours, theirs)| ours.meaning.key != theirs.meaning.key);
    let (Some(first), Some(second), None) = (changed.next(), changed.next(), changed.next()) else {
        return false;
    };
    let is_swap =
        first.0.meaning.key == second.1.meaning.key && first.1.meaning.key == second.0.meaning.key;
    let is_list = second.0.position == first.0.position + 1
        && second.0.joint == WordJoint::Nothing
        && second.0.shape != TokenShape::Character;
    let is_equation = one.words.len() == 2 && second.0.joint == WordJoint::Copula;
    let keeps_grammar = one
        .words
        .iter()
        .zip(&other.words)
        .all(|(a, b)| a.joint == b.joint);
    is_swap && keeps_grammar && !is_list && !is_equation
}
