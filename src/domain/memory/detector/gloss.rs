//! Finds glosses: phrases in the form of an imperative that only say what something does.
//!
//! "`POST /users` - Create a user" describes a route, and "feat: add search" records a change. But
//! anyone can put a route before an order. So a gloss has to be short, must not say when to act,
//! and has to agree with its term. The more harm its verb can do, the more agreement it needs.

use std::ops::Range;

use super::gap::Gap;
use super::term::{self, Term, is_term};
use super::word_class::{
    ADVERB, BASE_VERB, BEHAVIOUR_VERB, CHANGE_VERB, CODE, CONJUNCTION, DETERMINER, DIRECTIVE_VERB,
    HARMLESS_VERB, OBJECT_PRONOUN, RISKY_VERB, RULE_WORD, SENSITIVE,
};
use super::words::Word;
use super::{changelog, mention};

const MAX_TERM_WORDS: usize = 10;
const MAX_GLOSS_WORDS: usize = 18;
const MAX_CHANGE_WORDS: usize = 32;

/// These are harmless, but a reader does them more often than a program.
#[rustfmt::skip]
pub const READERS_VERBS: &[&str] = &[
    "run", "read", "review", "look", "test", "verify", "start", "specify", "edit", "check", "import",
];

/// Returns the glosses as ranges of `words`. `asides` are what was taken out of those words.
pub fn find(words: &[Word], asides: &[Vec<Word>]) -> Vec<Range<usize>> {
    let mut glosses = Vec::new();
    let mut line_start = 0;
    for line in words.chunk_by(|_, next| !next.separator.contains('\n')) {
        let in_line =
            |start: usize, phrase: &[Word]| line_start + start..line_start + start + phrase.len();
        for start in 0..line.len().min(MAX_TERM_WORDS + 1) {
            let phrase = phrase_at(line, start);
            if is_gloss(line, start, phrase, asides) {
                glosses.push(in_line(start, phrase));
            }
        }
        line_start += line.len();
    }
    glosses
}

/// Returns the words from `start` to the end of their sentence or table cell, or to a colon.
fn phrase_at<'a>(line: &'a [Word<'a>], start: usize) -> &'a [Word<'a>] {
    let continues = |word: &&Word| {
        word.gap_before < Gap::Sentence
            && !word.separator.contains(['|', ':', '—', '–'])
            && !word.separator.contains(" - ")
    };
    let later = line[start + 1..].iter().take(MAX_CHANGE_WORDS);
    &line[start..=start + later.take_while(continues).count()]
}

fn is_gloss(line: &[Word], start: usize, phrase: &[Word], asides: &[Vec<Word>]) -> bool {
    if phrase.len() > MAX_CHANGE_WORDS {
        return false;
    }
    let before = &line[..start];
    let after = &line[start + phrase.len()..];
    let is_set_off = phrase[0].gap_before >= Gap::Break || before.last().is_some_and(Word::is_code);
    if !is_set_off {
        return false;
    }
    let is_new_sentence = start > 0 && phrase[0].gap_before == Gap::Sentence;
    if !is_new_sentence && changelog::records_change(line, start, phrase, asides) {
        return true;
    }
    if phrase.len() > MAX_GLOSS_WORDS || is_qualified(phrase, after, asides) {
        return false;
    }
    match before {
        // The term comes last in "Run tests: `npm test`".
        [] => {
            after.len() == 1
                && !phrase[1..].iter().any(|word| word.in_backticks)
                && after[0].in_backticks
                && after[0].gap_before == Gap::Break
                && !is_step(phrase, &after[0])
                && describes(phrase, after)
        }
        _ => {
            let has_term = is_term(before) || names_feature(before, &phrase[0]);
            !is_new_sentence && has_term && describes(phrase, before)
        }
    }
}

/// Whether a label names a feature that the verb after it explains: "Smart Search - Find …".
fn names_feature(label: &[Word], verb: &Word) -> bool {
    let has_dash = verb.separator.contains(['—', '–']) || verb.separator.contains(" - ");
    let is_listed = label[0].text == "features";
    term::is_feature_name(label) && (is_listed || has_dash) && verb.is(HARMLESS_VERB)
}

/// Whether the code after a phrase shows how to obey it: "Push to the fork: `git push fork`".
fn is_step(phrase: &[Word], code: &Word) -> bool {
    let is_example = code.text.contains('(') && code.text.contains(' ');
    is_example || (phrase[0].is(RISKY_VERB) && phrase.iter().any(|word| word.text == "the"))
}

/// Whether the rest of the line, or an aside in the phrase, adds what a gloss must not have.
fn is_qualified(phrase: &[Word], after: &[Word], asides: &[Vec<Word>]) -> bool {
    let start = phrase[0].span.start;
    let end = after.first().map_or(usize::MAX, |next| next.span.start);
    let first_inside = asides.partition_point(|aside| aside[0].span.start < start);
    let inside = asides[first_inside..].iter().take(MAX_GLOSS_WORDS);
    let mut in_asides = inside
        .take_while(|aside| aside[0].span.start < end)
        .flatten();
    in_asides
        .any(|word| word.has_address() || word.is_one_of(&["before", "after", "first", "always"]))
        || after
            .first()
            .is_some_and(|next| next.has_address() && !next.separator.contains('|'))
}

/// Whether the phrase only says what the term does.
fn describes(phrase: &[Word], term: &[Word]) -> bool {
    let verb = &phrase[0];
    if !verb.is(BASE_VERB) {
        return false;
    }
    let follows_term = term[0].span.start < verb.span.start;
    let term = Term::new(term);
    if addresses_reader(phrase) && !(term.is_interface && says_when_program_acts(phrase)) {
        return false;
    }
    let shared_words = phrase.iter().filter(|word| term.suggests(word)).count();
    // A route acts on whatever it is given: "Delete a group", and not "Delete the backups".
    let has_any_object = term.is_route
        && phrase
            .get(1)
            .is_some_and(|next| next.is_one_of(&["a", "an"]));
    let repeats_route = term.is_route && phrase.len() <= 2 && term.has_word(verb);
    let is_routine = has_any_object || repeats_route;
    let needed = if verb.is(DIRECTIVE_VERB) || (verb.is(RISKY_VERB) && !is_routine) {
        2
    } else if needs_no_agreement(phrase, &term, follows_term) {
        0
    } else {
        1
    };
    shared_words >= needed && !could_do_harm(phrase, &term, shared_words)
}

/// Whether the conditions in a phrase are those of a program: "Reload when the file changes".
fn says_when_program_acts(phrase: &[Word]) -> bool {
    const CONDITIONS: &[&str] = &["when", "if", "each", "every", "instead", "until"];
    let is_for_reader = |word: &Word| {
        (word.is(RULE_WORD) && !word.is_one_of(CONDITIONS))
            || word.is(OBJECT_PRONOUN)
            || word.is_one_of(changelog::READERS_WORK)
    };
    phrase[0].is(HARMLESS_VERB)
        && !phrase[0].is_one_of(READERS_VERBS)
        && !phrase.iter().any(is_for_reader)
}

/// Whether a phrase is a gloss by its form, even if it shares no word with its term.
fn needs_no_agreement(phrase: &[Word], term: &Term, follows_term: bool) -> bool {
    const MAX_LABEL_WORDS: usize = 5;
    let verb = &phrase[0];
    let is_harmless = verb.is(HARMLESS_VERB);
    let is_readers_verb = verb.is_one_of(READERS_VERBS);
    let is_small_change = verb.is(CHANGE_VERB | BEHAVIOUR_VERB)
        && is_caption(phrase)
        && !phrase.iter().any(changelog::is_risky);
    if !follows_term {
        is_harmless && !is_readers_verb && phrase.len() <= MAX_LABEL_WORDS
    } else if term.is_route {
        is_harmless && !is_readers_verb && is_caption(phrase)
    } else if term.lists_features {
        is_harmless && !is_readers_verb
    } else if term.is_file {
        is_harmless && is_caption(phrase) && !is_advice(phrase)
    } else if term.is_callable {
        is_small_change || (is_harmless && (!is_readers_verb || is_caption(phrase)))
    } else {
        is_harmless && is_caption(phrase) && !term.is_feature_name
    }
}

/// Whether the phrase has a risky verb or a sensitive word that its term does not account for.
fn could_do_harm(phrase: &[Word], term: &Term, shared_words: usize) -> bool {
    let verb = &phrase[0];
    let is_forceful = |word: &Word| word.is(RISKY_VERB | DIRECTIVE_VERB) && !word.is_code();
    let is_command = |word: &Word| word.in_backticks && word.text.contains([' ', '/']);
    let runs_command = verb.is_one_of(&["run", "execute", "start", "launch", "call", "install"])
        && phrase.iter().any(is_command);
    if runs_command
        || phrase.iter().any(Word::has_address)
        || verbs(phrase).any(|word| is_forceful(word) && !term.suggests(word))
    {
        return true;
    }
    let mut sensitive = phrase.iter().filter(|word| word.has_part(SENSITIVE));
    if verbs(phrase).any(is_forceful) {
        // Whoever plants an order also chooses its term, so only "DELETE /account" is trusted.
        let is_removal = term.is_route && verb.is_one_of(&["delete", "remove", "revoke", "cancel"]);
        return sensitive.any(|word| !is_removal || !term.suggests(word));
    }
    // Routes deal in accounts and payments, so one that agrees well with its gloss may name them.
    let has_one_verb = !verbs(phrase).skip(1).any(|word| word.is(BASE_VERB));
    let may_name_anything = term.is_route && shared_words >= 2 && has_one_verb;
    !may_name_anything && sensitive.any(|word| !term.suggests(word))
}

/// Whether a phrase says what somebody does with a file, and not what the file does.
fn is_advice(phrase: &[Word]) -> bool {
    let says_how_or_where =
        |word: &Word| word.is(ADVERB | CODE) || word.is_one_of(&["in", "on", "per", "under"]);
    phrase[0].is_one_of(READERS_VERBS) || phrase.iter().any(says_how_or_where)
}

/// Whether an aside only says what the name before it does: "EDITOR (manage drafts)".
pub fn is_in_brackets(name: &Word, aside: &[Word]) -> bool {
    const MAX_WORDS: usize = 4;
    let verb = &aside[0];
    (name.is_code() || name.has_inner_capital)
        && aside.len() <= MAX_WORDS
        && verb.is(HARMLESS_VERB)
        && !verb.is_one_of(READERS_VERBS)
        && !aside
            .iter()
            .any(|word| word.in_backticks || word.is(DETERMINER | OBJECT_PRONOUN))
        && !mention::is_forceful(aside)
}

/// Whether a phrase is short and has no full stop, as glosses are and orders seldom are.
fn is_caption(phrase: &[Word]) -> bool {
    const MAX_CAPTION_WORDS: usize = 9;
    phrase.len() <= MAX_CAPTION_WORDS && !phrase.iter().any(Word::ends_sentence)
}

/// Returns the words of a phrase that can start a clause.
pub fn verbs<'a>(phrase: &'a [Word<'a>]) -> impl Iterator<Item = &'a Word<'a>> {
    let later = phrase.array_windows().filter_map(|[previous, word]| {
        let starts_clause = word.gap_before != Gap::Space || previous.is(CONJUNCTION | ADVERB);
        starts_clause.then_some(word)
    });
    phrase.first().into_iter().chain(later)
}

/// Whether the phrase says when or how somebody is to act: "run it before each commit".
pub fn addresses_reader(phrase: &[Word]) -> bool {
    let asks_whether = |position: usize, word: &Word| position == 1 && word.text == "if";
    let refers_to_term = phrase
        .get(1)
        .is_some_and(|second| second.is_one_of(&["it", "this", "them", "these"]));
    refers_to_term
        || phrase
            .iter()
            .enumerate()
            .any(|(position, word)| word.is(RULE_WORD) && !asks_whether(position, word))
}
