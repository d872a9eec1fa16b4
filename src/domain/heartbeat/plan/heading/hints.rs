//! Collects everything that the tokens of a heading say about time, without yet combining it.

use std::ops::Range;
use std::time::Duration;

use jiff::civil::{Date, Time, time};

use super::NotUnderstood;
use super::tokens::{DAYS_IN_WEEK, HeadingToken, hour_and_minute};

const DAY: Duration = Duration::from_hours(24);
pub const WEEK: Duration = Duration::from_hours(7 * 24);
const MAX_INTERVAL: Duration = Duration::from_hours(366 * 24);

/// The indices of Monday to Friday in `ScheduleHints::weekdays`, and of Saturday and Sunday.
const WORKING_DAYS: Range<usize> = 0..5;
const WEEKEND: Range<usize> = 5..7;

/// After "every", each of these means a beat of the scheduler.
#[rustfmt::skip]
const BEAT_WORDS: &[&str] = &[
    "beat", "beats", "heartbeat", "heartbeats", "check", "tick", "time", "run", "poll", "cycle",
    "pulse", "wake", "wakeup",
];

/// This includes frequencies that are not supported, so that they are refused and not ignored.
#[rustfmt::skip]
const FREQUENCY_WORDS: &[&str] = &[
    "hourly", "daily", "nightly", "weekly", "monthly", "fortnightly", "biweekly", "quarterly",
    "yearly", "annually",
];

/// How often a schedule repeats on the calendar.
#[derive(Clone, Copy, PartialEq)]
pub enum Frequency {
    Daily,
    Weekly,
    Monthly,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PartOfDay {
    Morning,
    Afternoon,
    Evening,
    Night,
}

impl PartOfDay {
    fn parse(word: &str) -> Option<Self> {
        match word.trim_end_matches('s') {
            "morning" => Some(Self::Morning),
            "afternoon" => Some(Self::Afternoon),
            "evening" => Some(Self::Evening),
            "night" => Some(Self::Night),
            _ => None,
        }
    }

    /// The time that it stands for if the heading names none.
    pub fn default_time(self) -> Time {
        let hour = match self {
            Self::Morning => 9,
            Self::Afternoon => 14,
            Self::Evening => 18,
            Self::Night => 21,
        };
        time(hour, 0, 0, 0)
    }
}

/// What a heading says about time. The hints may contradict each other.
#[derive(Default)]
pub struct ScheduleHints {
    pub every_beat: bool,
    /// A fixed span, from "every 4 hours".
    pub interval: Option<Duration>,
    pub frequency: Option<Frequency>,
    /// Which days were named, from Monday on.
    pub weekdays: [bool; DAYS_IN_WEEK],
    /// Which days were named by an abbreviation alone. "Sun" may also be a word of the title.
    pub abbreviated_weekdays: [bool; DAYS_IN_WEEK],
    pub times: Vec<Time>,
    pub part_of_day: Option<PartOfDay>,
    /// Whether a part of the day starts a phrase, as in "Morning routine".
    pub starts_with_part_of_day: bool,
    pub date: Option<Date>,
    pub days_of_month: Vec<i8>,
}

/// What a word such as "every" means if no period follows it.
#[derive(Clone, Copy, PartialEq)]
enum MissingPeriod {
    /// It was meant as a schedule, as in "Every blue moon".
    IsError,
    /// It is a word in the middle of the title, as in "Read every inbox".
    IsTitle,
}

// Each `read_` method is given the tokens from some position to the end of the heading, where the
// last is a break. It returns how many tokens it used.
impl ScheduleHints {
    /// Reads all the tokens of a heading, which start and end with a break.
    pub fn collect(tokens: &[HeadingToken]) -> Result<Self, NotUnderstood> {
        let mut hints = Self::default();
        let mut index = 1;
        while index + 1 < tokens.len() {
            index += hints.read_token(&tokens[index - 1], &tokens[index..])?;
        }
        Ok(hints)
    }

    fn read_token(
        &mut self,
        previous: &HeadingToken,
        tokens: &[HeadingToken],
    ) -> Result<usize, NotUnderstood> {
        let next = &tokens[1];
        match &tokens[0] {
            HeadingToken::Word(word) => return self.read_word(word, previous, tokens),
            HeadingToken::Malformed => return Err(NotUnderstood),
            // A range of times, such as "09:00-17:00", does not say when to run.
            HeadingToken::Time(_) if *next == HeadingToken::Hyphen || next.word() == "to" => {
                return Err(NotUnderstood);
            }
            HeadingToken::Time(time) => self.times.push(*time),
            HeadingToken::Date(date) => self.date = Some(*date),
            HeadingToken::Ordinal(day) => self.days_of_month.push(*day),
            HeadingToken::Number(number) if is_time_position(previous, next) => {
                let (hour, minute) = hour_and_minute(*number);
                let time = Time::new(hour, minute, 0, 0).map_err(|_| NotUnderstood)?;
                self.times.push(time);
            }
            HeadingToken::Number(_) | HeadingToken::Hyphen | HeadingToken::Break => {}
        }
        Ok(1)
    }

    fn read_word(
        &mut self,
        word: &str,
        previous: &HeadingToken,
        tokens: &[HeadingToken],
    ) -> Result<usize, NotUnderstood> {
        let next = &tokens[1];
        match word {
            "every" | "each" | "per" => {
                let missing_period = if previous.is_break() {
                    MissingPeriod::IsError
                } else {
                    MissingPeriod::IsTitle
                };
                return Ok(1 + self.read_period(&tokens[1..], missing_period)?);
            }
            "once" | "twice" | "times" if next.is_one_of(&["a", "an"]) => {
                return Ok(2 + self.read_period(&tokens[2..], MissingPeriod::IsError)?);
            }
            "weekdays" | "weekday" | "workdays" => self.weekdays[WORKING_DAYS].fill(true),
            "weekends" | "weekend" => self.weekdays[WEEKEND].fill(true),
            "noon" | "midday" => self.times.push(time(12, 0, 0, 0)),
            "midnight" => self.times.push(Time::midnight()),
            // The file does not say on which day it was written.
            "tomorrow" | "today" | "tonight" if tokens.iter().any(HeadingToken::is_time) => {
                return Err(NotUnderstood);
            }
            _ if FREQUENCY_WORDS.contains(&word) => {
                if is_frequency_position(previous, next) {
                    self.set_frequency(word)?;
                }
            }
            _ => match PartOfDay::parse(word) {
                Some(part_of_day) => {
                    self.part_of_day.get_or_insert(part_of_day);
                    self.starts_with_part_of_day |= previous.is_break();
                }
                None => return Ok(self.read_weekdays(tokens)),
            },
        }
        Ok(1)
    }

    fn set_frequency(&mut self, word: &str) -> Result<(), NotUnderstood> {
        match word {
            "hourly" => self.interval = Some(Duration::from_hours(1)),
            "fortnightly" => self.interval = Some(2 * WEEK),
            "daily" => self.frequency = Some(Frequency::Daily),
            "nightly" => self.set_daily_in(PartOfDay::Night),
            "weekly" => self.frequency = Some(Frequency::Weekly),
            "monthly" => self.frequency = Some(Frequency::Monthly),
            _ => return Err(NotUnderstood),
        }
        Ok(())
    }

    fn set_daily_in(&mut self, part_of_day: PartOfDay) {
        self.frequency = Some(Frequency::Daily);
        self.part_of_day = Some(part_of_day);
    }

    /// Reads what follows "every": "4 hours", "day", "morning", "beat".
    fn read_period(
        &mut self,
        tokens: &[HeadingToken],
        missing_period: MissingPeriod,
    ) -> Result<usize, NotUnderstood> {
        if let [count, unit, ..] = tokens
            && let Some(count) = parse_count(count)
            && let Some(unit) = parse_unit(unit.word())
        {
            self.interval = Some(checked_interval(count, unit)?);
            return Ok(2);
        }
        let period = &tokens[0];
        match period.word() {
            "day" => self.frequency = Some(Frequency::Daily),
            "week" => self.frequency = Some(Frequency::Weekly),
            "month" => self.frequency = Some(Frequency::Monthly),
            // In "every second Tuesday" it is not a unit of time.
            "second" if !tokens[1].is_break() => return Err(NotUnderstood),
            word if BEAT_WORDS.contains(&word) => self.every_beat = true,
            word if let Some(part_of_day) = PartOfDay::parse(word) => {
                self.set_daily_in(part_of_day);
            }
            word if let Some(unit) = parse_unit(word) => self.interval = Some(unit),
            // Days are left for `read_word`, which handles them with or without "every".
            "weekday" | "weekend" => return Ok(0),
            _ if period.weekday().is_some() => {
                self.frequency = Some(Frequency::Weekly);
                return Ok(0);
            }
            // This is a count of an unsupported unit, as in "every 2 months".
            _ if matches!(period, HeadingToken::Number(_)) => return Err(NotUnderstood),
            _ if missing_period == MissingPeriod::IsError => return Err(NotUnderstood),
            _ => return Ok(0),
        }
        Ok(1)
    }

    /// Reads a weekday or a range such as "Mon-Fri". Any other word is skipped.
    fn read_weekdays(&mut self, tokens: &[HeadingToken]) -> usize {
        let Some(first) = tokens[0].weekday() else {
            return 1;
        };
        if let [_, joiner, last, ..] = tokens
            && (*joiner == HeadingToken::Hyphen || joiner.is_one_of(&["to", "through"]))
            && let Some(last) = last.weekday()
        {
            // The range may wrap around the end of the week, as "Fri-Mon" does.
            let mut day = first.index;
            self.weekdays[day] = true;
            while day != last.index {
                day = (day + 1) % DAYS_IN_WEEK;
                self.weekdays[day] = true;
            }
            return 3;
        }
        if first.is_full_name {
            self.weekdays[first.index] = true;
        } else {
            self.abbreviated_weekdays[first.index] = true;
        }
        1
    }
}

/// Whether a bare number between these tokens is a time of day: "at 9", "Daily 9", "Monday 9".
fn is_time_position(previous: &HeadingToken, next: &HeadingToken) -> bool {
    let follows_days = previous.is_one_of(&["daily", "weekdays", "weekends", "day"])
        || previous.weekday().is_some_and(|day| day.is_full_name);
    previous.word() == "at" || (follows_days && next.is_break())
}

/// Whether a word such as "daily" between these tokens is a schedule. In "Daily-log promotion" and
/// "Check the daily log" it is part of the title.
fn is_frequency_position(previous: &HeadingToken, next: &HeadingToken) -> bool {
    if *next == HeadingToken::Hyphen {
        return false;
    }
    if previous.is_break() || previous.is_time() || next.is_one_of(&["at", "on"]) {
        return true;
    }
    previous.word() != "the" && (next.is_break() || next.is_time())
}

fn parse_count(token: &HeadingToken) -> Option<f64> {
    const NUMBER_WORDS: &[&str] = &[
        "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
        "twelve",
    ];
    match token {
        HeadingToken::Number(count) => Some(*count),
        HeadingToken::Word(word) if word == "half" => Some(0.5),
        _ => {
            let index = NUMBER_WORDS.iter().position(|name| *name == token.word())?;
            Some((index + 1) as f64)
        }
    }
}

fn parse_unit(word: &str) -> Option<Duration> {
    match word {
        "s" | "sec" | "secs" | "second" | "seconds" => Some(Duration::from_secs(1)),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(Duration::from_mins(1)),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(Duration::from_hours(1)),
        "d" | "day" | "days" => Some(DAY),
        "w" | "week" | "weeks" => Some(WEEK),
        _ => None,
    }
}

/// Multiplies `unit` by `count`. An interval under a second or over a year is refused.
fn checked_interval(count: f64, unit: Duration) -> Result<Duration, NotUnderstood> {
    match Duration::try_from_secs_f64(count * unit.as_secs_f64()) {
        Ok(interval) if (1..=MAX_INTERVAL.as_secs()).contains(&interval.as_secs()) => Ok(interval),
        _ => Err(NotUnderstood),
    }
}
