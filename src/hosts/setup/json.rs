//! Edits a host's JSON settings while leaving every other byte as it is, comments included.

use anyhow::{Context as _, Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::Installation;
use super::hook_command::{HookCommand, is_same_command};

/// A parsed settings file. Its nodes are shared handles, so editing takes only `&self`.
pub struct JsonDocument {
    root: CstRootNode,
}

/// An entry that should be in the list under `hooks.EVENT`.
pub struct WantedHook<'a> {
    pub event_name: &'a str,
    /// The command that `entry` runs.
    pub command: &'a str,
    pub entry: Value,
}

impl WantedHook<'_> {
    /// Whether `node` is this entry already, however its command is quoted.
    fn matches(&self, node: &CstNode) -> bool {
        let Some(mut found) = node.to_serde_value() else {
            return false;
        };
        let is_group = self.entry.get("hooks").is_some();
        let pointer = if is_group {
            "/hooks/0/command"
        } else {
            "/command"
        };
        if let Some(Value::String(command)) = found.pointer_mut(pointer)
            && is_same_command(command, self.command)
        {
            *command = self.command.to_owned();
        }
        found == self.entry
    }
}

impl JsonDocument {
    /// Parses JSON that may have comments and trailing commas, but no other extension.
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
        let root = CstRootNode::parse(text, &options)?;
        Ok(Self { root })
    }

    /// The document's value, which is null if the file is empty.
    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    /// Adds a top-level key, unless it is there already.
    pub fn add_if_missing(&self, name: &str, value: &Value) -> Result<()> {
        let top = self.top_object()?;
        if top.get(name).is_none() {
            top.append(name, to_cst(value));
        }
        Ok(())
    }

    /// Makes `wanted` the only mudpuppy hooks in the file. One that is there already stays in
    /// place.
    pub fn set_hooks(&self, wanted: &[WantedHook], installation: &Installation) -> Result<()> {
        let top = self.top_object()?;
        let hooks = child_object(&top, "hooks")?;
        let mut missing: Vec<&WantedHook> = wanted.iter().collect();
        let mut has_removed_event = false;

        for event in hooks.properties() {
            let Some(name) = property_name(&event) else {
                continue;
            };
            let Some(list) = event.array_value() else {
                continue;
            };
            let was_empty = list.elements().is_empty();
            for entry in list.elements() {
                let is_this_entry =
                    |hook: &&WantedHook| hook.event_name == name && hook.matches(&entry);
                match missing.iter().position(is_this_entry) {
                    Some(index) => _ = missing.remove(index),
                    None => remove_mudpuppy_hooks(entry, installation),
                }
            }

            let is_emptied = !was_empty && list.elements().is_empty();
            let is_wanted = wanted.iter().any(|hook| hook.event_name == name);
            // In a list with no elements, a slash can only be part of a comment.
            if is_emptied && !is_wanted && !list.to_string().contains('/') {
                event.remove();
                has_removed_event = true;
            }
        }

        for hook in missing {
            hooks
                .array_value_or_create(hook.event_name)
                .with_context(|| format!("`hooks.{}` is not a list", hook.event_name))?
                .append(to_cst(&hook.entry));
        }
        if has_removed_event {
            remove_if_empty(&top, "hooks");
        }
        Ok(())
    }

    /// Removes all of mudpuppy's hooks.
    pub fn remove_hooks(&self, installation: &Installation) -> Result<()> {
        if self.value()["hooks"].is_null() {
            return Ok(());
        }
        self.set_hooks(&[], installation)
    }

    /// Sets one field of mudpuppy's MCP server. Whatever else the user has put there stays.
    pub fn set_server_field(&self, name: &str, value: &Value) -> Result<()> {
        let servers = child_object(&self.top_object()?, "mcpServers")?;
        let server = child_object(&servers, "mudpuppy")?;
        match server.get(name) {
            Some(field) if field.to_serde_value().as_ref() == Some(value) => {}
            Some(field) => field.set_value(to_cst(value)),
            None => _ = server.append(name, to_cst(value)),
        }
        Ok(())
    }

    /// Removes mudpuppy's MCP server.
    pub fn remove_server(&self) {
        if let Some(top) = self.root.object_value()
            && let Some(servers) = top.object_value("mcpServers")
            && let Some(server) = servers.get("mudpuppy")
        {
            server.remove();
            remove_if_empty(&top, "mcpServers");
        }
    }

    /// The value of a setting, whose `key` names it from the top down with dots in between.
    pub fn get(&self, key: &str) -> Option<Value> {
        self.property(key)?.to_serde_value()
    }

    pub fn set(&self, key: &str, value: &Value) -> Result<()> {
        let (parent, name) = self.parent_of(key)?;
        match parent.get(name) {
            Some(property) => property.set_value(to_cst(value)),
            None => _ = parent.append(name, to_cst(value)),
        }
        Ok(())
    }

    pub fn remove(&self, key: &str) {
        if let Some(property) = self.property(key) {
            property.remove();
        }
    }

    /// Removes an object or a list that holds nothing, not even a comment.
    pub fn remove_empty(&self, key: &str) {
        let value = self.property(key).and_then(|property| property.value());
        let text = value.map(|value| value.to_string()).unwrap_or_default();
        if ["{}", "[]"].contains(&text.split_whitespace().collect::<String>().as_str()) {
            self.remove(key);
        }
    }

    /// Appends an item to a list that lacks it. Returns whether it did.
    pub fn add_item(&self, key: &str, item: &Value) -> Result<bool> {
        let (parent, name) = self.parent_of(key)?;
        let list = parent
            .array_value_or_create(name)
            .with_context(|| format!("`{key}` is not a list"))?;
        if self.find_item(key, item).is_some() {
            return Ok(false);
        }
        if list.elements().is_empty() {
            list.ensure_multiline();
        }
        list.append(to_cst(item));
        Ok(true)
    }

    pub fn remove_item(&self, key: &str, item: &Value) {
        if let Some(element) = self.find_item(key, item) {
            element.remove();
        }
    }

    fn find_item(&self, key: &str, item: &Value) -> Option<CstNode> {
        let mut elements = self.property(key)?.array_value()?.elements().into_iter();
        elements.find(|element| element.to_serde_value().as_ref() == Some(item))
    }

    fn property(&self, key: &str) -> Option<CstObjectProp> {
        let mut names = key.split('.');
        let last = names.next_back()?;
        let parent = names.try_fold(self.root.object_value()?, |it, name| it.object_value(name));
        parent?.get(last)
    }

    /// The object that holds a setting, which is created if it is missing, and the name in there.
    fn parent_of<'a>(&self, key: &'a str) -> Result<(CstObject, &'a str)> {
        let mut names = key.split('.');
        let last = names.next_back().unwrap_or(key);
        let parent = names.try_fold(self.top_object()?, |it, name| child_object(&it, name))?;
        Ok((parent, last))
    }

    /// The top-level object, which is created if the file is empty.
    fn top_object(&self) -> Result<CstObject> {
        self.root
            .object_value_or_create()
            .context("it does not hold a JSON object")
    }
}

/// Removes an entry of an event's list if it is mudpuppy's. From a group that also holds other
/// hooks, only mudpuppy's are removed.
fn remove_mudpuppy_hooks(entry: CstNode, installation: &Installation) {
    let is_ours = |node: &CstNode| {
        let hook = node.to_serde_value().unwrap_or_default();
        HookCommand::from_settings(&hook, installation).is_some()
    };
    let grouped_hooks = entry
        .as_object()
        .and_then(|group| group.array_value("hooks"))
        .map(|list| list.elements())
        .unwrap_or_default();

    let is_our_group = !grouped_hooks.is_empty() && grouped_hooks.iter().all(is_ours);
    if is_our_group || is_ours(&entry) {
        entry.remove();
        return;
    }
    for hook in grouped_hooks {
        if is_ours(&hook) {
            hook.remove();
        }
    }
}

/// The object under `name`, which is created if it is missing.
fn child_object(parent: &CstObject, name: &str) -> Result<CstObject> {
    let occurrences = parent
        .properties()
        .iter()
        .filter(|property| property_name(property).as_deref() == Some(name))
        .count();
    ensure!(
        occurrences <= 1,
        "`{name}` is there twice, and the host reads only one of them"
    );
    parent
        .object_value_or_create(name)
        .with_context(|| format!("`{name}` is not an object"))
}

fn property_name(property: &CstObjectProp) -> Option<String> {
    property.name()?.decoded_value().ok()
}

/// Removes the object under `name` if it holds nothing, not even a comment.
fn remove_if_empty(parent: &CstObject, name: &str) {
    let Some(object) = parent.object_value(name) else {
        return;
    };
    let compact_text: String = object.to_string().split_whitespace().collect();
    if compact_text == "{}"
        && let Some(property) = parent.get(name)
    {
        property.remove();
    }
}

fn to_cst(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_cst).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(name, field)| (name.clone(), to_cst(field)))
                .collect(),
        ),
    }
}
