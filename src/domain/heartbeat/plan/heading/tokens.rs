//! A heading as the words, numbers, times and days that a schedule is made of.

use jiff::civil::{Date, Time};
use unicode_normalization::UnicodeNormalization as _;

pub const DAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Read as their English, in this order.
#[rustfmt::skip]
const RESPELT: &[(&str, &str)] = &[
    ("a.m.", "am"), ("p.m.", "pm"), ("o'clock", ""), ("one-time", "one time"), ("one-off", "one time"), ("一次性", "(one time)"),
    ("business day", "weekday"), ("working day", "weekday"), ("every other day", "every 2 days"), ("每天早上", "(every morning "),
    ("每天上午", "(every morning "), ("每天下午", "(every afternoon "), ("每天晚上", "(every evening "), ("点半", ":30"), ("点", ":00"),
    ("每次", "(every beat)"), ("一次", " "), ("工作日", "(weekdays "), ("周末", "(weekends "), ("每天", "(daily "), ("每日", "(daily "),
    ("毎日", "(daily "), ("每周一", "(monday "), ("每周二", "(tuesday "), ("每周三", "(wednesday "), ("每周四", "(thursday "),
    ("每周五", "(friday "), ("每周六", "(saturday "), ("每周日", "(sunday "), ("每周", "(weekly "), ("毎週", "(weekly "),
    ("每月", "(monthly "), ("毎月", "(monthly "), ("每隔", "(every "), ("每", "(every "), ("个小时", " hours "), ("小时", " hours "),
    ("分钟", " minutes "), ("天", " days "), ("täglich", "daily"), ("wöchentlich", "weekly"), ("monatlich", "monthly"),
    ("stündlich", "hourly"), ("diariamente", "daily"), ("cada día", "every day"), ("semanalmente", "weekly"),
    ("chaque jour", "every day"), ("tous les jours", "every day"), ("chaque semaine", "every week"), ("ежедневно", "daily"),
    ("еженедельно", "weekly"),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Word(String),
    Number(f64),
    /// 1st, 15th.
    Ordinal(i8),
    Time(Time),
    Date(Date),
    /// Shaped like a time or a date, and not one.
    Malformed,
    Dash,
    /// A bracket, colon or the like, and either end of the heading.
    Break,
}

impl Token {
    pub fn word(&self) -> &str {
        if let Self::Word(word) = self {
            word
        } else {
            ""
        }
    }

    /// From 0 for Monday, and whether it is written out: `sun` and `sat` are words too.
    pub fn weekday(&self) -> Option<(usize, bool)> {
        let word = self
            .word()
            .strip_suffix('s')
            .filter(|word| word.len() > 5)
            .unwrap_or(self.word());
        let day = DAYS
            .iter()
            .position(|day| word.len() >= 3 && day.starts_with(word))?;
        Some((day, word == DAYS[day]))
    }

    fn day_of_month(&self) -> Option<i8> {
        match self {
            Self::Number(day @ 1.0..=31.0) => Some(*day as i8),
            Self::Ordinal(day) => Some(*day),
            _ => None,
        }
    }

    fn month(&self) -> Option<i8> {
        MONTHS
            .iter()
            .position(|month| self.word().len() >= 3 && month.starts_with(self.word()))
            .map(|at| at as i8 + 1)
    }
}

pub fn split(heading: &str) -> Vec<Token> {
    let plain = heading
        .nfkc()
        .collect::<String>()
        .to_lowercase()
        .replace(['–', '—', '‑'], "-");
    let plain = RESPELT
        .iter()
        .fold(plain, |text, (written, read)| text.replace(written, read));
    let (mut tokens, mut rest) = (vec![Token::Break], plain.as_str());
    while let Some(first) = rest.chars().next() {
        let run = |inside: &dyn Fn(char) -> bool| rest.find(|c| !inside(c)).unwrap_or(rest.len());
        let mut length = first.len_utf8();
        if first.is_ascii_digit() {
            let is_date = rest
                .get(..10)
                .is_some_and(|start| start.split(['-', '/']).map(str::len).eq([4, 2, 2]));
            length = if is_date {
                10
            } else {
                run(&|c| c.is_ascii_digit() || ":./".contains(c))
            };
            length = rest[..length].trim_end_matches([':', '.', '/']).len();
            // 9h30.
            let minutes = rest[length..]
                .strip_prefix('h')
                .and_then(|after| after.get(..2))
                .filter(|two| two.parse::<u8>().is_ok());
            length += minutes.map_or(0, |_| 3);
            tokens.push(figure(&rest[..length].replace('h', ":")));
            length += usize::from(
                is_date
                    && rest[length..]
                        .strip_prefix('t')
                        .is_some_and(starts_with_digit),
            );
        } else if first.is_alphabetic() {
            length = run(&char::is_alphabetic);
            push_word(&mut tokens, &rest[..length]);
        } else if first == '-' {
            let is_spaced = plain[..plain.len() - rest.len()].ends_with(' ');
            tokens.push(if is_spaced { Token::Break } else { Token::Dash });
        } else if "()[]:;|.".contains(first) {
            tokens.push(Token::Break);
        } else if first == '@' {
            tokens.push(Token::Word("at".to_owned()));
        }
        rest = &rest[length..];
    }
    tokens.push(Token::Break);
    with_written_dates(tokens)
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn figure(text: &str) -> Token {
    let token = match text.split(':').collect::<Vec<_>>()[..] {
        [date] if date.contains(['-', '/']) && date.len() >= 8 => {
            date.replace('/', "-").parse().ok().map(Token::Date)
        }
        [number] => Some(
            number
                .parse()
                .map_or(Token::Word(number.to_owned()), Token::Number),
        ),
        [hour, minute] | [hour, minute, "00"] if minute.len() == 2 => {
            let time = hour
                .parse()
                .ok()
                .zip(minute.parse().ok())
                .map(|time| if time == (24, 0) { (0, 0) } else { time });
            time.and_then(|(hour, minute)| Time::new(hour, minute, 0, 0).ok())
                .map(Token::Time)
        }
        _ => None,
    };
    token.unwrap_or(Token::Malformed)
}

/// A suffix joins the figure before it.
fn push_word(tokens: &mut Vec<Token>, word: &str) {
    let twelve_hour = |hour: i8, minute| {
        let time = Time::new(hour % 12 + if word == "pm" { 12 } else { 0 }, minute, 0, 0);
        time.ok()
            .filter(|_| (1..=12).contains(&hour))
            .map_or(Token::Malformed, Token::Time)
    };
    let joined = match (tokens.last(), word) {
        // "9.30am" is half past.
        (Some(Token::Number(hour)), "am" | "pm") => {
            twelve_hour(*hour as i8, (hour.fract() * 100.0).round() as i8)
        }
        (Some(Token::Time(time)), "am" | "pm") => twelve_hour(time.hour(), time.minute()),
        (Some(Token::Number(day)), "st" | "nd" | "rd" | "th") => Token::Ordinal(*day as i8),
        _ => return tokens.push(Token::Word(word.to_owned())),
    };
    tokens.pop();
    tokens.push(joined);
}

/// "3 March 2027" and "March 3rd, 2027". Without a year it cannot be told from a day that has passed.
fn with_written_dates(mut tokens: Vec<Token>) -> Vec<Token> {
    for at in 0..tokens.len() {
        let Some([first, second, third]) = tokens.get(at..at + 3) else {
            break;
        };
        let Some((month, day)) = first
            .month()
            .zip(second.day_of_month())
            .or(second.month().zip(first.day_of_month()))
        else {
            continue;
        };
        let date = if let Token::Number(year @ 1970.0..) = third {
            Date::new(*year as i16, month, day).ok()
        } else {
            None
        };
        tokens.splice(
            at..at + if date.is_some() { 3 } else { 2 },
            [date.map_or(Token::Malformed, Token::Date)],
        );
    }
    tokens
}
