//! The `console` section.

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::validate;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConsoleConfig {
    #[serde(deserialize_with = "validate::one_of")]
    pub theme: ThemeChoice,
    pub bell: bool,
    pub mouse: bool,
}

impl Default for ConsoleConfig {
    fn default() -> Self {
        Self {
            theme: ThemeChoice::Auto,
            bell: true,
            mouse: true,
        }
    }
}

/// Whether the terminal's background is dark or light, which decides the tints behind a diff.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ThemeChoice {
    Auto,
    Dark,
    Light,
}
