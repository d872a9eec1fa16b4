//! Reads the tokens that start with a digit: numbers, times and dates.

use jiff::civil::Time;

use super::tokens::{HeadingToken, hour_and_minute};

/// Returns the start of `text`, up to the first character that `belongs` refuses.
pub fn leading_run(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    let end = text.find(|c| !belongs(c)).unwrap_or(text.len());
    &text[..end]
}

/// Returns the number, time or date that `text` starts with, and its length in bytes.
pub fn read(text: &str) -> (HeadingToken, usize) {
    if let Some(date) = read_chinese_date(text) {
        return date;
    }
    let iso_date = leading_iso_date(text);
    let digits = iso_date
        .unwrap_or_else(|| leading_run(text, |c| c.is_ascii_digit() || ":./".contains(c)))
        .trim_end_matches([':', '.', '/']);
    let mut length = digits.len();
    if starts_with_h_and_minutes(&text[length..]) {
        length += "h30".len();
    }
    let token = parse_numeric(&text[..length].replace('h', ":"));

    // The T of "2027-03-03T09:30" is not a word.
    if iso_date.is_some()
        && let Some(time) = text[length..].strip_prefix('t')
        && time.starts_with(|c: char| c.is_ascii_digit())
    {
        length += 1;
    }
    (token, length)
}

/// Reads "2027年3月1日". Without its year the date is malformed, as it is in English.
fn read_chinese_date(text: &str) -> Option<(HeadingToken, usize)> {
    let written = leading_run(text, |c| c.is_ascii_digit() || "年月".contains(c));
    let (_, day) = written.split_once('月')?;
    let after = text[written.len()..].strip_prefix(['日', '号'])?;
    let numbers: Vec<_> = written.split(['年', '月']).collect();
    let token = match numbers[..] {
        [year, month, _] => parse_numeric(&format!("{year}-{month:0>2}-{day:0>2}")),
        _ => HeadingToken::Malformed,
    };
    Some((token, text.len() - after.len()))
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
        // In "04.05.2027" the day cannot be told from the month.
        [date] if date.split('.').map(str::len).eq([2, 2, 4]) => HeadingToken::Malformed,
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

pub fn time_token(hour: i8, minute: i8) -> HeadingToken {
    Time::new(hour, minute, 0, 0).map_or(HeadingToken::Malformed, HeadingToken::Time)
}

/// Returns what a suffix such as "pm" or "th" makes of the token before it.
pub fn apply_suffix(token: &HeadingToken, suffix: &str) -> Option<HeadingToken> {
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
        (HeadingToken::Number(number), "oclock") => {
            let (hour, minute) = hour_and_minute(*number);
            Some(time_token(hour, minute))
        }
        (HeadingToken::Time(time), "oclock") => Some(HeadingToken::Time(*time)),
        (HeadingToken::Time(time), "halfpast") => Some(time_token(time.hour(), 30)),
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
