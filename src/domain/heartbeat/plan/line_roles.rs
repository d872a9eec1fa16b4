//! Says what part a line plays in its section, as far as its form and its first words tell.

use super::lines::{Checkbox, PlanLine};
use super::speech::{
    before_denial, denies_or_describes, has_unspaced_order, is_prohibition, is_quotation,
    starts_with_order, tells_of_past,
};
use crate::domain::heartbeat::QUIET_REPLY;
use crate::domain::heartbeat::words::{PlainText, is_unspaced, word_lists};

word_lists!("evidence.txt":
    DOING = "doing",
    TELLING = "telling",
    MANNER = "manner",
    pub CONDITIONALS = "conditionals",
    ASIDES = "asides",
    OBJECTS = "objects",
    NOT_VERBS = "not verbs",
    LEAD_INS = "lead-ins",
    QUESTIONS = "questions",
    MEASURES = "measures",
    STATES = "states",
    STATING = "stating",
    PAST_VERBS = "past verbs",
);

/// With more words than this before it, a colon follows a clause and not a label.
const MAX_LABEL_WORDS: usize = 5;
const MIN_NEWS_WORDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineRole {
    /// An open checkbox, an order, or a question to check.
    Request,
    /// "If the disk is full, delete the cache", or a command in backticks.
    PossibleRequest,
    /// "If it is urgent, tell me".
    Reaction,
    /// "Never shout", "Keep it short".
    Manner,
    /// "The pump is new", "Model: small".
    Statement,
    /// A long sentence about the past.
    News,
    /// "Unread mail", or any line in a language that is not listed.
    Unknown,
}

pub fn role_of(line: &PlanLine) -> LineRole {
    if line.checkbox() == Some(Checkbox::Open) {
        return LineRole::Request;
    }
    let text = line.body();
    let (label, value) = split_label(text);
    let plain = PlainText::without_numbering(text);
    let plain_value = PlainText::of(value);
    let opens = |test: fn(&PlainText) -> bool| test(&plain) || test(&plain_value);
    let is_setting = label.is_some() && value.starts_with(|c: char| c.is_ascii_digit());

    if is_prohibition(text) || is_prohibition(value) || ASIDES.starts(&plain) {
        LineRole::Manner
    } else if tells_of_past(text) || is_setting || is_only_quotation(text) {
        statement_or_news(&plain)
    } else if opens(|words| CONDITIONALS.starts(words)) {
        role_of_conditional(text)
    } else if opens(|words| TELLING.starts(words)) && is_about_telling(text, &plain) {
        LineRole::Reaction
    } else if is_question(text, &plain) || has_request(label, value) {
        LineRole::Request
    } else if opens(|words| MANNER.starts(words))
        || text.contains(QUIET_REPLY)
        || denies_or_describes(&plain)
    {
        LineRole::Manner
    } else if starts_with_unlisted_verb(&plain_value) {
        LineRole::Request
    } else if is_command(value) {
        LineRole::PossibleRequest
    } else if is_statement(label, &plain_value) || is_news(&plain) {
        statement_or_news(&plain)
    } else {
        LineRole::Unknown
    }
}

/// Splits "**Label:** value". A line without a label is all value.
/// A colon inside a bracket does not end a label.
fn split_label(text: &str) -> (Option<&str>, &str) {
    let is_label = |label: &str| {
        label.split_whitespace().count() <= MAX_LABEL_WORDS
            && !label.contains('`')
            && label.matches(['(', '（']).count() == label.matches([')', '）']).count()
            && !label.ends_with(|c: char| c.is_ascii_digit())
    };
    match text.split_once([':', '：']) {
        Some((label, value)) if is_label(label) && !value.starts_with("//") => {
            let value = value.trim_start_matches(['*', ' ']);
            if value.is_empty() {
                (None, text)
            } else {
                (Some(label), value)
            }
        }
        _ => (None, text),
    }
}

fn is_only_quotation(text: &str) -> bool {
    is_quotation(text) && text.ends_with(['"', '”', '»', '」'])
}

pub fn clauses(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ':', ';', '→', '—', '–', '，', '：', '；', '。'])
        .flat_map(|clause| clause.split(". "))
        .flat_map(|clause| clause.split(" - "))
        .flat_map(|clause| clause.split("->"))
}

/// Whether a clause asks for something other than to report.
pub fn is_work_request(clause: &str) -> bool {
    is_request(clause) && !TELLING.starts(&without_lead_in(clause))
}

fn role_of_conditional(text: &str) -> LineRole {
    if clauses(text).skip(1).any(is_work_request) {
        LineRole::PossibleRequest
    } else {
        LineRole::Reaction
    }
}

/// "Send me the weather" is work. "Tell me only if it is urgent" says how to report on work.
fn is_about_telling(text: &str, plain: &PlainText) -> bool {
    CONDITIONALS.occurs_in(plain.as_str()) || text.contains(QUIET_REPLY)
}

fn is_question(text: &str, plain: &PlainText) -> bool {
    let outside_code = text.split(['`', '"']).step_by(2);
    let mut words = outside_code.flat_map(str::split_whitespace);
    words.any(|word| word.trim_end_matches(['*', ')']).ends_with('?') || word.contains('？'))
        || QUESTIONS.starts(plain)
        || QUESTIONS.occurs_unspaced_in(before_denial(plain.as_str()))
}

fn has_request(label: Option<&str>, value: &str) -> bool {
    // A label of one word, such as "Sync:", is a noun.
    let is_phrase = |label: &str| {
        PlainText::without_numbering(label).as_str().contains(' ') || label.contains(is_unspaced)
    };
    label.is_some_and(|label| is_phrase(label) && is_request(label))
        || clauses(value).take(1).any(is_request)
        || clauses(value)
            .skip(1)
            .any(|clause| is_phrase(clause) && is_request(clause))
}

fn is_request(clause: &str) -> bool {
    let words = without_lead_in(clause);
    let mut later_words = words.as_str().split(' ').skip(1);
    // In "Search is slow", the first word is a noun.
    let is_subject = later_words.next().is_some_and(|word| STATING.has(word));
    let has_verb =
        starts_with_order(&words) || DOING.starts(&words) || has_unspaced_order(&words, &DOING);
    has_verb
        && !is_subject
        && !names_measure(&words)
        && !is_prohibition(clause)
        && !tells_of_past(clause)
}

/// Recognises "缓存更新频率", where the verb is part of the name of a measure.
fn names_measure(words: &PlainText) -> bool {
    let text = words.as_str();
    let mut offsets = text.rmatch_indices(is_unspaced).map(|(offset, _)| offset);
    let Some(start) = offsets.find(|&offset| MEASURES.has(&text[offset..])) else {
        return false;
    };
    let name = PlainText::of(&text[..start]);
    DOING.ends(&name) && !DOING.starts(&name) && !starts_with_order(&name)
}

/// Whether a line asks for something from its first clause on, and under no condition.
pub fn is_plain_request(line: &str) -> bool {
    let (_, value) = split_label(line);
    clauses(value).take(1).any(is_request) && !CONDITIONALS.occurs_in(PlainText::of(line).as_str())
}

/// Whether some words open with a verb of doing, listed or not.
pub fn opens_with_verb(words: &str) -> bool {
    is_request(words) || starts_with_unlisted_verb(&PlainText::of(words))
}

/// No list has all verbs, but in English an order shows by the word after its verb.
fn starts_with_unlisted_verb(words: &PlainText) -> bool {
    let mut words = words.as_str().split(' ');
    let first = words.next().unwrap_or_default();
    let is_inflected = first.ends_with("ing")
        || first.ends_with("ed")
        || (first.ends_with('s') && !first.ends_with("ss"));
    let is_other_word = NOT_VERBS.has(first) || STATING.has(first) || PAST_VERBS.has(first);
    words.next().is_some_and(|second| OBJECTS.has(second))
        && first.chars().all(|c| c.is_ascii_alphabetic())
        && !is_inflected
        && !is_other_word
}

/// Takes off words such as "please" and "then".
fn without_lead_in(clause: &str) -> PlainText {
    let words = PlainText::without_numbering(clause);
    LEAD_INS
        .strip_from(words.as_str())
        .map(PlainText::of)
        .unwrap_or(words)
}

/// A path in backticks has no space, and a command with its arguments has.
fn is_command(value: &str) -> bool {
    let code = value
        .strip_prefix('`')
        .and_then(|rest| rest.split('`').next());
    code.is_some_and(|code| code.contains(' ') || code.ends_with(".sh"))
}

fn is_statement(label: Option<&str>, value: &PlainText) -> bool {
    let is_state = label.is_some() && STATES.has(value.as_str());
    is_state || STATING.occurs_in(value.as_str())
}

fn is_news(plain: &PlainText) -> bool {
    let mut words = plain.as_str().split(' ');
    let is_past =
        |word: &str| PAST_VERBS.has(word) || (word.ends_with("ed") && !word.ends_with("eed"));
    words.clone().count() >= MIN_NEWS_WORDS && words.any(is_past)
}

fn statement_or_news(plain: &PlainText) -> LineRole {
    if is_news(plain) {
        LineRole::News
    } else {
        LineRole::Statement
    }
}
