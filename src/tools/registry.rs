//! Lends the tools to the heartbeat, which is in a lower layer.

use anyhow::Result;
use serde_json::{Map, Value};

use super::AgentSession;
use crate::base::model::Actor;
use crate::domain::context::{Context, ToolRunner, ToolSummary};

/// The real tools, to pass to `Context::open`.
pub struct Registry;

impl ToolRunner for Registry {
    fn find(&self, name: &str) -> Result<ToolSummary> {
        let spec = super::find(name)?;
        Ok(ToolSummary {
            name: spec.name,
            handles_memory: spec.handles_memory,
        })
    }

    fn check_arguments(&self, name: &str, arguments: &Map<String, Value>) -> Result<()> {
        super::find(name)?.check(arguments)
    }

    fn call(
        &self,
        context: &Context,
        actor: Actor,
        project: String,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<Value> {
        let session = AgentSession::new(actor, project);
        super::call(context, &session, name, arguments).map_err(anyhow::Error::msg)
    }
}
