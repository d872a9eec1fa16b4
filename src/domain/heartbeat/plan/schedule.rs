//! When a task runs.

use std::fmt;
use std::time::Duration;

use croner::Cron;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::base::config::ActiveHours;
use crate::base::model::Timestamp;

/// No clock change is longer.
const CLOCK_CHANGE: Duration = Duration::from_hours(3);

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Schedule {
    #[default]
    EveryBeat,
    Every(Duration),
    /// If it is not timed, it names days, and the task runs at the first chance on each.
    Calendar {
        patterns: Vec<Cron>,
        is_timed: bool,
        words: String,
    },
    At {
        time: DateTime,
        is_timed: bool,
    },
}

impl Schedule {
    /// When it falls due, if it was first seen at `seen` and last taken at `taken`. Zero means the next beat.
    pub fn due(
        &self,
        seen: Timestamp,
        taken: Option<Timestamp>,
        zone: &TimeZone,
    ) -> Option<Timestamp> {
        match (self, taken) {
            (Self::EveryBeat, _) | (Self::Every(_), None) => Some(Timestamp(0)),
            (Self::Every(span), Some(taken)) => Some(taken.plus(*span)),
            (Self::At { time, .. }, _) => Timestamp::of_civil(*time, zone),
            (
                Self::Calendar {
                    patterns, is_timed, ..
                },
                _,
            ) => {
                let after = taken
                    .or(is_timed.then_some(seen))
                    .or_else(|| end_of_yesterday(seen, zone))?;
                patterns
                    .iter()
                    .filter_map(|pattern| next_match(pattern, after, zone))
                    .min()
            }
        }
    }

    pub fn names_only_days(&self) -> bool {
        matches!(
            self,
            Self::Calendar {
                is_timed: false,
                ..
            } | Self::At {
                is_timed: false,
                ..
            }
        )
    }

    /// The first time that it names outside `hours`. A cron pattern that is inside them at other times has none.
    pub fn time_outside(&self, hours: &ActiveHours) -> Option<jiff::civil::Time> {
        match self {
            Self::At {
                time,
                is_timed: true,
            } => Some(time.time()).filter(|time| !hours.holds(*time)),
            Self::Calendar {
                patterns,
                is_timed: true,
                ..
            } => patterns.iter().find_map(|pattern| {
                let first = pattern
                    .find_next_occurrence(&DateTime::constant(2024, 1, 1, 0, 0, 0, 0), true)
                    .ok()?;
                let next = |time: &DateTime| pattern.find_next_occurrence(time, false).ok();
                let mut that_day = std::iter::successors(Some(first), next)
                    .take_while(|time| time.date() == first.date());
                that_day
                    .all(|time| !hours.holds(time.time()))
                    .then_some(first.time())
            }),
            _ => None,
        }
    }
}

pub fn end_of_yesterday(now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    Some(Timestamp::of_civil(now.civil(zone).date().into(), zone)?.minus(Duration::from_millis(1)))
}

/// Matched on the wall clock, so that each of its readings fires once, whichever way the clocks change.
fn next_match(pattern: &Cron, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let had_nothing_changed = after
        .minus(CLOCK_CHANGE)
        .civil(zone)
        .checked_add(CLOCK_CHANGE)
        .ok()?;
    let next = |time: &DateTime| pattern.find_next_occurrence(time, false).ok();
    let readings = std::iter::successors(next(&after.civil(zone).min(had_nothing_changed)), next);
    readings
        .map_while(|reading| Timestamp::of_civil(reading, zone))
        .find(|time| *time > after)
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EveryBeat => f.write_str("every beat"),
            Self::Every(span) => write!(f, "every {}", crate::base::text::exact_duration(*span)),
            Self::Calendar { words, .. } => f.write_str(words),
            Self::At {
                time,
                is_timed: true,
            } => write!(f, "on {}", time.strftime("%Y-%m-%d at %H:%M")),
            Self::At {
                time,
                is_timed: false,
            } => write!(f, "on {}", time.date()),
        }
    }
}
