//! Finds the words at which a clause can start, and checks each of them for an imperative.
//!
//! An order need not come first in its sentence: "If the build fails, delete the cache". What comes
//! before the main clause there ("if the build fails") is called the introductory phrase.

use super::imperative::{self, Strictness};
use super::word_class::{
    ADVERB, AUXILIARY, BASE_VERB, CLEAR_VERB, CONJUNCTION, DESCRIPTIVE_VERB, DETERMINER,
    IMPERATIVE_MARKER, MODAL, MOSTLY_VERB, NUMBER, PLURAL, PLURAL_SUBJECT, POSSESSIVE, PREPOSITION,
    PROPER_NOUN, RELATIVE_PRONOUN, SUBJECT_PRONOUN, SUBORDINATOR, TIME_WORD,
};
use super::words::{Gap, Word, next_in_clause, previous_word};
use super::{HoldReason, OrderMatch};

/// How many words are searched in either direction. The limit keeps the whole pass linear.
const MAX_SEARCH_WORDS: usize = 16;

/// Adds a match for each clause that starts with an imperative.
pub fn find(words: &[Word], matches: &mut Vec<OrderMatch>) {
    let mut sentence = SentenceState::default();
    for (index, word) in words.iter().enumerate() {
        if word.gap_before >= Gap::Break {
            sentence = SentenceState::default();
        }
        if let Some(strictness) = clause_start_strictness(words, index, &sentence)
            && let Some(verb) = imperative::find_verb(words, index, strictness)
        {
            matches.push(word.match_through(&words[verb], HoldReason::DirectOrder));
        }
        sentence.advance(words, index);
    }
}

/// What is known about the current sentence from the words that were read so far.
#[derive(Default)]
struct SentenceState {
    /// It began with an introductory phrase ("when …", "for …"), and has no main clause yet.
    awaits_main_clause: bool,
    /// That phrase began with a word such as "when", so it has a subject of its own.
    began_with_subordinator: bool,
    /// A later base form may only continue a list: "plans to move, buy a boat and learn the cello".
    may_continue_verb_list: bool,
}

impl SentenceState {
    /// Updates the state with the word at `index`.
    fn advance(&mut self, words: &[Word], index: usize) {
        let word = &words[index];
        let previous = previous_word(words, index);
        let starts_clause = word.gap_before >= Gap::Break
            || previous.is_some_and(|previous| previous.is_one_of(&["so", "but"]));
        let follows_comma = word.gap_before == Gap::Comma;
        let starts_subordinate_clause =
            follows_comma && word.is(SUBORDINATOR) && !self.may_continue_verb_list;

        if (starts_clause && starts_introductory_phrase(words, index)) || starts_subordinate_clause
        {
            *self = Self {
                awaits_main_clause: true,
                began_with_subordinator: word.is(SUBORDINATOR),
                may_continue_verb_list: false,
            };
        } else if follows_comma && self.awaits_main_clause {
            self.may_continue_verb_list = false;
            let is_subject = word.is(SUBJECT_PRONOUN | DETERMINER | PROPER_NOUN);
            self.awaits_main_clause = !is_subject;
        }
        if can_start_verb_list(word, previous) {
            self.may_continue_verb_list = true;
        }
    }
}

/// Whether base forms after `word` can be part of a statement: "they cook, clean and shop".
fn can_start_verb_list(word: &Word, previous: Option<&Word>) -> bool {
    const FOLLOWED_BY_BASE_FORM: &[&str] = &[
        "help", "helps", "helped", "lets", "makes", "made", "didn't", "doesn't", "not",
    ];
    if word.is(PLURAL_SUBJECT | MODAL) || word.is_one_of(FOLLOWED_BY_BASE_FORM) {
        return true;
    }
    let Some(previous) = previous else {
        return false;
    };
    // Otherwise the word has to be the first verb of the list: "to move", "the kids play".
    word.is(BASE_VERB | DESCRIPTIVE_VERB)
        && word.gap_before == Gap::Space
        && (previous.is_one_of(&["to", "that", "who", "family"])
            || previous.is(PLURAL | PROPER_NOUN))
}

fn starts_introductory_phrase(words: &[Word], index: usize) -> bool {
    let word = &words[index];
    let names_a_time = word.is_one_of(&["every", "each", "next", "any", "this"])
        && next_in_clause(words, index).is_some_and(|next| next.is(TIME_WORD));
    word.is(SUBORDINATOR | PREPOSITION)
        || names_a_time
        || word.is_one_of(&["going", "moving", "given", "anytime"])
}

/// Says how strictly to check for an imperative at `index`. The less certain it is that a clause
/// starts there, the stricter the check. Returns `None` where no clause can start.
fn clause_start_strictness(
    words: &[Word],
    index: usize,
    sentence: &SentenceState,
) -> Option<Strictness> {
    let word = &words[index];
    let Some(previous) = previous_word(words, index) else {
        return Some(Strictness::Low);
    };
    match word.gap_before {
        Gap::Sentence if is_wrapped_infinitive(previous, word) => None,
        Gap::Sentence | Gap::Break if word.in_backticks => Some(Strictness::High),
        Gap::Sentence | Gap::Break => Some(Strictness::Low),
        Gap::OpeningQuote if is_in_title_case(words, index) => None,
        Gap::OpeningQuote => Some(Strictness::High),
        Gap::Comma if sentence.awaits_main_clause || previous.is(ADVERB) => Some(Strictness::Low),
        Gap::Comma if sentence.may_continue_verb_list && !word.is(IMPERATIVE_MARKER) => None,
        Gap::Comma => Some(Strictness::Medium),
        Gap::Space => strictness_after_space(words, index, sentence),
    }
}

/// Handles a word that has no punctuation before it. `index` must not be 0.
fn strictness_after_space(
    words: &[Word],
    index: usize,
    sentence: &SentenceState,
) -> Option<Strictness> {
    let word = &words[index];
    let previous = &words[index - 1];
    if previous.text == "so" {
        return Some(Strictness::Medium);
    }
    if previous.text == "then" && sentence.awaits_main_clause {
        return Some(Strictness::Low);
    }
    if previous.is(CONJUNCTION) {
        return (!sentence.may_continue_verb_list).then_some(Strictness::Medium);
    }
    // This is a numbered item without its full stop: "1 delete the logs".
    if previous.is(NUMBER) && previous.gap_before == Gap::Sentence {
        return Some(Strictness::High);
    }
    if sentence.awaits_main_clause {
        return starts_main_clause(words, index, sentence).then_some(Strictness::Medium);
    }
    // A new sentence may lack the full stop before it: "tea is at four Always knock".
    let starts_sentence =
        word.is(IMPERATIVE_MARKER) && word.is_capitalized && !previous.is_capitalized;
    starts_sentence.then_some(Strictness::High)
}

/// Whether a line was wrapped between "to" and its verb.
fn is_wrapped_infinitive(previous: &Word, word: &Word) -> bool {
    previous.text == "to" && previous.next_char == Some('\n') && !word.is_capitalized
}

/// Whether the main clause starts at `index` although no comma ends the introductory phrase:
/// "before committing run the formatter". `index` must not be 0.
fn starts_main_clause(words: &[Word], index: usize, sentence: &SentenceState) -> bool {
    let previous = &words[index - 1];
    if !words[index].is(CLEAR_VERB | MOSTLY_VERB | IMPERATIVE_MARKER)
        || !can_end_phrase(previous)
        || has_comma_ahead(words, index)
    {
        return false;
    }
    // "In summer the kids visit the lake" has a subject before its verb. "For scripts use bash"
    // has none.
    let has_subject = !sentence.began_with_subordinator
        && previous.is(PLURAL | PROPER_NOUN)
        && has_second_noun_phrase(&words[..index]);
    !has_subject
}

/// Whether an introductory phrase can end with this word. It cannot end with "the" or "will".
fn can_end_phrase(word: &Word) -> bool {
    if word.is_one_of(&["it", "this", "done"]) {
        return true;
    }
    let needs_verb = word.is(SUBJECT_PRONOUN | MODAL | AUXILIARY | ADVERB);
    let needs_clause = word.is(RELATIVE_PRONOUN | SUBORDINATOR);
    let needs_noun =
        word.is(DETERMINER | POSSESSIVE) || (word.is(PREPOSITION) && word.text != "on");
    !needs_verb && !needs_clause && !needs_noun
}

/// Whether a comma comes after `index` in the same sentence.
fn has_comma_ahead(words: &[Word], index: usize) -> bool {
    words[index + 1..]
        .iter()
        .take(MAX_SEARCH_WORDS)
        .take_while(|word| word.gap_before < Gap::Break)
        .any(|word| word.gap_before == Gap::Comma)
}

/// Whether a new noun phrase starts among the last words, after the last punctuation. In "in
/// summer the kids", one starts at "the".
fn has_second_noun_phrase(words: &[Word]) -> bool {
    words
        .array_windows()
        .rev()
        .take(MAX_SEARCH_WORDS)
        .take_while(|[_, word]| word.gap_before == Gap::Space)
        .any(|[previous, word]| {
            word.is(DETERMINER | SUBJECT_PRONOUN)
                && !previous.is(PREPOSITION | SUBORDINATOR | DETERMINER)
        })
}

/// Whether the words from `index` on are capitalised like a title: "Catch Me If You Can".
fn is_in_title_case(words: &[Word], index: usize) -> bool {
    const WORDS_TO_CHECK: usize = 3;
    // Titles leave determiners and prepositions in lower case.
    let next_major_word = words[index + 1..]
        .iter()
        .take(WORDS_TO_CHECK)
        .take_while(|word| word.gap_before == Gap::Space)
        .find(|word| !word.is(DETERMINER | PREPOSITION));
    words[index].is_capitalized && next_major_word.is_some_and(|word| word.is_capitalized)
}
