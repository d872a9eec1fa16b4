//! Checks on single settings, for use with `#[serde(deserialize_with)]`.
//!
//! Each error says what is allowed. The caller adds the setting's name and line.

use std::str::FromStr;
use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use strum::VariantNames;

use super::duration::DurationSetting;

const MIN_HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
const MAX_HEARTBEAT_INTERVAL: Duration = Duration::from_hours(31 * 24);
const MAX_CLASSIFIER_DEADLINE: Duration = Duration::from_secs(20);

/// Accepts the name of one of the variants of `T`, in any letter case.
pub(super) fn one_of<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr + VariantNames,
{
    let value = Value::deserialize(deserializer)?;
    parse_variant(&value).ok_or_else(|| {
        let choices = T::VARIANTS.join(", ");
        D::Error::custom(format!("{value} is not one of: {choices}"))
    })
}

/// Parses a JSON string as an enum variant, ignoring letter case and surrounding spaces.
pub(super) fn parse_variant<T: FromStr>(value: &Value) -> Option<T> {
    value.as_str()?.trim().to_lowercase().parse().ok()
}

/// Accepts a number from 0 to 1.
pub(super) fn fraction<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let number = f64::deserialize(deserializer)?;
    if !(0.0..=1.0).contains(&number) {
        return Err(D::Error::custom(format!("{number} is not between 0 and 1")));
    }
    Ok(number)
}

pub(super) fn heartbeat_interval<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<DurationSetting, D::Error> {
    let interval = DurationSetting::deserialize(deserializer)?;
    if !(MIN_HEARTBEAT_INTERVAL..=MAX_HEARTBEAT_INTERVAL).contains(&interval.0) {
        return Err(D::Error::custom(
            "it has to be between 1 second and 31 days; a number is milliseconds, \
             so write \"30m\" for minutes",
        ));
    }
    Ok(interval)
}

pub(super) fn classifier_deadline<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<DurationSetting, D::Error> {
    let deadline = DurationSetting::deserialize(deserializer)?;
    if deadline.0 > MAX_CLASSIFIER_DEADLINE {
        return Err(D::Error::custom("it can be at most 20 seconds"));
    }
    Ok(deadline)
}

/// Accepts an HTTP or HTTPS URL, and removes trailing slashes so that a path can be appended.
pub(super) fn http_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    let trimmed = text.trim().trim_end_matches('/');
    match reqwest::Url::parse(trimmed) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(trimmed.to_owned()),
        _ => Err(D::Error::custom(format!(
            "`{text}` is not an http:// or https:// address"
        ))),
    }
}

/// Like [`http_url`], for a setting that may be left out.
pub(super) fn optional_http_url<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    http_url(deserializer).map(Some)
}
