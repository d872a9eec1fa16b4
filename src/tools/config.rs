//! The settings tools: `config_get` and `config_set`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::context::ToolContext;
use super::limits::check_text_size;
use super::queued::QueuedReply;
use super::spec::{Tool, ToolEffect};
use crate::base::config::{ConfigFile, KeyPath};
use crate::base::model::{ConfigChange, Payload};

#[derive(Deserialize, JsonSchema)]
pub struct ConfigGetTool {
    /// A dotted name such as heartbeat.interval. Leave it out for all settings.
    path: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum ConfigGetReply {
    Config(Value),
    Value(Value),
    Hint(String),
}

impl Tool for ConfigGetTool {
    const NAME: &str = "config_get";
    const TITLE: &str = "Read settings";
    const DESCRIPTION: &str = "Read mudpuppy's current settings: all of them as `config`, or the \
        one at `path` as `value`. An unknown path returns a `hint` instead. Secrets are never \
        part of the settings.";
    const EFFECT: ToolEffect = ToolEffect::Reads;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let key = KeyPath::parse(self.path.as_deref().unwrap_or_default())?;
        let file = ConfigFile::load(&call.context.home)?;
        Ok(match file.get(&key)? {
            Some(all) if key.is_root() => ConfigGetReply::Config(all),
            Some(value) => ConfigGetReply::Value(value),
            None => ConfigGetReply::Hint(key.unknown_key_message()),
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ConfigSetTool {
    /// A dotted name such as heartbeat.interval; config_get shows them all.
    path: String,
    /// The new value as JSON, or none for the default. A duration is milliseconds, or like "30m".
    #[serde(default)]
    value: Value,
}

#[derive(Serialize)]
struct ConfigSetReply {
    #[serde(flatten)]
    queued: QueuedReply,
    path: String,
    value: Value,
}

impl Tool for ConfigSetTool {
    const NAME: &str = "config_set";
    const TITLE: &str = "Ask to change a setting";
    const DESCRIPTION: &str = "Ask the owner to change one setting. The value is checked now, but \
        nothing changes until the owner approves. Returns a requestId for approval_status. Never \
        put a credential in a setting.";
    const EFFECT: ToolEffect = ToolEffect::Asks;

    fn run(self, call: &ToolContext) -> Result<impl Serialize> {
        let key = KeyPath::parse(&self.path)?;
        let file = ConfigFile::load(&call.context.home)?;
        call.refuse_credentials(&json!([self.path, self.value]))?;
        check_text_size("value", &self.value.to_string())?;
        let value = valid_value(&file, &key, self.value)?;
        // Parsing a string as JSON can reveal a credential that its escapes had hidden.
        call.refuse_credentials(&value)?;

        let path = key.to_string();
        let mut previous = file.get(&key)?.unwrap_or_default();
        call.context.redactor()?.mask_json(&mut previous);
        let summary = if value.is_null() {
            format!("Reset {path}")
        } else {
            format!("Set {path} to {value}")
        };
        let payload = Payload::ConfigChange(ConfigChange {
            path: path.clone(),
            value: value.clone(),
            previous,
        });
        let queued = call.ask_owner(&summary, payload, json!([path, value]))?;
        Ok(ConfigSetReply {
            queued,
            path,
            value,
        })
    }
}

/// Returns `value` if the setting accepts it. Hosts tend to send every value as a string when the
/// schema names no type, so a string that the setting rejects is also tried as JSON.
fn valid_value(file: &ConfigFile, key: &KeyPath, value: Value) -> Result<Value> {
    let Err(error) = file.with_value(key, &value) else {
        return Ok(value);
    };
    if let Some(text) = value.as_str()
        && let Ok(parsed) = serde_json::from_str::<Value>(text)
        && !parsed.is_null()
        && file.with_value(key, &parsed).is_ok()
    {
        return Ok(parsed);
    }
    Err(error)
}
