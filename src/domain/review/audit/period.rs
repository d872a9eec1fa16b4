//! Reads the times that the owner types, such as `2h`, `yesterday` or `2026-01-14 09:30`.

use std::ops::RangeInclusive;

use anyhow::{Context as _, Result, ensure};
use jiff::civil::{Date, DateTime, Time};
use jiff::{Span, ToSpan as _, ZonedDateTime};

use crate::base::model::Timestamp;
use crate::base::text::one_line;

const MAX_QUOTED_CHARS: usize = 40;

/// The period from the start of what `since` names to the end of what `until` names. So a day that
/// is given as either end is included whole.
pub fn period(
    since: Option<&str>,
    until: Option<&str>,
    now: &ZonedDateTime,
) -> Result<RangeInclusive<Timestamp>> {
    let mut start = Timestamp(i64::MIN);
    let mut end = Timestamp(i64::MAX);
    if let Some(since) = since {
        start = *named_by(since, now)?.start();
        let is_later_today = parse_time(since.trim()).is_some() && start > millis(now);
        ensure!(
            !is_later_today,
            "it is not yet {since} today; for the day before, write \"yesterday {since}\""
        );
    }
    if let Some(until) = until {
        end = *named_by(until, now)?.end();
    }
    ensure!(
        start <= end,
        "the period is empty, because it starts ({}) after it ends ({})",
        since.unwrap_or_default(),
        until.unwrap_or_default()
    );
    Ok(start..=end)
}

/// The stretch of time that a text names: a day, a minute, a second or an instant.
fn named_by(text: &str, now: &ZonedDateTime) -> Result<RangeInclusive<Timestamp>> {
    parse(&text.trim().to_lowercase(), now).with_context(|| {
        format!(
            "`{}` is not a time; write 2h, 3d, today, yesterday, 14:30, 2026-01-31 or \
             2026-01-31T14:30",
            one_line(text, MAX_QUOTED_CHARS)
        )
    })
}

fn parse(text: &str, now: &ZonedDateTime) -> Option<RangeInclusive<Timestamp>> {
    if let Some((start, length)) = parse_on_wall_clock(text, now.date()) {
        let zone = now.time_zone();
        let after_end = Timestamp::from_civil(start.checked_add(length).ok()?, zone)?;
        return Some(Timestamp::from_civil(start, zone)?..=Timestamp(after_end.0 - 1));
    }
    let instant = if text == "now" {
        millis(now)
    } else if let Ok(with_offset) = text.parse::<jiff::Timestamp>() {
        Timestamp(with_offset.as_millisecond())
    } else {
        // A span may be written like a time, but `25:00:00` is more likely a slip.
        let span: Span = text.parse().ok().filter(|_| !text.contains(':'))?;
        millis(&now.checked_sub(span.abs()).ok()?)
    };
    Some(instant..=instant)
}

/// Reads a day, a time of today, or a day and a time. Returns its start and its length.
fn parse_on_wall_clock(text: &str, today: Date) -> Option<(DateTime, Span)> {
    if let Some(day) = parse_day(text, today) {
        return Some((day.into(), 1.day()));
    }
    let (day, time) = match text.rsplit_once([' ', 't']) {
        Some((day, time)) => (parse_day(day.trim_end(), today)?, time),
        None => (today, text),
    };
    let (time, length) = parse_time(time)?;
    Some((day.to_datetime(time), length))
}

fn parse_day(text: &str, today: Date) -> Option<Date> {
    match text {
        "today" => Some(today),
        "yesterday" => today.yesterday().ok(),
        // `26-01-14` would otherwise be a day of the first century.
        _ => Date::strptime("%Y-%m-%d", text)
            .ok()
            .filter(|day| day.year() >= 1970),
    }
}

fn parse_time(text: &str) -> Option<(Time, Span)> {
    if let Ok(time) = Time::strptime("%H:%M:%S", text) {
        return Some((time, 1.second()));
    }
    Some((Time::strptime("%H:%M", text).ok()?, 1.minute()))
}

fn millis(time: &ZonedDateTime) -> Timestamp {
    Timestamp(time.timestamp().as_millisecond())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The clocks went forward on the day before, which therefore had 23 hours.
    fn now() -> ZonedDateTime {
        "2026-03-30T10:15[Europe/Berlin]".parse().unwrap()
    }

    fn shown(time: &Timestamp) -> String {
        time.civil(now().time_zone()).to_string()
    }

    #[test]
    fn a_period_starts_with_what_is_named() {
        for (text, start) in [
            ("2h", "2026-03-30T08:15:00"),
            ("90m ago", "2026-03-30T08:45:00"),
            ("1w", "2026-03-23T10:15:00"),
            ("today", "2026-03-30T00:00:00"),
            (" Yesterday", "2026-03-29T00:00:00"),
            ("9:30", "2026-03-30T09:30:00"),
            ("yesterday 23:00", "2026-03-29T23:00:00"),
            ("2026-01-31", "2026-01-31T00:00:00"),
            ("2026-01-31T14:30:05", "2026-01-31T14:30:05"),
            ("2026-01-31T14:30:00Z", "2026-01-31T15:30:00"),
        ] {
            let period = period(Some(text), None, &now()).unwrap();
            assert_eq!(shown(period.start()), start, "{text}");
        }
    }

    #[test]
    fn a_period_includes_all_of_its_last_day_or_minute() {
        for (text, end) in [
            ("yesterday", "2026-03-29T23:59:59.999"),
            ("2026-01-31", "2026-01-31T23:59:59.999"),
            ("14:30", "2026-03-30T14:30:59.999"),
            ("2h", "2026-03-30T08:15:00"),
        ] {
            let period = period(None, Some(text), &now()).unwrap();
            assert_eq!(shown(period.end()), end, "{text}");
        }
    }

    #[test]
    fn what_is_no_time_or_no_period_is_explained() {
        let error = |since, until| period(since, until, &now()).unwrap_err().to_string();
        for text in [
            "",
            "2",
            "soon",
            "25:00:00",
            "2026-02-30",
            "26-01-14",
            "99999y",
        ] {
            assert!(error(Some(text), None).contains("is not a time"), "{text}");
        }
        assert!(error(Some("23:00"), None).contains("\"yesterday 23:00\""));
        assert!(error(Some("today"), Some("yesterday")).contains("starts (today) after"));
    }
}
