//! What replaces a card that no longer waits: it says how it ended, and has no buttons.

use anyhow::Result;

use super::card_layout::CardLayout;
use super::rich_text::{RichText, excerpt};
use crate::base::model::telegram::CardSubject;
use crate::base::model::{MemoryStatus, Outcome, Request, RequestStatus, Source, Timestamp};
use crate::domain::context::Context;
use crate::domain::gate::trust;
use crate::domain::memory;
use crate::domain::outbox::MESSAGE_LIMIT;
use crate::domain::requests::{halt, queue};
use crate::domain::review::{self, Card, NoteRole};

const OUT_OF_DATE: &str = "This card is out of date";
/// The label of the note in which other front ends say what the first line says here.
const STATUS_PREFIX: &str = "Status: ";
const MAX_QUOTED_CHARS: usize = 500;

/// `chat` is that of the approver who reads it.
pub fn text(context: &Context, chat: i64, subject: &CardSubject) -> Result<RichText> {
    let mut request = match subject {
        CardSubject::Request(id) => queue::find(&context.store, id)?,
        CardSubject::Memory(id) => return Ok(RichText::of(&memory_status(context, *id))),
    };
    // It can no longer be decided, whether or not that has been stored yet.
    if request.is_pending() && request.is_overdue() {
        request.status = RequestStatus::Expired;
    }

    let mut text = RichText::default();
    text.bold(&describe_ending(&request, chat));
    if let Some(until) = trusted_until(context, &request)? {
        let time = until.local("%H:%M");
        text.plain(&format!("\nIts agent session is trusted until {time}."));
    }
    text.plain("\n\n");
    match whole_card(context, &request, MESSAGE_LIMIT - text.units()) {
        Some(card) => text.append(&card),
        None => text.append(&summary(context, &request)?),
    };
    Ok(text)
}

/// Such as "✓ Allowed in the console · 14:02".
fn describe_ending(request: &Request, chat: i64) -> String {
    let ending = match request.status {
        RequestStatus::Pending => return OUT_OF_DATE.to_owned(),
        RequestStatus::Expired => describe_expiry(request).to_owned(),
        RequestStatus::Approved | RequestStatus::Denied => {
            let verb = decision_verb(request);
            let decider = describe_decider(request, chat);
            format!("{verb} {decider}{}", describe_work(request))
        }
    };
    let sign = match (request.status, request.outcome) {
        (_, Some(Outcome::Failed | Outcome::Unknown)) => '✗',
        (RequestStatus::Approved, _) => '✓',
        _ => '⊘',
    };
    let time = request.decided_at.unwrap_or(request.expires_at);
    format!("{sign} {ending} · {}", time.local("%H:%M"))
}

fn describe_expiry(request: &Request) -> &'static str {
    if request.reason.as_deref() == Some(queue::HOOK_DIED_REASON) {
        return "The agent is no longer waiting";
    }
    match request.payload.call() {
        Some(call) if call.is_also_at_terminal => "Timed out here; its own terminal may still ask",
        Some(_) => "Timed out, so the call did not run",
        None if request.is_overdue() => "Timed out",
        None => "Closed without an answer",
    }
}

fn decision_verb(request: &Request) -> &'static str {
    let payload = &request.payload;
    let (if_approved, if_denied) = if payload.questions().is_some() {
        ("Answered", "Declined")
    } else if payload.is_plan() {
        ("Approved", "Sent back")
    } else if payload.call().is_some() {
        ("Allowed", "Denied")
    } else if payload.drifted_file().is_some() && request.outcome == Some(Outcome::Done) {
        ("Kept", "Reverted")
    } else {
        ("Approved", "Denied")
    };
    match (request.status, request.decided_via) {
        (RequestStatus::Approved, _) => if_approved,
        (_, Some(Source::Terminal)) => "Refused or dismissed",
        _ if halt::has_denied(request) => "Denied",
        _ => if_denied,
    }
}

fn describe_decider(request: &Request, chat: i64) -> String {
    let name = request.decided_by.as_deref().unwrap_or_default();
    let user = name.rsplit(':').next().unwrap_or_default();
    match request.decided_via {
        _ if request.was_released() => "by a new rule".to_owned(),
        _ if halt::has_denied(request) => "by a halt".to_owned(),
        Some(Source::Telegram) if user == chat.to_string() => "by you".to_owned(),
        Some(Source::Telegram) => format!("by another approver, user {user}"),
        Some(Source::Tui) => "in the console".to_owned(),
        Some(Source::Cli) => "on the command line".to_owned(),
        Some(Source::Terminal) => "at the agent's own terminal".to_owned(),
        _ => format!("by {name}"),
    }
}

fn describe_work(request: &Request) -> &'static str {
    match (request.status, request.outcome) {
        (_, Some(Outcome::Failed)) => "; carrying it out failed",
        (_, Some(Outcome::Unknown)) => "; it was interrupted, so check the result",
        // A host runs its own call, so mudpuppy cannot say that it is done.
        _ if request.payload.call().is_some() => "",
        (RequestStatus::Approved, Some(Outcome::Done)) => "; done",
        (RequestStatus::Approved, None) => "; not carried out yet",
        _ => "",
    }
}

/// Trust approves a session's waiting calls in the owner's name, which alone would not explain it.
fn trusted_until(context: &Context, request: &Request) -> Result<Option<Timestamp>> {
    let id = request.requester.session.as_deref().unwrap_or_default();
    if request.status != RequestStatus::Approved || !trust::would_approve(request, id) {
        return Ok(None);
    }
    let session = context.store.agent_session(id)?;
    let trusted = session.filter(|session| session.is_trusted(Timestamp::now()));
    Ok(trusted.and_then(|session| session.trusted_until))
}

/// Returns the card of a request that is no longer pending, if it fits in `max_units`.
fn whole_card(context: &Context, request: &Request, max_units: usize) -> Option<RichText> {
    if request.is_pending() {
        return None;
    }
    let id = &request.id;
    let mut card = Card::of_request(context, request)
        .inspect_err(|error| tracing::warn!("cannot build the card of request {id}: {error:#}"))
        .ok()?;
    // These served only the decision.
    card.notes
        .retain(|note| !matches!(note.role, NoteRole::Preview | NoteRole::Detail));
    card.notes.retain(|note| note.prefix() != STATUS_PREFIX);
    card.notes_below = 0;
    let layout = CardLayout::of(&card, max_units);
    layout.attachment.is_none().then_some(layout.text)
}

fn summary(context: &Context, request: &Request) -> Result<RichText> {
    let redactor = context.redactor()?;
    let quote = |text: &str| excerpt(&text.replace('\n', "; "), MAX_QUOTED_CHARS, &redactor);
    let mut text = RichText::default();
    text.bold(&format!("Request {}: ", request.short_id()));
    text.plain(&quote(&request.summary));
    if let Some(error) = request.error() {
        text.label("Error: ").plain(&quote(error));
    }
    if let Some(reason) = &request.reason {
        let is_answer = request.status == RequestStatus::Approved && !request.was_released();
        let label = if is_answer { "Answer: " } else { "Reason: " };
        text.label(label).plain(&quote(reason));
    }
    Ok(text)
}

fn memory_status(context: &Context, id: i64) -> String {
    let status = match memory::find(&context.store, id) {
        Ok(memory) if memory.status() == MemoryStatus::Held => "this card is out of date",
        Ok(memory) => review::memory_state(&memory, Timestamp::now()).0,
        Err(_) => "forgotten",
    };
    format!("Memory {id}: {status}.")
}
