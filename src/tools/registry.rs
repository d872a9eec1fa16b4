//! The list of tools, and finding one by name.

use anyhow::{Context as _, Result};
use serde_json::{Map, Value};

use super::context::AgentSession;
use super::spec::ToolSpec;
use super::{approval, config, dispatch, heartbeat, memory_read, memory_write, soul, telegram};
use crate::base::model::Actor;
use crate::base::text::{closest, whole_words};
use crate::domain::context::{Context, ToolRunner, ToolSummary};

/// Every tool, in the order in which agents see them.
pub const TOOLS: &[ToolSpec] = &[
    ToolSpec::of::<soul::SoulReadTool>(),
    ToolSpec::of::<soul::SoulProposeUpdateTool>(),
    ToolSpec::of::<memory_read::MemoryDigestTool>(),
    ToolSpec::of::<memory_read::MemorySearchTool>(),
    ToolSpec::of::<memory_read::MemoryGetTool>(),
    ToolSpec::of::<memory_read::MemoryStatsTool>(),
    ToolSpec::of::<memory_write::MemoryAddTool>(),
    ToolSpec::of::<memory_write::MemoryJournalTool>(),
    ToolSpec::of::<memory_write::MemoryDeleteTool>(),
    ToolSpec::of::<telegram::TelegramStatusTool>(),
    ToolSpec::of::<telegram::TelegramPollTool>(),
    ToolSpec::of::<telegram::TelegramSendTool>(),
    ToolSpec::of::<telegram::TelegramPairTool>(),
    ToolSpec::of::<heartbeat::HeartbeatStatusTool>(),
    ToolSpec::of::<heartbeat::HeartbeatPauseTool>(),
    ToolSpec::of::<heartbeat::HeartbeatResumeTool>(),
    ToolSpec::of::<config::ConfigGetTool>(),
    ToolSpec::of::<config::ConfigSetTool>(),
    ToolSpec::of::<approval::ApprovalRequestTool>(),
    ToolSpec::of::<approval::ApprovalStatusTool>(),
];

/// Finds a tool by its exact name. The error suggests a similar name, if there is one.
pub fn find(name: &str) -> Result<&'static ToolSpec> {
    let spec = TOOLS.iter().find(|spec| spec.name == name);
    spec.with_context(|| {
        let advice = match closest(name, TOOLS.iter().map(|spec| spec.name)) {
            Some(similar) => format!("did you mean {similar}?"),
            None => "list the tools to see them".to_owned(),
        };
        format!("there is no tool `{}`; {advice}", whole_words(name, 64))
    })
}

/// Gives the tools to the heartbeat, which is in a lower layer and cannot import them. Pass it to
/// `Context::open`.
pub struct ToolRegistry;

impl ToolRunner for ToolRegistry {
    fn find(&self, name: &str) -> Result<ToolSummary> {
        let spec = find(name)?;
        Ok(ToolSummary {
            name: spec.name,
            handles_memory: spec.handles_memory,
        })
    }

    fn check_arguments(&self, name: &str, arguments: &Map<String, Value>) -> Result<()> {
        find(name)?.validate_strictly(arguments)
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
        dispatch::call(context, &session, name, arguments).map_err(anyhow::Error::msg)
    }
}
