//! Durations in the settings, written as milliseconds or as text such as `30m` or `1d 12h`.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

const TEN_YEARS: Duration = Duration::from_hours(10 * 365 * 24);

/// A duration setting. It is read from either notation and serialised as milliseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DurationSetting(pub Duration);

impl DurationSetting {
    pub const fn seconds(count: u64) -> Self {
        Self(Duration::from_secs(count))
    }

    pub const fn minutes(count: u64) -> Self {
        Self(Duration::from_mins(count))
    }

    pub const fn days(count: u64) -> Self {
        Self(Duration::from_hours(count * 24))
    }

    /// Parses either notation. Returns `None` for anything else, and for a negative duration.
    pub fn parse(text: &str) -> Option<Duration> {
        let text = text.trim().to_lowercase();
        if let Ok(millis) = text.parse() {
            return Some(Duration::from_millis(millis));
        }
        let span: Span = text.parse().ok()?;
        let signed = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        Duration::try_from(signed).ok()
    }
}

impl Serialize for DurationSetting {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let millis = u64::try_from(self.0.as_millis()).unwrap_or(u64::MAX);
        serializer.serialize_u64(millis)
    }
}

impl<'de> Deserialize<'de> for DurationSetting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        match duration_from_json(&value) {
            Some(duration) if !duration.is_zero() && duration <= TEN_YEARS => Ok(Self(duration)),
            _ => Err(D::Error::custom(format!(
                "{value} is not a duration between 1 ms and ten years; \
                 write milliseconds, or text such as \"30m\" or \"7d\""
            ))),
        }
    }
}

fn duration_from_json(value: &Value) -> Option<Duration> {
    match value {
        Value::Number(millis) => Duration::try_from_secs_f64(millis.as_f64()? / 1000.0).ok(),
        Value::String(text) => DurationSetting::parse(text),
        _ => None,
    }
}
