//! Lays out a card as a Telegram message.
//!
//! The message is plain text, styled by *entities* (ranges that are sent beside the text), so
//! nothing in a card can be read as markup.

use anyhow::Result;
use teloxide::types::{InlineKeyboardButton, MessageEntity};

use super::buttons::{ButtonChoice, ButtonData};
use crate::base::model::telegram::CardSubject;
use crate::base::model::{MemoryStatus, Request, Timestamp};
use crate::base::text::redact::{Maskable, Masked, Redactor};
use crate::base::text::{escape, one_line};
use crate::domain::context::Context;
use crate::domain::memory;
use crate::domain::outbox::{MESSAGE_LIMIT, utf16_length};
use crate::domain::requests::queue;
use crate::domain::review::{self, Card, CardNote};

// These keep the short form of a long card within one message.
const MAX_SUMMARY_CHARS: usize = 300;
const MAX_WARNINGS: usize = 5;
const MAX_WARNING_CHARS: usize = 200;
const MAX_ERROR_CHARS: usize = 500;

#[derive(Default)]
pub struct CardMessage {
    pub text: String,
    pub entities: Vec<MessageEntity>,
    pub buttons: Vec<InlineKeyboardButton>,
    /// The whole card, if it is too long for a message.
    pub attachment: Option<CardAttachment>,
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
pub fn with_buttons(context: &Context, subject: &CardSubject) -> Result<CardMessage> {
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
    Ok(CardMessage {
        buttons: buttons(&card, subject),
        ..lay_out(&card)
    })
}

fn buttons(card: &Card, subject: &CardSubject) -> Vec<InlineKeyboardButton> {
    let (yes_label, no_label) = match &card.request {
        Some(request) if request.payload.drifted_file().is_some() => ("Keep", "Revert"),
        Some(_) => ("Approve", "Deny"),
        None => ("Confirm", "Not true"),
    };
    let revision = match (&card.request, &card.memory) {
        (Some(request), _) => request.hash.0.as_str(),
        (None, Some(memory)) => memory.sealed.seal.0.as_str(),
        (None, None) => "",
    };
    let mut buttons = Vec::new();
    if card.approval_blocker.is_none() {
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
    Some(lay_out(&card)).filter(|message| message.attachment.is_none())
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
    format!("{}\nRequest {id}: {status}.", request.summary)
}

fn memory_status(context: &Context, id: i64) -> String {
    let status = match memory::find(&context.store, id) {
        Ok(memory) if memory.status() == MemoryStatus::Held => "this card is out of date",
        Ok(memory) => review::memory_state(&memory, Timestamp::now()).0,
        Err(_) => "forgotten",
    };
    format!("Memory {id}: {status}.")
}

fn lay_out(card: &Card) -> CardMessage {
    let title = escape::line(&card.title);
    let bold_title = MessageEntity::bold(0, utf16_length(&title));
    let heading = heading(card, &title);
    let (notes_above, notes_below) = card.notes_around_diff();

    let mut text = heading.clone();
    let mut entities = vec![bold_title.clone()];
    text.extend(notes_above.iter().map(note_line));
    if let Some(diff) = diff_text(card, &title) {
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
    if utf16_length(&text) <= MESSAGE_LIMIT {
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
        buttons: Vec::new(),
        attachment: Some(attachment),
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

fn diff_text(card: &Card, title: &str) -> Option<String> {
    let diff = card.diff.as_ref().filter(|diff| !diff.hunks.is_empty())?;
    // The title of a card with a diff starts with the name of the file.
    let file_name = title.split(' ').next().unwrap_or_default();
    let unified = diff.unified(file_name);
    Some(escape::block(unified.trim_end_matches('\n')))
}

/// The summary and the warnings, and a pointer to the file that holds the rest.
fn short_form(card: &Card, file_name: &str) -> String {
    let mut text = match &card.request {
        Some(request) => one_line(&escape::line(&request.summary), MAX_SUMMARY_CHARS),
        None => String::new(),
    };
    let warnings = card.notes.iter().filter(|note| note.is_warning());
    for warning in warnings.take(MAX_WARNINGS) {
        text += &format!("\n! {}", one_line(&warning.text, MAX_WARNING_CHARS));
    }
    format!(
        "{text}\n\nThis card is too long for a message. \
         Read all of it in {file_name}, attached above, before you decide."
    )
}
