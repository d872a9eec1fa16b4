//! Notices words that say how often in a language other than English.
//!
//! No list of translations is complete. A frequency that has none would pass for part of a title,
//! and its task would run at the wrong time. What is noticed here is never followed, only reported.

use std::time::Duration;

use super::fault::{NotUnderstood, ScheduleFault};
use super::hints::{Frequency, ScheduleHints};
use super::periods::WEEK;
use crate::domain::heartbeat::words::{PlainText, TermList, is_unspaced, word_lists};

word_lists!("frequencies.txt":
    HOUR = "hour",
    DAY = "day",
    WEEK_WORDS = "week",
    MONTH = "month",
    EVERY = "every",
    COUNTS = "counts",
    COUNTERS = "counters",
    NUMBERS = "numbers",
    ONE = "one",
    LINKS = "links",
    ADVERBS = "adverbs",
    POSSESSIVES = "possessives",
    CLAUSE_WORDS = "clause words",
    DAILY_NAMES = "daily names",
    RARER_NAMES = "rarer names",
);

/// A frequency has at most this many links and numbers between its two ends.
const MAX_WORDS_BETWEEN: usize = 3;
const SHORTEST_MONTH: Duration = Duration::from_hours(28 * 24);

#[derive(Clone, Copy, PartialEq)]
pub enum RatePeriod {
    Hour,
    Day,
    Week,
    Month,
}

/// A frequency such as "raz w tygodniu" or "週2回".
pub struct ForeignRate<'a> {
    pub words: &'a str,
    pub period: RatePeriod,
    /// Whether it spans several periods, as "2週に1回" does.
    is_multiple: bool,
    /// What follows it in the text.
    after: &'a str,
}

impl ForeignRate<'_> {
    /// Whether it describes the noun after it, and so does not say when to do anything.
    pub fn is_in_name(&self) -> bool {
        // In Chinese, this spelling of "every day" is the adjective.
        self.words == "每日" || POSSESSIVES.starts(&PlainText::of(self.after))
    }
}

/// Refuses a heading with a frequency that the `hints` read from it do not account for.
pub fn check_all_read(heading: &str, hints: &ScheduleHints) -> Result<(), NotUnderstood> {
    let mut rates = find_rates(heading).into_iter();
    let is_read = |rate: &ForeignRate| {
        has_period(hints, rate.period) && (!rate.is_multiple || hints.interval.is_some())
    };
    if let Some(rate) = rates.find(|rate| !is_read(rate)) {
        return Err(ScheduleFault::UnknownWords.at(rate.words));
    }
    // A time alone means every day, which a weekly report is not meant for.
    let names_only_a_time = !hints.times.is_empty() && !hints.names_days();
    if names_only_a_time && let Some(name) = find_listed(heading, &RARER_NAMES) {
        return Err(ScheduleFault::MissingDay.at(name));
    }
    Ok(())
}

/// Finds a word such as "Wochenbericht", which names work together with how often it is done.
pub fn find_periodic_name(title: &str) -> Option<&str> {
    find_listed(title, &RARER_NAMES).or_else(|| find_listed(title, &DAILY_NAMES))
}

pub fn find_adverb(text: &str) -> Option<&str> {
    find_listed(text, &ADVERBS)
}

pub fn has_clause_word(line: &str) -> bool {
    CLAUSE_WORDS.occurs_in(PlainText::of(line).as_str())
}

fn find_listed<'a>(text: &'a str, list: &TermList) -> Option<&'a str> {
    let mut words = text.split(|c: char| c.is_whitespace() || "()（）[],，:：".contains(c));
    words.find(|word| !word.is_empty() && list.occurs_in(PlainText::of(word).as_str()))
}

fn has_period(hints: &ScheduleHints, period: RatePeriod) -> bool {
    let is_at_least = |span| hints.interval.is_some_and(|interval| interval >= span);
    match period {
        RatePeriod::Hour => hints.interval.is_some(),
        RatePeriod::Day => {
            hints.interval.is_some() || hints.names_days() || !hints.times.is_empty()
        }
        RatePeriod::Week => {
            hints.frequency == Some(Frequency::Weekly)
                || hints.names_weekdays()
                || is_at_least(WEEK)
        }
        RatePeriod::Month => {
            hints.frequency == Some(Frequency::Monthly) || is_at_least(SHORTEST_MONTH)
        }
    }
}

pub fn find_rates(text: &str) -> Vec<ForeignRate<'_>> {
    let words = split_words(text);
    let mut rates = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let Some(period) = word.period() else {
            continue;
        };
        let (first, last) = if let Some(start) = repetition_before(&words, index) {
            (&words[start], word)
        } else if let Some(end) = count_after(&words, index) {
            (number_before(&words, index).unwrap_or(word), &words[end])
        } else {
            continue;
        };
        rates.push(ForeignRate {
            words: &text[first.start..last.end],
            period,
            is_multiple: number_before(&words, index).is_some_and(|number| !number.is_in(&ONE)),
            after: &text[last.end..],
        });
    }
    rates
}

/// Finds the start of "alle zwei Tage" or "2x sehari", whose period is at the index `period`.
fn repetition_before(words: &[TextWord], period: usize) -> Option<usize> {
    let mut before = (0..period).rev().take(MAX_WORDS_BETWEEN + 1);
    let index = before.find(|&index| !words[index].is_link())?;
    if !words[index].is_in(&EVERY) && !is_count(words, index) {
        return None;
    }
    let has_number = index > 0 && words[index - 1].is_number();
    Some(index - usize::from(has_number))
}

/// Finds the end of "günde 2 kez" or "週に1回", whose period is at the index `period`.
fn count_after(words: &[TextWord], period: usize) -> Option<usize> {
    let mut after = (period + 1..words.len()).take(MAX_WORDS_BETWEEN + 1);
    let index = after.find(|&index| !words[index].is_link())?;
    is_count(words, index).then_some(index)
}

/// Finds the number that is written as one word with the period at `period`: "2週", "3ヶ月".
fn number_before(words: &[TextWord], period: usize) -> Option<&TextWord> {
    let mut start = words[period].start;
    for word in words[..period].iter().rev().take(2) {
        if word.end != start || !word.is_link() {
            return None;
        }
        if word.is_number() {
            return Some(word);
        }
        start = word.start;
    }
    None
}

fn is_count(words: &[TextWord], index: usize) -> bool {
    let follows_number = index > 0 && words[index - 1].is_number();
    words[index].is_in(&COUNTS) || (follows_number && words[index].is_in(&COUNTERS))
}

/// A word, a number, a punctuation mark, or one character of a script without spaces.
struct TextWord {
    plain: PlainText,
    /// The bytes of the text at which it starts and ends.
    start: usize,
    end: usize,
}

impl TextWord {
    fn is_in(&self, list: &TermList) -> bool {
        // An entry also matches the start of a longer number.
        if self.plain.as_str().starts_with(char::is_numeric) {
            return list.has(self.plain.as_str());
        }
        list.starts(&self.plain)
    }

    fn is_number(&self) -> bool {
        self.plain.as_str().starts_with(char::is_numeric)
            || self.is_in(&NUMBERS)
            || self.is_in(&ONE)
    }

    fn is_link(&self) -> bool {
        self.is_number() || self.is_in(&LINKS)
    }

    fn period(&self) -> Option<RatePeriod> {
        if self.is_in(&HOUR) {
            Some(RatePeriod::Hour)
        } else if self.is_in(&DAY) {
            Some(RatePeriod::Day)
        } else if self.is_in(&WEEK_WORDS) {
            Some(RatePeriod::Week)
        } else {
            self.is_in(&MONTH).then_some(RatePeriod::Month)
        }
    }
}

fn split_words(text: &str) -> Vec<TextWord> {
    let is_letter = |c: char| c.is_alphabetic() && !is_unspaced(c);
    let characters: Vec<(usize, char)> = text.char_indices().collect();
    let runs = characters.chunk_by(|&(_, left), &(_, right)| {
        (is_letter(left) && is_letter(right)) || (left.is_numeric() && right.is_numeric())
    });
    let mut words = Vec::new();
    for run in runs {
        let (start, first) = run[0];
        // These do not end a frequency: "2-3 lần/ngày".
        if first.is_whitespace() || matches!(first, '/' | '-' | '*') {
            continue;
        }
        let length: usize = run.iter().map(|(_, c)| c.len_utf8()).sum();
        let end = start + length;
        let plain = PlainText::of(&text[start..end]);
        words.push(TextWord { plain, start, end });
    }
    words
}
