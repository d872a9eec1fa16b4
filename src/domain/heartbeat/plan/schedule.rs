//! A task's schedule, and the times at which it falls due.

use std::time::Duration;
use std::{fmt, iter};

use croner::Cron;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;

use crate::base::config::ActiveHours;
use crate::base::model::Timestamp;
use crate::base::text::exact_duration;

/// No time zone moves its clocks by more than this for daylight saving.
const MAX_CLOCK_CHANGE: Duration = Duration::from_hours(3);
/// A due time that is always in the past, so that the task runs at the next beat.
const NEXT_BEAT: Timestamp = Timestamp(0);

/// When a task runs. Its times are wall-clock times, in the zone of the active hours.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Schedule {
    #[default]
    EveryBeat,
    /// At the next beat, and then each time that this span has passed.
    Every(Duration),
    /// Whenever one of the cron patterns matches.
    Calendar {
        patterns: Vec<Cron>,
        /// If this is false, only days were named, and the task runs at the first chance on each.
        is_timed: bool,
        /// Whether it runs every day, and was written in words and not as cron.
        is_daily: bool,
        /// The schedule in words, such as "weekdays at 08:00".
        description: String,
    },
    /// Once, at this time or as soon after it as possible.
    At {
        time: DateTime,
        /// If this is false, only a date was named, and `time` is its midnight.
        is_timed: bool,
    },
}

impl Schedule {
    /// Returns when a task is next due, given when it was first seen in the file and when it was
    /// last due. A timestamp of zero means the next beat, and `None` means never.
    pub fn next_due(
        &self,
        first_seen: Timestamp,
        last_due: Option<Timestamp>,
        zone: &TimeZone,
    ) -> Option<Timestamp> {
        match self {
            Self::EveryBeat => Some(NEXT_BEAT),
            Self::Every(span) => Some(last_due.map_or(NEXT_BEAT, |last| last.plus(*span))),
            Self::At { time, .. } => Timestamp::from_civil(*time, zone),
            Self::Calendar {
                patterns, is_timed, ..
            } => {
                let after = match last_due {
                    Some(last_due) => last_due,
                    None if *is_timed => first_seen,
                    // A new task that names only days also runs on the day on which it appears.
                    None => end_of_yesterday(first_seen, zone)?,
                };
                patterns
                    .iter()
                    .filter_map(|pattern| next_occurrence(pattern, after, zone))
                    .min()
            }
        }
    }

    /// Whether two schedules say the same, as "Sundays 10:00" and `0 10 * * 0` do.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            _ if self == other => true,
            (Self::Calendar { .. }, Self::Calendar { .. }) => {
                self.sample_runs() == other.sample_runs()
            }
            (Self::Every(span), Self::Calendar { .. }) => {
                let runs = other.sample_runs();
                runs.array_windows()
                    .all(|[run, next]| run.plus(*span) == *next)
            }
            _ => false,
        }
    }

    /// Returns the first runs after the eve of a weekend and of a month, where patterns differ soonest.
    fn sample_runs(&self) -> Vec<Timestamp> {
        // This is a Friday, 31 January 2025, at 23:00.
        const START: Timestamp = Timestamp(1_738_364_400_000);
        const RUN_COUNT: usize = 400;
        let next = |last: &Timestamp| self.next_due(START, Some(*last), &TimeZone::UTC);
        iter::successors(next(&START), next)
            .take(RUN_COUNT)
            .collect()
    }

    /// Whether the schedule names days or a date, but no time of day.
    pub fn names_only_days(&self) -> bool {
        match self {
            Self::Calendar { is_timed, .. } | Self::At { is_timed, .. } => !is_timed,
            Self::EveryBeat | Self::Every(_) => false,
        }
    }

    pub fn is_date(&self) -> bool {
        matches!(self, Self::At { .. })
    }

    /// Whether the time zone matters to when it runs.
    pub fn is_timed(&self) -> bool {
        matches!(self, Self::Calendar { .. } | Self::At { .. }) && !self.names_only_days()
    }

    /// A longer interval, such as "Weekly", leaves room for a day and a time.
    pub fn is_interval_under_a_week(&self) -> bool {
        matches!(self, Self::Every(span) if *span < Duration::from_hours(7 * 24))
    }

    /// Whether the schedule is like "daily at 08:00".
    pub fn is_daily_at_set_times(&self) -> bool {
        match self {
            Self::Calendar {
                is_daily, is_timed, ..
            } => *is_daily && *is_timed,
            _ => false,
        }
    }

    /// Returns the first named time that is outside the active hours, and so would never come. A
    /// cron pattern that also matches inside the hours has no such time.
    pub fn time_outside(&self, hours: &ActiveHours) -> Option<Time> {
        match self {
            Self::At {
                time,
                is_timed: true,
            } if !hours.contains(time.time()) => Some(time.time()),
            Self::Calendar {
                patterns,
                is_timed: true,
                ..
            } => patterns
                .iter()
                .find_map(|pattern| first_time_if_never_active(pattern, hours)),
            _ => None,
        }
    }
}

/// Task ids are hashed from this text and are stored, so its wording must not change.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EveryBeat => f.write_str("every beat"),
            Self::Every(span) => write!(f, "every {}", exact_duration(*span)),
            Self::Calendar { description, .. } => f.write_str(description),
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

/// Returns the last millisecond before the day of `now` began.
pub fn end_of_yesterday(now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let midnight = now.civil(zone).date().into();
    let start_of_today = Timestamp::from_civil(midnight, zone)?;
    Some(start_of_today.minus(Duration::from_millis(1)))
}

/// Returns a time at which the pattern matches, and which is the first match of its day. The search
/// starts at a fixed date, so that parsing does not depend on the clock.
pub fn sample_occurrence(pattern: &Cron) -> Option<DateTime> {
    const SEARCH_START: DateTime = DateTime::constant(2024, 1, 1, 0, 0, 0, 0);
    let include_start = true;
    pattern
        .find_next_occurrence(&SEARCH_START, include_start)
        .ok()
}

/// Returns the pattern's first time of day, if all of its times are outside the active hours.
fn first_time_if_never_active(pattern: &Cron, hours: &ActiveHours) -> Option<Time> {
    // A pattern has the same times on each of its days, so one day is enough to check.
    let first = sample_occurrence(pattern)?;
    let is_ever_active = iter::successors(Some(first), |time| next_wall_time(pattern, time))
        .take_while(|time| time.date() == first.date())
        .any(|time| hours.contains(time.time()));
    (!is_ever_active).then_some(first.time())
}

/// Returns the first match later than `after`. Matching on the wall clock makes each time fire
/// exactly once, whether a clock change skips it or repeats it.
fn next_occurrence(pattern: &Cron, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    // If the clocks just went forward, a skipped time may still be due. So start from what the
    // wall clock would show without that change.
    let wall_time_without_change = after
        .minus(MAX_CLOCK_CHANGE)
        .civil(zone)
        .checked_add(MAX_CLOCK_CHANGE)
        .ok()?;
    let mut wall_time = after.civil(zone).min(wall_time_without_change);
    loop {
        wall_time = next_wall_time(pattern, &wall_time)?;
        let occurrence = Timestamp::from_civil(wall_time, zone)?;
        if occurrence > after {
            return Some(occurrence);
        }
    }
}

fn next_wall_time(pattern: &Cron, after: &DateTime) -> Option<DateTime> {
    let include_start = false;
    pattern.find_next_occurrence(after, include_start).ok()
}
