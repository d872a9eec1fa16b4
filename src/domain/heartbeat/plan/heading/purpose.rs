//! Reads from a heading what its section is for, such as notes or one-time tasks.

use super::tokens::{self, HeadingToken};

/// A title is about notes if it has one of these, and otherwise only `NOTES_QUALIFIERS`. So
/// "Additional instructions" is, and "Release notes" is not.
#[rustfmt::skip]
const NOTES_WORDS: &[&str] = &[
    "rules", "rule", "guidelines", "guidance", "notes", "note", "instructions", "customization",
    "customisation", "policy", "constraints", "context", "principles", "format", "conventions",
    "tips", "about", "reference", "style", "tone",
];
#[rustfmt::skip]
const NOTES_QUALIFIERS: &[&str] = &[
    "additional", "general", "important", "global", "heartbeat", "response", "reply", "output",
    "ground", "hard", "house", "other", "extra", "and", "safety", "escalation", "alert",
    "notification", "reporting", "this", "file",
];
/// Chinese and Japanese have no spaces, so these count anywhere in a heading.
#[rustfmt::skip]
const CJK_NOTES_WORDS: &[&str] = &[
    "规则", "注意事项", "说明", "的情况", "约束", "禁止", "备注", "ルール",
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
    let tokens = tokens::split(heading);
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
        ["completed" | "done" | "finished" | "archive" | "archived" | "已完成"]
        | ["completed" | "finished", "tasks"] => Some(SectionPurpose::Finished),
        _ if is_notes_title(&title) || has_cjk_notes_word(heading) => Some(SectionPurpose::Notes),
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
    tokens
        .array_windows()
        .any(|[token, next]| match token.word() {
            "onetime" => true,
            "one" => next.is_one_of(&["time", "off", "shot"]),
            // The next word matters, because "once a day" repeats.
            "once" => next.is_break() || next.is_one_of(&["only", "on", "at"]),
            _ => false,
        })
}

fn is_notes_title(title: &[&str]) -> bool {
    match title {
        ["when", "to" | "not", ..]
        | ["how", "to", ..]
        | ["quiet", "hours"]
        | [_, "rules" | "guidelines"] => true,
        _ => {
            let has_notes_word = title.iter().any(|word| NOTES_WORDS.contains(word));
            let has_other_word = title
                .iter()
                .any(|word| !NOTES_WORDS.contains(word) && !NOTES_QUALIFIERS.contains(word));
            has_notes_word && !has_other_word
        }
    }
}

fn has_cjk_notes_word(heading: &str) -> bool {
    CJK_NOTES_WORDS.iter().any(|word| heading.contains(word))
}
