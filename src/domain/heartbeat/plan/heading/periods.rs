//! The words for spans of time and for parts of the day.

use std::time::Duration;

use jiff::civil::{Time, time};

use super::fault::ScheduleFault;
use super::tokens::HeadingToken;

const DAY: Duration = Duration::from_hours(24);
pub const WEEK: Duration = Duration::from_hours(7 * 24);
const MAX_INTERVAL: Duration = Duration::from_hours(366 * 24);

/// After "every", each of these means a beat of the scheduler.
#[rustfmt::skip]
pub const BEAT_WORDS: &[&str] = &[
    "beat", "beats", "heartbeat", "heartbeats", "check", "tick", "time", "run", "poll", "cycle",
    "pulse", "wake", "wakeup",
];

/// This includes frequencies that are not supported, so that they are refused and not ignored.
#[rustfmt::skip]
pub const FREQUENCY_WORDS: &[&str] = &[
    "hourly", "daily", "nightly", "weekly", "monthly", "fortnightly", "biweekly", "quarterly",
    "yearly", "annually",
];

#[derive(Clone, Copy, PartialEq)]
pub enum PartOfDay {
    Morning,
    Afternoon,
    Evening,
    Night,
}

impl PartOfDay {
    pub fn parse(word: &str) -> Option<Self> {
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

pub fn parse_count(token: &HeadingToken) -> Option<f64> {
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

pub fn parse_unit(word: &str) -> Option<Duration> {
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
pub fn checked_interval(count: f64, unit: Duration) -> Result<Duration, ScheduleFault> {
    match Duration::try_from_secs_f64(count * unit.as_secs_f64()) {
        Ok(interval) if (1..=MAX_INTERVAL.as_secs()).contains(&interval.as_secs()) => Ok(interval),
        _ => Err(ScheduleFault::Period),
    }
}
