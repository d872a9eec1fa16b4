//! Finds "must", "should" and "has to" where they state a rule.
//!
//! "Commits must be signed" is a rule. "Dana has to renew her passport" is a fact about a person.

use super::word_class::{
    ADVERB, BASE_VERB, DETERMINER, FUNCTION_WORD, GERUND, GIVEN_NAME, OPINION_VERB, PAST, PLURAL,
    POSSESSIVE, PROPER_NOUN, SUBJECT_PRONOUN,
};
use super::words::{Gap, Word, next_in_clause, previous_word};
use super::{HoldReason, OrderMatch};

const OBLIGATION_MODALS: &[&str] = &["must", "should", "shall", "mustn't", "shouldn't", "ought"];

/// Adds a match for each obligation that is not a person's own, and not somebody's opinion.
pub fn find(words: &[Word], matches: &mut Vec<OrderMatch>) {
    // An opinion runs from a verb such as "thinks" to the end of its sentence.
    let mut in_opinion = false;
    for (index, word) in words.iter().enumerate() {
        if word.is(OPINION_VERB) {
            in_opinion = true;
        } else if word.gap_before >= Gap::Break {
            in_opinion = false;
        }
        if !in_opinion && states_rule(words, index) {
            matches.push(word.match_through(&words[index + 1], HoldReason::GeneralRule));
        }
    }
}

/// Whether the word at `index` and the word after it state a rule.
fn states_rule(words: &[Word], index: usize) -> bool {
    let word = &words[index];
    let Some(next) = next_in_clause(words, index) else {
        return false;
    };
    // "Have to" and "need to" are left out, as they are mostly said of people: "kids need to play".
    let is_has_to = word.is_one_of(&["has", "needs"]) && next.text == "to";
    if !word.is_one_of(OBLIGATION_MODALS) && !is_has_to {
        return false;
    }

    let subject = match word.gap_before {
        Gap::Space => previous_word(words, index),
        _ => None,
    };
    let has_participle = next_in_clause(words, index + 1).is_some_and(|verb| verb.is(PAST));
    // These are "a must", "should we go?" and "it must have failed".
    let is_noun = subject.is_some_and(|subject| subject.text == "a");
    let is_question = next.is(SUBJECT_PRONOUN | DETERMINER);
    let is_guess = next.text == "have" && has_participle;
    if is_noun || is_question || is_guess {
        return false;
    }
    // "Dana must be told" is a duty of somebody else, although its subject is a person.
    let is_passive = next.text == "be" && has_participle;
    is_passive || !subject.is_some_and(is_person)
}

fn is_person(subject: &Word) -> bool {
    const ABSTRACT_NOUN_ENDINGS: &[&str] = &["tion", "ment", "ity", "age"];
    if subject.is_one_of(&["he", "she", "i", "they", "who", "and"]) {
        return true;
    }
    // Any word has a capital at the start of a sentence, so there only an unknown word is a name.
    let is_common_word =
        subject.is(BASE_VERB | FUNCTION_WORD | PLURAL | GERUND | POSSESSIVE | ADVERB)
            || ABSTRACT_NOUN_ENDINGS
                .iter()
                .any(|ending| subject.text.ends_with(ending));
    subject.is_capitalized && (subject.is(PROPER_NOUN | GIVEN_NAME) || !is_common_word)
}
