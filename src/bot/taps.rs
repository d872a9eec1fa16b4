//! Handles a tap on any button. A client can send any data with a tap, so all of it is checked.

use anyhow::{Result, anyhow};

use super::buttons::{ButtonChoice, ButtonData};
use super::questions::AnswerButton;
use super::rule_step::RuleButton;
use super::session_list::HaltButton;
use super::update::{Tap, TappedCard};
use crate::base::model::Actor;
use crate::base::model::telegram::{CardSubject, SentCard};
use crate::base::text::redact::Masked;
use crate::domain::context::Context;
use crate::owner::Owner;
use crate::store::Store;
use crate::store::audit::{Attempt, AuditEvent};

pub const NOT_AN_APPROVER: &str = "Only an approver can decide, and only in a private chat.";
const UNKNOWN_PLACE: &str =
    "Telegram did not say which card that was, so nothing was done. Send /pending for new cards.";
const UNKNOWN_BUTTON: &str = "That button is not one of mudpuppy's. Send /pending for new cards.";

/// What a button with this data is about, whichever format it has.
pub fn subject_of(data: &str) -> Option<CardSubject> {
    if let Some(button) = AnswerButton::parse(data) {
        return Some(CardSubject::Request(button.request_id));
    }
    if let Some(button) = RuleButton::parse(data) {
        return Some(CardSubject::Request(button.request_id));
    }
    Some(ButtonData::parse(data)?.subject)
}

/// What the user who tapped is shown: what was done, or why nothing was.
pub struct TapReply {
    pub text: Masked,
    pub is_refusal: bool,
}

impl TapReply {
    fn done(context: &Context, text: &str) -> Result<Self> {
        Ok(Self {
            text: context.redactor()?.mask(text),
            is_refusal: false,
        })
    }

    fn refused(context: &Context, reason: &str) -> Result<Self> {
        tracing::warn!("a tap on a card was refused: {reason}");
        Ok(Self {
            text: context.redactor()?.mask(reason),
            is_refusal: true,
        })
    }
}

/// Does what the button says if the tap is valid. A user who is not paired gets no reply.
pub fn handle_tap(context: &Context, tap: &Tap) -> Result<Option<TapReply>> {
    let store = &context.store;
    let user = tap.user;
    if store.telegram_user(user)?.is_none() {
        return Ok(None);
    }
    let Some(card) = tap.card else {
        return TapReply::refused(context, UNKNOWN_PLACE).map(Some);
    };
    let Some(owner) = Owner::approver(store, user)?.filter(|_| card.chat.is_private) else {
        audit_refusal(store, user, "tap")?;
        return TapReply::refused(context, NOT_AN_APPROVER).map(Some);
    };
    let data = &tap.data;
    let result = if let Some(button) = AnswerButton::parse(data) {
        button.press(context, &owner, user)
    } else if let Some(button) = RuleButton::parse(data) {
        button.press(context, &owner, user)
    } else if let Some(button) = HaltButton::parse(data) {
        button.press(context, owner, user)
    } else if let Some(button) = ButtonData::parse(data) {
        let result = button.press(context, &owner, user, card.message_id);
        if result.is_err() {
            mark_out_of_date(store, card, &button.subject)?;
        }
        result
    } else {
        Err(anyhow!(UNKNOWN_BUTTON))
    };
    let reply = match result {
        Ok(text) => TapReply::done(context, &text)?,
        Err(error) => TapReply::refused(context, &format!("{error:#}"))?,
    };
    Ok(Some(reply))
}

pub fn audit_refusal(store: &Store, user: i64, attempted: &str) -> Result<()> {
    let event = AuditEvent::OwnerRefused {
        command: attempted.to_owned(),
    };
    let attempt = Attempt::failed(NOT_AN_APPROVER);
    store.write(|tx| tx.record_attempt(&Actor::telegram(user), event, attempt))?;
    Ok(())
}

/// A tap may have failed because its card is stale. This closes the card, and a new one follows if
/// the subject is still waiting.
fn mark_out_of_date(store: &Store, tapped: TappedCard, subject: &CardSubject) -> Result<()> {
    let chat = tapped.chat.id;
    let message_id = Some(tapped.message_id);
    let is_tapped = |card: &SentCard| {
        card.chat == chat && card.subject == *subject && card.message_id == message_id
    };
    if let Some(mut card) = store.sent_cards()?.into_iter().find(is_tapped) {
        card.revision = None;
        store.write(|tx| tx.save_sent_card(&card))?;
    }
    Ok(())
}

/// A card in an approver's chat that the store does not know.
pub struct UnrecordedCard {
    pub chat: i64,
    pub message_id: i32,
    pub subject: CardSubject,
}

/// Returns the tapped card if it is unrecorded. A crash between sending a card and storing it
/// leaves such a duplicate, and a tap is the only chance to close it.
pub fn unrecorded_card(context: &Context, tap: &Tap) -> Result<Option<UnrecordedCard>> {
    let Some((tapped, subject)) = tap.card.zip(subject_of(&tap.data)) else {
        return Ok(None);
    };
    let chat = tapped.chat.id;
    let message_id = tapped.message_id;
    if !tapped.chat.is_private || Owner::approver(&context.store, chat)?.is_none() {
        return Ok(None);
    }
    let is_tapped = |card: &SentCard| card.chat == chat && card.message_id == Some(message_id);
    if context.store.sent_cards()?.iter().any(is_tapped) {
        return Ok(None);
    }
    // A step towards a decision closes nothing. Closing would take the buttons from a card whose
    // sending is about to be stored.
    let button = ButtonData::parse(&tap.data);
    if button.is_none_or(|button| button.choice == ButtonChoice::NoWithReason)
        && let CardSubject::Request(id) = &subject
        && context.store.is_request_pending(id)?
    {
        return Ok(None);
    }
    Ok(Some(UnrecordedCard {
        chat,
        message_id,
        subject,
    }))
}
