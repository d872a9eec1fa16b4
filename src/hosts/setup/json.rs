//! Edits to a host's JSON settings that leave every other byte, comments included, as it is.

use anyhow::{Context as _, Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::Installation;
use crate::hosts::Host;

pub struct Settings {
    root: CstRootNode,
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(name, field)| (name.clone(), input(field)))
                .collect(),
        ),
    }
}

/// Made if it is missing.
fn object_in(parent: &CstObject, name: &str) -> Result<CstObject> {
    let copies = parent
        .properties()
        .iter()
        .filter(|property| {
            property
                .name()
                .and_then(|name| name.decoded_value().ok())
                .as_deref()
                == Some(name)
        })
        .count();
    ensure!(
        copies <= 1,
        "`{name}` is there twice, and the host reads only one of them"
    );
    parent
        .object_value_or_create(name)
        .with_context(|| format!("`{name}` is not an object"))
}

impl Settings {
    /// With comments and trailing commas, and nothing else that JSON lacks.
    pub fn parse(text: &str) -> Result<Self> {
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_non_finite_numbers: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        Ok(Self {
            root: CstRootNode::parse(text, &options)?,
        })
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    fn top(&self) -> Result<CstObject> {
        self.root
            .object_value_or_create()
            .context("it does not hold a JSON object")
    }

    pub fn set_hooks(&self, installation: &Installation, is_wanted: bool) -> Result<()> {
        if !is_wanted && self.value()["hooks"].is_null() {
            return Ok(());
        }
        let top = self.top()?;
        if is_wanted && installation.host == Host::Cursor && top.get("version").is_none() {
            top.append("version", input(&json!(1)));
        }
        let (hooks, events) = (
            object_in(&top, "hooks")?,
            if is_wanted {
                installation.events()
            } else {
                &[]
            },
        );
        let is_ours = |hook: &CstNode| {
            hook.to_serde_value()
                .is_some_and(|hook| installation.own_words(&hook).is_some())
        };
        let (mut in_place, mut has_emptied) = (Vec::new(), false);
        for event in hooks.properties() {
            let (Some(list), Some(name)) = (
                event.array_value(),
                event.name().and_then(|name| name.decoded_value().ok()),
            ) else {
                continue;
            };
            let wanted = events
                .iter()
                .find(|(event, _)| *event == name)
                .map(|(_, gates)| installation.entry(*gates));
            let entries = list.elements();
            for entry in entries.iter().cloned() {
                let inner = entry
                    .as_object()
                    .and_then(|group| group.array_value("hooks"))
                    .map(|inner| inner.elements())
                    .unwrap_or_default();
                if entry.to_serde_value() == wanted && !in_place.contains(&name) {
                    in_place.push(name.clone());
                } else if is_ours(&entry) || (!inner.is_empty() && inner.iter().all(is_ours)) {
                    entry.remove();
                } else {
                    inner.into_iter().filter(is_ours).for_each(CstNode::remove);
                }
            }
            if !entries.is_empty()
                && list.elements().is_empty()
                && wanted.is_none()
                && !list.to_string().contains('/')
            {
                event.remove();
                has_emptied = true;
            }
        }
        for (name, gates) in events
            .iter()
            .filter(|(name, _)| !in_place.iter().any(|done| done == name))
        {
            hooks
                .array_value_or_create(name)
                .with_context(|| format!("`hooks.{name}` is not a list"))?
                .append(input(&installation.entry(*gates)));
        }
        remove_if_bare(&top, "hooks", has_emptied);
        Ok(())
    }

    /// Whatever else the user has put in mudpuppy's entry stays.
    pub fn set_server(&self, installation: &Installation, is_wanted: bool) -> Result<()> {
        if !is_wanted {
            let entry = self
                .root
                .object_value()
                .and_then(|top| Some((top.object_value("mcpServers")?.get("mudpuppy")?, top)));
            if let Some((entry, top)) = entry {
                entry.remove();
                remove_if_bare(&top, "mcpServers", true);
            }
            return Ok(());
        }
        let server = object_in(&object_in(&self.top()?, "mcpServers")?, "mudpuppy")?;
        let kind = (installation.host == Host::Claude).then(|| ("type", json!("stdio")));
        for (name, value) in kind.into_iter().chain([
            ("command", json!(installation.program)),
            ("args", json!(installation.server_arguments())),
        ]) {
            match server.get(name) {
                Some(old) if old.to_serde_value().as_ref() == Some(&value) => {}
                Some(old) => old.set_value(input(&value)),
                None => _ = server.append(name, input(&value)),
            }
        }
        Ok(())
    }
}

/// An object that holds nothing, not even a comment, now that our part has gone.
fn remove_if_bare(parent: &CstObject, name: &str, was_ours: bool) {
    let is_bare = parent
        .object_value(name)
        .is_some_and(|object| object.to_string().split_whitespace().collect::<String>() == "{}");
    parent
        .get(name)
        .filter(|_| is_bare && was_ours)
        .into_iter()
        .for_each(|property| property.remove());
}
