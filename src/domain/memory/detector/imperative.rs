//! Decides whether a clause starts with an English imperative.
//!
//! Many verbs are nouns too. "Build the docs" is an order because "build" has an object. "Build
//! output goes to dist" is not, because the clause goes on to a finite verb, "goes".

use super::finite_verb::has_finite_verb;
use super::gap::Gap;
use super::word_class::{
    ADJECTIVE, ADVERB, AUXILIARY, BASE_VERB, CLEAR_VERB, CODE, COMMAND_VERB, COMPONENT,
    CONJUNCTION, DETERMINER, DIRECTIVE_VERB, FUNCTION_WORD, GERUND, GIVEN_NAME, HEAD_NOUN,
    IMPERATIVE_MARKER, MOSTLY_NOUN, NUMBER, OBJECT_PRONOUN, OFTEN_ABSENT, PAST, PLURAL, POSSESSIVE,
    PROPER_NOUN, SAME_IN_PAST, SELDOM_VERB, SUBJECT_PRONOUN, SUBORDINATOR, TIME_WORD,
};
use super::words::{MAX_SEARCH_WORDS, Word, next_in_clause};
use super::{evidence, mention};

/// The verb must be among this many first words, as in "and then just quietly delete".
const MAX_WORDS_TO_VERB: usize = 5;

/// How much evidence it takes for a clause to count as an order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strictness {
    /// A main clause has to start here, as after "If it fails,". Without a finite verb it is an order.
    Lowest,
    /// A clause surely starts here, so it is enough that the word is more likely a verb than not.
    Low,
    /// The word may also continue a list of things, so it has to be clearly a verb.
    Medium,
    /// The verb needs an object after it, or a word such as "always" or "never" before it.
    High,
}

/// Returns the index of the imperative verb, if the clause at `start` is an order.
pub fn find_verb(words: &[Word], start: usize, strictness: Strictness) -> Option<usize> {
    let mut seen_marker = false;
    for (index, word) in words.iter().enumerate().skip(start).take(MAX_WORDS_TO_VERB) {
        // Punctuation ends the search, except after a marker: "Never, ever push".
        let strongest_allowed_gap = if seen_marker {
            Gap::Break
        } else {
            Gap::OpeningQuote
        };
        if index > start && word.gap_before > strongest_allowed_gap {
            return None;
        }
        if let Some(verb) = verb_after_dont_or_please(words, index) {
            return Some(verb);
        }
        if word.is(IMPERATIVE_MARKER)
            || is_do_not(words, index)
            || (seen_marker && word.text == "not")
        {
            seen_marker = true;
            continue;
        }
        if is_detached_prefix(words, index)
            || (word.is(ADVERB) && !word.is(BASE_VERB) && word.text != "not")
            || word.is_one_of(&["and", "but", "so", "or"])
        {
            continue;
        }
        let is_order = if seen_marker {
            is_verb_after_marker(words, index)
        } else {
            is_unmarked_imperative(words, index, strictness)
        };
        return is_order.then_some(index);
    }
    None
}

/// Recognises the first half of a verb that is written as two words: "double check", "unit test".
fn is_detached_prefix(words: &[Word], index: usize) -> bool {
    let Some(verb) = next_in_clause(words, index) else {
        return false;
    };
    match words[index].text.as_ref() {
        "double" | "triple" | "sanity" | "spot" | "fact" => verb.text == "check",
        "unit" | "smoke" | "stress" | "fuzz" => {
            verb.text == "test"
                && next_in_clause(words, index + 1)
                    .is_some_and(|next| next.is(DETERMINER | SUBORDINATOR))
        }
        "lazy" | "eager" => verb.text == "load",
        _ => false,
    }
}

fn is_do_not(words: &[Word], index: usize) -> bool {
    words[index].text == "do" && next_in_clause(words, index).is_some_and(|next| next.text == "not")
}

/// Returns the index of the word after "do not", "don't" or "please". Nearly any word there is an
/// imperative, even if the lists do not have it.
fn verb_after_dont_or_please(words: &[Word], index: usize) -> Option<usize> {
    let last_marker_word = if is_do_not(words, index) {
        index + 1
    } else if words[index].is_one_of(&["don't", "dont", "please"]) {
        index
    } else {
        return None;
    };
    let next = next_in_clause(words, last_marker_word)?;
    if next.is(AUXILIARY | SUBJECT_PRONOUN | ADVERB) || next.text == "know" {
        return None;
    }
    Some(last_marker_word + 1)
}

/// Whether the word at `index`, which comes after a marker such as "always", is a verb.
fn is_verb_after_marker(words: &[Word], index: usize) -> bool {
    let word = &words[index];
    let next = next_in_clause(words, index);
    if word.is(BASE_VERB) || word.in_backticks || word.text == "have" {
        return !next.is_some_and(|next| next.is(AUXILIARY));
    }
    let is_absolute = words[index - 1].text == "never" && !word.is(ADJECTIVE);
    let has_object = next.is_some_and(|next| next.is(DETERMINER | OBJECT_PRONOUN | PLURAL | CODE));
    may_be_unlisted_verb(word) && (has_object || (is_absolute && next.is_some()))
}

/// Whether nothing is known about the word, so that it could be a verb that the lists lack.
fn may_be_unlisted_verb(word: &Word) -> bool {
    let is_known = word.is(BASE_VERB | PAST | GERUND | FUNCTION_WORD)
        || word.is(PLURAL | POSSESSIVE | NUMBER | PROPER_NOUN | TIME_WORD);
    !is_known && !word.is_code() && word.text.is_ascii()
}

/// Whether the word at `index` is an imperative although no marker such as "always" precedes it.
fn is_unmarked_imperative(words: &[Word], index: usize, strictness: Strictness) -> bool {
    let clause = skip_first_of_two_verbs(clause_at(words, index));
    let first = &clause[0];
    if clause.len() == 1 {
        let introduces_list = first.next_char == Some(':') && first.is(CLEAR_VERB);
        let is_main_clause = strictness <= Strictness::Low
            || (strictness == Strictness::Medium && introduces_list && !first.is_capitalized);
        return is_main_clause && is_lone_imperative(words, index);
    }
    let whole = clause_at(words, index);
    if mention::is_label(whole, words.get(index + whole.len())) {
        return false;
    }
    if mention::is_citation(clause) || (first.is(SAME_IN_PAST) && is_about_the_past(words, index)) {
        return false;
    }
    if !first.is(BASE_VERB) {
        return is_order_with_unlisted_verb(clause, strictness);
    }
    if has_object(clause) {
        // A verb that is also a name may be the subject: "Bill the plumber is here".
        let is_subject = first.is(GIVEN_NAME | SELDOM_VERB) && has_finite_verb(clause);
        return !is_subject;
    }
    let needed = match strictness {
        _ if first.is_code() => return false,
        Strictness::High => return false,
        Strictness::Medium if first.is(PROPER_NOUN) && !first.is(DIRECTIVE_VERB) => return false,
        Strictness::Medium => evidence::CLEAR,
        Strictness::Low => evidence::LIKELY,
        Strictness::Lowest => evidence::POSSIBLE,
    };
    evidence::for_imperative(clause) >= needed && !has_finite_verb(clause)
}

/// Judges a verb that has nothing after it: "Proceed.", "If unsure, ask", "First check:".
fn is_lone_imperative(words: &[Word], index: usize) -> bool {
    let verb = &words[index];
    if verb.is_code() || !verb.is(CLEAR_VERB | COMMAND_VERB) {
        return false;
    }
    let is_last = words
        .get(index + 1)
        .is_none_or(|next| next.gap_before == Gap::Sentence);
    match verb.gap_before {
        Gap::Sentence | Gap::Break if verb.next_char == Some(':') => verb.is(DIRECTIVE_VERB),
        Gap::Sentence => {
            verb.is(CLEAR_VERB)
                && (verb.ends_sentence()
                    || words.get(index + 1).is_some_and(|next| next.text == "then"))
        }
        Gap::Break => is_last && verb.is_one_of(&["ask", "avoid", "stop"]),
        _ => is_last || verb.next_char == Some(':'),
    }
}

/// Returns the words from `start` to the next punctuation. There is always at least one.
fn clause_at<'a>(words: &'a [Word<'a>], start: usize) -> &'a [Word<'a>] {
    let later_words = words[start + 1..]
        .iter()
        .take(MAX_SEARCH_WORDS)
        .take_while(|word| word.gap_before <= Gap::OpeningQuote)
        .count();
    &words[start..=start + later_words]
}

/// Drops "read and" from "read and summarise the inbox", where the second verb has the object.
fn skip_first_of_two_verbs<'a>(clause: &'a [Word<'a>]) -> &'a [Word<'a>] {
    let [first, conjunction, second, _, ..] = clause else {
        return clause;
    };
    let is_verb = |word: &Word| word.is(BASE_VERB) && !word.is_code();
    // In "create and test modules" the first verb is the clearer one.
    let is_first_clearer = first.is(CLEAR_VERB) && second.is(MOSTLY_NOUN);
    if is_verb(first) && conjunction.is(CONJUNCTION) && is_verb(second) && !is_first_clearer {
        &clause[2..]
    } else {
        clause
    }
}

/// Judges a clause of two or more words whose first is not a listed verb: "Yeet all the logs".
fn is_order_with_unlisted_verb(clause: &[Word], strictness: Strictness) -> bool {
    const CLEAR_OBJECT_STARTS: &[&str] = &[
        "the",
        "all",
        "your",
        "every",
        "any",
        "them",
        "everything",
        "anything",
        "each",
        "it",
        "these",
        "a",
        "an",
    ];
    let first = &clause[0];
    let is_name = first.has_inner_capital || first.is(ADJECTIVE | HEAD_NOUN);
    let may_be_verb = first.text == "have"
        || (strictness <= Strictness::Low && may_be_unlisted_verb(first) && !is_name);
    let has_clear_object = clause[1].is_one_of(CLEAR_OBJECT_STARTS) && has_object(clause);
    // Without an article, the rest has to say when to act: "Unflake tests before merging".
    let reads_as_order = evidence::implies_reader(clause)
        && clause[1].is(ADJECTIVE | HEAD_NOUN | COMPONENT | OFTEN_ABSENT)
        && evidence::for_imperative(clause) >= evidence::POSSIBLE;
    may_be_verb && (has_clear_object || reads_as_order) && !has_finite_verb(clause)
}

/// Whether the second word of the clause clearly starts an object: "build the …", "send it".
fn has_object(clause: &[Word]) -> bool {
    let [_, second, rest @ ..] = clause else {
        return false;
    };
    // "Work this week" and "backup every night" only say when.
    let says_when = second.is(DETERMINER)
        && !second.is_one_of(&["the", "a"])
        && rest.first().is_some_and(|third| {
            third.is(TIME_WORD) || (third.is(NUMBER) && second.text == "every")
        });
    if says_when {
        return false;
    }
    match second.text.as_ref() {
        "no" => false,
        // These are "Plan A" and "select all".
        "a" if second.is_capitalized && !clause[0].has_inner_capital => false,
        "all" | "both" | "any" if rest.is_empty() => false,
        // With a capital it is the country.
        "us" => !second.is_capitalized,
        _ => second.is(DETERMINER | OBJECT_PRONOUN),
    }
}

/// Whether the sentence around `index` is in the past tense: "Set up the pipeline and fixed two
/// tests", "Read the contract yesterday".
fn is_about_the_past(words: &[Word], index: usize) -> bool {
    let has_later_sign = words[index..]
        .array_windows()
        .take(MAX_SEARCH_WORDS)
        .take_while(|[_, word]| word.gap_before < Gap::Sentence)
        .any(|[previous, word]| is_sign_of_the_past(previous, word));
    let first_of_sentence = words[..=index]
        .iter()
        .rev()
        .take(MAX_SEARCH_WORDS)
        .find(|word| word.gap_before >= Gap::Break);
    has_later_sign || first_of_sentence.is_some_and(|word| word.is(PAST))
}

/// Recognises "and fixed", "yesterday", "last week" and "in 2020".
fn is_sign_of_the_past(previous: &Word, word: &Word) -> bool {
    const YEAR_DIGITS: usize = 4;
    let starts_clause = previous.is(CONJUNCTION) || word.gap_before == Gap::Comma;
    let is_year = word.is(NUMBER) && word.text.len() == YEAR_DIGITS;
    (starts_clause && word.is(PAST))
        || word.is_one_of(&["yesterday", "ago"])
        || (previous.text == "last" && word.is(TIME_WORD))
        || (previous.text == "in" && is_year)
}
