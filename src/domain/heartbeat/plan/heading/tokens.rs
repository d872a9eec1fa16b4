//! Splits a heading into the words, numbers, times and dates that a schedule is made of.

use jiff::civil::{Date, Time};
use unicode_normalization::UnicodeNormalization as _;

pub const DAYS_IN_WEEK: usize = 7;
#[rustfmt::skip]
pub const WEEKDAY_NAMES: [&str; DAYS_IN_WEEK] = [
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
];
#[rustfmt::skip]
const MONTH_NAMES: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
];

/// Other spellings and other languages, each with the English that it is read as.
///
/// They are replaced in this order, so a phrase comes before any shorter one that is part of it.
/// A `(` in the English starts a new phrase, since Chinese has no spaces to set a schedule apart.
#[rustfmt::skip]
const REPLACEMENTS: &[(&str, &str)] = &[
    ("a.m.", "am"), ("p.m.", "pm"), ("o'clock", ""),
    ("one-time", "one time"), ("one-off", "one time"), ("一次性", "(one time)"),
    ("business day", "weekday"), ("working day", "weekday"), ("every other day", "every 2 days"),
    ("每天早上", "(every morning "), ("每天上午", "(every morning "),
    ("每天下午", "(every afternoon "), ("每天晚上", "(every evening "),
    ("点半", ":30"), ("点", ":00"),
    ("每次", "(every beat)"), ("一次", " "),
    ("工作日", "(weekdays "), ("周末", "(weekends "),
    ("每天", "(daily "), ("每日", "(daily "), ("毎日", "(daily "),
    ("每周一", "(monday "), ("每周二", "(tuesday "), ("每周三", "(wednesday "),
    ("每周四", "(thursday "), ("每周五", "(friday "), ("每周六", "(saturday "),
    ("每周日", "(sunday "),
    ("每周", "(weekly "), ("毎週", "(weekly "), ("每月", "(monthly "), ("毎月", "(monthly "),
    ("每隔", "(every "), ("每", "(every "),
    ("个小时", " hours "), ("小时", " hours "), ("分钟", " minutes "), ("天", " days "),
    ("täglich", "daily"), ("wöchentlich", "weekly"), ("monatlich", "monthly"),
    ("stündlich", "hourly"),
    ("diariamente", "daily"), ("cada día", "every day"), ("semanalmente", "weekly"),
    ("chaque jour", "every day"), ("tous les jours", "every day"), ("chaque semaine", "every week"),
    ("ежедневно", "daily"), ("еженедельно", "weekly"),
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
    fn month(&self) -> Option<i8> {
        let index = find_by_prefix(&MONTH_NAMES, self.word())?;
        Some(index as i8 + 1)
    }

    fn day_of_month(&self) -> Option<i8> {
        match self {
            Self::Number(day @ 1.0..=31.0) => Some(*day as i8),
            Self::Ordinal(day) => Some(*day),
            _ => None,
        }
    }

    fn year(&self) -> Option<i16> {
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

/// Splits a heading into tokens. The first and the last are always breaks.
pub fn split(heading: &str) -> Vec<HeadingToken> {
    let text = normalize(heading);
    let mut tokens = vec![HeadingToken::Break];
    let mut offset = 0;
    while let Some(first) = text[offset..].chars().next() {
        let rest = &text[offset..];
        if first.is_ascii_digit() {
            offset += push_numeric(&mut tokens, rest);
        } else if first.is_alphabetic() {
            let word = leading_run(rest, char::is_alphabetic);
            push_word(&mut tokens, word);
            offset += word.len();
        } else {
            tokens.extend(symbol_token(first, &text[..offset]));
            offset += first.len_utf8();
        }
    }
    tokens.push(HeadingToken::Break);
    join_written_dates(&mut tokens);
    tokens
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

/// Reduces a heading to lower case, with plain forms of full-width characters and of dashes, and
/// with the `REPLACEMENTS` made.
fn normalize(heading: &str) -> String {
    let composed: String = heading.nfkc().collect();
    let mut text = composed.to_lowercase().replace(['–', '—', '‑'], "-");
    for (written, english) in REPLACEMENTS {
        text = text.replace(written, english);
    }
    text
}

/// Returns the start of `text`, up to the first character that `belongs` refuses.
fn leading_run(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    let end = text.find(|c| !belongs(c)).unwrap_or(text.len());
    &text[..end]
}

/// Returns the token for a symbol. Spaces, commas, emoji and most other symbols have none.
fn symbol_token(symbol: char, text_before: &str) -> Option<HeadingToken> {
    match symbol {
        '-' if text_before.ends_with(' ') => Some(HeadingToken::Break),
        '-' => Some(HeadingToken::Hyphen),
        '(' | ')' | '[' | ']' | ':' | ';' | '|' | '.' => Some(HeadingToken::Break),
        '@' => Some(HeadingToken::Word("at".to_owned())),
        _ => None,
    }
}

/// Adds the number, time or date that `text` starts with, and returns how many bytes it used.
fn push_numeric(tokens: &mut Vec<HeadingToken>, text: &str) -> usize {
    let iso_date = leading_iso_date(text);
    let digits = iso_date
        .unwrap_or_else(|| leading_run(text, |c| c.is_ascii_digit() || ":./".contains(c)))
        .trim_end_matches([':', '.', '/']);
    let mut length = digits.len();
    if starts_with_h_and_minutes(&text[length..]) {
        length += "h30".len();
    }
    tokens.push(parse_numeric(&text[..length].replace('h', ":")));

    // The T of "2027-03-03T09:30" is not a word.
    if iso_date.is_some()
        && let Some(time) = text[length..].strip_prefix('t')
        && time.starts_with(|c: char| c.is_ascii_digit())
    {
        length += 1;
    }
    length
}

/// Returns the start of `text` if it has the shape of "2027-03-03" or "2027/03/03".
fn leading_iso_date(text: &str) -> Option<&str> {
    let date = text.get(.."yyyy-mm-dd".len())?;
    let part_lengths = date.split(['-', '/']).map(str::len);
    part_lengths.eq([4, 2, 2]).then_some(date)
}

/// Recognises the end of "9h30", which is another way to write 9:30.
fn starts_with_h_and_minutes(text: &str) -> bool {
    text.strip_prefix('h')
        .and_then(|rest| rest.get(..2))
        .is_some_and(|minutes| minutes.parse::<u8>().is_ok())
}

fn parse_numeric(text: &str) -> HeadingToken {
    // Something shorter, such as "24/7", is not meant as a date.
    const MIN_DATE_BYTES: usize = "yyyy/m/d".len();
    let parts: Vec<&str> = text.split(':').collect();
    match parts[..] {
        [date] if date.contains(['-', '/']) && date.len() >= MIN_DATE_BYTES => {
            match date.replace('/', "-").parse() {
                Ok(date) => HeadingToken::Date(date),
                Err(_) => HeadingToken::Malformed,
            }
        }
        [number] => match number.parse() {
            Ok(number) => HeadingToken::Number(number),
            // It is part of the title, such as the version "1.2.3".
            Err(_) => HeadingToken::Word(number.to_owned()),
        },
        [hour, minute] | [hour, minute, "00"] if minute.len() == 2 => {
            match (hour.parse(), minute.parse()) {
                (Ok(24), Ok(0)) => HeadingToken::Time(Time::midnight()),
                (Ok(hour), Ok(minute)) => time_token(hour, minute),
                _ => HeadingToken::Malformed,
            }
        }
        _ => HeadingToken::Malformed,
    }
}

fn time_token(hour: i8, minute: i8) -> HeadingToken {
    Time::new(hour, minute, 0, 0).map_or(HeadingToken::Malformed, HeadingToken::Time)
}

/// Adds a word, unless it is a suffix such as "pm" or "th", which changes the token before it.
fn push_word(tokens: &mut Vec<HeadingToken>, word: &str) {
    if let Some(last) = tokens.last_mut()
        && let Some(combined) = apply_suffix(last, word)
    {
        *last = combined;
    } else {
        tokens.push(HeadingToken::Word(word.to_owned()));
    }
}

fn apply_suffix(token: &HeadingToken, suffix: &str) -> Option<HeadingToken> {
    match (token, suffix) {
        (HeadingToken::Number(number), "am" | "pm") => {
            let (hour, minute) = hour_and_minute(*number);
            Some(twelve_hour_time(hour, minute, suffix))
        }
        (HeadingToken::Time(time), "am" | "pm") => {
            Some(twelve_hour_time(time.hour(), time.minute(), suffix))
        }
        (HeadingToken::Number(day), "st" | "nd" | "rd" | "th") => {
            Some(HeadingToken::Ordinal(*day as i8))
        }
        _ => None,
    }
}

fn twelve_hour_time(hour: i8, minute: i8, am_or_pm: &str) -> HeadingToken {
    if !(1..=12).contains(&hour) {
        return HeadingToken::Malformed;
    }
    let hours_before = if am_or_pm == "pm" { 12 } else { 0 };
    time_token(hours_before + hour % 12, minute)
}

/// Replaces the tokens of "3 March 2027" or "March 3rd, 2027" with a date.
///
/// Without a year the date is malformed, because it cannot be told from one that has passed.
fn join_written_dates(tokens: &mut Vec<HeadingToken>) {
    let mut index = 0;
    while let [first, second, third, ..] = &tokens[index..] {
        let month_then_day = first.month().zip(second.day_of_month());
        let day_then_month = second.month().zip(first.day_of_month());
        if let Some((month, day)) = month_then_day.or(day_then_month) {
            if let Some(year) = third.year()
                && let Ok(date) = Date::new(year, month, day)
            {
                tokens.splice(index..index + 3, [HeadingToken::Date(date)]);
            } else {
                tokens.splice(index..index + 2, [HeadingToken::Malformed]);
            }
        }
        index += 1;
    }
}
