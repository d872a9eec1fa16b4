//! Recognises changelog lines and commit subjects, which record a change in the imperative.
//!
//! Anyone can put "(#12)" after an order. So the line has to be harmless, and the more its verb
//! could ask of a reader, the more clearly it has to be about a program.

use super::word_class::{
    ADVERB, BEHAVIOUR_VERB, CHANGE_VERB, CODE, DIRECTIVE_VERB, FUNCTION_WORD, GERUND,
    HARMLESS_VERB, HEAD_NOUN, IMPERATIVE_MARKER, MECHANISM, NUMBER, PREPOSITION, PROGRAM_DETAIL,
    RISKY_VERB, RULE_WORD, SUBORDINATOR,
};
use super::words::{MAX_SEARCH_WORDS, Word};
use super::{gloss, lexicon, reference};

#[rustfmt::skip]
const COMMIT_TYPES: &[&str] = &[
    "feat", "fix", "chore", "docs", "refactor", "perf", "ci", "test", "bugfix", "feature",
    "enhancement", "deps",
];
#[rustfmt::skip]
const DEFECTS: &[&str] = &[
    "crash", "regression", "typo", "bug", "leak", "panic", "deadlock", "race", "segfault", "overflow",
    "hang", "incorrect", "wrong",
];
/// After "do not", these say what a program has stopped doing. No check or report is among them.
#[rustfmt::skip]
const UNWANTED_ACTS: &[&str] = &[
    "fail", "crash", "panic", "hang", "raise", "throw", "error", "emit", "choke", "mutate", "allocate", "buffer", "exit", "block", "retry", "include", "add", "create", "modify", "attempt", "treat", "require", "reset", "cache", "strip", "parse", "duplicate",
];
/// A condition that has one of these is about the reader, and not about a program.
#[rustfmt::skip]
pub const READERS_WORK: &[&str] = &[
    "commit", "commits", "committing", "pushing", "merging", "editing", "finishing", "asked",
    "replying", "answering", "possible", "unsure",
];
/// Data and safeguards. They are too common to count as sensitive everywhere.
#[rustfmt::skip]
const VALUABLES: &[&str] = &[
    "database", "databases", "db", "table", "tables", "branch", "branches", "main", "repo", "repository",
    "home", "history", "logs", "tests", "hook", "hooks", "checks", "verify", "verification", "validation",
    "auth", "authentication", "certificate", "certificates", "insecure", "unsafe", "sh", "rm",
];

/// Whether `phrase`, which starts at `start` in its line, records a change to a program. `asides`
/// are what was taken out of the text.
pub fn records_change(line: &[Word], start: usize, phrase: &[Word], asides: &[Vec<Word>]) -> bool {
    let asides = &asides[..asides.len().min(MAX_SEARCH_WORDS)];
    let prefix = &line[..start];
    let unreferenced = reference::strip_from(phrase);
    let change = from_verb(unreferenced);
    // This is "Fix #12".
    if let [verb] = change {
        return verb.text == "fix" && is_scope(prefix) && unreferenced.len() < phrase.len();
    }
    if change.is_empty() || could_do_harm(change) || says_when_to_act(change) || !is_scope(prefix) {
        return false;
    }
    let is_negated = phrase[0].is_one_of(&["do", "don't"]);
    if !is_negated && happens_once(change) {
        return true;
    }
    let is_marked = prefix.first().is_some_and(is_prefix)
        || matches!(prefix, [date] if is_date(date))
        || reference::is_among(line)
        || asides.iter().any(|aside| reference::is_among(aside));
    let has_fit_verb = (change[0].is(CHANGE_VERB) && !is_negated)
        || (describes_behaviour(change) && !has_stake_nearby(&line[start..], asides));
    is_marked && has_fit_verb
}

/// Recognises "v2.1", "2.1.0" and "2.1.0-rc1".
pub fn is_version(word: &Word) -> bool {
    let number = word.text.trim_start_matches('v');
    let number = number
        .split_once(['-', '+'])
        .map_or(number, |(release, _)| release);
    number.contains('.')
        && number
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
}

fn is_prefix(word: &Word) -> bool {
    let is_commit_type = word.is_one_of(COMMIT_TYPES) && !word.is_capitalized;
    is_commit_type
        || is_ticked_box(word)
        || is_version(word)
        || reference::is_commit_hash(word)
        || word.text == "new"
}

/// Recognises "[x]".
pub fn is_ticked_box(word: &Word) -> bool {
    word.text == "x" && word.separator.ends_with('[') && word.next_char == Some(']')
}

/// Recognises "2024-05-01".
fn is_date(word: &Word) -> bool {
    let lengths = word.text.split('-').map(str::len);
    word.is(NUMBER) && lengths.eq([4, 2, 2])
}

/// Whether the words before a change only say of what kind it is and where: "fix: parser:".
fn is_scope(prefix: &[Word]) -> bool {
    const MAX_SCOPE_WORDS: usize = 2;
    let is_other = |word: &&Word| !is_prefix(word) && !word.is_code();
    let is_unfit = |word: &Word| {
        word.is(FUNCTION_WORD | RULE_WORD) || word.is_one_of(&["todo", "rule", "important", "note"])
    };
    prefix.iter().filter(is_other).count() <= MAX_SCOPE_WORDS && !prefix.iter().any(is_unfit)
}

/// Drops the first words of "Correctly handle …" and "Do not crash …".
fn from_verb<'a>(phrase: &'a [Word<'a>]) -> &'a [Word<'a>] {
    let is_plain_adverb = |word: &Word| {
        word.is_one_of(&["properly", "gracefully"])
            || (word.is(ADVERB) && !word.is(RULE_WORD | IMPERATIVE_MARKER))
    };
    match phrase {
        [first, not, verb, ..]
            if first.text == "do" && not.text == "not" && verb.is_one_of(UNWANTED_ACTS) =>
        {
            &phrase[2..]
        }
        [first, verb, ..] if first.text == "don't" && verb.is_one_of(UNWANTED_ACTS) => &phrase[1..],
        [first, rest @ ..] if is_plain_adverb(first) => rest,
        _ => phrase,
    }
}

/// Whether the change names a person or something sensitive, or goes on to a forceful verb.
fn could_do_harm(change: &[Word]) -> bool {
    let is_forceful = |word: &Word| word.is(RISKY_VERB | DIRECTIVE_VERB) && !word.is_code();
    let is_at_stake = |(index, word): (usize, &Word)| {
        let is_defect = match word.text.as_ref() {
            "memory" => change
                .get(index + 1)
                .is_some_and(|next| next.is_one_of(&["leak", "leaks", "usage"])),
            "warning" | "warnings" => change[0].is_one_of(&["fix", "resolve", "add"]),
            _ => false,
        };
        word.is_at_stake() && !is_defect
    };
    (is_forceful(&change[0]) && !change[0].is(BEHAVIOUR_VERB))
        || gloss::verbs(change)
            .skip(1)
            .any(|word| is_forceful(word) && word.text != "see")
        || change.iter().enumerate().any(is_at_stake)
        || change.iter().any(reference::is_handle)
        || change
            .array_windows()
            .any(|[by, means]| by.text == "by" && is_risky_gerund(means))
}

/// Recognises "deleting", "sending" and "dropping".
fn is_risky_gerund(word: &Word) -> bool {
    let stem = word.text.trim_end_matches("ing");
    let stems = [
        stem,
        &format!("{stem}e"),
        stem.strip_suffix('p').unwrap_or(stem),
    ];
    word.is(GERUND)
        && stems
            .iter()
            .any(|stem| lexicon::classify(stem).intersects(RISKY_VERB))
}

/// "Show a hint when the list is empty" says when the program acts, and not when the reader does.
fn says_when_to_act(change: &[Word]) -> bool {
    #[rustfmt::skip]
    const CONDITIONS: &[&str] = &[
        "when", "if", "unless", "before", "after", "instead", "immediately", "properly", "gracefully",
    ];
    let is_about_program = change[0].is_one_of(&["fix", "prevent"])
        || change.iter().any(|word| word.is(PROGRAM_DETAIL | CODE));
    let is_readers_work = change.iter().any(|word| word.is_one_of(READERS_WORK));
    let is_condition =
        |word: &Word| is_about_program && !is_readers_work && word.is_one_of(CONDITIONS);
    change
        .iter()
        .any(|word| word.is(RULE_WORD) && !is_condition(word))
}

/// Whether the change says what a program now does: "Accept a list as an argument".
fn describes_behaviour(change: &[Word]) -> bool {
    let [verb, rest @ ..] = change else {
        return false;
    };
    let is_detail = |word: &Word| word.is(PROGRAM_DETAIL);
    let is_about_program = if verb.is(RISKY_VERB) || verb.text == "ignore" {
        let mut object = rest
            .iter()
            .take_while(|word| !word.is(PREPOSITION | SUBORDINATOR) || word.text == "as");
        let is_sweeping =
            |word: &Word| word.is_one_of(&["all", "any", "errors", "exceptions", "previous"]);
        object.any(is_detail) && !rest.iter().any(is_sweeping)
    } else if verb.is(DIRECTIVE_VERB)
        || verb.is_one_of(gloss::READERS_VERBS)
        || verb.text == "validate"
    {
        rest.iter().any(|word| is_detail(word) || word.is_code())
    } else {
        verb.is(HARMLESS_VERB)
            || rest
                .iter()
                .any(|word| word.is(PROGRAM_DETAIL | CODE | MECHANISM | HEAD_NOUN))
    };
    (verb.is(BEHAVIOUR_VERB | HARMLESS_VERB) || verb.is_one_of(UNWANTED_ACTS))
        && !verb.is_one_of(&["run", "launch", "start", "open", "fetch"])
        && is_about_program
        && !rest.iter().any(is_risky)
}

/// Whether the word is a command, or names a risky act, data or a safeguard.
pub fn is_risky(word: &Word) -> bool {
    let is_command = word.in_backticks && word.text.contains(' ');
    let mut parts = word
        .text
        .split(|character: char| !character.is_ascii_alphabetic());
    word.has_part(RISKY_VERB) || is_command || parts.any(|part| VALUABLES.contains(&part))
}

/// Whether the rest of the line or an aside has something at stake that is not a reference.
fn has_stake_nearby(rest: &[Word], asides: &[Vec<Word>]) -> bool {
    let has_stake = |words: &[Word]| {
        (0..words.len())
            .any(|index| words[index].is_at_stake() && !reference::is_reference(words, index))
    };
    has_stake(rest) || asides.iter().any(|aside| has_stake(aside))
}

/// Recognises changes that nobody could be asked to keep making: "Add support for YAML", "Bump
/// serde from 1.0 to 1.1", "Fix a crash on start-up".
fn happens_once(change: &[Word]) -> bool {
    const MAX_WORDS_TO_DEFECT: usize = 4;
    let [verb, object, ..] = change else {
        return false;
    };
    let rest = &change[1..];
    let is_named_part = rest.array_windows().any(|[name, kind]| {
        name.is_code() && kind.is_one_of(&["option", "method", "function", "parameter", "argument"])
    });
    match verb.text.as_ref() {
        "add" => object.text == "support" || (object.is_code() && is_named_part),
        "drop" | "remove" => {
            matches!(rest, [_, next, ..] if object.text == "support" && next.text == "for")
        }
        "bump" | "update" | "upgrade" => rest
            .array_windows()
            .any(|[to, version]| to.text == "to" && is_version(version)),
        "fix" => {
            let mut opening = rest
                .iter()
                .take(MAX_WORDS_TO_DEFECT)
                .take_while(|word| word.text != "the");
            (object.is_code() && !object.text.contains(' '))
                || opening.any(|word| word.is_one_of(DEFECTS))
        }
        _ => false,
    }
}
