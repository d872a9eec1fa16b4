//! The path of every tool call: check it, run it or queue it, and audit it.

use std::cell::RefCell;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use super::context::{AgentSession, ToolContext};
use super::limits::{NESTING_LIMIT, check_text_size, nesting_depth};
use super::spec::ToolSpec;
use super::{audit_filter, registry};
use crate::base::config::Config;
use crate::base::model::{Actor, Payload, ToolRequest};
use crate::base::text::one_line;
use crate::base::text::redact::Redactor;
use crate::domain::context::Context;
use crate::domain::requests::halt;
use crate::store::Tx;
use crate::store::audit::{Attempt, AuditEvent};

const MAX_ERROR_LENGTH: usize = 2000;

/// What the agent gets back: the tool's output or an error message, masked either way.
type MaskedResult = Result<Value, String>;

/// Handles one call from an agent.
pub fn call(
    context: &Context,
    session: &AgentSession,
    name: &str,
    arguments: Map<String, Value>,
) -> MaskedResult {
    let redactor = context.redactor().map_err(|error| format!("{error:#}"))?;
    let started = Instant::now();
    // An unknown tool and broken settings are reported by `run`, so that the failure is audited.
    let spec = registry::find(name).ok();
    let config = context.config();
    let arguments = spec.map_or_else(Map::new, |spec| spec.clean_arguments(arguments));
    let call = IncomingCall {
        context,
        session,
        redactor,
        name,
        spec,
        input: Value::Object(arguments),
        route: CallRoute::choose(spec, config.as_ref().ok()),
        started,
        returned_memories: RefCell::default(),
    };
    let recorded = match call.route {
        CallRoute::Read | CallRoute::UnauditedRead => call.record(call.run(config)),
        // What the call stores is committed together with its audit entry. The inner `write` is a
        // savepoint, so a call that fails leaves only the entry.
        CallRoute::Write | CallRoute::Queue => context.store.write(|tx| {
            let result = tx.write(|_| call.run(config));
            call.record(result)
        }),
    };
    recorded.map_err(|error| call.masked_message(&error))?
}

/// Runs a call that waited as a request and was approved.
pub fn run_approved(context: &Context, actor: &Actor, request: &ToolRequest) -> Result<Value> {
    let session = AgentSession::new(actor.clone(), request.project.clone());
    let returned_memories = RefCell::default();
    let call = ToolContext {
        context,
        config: context.config()?,
        session: &session,
        returned_memories: &returned_memories,
        is_approved: true,
    };
    let spec = registry::find(&request.tool)?;
    let output = (spec.run)(&call, &Value::Object(request.input.clone()))?;
    context
        .store
        .write(|tx| tx.log_access(returned_memories.take(), actor, &request.tool))?;
    Ok(output)
}

/// How a call is handled, given its tool and the owner's settings.
#[derive(Clone, Copy, Debug, PartialEq)]
enum CallRoute {
    /// It runs without holding the database's write lock.
    Read,
    /// Like `Read`, and `security.auditLog` is off.
    UnauditedRead,
    /// It runs in a transaction.
    Write,
    /// `security.approvalRequired` lists the tool, so the call becomes a request.
    Queue,
}

impl CallRoute {
    fn choose(spec: Option<&ToolSpec>, config: Option<&Config>) -> Self {
        let Some(spec) = spec else {
            return Self::Write;
        };
        let needs_approval =
            config.is_some_and(|config| config.security.requires_approval(spec.name));
        if needs_approval && spec.effect.can_require_approval() {
            Self::Queue
        } else if !spec.effect.only_reads() {
            Self::Write
        } else if config.is_some_and(|config| !config.security.audit_log) {
            Self::UnauditedRead
        } else {
            Self::Read
        }
    }
}

struct IncomingCall<'a> {
    context: &'a Context,
    session: &'a AgentSession,
    redactor: Redactor,
    name: &'a str,
    /// `None` if no tool has this name.
    spec: Option<&'static ToolSpec>,
    input: Value,
    route: CallRoute,
    started: Instant,
    returned_memories: RefCell<Vec<i64>>,
}

impl IncomingCall<'_> {
    fn run(&self, config: Result<Config>) -> Result<Value> {
        ensure!(
            !self.is_nested_too_deep(),
            "the arguments are nested more than {NESTING_LIMIT} deep, which is the limit; \
             flatten them"
        );
        let spec = registry::find(self.name)?;
        let call = ToolContext {
            context: self.context,
            config: config?,
            session: self.session,
            returned_memories: &self.returned_memories,
            is_approved: false,
        };
        if !spec.effect.only_reads() {
            let session = self.session.actor.session.as_deref().unwrap_or_default();
            halt::refuse_if_session_halted(&self.context.store, session)?;
        }
        let mut output = if self.route == CallRoute::Queue {
            queue_for_approval(&call, spec, &self.input)?
        } else {
            (spec.run)(&call, &self.input)?
        };
        self.redactor.mask_json(&mut output);
        Ok(output)
    }

    /// Writes the audit entry and the access log. The outer error means that this failed.
    fn record(&self, result: Result<Value>) -> Result<MaskedResult> {
        let result = result.map_err(|error| self.masked_message(&error));
        let memory_ids = self.returned_memories.take();
        let is_audited = self.route != CallRoute::UnauditedRead;
        if is_audited || !memory_ids.is_empty() {
            self.context.store.write(|tx| {
                tx.log_access(memory_ids.clone(), &self.session.actor, self.name)?;
                if is_audited {
                    self.audit(tx, &result, &memory_ids)?;
                }
                Ok(())
            })?;
        }
        Ok(result)
    }

    fn audit(&self, tx: &Tx, result: &MaskedResult, memory_ids: &[i64]) -> Result<()> {
        let input = if self.is_nested_too_deep() {
            Value::Null
        } else {
            audit_filter::filter_input(self.spec, self.input.clone())
        };
        let output = match result {
            Ok(output) => output.clone(),
            Err(error) => json!({"error": error}),
        };
        let event = AuditEvent::ToolUsed {
            tool: self.name.to_owned(),
            input,
            output: audit_filter::filter_output(self.spec, output, memory_ids),
        };
        let attempt = Attempt {
            duration: self.started.elapsed(),
            error: result.as_ref().err().cloned(),
        };
        tx.record_attempt(&self.session.actor, event, attempt)?;
        Ok(())
    }

    fn is_nested_too_deep(&self) -> bool {
        nesting_depth(&self.input) > NESTING_LIMIT
    }

    fn masked_message(&self, error: &anyhow::Error) -> String {
        one_line(&self.redactor.mask(&format!("{error:#}")), MAX_ERROR_LENGTH)
    }
}

/// Stores the call as a request. `run_approved` runs it if the owner approves.
fn queue_for_approval(call: &ToolContext, spec: &ToolSpec, input: &Value) -> Result<Value> {
    (spec.validate)(input)?;
    call.refuse_credentials(input)?;
    check_text_size("the input", &input.to_string())?;
    let payload = Payload::ToolRequest(ToolRequest {
        tool: spec.name.to_owned(),
        input: input.as_object().cloned().unwrap_or_default(),
        project: call.session.project.clone(),
    });
    // The summary goes into the audit log, which must not get a memory's text.
    let summary = if spec.handles_memory {
        spec.name.to_owned()
    } else {
        format!("{} {input}", spec.name)
    };
    let identity = json!([spec.name, input, call.session.actor.session]);
    let queued = call.ask_owner(&summary, payload, identity)?;
    Ok(serde_json::to_value(queued)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(tool: &str, config: Option<&Config>) -> CallRoute {
        CallRoute::choose(registry::find(tool).ok(), config)
    }

    #[test]
    fn a_tool_that_requires_approval_is_queued_unless_it_serves_requests_itself() {
        for (tool, expected) in [
            ("soul_read", CallRoute::Queue),
            ("memory_delete", CallRoute::Queue),
            ("config_set", CallRoute::Write),
            ("approval_status", CallRoute::Read),
        ] {
            let mut config = Config::default();
            config.security.approval_required = vec![tool.to_owned()];
            assert_eq!(route(tool, Some(&config)), expected, "{tool}");
        }
    }

    #[test]
    fn only_reads_can_be_left_out_of_the_audit_log() {
        let mut config = Config::default();
        config.security.audit_log = false;
        assert_eq!(route("soul_read", Some(&config)), CallRoute::UnauditedRead);
        assert_eq!(route("memory_add", Some(&config)), CallRoute::Write);
        assert_eq!(route("no_such_tool", Some(&config)), CallRoute::Write);
        assert_eq!(route("soul_read", None), CallRoute::Read);
    }
}
