//! Finds rules that have no verb, such as "No magic numbers" and "Named exports only", and tells
//! them from facts such as "No tests yet".

use super::finite_verb::has_finite_verb;
use super::gap::Gap;
use super::word_class::{
    AUXILIARY, BAD_PRACTICE, CLEAR_THIRD_PERSON, COMPONENT, DETERMINER, FUNCTION_WORD, GERUND,
    HEAD_NOUN, OFTEN_ABSENT, PAST, PLURAL, PREPOSITION, THIRD_PERSON,
};
use super::words::{MAX_SEARCH_WORDS, Word, next_in_clause};
use super::{HoldReason, OrderMatch};

/// With one of these, the phrase reports that something is absent.
#[rustfmt::skip]
const SIGNS_OF_A_FACT: &[&str] = &[
    "yet", "currently", "anymore", "longer", "needed", "required", "necessary", "known", "found",
    "exist", "exists", "far", "now", "available", "present", "support", "remain", "remaining",
    "configured", "detected", "left",
];

/// One of these makes an exception, which only a rule has.
const EXCEPTIONS: &[&str] = &[
    "without", "unless", "except", "outside", "ever", "until", "anywhere",
];

/// Adds a match for each phrase that forbids something with "no", or limits it with "only".
pub fn find(words: &[Word], matches: &mut Vec<OrderMatch>) {
    for (index, word) in words.iter().enumerate() {
        // A sign stands for "do not" at the start of a line, unless it marks what failed or is missing.
        if index == 0
            && word.separator.contains(['❌', '🚫', '⛔'])
            && word.is(GERUND | BAD_PRACTICE)
            && word.text != "missing"
        {
            matches.push(word.match_through(word, HoldReason::GeneralRule));
        }
        if word.text == "only"
            && let Some(first) = start_of_restriction(words, index)
        {
            matches.push(first.match_through(word, HoldReason::GeneralRule));
        }
        if !word.is_one_of(&["no", "zero"]) || word.gap_before < Gap::Comma {
            continue;
        }
        let later = words[index + 1..].iter().take(MAX_SEARCH_WORDS);
        let length = later
            .take_while(|next| next.gap_before <= Gap::OpeningQuote)
            .count();
        let phrase = &words[index + 1..=index + length];
        if let Some(sign) = sign_of_prohibition(word, phrase) {
            matches.push(word.match_through(sign, HoldReason::GeneralRule));
        }
    }
}

/// Returns the word of the phrase after `no` that makes a prohibition of it.
fn sign_of_prohibition<'a>(no: &Word, phrase: &'a [Word<'a>]) -> Option<&'a Word<'a>> {
    if phrase
        .iter()
        .any(|word| word.is(AUXILIARY) || word.is_one_of(SIGNS_OF_A_FACT))
    {
        return None;
    }
    let permission = phrase
        .iter()
        .find(|word| word.is_one_of(&["may", "allowed", "permitted"]));
    let exception = phrase.iter().find(|word| word.is_one_of(EXCEPTIONS));
    if permission.is_some() || exception.is_some() {
        return permission.or(exception);
    }
    // After a dash or in brackets, "no mocks" more often describes what was just named.
    if !no.is_capitalized && no.gap_before != Gap::Sentence && !no.separator.contains(':') {
        return phrase.first().filter(|word| word.text == "any");
    }
    let length = phrase
        .iter()
        .take_while(|word| word.is_code() || !word.is(PREPOSITION))
        .count();
    let thing = &phrase[..length];
    if let Some(practice) = thing.iter().find(|word| word.has_part(BAD_PRACTICE)) {
        return Some(practice);
    }
    // A rule holds in a whole kind of place: "No database access from components".
    let names_place = match &phrase[length..] {
        [preposition, place @ ..] => {
            preposition.is_one_of(&["in", "from", "inside"])
                && thing.len() > 1
                && place.last().is_some_and(|last| last.is(PLURAL))
                && !place[0].is(DETERMINER)
        }
        [] => false,
    };
    // A part of a program is more often missing than forbidden: "No admin page".
    let is_part =
        |word: &Word| word.is(HEAD_NOUN | COMPONENT | OFTEN_ABSENT | PAST | CLEAR_THIRD_PERSON);
    let is_rule = no.text == "no"
        && no.is_capitalized
        && no.gap_before == Gap::Sentence
        && (names_place || !thing.iter().any(is_part))
        && !thing.is_empty()
        && !has_finite_verb(phrase);
    thing.last().filter(|_| is_rule)
}

/// Returns the first word of a sentence without a verb in which "only" at `index` sets a limit:
/// "Named exports only", "Classes only when there is state".
fn start_of_restriction<'a>(words: &'a [Word<'a>], index: usize) -> Option<&'a Word<'a>> {
    const MAX_WORDS: usize = 5;
    let start = (index.saturating_sub(MAX_WORDS)..=index)
        .rfind(|&earlier| words[earlier].gap_before > Gap::Aside)?;
    let (first, rest) = words[start..index].split_first()?;
    let sets_limit = match next_in_clause(words, index) {
        Some(next) => next.is_one_of(&["for", "when", "if", "where", "via", "through"]),
        None => !rest.is_empty(),
    };
    let has_verb = rest
        .iter()
        .any(|word| word.is(AUXILIARY | CLEAR_THIRD_PERSON | PAST))
        || first.is(CLEAR_THIRD_PERSON)
        || (first.is_code()
            && matches!(rest, [verb] if verb.is(THIRD_PERSON) && !verb.is(HEAD_NOUN)))
        || (first.is(PAST | THIRD_PERSON)
            && rest.first().is_some_and(|second| second.is(FUNCTION_WORD)))
        || has_finite_verb(&words[start..=index]);
    (first.gap_before == Gap::Sentence && sets_limit && !has_verb).then_some(first)
}
