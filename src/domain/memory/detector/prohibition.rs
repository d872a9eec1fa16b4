//! Tells the prohibition "No magic numbers" from the fact "No tests yet".

use super::gap::Gap;
use super::word_class::{AUXILIARY, BAD_PRACTICE, PREPOSITION};
use super::words::{MAX_SEARCH_WORDS, Word};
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

/// Adds a match for each phrase that starts with "no" and forbids something.
pub fn find(words: &[Word], matches: &mut Vec<OrderMatch>) {
    for (index, word) in words.iter().enumerate() {
        if word.text != "no" || word.gap_before < Gap::Break {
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
    let mut forbidden = phrase
        .iter()
        .take_while(|word| word.is_code() || !word.is(PREPOSITION));
    forbidden.find(|word| word.has_part(BAD_PRACTICE))
}
