//! An open home, which is what every feature works on.

use anyhow::Result;
use serde_json::{Map, Value};

use crate::base::config::{Config, ConfigFile, secrets};
use crate::base::model::Actor;
use crate::base::os::home::Home;
use crate::base::text::redact::Redactor;
use crate::store::Store;

pub struct Context {
    pub home: Home,
    pub store: Store,
    pub tools: &'static dyn ToolRunner,
}

impl Context {
    /// Reads `config.json` afresh, so that a hand edit takes effect at once.
    pub fn config(&self) -> Result<Config> {
        ConfigFile::load(&self.home)?.settings()
    }

    pub fn redactor(&self) -> Result<Redactor> {
        secrets::redactor(&self.home)
    }
}

/// What the heartbeat needs from the agents' tools. The tools are a higher layer, so whoever
/// opens a home passes them in.
pub trait ToolRunner: Sync {
    /// Fails with advice if there is no tool with this name.
    fn find(&self, name: &str) -> Result<ToolSummary>;

    /// Checks arguments that a person wrote down, without running the tool.
    fn check_arguments(&self, name: &str, arguments: &Map<String, Value>) -> Result<()>;

    /// Calls a tool as an agent would, so the call is gated and audited.
    fn call(
        &self,
        context: &Context,
        actor: Actor,
        project: String,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<Value>;
}

pub struct ToolSummary {
    pub name: &'static str,
    /// Its arguments may hold the text of a memory, which must stay out of the audit log.
    pub handles_memory: bool,
}
