//! Works out from the store what there is to tell the owner.

use std::time::Duration;

use anyhow::Result;

use super::tally::OpenNeeds;
use super::{NoticeItem, NoticeKind, Tally};
use crate::base::config::{Config, secrets};
use crate::base::model::session::{SessionRecord, folder_name};
use crate::base::model::timeline::CallRecord;
use crate::base::model::{Memory, MemoryEventKind, Payload, Request, Timestamp};
use crate::base::text::redact::Redactor;
use crate::base::text::{escape, one_line, short_duration};
use crate::domain::sessions::{prompts, state};
use crate::store::Store;

/// Nothing older is announced, so whoever remembers what was announced can forget it after this.
pub const MAX_ITEM_AGE: Duration = Duration::from_hours(1);
/// A finished task is old news sooner, because nothing waits.
const MAX_FINISHED_AGE: Duration = Duration::from_mins(10);
const MAX_SUMMARY_CHARS: usize = 120;
const MAX_NAME_CHARS: usize = 40;

/// One look at the store.
pub struct Survey {
    /// What is recent and still open, whether or not it has been announced. Needs come first.
    pub items: Vec<NoticeItem>,
    pub tally: Tally,
}

/// This only reads, so a process that is writing cannot hold it up.
pub fn survey(store: &Store, config: &Config) -> Result<Survey> {
    let now = Timestamp::now();
    let oldest = now.minus(MAX_ITEM_AGE);
    let needs = OpenNeeds::read(store, config)?;
    let mut items = Vec::new();
    for request in &needs.requests {
        items.push(of_request(store, request)?);
    }
    for (session, call) in &needs.at_terminals {
        items.push(of_terminal_prompt(session, call));
    }
    for id in store.held_ids_since(oldest)? {
        if let Some(memory) = store.memory(id)? {
            items.push(of_held_memory(store, &memory)?);
        }
    }
    for session in store.agent_sessions(oldest)? {
        items.extend(of_ending(store, config, &session, now)?);
    }
    items.retain(|item| item.at >= oldest);

    // A secret may have been stored after the text was.
    let redactor = secrets::redactor(store.home())?;
    for item in &mut items {
        make_safe(item, &redactor);
    }
    let tally = Tally::of(store, &needs)?;
    Ok(Survey { items, tally })
}

/// A call has one key, whether it waits at its terminal, in the inbox or in both.
fn call_key(number: i64) -> String {
    format!("call {number}")
}

fn of_request(store: &Store, request: &Request) -> Result<NoticeItem> {
    let session = find_session(store, request.requester.session.as_ref())?;
    let project = match (&session, &request.payload) {
        (Some(session), _) => Some(session.place_name()),
        (None, Payload::ToolCall(call)) => call.project.as_deref().map(folder_name),
        (None, Payload::ToolRequest(tool)) => Some(folder_name(&tool.project)),
        (None, _) => None,
    };
    let key = match request.payload.call().and_then(|call| call.call_number) {
        Some(number) => call_key(number),
        None => format!("request {}", request.id),
    };
    let host = match &session {
        Some(session) => Some(session.host.to_string()),
        None => agent_name(&request.requester.name),
    };
    Ok(NoticeItem {
        key,
        kind: NoticeKind::Request,
        id: Some(request.id.clone()),
        at: request.created_at,
        project: project.map(str::to_owned),
        host,
        session: request.requester.session.clone(),
        summary: request.summary.clone(),
    })
}

fn find_session(store: &Store, id: Option<&String>) -> Result<Option<SessionRecord>> {
    id.map_or(Ok(None), |id| store.agent_session(id))
}

fn agent_name(actor: &str) -> Option<String> {
    actor.strip_prefix("agent:").map(str::to_owned)
}

fn of_terminal_prompt(session: &SessionRecord, call: &CallRecord) -> NoticeItem {
    NoticeItem {
        key: call_key(call.number),
        at: call.at,
        summary: call.details.summary.clone(),
        ..of_session(session, NoticeKind::Terminal)
    }
}

/// It leaves out the memory's text, which reads as an order and is for the review alone.
fn of_held_memory(store: &Store, memory: &Memory) -> Result<NoticeItem> {
    let events = store.memory_events(memory.id)?;
    let author = events.iter().find_map(|event| match &event.kind {
        MemoryEventKind::Seen { session } => Some(session),
        _ => None,
    });
    let session = find_session(store, author)?;
    // Most facts belong to no project, but the session that stated one works somewhere.
    let project = match &session {
        Some(session) => Some(session.place_name()),
        None => memory.project.as_deref().map(folder_name),
    };
    Ok(NoticeItem {
        key: format!("memory {}", memory.id),
        kind: NoticeKind::Memory,
        id: Some(memory.id.to_string()),
        at: memory.updated_at,
        project: project.map(str::to_owned),
        host: events.iter().find_map(|event| agent_name(&event.actor)),
        session: author.cloned(),
        summary: format!("Memory {} is held until you review it", memory.id),
    })
}

/// Reports a session that died at work, or whose long turn is over and has no successor yet.
fn of_ending(
    store: &Store,
    config: &Config,
    session: &SessionRecord,
    now: Timestamp,
) -> Result<Option<NoticeItem>> {
    let (kind, turn) = match (session.working_since, &session.last_turn) {
        (Some(start), _) if state::has_ended(session, now) => {
            (NoticeKind::Died, start..session.last_seen_at)
        }
        (None, Some(turn))
            if turn.end.since(turn.start) >= config.notify.long_task.0
                && now.since(turn.end) <= MAX_FINISHED_AGE =>
        {
            (NoticeKind::Finished, turn.clone())
        }
        _ => return Ok(None),
    };
    let verb = if kind == NoticeKind::Died {
        "Died"
    } else {
        "Finished"
    };
    let mut summary = format!(
        "{verb} after {}",
        short_duration(turn.end.since(turn.start))
    );
    if let Some(task) = prompts::task_of(store, config, &session.id)? {
        summary.push_str(&format!(": {}", task.prompt.text));
    }
    Ok(Some(NoticeItem {
        key: format!("turn {} {}", session.id, turn.start.0),
        at: turn.end,
        summary,
        ..of_session(session, kind)
    }))
}

/// An item that so far says only who it is from.
fn of_session(session: &SessionRecord, kind: NoticeKind) -> NoticeItem {
    NoticeItem {
        key: String::new(),
        kind,
        id: None,
        at: session.last_seen_at,
        project: Some(session.place_name().to_owned()),
        host: Some(session.host.to_string()),
        session: Some(session.id.clone()),
        summary: String::new(),
    }
}

fn make_safe(item: &mut NoticeItem, redactor: &Redactor) {
    // Half of a secret would not be recognised, so the text is masked before it is cut.
    let clean = |text: &mut String, max_chars| {
        *text = escape::line(&one_line(&redactor.mask(text), max_chars)).into_owned();
    };
    clean(&mut item.summary, MAX_SUMMARY_CHARS);
    for name in [&mut item.project, &mut item.host].into_iter().flatten() {
        clean(name, MAX_NAME_CHARS);
    }
    if let Some(session) = &mut item.session {
        clean(session, MAX_SUMMARY_CHARS);
    }
}
