//! Looks for words that were not read as part of a schedule, and that may change its meaning.

use std::ops::Range;

use super::fault::{NotUnderstood, ScheduleFault};
use super::hints::ScheduleHints;
use super::periods::{BEAT_WORDS, FREQUENCY_WORDS, PartOfDay, parse_count, parse_unit};
use super::positions::{fits_schedule, is_about_time};
use super::tokenizer::TokenizedText;
use super::tokens::{HeadingToken, MONTH_NAMES, WEEKDAY_NAMES};
use crate::domain::heartbeat::plan::speech::gives_order;
use crate::domain::heartbeat::words::{PlainText, is_unspaced, word_lists};

word_lists!("schedule-words.txt":
    pub FILLERS = "fillers",
    pub BEFORE_A_TOPIC = "before a topic",
    ZONES = "zones",
    EXCEPTIONS = "exceptions",
    LOOSE_TIMES = "loose times",
    NEGATIONS = "negations",
    CONDITIONS = "conditions",
    pub VAGUE_TIMES = "vague times",
    pub DATED_THINGS = "dated things",
);

/// Refuses a text in which a schedule was read, if some other word of it bears on that schedule.
pub fn check_beside_schedule(
    text: &TokenizedText,
    hints: &ScheduleHints,
) -> Result<(), NotUnderstood> {
    check_zones(text)?;
    for index in 1..text.tokens.len() - 1 {
        if let Some(fault) = fault_at(text, hints, index) {
            return Err(fault.at(text.written(text.rest_of_phrase(index))));
        }
    }
    Ok(())
}

pub fn check_zones(text: &TokenizedText) -> Result<(), NotUnderstood> {
    match (1..text.tokens.len() - 1).find(|&index| is_zone(text, index)) {
        Some(index) => Err(ScheduleFault::Zone.at(text.written(text.rest_of_phrase(index)))),
        None => Ok(()),
    }
}

pub fn is_negation(token: &HeadingToken) -> bool {
    NEGATIONS.has(token.word()) || NEGATIONS.occurs_unspaced_in(token.word())
}

/// Finds a clause that says when not to run, such as "not every beat" or "formerly daily".
pub fn negated_time(text: &TokenizedText) -> Option<Range<usize>> {
    const MAX_CLAUSE_TOKENS: usize = 8;
    let tokens = &text.tokens;
    let mut negations = (1..tokens.len()).filter(|&index| is_negation(&tokens[index]));
    negations.find_map(|start| {
        let mut clause = (start + 1..tokens.len())
            .take(MAX_CLAUSE_TOKENS)
            .take_while(|&index| {
                !text.is_written_break(index) && !text.written(start..index + 1).contains(',')
            });
        let time = clause.find(|&index| {
            let next = &tokens[index + 1];
            match tokens[index].word() {
                // These also occur in "all at once" and "each item".
                "once" | "twice" | "per" | "each" | "every" => next.is_one_of(BEAT_WORDS),
                _ => is_about_time(&tokens[index]),
            }
        })?;
        Some(start..time + 1 + usize::from(tokens[time + 1].is_one_of(BEAT_WORDS)))
    })
}

/// Whether the token limits a schedule that stands just before it.
pub fn is_qualifier(token: &HeadingToken) -> bool {
    let word = token.word();
    ZONES.has(word) || EXCEPTIONS.has(word) || CONDITIONS.has(word)
}

fn is_zone(text: &TokenizedText, index: usize) -> bool {
    let tokens = &text.tokens;
    let word = tokens[index].word();
    let follows_time = tokens[..index]
        .iter()
        .rfind(|token| !token.is_break())
        .is_some_and(HeadingToken::is_time);
    // In French, "et" between two days or times is "and".
    if word == "et" && text.written(index..index + 1) == "et" && is_about_time(&tokens[index + 1]) {
        return false;
    }
    // "Berlin" is a zone in "09:00 Berlin", and a topic in "Berlin weather 09:00".
    let is_abbreviation = word.len() <= "aest".len() && word != "asia";
    let is_listed = ZONES.has(word)
        && (is_abbreviation || follows_time || text.written_after(index).starts_with('/'));
    let names_place = follows_time
        && !matches!(word, "" | "local" | "my")
        && tokens[index + 1..]
            .iter()
            .take(2)
            .take_while(|token| !token.is_break())
            .any(|token| token.word() == "time");
    let is_offset = follows_time
        && text
            .written_after(index - 1)
            .trim_start()
            .strip_prefix('+')
            .is_some_and(|offset| offset.starts_with(|c: char| c.is_ascii_digit()));
    is_listed || ZONES.occurs_unspaced_in(word) || names_place || is_offset
}

fn fault_at(text: &TokenizedText, hints: &ScheduleHints, index: usize) -> Option<ScheduleFault> {
    const ORDINAL_WORDS: &[&str] = &["first", "second", "third", "fourth", "last"];
    let tokens = &text.tokens;
    let previous = &tokens[index - 1];
    let token = &tokens[index];
    let next = &tokens[index + 1];
    let word = token.word();
    let follows_schedule = is_about_time(previous)
        || parse_unit(previous.word()).is_some()
        || previous.word() == "only";
    let starts_aside = index > 1 && previous.is_break();
    let is_ordinal = token.is_one_of(ORDINAL_WORDS) || matches!(token, HeadingToken::Ordinal(_));
    let names_month = MONTH_NAMES.contains(&word) && word != "may";
    let is_unreadable = is_misspelt_weekday(word) || is_unknown_script(word);
    let is_stray = hints.stray_numbers.contains(&index) && is_half_read_number(tokens, index);
    let is_condition = CONDITIONS.has(word)
        && (next.is_time() || (follows_schedule || starts_aside) && !is_title_word(word, next));

    let is_spelt_time =
        word == "at" && matches!(next, HeadingToken::Word(_)) && parse_count(next).is_some();

    if is_spelt_time || (token.is_one_of(&["half", "quarter"]) && next.is_one_of(&["past", "to"])) {
        Some(ScheduleFault::Invalid)
    } else if is_ordinal && (next.weekday().is_some() || next.is_one_of(&["weekday", "weekend"])) {
        Some(ScheduleFault::NthWeekday)
    } else if EXCEPTIONS.has(word)
        || EXCEPTIONS.occurs_unspaced_in(word)
        || CONDITIONS.occurs_unspaced_in(word)
        || is_condition
        || names_month
    {
        Some(ScheduleFault::Condition)
    } else if token.is_time() && next.is_break() && is_spaced_range(text, index) {
        Some(ScheduleFault::Range)
    } else if is_stray
        || may_be_unknown_day(text, hints, index)
        || (is_unreadable && !hints.times.is_empty())
    {
        Some(ScheduleFault::UnknownWords)
    } else {
        None
    }
}

/// "Market" limits a schedule in "market hours", and not in "Daily market summary".
fn is_title_word(word: &str, next: &HeadingToken) -> bool {
    matches!(
        word,
        "business" | "working" | "waking" | "market" | "office"
    ) && !next.is_one_of(&["hours", "days"])
}

/// Recognises "09:00 - 17:00", where the dash would otherwise only end a phrase.
fn is_spaced_range(text: &TokenizedText, index: usize) -> bool {
    text.written(index + 1..index + 2) == "-"
        && text
            .tokens
            .get(index + 2)
            .is_some_and(HeadingToken::is_time)
}

/// Recognises the last numbers of "Every 1h 30m" and "Daily 9:00, 17", but not "Daily 3 things".
fn is_half_read_number(tokens: &[HeadingToken], index: usize) -> bool {
    let previous = &tokens[index - 1];
    let next = &tokens[index + 1];
    let follows_schedule = !previous.is_break()
        && previous.word() != "day"
        && index > 1
        && fits_schedule(tokens, index - 1);
    let is_span_before_days =
        parse_unit(next.word()).is_some() && is_about_time(&tokens[index + 2]);
    let is_time_before_time = next.word() == "and" && tokens[index + 2].is_time();
    (follows_schedule && fits_schedule(tokens, index + 1))
        || is_span_before_days
        || is_time_before_time
}

/// Recognises the first word of "(ponedjeljak 09:00)". A bracket with a time holds a schedule, so
/// if that names no days, an unknown word before the time may be one.
fn may_be_unknown_day(text: &TokenizedText, hints: &ScheduleHints, index: usize) -> bool {
    let tokens = &text.tokens;
    let word = tokens[index].word();
    let opening = (0..index)
        .rfind(|&index| tokens[index].is_break())
        .unwrap_or(0);
    text.written(opening..opening + 1) == "("
        && !hints.names_days()
        && hints.parts_of_day.is_empty()
        && !word.is_empty()
        && !word.contains(is_unspaced)
        && !fits_schedule(tokens, index)
        && !gives_order(text.written(text.rest_of_phrase(opening + 1)))
        && tokens[text.rest_of_phrase(index)]
            .iter()
            .any(HeadingToken::is_time)
}

fn is_misspelt_weekday(word: &str) -> bool {
    // Too many shorter words are one edit away from a weekday.
    const MIN_BYTES: usize = 6;
    let is_typo_of = |name: &str| strsim::osa_distance(word, name) == 1 && !word.starts_with(name);
    word.len() >= MIN_BYTES && WEEKDAY_NAMES.into_iter().any(is_typo_of)
}

/// No days are known in such a script, so the word beside a time may well be one.
fn is_unknown_script(word: &str) -> bool {
    let is_known = |c: char| {
        let is_latin = c < '\u{370}' || ('\u{1E00}'..='\u{1EFF}').contains(&c);
        let is_cyrillic_or_arabic = matches!(c, '\u{400}'..='\u{52F}' | '\u{600}'..='\u{6FF}');
        is_latin || is_cyrillic_or_arabic || is_unspaced(c) || c > '\u{2000}'
    };
    !word.chars().all(is_known)
}

/// Refuses a phrase that is about time, but would be mistaken for part of the title. "End of day"
/// would run at every beat, and "End of week 17:00" daily.
pub fn check_vague_phrases(
    text: &TokenizedText,
    hints: &ScheduleHints,
) -> Result<(), NotUnderstood> {
    let has_time = !hints.times.is_empty();
    let names_days = hints.weekdays.contains(&true) || !hints.days_of_month.is_empty();
    for start in 1..text.tokens.len() - 1 {
        let is_meant_as_time = hints.names_days()
            || hints.interval.is_some()
            || !hints.parts_of_day.is_empty()
            || text.tokens[start - 1].is_one_of(&["at", "every"]);
        if VAGUE_TIMES.has(text.tokens[start].word()) && is_meant_as_time && !has_time {
            return Err(ScheduleFault::Relative.at(text.written(start..start + 1)));
        }
        if !text.tokens[start - 1].is_break() {
            continue;
        }
        let phrase = text.rest_of_phrase(start);
        let words = text.tokens[phrase.clone()].iter().map(HeadingToken::word);
        let words: Vec<&str> = words.filter(|word| *word != "the").collect();
        let is_vague = match words[..] {
            ["end" | "start", "of", "day", ..] | ["tonight" | "tomorrow"] => !has_time,
            ["end" | "start", "of", "week" | "quarter" | "year", ..]
            | ["last" | "first", "day", ..] => !names_days,
            ["occasionally" | "sometimes" | "rarely"] => true,
            _ => false,
        };
        if is_vague {
            return Err(ScheduleFault::Relative.at(text.written(phrase)));
        }
    }
    Ok(())
}

/// Finds what may be meant as a schedule in a title that names none: "Send weekly report",
/// "Inbox (4h)".
pub fn find_loose_period(text: &TokenizedText) -> Option<NotUnderstood> {
    let is_loose = |[previous, token, next]: &[HeadingToken; 3]| match token {
        HeadingToken::Number(_) => previous.is_break() && next.is_one_of(&["h", "hours", "hourly"]),
        HeadingToken::Ordinal(_) => previous.word() == "the" && next.is_break(),
        // "6-hour check".
        HeadingToken::Hyphen => {
            matches!(previous, HeadingToken::Number(2.0..24.0)) && next.word() == "hour"
        }
        _ if token.word() == "once" => next.is_break() && !previous.is_one_of(&["at", "than"]),
        _ => {
            let is_period =
                token.is_one_of(FREQUENCY_WORDS) || PartOfDay::parse(token.word()).is_some();
            is_period && *next != HeadingToken::Hyphen && !DATED_THINGS.has(next.word())
        }
    };
    let Some(position) = text.tokens.array_windows().position(is_loose) else {
        let starts = (1..text.tokens.len()).filter(|&index| text.tokens[index - 1].is_break());
        let mut phrases = starts.map(|start| text.written(text.rest_of_phrase(start)));
        let vague = phrases.find(|phrase| LOOSE_TIMES.occurs_in(PlainText::of(phrase).as_str()))?;
        return Some(ScheduleFault::Relative.at(vague));
    };
    let index = 1 + position;
    let start = index - usize::from(text.tokens[index] == HeadingToken::Hyphen);
    Some(ScheduleFault::Topic.at(text.written(text.rest_of_phrase(start))))
}
