//! A duration setting: milliseconds, or text such as `30m` or `1d 12h`.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period(pub Duration);

impl Period {
    pub const fn minutes(count: u64) -> Self {
        Self(Duration::from_secs(count * 60))
    }

    pub const fn days(count: u64) -> Self {
        Self::minutes(count * 24 * 60)
    }

    pub fn parse(text: &str) -> Option<Duration> {
        let text = text.trim().to_lowercase();
        if let Ok(millis) = text.parse() {
            return Some(Duration::from_millis(millis));
        }
        text.parse::<Span>()
            .ok()?
            .to_duration(SpanRelativeTo::days_are_24_hours())
            .ok()?
            .try_into()
            .ok()
    }
}

impl Serialize for Period {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(u64::try_from(self.0.as_millis()).unwrap_or(u64::MAX))
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = Value::deserialize(deserializer)?;
        let parsed = match &written {
            Value::Number(millis) => millis
                .as_f64()
                .and_then(|millis| Duration::try_from_secs_f64(millis / 1e3).ok()),
            Value::String(text) => Self::parse(text),
            _ => None,
        };
        match parsed {
            Some(span) if !span.is_zero() && span <= Self::days(3650).0 => Ok(Self(span)),
            _ => Err(D::Error::custom(format!(
                "{written} is not a duration between 1 ms and ten years; write milliseconds, or text such as \"30m\" or \"7d\""
            ))),
        }
    }
}
