//! The `notify` section: how the owner is called back.

use serde::{Deserialize, Serialize};

use super::duration::DurationSetting;
use super::validate;
use crate::base::os::desktop::DesktopProtocol;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NotifyConfig {
    /// A program and its arguments. It gets each notice as JSON on its standard input.
    pub command: Vec<String>,
    /// How long the command may run.
    pub timeout: DurationSetting,
    /// How the console asks its terminal for a desktop notification.
    #[serde(deserialize_with = "validate::one_of")]
    pub desktop: DesktopProtocol,
    /// The end of a turn is announced if the turn took at least this long.
    pub long_task: DurationSetting,
    /// Things that follow each other more closely than this share a notice.
    pub burst_gap: DurationSetting,
}

impl Default for NotifyConfig {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            timeout: DurationSetting::seconds(10),
            desktop: DesktopProtocol::Auto,
            long_task: DurationSetting::minutes(1),
            burst_gap: DurationSetting::seconds(3),
        }
    }
}
