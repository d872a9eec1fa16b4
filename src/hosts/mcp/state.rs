//! Runs mudpuppy's tools in the name of the server's client.

use std::time::Instant;

use anyhow::Result;
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use serde_json::{Map, Value};

use super::caller::Caller;
use super::own_session::ServedCall;
use crate::domain::context::Context;
use crate::tools::{self, AgentSession};

/// What a tool needs in order to run. It is never locked across an `await`, so a call that waits
/// does not hold up the others.
pub struct McpState {
    pub context: Context,
    pub caller: Caller,
    pub session: AgentSession,
}

impl McpState {
    /// Runs a tool in the name of the client that sent `request`.
    pub fn run_tool(
        &mut self,
        request: &RequestContext<RoleServer>,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Result<Value, String> {
        let store = &self.context.store;
        let client = client_name(&self.context, request);
        self.session.actor = self
            .caller
            .identify(store, &client, tool, &arguments)
            .map_err(|error| format!("{error:#}"))?;
        self.session.project.clone_from(&self.caller.memory_scope);
        let result = tools::call(&self.context, &self.session, tool, arguments);
        if let Some(problem) = store.flush_problem() {
            eprintln!("mudpuppy: {problem}");
        }
        result
    }

    /// Runs a tool that the client's agent has called, and lists a client without hooks as a session.
    ///
    /// Reading a resource does not count, because no hook would have seen that either.
    pub fn serve_call(
        &mut self,
        request: &RequestContext<RoleServer>,
        tool: &str,
        arguments: &Map<String, Value>,
    ) -> Result<Value, String> {
        let started = Instant::now();
        let result = self.run_tool(request, tool, arguments.clone());
        let call = ServedCall {
            tool,
            has_failed: result.is_err(),
            duration: started.elapsed(),
        };
        // The call has happened, so its result has to reach the agent in any case.
        if let Err(error) = self.note_call(request, call, arguments) {
            tracing::warn!("cannot record the session: {error:#}");
        }
        result
    }

    /// If this fails, the session still counts as ended once this process has gone.
    pub fn end_session(&mut self) {
        if let Err(error) = self.caller.end_own_session(&self.context.store) {
            tracing::warn!("cannot end the session: {error:#}");
        }
    }

    fn note_call(
        &mut self,
        request: &RequestContext<RoleServer>,
        call: ServedCall,
        arguments: &Map<String, Value>,
    ) -> Result<()> {
        let store = &self.context.store;
        let client = client_name(&self.context, request);
        let is_known_tool = tools::find(call.tool).is_ok();
        if !is_known_tool
            || self
                .caller
                .has_hooks(store, &client, call.tool, arguments)?
        {
            return Ok(());
        }
        let name = self.session.actor.name.trim_start_matches("agent:");
        let is_logged = self.context.config()?.security.audit_log;
        self.caller
            .record_own_session(store, name, is_logged.then_some(call))
    }
}

/// The name that the client gives itself, masked. It is empty if there is none or masking fails.
fn client_name(context: &Context, request: &RequestContext<RoleServer>) -> String {
    match (request.client_info(), context.redactor()) {
        (Some(client), Ok(redactor)) => redactor.mask(&client.name).into_inner(),
        _ => String::new(),
    }
}
