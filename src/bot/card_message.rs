//! Lays out a card as a Telegram message.
//!
//! The message is plain text, styled by *entities* (ranges that are sent beside the text), so
//! nothing in a card can be read as markup.

use anyhow::Result;
use teloxide::types::{InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity};

use super::buttons::{ButtonChoice, ButtonData};
use super::questions::{self, MAX_INSTRUCTION_UNITS};
use crate::base::model::telegram::CardSubject;
use crate::base::model::{MemoryStatus, Request, RequestStatus, Timestamp};
use crate::base::text::redact::{Maskable, Masked, Redactor};
use crate::base::text::{escape, one_line};
use crate::domain::context::Context;
use crate::domain::memory;
use crate::domain::outbox::{MESSAGE_LIMIT, utf16_length};
use crate::domain::requests::queue;
use crate::domain::review::{self, Card, CardNote, Tone};

// These keep the short form of a long card within one message.
const MAX_SUMMARY_CHARS: usize = 300;
const MAX_WARNINGS: usize = 8;
const MAX_WARNING_CHARS: usize = 200;
const MAX_REASON_CHARS: usize = 500;
const MAX_ERROR_CHARS: usize = 500;

#[derive(Default)]
pub struct CardMessage {
    pub text: String,
    pub entities: Vec<MessageEntity>,
    pub buttons: Vec<InlineKeyboardButton>,
    /// Whether each button has a row to itself, as options with long labels need.
    stacks_buttons: bool,
    /// The whole card, if it is too long for a message.
    pub attachment: Option<CardAttachment>,
}

impl CardMessage {
    pub fn keyboard(&self) -> InlineKeyboardMarkup {
        let row_length = if self.stacks_buttons { 1 } else { usize::MAX };
        InlineKeyboardMarkup::new(self.buttons.chunks(row_length).map(<[_]>::to_vec))
    }
}

pub struct CardAttachment {
    pub name: String,
    pub text: String,
}

impl Maskable for CardMessage {
    fn mask_text(&mut self, redactor: &Redactor) {
        if redactor.has_secret(&self.text) {
            self.text.mask_text(redactor);
            // Masking changes the length of the text, so their offsets no longer fit.
            self.entities.clear();
        }
        if let Some(attachment) = &mut self.attachment {
            attachment.text.mask_text(redactor);
        }
    }
}

/// Returns the subject's card, with buttons that decide the revision that it shows.
pub fn with_buttons(context: &Context, chat: i64, subject: &CardSubject) -> Result<CardMessage> {
    let card = match subject {
        CardSubject::Request(id) => {
            let request = queue::find(&context.store, id)?;
            Card::of_request(context, &request).unwrap_or_else(|error| {
                tracing::warn!("cannot build the card of request {id}: {error:#}");
                Card::unreadable(context, Some(&request), &error)
            })
        }
        CardSubject::Memory(id) => Card::of_memory(context, *id, true)?,
    };
    let Some(request) = card.request.as_ref().filter(|it| it.payload.asks_user()) else {
        return Ok(CardMessage {
            buttons: buttons(&card, subject),
            ..lay_out(&card, MESSAGE_LIMIT)
        });
    };

    let redactor = context.redactor()?;
    let draft = context.store.answer_draft(chat, &request.id)?;
    // The instructions change with each answer, and that must not make the card too long.
    let mut message = lay_out(&card, MESSAGE_LIMIT - MAX_INSTRUCTION_UNITS);
    if let Some(instructions) = questions::instructions(request, &draft, &redactor) {
        message.text += &format!("\n\n{instructions}");
    }
    message.buttons = questions::buttons(request, &draft, &redactor);
    message.stacks_buttons = !message.buttons.is_empty();
    message.buttons.extend(buttons(&card, subject));
    Ok(message)
}

fn buttons(card: &Card, subject: &CardSubject) -> Vec<InlineKeyboardButton> {
    let (yes_label, no_label) = match card.request.as_ref().map(|request| &request.payload) {
        Some(payload) if payload.drifted_file().is_some() => (Some("Keep"), "Revert"),
        Some(payload) if payload.questions().is_some() => (None, "Decline to answer"),
        Some(payload) if payload.is_plan() => (Some("Approve"), "Send back"),
        Some(_) => (Some("Approve"), "Deny"),
        None => (Some("Confirm"), "Not true"),
    };
    let revision = match (&card.request, &card.memory) {
        (Some(request), _) => request.hash.0.as_str(),
        (None, Some(memory)) => memory.sealed.seal.0.as_str(),
        (None, None) => "",
    };
    let mut buttons = Vec::new();
    if let Some(yes_label) = yes_label.filter(|_| card.approval_blocker.is_none()) {
        buttons.push(ButtonData::new(subject, revision, ButtonChoice::Yes).button(yes_label));
    }
    buttons.push(ButtonData::new(subject, revision, ButtonChoice::No).button(no_label));
    buttons
}

/// Returns the text that replaces a card once it is decided or out of date.
pub fn closed(context: &Context, subject: &CardSubject) -> Result<Masked<CardMessage>> {
    let redactor = context.redactor()?;
    let text = match subject {
        CardSubject::Request(id) => {
            let request = queue::find(&context.store, id)?;
            if let Some(message) = decided_card(context, &request) {
                return Ok(redactor.mask_record(message));
            }
            request_status(&request)
        }
        CardSubject::Memory(id) => memory_status(context, *id),
    };
    // Masking comes first, because escaping could break a secret up so that it is not found.
    Ok(redactor.mask_record(CardMessage {
        text: escape::block(&redactor.mask(&text)),
        ..CardMessage::default()
    }))
}

/// Returns the full card of a request that is no longer pending, if it fits in a message.
fn decided_card(context: &Context, request: &Request) -> Option<CardMessage> {
    if request.is_pending() {
        return None;
    }
    let id = &request.id;
    let card = Card::of_request(context, request)
        .inspect_err(|error| tracing::warn!("cannot build the card of request {id}: {error:#}"))
        .ok()?;
    Some(lay_out(&card, MESSAGE_LIMIT)).filter(|message| message.attachment.is_none())
}

fn request_status(request: &Request) -> String {
    let mut status = if request.is_pending() {
        "this card is out of date".to_owned()
    } else {
        request.describe_decision()
    };
    if let Some(error) = request.error() {
        status += &format!("; it failed: {}", one_line(error, MAX_ERROR_CHARS));
    }
    let id = request.short_id();
    let mut text = format!("{}\nRequest {id}: {status}.", request.summary);
    if let Some(reason) = request
        .reason
        .as_ref()
        .filter(|_| request.payload.asks_user())
    {
        let is_answer = request.status == RequestStatus::Approved;
        let label = if is_answer { "Answer" } else { "Reason" };
        let reason = one_line(&reason.replace('\n', "; "), MAX_REASON_CHARS);
        text += &format!("\n{label}: {reason}");
    }
    text
}

fn memory_status(context: &Context, id: i64) -> String {
    let status = match memory::find(&context.store, id) {
        Ok(memory) if memory.status() == MemoryStatus::Held => "this card is out of date",
        Ok(memory) => review::memory_state(&memory, Timestamp::now()).0,
        Err(_) => "forgotten",
    };
    format!("Memory {id}: {status}.")
}

/// A card of more than `max_units` UTF-16 units gets a short form and an attachment.
fn lay_out(card: &Card, max_units: usize) -> CardMessage {
    let title = escape::line(&card.title);
    let bold_title = MessageEntity::bold(0, utf16_length(&title));
    let heading = heading(card, &title);
    let (notes_above, notes_below) = card.notes_around_diff();

    let mut text = heading.clone();
    let mut entities = vec![bold_title.clone()];
    for note in notes_above {
        let line = note_line(note);
        if note.is_lead && note.tone != Tone::Plain {
            entities.push(MessageEntity::bold(
                utf16_length(&text),
                utf16_length(&line),
            ));
        }
        text += &line;
    }
    for file in card.diffs.iter().filter(|file| !file.diff.hunks.is_empty()) {
        let diff = escape::block(file.unified().trim_end_matches('\n'));
        text += "\n\n";
        let language = Some("diff".to_owned());
        entities.push(MessageEntity::pre(
            language,
            utf16_length(&text),
            utf16_length(&diff),
        ));
        text += &diff;
    }
    text.extend(notes_below.iter().map(note_line));
    if utf16_length(&text) <= max_units {
        return CardMessage {
            text,
            entities,
            ..CardMessage::default()
        };
    }

    let attachment = CardAttachment {
        name: match &card.request {
            Some(request) => format!("request-{}.txt", request.short_id()),
            None => "memory.txt".to_owned(),
        },
        text: text + "\n",
    };
    CardMessage {
        text: heading + &short_form(card, &attachment.name),
        entities: vec![bold_title],
        attachment: Some(attachment),
        ..CardMessage::default()
    }
}

fn heading(card: &Card, title: &str) -> String {
    let Some(request) = &card.request else {
        return format!("{title}\n");
    };
    let byline = Card::byline(request, Timestamp::now());
    format!("{title}\n{} · {byline}\n", request.short_id())
}

/// Later lines are indented, so that a line break in outside text cannot fake another note.
fn note_line(note: &CardNote) -> String {
    format!("\n{}{}", note.prefix(), note.text.replace('\n', "\n  │ "))
}

/// The summary, the effects and the warnings, and a pointer to the file that holds the rest.
fn short_form(card: &Card, file_name: &str) -> String {
    let mut text = match &card.request {
        Some(request) => one_line(&escape::line(&request.summary), MAX_SUMMARY_CHARS),
        None => String::new(),
    };
    let is_kept = |note: &&CardNote| note.is_lead || note.is_warning();
    for note in card.notes.iter().filter(is_kept).take(MAX_WARNINGS) {
        let note_text = one_line(&note.text, MAX_WARNING_CHARS);
        text += &format!("\n{}{note_text}", note.prefix());
    }
    format!(
        "{text}\n\nThis card is too long for a message. \
         Read all of it in {file_name}, attached above, before you decide."
    )
}
