//! The parts of a request's card that say who asks, what for, and what they did before.

use anyhow::Result;

use crate::base::model::gate::{HostCall, ToolCall, Verdict};
use crate::base::model::session::SessionRecord;
use crate::base::model::{Request, Timestamp, short_id};
use crate::base::text::one_line;
use crate::domain::context::Context;
use crate::domain::review::builder::CardBuilder;
use crate::domain::review::call_words::{describe_result, describe_run_time, sign_of};
use crate::domain::review::session::add_task;
use crate::domain::review::{NoteRole, Tone};
use crate::domain::sessions::prompts::{self, SessionTask};
use crate::domain::sessions::timeline;

const MAX_CLAIM_CHARS: usize = 200;
const MAX_NAME_CHARS: usize = 40;
const CALLS_SHOWN: usize = 3;
const MAX_CALL_CHARS: usize = 60;
/// How far back a session is searched for what came before an old request.
const LOOK_BACK: u32 = 200;

/// Adds the background of a request, and its origin to the title.
pub fn add_background(builder: &mut CardBuilder, request: &Request) -> Result<()> {
    let tool_call = request.payload.call();
    if let Some(tool_call) = tool_call {
        builder.with_role(NoteRole::Claim, |it| add_claims(it, &tool_call.call));
    }
    let Some(session) = find_session(builder.context, request)? else {
        return Ok(());
    };
    builder.with_role(NoteRole::Origin, |it| add_origin(it, request, &session));
    if let Some(task) = task_at(builder.context, &session, request.created_at)? {
        builder.with_role(NoteRole::Task, |it| add_task(it, &task, Timestamp::now()));
    }
    if let Some(tool_call) = tool_call {
        add_earlier_calls(builder, tool_call, &session)?;
        add_ending(builder, tool_call, &session)?;
    }
    Ok(())
}

fn find_session(context: &Context, request: &Request) -> Result<Option<SessionRecord>> {
    match &request.requester.session {
        Some(id) => context.store.agent_session(id),
        None => Ok(None),
    }
}

/// Each claim is one quoted line, so that it cannot be taken for a note of ours.
fn add_claims(builder: &mut CardBuilder, call: &HostCall) {
    let escape = call.sandbox_escape.as_ref();
    let justification = escape.and_then(|escape| escape.justification.as_ref());
    let mut claims: Vec<_> = justification.into_iter().chain(&call.claim).collect();
    claims.dedup();
    for claim in claims {
        let line = one_line(claim, MAX_CLAIM_CHARS);
        if !line.is_empty() {
            builder.note(Tone::Plain, "The agent claims", &format!("\"{line}\""));
        }
    }
}

/// A narrow pane cuts the title short, so a note says the same.
fn add_origin(builder: &mut CardBuilder, request: &Request, session: &SessionRecord) {
    // Only the branch of today is known, which may not be that of an old request.
    let place = if request.is_pending() {
        session.place_with_branch()
    } else {
        session.place_name().to_owned()
    };
    let mut agent = session.label();
    builder.card.title += &format!(" · {place} · {agent}");

    let call = request.payload.call().map(|it| &it.call);
    if let Some(subagent) = call.and_then(|call| call.subagent.as_ref()) {
        let name = subagent.kind.as_deref().unwrap_or(short_id(&subagent.id));
        agent = format!("subagent {} of {agent}", one_line(name, MAX_NAME_CHARS));
    }
    builder.note(Tone::Plain, "From", &format!("{agent} in {place}"));
}

/// Finds what the session had been asked by `time`.
fn task_at(
    context: &Context,
    session: &SessionRecord,
    time: Timestamp,
) -> Result<Option<SessionTask>> {
    let config = context.config()?;
    let mut prompts = prompts::recent(&context.store, &config, &session.id, LOOK_BACK)?;
    prompts.retain(|prompt| prompt.at <= time);
    Ok(prompts::task_among(prompts))
}

/// Says how the call ended, once that is known.
fn add_ending(
    builder: &mut CardBuilder,
    tool_call: &ToolCall,
    session: &SessionRecord,
) -> Result<()> {
    let store = &builder.context.store;
    let call = tool_call.call_number.map(|number| store.call(number));
    let Some(mut call) = call.transpose()?.flatten() else {
        return Ok(());
    };
    timeline::conclude_if_overdue(&mut call, session, Timestamp::now());
    if let Some(result) = call
        .result
        .filter(|_| call.decision.verdict == Verdict::Allow)
    {
        let mut text = describe_result(&result);
        if let Some(duration) = result.duration {
            text += &format!(", after {}", describe_run_time(duration));
        }
        let (_, tone) = sign_of(&call);
        builder.note(tone, "Ended", &text);
    }
    Ok(())
}

/// Lists the calls that came just before this one, one on each line and the latest last.
fn add_earlier_calls(
    builder: &mut CardBuilder,
    tool_call: &ToolCall,
    session: &SessionRecord,
) -> Result<()> {
    let Some(number) = tool_call.call_number else {
        return Ok(());
    };
    let mut calls = timeline::calls_of(&builder.context.store, session, LOOK_BACK)?;
    calls.retain(|call| call.number < number);
    let mut lines = Vec::new();
    for call in &calls[calls.len().saturating_sub(CALLS_SHOWN)..] {
        let (sign, _) = sign_of(call);
        let summary = one_line(&call.details.summary, MAX_CALL_CHARS);
        lines.push(format!("{sign} {summary}"));
    }
    if !lines.is_empty() {
        builder.with_role(NoteRole::History, |it| {
            it.note(Tone::Plain, "Before", &lines.join("\n"));
        });
    }
    Ok(())
}
