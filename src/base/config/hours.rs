//! The `heartbeat.activeHours` setting: the part of each day in which the heartbeat may run.

use std::fmt;
use std::time::Duration;

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::base::model::Timestamp;

const MINUTES_PER_DAY: u16 = 24 * 60;

/// Today's opening may have passed, and a clock change may skip the whole of tomorrow's window.
const DAYS_TO_SEARCH: u64 = 3;

/// A daily window on the wall clock of one time zone. It may run past midnight.
///
/// The default is all day, in the system's time zone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ActiveHours {
    start: Option<ClockTime>,
    end: Option<ClockTime>,
    timezone: Option<NamedTimeZone>,
}

impl ActiveHours {
    /// The configured time zone, or else the system's.
    pub fn zone(&self) -> TimeZone {
        match &self.timezone {
            Some(NamedTimeZone(zone)) => zone.clone(),
            None => TimeZone::system(),
        }
    }

    /// Whether a wall-clock time is in the window. The start is included and the end is not, so a
    /// window that ends where it starts is never open.
    pub fn contains(&self, time: Time) -> bool {
        let time = ClockTime::new(time.hour() as u16, time.minute() as u16);
        let start = self.start();
        let end = self.end();
        let runs_past_midnight = start > end;
        if runs_past_midnight {
            time >= start || time < end
        } else {
            time >= start && time < end
        }
    }

    /// Whether the window is open at an instant.
    pub fn is_open(&self, at: Timestamp) -> bool {
        self.contains(at.civil(&self.zone()).time())
    }

    /// Returns `earliest` if the window is open then, and otherwise the time when it next opens.
    /// Returns `None` if it never opens.
    pub fn next_open_time(&self, earliest: Timestamp) -> Option<Timestamp> {
        if self.is_open(earliest) {
            return Some(earliest);
        }
        let zone = self.zone();
        let midnight = DateTime::from(earliest.civil(&zone).date());
        // A start of 24:00 is the same as 00:00.
        let start_minutes = self.start().minutes % MINUTES_PER_DAY;
        let start_offset = Duration::from_mins(start_minutes.into());
        let opening_on = |days_ahead: u64| {
            let offset = Duration::from_hours(days_ahead * 24) + start_offset;
            Timestamp::from_civil(midnight.checked_add(offset).ok()?, &zone)
        };
        (0..DAYS_TO_SEARCH)
            .filter_map(opening_on)
            .find(|&opening| opening >= earliest && self.is_open(opening))
    }

    /// Says what is wrong with a window that is never open. It is not an error in `config.json`,
    /// since a file that has one must still load.
    pub fn problem(&self) -> Option<String> {
        let start = self.start();
        let end = self.end();
        let is_empty =
            start == end || (start == ClockTime::END_OF_DAY && end == ClockTime::START_OF_DAY);
        is_empty.then(|| {
            format!(
                "heartbeat.activeHours from {start} to {end} is never open, so no task runs by itself; \
                 for the whole day, set start to 00:00 and end to 24:00"
            )
        })
    }

    pub fn is_all_day(&self) -> bool {
        self.start() == ClockTime::START_OF_DAY && self.end() == ClockTime::END_OF_DAY
    }

    fn start(&self) -> ClockTime {
        self.start.unwrap_or(ClockTime::START_OF_DAY)
    }

    fn end(&self) -> ClockTime {
        self.end.unwrap_or(ClockTime::END_OF_DAY)
    }
}

impl fmt::Display for ActiveHours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let zone = self.zone();
        let zone_name = zone.iana_name().unwrap_or("local time");
        write!(f, "{}-{} {zone_name}", self.start(), self.end())
    }
}

/// A time of day, written `HH:MM`. Unlike jiff's `Time`, it can be 24:00.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct ClockTime {
    /// The minutes since midnight.
    minutes: u16,
}

impl ClockTime {
    const START_OF_DAY: Self = Self::new(0, 0);
    const END_OF_DAY: Self = Self::new(24, 0);

    const fn new(hour: u16, minute: u16) -> Self {
        Self {
            minutes: hour * 60 + minute,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let (hour_digits, minute_digits) = text.trim().split_once(':')?;
        let hour: u8 = hour_digits.parse().ok()?;
        let minute: u8 = minute_digits.parse().ok()?;
        if minute_digits.len() != 2 || minute >= 60 {
            return None;
        }
        let time = Self::new(hour.into(), minute.into());
        (time <= Self::END_OF_DAY).then_some(time)
    }
}

impl fmt::Display for ClockTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02}:{:02}", self.minutes / 60, self.minutes % 60)
    }
}

impl Serialize for ClockTime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ClockTime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        value.as_str().and_then(Self::parse).ok_or_else(|| {
            D::Error::custom(format!("{value} is not a time from \"00:00\" to \"24:00\""))
        })
    }
}

/// A time zone that is written as its IANA name.
#[derive(Clone, Debug, PartialEq)]
struct NamedTimeZone(TimeZone);

impl Serialize for NamedTimeZone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.iana_name().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for NamedTimeZone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        match TimeZone::get(name.trim()) {
            Ok(zone) if !zone.is_unknown() => Ok(Self(zone)),
            _ => Err(D::Error::custom(format!(
                "`{name}` is not a time zone; use an IANA name such as \"Europe/Lisbon\""
            ))),
        }
    }
}
