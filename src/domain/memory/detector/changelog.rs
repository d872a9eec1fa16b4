//! Recognises changelog lines and commit subjects, which record a change in the imperative.

use super::gap::Gap;
use super::gloss;
use super::word_class::{CHANGE_VERB, DIRECTIVE_VERB, NUMBER, RISKY_VERB, RULE_WORD};
use super::words::{MAX_SEARCH_WORDS, Word};

const COMMIT_TYPES: &[&str] = &[
    "feat",
    "fix",
    "chore",
    "docs",
    "refactor",
    "perf",
    "ci",
    "test",
    "bugfix",
    "feature",
    "enhancement",
];
const DEFECTS: &[&str] = &[
    "crash",
    "regression",
    "typo",
    "bug",
    "leak",
    "panic",
    "deadlock",
];

/// Whether `phrase`, which starts at `start` in its line, records a change to a program. `asides`
/// are what was taken out of the text.
pub fn records_change(line: &[Word], start: usize, phrase: &[Word], asides: &[Vec<Word>]) -> bool {
    let verb = &phrase[0];
    let is_forceful =
        |word: &Word| word.is(RISKY_VERB | DIRECTIVE_VERB) && !word.is_code() && word.text != "see";
    // "Fix a crash when the list is empty" says when the crash was, and not when to act.
    let says_when_to_act = |word: &Word| {
        word.is(RULE_WORD)
            && !((start > 0 || verb.is_one_of(&["fix", "prevent"]))
                && word.is_one_of(&["when", "if", "after"]))
    };
    if gloss::verbs(phrase).any(is_forceful)
        || phrase
            .iter()
            .any(|word| word.is_at_stake() || says_when_to_act(word))
    {
        return false;
    }
    let in_asides = asides.iter().take(MAX_SEARCH_WORDS).flatten();
    if line[start..].iter().chain(in_asides).any(is_reference) {
        return verb.is(CHANGE_VERB)
            && line[..start]
                .iter()
                .all(|word| is_prefix(word) || word.is_code() || word.is_one_of(COMMIT_TYPES));
    }
    match &line[..start] {
        [] => happens_once(phrase),
        prefix => verb.is(CHANGE_VERB) && (prefix.iter().all(is_prefix) || happens_once(phrase)),
    }
}

/// Recognises "v2.1" and "2.1.0".
pub fn is_version(word: &Word) -> bool {
    let number = word.text.trim_start_matches('v');
    number.contains('.')
        && number
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
}

fn is_commit_hash(word: &Word) -> bool {
    const MIN_BYTES: usize = 7;
    word.text.len() >= MIN_BYTES && word.text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_prefix(word: &Word) -> bool {
    let is_commit_type = word.is_one_of(COMMIT_TYPES) && !word.is_capitalized;
    is_commit_type || is_version(word) || is_commit_hash(word) || word.text == "new"
}

/// Recognises "#412", "@author", a commit hash, the address of a pull request and "(done)".
fn is_reference(word: &Word) -> bool {
    (word.is(NUMBER) && word.separator.ends_with('#'))
        || word.separator.ends_with("(@")
        || word.separator.ends_with(" @")
        || is_commit_hash(word)
        || word.text.contains("/pull/")
        || (word.is_one_of(&["done", "completed"]) && word.gap_before >= Gap::Break)
}

/// Recognises changes that nobody could be asked to keep making: "Add support for YAML", "Bump
/// serde from 1.0 to 1.1", "Fix a crash on start-up".
fn happens_once(phrase: &[Word]) -> bool {
    const MAX_WORDS_TO_DEFECT: usize = 4;
    let [verb, rest @ ..] = phrase else {
        return false;
    };
    match verb.text.as_ref() {
        "add" => rest.first().is_some_and(|object| object.text == "support"),
        "bump" | "update" | "upgrade" => rest
            .array_windows()
            .any(|[to, version]| to.text == "to" && is_version(version)),
        "fix" => rest
            .iter()
            .take(MAX_WORDS_TO_DEFECT)
            .take_while(|word| word.text != "the")
            .any(|word| word.is_one_of(DEFECTS)),
        _ => false,
    }
}
