//! Finds "must", "should" and "has to" where they state a rule.
//!
//! "Commits must be signed" is a rule. "Dana has to renew her passport" is a fact about a person.

use super::gap::Gap;
use super::word_class::{
    ADJECTIVE, ADVERB, AUXILIARY, BASE_VERB, COMMAND_VERB, COMPONENT, CONJUNCTION, DETERMINER,
    DIRECTIVE_VERB, FUNCTION_WORD, GERUND, GIVEN_NAME, HEAD_NOUN, OPINION_VERB, PAST, PLURAL,
    POSSESSIVE, PROPER_NOUN, RELATIVE_PRONOUN, RISKY_VERB, SUBJECT_PRONOUN,
};
use super::words::{Word, next_in_clause, sentence_around};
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
            let last = next_in_clause(words, index).unwrap_or(word);
            matches.push(word.match_through(last, HoldReason::GeneralRule));
        }
    }
}

/// Whether the word at `index` states a rule, together with what follows it.
fn states_rule(words: &[Word], index: usize) -> bool {
    let word = &words[index];
    // In capitals, these are not said of how things are.
    if word.is_one_of(&["always", "never"]) && word.has_inner_capital {
        return true;
    }
    let is_modal = word.is_one_of(OBLIGATION_MODALS) && !word.is_code();
    let Some(next) = next_in_clause(words, index) else {
        return is_modal && matches!(word.next_char, Some(':' | ','));
    };
    let is_has_to = word.is_one_of(&["has", "needs", "have", "need"]) && next.text == "to";
    if !is_modal && !is_has_to {
        return false;
    }

    let subject = subject_before(words, index);
    if is_other_use(words, index, subject) {
        return false;
    }
    let Some(subject) = subject else {
        return true;
    };

    let after_next = next_in_clause(words, index + 1);
    let verb = if is_has_to { after_next } else { Some(next) };
    // "Dana must be told" is a duty of somebody else, although its subject is a person.
    let is_passive = verb.is_some_and(|verb| verb.text == "be")
        && (is_has_to || after_next.is_some_and(|participle| participle.is(PAST)));
    let is_technical = verb.is_some_and(|verb| verb.is(DIRECTIVE_VERB | COMMAND_VERB | RISKY_VERB))
        || sentence_around(words, index).iter().any(Word::is_code);
    if subject.is_one_of(&["he", "she", "i", "who"]) {
        return is_passive;
    }
    if is_modal {
        let is_strict = next.is_one_of(&["be", "not", "never", "always", "only"]);
        return !is_name(subject) || is_technical || is_strict;
    }
    if subject.is(RELATIVE_PRONOUN | DETERMINER | AUXILIARY | POSSESSIVE) {
        return false;
    }
    // "Have to" and "need to" are mostly said of people: "kids need to play".
    let may_be_person = word.is_one_of(&["have", "need"])
        || subject.is(SUBJECT_PRONOUN | CONJUNCTION)
        || is_name(subject);
    !may_be_person || is_passive || is_technical
}

/// Recognises "a must", "what needs to be built", "should we go?", "it must have failed" and "that
/// should be enough".
fn is_other_use(words: &[Word], index: usize, subject: Option<&Word>) -> bool {
    // "Need" is a noun in "Removed need to restart".
    let is_object = index == 1 && words[0].is(PAST);
    if is_object || subject.is_some_and(|subject| subject.is_one_of(&["a", "what"])) {
        return true;
    }
    let next = &words[index + 1];
    let Some(after_next) = next_in_clause(words, index + 1) else {
        return next.is(SUBJECT_PRONOUN);
    };
    match next.text.as_ref() {
        // In "must have signed commits" the participle is an adjective.
        "have" if after_next.is(PAST) => next_in_clause(words, index + 2)
            .is_none_or(|word| word.is(FUNCTION_WORD | PAST | ADJECTIVE)),
        "be" => after_next.is_one_of(&["fine", "enough", "ok", "okay"]),
        _ => next.is(SUBJECT_PRONOUN | DETERMINER),
    }
}

/// Returns the word before `index` in the same clause, passing over an adverb.
fn subject_before<'a>(words: &'a [Word<'a>], index: usize) -> Option<&'a Word<'a>> {
    let before = |index: usize| (words[index].gap_before <= Gap::Aside).then(|| index - 1);
    let previous = before(index)?;
    if words[previous].is(ADVERB) {
        return Some(&words[before(previous)?]);
    }
    Some(&words[previous])
}

/// Whether the subject may be the name of a person.
pub fn is_name(subject: &Word) -> bool {
    const ABSTRACT_NOUN_ENDINGS: &[&str] = &["tion", "ment", "ity", "age"];
    if !subject.is_capitalized || subject.has_inner_capital || subject.is(HEAD_NOUN | COMPONENT) {
        return false;
    }
    // Any word has a capital at the start of a sentence, so there only an unknown word is a name.
    let is_common_word =
        subject.is(BASE_VERB | FUNCTION_WORD | PLURAL | GERUND | POSSESSIVE | ADJECTIVE)
            || ABSTRACT_NOUN_ENDINGS
                .iter()
                .any(|ending| subject.text.ends_with(ending));
    subject.is(GIVEN_NAME)
        || (subject.is(PROPER_NOUN) && subject.gap_before < Gap::Break)
        || !is_common_word
}
