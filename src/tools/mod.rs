//! The agents' door. A call is validated, then run or queued, and audited; nothing here can decide anything.

mod approval;
mod config;
mod soul;
mod spec;

use std::time::Instant;

use anyhow::{Context as _, Result, bail, ensure};
use serde::Serialize;
use serde_json::{Map, Value, json};

pub use approval::Wait;
pub use spec::{Effect, Spec};

use crate::config::Config;
use crate::context::Context;
use crate::model::{Actor, Payload, Request, Status, ToolRequest};
use crate::queue::{self, Ask};
use crate::store::audit::Event;
use crate::text::{closest, headline};

pub const TOOLS: &[Spec] = &[
    Spec::of::<soul::Read>(),
    Spec::of::<soul::ProposeUpdate>(),
    Spec::of::<config::Get>(),
    Spec::of::<config::Set>(),
    Spec::of::<approval::Request>(),
    Spec::of::<approval::Status>(),
];

const NESTING_LIMIT: usize = 64;
const TEXT_LIMIT: usize = 256 << 10;

/// What a running tool has to hand.
pub struct Call<'a> {
    context: &'a Context,
    config: Config,
    actor: &'a Actor,
}

pub fn find(name: &str) -> Result<&'static Spec> {
    TOOLS.iter().find(|spec| spec.name == name).with_context(|| {
        let meant = closest(name, TOOLS.iter().map(|spec| spec.name));
        let advice = meant.map_or("list the tools to see them".to_owned(), |meant| format!("did you mean {meant}?"));
        format!("there is no tool `{}`; {advice}", headline(name, 64))
    })
}

/// Handles one call from an agent. Result and error are masked.
pub fn call(context: &Context, actor: &Actor, name: &str, arguments: Map<String, Value>) -> Result<Value, String> {
    let redactor = context.redactor().map_err(|error| format!("{error:#}"))?;
    let masked = |error: anyhow::Error| headline(&redactor.mask(&format!("{error:#}")), 2000);
    let (started, spec, config) = (Instant::now(), find(name), context.config());
    let effect = spec.as_ref().map_or(Effect::Reads, |spec| spec.effect);
    let input = Value::Object(spec.as_ref().map_or(Map::new(), |spec| spec.known_arguments(arguments)));
    let too_deep = depth(&input) > NESTING_LIMIT;
    let is_gated = config.as_ref().is_ok_and(|config| effect.can_be_gated() && config.security.requires_approval(name));
    let only_reads = spec.is_ok() && effect.only_reads() && !is_gated;
    let is_exempt_from_audit = only_reads && config.as_ref().is_ok_and(|config| !config.security.audit_log);

    let run = || -> Result<Value> {
        ensure!(!too_deep, "the arguments are nested more than {NESTING_LIMIT} deep, which is the limit");
        let (spec, call) = (spec?, Call { context, config: config?, actor });
        let mut output = if is_gated { call.queue(spec, &input)? } else { (spec.run)(&call, &input)? };
        redactor.mask_json(&mut output);
        Ok(output)
    };
    let audited = |result: Result<Value>| {
        let result = result.map_err(masked);
        if !is_exempt_from_audit {
            let output = result.clone().unwrap_or_else(|error| json!({"error": error}));
            let input = if too_deep { Value::Null } else { input.clone() };
            let event = Event {
                duration: started.elapsed(),
                error: result.clone().err(),
                ..Event::new(name, actor, input, output)
            };
            context.store.write(|tx| tx.record(event))?;
        }
        Ok(result)
    };
    // What a call stores is committed with its audit line, or not at all.
    let result = if only_reads { audited(run()) } else { context.store.write(|tx| audited(tx.write(|_| run()))) };
    result.map_err(masked)?
}

/// Runs a call that waited and was approved.
pub fn run_approved(context: &Context, actor: &Actor, request: &ToolRequest) -> Result<Value> {
    (find(&request.tool)?.run)(
        &Call { context, config: context.config()?, actor },
        &Value::Object(request.input.clone()),
    )
}

impl Call<'_> {
    fn ask(&self, summary: &str, payload: Payload, identity: Value) -> Result<Queued> {
        let ask = Ask { by: self.actor, summary, payload, identity: Some(identity) };
        Ok(self.context.store.write(|tx| queue::submit(tx, &self.config, ask))?.into())
    }

    fn queue(&self, spec: &Spec, input: &Value) -> Result<Value> {
        (spec.validate)(input)?;
        self.refuse_credentials(input)?;
        within_text_limit("the arguments", &input.to_string())?;
        let request = ToolRequest { tool: spec.name.to_owned(), input: input.as_object().cloned().unwrap_or_default() };
        let identity = json!([spec.name, sorted(input), self.actor.session]);
        Ok(serde_json::to_value(self.ask(
            &format!("{} {input}", spec.name),
            Payload::ToolRequest(request),
            identity,
        )?)?)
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
    status: Status,
    request_id: String,
    count: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    message: &'static str,
}

impl From<Request> for Queued {
    fn from(request: Request) -> Self {
        let message = match (request.status, request.count) {
            (Status::Denied, _) => {
                "The owner denied exactly this a few minutes ago and was not asked again. Do not repeat it."
            }
            (_, 1) => {
                "Waiting for the owner; nothing has happened yet. Call approval_status with this requestId for the answer."
            }
            _ => {
                "The same request is already waiting for the owner. Call approval_status with this requestId instead of asking again."
            }
        };
        Self { status: request.status, request_id: request.id, count: request.count, reason: request.reason, message }
    }
}

/// Free text that an argument must have.
fn required_text(name: &str, text: &str) -> Result<()> {
    ensure!(!text.trim().is_empty(), "`{name}` is empty; write something there");
    within_text_limit(name, text)
}

fn within_text_limit(name: &str, text: &str) -> Result<()> {
    ensure!(text.len() <= TEXT_LIMIT, "{name} is over the limit of 256 KiB; make it shorter");
    Ok(())
}

/// The order of keys does not make a request another one.
fn sorted(value: &Value) -> Value {
    let mut value = value.clone();
    value.sort_all_objects();
    value
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
