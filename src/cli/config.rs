//! `mudpuppy config`: reads and changes settings.

use anyhow::{Context as _, Result};
use clap::Subcommand;
use serde_json::{Value, json};

use super::output::Output;
use super::presence::require_owner;
use super::prune::confirm_retention;
use crate::app::keymap::Keymap;
use crate::base::config::{Config, ConfigFile, KeyPath};
use crate::domain::context::Context;
use crate::domain::heartbeat::{Agenda, summarize_plan};
use crate::owner;

#[derive(Subcommand)]
pub enum ConfigCommand {
    /// Print a setting as JSON, or all of them
    Get {
        /// A dotted name such as security.presence
        path: Option<String>,
    },
    /// Change a setting (owner only)
    Set {
        /// A dotted name such as approvals.ttl.question
        path: String,
        /// JSON or plain text; null restores the default
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// List the console's keys, with the name of each action for console.keys
    Keys,
}

impl ConfigCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::Get { path } => get(context, output, path.as_deref().unwrap_or_default()),
            Self::Set { path, value } => set(context, output, &path, value),
            Self::Keys => list_keys(context, output),
        }
    }
}

fn get(context: &Context, output: &mut Output, path: &str) -> Result<()> {
    let file = ConfigFile::load(&context.home)?;
    // An invalid value anywhere in the file is an error, whichever setting was asked for.
    file.settings()?;
    for warning in file.warnings() {
        output.warn(&warning);
    }
    let key = KeyPath::parse(path)?;
    let value = file.get(&key)?.with_context(|| key.unknown_key_message())?;
    output.json(&value)
}

fn set(context: &Context, output: &mut Output, path: &str, typed: String) -> Result<()> {
    let file = ConfigFile::load(&context.home)?;
    let owner = require_owner(context, &format!("config set {path}"))?;
    let key = KeyPath::parse(path)?;
    let value = parse_value(&file, &key, typed);
    refuse_unusable_keys(&file, &key, &value)?;
    let old_retention = file.settings().unwrap_or_default().retention;
    let retention = file.with_value(&key, &value)?.settings()?.retention;
    if let Some(days) = retention.shortened_from(old_retention) {
        confirm_retention(context, output, days)?;
    }
    let was_beating = file.settings().is_ok_and(|old| old.heartbeat.enabled);
    owner.set_config(context, &key, &value)?;
    for warning in owner::config_warnings(context) {
        output.warn(&warning);
    }
    let saved = ConfigFile::load(&context.home)?.get(&key)?;
    let saved = saved.unwrap_or_default();
    let mut text = format!("{key} = {saved}");
    if !was_beating && context.config()?.heartbeat.enabled {
        let plan = summarize_plan(&Agenda::load(context)?);
        text += &format!("\n{plan}. For the whole plan, run: mudpuppy heartbeat explain");
    }
    output.report(&json!({"path": key.to_string(), "value": saved}), &text)
}

/// A mistake that is in `console.keys` already does not keep other settings from being changed,
/// or a choice from being removed.
fn refuse_unusable_keys(file: &ConfigFile, key: &KeyPath, value: &Value) -> Result<()> {
    let keys = file.with_value(key, value)?.settings()?.console.keys;
    let is_unchanged = file.settings().is_ok_and(|old| old.console.keys == keys);
    let was_usable = |old: Config| Keymap::with_choices(&old.console.keys).is_ok();
    let is_repair = value.is_null() && !file.settings().is_ok_and(was_usable);
    if !is_unchanged && !is_repair {
        Keymap::with_choices(&keys)?;
    }
    Ok(())
}

fn list_keys(context: &Context, output: &mut Output) -> Result<()> {
    let keymap = Keymap::with_choices(&context.config()?.console.keys)?;
    if output.wants_json {
        return output.json(&keymap.keys_by_action());
    }
    output.text(&keymap.reference().join("\n"))?;
    output.text("\nTo change one: mudpuppy config set console.keys.approve ctrl-o")
}

/// Reads `typed` as JSON, unless the setting accepts it only as text. For example, `2026` is valid
/// JSON, but as the workspace it is the name of a folder.
fn parse_value(file: &ConfigFile, key: &KeyPath, typed: String) -> Value {
    let Ok(as_json) = serde_json::from_str(&typed) else {
        return Value::String(typed);
    };
    let as_text = Value::String(typed);
    if file.with_value(key, &as_json).is_err() && file.with_value(key, &as_text).is_ok() {
        as_text
    } else {
        as_json
    }
}
