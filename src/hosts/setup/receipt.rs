//! Changes to a host's JSON settings that can be undone one by one.
//!
//! A hook shows by its command whose it is, but a setting such as `"enabled": true` does not. So
//! setup writes down each such change, in a file beside the settings.

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::json::JsonDocument;

/// What setup has changed in one file, oldest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    changes: Vec<Change>,
}

/// A `key` names a setting from the top of the file down, with dots in between.
#[derive(Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "lowercase")]
enum Change {
    /// An empty object or list was added.
    Created {
        key: String,
    },
    Set {
        key: String,
        value: Value,
        previous: Option<Value>,
    },
    Listed {
        key: String,
        item: Value,
    },
}

impl Receipt {
    pub fn parse(text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        serde_json::from_str(text).context("it is not as setup wrote it")
    }

    /// The text of the receipt's file, or `None` if setup has changed nothing.
    pub fn text(&self) -> Result<Option<String>> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        Ok((!self.changes.is_empty()).then_some(text))
    }

    pub fn set(&mut self, document: &JsonDocument, key: &str, value: Value) -> Result<()> {
        let previous = document.get(key);
        if previous.as_ref() == Some(&value) {
            return Ok(());
        }
        self.create_parents(document, key)?;
        document.set(key, &value)?;
        let key = key.to_owned();
        self.changes.push(Change::Set {
            key,
            value,
            previous,
        });
        Ok(())
    }

    /// Adds an item to a list, unless it is there already.
    pub fn list(&mut self, document: &JsonDocument, key: &str, item: Value) -> Result<()> {
        self.create_parents(document, key)?;
        self.create(document, key, &json!([]))?;
        if document.add_item(key, &item)? {
            let key = key.to_owned();
            self.changes.push(Change::Listed { key, item });
        }
        Ok(())
    }

    /// Undoes every change. A setting that has been given another value since then stays.
    pub fn undo(&self, document: &JsonDocument) -> Result<()> {
        for change in self.changes.iter().rev() {
            match change {
                Change::Created { key } => document.remove_empty(key),
                Change::Listed { key, item } => document.remove_item(key, item),
                Change::Set { key, value, .. } if document.get(key).as_ref() != Some(value) => {}
                Change::Set { key, previous, .. } => match previous {
                    Some(previous) => document.set(key, previous)?,
                    None => document.remove(key),
                },
            }
        }
        Ok(())
    }

    fn create_parents(&mut self, document: &JsonDocument, key: &str) -> Result<()> {
        for (end, _dot) in key.match_indices('.') {
            self.create(document, &key[..end], &json!({}))?;
        }
        Ok(())
    }

    fn create(&mut self, document: &JsonDocument, key: &str, empty: &Value) -> Result<()> {
        if document.get(key).is_none() {
            document.set(key, empty)?;
            let key = key.to_owned();
            self.changes.push(Change::Created { key });
        }
        Ok(())
    }
}
