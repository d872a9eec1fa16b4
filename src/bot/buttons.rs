//! A card's buttons, and what a tap on one does. A client can send any data with a tap, so all of
//! it is checked.

use anyhow::{Result, anyhow, ensure};
use teloxide::types::{CallbackQuery, InlineKeyboardButton};

use super::questions::AnswerButton;
use crate::base::model::telegram::{CardSubject, SentCard};
use crate::base::model::{Actor, MemoryStatus, Timestamp};
use crate::base::text::redact::Masked;
use crate::domain::context::Context;
use crate::domain::memory::{self, MemoryDecision};
use crate::domain::review::{memory_state, report_decision};
use crate::owner::{Owner, OwnerAnswer};
use crate::store::Store;
use crate::store::audit::{Attempt, AuditEvent};

/// With a request's id, this many digits of the hash fill the 64 bytes that a button can carry.
const REVISION_DIGITS: usize = 24;

pub const NOT_AN_APPROVER: &str = "Only an approver can decide, and only in a private chat.";
const UNKNOWN_BUTTON: &str = "That button is not one of mudpuppy's. Send /pending for new cards.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ButtonChoice {
    /// Approves a request or confirms a memory.
    Yes,
    /// Denies a request or rejects a memory.
    No,
}

/// What a button carries, written as `CHOICE:ID:REVISION`. Cards stay on people's phones, so the
/// format must not change.
#[derive(Debug, PartialEq)]
pub struct ButtonData {
    subject: CardSubject,
    /// The start of the hash of the revision that the card shows.
    revision: String,
    choice: ButtonChoice,
}

impl ButtonData {
    pub fn new(subject: &CardSubject, revision: &str, choice: ButtonChoice) -> Self {
        let revision = revision.get(..REVISION_DIGITS).unwrap_or_default();
        Self {
            subject: subject.clone(),
            revision: revision.to_owned(),
            choice,
        }
    }

    pub fn button(&self, label: &str) -> InlineKeyboardButton {
        InlineKeyboardButton::callback(label, self.encode())
    }

    fn encode(&self) -> String {
        let revision = &self.revision;
        match (&self.subject, self.choice) {
            (CardSubject::Request(id), ButtonChoice::Yes) => format!("a:{id}:{revision}"),
            (CardSubject::Request(id), ButtonChoice::No) => format!("d:{id}:{revision}"),
            (CardSubject::Memory(id), ButtonChoice::Yes) => format!("c:{id}:{revision}"),
            (CardSubject::Memory(id), ButtonChoice::No) => format!("x:{id}:{revision}"),
        }
    }

    fn parse(data: &str) -> Option<Self> {
        let [letter, id, revision] = data.split(':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let subject = match letter {
            "a" | "d" => CardSubject::Request(uuid::Uuid::parse_str(id).ok()?.to_string()),
            "c" | "x" => CardSubject::Memory(id.parse().ok()?),
            _ => return None,
        };
        let choice = match letter {
            "a" | "c" => ButtonChoice::Yes,
            _ => ButtonChoice::No,
        };
        (revision.len() == REVISION_DIGITS).then(|| Self {
            subject,
            revision: revision.to_owned(),
            choice,
        })
    }

    /// Carries out the choice, and returns a sentence that says what was done.
    fn decide(&self, context: &Context, owner: &Owner) -> Result<String> {
        match &self.subject {
            CardSubject::Request(id) => self.decide_request(context, owner, id),
            CardSubject::Memory(id) => self.decide_memory(context, owner, *id),
        }
    }

    fn decide_request(&self, context: &Context, owner: &Owner, id: &str) -> Result<String> {
        let decision = match self.choice {
            ButtonChoice::Yes => OwnerAnswer::Approve { hunks: Vec::new() },
            ButtonChoice::No => OwnerAnswer::Deny { reason: None },
        };
        report_decision(&owner.decide(context, id, Some(&self.revision), &decision)?)
    }

    fn decide_memory(&self, context: &Context, owner: &Owner, id: i64) -> Result<String> {
        let decision = match self.choice {
            ButtonChoice::Yes => MemoryDecision::Confirm,
            ButtonChoice::No => MemoryDecision::Reject,
        };
        context.store.write(|tx| {
            let memory = memory::find(tx, id)?;
            let (state, _) = memory_state(&memory, Timestamp::now());
            ensure!(
                memory.status() == MemoryStatus::Held,
                "memory {id} is already {state}"
            );
            let sealed = memory::seal(tx, &memory)?;
            ensure!(
                sealed.seal.matches_prefix(&self.revision),
                "memory {id} has changed; decide on the new card that follows"
            );
            owner.decide_memories(context, decision, &[sealed])
        })
    }
}

/// What a button with this data is about, whichever format it has.
pub fn subject_of(data: &str) -> Option<CardSubject> {
    match AnswerButton::parse(data) {
        Some(button) => Some(CardSubject::Request(button.request_id)),
        None => Some(ButtonData::parse(data)?.subject),
    }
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

/// Decides the card's subject if the tap is valid. A user who is not paired gets no reply.
pub fn handle_tap(context: &Context, tap: &CallbackQuery) -> Result<Option<TapReply>> {
    let store = &context.store;
    let user = tap.from.id.0 as i64;
    if store.telegram_user(user)?.is_none() {
        return Ok(None);
    }
    let Some(owner) = Owner::approver(store, user)?.filter(|_| is_in_own_chat(tap)) else {
        audit_refusal(store, user, "tap")?;
        return TapReply::refused(context, NOT_AN_APPROVER).map(Some);
    };
    let data = tap.data.as_deref().unwrap_or_default();
    let result = if let Some(button) = AnswerButton::parse(data) {
        button.press(context, &owner, user)
    } else if let Some(button) = ButtonData::parse(data) {
        let result = button.decide(context, &owner);
        if result.is_err() {
            mark_out_of_date(store, tap, &button.subject)?;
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

/// Whether the card is in the private chat of the user who tapped it.
fn is_in_own_chat(tap: &CallbackQuery) -> bool {
    let chat = tap.message.as_ref().map(|message| message.chat());
    chat.is_some_and(|chat| chat.is_private() && chat.id.0 == tap.from.id.0 as i64)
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
fn mark_out_of_date(store: &Store, tap: &CallbackQuery, subject: &CardSubject) -> Result<()> {
    let chat = tap.from.id.0 as i64;
    let message_id = tap.message.as_ref().map(|message| message.id().0);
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
pub fn unrecorded_card(context: &Context, tap: &CallbackQuery) -> Result<Option<UnrecordedCard>> {
    let subject = tap.data.as_deref().and_then(subject_of);
    let Some((message, subject)) = tap.message.as_ref().zip(subject) else {
        return Ok(None);
    };
    let chat = message.chat().id.0;
    let message_id = message.id().0;
    if chat != tap.from.id.0 as i64 || Owner::approver(&context.store, chat)?.is_none() {
        return Ok(None);
    }
    let is_tapped = |card: &SentCard| card.chat == chat && card.message_id == Some(message_id);
    if context.store.sent_cards()?.iter().any(is_tapped) {
        return Ok(None);
    }
    // A step towards the answers closes nothing. Closing would take the buttons from a card whose
    // sending is about to be stored.
    if let Some(button) = tap.data.as_deref().and_then(AnswerButton::parse)
        && context.store.is_request_pending(&button.request_id)?
    {
        return Ok(None);
    }
    Ok(Some(UnrecordedCard {
        chat,
        message_id,
        subject,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const REQUEST_ID: &str = "67e55044-10b1-426f-9247-bb680e5fe0c8";

    #[test]
    fn button_data_fits_a_button_and_is_read_back() {
        let request = CardSubject::Request(REQUEST_ID.to_owned());
        for (subject, choice, start) in [
            (&request, ButtonChoice::Yes, "a:67e55044-"),
            (&request, ButtonChoice::No, "d:67e55044-"),
            (&CardSubject::Memory(7), ButtonChoice::Yes, "c:7:ff"),
            (&CardSubject::Memory(7), ButtonChoice::No, "x:7:ff"),
        ] {
            let data = ButtonData::new(subject, &"f".repeat(64), choice);
            let encoded = data.encode();
            assert!(encoded.starts_with(start), "{encoded}");
            assert!(encoded.len() <= 64, "{encoded}");
            assert_eq!(ButtonData::parse(&encoded), Some(data));
        }
    }

    #[test]
    fn data_needs_a_known_choice_a_whole_id_and_a_revision() {
        let revision = "f".repeat(REVISION_DIGITS);
        for data in [
            format!("z:{REQUEST_ID}:{revision}"),
            format!("a:67e5:{revision}"),
            format!("a:{REQUEST_ID}:"),
            format!("c:seven:{revision}"),
            format!("c:7:{revision}:more"),
        ] {
            assert_eq!(ButtonData::parse(&data), None, "{data}");
        }
    }
}
