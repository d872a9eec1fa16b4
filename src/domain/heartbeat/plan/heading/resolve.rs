//! Combines the hints of a heading into one schedule, or refuses them if they do not fit together.
//!
//! Task ids are hashed from the descriptions that are written here, so their wording must not
//! change.

use jiff::civil::{Time, time};

use super::cron;
use super::fault::ScheduleFault;
use super::hints::{Frequency, LAST_DAY, ScheduleHints};
use super::periods::{PartOfDay, WEEK};
use super::tokens::{DAYS_IN_WEEK, WEEKDAY_NAMES};
use crate::domain::heartbeat::plan::schedule::Schedule;

/// Returns `None` if the hints do not amount to a schedule.
pub fn to_schedule(hints: &ScheduleHints) -> Result<Option<Schedule>, ScheduleFault> {
    let weekdays = named_weekdays(hints);
    let times = times_of_day(hints, &weekdays)?;
    let is_timed = !times.is_empty();
    let is_count_met = hints.count.is_none_or(|count| count == times.len().max(1));
    let names_period = hints.frequency.is_some() || hints.interval.is_some() || is_timed;
    if !is_count_met && names_period {
        return Err(ScheduleFault::Count);
    }
    if hints.every_beat && (is_timed || !weekdays.is_empty()) {
        return Err(ScheduleFault::Mixed);
    }
    // "Every 4 hours (once a week)".
    let is_short_interval = hints.interval.is_some_and(|interval| interval < WEEK);
    if is_short_interval && hints.is_rarer_than_daily() && !hints.is_frequency_in_name {
        return Err(ScheduleFault::Mixed);
    }

    if let Some(interval) = hints.interval
        && hints.date.is_none()
        && weekdays.is_empty()
        && !is_timed
    {
        return Ok(Some(Schedule::Every(interval)));
    }
    if let Some(date) = hints.date
        && hints.interval.is_none()
        && hints.frequency.is_none()
        && times.len() <= 1
    {
        let time = date.to_datetime(times.first().copied().unwrap_or(Time::midnight()));
        return Ok(Some(Schedule::At { time, is_timed }));
    }

    let days = match hints.frequency {
        Some(Frequency::Monthly) if weekdays.is_empty() => {
            CalendarDays::monthly(&hints.days_of_month)?
        }
        Some(Frequency::Monthly) => return Err(ScheduleFault::NthWeekday),
        // An interval or a date cannot be combined with the rest: "Every 2 days at 9am".
        _ if hints.interval.is_some() || hints.date.is_some() => return Err(ScheduleFault::Mixed),
        // "The 15th at 09:00" may be one day or one in each month.
        None if is_timed && weekdays.is_empty() && !hints.days_of_month.is_empty() => {
            return Err(ScheduleFault::DayOfMonth);
        }
        _ if !weekdays.is_empty() => CalendarDays::Weekly(weekdays),
        // "Weekly 09:00" does not say on which day.
        Some(Frequency::Weekly) if is_timed => return Err(ScheduleFault::MissingDay),
        Some(Frequency::Weekly) => return Ok(Some(Schedule::Every(WEEK))),
        Some(Frequency::Daily) => CalendarDays::Daily,
        None if is_timed => CalendarDays::Daily,
        None if hints.every_beat => return Ok(Some(Schedule::EveryBeat)),
        None => return Ok(None),
    };
    Ok(Some(calendar_schedule(&days, &times)?))
}

/// Returns the named days in order, with 0 for Monday.
fn named_weekdays(hints: &ScheduleHints) -> Vec<usize> {
    // "Sun 09:00" and "every Sun" name a day, but "Sun exposure" does not.
    let abbreviations_count = hints.frequency == Some(Frequency::Weekly)
        || !hints.times.is_empty()
        || hints
            .abbreviated_weekdays
            .iter()
            .filter(|is_named| **is_named)
            .count()
            > 1;
    (0..DAYS_IN_WEEK)
        .filter(|&day| {
            hints.weekdays[day] || (abbreviations_count && hints.abbreviated_weekdays[day])
        })
        .collect()
}

/// Returns the times at which to run, taking a part of the day such as "evening" into account.
fn times_of_day(hints: &ScheduleHints, weekdays: &[usize]) -> Result<Vec<Time>, ScheduleFault> {
    let parts = &hints.parts_of_day;
    let times = hints.times.iter();
    match (&parts[..], &hints.times[..]) {
        ([], _) => return Ok(hints.times.clone()),
        (_, []) => {}
        ([part], _) => return Ok(times.map(|&time| shift_into(*part, time)).collect()),
        _ if parts.len() == times.len() => {
            let pairs = parts.iter().zip(times);
            return Ok(pairs.map(|(&part, &time)| shift_into(part, time)).collect());
        }
        _ => return Err(ScheduleFault::Count),
    }
    // A part of the day sets the time in "Daily (Morning)" and in "Morning routine". Elsewhere it
    // is a word of the title, as in "Summarise the morning paper".
    let names_days = hints.frequency.is_some() || hints.date.is_some() || !weekdays.is_empty();
    let is_whole_schedule =
        hints.starts_with_part_of_day && hints.interval.is_none() && !hints.every_beat;
    if names_days || is_whole_schedule {
        Ok(parts.iter().map(|part| part.default_time()).collect())
    } else {
        Ok(Vec::new())
    }
}

/// Reads the 8 in "every evening at 8" as 20:00.
fn shift_into(part_of_day: PartOfDay, named: Time) -> Time {
    const NOON: i8 = 12;
    let hours_to_shift = match part_of_day {
        PartOfDay::Morning => return named,
        // Eleven at lunchtime is before noon.
        PartOfDay::Afternoon => 1..11,
        PartOfDay::Evening => 1..NOON,
        // An hour of the night before five is in the early morning.
        PartOfDay::Night => 5..NOON,
    };
    if hours_to_shift.contains(&named.hour()) {
        time(named.hour() + NOON, named.minute(), 0, 0)
    } else {
        named
    }
}

/// The days on which a calendar schedule runs.
enum CalendarDays {
    Daily,
    /// These days of the week, in order, with 0 for Monday.
    Weekly(Vec<usize>),
    /// These days of the month, where `LAST_DAY` stands for the last one of any month.
    Monthly(Vec<i8>),
}

const DAYS_IN_SHORTEST_MONTH: i8 = 28;

impl CalendarDays {
    /// The default is the 1st. The 29th and the 30th are refused, as they would skip February.
    fn monthly(days: &[i8]) -> Result<Self, ScheduleFault> {
        let is_in_every_month = |&day: &i8| day <= DAYS_IN_SHORTEST_MONTH || day == LAST_DAY;
        if days.is_empty() {
            Ok(Self::Monthly(vec![1]))
        } else if days.iter().all(is_in_every_month) {
            Ok(Self::Monthly(days.to_vec()))
        } else {
            Err(ScheduleFault::DayOfMonth)
        }
    }

    /// Returns the last three fields of a cron expression: day of the month, month and weekday.
    fn cron_fields(&self) -> String {
        match self {
            Self::Daily => "* * *".to_owned(),
            Self::Weekly(days) => {
                // Cron counts from 0 for Sunday.
                let numbers: Vec<String> = days
                    .iter()
                    .map(|day| ((day + 1) % DAYS_IN_WEEK).to_string())
                    .collect();
                format!("* * {}", numbers.join(","))
            }
            Self::Monthly(days) => format!("{} * *", list_days_of_month(days, "L")),
        }
    }

    fn description(&self) -> String {
        const MONDAY_TO_FRIDAY: [usize; 5] = [0, 1, 2, 3, 4];
        match self {
            Self::Daily => "daily".to_owned(),
            Self::Weekly(days) if *days == MONDAY_TO_FRIDAY => "weekdays".to_owned(),
            Self::Weekly(days) => {
                let names: Vec<String> = days.iter().map(|&day| capitalized_name(day)).collect();
                format!("every {}", names.join(", "))
            }
            Self::Monthly(days) => {
                let days = list_days_of_month(days, "31 or the last");
                format!("monthly on day {days}")
            }
        }
    }
}

fn list_days_of_month(days: &[i8], last_day_text: &str) -> String {
    let texts: Vec<String> = days
        .iter()
        .map(|&day| match day {
            LAST_DAY => last_day_text.to_owned(),
            _ => day.to_string(),
        })
        .collect();
    texts.join(",")
}

fn capitalized_name(weekday: usize) -> String {
    let (initial, rest) = WEEKDAY_NAMES[weekday].split_at(1);
    initial.to_uppercase() + rest
}

/// Builds a schedule with one cron pattern for each time. With no time, it is due from midnight.
fn calendar_schedule(days: &CalendarDays, times: &[Time]) -> Result<Schedule, ScheduleFault> {
    let is_timed = !times.is_empty();
    let mut description = days.description();
    if is_timed {
        let clock_times: Vec<String> = times
            .iter()
            .map(|time| time.strftime("%H:%M").to_string())
            .collect();
        description = format!("{description} at {}", clock_times.join(", "));
    }

    let day_fields = days.cron_fields();
    let due_times = if is_timed { times } else { &[Time::midnight()] };
    let mut patterns = Vec::new();
    for time in due_times {
        let expression = format!("{} {} {day_fields}", time.minute(), time.hour());
        patterns.push(cron::parse_pattern(&expression)?);
    }
    Ok(Schedule::Calendar {
        patterns,
        is_timed,
        is_daily: matches!(days, CalendarDays::Daily),
        description,
    })
}
