//! What a tool can use while it runs: the home, the settings and the agent's session.

use std::cell::RefCell;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::queued::QueuedReply;
use crate::base::config::Config;
use crate::base::model::{Actor, Memory, MemoryStatus, Payload};
use crate::domain::context::Context;
use crate::domain::memory::{Searcher, project};
use crate::domain::requests::queue::{self, NewRequest};

/// One agent session. mudpuppy fills it in, so no argument can change who is calling.
pub struct AgentSession {
    pub actor: Actor,
    pub project: String,
    /// Keeps the embedding model loaded between searches.
    pub(super) searcher: RefCell<Searcher>,
}

impl AgentSession {
    pub fn new(actor: Actor, project: String) -> Self {
        Self {
            actor,
            project,
            searcher: RefCell::default(),
        }
    }

    /// Frees the embedding model if it has not been used for a while. Call this periodically.
    pub fn unload_model_if_idle(&self) {
        self.searcher.borrow_mut().unload_if_idle();
    }
}

/// The surroundings of one tool call.
pub struct ToolContext<'a> {
    pub context: &'a Context,
    pub config: Config,
    pub session: &'a AgentSession,
    /// A tool puts here the ids of the memories that it returns, for the access log.
    pub returned_memories: &'a RefCell<Vec<i64>>,
    /// Whether this call waited as a request, and the owner approved it.
    pub is_approved: bool,
}

impl ToolContext<'_> {
    /// Queues a request. Requests with equal `identity` count as the same request.
    pub fn ask_owner(
        &self,
        summary: &str,
        payload: Payload,
        mut identity: Value,
    ) -> Result<QueuedReply> {
        // Arguments in another order are still the same request.
        identity.sort_all_objects();
        let new_request = NewRequest {
            by: &self.session.actor,
            summary,
            payload,
            identity: Some(identity),
        };
        let store = &self.context.store;
        let request = store.write(|tx| queue::submit(tx, &self.config, new_request))?;
        Ok(request.into())
    }

    /// Returns the session's project, or fails if the owner has turned memory off there.
    pub fn memory_project(&self) -> Result<&str> {
        let project = &self.session.project;
        ensure!(
            !project::has_memory_off(project, &self.context.home, &self.config),
            "the owner has turned memory off for this project, so nothing is saved or recalled \
             here; carry on without it"
        );
        Ok(project)
    }

    /// Returns a memory, unless it is forgotten or belongs to another project.
    pub fn visible_memory(&self, id: i64) -> Result<Option<Memory>> {
        let project = self.memory_project()?;
        ensure!(
            id > 0,
            "a memory's id is a whole number from 1 up; use memory_search to find ids"
        );
        let memory = self.context.store.memory(id)?;
        Ok(memory.filter(|memory| {
            memory.status() != MemoryStatus::Forgotten && memory.belongs_in(project)
        }))
    }

    /// Fails if `value` holds a credential. A request is masked when it is stored, so it would be
    /// carried out with the mask in place of the credential.
    pub fn refuse_credentials(&self, value: &Value) -> Result<()> {
        ensure!(
            !self.context.redactor()?.json_has_secret(value),
            "this holds a credential, so it was refused and not stored. \
             Ask the owner to put the credential in secrets.env"
        );
        Ok(())
    }
}
