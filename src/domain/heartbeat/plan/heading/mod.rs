//! Reads what a heading says about the tasks under it: their schedule, and what they are for.
//!
//! A heading mixes a title with a schedule, as in "Inbox (weekdays 08:00)". It is split into
//! tokens (`tokens`), the tokens that say something about time are collected (`hints`), and those
//! are combined into a schedule (`resolve`). All other words are the title, and are ignored.
//!
//! To run at the wrong time is worse than to report a problem, so a heading that may mean more than
//! this module can express is refused.

mod cron;
mod hints;
mod purpose;
mod resolve;
#[cfg(test)]
mod tests;
mod tokens;

pub use self::purpose::{SectionPurpose, parse_purpose};

use self::hints::ScheduleHints;
use self::tokens::{HeadingToken, WEEKDAY_NAMES};
use super::schedule::Schedule;

/// Words that qualify a schedule in a way that is not supported: exceptions, counts and time zones.
#[rustfmt::skip]
const UNSUPPORTED_QUALIFIERS: &[&str] = &[
    "not", "no", "skip", "without", "next", "except", "excluding", "until", "between", "other",
    "alternate",
    "twice", "thrice", "times", "x",
    "utc", "gmt", "z", "cet", "cest", "eet", "bst", "est", "edt", "cst", "cdt", "mst", "mdt", "pst",
    "pdt", "et", "pt", "ct", "ist", "jst", "aest", "europe", "america", "asia",
];

/// The error for a heading that seems to name a schedule, but not one that can be followed.
pub struct NotUnderstood;

/// Parses the schedule in a heading. Returns `None` if the heading is only a title.
pub fn parse_schedule(heading: &str) -> Result<Option<Schedule>, NotUnderstood> {
    if let Some(expression) = cron::find_expression(heading) {
        return Ok(Some(Schedule::Calendar {
            patterns: vec![cron::parse_pattern(&expression)?],
            is_timed: true,
            is_daily: false,
            description: format!("cron {expression}"),
        }));
    }
    let tokens = tokens::split(heading);
    let hints = ScheduleHints::collect(&tokens)?;
    if tokens::phrases(&tokens).any(|phrase| is_unclear(phrase, &hints)) {
        return Err(NotUnderstood);
    }
    match resolve::to_schedule(&hints)? {
        None => Ok(None),
        Some(Schedule::EveryBeat) => Ok(Some(Schedule::EveryBeat)),
        Some(_) if has_unsupported_qualifier(&tokens) => Err(NotUnderstood),
        Some(schedule) => Ok(Some(schedule)),
    }
}

/// Whether `text` names a schedule that is understood.
pub fn names_schedule(text: &str) -> bool {
    matches!(parse_schedule(text), Ok(Some(_)))
}

/// Whether a phrase is about time, but would be mistaken for part of the title. "End of day" would
/// run at every beat, and "Wednsday 9am" would run daily.
fn is_unclear(phrase: &[HeadingToken], hints: &ScheduleHints) -> bool {
    let words: Vec<&str> = phrase
        .iter()
        .map(HeadingToken::word)
        .filter(|word| *word != "the")
        .collect();
    let has_time = !hints.times.is_empty();
    match words[..] {
        ["end" | "start", "of", "day" | "week" | "month", ..]
        | ["last" | "first", "day", ..]
        | ["tonight" | "tomorrow"] => !has_time,
        _ => has_time && words.iter().any(|word| is_misspelt_weekday(word)),
    }
}

fn is_misspelt_weekday(word: &str) -> bool {
    // Too many shorter words are one edit away from a weekday.
    const MIN_BYTES: usize = 6;
    let is_typo_of = |name: &str| strsim::osa_distance(word, name) == 1 && !word.starts_with(name);
    word.len() >= MIN_BYTES && WEEKDAY_NAMES.into_iter().any(is_typo_of)
}

/// Recognises "not weekends", "9am PST", "first Monday" and the like.
fn has_unsupported_qualifier(tokens: &[HeadingToken]) -> bool {
    const ORDINAL_WORDS: &[&str] = &["first", "second", "third", "fourth", "last"];
    tokens.array_windows().any(|[token, next]| {
        let is_ordinal =
            token.is_one_of(ORDINAL_WORDS) || matches!(token, HeadingToken::Ordinal(_));
        token.is_one_of(UNSUPPORTED_QUALIFIERS) || (is_ordinal && next.weekday().is_some())
    })
}
