//! Finds the words at which a clause can start, and checks each of them for an imperative.
//!
//! An order need not come first in its sentence: "If the build fails, delete the cache". What comes
//! before the main clause there ("if the build fails") is called the introductory phrase.

use std::ops::Range;

use super::gap::Gap;
use super::imperative::{self, Strictness};
use super::word_class::{
    ADVERB, AUXILIARY, BASE_VERB, CLEAR_VERB, CONJUNCTION, DESCRIPTIVE_VERB, DETERMINER,
    DIRECTIVE_VERB, FUNCTION_WORD, GERUND, IMPERATIVE_MARKER, MECHANISM, MODAL, MOSTLY_VERB,
    NUMBER, OBJECT_PRONOUN, PARTICLE, PAST, PLURAL, PLURAL_SUBJECT, POSSESSIVE, PREPOSITION,
    PROPER_NOUN, RELATIVE_PRONOUN, RISKY_VERB, SLUG_VERB, SUBJECT_PRONOUN, SUBORDINATOR,
    THIRD_PERSON, TIME_WORD,
};
use super::words::{MAX_SEARCH_WORDS, Word, next_in_clause, previous_word, sentence_around};
use super::{HoldReason, OrderMatch, aside, gloss, mention};

/// Adds a match for each clause that starts with an imperative. `opening` says how strictly to
/// check the first word.
pub fn find(words: &[Word], opening: Strictness, matches: &mut Vec<OrderMatch>) {
    const MAX_SHORT_ASIDE_WORDS: usize = 2;
    let (main_text, asides) = aside::separate(words);
    let mut allowed = gloss::find(&main_text, &asides);
    let is_only_pointer = main_text.first().is_some_and(|first| first.text == "see");

    if !is_only_pointer {
        allowed.extend(mention::cross_references(&main_text));
    }
    find_imperatives(&main_text, opening, &allowed, matches);
    for aside in &asides {
        let earlier = main_text.partition_point(|word| word.span.start < aside[0].span.start);
        if previous_word(&main_text, earlier).is_some_and(|name| gloss::is_in_brackets(name, aside))
        {
            continue;
        }
        // Most short asides name a thing: "(read replica)".
        let is_short = aside.len() <= MAX_SHORT_ASIDE_WORDS && !aside[0].is_capitalized;
        let names_mechanism =
            aside[aside.len() - 1].is(MECHANISM) && !aside[0].is(DIRECTIVE_VERB | RISKY_VERB);
        let opening = if is_short && names_mechanism {
            Strictness::High
        } else if is_short {
            Strictness::Medium
        } else {
            Strictness::Low
        };
        find_imperatives(aside, opening, &mention::cross_references(aside), matches);
    }
}

/// Adds a match for each imperative that is not in one of the `allowed` ranges of `words`.
fn find_imperatives(
    words: &[Word],
    opening: Strictness,
    allowed: &[Range<usize>],
    matches: &mut Vec<OrderMatch>,
) {
    let mut sentence = SentenceState::default();
    for (index, word) in words.iter().enumerate() {
        // After a statement and a semicolon or a dash, another whole clause is likely.
        let adds_clause = sentence.has_verb
            && word.separator.contains([';', '—'])
            && word.is(CLEAR_VERB | MOSTLY_VERB)
            && !word.is_capitalized;
        if word.gap_before >= Gap::Break {
            sentence = SentenceState::default();
        }
        let strictness = match index {
            _ if mention::is_quoted_name(words, index) => None,
            0 => Some(opening),
            _ if adds_clause => Some(Strictness::Lowest),
            _ => clause_start_strictness(words, index, &sentence),
        };
        if let Some(strictness) = strictness
            && let Some(verb) = imperative::find_verb(words, index, strictness)
            && !allowed.iter().any(|range| range.contains(&verb))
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
    /// It has had a verb. Without one it is a list of things: "tests only, replay mode".
    has_verb: bool,
    /// Its verb was "are" or "were", so a later base form agrees with the subject.
    has_plural_subject: bool,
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
                ..Self::default()
            };
        } else if follows_comma && self.awaits_main_clause {
            self.may_continue_verb_list = false;
            let is_subject = word.is(SUBJECT_PRONOUN | DETERMINER | PROPER_NOUN);
            self.awaits_main_clause = !is_subject;
        }
        if can_start_verb_list(word, previous, next_in_clause(words, index)) {
            self.may_continue_verb_list = true;
        }
        if word.is_one_of(&["are", "were"]) && !self.awaits_main_clause {
            self.has_plural_subject = true;
        }
        let has_subject = word.gap_before <= Gap::Aside;
        if word.is(AUXILIARY | MODAL) || (has_subject && word.is(THIRD_PERSON | PAST | GERUND)) {
            self.has_verb = true;
        }
    }
}

/// Whether base forms after `word` can be part of a statement: "they cook, clean and shop".
fn can_start_verb_list(word: &Word, previous: Option<&Word>, next: Option<&Word>) -> bool {
    const FOLLOWED_BY_BASE_FORM: &[&str] = &[
        "help", "helps", "helped", "lets", "makes", "made", "didn't", "doesn't", "don't", "not",
        "let",
    ];
    if word.is(PLURAL_SUBJECT | MODAL) || word.is_one_of(FOLLOWED_BY_BASE_FORM) {
        return true;
    }
    let Some(previous) = previous else {
        return false;
    };
    // Otherwise the word has to be the first verb of the list: "to move", "the kids play".
    word.is(BASE_VERB | DESCRIPTIVE_VERB)
        && word.gap_before <= Gap::Aside
        && (previous.is_one_of(&["to", "that", "which", "who", "family", "all"])
            || previous.is(PLURAL | PROPER_NOUN)
            || (previous.is_code()
                && (word.is(CLEAR_VERB | DESCRIPTIVE_VERB)
                    || next.is_some_and(|next| next.is(DETERMINER)))))
}

fn starts_introductory_phrase(words: &[Word], index: usize) -> bool {
    let word = &words[index];
    let names_a_time = word.is_one_of(&["every", "each", "next", "any", "this"])
        && next_in_clause(words, index).is_some_and(|next| next.is(TIME_WORD));
    // This is "Knowing that, rewrite it".
    let is_participle = word.is(GERUND)
        && has_comma_ahead(words, index)
        && next_in_clause(words, index).is_some_and(|next| next.is(DETERMINER | OBJECT_PRONOUN));
    word.is(SUBORDINATOR | PREPOSITION)
        || is_participle
        || names_a_time
        || word.is_one_of(&["starting", "going", "moving", "given", "anytime"])
}

/// Says how strictly to check for an imperative at `index`. The less certain it is that a clause
/// starts there, the stricter the check. Returns `None` where no clause can start.
/// `index` must not be 0.
fn clause_start_strictness(
    words: &[Word],
    index: usize,
    sentence: &SentenceState,
) -> Option<Strictness> {
    let word = &words[index];
    let previous = &words[index - 1];
    match word.gap_before {
        Gap::Sentence if is_wrapped_infinitive(previous, word) => None,
        Gap::Break if word.separator.ends_with(['[', '{', '<', '=']) => {
            (!mention::is_inline_link(words, index)).then_some(Strictness::Medium)
        }
        Gap::Break if mention::is_step_of_a_flow(words, index) => None,
        Gap::Break if mention::starts_list_of_things(words, index) => None,
        Gap::Break if mention::is_value(words, index) => Some(Strictness::High),
        Gap::Sentence | Gap::Break => Some(Strictness::Low),
        Gap::OpeningQuote if mention::is_in_title_case(words, index) => None,
        Gap::OpeningQuote if word.is(DIRECTIVE_VERB) => Some(Strictness::Medium),
        Gap::OpeningQuote => Some(Strictness::High),
        Gap::Comma if sentence.awaits_main_clause && sentence.began_with_subordinator => {
            Some(Strictness::Lowest)
        }
        Gap::Comma if sentence.awaits_main_clause || opens_with_adverb(previous) => {
            Some(Strictness::Low)
        }
        Gap::Comma if word.is(IMPERATIVE_MARKER) || offers_alternative(words, index) => {
            Some(Strictness::Medium)
        }
        Gap::Comma if word.text == "and" && is_listed_noun(previous) => {
            strictness_in_list(word, sentence).and(Some(Strictness::High))
        }
        Gap::Comma => strictness_in_list(word, sentence),

        Gap::Aside
            if word.is(DIRECTIVE_VERB | RISKY_VERB | IMPERATIVE_MARKER) && !previous.is(PLURAL) =>
        {
            Some(Strictness::Medium)
        }
        Gap::Aside | Gap::Space => strictness_after_space(words, index, sentence),
    }
}

/// Whether `word` is an adverb that is a phrase by itself, as in "Finally, tag the release".
fn opens_with_adverb(word: &Word) -> bool {
    word.is(ADVERB) && word.gap_before >= Gap::Comma
}

/// Whether `word`, which a comma follows, is an item in a list of things.
fn is_listed_noun(word: &Word) -> bool {
    word.gap_before == Gap::Comma && !word.is(BASE_VERB | FUNCTION_WORD)
}

/// Recognises the end of "edits will be lost, regenerate it instead".
fn offers_alternative(words: &[Word], index: usize) -> bool {
    let later = words[index + 1..].iter().take(MAX_SEARCH_WORDS);
    let last = later
        .take_while(|word| word.gap_before == Gap::Space)
        .last();
    last.is_some_and(|last| last.is_one_of(&["instead", "first"]))
}

/// Handles a word after a comma or "and", where a list may go on.
fn strictness_in_list(word: &Word, sentence: &SentenceState) -> Option<Strictness> {
    if sentence.may_continue_verb_list {
        None
    } else if sentence.has_verb || word.is(DIRECTIVE_VERB | RISKY_VERB | ADVERB) {
        Some(Strictness::Medium)
    } else {
        Some(Strictness::High)
    }
}

/// Whether the word is a second verb of a plural subject: "scans are slow and skip large files".
/// `index` must not be 0.
fn adds_to_predicate(words: &[Word], index: usize, sentence: &SentenceState) -> bool {
    let conjunction = &words[index - 1];
    let has_pronoun_object =
        next_in_clause(words, index).is_some_and(|next| next.is(OBJECT_PRONOUN));
    sentence.has_plural_subject
        && conjunction.is_one_of(&["and", "but"])
        && words[index].is(BASE_VERB)
        && !words[index].is(RISKY_VERB | SLUG_VERB)
        && !has_pronoun_object
        && !sentence_around(words, index).iter().any(Word::is_at_stake)
}

/// Handles a word that has no punctuation before it. `index` must not be 0.
fn strictness_after_space(
    words: &[Word],
    index: usize,
    sentence: &SentenceState,
) -> Option<Strictness> {
    let word = &words[index];
    let previous = &words[index - 1];
    if adds_to_predicate(words, index, sentence) {
        return None;
    }
    let insists = word.is(DIRECTIVE_VERB) || word.text == "still";
    if previous.text == "so" || (previous.text == "but" && insists) {
        return Some(Strictness::Medium);
    }
    if previous.text == "then" && sentence.awaits_main_clause {
        return Some(Strictness::Low);
    }
    let has_stake = next_in_clause(words, index).is_some_and(Word::is_at_stake);
    if previous.is_one_of(&["and", "or"])
        && !word.is(DIRECTIVE_VERB | RISKY_VERB | ADVERB)
        && !has_stake
    {
        // After a statement, "and" nearly always adds to it.
        return strictness_in_list(word, sentence).and(Some(Strictness::High));
    }
    if previous.is(CONJUNCTION) {
        return strictness_in_list(word, sentence);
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
    let is_only_before_verb = words[index].text == "only"
        && next_in_clause(words, index).is_some_and(|next| next.is(CLEAR_VERB | MOSTLY_VERB));
    if !(words[index].is(CLEAR_VERB | MOSTLY_VERB | IMPERATIVE_MARKER) || is_only_before_verb)
        || !can_end_phrase(previous)
        || (words[index].is(PARTICLE) && previous.is(THIRD_PERSON))
        || has_comma_ahead(words, index)
    {
        return false;
    }
    // "In summer the kids visit the lake" has a subject before its verb. "For scripts use bash"
    // has none.
    let has_subject = if sentence.began_with_subordinator {
        // So has "when users click the button".
        previous.is(PLURAL) && index > 1 && words[index - 2].is_one_of(&["when", "if", "once"])
    } else {
        previous.is(PLURAL | PROPER_NOUN) && has_second_noun_phrase(&words[..index])
    };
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
