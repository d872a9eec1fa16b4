//! The `retention` section: how long records are kept.

use std::ops::RangeInclusive;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

const ALLOWED_DAYS: RangeInclusive<u32> = 1..=36_500;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RetentionConfig {
    /// `None` keeps everything.
    #[serde(deserialize_with = "days")]
    pub days: Option<u32>,
}

impl RetentionConfig {
    /// Returns the number of days, if this removes something that `old` keeps.
    pub fn shortened_from(self, old: Self) -> Option<u32> {
        self.days
            .filter(|&days| old.days.is_none_or(|old_days| days < old_days))
    }
}

fn days<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    match Option::<u32>::deserialize(&value) {
        Ok(days) if days.is_none_or(|days| ALLOWED_DAYS.contains(&days)) => Ok(days),
        _ => Err(D::Error::custom(format!(
            "{value} is not a whole number of days from 1 to 36500; null keeps everything"
        ))),
    }
}
