//! Reads from a heading what its section is for, such as notes or one-time tasks.

use super::leftovers::is_negation;
use super::periods::FREQUENCY_WORDS;
use super::tokenizer::TokenizedText;
use super::tokens::{self, HeadingToken};
use crate::domain::heartbeat::words::word_lists;

word_lists!("sections.txt":
    NOTES_WORDS = "notes",
    NOTES_QUALIFIERS = "notes qualifiers",
    NOTES_ANYWHERE = "notes anywhere",
);

/// With any other word before it, "once" may be about a part of the task.
#[rustfmt::skip]
const BEFORE_ONCE: &[&str] = &[
    "run", "runs", "do", "execute", "only", "just", "exactly", "this", "these", "it", "tasks", "to",
];

/// What a section is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SectionPurpose {
    /// Tasks that repeat. This is the default, so it matters only inside a section of another kind.
    Recurring,
    /// Tasks that run once, and are then ticked off.
    OneTime,
    /// Rules and notes, which are sent along with every prose task.
    Notes,
    /// A record of what is done. Its prose is ignored.
    Finished,
    /// Nothing in the section or its subsections runs.
    Disabled,
}

/// Returns the purpose that a heading names, or `None` if it is only a title or a schedule.
pub fn parse_purpose(heading: &str) -> Option<SectionPurpose> {
    let tokens = TokenizedText::new(heading).tokens;
    let is_struck_through = heading.starts_with("~~");
    if is_struck_through || tokens::phrases(&tokens).any(says_disabled) {
        return Some(SectionPurpose::Disabled);
    }
    if says_one_time(&tokens) {
        return Some(SectionPurpose::OneTime);
    }
    let title = title_words(&tokens);
    match title[..] {
        ["recurring" | "periodic", ..] => Some(SectionPurpose::Recurring),
        ["completed" | "done" | "finished" | "archive" | "archived"]
        | ["completed" | "finished", "tasks"] => Some(SectionPurpose::Finished),
        [word] if word.starts_with("已完成") => Some(SectionPurpose::Finished),
        _ if is_notes_title(&title) || NOTES_ANYWHERE.occurs_in(heading) => {
            Some(SectionPurpose::Notes)
        }
        _ => None,
    }
}

/// Returns the words of the first phrase that has any, which skips the number in "2. Rules".
fn title_words(tokens: &[HeadingToken]) -> Vec<&str> {
    for phrase in tokens::phrases(tokens) {
        let words: Vec<&str> = phrase
            .iter()
            .map(HeadingToken::word)
            .filter(|word| !word.is_empty())
            .collect();
        if !words.is_empty() {
            return words;
        }
    }
    Vec::new()
}

/// Recognises a whole phrase such as "(paused)" or "Disabled tasks".
fn says_disabled(phrase: &[HeadingToken]) -> bool {
    match phrase {
        [only] => only.is_one_of(&["disabled", "paused", "off", "inactive", "已禁用", "暂停"]),
        [first, second] => {
            first.is_one_of(&["disabled", "paused", "inactive"])
                && second.is_one_of(&["tasks", "checks"])
        }
        _ => false,
    }
}

fn says_one_time(tokens: &[HeadingToken]) -> bool {
    // In "Daily (once)" and "Every beat (alert once)", the task still repeats.
    let repeats = tokens
        .iter()
        .any(|token| token.is_one_of(&["every", "each"]) || token.is_one_of(FREQUENCY_WORDS));
    let starts_rate =
        |token: &HeadingToken| token.is_one_of(&["a", "per", "each", "every", "daily", "weekly"]);
    tokens::phrases(tokens).any(|phrase| {
        let affirmed = phrase
            .iter()
            .take_while(|token| !is_negation(token))
            .count();
        (0..affirmed).any(|index| {
            let (before, rest) = phrase.split_at(index);
            match rest {
                [word, ..] if word.word() == "onetime" => true,
                [one, time, after @ ..] if one.word() == "one" => {
                    time.is_one_of(&["time", "off", "shot"])
                        && !after.first().is_some_and(starts_rate)
                        && !before
                            .last()
                            .is_some_and(|word| word.is_one_of(&["at", "than"]))
                }
                // The words around it matter: "once a day" repeats, and "all at once" is no time.
                [once, after @ ..] if once.word() == "once" && !repeats => {
                    before
                        .iter()
                        .all(|word| word.is_one_of(BEFORE_ONCE) || word.word().is_empty())
                        && after
                            .first()
                            .is_none_or(|next| next.is_one_of(&["only", "on", "at"]))
                }
                _ => false,
            }
        })
    })
}

/// "Additional instructions" is about notes, and "Release notes" is not.
fn is_notes_title(title: &[&str]) -> bool {
    match title {
        ["when", "to" | "not", ..]
        | ["how", "to", ..]
        | ["quiet", "hours"]
        | [_, "rules" | "guidelines"] => true,
        _ => {
            let has_notes_word = title.iter().any(|word| NOTES_WORDS.has(word));
            let has_other_word = title
                .iter()
                .any(|word| !NOTES_WORDS.has(word) && !NOTES_QUALIFIERS.has(word));
            has_notes_word && !has_other_word
        }
    }
}
