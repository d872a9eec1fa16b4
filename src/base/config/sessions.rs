//! The `sessions` section: what is kept about agent sessions.

use serde::{Deserialize, Serialize};

use super::duration::DurationSetting;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SessionsConfig {
    /// Whether the start of each prompt is stored, to show what an agent was asked.
    pub record_prompts: bool,
    pub keep_prompts: DurationSetting,
}

impl Default for SessionsConfig {
    fn default() -> Self {
        Self {
            record_prompts: true,
            keep_prompts: DurationSetting::days(7),
        }
    }
}
