//! The names of the settings: which exist, how they are spelt, and which one a typo meant.
//!
//! A name matches in any letter case and with or without `_` and `-`, so `audit_log` means
//! `auditLog`. The spelling that `Config` serialises is the *canonical* one.

use std::fmt;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use super::{ActiveHours, Config};
use crate::base::text::closest;

const MAX_KEY_BYTES: usize = 256;
/// The one section in which the owner chooses the names.
const KEY_CHOICES: [&str; 2] = ["console", "keys"];

/// The default settings with every optional section filled in, so that every name occurs in it.
static ALL_SETTINGS: LazyLock<Value> = LazyLock::new(|| {
    let mut config = Config::default();
    config.heartbeat.active_hours = Some(ActiveHours::default());
    serde_json::to_value(config).unwrap_or_default()
});

/// A dotted name such as `security.presence`. It need not name a setting, but the parts that do
/// are in their canonical spelling.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyPath(Vec<String>);

/// The result of [`KeyPath::normalise`].
pub(super) struct NormalisedJson {
    pub json: Value,
    /// The keys in `json` that are not settings.
    pub unknown_keys: Vec<KeyPath>,
}

impl KeyPath {
    /// The empty path, which stands for the whole file.
    pub(super) fn root() -> Self {
        Self::default()
    }

    /// Parses a dotted name. An empty name gives the root.
    pub fn parse(dotted: &str) -> Result<Self> {
        ensure!(
            dotted.len() <= MAX_KEY_BYTES,
            "a setting's name is at most {MAX_KEY_BYTES} bytes long"
        );
        let dotted = dotted.trim();
        let mut path = Self::root();
        if dotted.is_empty() {
            return Ok(path);
        }
        for part in dotted.split('.') {
            ensure!(
                !part.trim().is_empty(),
                "`{dotted}` has an empty part; write it like security.auditLog"
            );
            path = path.child(part);
        }
        Ok(path)
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether this names a setting or a section of settings.
    pub fn is_known(&self) -> bool {
        let is_key_choice = self.0.split_last().is_some_and(|(_, it)| it == KEY_CHOICES);
        is_key_choice || self.find_in(&ALL_SETTINGS).is_some()
    }

    /// Looks this path up in JSON whose keys have their canonical spelling.
    pub fn find_in<'a>(&self, json: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(json, |value, part| value.get(part))
    }

    /// Returns the message that there is no such setting, with a suggestion if one is close.
    pub fn unknown_key_message(&self) -> String {
        match self.suggestion() {
            Some(suggestion) => format!("`{self}` is not a setting; did you mean `{suggestion}`?"),
            None => format!("`{self}` is not a setting; `mudpuppy config get` lists them all"),
        }
    }

    /// Finds the setting that this path was probably meant to be.
    fn suggestion(&self) -> Option<String> {
        let settings = Self::root().known_descendants();
        let full_names: Vec<String> = settings.iter().map(Self::to_string).collect();
        if let Some(name) = closest(&self.to_string(), full_names.iter().map(String::as_str)) {
            return Some(name.to_owned());
        }
        // The owner may have put the setting in the wrong section, or left the section out.
        let last_part = closest(self.last_part(), settings.iter().map(Self::last_part))?;
        let setting = settings.iter().find(|path| path.last_part() == last_part)?;
        Some(setting.to_string())
    }

    /// Appends `name`, in its canonical spelling if it is a known one.
    pub(super) fn child(&self, name: &str) -> Self {
        let wanted = comparable(name);
        let canonical = self
            .known_child_names()
            .find(|known| comparable(known) == wanted);
        let mut path = self.clone();
        path.0.push(canonical.unwrap_or(name).to_owned());
        path
    }

    /// The part of this path that comes right after `ancestor`.
    pub(super) fn next_part_after(&self, ancestor: &Self) -> Option<&str> {
        self.0.get(ancestor.0.len()).map(String::as_str)
    }

    /// Prepares `json`, the value at this path, for deserialising: keys get their canonical
    /// spelling, and settings that are null are dropped. Fails if two keys name the same setting.
    pub(super) fn normalise(&self, json: &Value) -> Result<NormalisedJson> {
        let mut unknown_keys = Vec::new();
        let json = self.normalise_value(json, &mut unknown_keys)?;
        Ok(NormalisedJson { json, unknown_keys })
    }

    fn normalise_value(&self, json: &Value, unknown_keys: &mut Vec<Self>) -> Result<Value> {
        let fields = match json {
            Value::Object(fields) if self.known_section().is_some() => fields,
            _ => return Ok(json.clone()),
        };
        let mut normalised = Map::new();
        for (name, value) in fields {
            let path = self.child(name);
            // Null stands for the default, as it does in `config set`.
            if path.is_known() && value.is_null() {
                continue;
            }
            let value = path.normalise_value(value, unknown_keys)?;
            let earlier = normalised.insert(path.last_part().to_owned(), value);
            ensure!(earlier.is_none(), "`{path}` is set twice; keep one");
            if !path.is_known() {
                unknown_keys.push(path);
            }
        }
        Ok(Value::Object(normalised))
    }

    fn last_part(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// The settings directly under this path, if it names a section.
    fn known_section(&self) -> Option<&'static Map<String, Value>> {
        self.find_in(&ALL_SETTINGS)?.as_object()
    }

    fn known_child_names<'a>(&self) -> impl Iterator<Item = &'a str> {
        let names = self.known_section().into_iter().flat_map(Map::keys);
        names.map(String::as_str)
    }

    /// Every section and setting under this path, at any depth.
    fn known_descendants(&self) -> Vec<Self> {
        let mut paths = Vec::new();
        for name in self.known_child_names() {
            let child = self.child(name);
            paths.push(child.clone());
            paths.extend(child.known_descendants());
        }
        paths
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}

/// Reduces a name to the form in which all of its accepted spellings are equal.
fn comparable(name: &str) -> String {
    name.trim().replace(['_', '-'], "").to_lowercase()
}
