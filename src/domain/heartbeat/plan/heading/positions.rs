//! Says from its neighbours whether a token is part of a schedule or of a title.

use super::leftovers::{BEFORE_A_TOPIC, FILLERS, VAGUE_TIMES, is_qualifier};
use super::periods::{BEAT_WORDS, FREQUENCY_WORDS, PartOfDay, parse_count, parse_unit};
use super::tokens::HeadingToken;

#[rustfmt::skip]
const TIME_WORDS: &[&str] = &[
    "every", "each", "per", "once", "twice", "weekday", "weekdays", "workdays", "weekend", "weekends",
    "noon", "midday", "midnight",
];
/// These belong to a schedule only beside something that is about time.
#[rustfmt::skip]
const SUPPORTING_WORDS: &[&str] = &[
    "month", "months", "year", "last", "first", "end", "times", "x", "few", "couple", "other",
];

/// Whether a token is about time wherever it stands.
pub fn is_about_time(token: &HeadingToken) -> bool {
    match token {
        HeadingToken::Word(word) => {
            token.is_one_of(TIME_WORDS)
                || token.is_one_of(FREQUENCY_WORDS)
                || token.weekday().is_some()
                || PartOfDay::parse(word).is_some()
                || VAGUE_TIMES.has(word)
        }
        HeadingToken::Time(_) | HeadingToken::Date(_) | HeadingToken::Malformed => true,
        _ => false,
    }
}

/// Whether a token says nothing by itself, as "at" and a hyphen do.
pub fn is_filler(token: &HeadingToken) -> bool {
    matches!(token, HeadingToken::Hyphen | HeadingToken::Break) || FILLERS.has(token.word())
}

/// Whether the token at `index`, which is not the first, can be part of a schedule.
pub fn fits_schedule(tokens: &[HeadingToken], index: usize) -> bool {
    let token = &tokens[index];
    let follows_every = tokens[index - 1].is_one_of(&["every", "each", "per"]);
    is_about_time(token)
        || is_filler(token)
        || matches!(token, HeadingToken::Ordinal(_))
        || token.is_one_of(SUPPORTING_WORDS)
        || parse_count(token).is_some()
        || parse_unit(token.word()).is_some()
        || (follows_every && token.is_one_of(BEAT_WORDS))
}

/// Whether the bare number at `index` is a time of day: "at 9", "Monday 9", "at 9 and 17", "Mon-Fri 7.45".
pub fn is_time_position(number: f64, tokens: &[HeadingToken], index: usize) -> bool {
    let names_days = |token: &HeadingToken| {
        token.is_one_of(&["daily", "weekday", "weekdays", "weekends", "day"])
            || token.weekday().is_some()
    };
    let previous = &tokens[index - 1];
    // The h of "9h" is not a unit here.
    let next = match &tokens[index + 1] {
        unit if unit.word() == "h" && number < 24.0 => &tokens[index + 2],
        next => next,
    };
    let ends_item =
        next.is_break() || next.word() == "and" || matches!(next, HeadingToken::Number(_));
    let has_minutes = number.fract() != 0.0;
    match &tokens[..index] {
        // "Look at 3 repos" names no time.
        [.., before, at] if at.word() == "at" => {
            before.is_break()
                || is_about_time(before)
                || before.word() == "day"
                || fits_schedule(tokens, index + 1)
                || is_qualifier(next)
        }
        // "Day 3" counts days, and "every day 3" does not.
        [.., before, day] if day.word() == "day" && before.word() != "every" => false,
        [.., days, HeadingToken::Break] if has_minutes => names_days(days) && ends_item,
        [.., at, HeadingToken::Number(_)] if at.word() == "at" => ends_item,
        [.., at, HeadingToken::Number(_), and] if at.word() == "at" => {
            and.word() == "and" && ends_item
        }
        _ => names_days(previous) && (ends_item || has_minutes),
    }
}

/// Whether the token is a time or a day that the task is about: "Prepare for the 10:00 call",
/// "Check Monday board".
pub fn is_topic(tokens: &[HeadingToken], index: usize) -> bool {
    let token = &tokens[index];
    let is_title_word = |index: usize| {
        let word = &tokens[index];
        word.word().starts_with(|c: char| c.is_ascii_alphabetic())
            && !fits_schedule(tokens, index)
            && !is_qualifier(word)
    };
    let names_moment = token.is_time() || token.weekday().is_some_and(|day| day.is_full_name);
    names_moment
        && (BEFORE_A_TOPIC.has(tokens[index - 1].word())
            || (is_title_word(index - 1) && is_title_word(index + 1)))
}

/// Whether a word such as "daily" between these tokens is a schedule. In "Daily-log promotion" and
/// "Check the daily log" it is part of the title.
pub fn is_frequency_position(previous: &HeadingToken, next: &HeadingToken) -> bool {
    if *next == HeadingToken::Hyphen {
        return false;
    }
    let follows_count = previous.is_one_of(&["once", "twice", "times", "x"]);
    let follows_frequency = previous.is_one_of(&["week", "month"]);
    let is_in_schedule = previous.is_time() || follows_count || follows_frequency;
    if previous.is_break() || is_in_schedule || next.is_one_of(&["at", "on"]) {
        return true;
    }
    previous.word() != "the" && (next.is_break() || next.is_time())
}
