//! The `Tool` trait, and the untyped `ToolSpec` that the registry keeps for each tool.

use anyhow::{Result, anyhow, bail};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::context::ToolContext;
use super::stringified;
use crate::base::text::closest;

/// What a tool does, which decides how its calls are handled and how hosts are told about it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolEffect {
    Reads,
    /// Reads the decision on a request.
    Polls,
    /// Queues a request by itself.
    Asks,
    Writes,
    /// Sends something to a person, and a repeated call sends it again.
    Sends,
    /// Removes something permanently.
    Deletes,
}

impl ToolEffect {
    pub fn only_reads(self) -> bool {
        matches!(self, Self::Reads | Self::Polls)
    }

    /// Whether `security.approvalRequired` applies. A tool that asks already waits for the owner,
    /// and if polling needed approval too, an agent could never learn a decision.
    pub fn can_require_approval(self) -> bool {
        matches!(
            self,
            Self::Reads | Self::Writes | Self::Sends | Self::Deletes
        )
    }
}

/// A tool. The implementing type holds its arguments, and the doc comments on that type go into
/// the schema that agents read.
pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const TITLE: &str;
    const DESCRIPTION: &str;
    const EFFECT: ToolEffect;
    /// Whether the arguments or results can hold a memory's text, which must not be audited.
    const HANDLES_MEMORY: bool = false;

    fn run(self, call: &ToolContext) -> Result<impl Serialize>;
}

/// A `Tool` that takes and returns JSON, so that all tools fit in one list.
pub struct ToolSpec {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub effect: ToolEffect,
    pub handles_memory: bool,
    pub schema: fn() -> Map<String, Value>,
    pub(super) validate: fn(&Value) -> Result<()>,
    pub(super) run: fn(&ToolContext, &Value) -> Result<Value>,
}

impl ToolSpec {
    pub(super) const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            title: T::TITLE,
            description: T::DESCRIPTION,
            effect: T::EFFECT,
            handles_memory: T::HANDLES_MEMORY,
            schema: input_schema::<T>,
            validate: |input| parse_input::<T>(input).map(drop),
            run: |call, input| {
                let output = parse_input::<T>(input)?.run(call)?;
                Ok(serde_json::to_value(output)?)
            },
        }
    }

    /// Validates arguments that a person wrote. An unknown one is probably a typo, so it fails.
    pub(super) fn validate_strictly(&self, arguments: &Map<String, Value>) -> Result<()> {
        let names = self.argument_names();
        if let Some(unknown) = arguments.keys().find(|name| !names.contains(name)) {
            let advice = match closest(unknown, names.iter().map(String::as_str)) {
                Some(similar) => format!("did you mean `{similar}`?"),
                None => "remove it".to_owned(),
            };
            bail!("{} has no argument `{unknown}`; {advice}", self.name);
        }
        (self.validate)(&Value::Object(arguments.clone()))
    }

    /// Decodes an agent's stringified arguments. Drops those that the tool does not have, so that
    /// they are never stored or audited.
    pub(super) fn clean_arguments(&self, mut arguments: Map<String, Value>) -> Map<String, Value> {
        // Generating the schema takes time, and many calls have no arguments.
        if !arguments.is_empty() {
            let schema = Value::Object((self.schema)());
            arguments.retain(|name, _| schema["properties"].get(name).is_some());
            stringified::decode_fields(&mut arguments, &schema);
        }
        arguments
    }

    fn argument_names(&self) -> Vec<String> {
        match (self.schema)().get("properties") {
            Some(Value::Object(properties)) => properties.keys().cloned().collect(),
            _ => Vec::new(),
        }
    }
}

/// Reads the arguments of an agent's call ahead of the call itself, and in the same way.
pub fn preview_input<T: Tool>(arguments: &Map<String, Value>) -> Result<T> {
    let arguments = ToolSpec::of::<T>().clean_arguments(arguments.clone());
    parse_input(&Value::Object(arguments))
}

/// Reads a tool's arguments. The error names the argument that is wrong.
fn parse_input<T: Tool>(input: &Value) -> Result<T> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        let argument = match error.path().iter().next() {
            Some(_) => format!(" `{}`", error.path()),
            None => String::new(),
        };
        let message = error.inner().to_string();
        let problem = if T::HANDLES_MEMORY {
            without_rejected_value(&message)
        } else {
            &message
        };
        anyhow!(
            "invalid argument{argument}: {problem}. See the input schema of {}",
            T::NAME
        )
    })
}

/// serde writes `invalid type: string "…", expected u8`. The quoted value could be a memory's text,
/// and errors are audited, so this keeps only `expected u8`.
fn without_rejected_value(message: &str) -> &str {
    match message.rfind(", expected ") {
        Some(comma) => &message[comma + ", ".len()..],
        None => message,
    }
}

/// Generates a schema without references or unions with null, because some hosts reject those.
fn input_schema<T: JsonSchema>() -> Map<String, Value> {
    let mut settings = SchemaSettings::draft2020_12();
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings
        .with_transform(RecursiveTransform(remove_null_and_format))
        .into_generator()
        .into_root_schema_for::<T>();
    schema.remove("title");
    let mut schema = std::mem::take(schema.ensure_object());
    schema
        .entry("properties")
        .or_insert(Value::Object(Map::new()));
    schema
}

fn remove_null_and_format(schema: &mut Schema) {
    schema.remove("format");
    if let Some(Value::Array(types)) = schema.get("type") {
        let only_type = types.iter().find(|name| *name != "null").cloned();
        schema.insert("type".to_owned(), only_type.unwrap_or_default());
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
}
