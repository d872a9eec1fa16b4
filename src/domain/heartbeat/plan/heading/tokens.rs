//! The words, numbers, times and dates that a schedule is made of.

use jiff::civil::{Date, Time};

pub const DAYS_IN_WEEK: usize = 7;
#[rustfmt::skip]
pub const WEEKDAY_NAMES: [&str; DAYS_IN_WEEK] = [
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
];
#[rustfmt::skip]
pub const MONTH_NAMES: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
];

#[derive(Clone, Debug, PartialEq)]
pub enum HeadingToken {
    /// A word in lower case.
    Word(String),
    Number(f64),
    /// A number such as "1st" or "15th".
    Ordinal(i8),
    Time(Time),
    Date(Date),
    /// Something that looks like a time or a date and is not a valid one, such as "25:00".
    Malformed,
    /// A hyphen with no space before it, as in "Mon-Fri".
    Hyphen,
    /// The end of a phrase: a bracket, a colon or similar, or either end of the heading.
    Break,
}

/// A day of the week, as a heading names it.
pub struct NamedWeekday {
    /// The day, counted from 0 for Monday.
    pub index: usize,
    /// This is false for an abbreviation, which may be another word: "sun", "sat".
    pub is_full_name: bool,
}

impl HeadingToken {
    /// The text of a word. It is empty for every other kind of token.
    pub fn word(&self) -> &str {
        match self {
            Self::Word(word) => word,
            _ => "",
        }
    }

    pub fn is_one_of(&self, words: &[&str]) -> bool {
        words.contains(&self.word())
    }

    pub fn is_break(&self) -> bool {
        matches!(self, Self::Break)
    }

    pub fn is_time(&self) -> bool {
        matches!(self, Self::Time(_))
    }

    /// Reads "Mon", "Monday" or "Mondays".
    pub fn weekday(&self) -> Option<NamedWeekday> {
        // A shorter word keeps its -s, so that "suns" is not a day.
        const MIN_SINGULAR_BYTES: usize = "monday".len();
        let name = match self.word().strip_suffix('s') {
            Some(singular) if singular.len() >= MIN_SINGULAR_BYTES => singular,
            _ => self.word(),
        };
        let index = find_by_prefix(&WEEKDAY_NAMES, name)?;
        Some(NamedWeekday {
            index,
            is_full_name: name == WEEKDAY_NAMES[index],
        })
    }

    /// Reads "Mar" or "March" as 3.
    pub fn month(&self) -> Option<i8> {
        let index = find_by_prefix(&MONTH_NAMES, self.word())?;
        Some(index as i8 + 1)
    }

    pub fn day_of_month(&self) -> Option<i8> {
        match self {
            Self::Number(day @ 1.0..=31.0) => Some(*day as i8),
            Self::Ordinal(day) => Some(*day),
            _ => None,
        }
    }

    pub fn year(&self) -> Option<i16> {
        match self {
            Self::Number(year @ 1970.0..) => Some(*year as i16),
            _ => None,
        }
    }
}

/// Returns the index of the name that `word` spells out or abbreviates.
fn find_by_prefix(names: &[&str], word: &str) -> Option<usize> {
    const MIN_ABBREVIATION_BYTES: usize = 3;
    if word.len() < MIN_ABBREVIATION_BYTES {
        return None;
    }
    names.iter().position(|name| name.starts_with(word))
}

/// Returns the runs of tokens between breaks.
pub fn phrases(tokens: &[HeadingToken]) -> impl Iterator<Item = &[HeadingToken]> {
    tokens.split(HeadingToken::is_break)
}

/// Reads a number as a time of day, where 9.30 is half past nine. The result may be out of range.
pub fn hour_and_minute(number: f64) -> (i8, i8) {
    let hour = number as i8;
    let minute = (number.fract() * 100.0).round() as i8;
    (hour, minute)
}
