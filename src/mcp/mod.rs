//! The Model Context Protocol over standard input and output. One process is one agent session.

mod stdio;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context as _, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt as _};
use serde_json::json;

use crate::context::Context;
use crate::model::{Actor, new_id};
use crate::tools::{self, Spec, Wait};

const POLL_EVERY: Duration = Duration::from_millis(20);

const INSTRUCTIONS: &str = "mudpuppy keeps the files that say who you are, and is your line to your owner. Read soul, identity \
    and user with soul_read when you start. Change those files only through soul_propose_update. Before anything risky or \
    hard to undo, ask with approval_request. A call that answers `pending` has not happened: approval_status tells you when it has.";

pub fn serve(context: Context) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(async {
        let stdio = stdio::Stdio::start();
        let server = Server { context: Mutex::new(context), session: new_id(), hung_up: Arc::clone(&stdio.hung_up) };
        match server.serve(stdio).await {
            Ok(running) => running.waiting().await.map(drop).context("the MCP server stopped"),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error)
                .context("the client did not start an MCP session; `mudpuppy mcp` is for an agent's host to run"),
        }
    })
}

struct Server {
    context: Mutex<Context>,
    session: String,
    hung_up: Arc<AtomicBool>,
}

impl Server {
    fn context(&self) -> MutexGuard<'_, Context> {
        self.context.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn sit_out(&self, wait: Wait, request: &RequestContext<RoleServer>) -> Result<()> {
        while !wait.is_over(&self.context())? {
            if request.ct.is_cancelled() || self.hung_up.load(Ordering::Relaxed) {
                return wait.abandon(&self.context());
            }
            tokio::time::sleep(POLL_EVERY).await;
        }
        Ok(())
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("mudpuppy", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::TOOLS.iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let client = request.client_info().map(|client| client.name).unwrap_or_default();
        let client = self.context().redactor().map(|redactor| redactor.mask(&client).into_owned()).unwrap_or_default();
        let arguments = call.arguments.unwrap_or_default();

        let wait = Wait::begin(&self.context(), &call.name, &arguments);
        let waited = match wait {
            Ok(Some(wait)) => self.sit_out(wait, &request).await,
            other => other.map(drop),
        };
        // The call still answers with the status as it stands.
        if let Err(error) = waited {
            eprintln!("mudpuppy: could not wait: {error:#}");
        }

        let context = self.context();
        let result = tools::call(&context, &Actor::agent(&client, &self.session), &call.name, arguments);
        if let Some(problem) = context.store.audit_problem() {
            eprintln!("mudpuppy: {problem}");
        }
        match result {
            Ok(output) => Ok(CallToolResult::structured(output).into()),
            Err(error) if tools::find(&call.name).is_err() => Err(ErrorData::invalid_params(error, None)),
            Err(error) => Ok(CallToolResult::structured_error(json!({"error": error})).into()),
        }
    }
}

fn describe(spec: &Spec) -> Tool {
    // Asking again merges into the first request, and nothing is destroyed without the owner.
    let hints = ToolAnnotations::with_title(spec.title)
        .read_only(spec.effect.only_reads())
        .destructive(false)
        .idempotent(true)
        .open_world(false);
    Tool::new(spec.name, spec.description, (spec.schema)()).with_title(spec.title).with_annotations(hints)
}
