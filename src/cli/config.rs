//! `mudpuppy config`.

use anyhow::{Context as _, Result};
use clap::Subcommand;
use serde_json::{Value, json};

use super::output::Output;
use crate::base::config::{ConfigFile, KeyPath};
use crate::domain::context::Context;
use crate::owner;

#[derive(Subcommand)]
pub enum Command {
    /// Print a setting as JSON, or all of them
    Get {
        /// A dotted name such as security.presence
        path: Option<String>,
    },
    /// Change a setting (owner only)
    Set {
        /// A dotted name such as approvals.ttl.question
        path: String,
        /// JSON, or else plain text; null puts the default back
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
}

impl Command {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        let document = ConfigFile::load(&context.home)?;
        match self {
            Self::Get { path } => {
                document.settings()?;
                document
                    .warnings()
                    .iter()
                    .for_each(|warning| output.warn(warning));
                let key = KeyPath::parse(path.as_deref().unwrap_or_default())?;
                output.json(&document.get(&key)?.with_context(|| key.unknown())?)
            }
            Self::Set { path, value } => {
                let owner = super::as_owner(context, &format!("config set {path}"))?;
                let key = KeyPath::parse(&path)?;
                // A folder called 2026 is text, although it reads as JSON.
                let as_json = serde_json::from_str::<Value>(&value).ok();
                let as_text = Value::String(value);
                let value = as_json.filter(|json| {
                    document.with(&key, json).is_ok() || document.with(&key, &as_text).is_err()
                });
                owner.set_config(context, &key, &value.unwrap_or(as_text))?;
                owner::config_warnings(context)
                    .iter()
                    .for_each(|warning| output.warn(warning));
                let now = ConfigFile::load(&context.home)?
                    .get(&key)?
                    .unwrap_or_default();
                output.report(
                    &json!({"path": key.to_string(), "value": now}),
                    &format!("{key} = {now}"),
                )
            }
        }
    }
}
