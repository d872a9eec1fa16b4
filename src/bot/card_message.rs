//! A waiting card as a Telegram message: its text, and the buttons that fit it.

use anyhow::Result;
use teloxide::types::InlineKeyboardButton;

use super::buttons::{ButtonChoice, ButtonData};
use super::card_layout::{CardAttachment, CardLayout};
use super::denial_reason;
use super::questions::{self, MAX_INSTRUCTION_UNITS};
use super::rich_text::RichText;
use super::rule_step::{self, RuleProposal};
use crate::base::model::Request;
use crate::base::model::telegram::CardSubject;
use crate::base::text::redact::{Maskable, Redactor};
use crate::domain::context::Context;
use crate::domain::outbox::MESSAGE_LIMIT;
use crate::domain::requests::queue;
use crate::domain::review::Card;

pub type ButtonRows = Vec<Vec<InlineKeyboardButton>>;

#[derive(Default)]
pub struct CardMessage {
    pub text: RichText,
    pub buttons: ButtonRows,
    /// The whole card, if it is too long for a message.
    pub attachment: Option<CardAttachment>,
}

impl CardMessage {
    pub fn new(text: RichText, buttons: ButtonRows) -> Self {
        Self {
            text,
            buttons,
            attachment: None,
        }
    }

    pub fn laid_out(layout: CardLayout, buttons: ButtonRows) -> Self {
        Self {
            attachment: layout.attachment,
            ..Self::new(layout.text, buttons)
        }
    }
}

impl Maskable for CardMessage {
    fn mask_text(&mut self, redactor: &Redactor) {
        self.text.mask_text(redactor);
        if let Some(attachment) = &mut self.attachment {
            attachment.text.mask_text(&redactor.ignoring_places());
        }
    }
}

/// Returns the subject's card, with buttons that decide the revision that it shows.
pub fn with_buttons(context: &Context, chat: i64, subject: &CardSubject) -> Result<CardMessage> {
    let card = match subject {
        CardSubject::Request(id) => request_card(context, &queue::find(&context.store, id)?),
        CardSubject::Memory(id) => Card::of_memory(context, *id, true)?,
    };
    if let Some(request) = &card.request {
        if request.payload.asks_user() {
            return question_or_plan(context, chat, &card, request);
        }
        // A rule that can no longer be offered gives way to the card's own buttons.
        if let Some(step) = context.store.rule_step(chat, &request.id)?
            && let Ok(proposal) = RuleProposal::of(&card, step)
        {
            return Ok(proposal.message);
        }
    }
    let layout = CardLayout::of(&card, MESSAGE_LIMIT);
    let buttons = buttons(&card, &layout, subject);
    Ok(CardMessage::laid_out(layout, buttons))
}

/// The card with the rules that can be offered. One that cannot be built can still be denied.
pub fn request_card(context: &Context, request: &Request) -> Card {
    let card = Card::of_request(context, request).and_then(|card| card.with_rule_menu(context));
    card.unwrap_or_else(|error| {
        tracing::warn!("cannot build the card of request {}: {error:#}", request.id);
        Card::unreadable(context, Some(request), &error)
    })
}

fn question_or_plan(
    context: &Context,
    chat: i64,
    card: &Card,
    request: &Request,
) -> Result<CardMessage> {
    let redactor = context.redactor()?;
    let draft = context.store.answer_draft(chat, &request.id)?;
    // The instructions change with each answer, and that must not make the card too long.
    let mut layout = CardLayout::of(card, MESSAGE_LIMIT - MAX_INSTRUCTION_UNITS);
    if let Some(instructions) = questions::instructions(request, &draft, &redactor) {
        layout.text.plain("\n\n").plain(&instructions);
    }
    // An option's label can be long, so each has a row to itself.
    let options = questions::buttons(request, &draft, &redactor);
    let mut rows: ButtonRows = options.into_iter().map(|button| vec![button]).collect();
    let subject = CardSubject::Request(request.id.clone());
    rows.extend(buttons(card, &layout, &subject));
    Ok(CardMessage::laid_out(layout, rows))
}

fn buttons(card: &Card, layout: &CardLayout, subject: &CardSubject) -> ButtonRows {
    let request = card.request.as_ref();
    let (yes_label, no_label) = match request.map(|request| &request.payload) {
        Some(payload) if payload.drifted_file().is_some() => (Some("Keep"), "Revert"),
        Some(payload) if payload.questions().is_some() => (None, "Decline to answer"),
        Some(payload) if payload.is_plan() => (Some("Approve"), "Send back"),
        Some(_) if card.rule_menu.is_some() => (Some("Approve once"), "Deny"),
        Some(_) => (Some("Approve"), "Deny"),
        None => (Some("Confirm"), "Not true"),
    };
    let revision = match (request, &card.memory) {
        (Some(request), _) => request.hash.0.as_str(),
        (None, Some(memory)) => memory.sealed.seal.0.as_str(),
        (None, None) => "",
    };
    let button = |choice, label| ButtonData::new(subject, revision, choice).button(label);
    let can_approve = card.approval_blocker.is_none() && !layout.hides_command(card);

    let mut decisions = Vec::new();
    if let Some(yes_label) = yes_label.filter(|_| can_approve) {
        decisions.push(button(ButtonChoice::Yes, yes_label));
    }
    decisions.push(button(ButtonChoice::No, no_label));
    let mut rows = vec![decisions];
    if can_approve {
        rows.extend(rule_step::opening_buttons(card));
    }
    if request.is_some_and(denial_reason::can_be_asked_for) {
        rows.push(vec![button(
            ButtonChoice::NoWithReason,
            "Deny with a reason…",
        )]);
    }
    rows
}
