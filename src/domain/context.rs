//! The handle on an open home that every feature takes as its first argument.

use anyhow::Result;
use serde_json::{Map, Value};

use crate::base::config::{Config, ConfigFile, secrets};
use crate::base::model::Actor;
use crate::base::os::home::Home;
use crate::base::text::redact::Redactor;
use crate::store::Store;

/// An open home: its paths, its database, and a way to call the agents' tools.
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

    /// Builds a redactor from `secrets.env` as it is now.
    pub fn redactor(&self) -> Result<Redactor> {
        secrets::redactor(&self.home)
    }
}

/// What the heartbeat needs from the agents' tools. The tools are a higher layer, so whoever
/// opens a home passes them in.
pub trait ToolRunner: Sync {
    /// Looks a tool up by name. If there is none, the error says what to do.
    fn find(&self, name: &str) -> Result<ToolSummary>;

    /// Checks arguments from a heartbeat task, without running the tool.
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

/// What the heartbeat needs to know about one tool.
pub struct ToolSummary {
    pub name: &'static str,
    /// Whether its arguments may hold the text of a memory, which must stay out of the audit log.
    pub handles_memory: bool,
}
