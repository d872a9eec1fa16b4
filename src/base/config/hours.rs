//! `heartbeat.activeHours`: a daily window on the wall clock of one zone.

use std::fmt;
use std::time::Duration;

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::model::Timestamp;

const DAY_MINUTES: u16 = 24 * 60;

/// With nothing set, it is all day in the system's zone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ActiveHours {
    start: Option<ClockTime>,
    end: Option<ClockTime>,
    timezone: Option<Zone>,
}

/// Minutes after midnight, up to and including 24:00.
#[derive(Clone, Copy, Debug, PartialEq)]
struct ClockTime(u16);

#[derive(Clone, Debug, PartialEq)]
struct Zone(TimeZone);

impl ActiveHours {
    pub fn zone(&self) -> TimeZone {
        self.timezone
            .as_ref()
            .map_or_else(TimeZone::system, |zone| zone.0.clone())
    }

    /// The start is in and the end is out, so a window that ends where it starts is never open.
    pub fn holds(&self, time: Time) -> bool {
        let ((start, end), minute) = (
            self.bounds(),
            time.hour() as u16 * 60 + time.minute() as u16,
        );
        if start <= end {
            (start..end).contains(&minute)
        } else {
            minute >= start || minute < end
        }
    }

    pub fn is_open(&self, at: Timestamp) -> bool {
        self.holds(at.civil(&self.zone()).time())
    }

    /// `at` if the window is open then, else its next opening.
    pub fn first_open(&self, at: Timestamp) -> Option<Timestamp> {
        let (zone, start) = (self.zone(), self.bounds().0 % DAY_MINUTES);
        let opening = |day: u64| {
            let midnight = DateTime::from(at.civil(&zone).date());
            let opening = midnight
                .checked_add(Duration::from_mins(day * 24 * 60 + u64::from(start)))
                .ok()?;
            Timestamp::of_civil(opening, &zone)
        };
        [at].into_iter()
            .chain((0..3).filter_map(opening))
            .find(|time| *time >= at && self.is_open(*time))
    }

    pub fn is_all_day(&self) -> bool {
        self.bounds() == (0, DAY_MINUTES)
    }

    fn bounds(&self) -> (u16, u16) {
        (
            self.start.map_or(0, |time| time.0),
            self.end.map_or(DAY_MINUTES, |time| time.0),
        )
    }
}

impl fmt::Display for ActiveHours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (start, end) = self.bounds();
        write!(
            f,
            "{}-{} {}",
            ClockTime(start),
            ClockTime(end),
            self.zone().iana_name().unwrap_or("local time")
        )
    }
}

impl fmt::Display for ClockTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02}:{:02}", self.0 / 60, self.0 % 60)
    }
}

impl Serialize for ClockTime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ClockTime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = serde_json::Value::deserialize(deserializer)?;
        let minutes = written.as_str().and_then(|text| {
            let (hour, minute) = text
                .trim()
                .split_once(':')
                .filter(|(_, minute)| minute.len() == 2)?;
            let (hour, minute) = (
                hour.parse::<u8>().ok()?,
                minute.parse::<u8>().ok().filter(|minute| *minute < 60)?,
            );
            Some(u16::from(hour) * 60 + u16::from(minute)).filter(|minutes| *minutes <= DAY_MINUTES)
        });
        minutes.map(Self).ok_or_else(|| {
            D::Error::custom(format!(
                "{written} is not a time from \"00:00\" to \"24:00\""
            ))
        })
    }
}

impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.iana_name().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Zone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let zone = TimeZone::get(name.trim())
            .ok()
            .filter(|zone| !zone.is_unknown());
        zone.map(Self).ok_or_else(|| {
            D::Error::custom(format!(
                "`{name}` is not a time zone; use an IANA name such as \"Europe/Lisbon\""
            ))
        })
    }
}
