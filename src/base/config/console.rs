//! The `console` section.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use strum::{EnumString, VariantNames};

use super::validate;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConsoleConfig {
    #[serde(deserialize_with = "validate::one_of")]
    pub theme: ThemeChoice,
    pub bell: bool,
    pub mouse: bool,
    /// The console checks the names and the keys, so that a mistake here never stops the gate.
    pub keys: KeyChoices,
}

impl Default for ConsoleConfig {
    fn default() -> Self {
        Self {
            theme: ThemeChoice::Auto,
            bell: true,
            mouse: true,
            keys: KeyChoices::new(),
        }
    }
}

/// The keys for each action that is not to have its default ones.
pub type KeyChoices = BTreeMap<String, KeyList>;

/// The names of some keys. They are written as a list, or as one text with spaces between them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct KeyList(pub Vec<String>);

impl<'de> Deserialize<'de> for KeyList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let names = match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(text.split_whitespace().map(str::to_owned).collect()),
            other => serde_json::from_value(other),
        };
        let advice = r#"write a key such as "x", or a list such as ["x", "ctrl-x"]"#;
        names.map(Self).map_err(|_| D::Error::custom(advice))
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
