//! Decides whether two claims cannot both be true.

use super::claim::{ClaimWord, FactClaim, WordJoint};
use super::difference::{ClaimDifference, ClaimSide};
use super::lexicon::WordKind;
use super::tokens::TokenShape;

/// The most words of one value, as in "14 March" or "Rio de Janeiro".
const MAX_VALUE_WORDS: usize = 3;
/// A conflict may have one word of detail on one side for this many shared words.
const SHARED_PER_DETAIL: usize = 2;

pub fn is_conflict(difference: &ClaimDifference) -> bool {
    if turns_down_the_other(difference) {
        return true;
    }
    if difference.differs_in_negation() {
        return is_denial(difference);
    }
    // "Not npm" and "not pnpm" can both be true, and so can two events.
    if difference.either(|side| side.claim.is_negated || side.claim.is_event) {
        return false;
    }
    has_rival_values(difference) || has_other_attribute_value(difference)
}

/// Whether the two words cannot both be the value of one thing.
pub fn are_rivals(one: &ClaimWord, other: &ClaimWord) -> bool {
    one.meaning.is_in_group_of(&other.meaning) || (one.meaning.is_number && other.meaning.is_number)
}

/// "Uses pnpm instead of npm" against "uses npm".
fn turns_down_the_other(difference: &ClaimDifference) -> bool {
    let [one, other] = &difference.sides;
    [(one, other), (other, one)].iter().any(|(chooser, loser)| {
        let is_turned_down =
            |word: &ClaimWord| chooser.claim.turned_down.contains(&word.meaning.key);
        !loser.claim.is_negated
            && chooser.own.len() <= MAX_VALUE_WORDS
            && matches!(loser.own[..], [word] if is_turned_down(word))
    })
}

/// The denial has to be the wider claim: "no coffee after six" leaves "drinks coffee" true.
fn is_denial(difference: &ClaimDifference) -> bool {
    difference.shared > 0
        && difference.both(|side| {
            if side.claim.is_negated {
                side.own.is_empty()
            } else {
                is_mere_detail(&side.own, difference.shared)
            }
        })
}

fn is_mere_detail(words: &[&ClaimWord], shared: usize) -> bool {
    let narrows = |word: &&ClaimWord| word.is_in_subject || word.is(WordKind::Qualifier);
    words.len() * SHARED_PER_DETAIL <= shared && words.len() <= 2 && !words.iter().any(narrows)
}

/// Finds numbers, opposites, or tools that do the same job, in what is otherwise the same claim.
fn has_rival_values(difference: &ClaimDifference) -> bool {
    let [one, other] = &difference.sides;
    let (our_value, our_rest) = split_off_rivals(one, other);
    let (their_value, their_rest) = split_off_rivals(other, one);
    let is_same_otherwise = (our_rest.is_empty() || their_rest.is_empty())
        && is_mere_detail(&our_rest, difference.shared)
        && is_mere_detail(&their_rest, difference.shared);
    if !is_same_otherwise || !is_one_value(&our_value) || !is_one_value(&their_value) {
        return false;
    }
    let values = [(one.claim, our_value[0]), (other.claim, their_value[0])];
    let is_subject = values.iter().all(|(_, word)| word.is_in_subject);
    let takes_many = values.iter().any(|(claim, word)| takes_many(claim, word));
    let has_role = values.iter().all(|(claim, word)| names_role(claim, word));
    match our_value[0].meaning.group().map(|group| group.class) {
        Some(WordKind::Opposites) => difference.shared > 0 && !is_subject,
        Some(WordKind::Alternatives) => !takes_many && (!is_subject || has_role),
        Some(WordKind::Kinds) => !takes_many && !is_subject && has_role,
        _ => {
            let is_version = values.iter().all(|(claim, word)| is_version(claim, word));
            let is_label = values.iter().any(|(claim, word)| is_label(claim, word));
            difference.shared > 0 && !takes_many && !is_label && (!is_subject || is_version)
        }
    }
}

/// Splits the own words of `side` into those that have a rival in `other`, and the rest.
fn split_off_rivals<'a>(
    side: &ClaimSide<'a>,
    other: &ClaimSide,
) -> (Vec<&'a ClaimWord>, Vec<&'a ClaimWord>) {
    let has_rival = |word: &&ClaimWord| other.own.iter().any(|rival| are_rivals(word, rival));
    side.own.iter().copied().partition(has_rival)
}

/// Claims that differ in two places are two rows of a table, and not two answers to one question.
fn is_one_value(words: &[&ClaimWord]) -> bool {
    match words {
        [] => false,
        [_] => true,
        [first, .., last] => {
            last.position - first.position < MAX_VALUE_WORDS
                && words.iter().filter(|word| word.is_exact()).count() <= 1
                && first.is_in_subject == last.is_in_subject
        }
    }
}

/// Whether `value` follows a verb such as "supports" or "likes".
fn takes_many(claim: &FactClaim, value: &ClaimWord) -> bool {
    let earlier = &claim.words[..value.position];
    earlier.iter().any(|word| word.is(WordKind::Plural))
}

fn names_role(claim: &FactClaim, value: &ClaimWord) -> bool {
    let role = value.meaning.group().map_or(&[][..], |group| &group.role);
    role.iter().any(|&key| claim.find(key).is_some())
}

fn is_version(claim: &FactClaim, number: &ClaimWord) -> bool {
    let is_product = |word: &ClaimWord| word.is(WordKind::Alternatives) || word.is(WordKind::Kinds);
    claim.before(number).is_some_and(is_product)
}

/// Whether the number names a thing, as in "step 3".
fn is_label(claim: &FactClaim, number: &ClaimWord) -> bool {
    number.meaning.is_number
        && number.joint == WordJoint::Nothing
        && claim
            .before(number)
            .is_some_and(|word| word.is(WordKind::Label))
}

/// Finds two values of any kind for something that has only one, such as where somebody lives.
fn has_other_attribute_value(difference: &ClaimDifference) -> bool {
    if difference.shared == 0 || !difference.both(|side| is_one_value(&side.own)) {
        return false;
    }
    let [one, other] = &difference.sides;
    let is_comparable = match (one.own[0].joint, other.own[0].joint) {
        // "Lives in Porto" and "lives with Sam" answer different questions.
        (WordJoint::Link(ours), WordJoint::Link(theirs)) => {
            ours == theirs || difference.each_owns(ClaimWord::is_exact)
        }
        _ => {
            one.own[0].shape == other.own[0].shape
                || difference
                    .own_words()
                    .any(|word| word.is(WordKind::Alternatives))
        }
    };
    is_comparable && difference.both(is_attribute_value)
}

fn is_attribute_value(side: &ClaimSide) -> bool {
    let claim = side.claim;
    let first = side.own[0];
    let last = side.own[side.own.len() - 1];
    if takes_many(claim, first) || side.own.iter().any(|word| word.is(WordKind::Qualifier)) {
        return false;
    }
    let is_proper = side
        .own
        .iter()
        .all(|word| word.is_name() || word.is_exact());
    if first.is_in_subject {
        // "Kofi is the release manager".
        let is_office = |word: &ClaimWord| word.joint == WordJoint::Copula && word.follows_the;
        let is_person = side.own.iter().all(|word| word.is_name());
        return is_person && claim.after(last).is_some_and(is_office);
    }
    let is_attribute = |word: &ClaimWord| word.is(WordKind::Attribute);
    if first.shape == TokenShape::Character {
        // Japanese puts the verb after the value.
        return claim
            .before(first)
            .into_iter()
            .chain(claim.after(last))
            .any(is_attribute);
    }
    let is_last = claim.after(last).is_none();
    let is_stated = first.joint == WordJoint::Copula && is_last;
    // "Logs go to /var/log", or just "Logs: /var/log".
    let is_place = first.shape == TokenShape::Literal
        && match first.joint {
            WordJoint::Link(_) => true,
            WordJoint::Copula => claim.before(first).is_some_and(|word| word.is_in_subject),
            WordJoint::Nothing => false,
        };
    let is_unique = claim.has_any(WordKind::Unique) || claim.has_any(WordKind::Attribute);
    // "Stored in Redis" gives a place, while "stores Orders" gives one object of many.
    let follows_attribute = claim.before(first).is_some_and(|word| {
        is_attribute(word) && (first.joint != WordJoint::Nothing || !word.is(WordKind::Verb))
    });
    (follows_attribute && (is_proper || (is_last && first.joint != WordJoint::Nothing)))
        || (is_stated && is_unique)
        || (is_stated && is_proper && claim.words[0].follows_the)
        || (is_place && is_proper && is_last && claim.has_subject())
}
