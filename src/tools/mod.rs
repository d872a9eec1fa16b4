//! The agents' door. A call is validated, then run or queued, and audited; nothing here can approve anything.

mod approval;
mod audit_filter;
mod config;
mod heartbeat;
mod memory_read;
mod memory_write;
mod registry;
mod soul;
mod spec;
mod telegram;

use std::cell::RefCell;
use std::time::Instant;

use anyhow::{Context as _, Result, bail, ensure};
use serde::Serialize;
use serde_json::{Map, Value, json};

pub use approval::ApprovalWait;
pub use registry::Registry;
pub use spec::{ToolEffect, ToolSpec};

use crate::base::config::Config;
use crate::base::model::{
    Actor, Memory, MemoryStatus, Payload, Request, RequestStatus, ToolRequest,
};
use crate::base::text::{closest, one_line};
use crate::domain::context::Context;
use crate::domain::memory::{Searcher, project};
use crate::domain::requests::halt;
use crate::domain::requests::queue::{self, NewRequest};
use crate::store::audit::{Attempt, AuditEvent};

pub const TOOLS: &[ToolSpec] = &[
    ToolSpec::of::<soul::Read>(),
    ToolSpec::of::<soul::ProposeUpdate>(),
    ToolSpec::of::<memory_read::GetDigest>(),
    ToolSpec::of::<memory_read::Search>(),
    ToolSpec::of::<memory_read::Get>(),
    ToolSpec::of::<memory_read::Stats>(),
    ToolSpec::of::<memory_write::Add>(),
    ToolSpec::of::<memory_write::Journal>(),
    ToolSpec::of::<memory_write::Delete>(),
    ToolSpec::of::<telegram::Status>(),
    ToolSpec::of::<telegram::Poll>(),
    ToolSpec::of::<telegram::Send>(),
    ToolSpec::of::<telegram::Pair>(),
    ToolSpec::of::<heartbeat::Status>(),
    ToolSpec::of::<heartbeat::Pause>(),
    ToolSpec::of::<heartbeat::Resume>(),
    ToolSpec::of::<config::Get>(),
    ToolSpec::of::<config::Set>(),
    ToolSpec::of::<approval::Request>(),
    ToolSpec::of::<approval::Status>(),
];

pub const NESTING_LIMIT: usize = 64;
const TEXT_LIMIT: usize = 256 << 10;

/// One agent session. The server sets all of it; no argument can.
pub struct AgentSession {
    pub actor: Actor,
    project: String,
    searcher: RefCell<Searcher>,
}

/// What a running tool has to hand.
pub struct ToolContext<'a> {
    context: &'a Context,
    config: Config,
    session: &'a AgentSession,
    /// The memories that the caller is being handed, for the access log.
    given: &'a RefCell<Vec<i64>>,
    /// The owner has approved exactly this call.
    is_approved: bool,
}

pub fn find(name: &str) -> Result<&'static ToolSpec> {
    TOOLS
        .iter()
        .find(|spec| spec.name == name)
        .with_context(|| {
            let meant = closest(name, TOOLS.iter().map(|spec| spec.name));
            let advice = meant.map_or("list the tools to see them".to_owned(), |meant| {
                format!("did you mean {meant}?")
            });
            format!("there is no tool `{}`; {advice}", one_line(name, 64))
        })
}

/// Handles one call from an agent. Result and error are masked.
pub fn call(
    context: &Context,
    session: &AgentSession,
    name: &str,
    arguments: Map<String, Value>,
) -> Result<Value, String> {
    let redactor = context.redactor().map_err(|error| format!("{error:#}"))?;
    let masked = |error: anyhow::Error| one_line(&redactor.mask(&format!("{error:#}")), 2000);
    let (started, found, config, given) = (
        Instant::now(),
        find(name),
        context.config(),
        RefCell::default(),
    );
    let spec = found.as_ref().ok().copied();
    let effect = spec.map_or(ToolEffect::Reads, |spec| spec.effect);
    let input = Value::Object(spec.map_or(Map::new(), |spec| spec.known_arguments(arguments)));
    let too_deep = depth(&input) > NESTING_LIMIT;
    let is_gated = config
        .as_ref()
        .is_ok_and(|config| effect.can_be_gated() && config.security.requires_approval(name));
    let only_reads = spec.is_some() && effect.only_reads() && !is_gated;
    let is_exempt_from_audit = only_reads
        && config
            .as_ref()
            .is_ok_and(|config| !config.security.audit_log);

    let run = || -> Result<Value> {
        ensure!(
            !too_deep,
            "the arguments are nested more than {NESTING_LIMIT} deep, which is the limit"
        );
        let (spec, call) = (
            found?,
            ToolContext {
                context,
                config: config?,
                session,
                given: &given,
                is_approved: false,
            },
        );
        if !effect.only_reads() {
            halt::refuse_if_halted(&context.store)?;
        }
        let mut output = if is_gated {
            call.queue(spec, &input)?
        } else {
            (spec.run)(&call, &input)?
        };
        redactor.mask_json(&mut output);
        Ok(output)
    };
    let audited = |result: Result<Value>| {
        let (result, given) = (result.map_err(masked), given.take());
        let event = (!is_exempt_from_audit).then(|| {
            let output = audit_filter::output(
                spec,
                result
                    .clone()
                    .unwrap_or_else(|error| json!({"error": error})),
                &given,
            );
            let input = if too_deep {
                Value::Null
            } else {
                audit_filter::input(spec, input.clone())
            };
            let attempt = Attempt {
                duration: started.elapsed(),
                error: result.clone().err(),
            };
            let tool = name.to_owned();
            (
                AuditEvent::ToolUsed {
                    tool,
                    input,
                    output,
                },
                attempt,
            )
        });
        if event.is_some() || !given.is_empty() {
            context.store.write(|tx| {
                tx.log_access(given, &session.actor, name)?;
                if let Some((event, attempt)) = event {
                    tx.record_attempt(&session.actor, event, attempt)?;
                }
                Ok(())
            })?;
        }
        Ok(result)
    };
    // What a call stores is committed with its audit line, or not at all.
    let result = if only_reads {
        audited(run())
    } else {
        context.store.write(|tx| audited(tx.write(|_| run())))
    };
    result.map_err(masked)?
}

/// Runs a call that waited and was approved.
pub fn run_approved(context: &Context, actor: &Actor, request: &ToolRequest) -> Result<Value> {
    let (session, given) = (
        &AgentSession::new(actor.clone(), request.project.clone()),
        &RefCell::default(),
    );
    let call = ToolContext {
        context,
        config: context.config()?,
        session,
        given,
        is_approved: true,
    };
    let output = (find(&request.tool)?.run)(&call, &Value::Object(request.input.clone()))?;
    context
        .store
        .write(|tx| tx.log_access(given.take(), actor, &request.tool))
        .map(|()| output)
}

/// The request as anyone but the owner may see it. A memory that waits to be added could be an order.
pub fn for_others(mut request: Request) -> Request {
    if let Payload::ToolRequest(call) = &mut request.payload
        && find(&call.tool).is_ok_and(|spec| spec.handles_memory)
    {
        call.input = audit_filter::hashed(std::mem::take(&mut call.input));
    }
    request
}

impl AgentSession {
    pub fn new(actor: Actor, project: String) -> Self {
        Self {
            actor,
            project,
            searcher: RefCell::default(),
        }
    }

    /// To be called now and then.
    pub fn release_idle_memory(&self) {
        self.searcher.borrow_mut().unload_if_idle();
    }
}

impl ToolContext<'_> {
    fn ask(&self, summary: &str, payload: Payload, identity: Value) -> Result<Queued> {
        let ask = NewRequest {
            by: &self.session.actor,
            summary,
            payload,
            identity: Some(identity),
        };
        Ok(self
            .context
            .store
            .write(|tx| queue::submit(tx, &self.config, ask))?
            .into())
    }

    fn queue(&self, spec: &ToolSpec, input: &Value) -> Result<Value> {
        (spec.validate)(input)?;
        self.refuse_credentials(input)?;
        within_text_limit("the arguments", &input.to_string())?;
        let request = ToolRequest {
            tool: spec.name.to_owned(),
            input: input.as_object().cloned().unwrap_or_default(),
            project: self.session.project.clone(),
        };
        let summary = if spec.handles_memory {
            spec.name.to_owned()
        } else {
            format!("{} {input}", spec.name)
        };
        let identity = json!([spec.name, sorted(input), self.session.actor.session]);
        Ok(serde_json::to_value(self.ask(
            &summary,
            Payload::ToolRequest(request),
            identity,
        )?)?)
    }

    /// The session's project, if memory is on there.
    fn project(&self) -> Result<&str> {
        let project = &self.session.project;
        ensure!(
            !project::has_memory_off(project, &self.context.home, &self.config),
            "the owner has turned memory off for this project, so nothing is saved or recalled here; carry on without it"
        );
        Ok(project)
    }

    /// Another project's memory does not exist for this session.
    fn memory(&self, id: i64) -> Result<Option<Memory>> {
        let project = self.project()?;
        ensure!(
            id > 0,
            "a memory's id is a whole number from 1 up; memory_search gives ids"
        );
        Ok(self.context.store.memory(id)?.filter(|memory| {
            memory.status() != MemoryStatus::Forgotten && memory.belongs_in(project)
        }))
    }

    /// What is stored is masked, and what is masked must not run.
    fn refuse_credentials(&self, value: &Value) -> Result<()> {
        if self.context.redactor()?.finds_in_json(value) {
            bail!(
                "this holds a credential, so it was refused and not stored. Credentials belong in secrets.env, which the owner edits"
            );
        }
        Ok(())
    }
}

/// The answer to a call that has to wait for the owner.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Queued {
    status: RequestStatus,
    request_id: String,
    count: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    message: &'static str,
}

impl From<Request> for Queued {
    fn from(request: Request) -> Self {
        let message = match (request.status, request.count) {
            (RequestStatus::Denied, _) => {
                "The owner denied exactly this a few minutes ago and was not asked again. Do not repeat it."
            }
            (_, 1) => {
                "Waiting for the owner; nothing has happened yet. Call approval_status with this requestId for the answer."
            }
            _ => {
                "The same request is already waiting for the owner. Call approval_status with this requestId instead of asking again."
            }
        };
        Self {
            status: request.status,
            request_id: request.id,
            count: request.count,
            reason: request.reason,
            message,
        }
    }
}

/// Free text that an argument must have.
fn required_text(name: &str, text: &str) -> Result<()> {
    ensure!(
        !text.trim().is_empty(),
        "`{name}` is empty; write something there"
    );
    within_text_limit(name, text)
}

fn within_text_limit(name: &str, text: &str) -> Result<()> {
    ensure!(
        text.len() <= TEXT_LIMIT,
        "{name} is over the limit of 256 KiB; make it shorter"
    );
    Ok(())
}

/// The order of keys does not make a request another one.
fn sorted(value: &Value) -> Value {
    let mut value = value.clone();
    value.sort_all_objects();
    value
}

pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
