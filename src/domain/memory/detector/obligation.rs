//! Finds "must" and "should" where they set a rule, as against telling what a person has to do.

use super::lexicon::{
    ADVERB, BASE, BELIEVING, DETERMINER, FUNCTION, GERUND, GIVEN_NAME, NAME, PAST, PLURAL,
    POSSESSIVE, SUBJECT,
};
use super::words::{Gap, Word, following};
use super::{Hit, Reason};

pub fn find(words: &[Word], hits: &mut Vec<Hit>) {
    let mut is_opinion = false;
    for (at, word) in words.iter().enumerate() {
        is_opinion = word.is(BELIEVING) || (is_opinion && word.gap_before < Gap::Break);
        let Some(next) = following(words, at).filter(|_| !is_opinion) else {
            continue;
        };
        let is_modal =
            word.is_one_of(&["must", "should", "shall", "mustn't", "shouldn't", "ought"]);
        // In the plural these are mostly said of people: "kids need to play".
        let stands_for_one = word.is_one_of(&["has", "needs"]) && next.is_one_of(&["to"]);
        if !is_modal && !stands_for_one {
            continue;
        }
        let subject = at
            .checked_sub(1)
            .filter(|_| word.gap_before == Gap::Space)
            .map(|before| &words[before]);
        let is_noun = subject.is_some_and(|subject| subject.is_one_of(&["a"]));
        let is_question = next.is(SUBJECT | DETERMINER);
        let is_guess =
            next.is_one_of(&["have"]) && following(words, at + 1).is_some_and(|verb| verb.is(PAST));
        let is_passive =
            next.is_one_of(&["be"]) && following(words, at + 1).is_some_and(|verb| verb.is(PAST));
        if !is_noun && !is_question && !is_guess && (is_passive || !subject.is_some_and(is_person))
        {
            hits.push(word.hit_through(next, Reason::Rule));
        }
    }
}

fn is_person(subject: &Word) -> bool {
    // Any word takes a capital at the head of a sentence, so there only an unknown one counts as a name.
    let is_common = subject.is(BASE | FUNCTION | PLURAL | GERUND | POSSESSIVE | ADVERB)
        || ["tion", "ment", "ity", "age"]
            .iter()
            .any(|ending| subject.text.ends_with(ending));
    subject.is_one_of(&["he", "she", "i", "they", "who", "and"])
        || (subject.is_capital && (subject.is(NAME | GIVEN_NAME) || !is_common))
}
