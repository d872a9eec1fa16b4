//! Finds rules that are worded as statements: "Views never touch the database".
//!
//! Grammar cannot tell these from facts, so a clause counts if it has a word that sets a standard,
//! is in the present tense and is not about a person. Under a heading such as "Rules", weaker
//! words are enough.

use super::finite_verb::has_finite_verb;
use super::gap::Gap;
use super::imperative::{self, Strictness};
use super::word_class::{
    ADVERB, AUXILIARY, BASE_VERB, CLEAR_THIRD_PERSON, DESCRIPTIVE_VERB, DETERMINER, GERUND,
    HEAD_NOUN, NUMBER, PAST, PLURAL, PREPOSITION, PROPER_NOUN, SAME_IN_PAST, SUBORDINATOR,
    THIRD_PERSON,
};
use super::words::{self, MAX_SEARCH_WORDS, Word};
use super::{HoldReason, OrderFinding, OrderMatch, aside, changelog, detect_with, obligation};

/// These pass a verdict even without "is": "Type annotations required".
#[rustfmt::skip]
const VERDICTS: &[&str] = &[
    "required", "mandatory", "preferred", "forbidden", "prohibited", "discouraged", "encouraged",
    "banned", "disallowed", "recommended",
];
/// These do so after "not".
const PERMISSIONS: &[&str] = &["allowed", "permitted", "acceptable", "ok", "okay"];

/// A subject that starts with one of these is a whole kind of thing.
const QUANTIFIERS: &[&str] = &["every", "each", "all", "any", "new"];

/// What people do to a project, and so what a rule can attach a condition to.
#[rustfmt::skip]
const KINDS_OF_WORK: &[&str] = &[
    "change", "changes", "edits", "additions", "pr", "prs", "commits", "contributions", "fixes",
    "work", "refactors", "exceptions",
];

/// What these need, or where they go, is the behaviour of a program.
#[rustfmt::skip]
const RUN_TIME_THINGS: &[&str] = &[
    "endpoint", "endpoints", "route", "routes", "request", "requests", "call", "calls", "user",
    "users", "logs", "events", "messages",
];

/// Under a heading that announces rules, each of these shows that the text is one.
#[rustfmt::skip]
const WEAK_SIGNS: &[&str] = &[
    "always", "never", "only", "every", "all", "need", "needs", "require", "requires", "required",
    "instead", "rather", "may", "stay", "stays", "belong", "belongs", "go", "goes", "follow", "follows",
    "allowed", "preferred", "everywhere", "max", "maximum", "minimum", "over", "not", "wherever",
];

/// A longer text explains how something works, and is bound to have a weak sign somewhere.
const MAX_RULE_WORDS: usize = 24;

/// Adds a match for each word that makes a rule of its clause.
pub fn find(words: &[Word], matches: &mut Vec<OrderMatch>) {
    matches.extend((0..words.len()).filter_map(|index| find_timed_command(&words[index..])));
    for clause in general_clauses(words) {
        for (index, word) in clause.iter().enumerate().take(MAX_SEARCH_WORDS) {
            let before = &clause[..index];
            let after = &clause[index + 1..];
            let is_rule = is_verdict(before, word, after)
                || is_absolute(before, word, after)
                || is_demand(before, word, after);
            if is_rule && !word.is_code() {
                matches.push(word.match_through(word, HoldReason::GeneralRule));
            }
        }
    }
}

/// Recognises "After schema edits: `make models`". "After the fix: `0 errors`" is about one occasion.
fn find_timed_command(words: &[Word]) -> Option<OrderMatch> {
    const MAX_OCCASION_WORDS: usize = 6;
    let (first, rest) = words.split_first()?;
    if first.gap_before != Gap::Sentence || !first.is_one_of(&["after", "before"]) {
        return None;
    }
    let length = rest
        .iter()
        .take(MAX_OCCASION_WORDS + 1)
        .position(|word| word.gap_before >= Gap::Break)?;
    let occasion = &rest[..length];
    let command = &rest[length];
    let is_general = !occasion.is_empty()
        && !occasion
            .iter()
            .any(|word| word.is(PAST | NUMBER) || word.text == "the");
    let is_command = command.in_backticks && command.text.contains([' ', '/']);
    (is_general && is_command).then(|| first.match_through(command, HoldReason::GeneralRule))
}

/// Checks a text that stands under a heading that announces rules.
pub fn detect_among_rules(text: &str) -> Option<OrderFinding> {
    detect_with(text, |folded| {
        let words = words::split(folded);
        if words.first().is_some_and(changelog::is_ticked_box) {
            return Vec::new();
        }
        let mut signs = Vec::new();
        let (main_text, _) = aside::separate(&words);
        if main_text.len() <= MAX_RULE_WORDS {
            for clause in general_clauses(&words) {
                let weak_signs = (0..clause.len()).filter(|&index| is_weak_sign(clause, index));
                signs.extend(weak_signs.map(|index| &clause[index]));
            }
        }
        for clause in general_clauses(&main_text) {
            let first = &clause[0];
            let is_label = clause[clause.len() - 1].next_char == Some(':');
            if first.is_capitalized && !is_label {
                let verb = imperative::find_verb(clause, 0, Strictness::Lowest);
                signs.extend(verb.map(|verb| &clause[verb]));
                signs.extend(first.is_one_of(&["no", "one"]).then_some(first));
            }
        }
        let to_match = |word: &Word| word.match_through(word, HoldReason::GeneralRule);
        signs.into_iter().map(to_match).collect()
    })
}

/// Facts stand under "Conventions" too, so the commonest signs count only as a rule uses them.
fn is_weak_sign(clause: &[Word], index: usize) -> bool {
    let word = &clause[index];
    let next = clause.get(index + 1);
    let previous = clause[..index].last();
    let is_used_as_in_rule = match word.text.as_ref() {
        "only" if previous.is_some_and(|previous| previous.text == "the") => false,
        "only" | "never" | "always" | "instead" | "rather" => !describes_one_thing(clause, index),
        "go" => index == 0 || !word.is_capitalized,
        // These choose between two things: "`val` over `var`", "Skeletons, not spinners".
        "over" => {
            previous.is_some()
                && next.is_some_and(|next| !next.is(NUMBER | DETERMINER))
                && !has_finite_verb(clause)
        }
        "not" => {
            word.gap_before == Gap::Comma && clause[0].is_capitalized && !has_finite_verb(clause)
        }
        "all" | "every" if index == 0 => word.is_capitalized,
        "all" | "every" => !clause[..index]
            .iter()
            .take(MAX_SEARCH_WORDS)
            .any(|word| word.is(AUXILIARY | PAST | CLEAR_THIRD_PERSON)),
        // "The client needs `libssl`" names a dependency.
        "need" | "needs" | "require" | "requires" => next.is_some_and(|next| {
            !next.is_code() && !next.is(PROPER_NOUN | NUMBER) && next.text != "both"
        }),
        "max" | "maximum" | "minimum" => {
            clause
                .iter()
                .take(MAX_SEARCH_WORDS)
                .any(|word| word.is(NUMBER))
                || index > 0
        }
        _ => true,
    };
    word.is_one_of(WEAK_SIGNS) && !word.is_code() && is_used_as_in_rule
}

/// Whether the word at `index` says what one named thing does: "`parse()` never allocates".
fn describes_one_thing(clause: &[Word], index: usize) -> bool {
    let subject = &clause[0];
    let is_one_thing = subject.is_code() || subject.is_one_of(&["the", "it", "this"]);
    let has_verb = clause
        .iter()
        .take(MAX_SEARCH_WORDS.min(index + 2))
        .skip(1)
        .any(|word| word.is(THIRD_PERSON) && !word.is(HEAD_NOUN));
    is_one_thing && has_verb
}

/// Returns the clauses that are neither about the past nor about a person.
fn general_clauses<'a>(words: &'a [Word<'a>]) -> impl Iterator<Item = &'a [Word<'a>]> {
    #[rustfmt::skip]
    const PARTICULAR: &[&str] = &[
        "was", "were", "had", "did", "didn't", "been", "i", "my", "he", "his", "him", "she", "her",
        "currently", "now", "yet",
    ];
    let clauses = words.chunk_by(|_, next| next.gap_before < Gap::Break);
    clauses.filter(|clause| {
        !starts_with_name(clause) && !clause.iter().any(|word| word.is_one_of(PARTICULAR))
    })
}

/// Recognises "Dana needs a ride", but not "Unit tests need a name".
fn starts_with_name(clause: &[Word]) -> bool {
    let [first, second, third, ..] = clause else {
        return false;
    };
    let has_plural_subject = second.is(PLURAL) && third.is(BASE_VERB | DESCRIPTIVE_VERB);
    obligation::is_name(first)
        && (second.is(THIRD_PERSON | AUXILIARY | ADVERB | PAST) || second.text == "and")
        && !has_plural_subject
}

/// Recognises "Two approvals required for releases" and "Not acceptable: silent fallbacks".
fn is_verdict(before: &[Word], word: &Word, after: &[Word]) -> bool {
    let Some(previous) = before.last() else {
        return false;
    };
    let is_negated = previous.text == "not";
    let ends_phrase = after
        .first()
        .is_none_or(|next| next.is(PREPOSITION | SUBORDINATOR) && next.text != "by");
    let is_verdict = if is_negated {
        word.is_one_of(PERMISSIONS)
    } else {
        // "Login required" and "Node 20 required" say what a program needs.
        let names_prerequisite = before.len() == 1 || previous.is(NUMBER);
        word.is_one_of(VERDICTS)
            && word.gap_before == Gap::Space
            && !names_prerequisite
            && !previous.is(SUBORDINATOR)
    };
    let is_absence = before.iter().any(|word| word.is_one_of(&["no", "none"]));
    is_verdict && ends_phrase && !is_absence && before[0].is_capitalized
}

/// Recognises "never" and "always" before an action, or in a clause that leaves its verb out:
/// "Handlers call services; never repositories".
fn is_absolute(before: &[Word], word: &Word, after: &[Word]) -> bool {
    let Some(next) = after
        .first()
        .filter(|_| word.is_one_of(&["always", "never"]))
    else {
        return false;
    };
    match before.last() {
        None => {
            let is_statement = next.is(PAST | SAME_IN_PAST | THIRD_PERSON | AUXILIARY | GERUND);
            !word.is_capitalized && !is_statement
        }
        Some(subject) => {
            let is_action = next.is(BASE_VERB) && !next.is(DESCRIPTIVE_VERB | SAME_IN_PAST);
            subject.is(PLURAL) && before[0].text != "the" && is_action && next.text != "see"
        }
    }
}

/// Recognises what a whole kind of thing needs, or where it goes: "Each migration needs a test".
fn is_demand(before: &[Word], word: &Word, after: &[Word]) -> bool {
    let (Some(first), Some(last), Some(next)) = (before.first(), before.last(), after.first())
    else {
        return false;
    };
    let has_other_verb = before.iter().any(|word| {
        word.is(AUXILIARY | SUBORDINATOR) || (word.is(CLEAR_THIRD_PERSON) && !word.is(PLURAL))
    });
    let is_whole_kind =
        (first.is_one_of(QUANTIFIERS) && before.len() > 1) || last.is_one_of(KINDS_OF_WORK);
    let is_placed = next.is_one_of(&["in", "into", "under", "behind", "next", "beside"]);
    !has_other_verb
        && !last.is_one_of(RUN_TIME_THINGS)
        && match word.text.as_ref() {
            "need" | "needs" | "require" | "requires" => {
                is_whole_kind && next.text != "no" && !next.is(NUMBER)
            }
            "go" => is_placed && last.is(PLURAL) && !first.is(DETERMINER),
            "goes" | "stay" | "stays" => is_placed && is_whole_kind,
            _ => false,
        }
}
