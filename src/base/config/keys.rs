//! Setting names: which exist, and what a misspelt one was meant to be.

use std::fmt;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use super::{ActiveHours, Config};
use crate::base::text::closest;

/// The settings with every optional section filled in, so that each name is present.
static KNOWN: LazyLock<Value> = LazyLock::new(|| {
    let mut config = Config::default();
    config.heartbeat.active_hours = Some(ActiveHours::default());
    serde_json::to_value(config).unwrap_or_default()
});

/// A dotted name such as `security.presence`, with its known parts in their proper spelling.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyPath(pub(super) Vec<String>);

impl KeyPath {
    pub fn parse(dotted: &str) -> Result<Self> {
        ensure!(
            dotted.len() <= 256,
            "a setting's name is at most 256 bytes long"
        );
        let dotted = dotted.trim();
        let parts = dotted.split('.').filter(|_| !dotted.is_empty());
        ensure!(
            parts.clone().all(|part| !part.trim().is_empty()),
            "`{dotted}` has an empty part; write it like security.auditLog"
        );
        Ok(parts.fold(Self::default(), |path, part| path.child(part)))
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_known(&self) -> bool {
        self.find_in(&KNOWN).is_some()
    }

    pub fn find_in<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(value, |value, part| value.get(part))
    }

    /// Says that there is no such setting, and names the likeliest one.
    pub fn unknown(&self) -> String {
        let mut names = Vec::new();
        Self::default().collect_known(&mut names);
        let (typed, last) = (self.to_string(), self.0.last().map_or("", String::as_str));
        let leaf_of = |name: &'_ String| name.rsplit('.').next().unwrap_or_default().to_owned();
        let leaves: Vec<String> = names.iter().map(leaf_of).collect();
        let in_another_section = || {
            let leaf = closest(last, leaves.iter().map(String::as_str))?;
            names
                .iter()
                .find(|name| leaf_of(name) == leaf)
                .map(String::as_str)
        };
        match closest(&typed, names.iter().map(String::as_str)).or_else(in_another_section) {
            Some(meant) => format!("`{typed}` is not a setting; did you mean `{meant}`?"),
            None => format!("`{typed}` is not a setting; `mudpuppy config get` lists them all"),
        }
    }

    pub(super) fn child(&self, written: &str) -> Self {
        let bare = |name: &str| name.trim().replace(['_', '-'], "").to_lowercase();
        let wanted = bare(written);
        let proper = self.known_children().find(|name| bare(name) == wanted);
        Self(
            [
                self.0.as_slice(),
                &[proper.map_or(written, String::as_str).to_owned()],
            ]
            .concat(),
        )
    }

    /// `value` with its keys in their proper spelling. The paths of those that are not settings go to `unknown`.
    pub(super) fn respell(&self, value: &Value, unknown: &mut Vec<Self>) -> Result<Value> {
        let (Value::Object(fields), Some(Value::Object(_))) = (value, self.find_in(&KNOWN)) else {
            return Ok(value.clone());
        };
        let mut proper = Map::new();
        for (written, field) in fields {
            let path = self.child(written);
            let name = path.0.last().cloned().unwrap_or_default();
            // Null stands for the default, as it does in `config set`.
            if path.is_known() && field.is_null() {
                continue;
            }
            ensure!(
                proper.insert(name, path.respell(field, unknown)?).is_none(),
                "`{path}` is there twice; keep one"
            );
            unknown.extend((!path.is_known()).then_some(path));
        }
        Ok(Value::Object(proper))
    }

    fn known_children(&self) -> impl Iterator<Item = &'static String> {
        self.find_in(&KNOWN)
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(Map::keys)
    }

    fn collect_known(&self, names: &mut Vec<String>) {
        for child in self.known_children().map(|name| self.child(name)) {
            names.push(child.to_string());
            child.collect_known(names);
        }
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}
