//! The one place that reads the wall clock.

use std::cell::RefCell;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

/// Tests move time for every process of a home at once, by rewriting the file that
/// `MUDPUPPY_CLOCK_FILE` names. A release build has no such clock, because whoever sets the
/// variable could bring an expired rule or request back to life.
#[cfg(debug_assertions)]
fn test_clock() -> Option<Timestamp> {
    use std::ffi::OsString;
    use std::sync::LazyLock;

    static FILE: LazyLock<Option<OsString>> =
        LazyLock::new(|| std::env::var_os("MUDPUPPY_CLOCK_FILE"));
    let text = std::fs::read_to_string(FILE.as_ref()?).ok()?;
    text.trim().parse().ok().map(Timestamp)
}

/// Unix milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub fn now() -> Self {
        #[cfg(debug_assertions)]
        if let Some(time) = test_clock() {
            return time;
        }
        SystemTime::now().into()
    }

    pub fn plus(self, span: Duration) -> Self {
        Self(self.0.saturating_add(millis(span)))
    }

    pub fn minus(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(millis(span)))
    }

    /// The time that has passed since `earlier`, or zero if `earlier` is in the future.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(u64::try_from(self.0.saturating_sub(earlier.0)).unwrap_or(0))
    }

    /// What a wall clock in `zone` shows.
    pub fn civil(self, zone: &TimeZone) -> DateTime {
        zone.to_datetime(self.within_calendar())
    }

    /// The same instant in the system's zone.
    pub fn zoned(self) -> jiff::ZonedDateTime {
        self.within_calendar().to_zoned_datetime(display_zone())
    }

    fn within_calendar(self) -> jiff::Timestamp {
        let limit = if self.0 < 0 {
            jiff::Timestamp::MIN
        } else {
            jiff::Timestamp::MAX
        };
        jiff::Timestamp::from_millisecond(self.0).unwrap_or(limit)
    }

    /// The instant at which a wall clock in `zone` shows `time`. A time that daylight saving skips
    /// is moved later by the length of the gap. A time that it repeats means the first occurrence.
    pub fn from_civil(time: DateTime, zone: &TimeZone) -> Option<Self> {
        zone.to_timestamp(time)
            .ok()
            .map(|instant| Self(instant.as_millisecond()))
    }

    /// Formats with `strftime` directives in the system's zone.
    pub fn local(self, format: &str) -> String {
        self.civil(&display_zone()).strftime(format).to_string()
    }

    pub fn date_and_time(self) -> String {
        self.local("%Y-%m-%d %H:%M:%S")
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(time.duration_since(UNIX_EPOCH).map_or(0, millis))
    }
}

/// The system's time zone, cached for a minute. It reads `/etc/localtime` itself, because
/// `TimeZone::system` first lists every zone on the disk, which costs a short command a fifth of
/// its run time.
fn display_zone() -> TimeZone {
    thread_local! {
        static CACHE: RefCell<Option<(Instant, TimeZone)>> = const { RefCell::new(None) };
    }
    CACHE.with_borrow_mut(|cache| {
        cache.take_if(|(read_at, _)| read_at.elapsed() > Duration::from_mins(1));
        let (_, zone) = cache.get_or_insert_with(|| (Instant::now(), read_system_zone()));
        zone.clone()
    })
}

fn read_system_zone() -> TimeZone {
    if std::env::var_os("TZ").is_none()
        && let Ok(rules) = std::fs::read("/etc/localtime")
        && let Ok(zone) = TimeZone::tzif("local", &rules)
    {
        return zone;
    }
    TimeZone::system()
}

fn millis(span: Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(i64::MAX)
}
