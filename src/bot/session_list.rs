//! The answer to `/sessions`, and its buttons, which halt one agent session each.

use anyhow::{Context as _, Result};
use teloxide::types::InlineKeyboardButton;

use super::card_message::{ButtonRows, CardMessage};
use super::rich_text::{RichText, excerpt};
use crate::base::model::session::{SessionRecord, SessionState};
use crate::base::model::telegram::MessagePurpose;
use crate::base::model::{Sha256Hash, Timestamp};
use crate::base::text::plural;
use crate::base::text::redact::Redactor;
use crate::domain::context::Context;
use crate::domain::outbox::MESSAGE_LIMIT;
use crate::domain::review::call_words::describe_course;
use crate::domain::sessions::overview::{self, SessionOverview, SessionRange};
use crate::domain::telegram::replies;
use crate::owner::{self, Owner};

pub const REFUSED: &str = "Only an approver can see the sessions, and only in a private chat.";

/// More would not be read on a phone, and would have more styles than Telegram takes.
const MAX_LISTED: usize = 8;
/// This leaves room for the line that counts the others.
const MAX_LIST_UNITS: usize = MESSAGE_LIMIT - 100;
const MAX_PLACE_CHARS: usize = 50;
const MAX_BUTTON_PLACE_CHARS: usize = 16;
const MAX_LINE_CHARS: usize = 120;
const ID_HASH_DIGITS: usize = 32;

/// Lists the sessions that have not ended, those that need the owner first.
pub fn message(context: &Context, chat: i64) -> Result<CardMessage> {
    let store = &context.store;
    // They were an approver when they asked, but the answer may have been queued for a while.
    if Owner::approver(store, chat)?.is_none() {
        return Ok(CardMessage::new(RichText::of(REFUSED), Vec::new()));
    }
    let redactor = context.redactor()?;
    let sessions = overview::list(store, &context.config()?, SessionRange::Open)?;
    let mut text = RichText::default();
    text.bold(&count_by_state(&sessions));
    if let Some(halt) = store.halt()? {
        let origin = excerpt(
            &halt.origin(halt.reason.as_deref()),
            MAX_LINE_CHARS,
            &redactor,
        );
        text.label("Everything is halted: ")
            .plain("by ")
            .plain(&origin);
    }

    let mut buttons = ButtonRows::new();
    for (index, session) in sessions.iter().enumerate() {
        let entry = describe(index + 1, session, &redactor);
        if index == MAX_LISTED || text.units() + entry.units() > MAX_LIST_UNITS {
            text.plain(&format!("\n\nAnd {} more: ", sessions.len() - index));
            text.code("mudpuppy sessions list");
            break;
        }
        text.append(&entry);
        if session.record.halt.is_none() {
            buttons.push(vec![halt_button(index + 1, &session.record, &redactor)]);
        }
    }
    Ok(CardMessage::new(text, buttons))
}

/// Such as "3 sessions: 1 waiting, 2 working".
fn count_by_state(sessions: &[SessionOverview]) -> String {
    if sessions.is_empty() {
        return "No agent session is open.".to_owned();
    }
    let groups = sessions.chunk_by(|one, next| one.state == next.state);
    let counts: Vec<_> = groups
        .map(|group| format!("{} {}", group.len(), group[0].state))
        .collect();
    let total = plural(sessions.len(), "session");
    format!("{total}: {}", counts.join(", "))
}

fn name_of(session: &SessionRecord, redactor: &Redactor) -> String {
    let place = excerpt(&session.place_with_branch(), MAX_PLACE_CHARS, redactor);
    let agent = excerpt(&session.label(), MAX_PLACE_CHARS, redactor);
    format!("{place} · {agent}")
}

fn describe(number: usize, session: &SessionOverview, redactor: &Redactor) -> RichText {
    let record = &session.record;
    let now = Timestamp::now();
    let line = |text: &str| excerpt(text, MAX_LINE_CHARS, redactor);
    let mut text = RichText::of("\n");
    text.label(&format!("{number}. {}", name_of(record, redactor)));

    let state = match session.state {
        SessionState::Waiting => format!("\n! {}", session.describe_state(now)),
        _ => format!("\n{}", session.describe_state(now)),
    };
    text.plain(&state);
    if let Some(halt) = &record.halt {
        let origin = line(&halt.origin(halt.reason.as_deref()));
        text.label("Halted: ").plain("by ").plain(&origin);
    }
    if let Some(until) = record.trusted_until.filter(|_| record.is_trusted(now)) {
        let time = until.local("%H:%M");
        text.label("Trusted: ").plain(&format!("until {time}"));
    }
    if let Some(task) = &session.task {
        let quoted = format!("\"{}\"", line(&task.prompt.text));
        text.label("Task: ").plain(&quoted);
    }
    if let Some(call) = &session.last_call {
        text.label("Last call: ").code(&line(&call.details.summary));
        text.plain(&format!(" ({})", describe_course(call)));
    }
    text
}

fn halt_button(
    number: usize,
    session: &SessionRecord,
    redactor: &Redactor,
) -> InlineKeyboardButton {
    let place = excerpt(session.place_name(), MAX_BUTTON_PLACE_CHARS, redactor);
    let label = format!("Halt {number}: {place} · {}", session.host);
    InlineKeyboardButton::callback(label, format!("h:{}", HaltButton::of(session).id_hash))
}

/// What a button that halts a session carries, written as `h:HASH`. A session's id can be longer
/// than a button's data. Lists stay on people's phones, so the format must not change.
#[derive(Debug, PartialEq)]
pub struct HaltButton {
    id_hash: String,
}

impl HaltButton {
    fn of(session: &SessionRecord) -> Self {
        let mut id_hash = Sha256Hash::of(&session.id).0;
        id_hash.truncate(ID_HASH_DIGITS);
        Self { id_hash }
    }

    pub fn parse(data: &str) -> Option<Self> {
        let id_hash = data.strip_prefix("h:")?.to_owned();
        Some(Self { id_hash })
    }

    /// Halts the session, and returns a sentence that says so.
    pub fn press(&self, context: &Context, owner: Owner, chat: i64) -> Result<String> {
        let store = &context.store;
        let sessions = store.agent_sessions(Timestamp(i64::MIN))?;
        let session = sessions.iter().find(|it| Self::of(it) == *self);
        let session = session.context("That session is gone. Send /sessions for a new list.")?;
        let name = name_of(session, &context.redactor()?);
        if owner::halt_session(context, Some(owner), &session.id, None)? {
            return Ok(format!("{name} is halted already."));
        }
        let report = format!(
            "Halted {name}. Its calls are denied until you resume it in the console or with \
             `mudpuppy sessions resume`."
        );
        store.write(|tx| replies::queue(tx, chat, &report, None, &MessagePurpose::Report))?;
        Ok(format!("Halted {name}."))
    }
}
