//! `config_get` and `config_set`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::spec::{Tool, ToolEffect};
use super::{Queued, ToolContext, sorted, within_text_limit};
use crate::base::config::{ConfigFile, KeyPath};
use crate::base::model::{ConfigChange, Payload};

#[derive(Deserialize, JsonSchema)]
pub struct Get {
    /// A dotted name such as heartbeat.interval. Leave it out for all settings.
    path: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Found {
    Config(Value),
    Value(Value),
    Hint(String),
}

impl Tool for Get {
    const NAME: &str = "config_get";
    const TITLE: &str = "Read settings";
    const DESCRIPTION: &str = "Read mudpuppy's settings as they are in effect: all of them as `config`, or the one at `path` \
        as `value`. An unknown path returns no value and a `hint`. Secrets are never part of the settings.";
    const EFFECT: ToolEffect = ToolEffect::Reads;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let key = KeyPath::parse(self.path.as_deref().unwrap_or_default())?;
        Ok(match ConfigFile::load(&call.context.home)?.get(&key)? {
            Some(all) if key.is_root() => Found::Config(all),
            Some(value) => Found::Value(value),
            None => Found::Hint(key.unknown()),
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Set {
    /// A dotted name such as heartbeat.interval; config_get shows them all.
    path: String,
    /// The new value, as JSON of the setting's type. Durations are milliseconds or text such as "30m". Leave it out for the default.
    #[serde(default)]
    value: Value,
}

#[derive(Serialize)]
struct Asked {
    #[serde(flatten)]
    queued: Queued,
    path: String,
    value: Value,
}

impl Tool for Set {
    const NAME: &str = "config_set";
    const TITLE: &str = "Ask to change a setting";
    const DESCRIPTION: &str = "Ask the owner to change one setting. The value is checked now, but nothing changes until the \
        owner approves. Returns a requestId for approval_status. Never put a credential in a setting.";
    const EFFECT: ToolEffect = ToolEffect::Asks;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let (key, document) = (
            KeyPath::parse(&self.path)?,
            ConfigFile::load(&call.context.home)?,
        );
        call.refuse_credentials(&json!([self.path, self.value]))?;
        within_text_limit("value", &self.value.to_string())?;
        // Hosts tend to send every value as a string when the schema names no type.
        let unquoted = self
            .value
            .as_str()
            .and_then(|text| serde_json::from_str::<Value>(text).ok());
        let value = match (document.with(&key, &self.value), unquoted) {
            (Ok(_), _) => self.value,
            (Err(_), Some(unquoted))
                if !unquoted.is_null() && document.with(&key, &unquoted).is_ok() =>
            {
                unquoted
            }
            (Err(error), _) => return Err(error),
        };
        call.refuse_credentials(&value)?;
        let (path, mut previous) = (key.to_string(), document.get(&key)?.unwrap_or_default());
        call.context.redactor()?.mask_json(&mut previous);
        let summary = if value.is_null() {
            format!("Reset {path}")
        } else {
            format!("Set {path} to {value}")
        };
        let change = ConfigChange {
            path: path.clone(),
            value: value.clone(),
            previous,
        };
        let queued = call.ask(
            &summary,
            Payload::ConfigChange(change),
            json!([path, sorted(&value)]),
        )?;
        Ok(Asked {
            queued,
            path,
            value,
        })
    }
}
