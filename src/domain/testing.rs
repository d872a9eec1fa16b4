//! Scratch homes for the unit tests of this layer.

use anyhow::{Context as _, Result};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::context::{Context, ToolRunner, ToolSummary};
use crate::base::model::Actor;
use crate::base::os::home::Home;

const FAKE_TOOL_NAMES: [&str; 5] = [
    "memory_add",
    "memory_search",
    "memory_stats",
    "telegram_poll",
    "telegram_send",
];

/// Opens a new home. It is deleted when the returned folder is dropped.
pub fn scratch_context() -> (TempDir, Context) {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(&folder.path().join(".mudpuppy")).unwrap();
    let context = Context::open(&home, &FakeTools).unwrap();
    (folder, context)
}

/// Stands in for the real tools. It knows a few names, accepts any arguments and does nothing.
pub struct FakeTools;

impl ToolRunner for FakeTools {
    fn find(&self, name: &str) -> Result<ToolSummary> {
        let name = FAKE_TOOL_NAMES
            .into_iter()
            .find(|known| *known == name)
            .with_context(|| format!("there is no tool `{name}`"))?;
        Ok(ToolSummary {
            name,
            handles_memory: name.starts_with("memory_"),
        })
    }

    fn check_arguments(&self, name: &str, _: &Map<String, Value>) -> Result<()> {
        self.find(name)?;
        Ok(())
    }

    fn call(
        &self,
        _: &Context,
        _: Actor,
        _: String,
        name: &str,
        _: Map<String, Value>,
    ) -> Result<Value> {
        self.find(name)?;
        Ok(json!({"success": true}))
    }
}
