//! How a typed tool becomes a row in the registry.

use anyhow::{Result, anyhow, bail};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::ToolContext;
use crate::base::text::closest;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolEffect {
    Reads,
    /// Reads the answer to a request. Were it to wait for the owner too, no answer could be fetched.
    Polls,
    /// Queues a request of its own type.
    Asks,
    Writes,
    /// Reaches someone outside, anew with each call.
    Sends,
    /// Removes something for good.
    Deletes,
}

impl ToolEffect {
    pub fn only_reads(self) -> bool {
        matches!(self, Self::Reads | Self::Polls)
    }

    /// Whether `security.approvalRequired` can make it wait.
    pub fn can_be_gated(self) -> bool {
        matches!(
            self,
            Self::Reads | Self::Writes | Self::Sends | Self::Deletes
        )
    }
}

/// The implementing type is the tool's input; its doc comments describe the arguments to the agent.
pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const TITLE: &str;
    const DESCRIPTION: &str;
    const EFFECT: ToolEffect;
    /// Its arguments or results hold the text of memories, which the audit log must not.
    const HANDLES_MEMORY: bool = false;

    fn run(self, call: &ToolContext) -> Result<impl Serialize>;
}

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
            schema: schema::<T>,
            validate: |input| parse::<T>(input).map(drop),
            run: |call, input| Ok(serde_json::to_value(parse::<T>(input)?.run(call)?)?),
        }
    }

    /// For a call that a person wrote down, where an unknown argument is a slip.
    pub fn check(&self, arguments: &Map<String, Value>) -> Result<()> {
        let known = self.known_arguments(arguments.clone());
        if let Some(stray) = arguments.keys().find(|name| !known.contains_key(*name)) {
            let schema = (self.schema)();
            let names = schema["properties"]
                .as_object()
                .into_iter()
                .flat_map(Map::keys)
                .map(String::as_str);
            let advice = closest(stray, names).map_or("remove it".to_owned(), |meant| {
                format!("did you mean `{meant}`?")
            });
            bail!("{} has no argument `{stray}`; {advice}", self.name);
        }
        (self.validate)(&Value::Object(known))
    }

    /// Unknown arguments are dropped before they can be stored or audited.
    pub(super) fn known_arguments(&self, mut arguments: Map<String, Value>) -> Map<String, Value> {
        if arguments.is_empty() {
            return arguments;
        }
        let schema = (self.schema)();
        arguments.retain(|name, _| {
            schema
                .get("properties")
                .is_some_and(|known| known.get(name).is_some())
        });
        arguments
    }
}

pub(super) fn parse<T: Tool>(input: &Value) -> Result<T> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        let argument = error
            .path()
            .iter()
            .next()
            .map(|_| format!(" `{}`", error.path()))
            .unwrap_or_default();
        let mut problem = error.inner().to_string();
        // serde quotes the value that it did not expect.
        if let Some(at) = problem.rfind(", expected ").filter(|_| T::HANDLES_MEMORY) {
            problem.drain(..at + 2);
        }
        anyhow!(
            "invalid argument{argument}: {problem}. See the input schema of {}",
            T::NAME
        )
    })
}

/// Plain schemas, with no references and no unions with null: some hosts reject either.
fn schema<T: JsonSchema>() -> Map<String, Value> {
    let plain = RecursiveTransform(|schema: &mut Schema| {
        schema.remove("format");
        if let Some(Value::Array(types)) = schema.get("type") {
            let single = types
                .iter()
                .find(|name| *name != "null")
                .cloned()
                .unwrap_or_default();
            schema.insert("type".to_owned(), single);
        }
        if let Some(Value::Array(choices)) = schema.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
        if schema.get("default").is_some_and(Value::is_null) {
            schema.remove("default");
        }
    });
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings
        .with_transform(plain)
        .into_generator()
        .into_root_schema_for::<T>();
    schema.remove("title");
    let mut schema = std::mem::take(schema.ensure_object());
    schema
        .entry("properties")
        .or_insert(Value::Object(Map::new()));
    schema
}
