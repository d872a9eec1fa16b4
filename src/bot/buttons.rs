//! The buttons that decide a card, and what a tap on one does.

use anyhow::{Result, ensure};
use teloxide::types::InlineKeyboardButton;

use super::card_layout::CardLayout;
use super::{card_message, denial_reason};
use crate::base::model::telegram::CardSubject;
use crate::base::model::{MemoryStatus, Timestamp};
use crate::domain::context::Context;
use crate::domain::memory::{self, MemoryDecision};
use crate::domain::outbox::MESSAGE_LIMIT;
use crate::domain::review::{memory_state, report_decision};
use crate::owner::{Owner, OwnerAnswer};

/// With a request's id, this many digits of the hash fill the 64 bytes that a button can carry.
const REVISION_DIGITS: usize = 24;

const COMMAND_TOO_LONG: &str = "This command is too long to show here, so it can be approved only \
    in the console or on the command line.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ButtonChoice {
    /// Approves a request or confirms a memory.
    Yes,
    /// Denies a request or rejects a memory.
    No,
    /// Asks for the reason with which to deny a request.
    NoWithReason,
}

/// What a button carries, written as `CHOICE:ID:REVISION`. Cards stay on people's phones, so the
/// format must not change.
#[derive(Debug, PartialEq)]
pub struct ButtonData {
    pub subject: CardSubject,
    /// The start of the hash of the revision that the card shows.
    revision: String,
    pub choice: ButtonChoice,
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
            (CardSubject::Request(id), ButtonChoice::NoWithReason) => format!("n:{id}:{revision}"),
            (CardSubject::Memory(id), ButtonChoice::Yes) => format!("c:{id}:{revision}"),
            (CardSubject::Memory(id), _) => format!("x:{id}:{revision}"),
        }
    }

    pub fn parse(data: &str) -> Option<Self> {
        let [letter, id, revision] = data.split(':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let subject = match letter {
            "a" | "d" | "n" => CardSubject::Request(uuid::Uuid::parse_str(id).ok()?.to_string()),
            "c" | "x" => CardSubject::Memory(id.parse().ok()?),
            _ => return None,
        };
        let choice = match letter {
            "a" | "c" => ButtonChoice::Yes,
            "n" => ButtonChoice::NoWithReason,
            _ => ButtonChoice::No,
        };
        (revision.len() == REVISION_DIGITS).then(|| Self {
            subject,
            revision: revision.to_owned(),
            choice,
        })
    }

    /// Carries out the choice, and returns a sentence that says what was done.
    pub fn press(
        &self,
        context: &Context,
        owner: &Owner,
        chat: i64,
        message_id: i32,
    ) -> Result<String> {
        let id = match &self.subject {
            CardSubject::Request(id) => id,
            CardSubject::Memory(id) => return self.decide_memory(context, owner, *id),
        };
        let decision = match self.choice {
            ButtonChoice::Yes => {
                refuse_hidden_command(context, id)?;
                OwnerAnswer::Approve { hunks: Vec::new() }
            }
            ButtonChoice::No => OwnerAnswer::Deny { reason: None },
            ButtonChoice::NoWithReason => return denial_reason::ask(context, chat, message_id, id),
        };
        report_decision(&owner.decide(context, id, Some(&self.revision), &decision)?)
    }

    fn decide_memory(&self, context: &Context, owner: &Owner, id: i64) -> Result<String> {
        let decision = match self.choice {
            ButtonChoice::Yes => MemoryDecision::Confirm,
            ButtonChoice::No | ButtonChoice::NoWithReason => MemoryDecision::Reject,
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

fn refuse_hidden_command(context: &Context, request_id: &str) -> Result<()> {
    let request = Owner::find_pending(context, request_id)?;
    let card = card_message::request_card(context, &request);
    let layout = CardLayout::of(&card, MESSAGE_LIMIT);
    ensure!(!layout.hides_command(&card), COMMAND_TOO_LONG);
    Ok(())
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
            (&request, ButtonChoice::NoWithReason, "n:67e55044-"),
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
            format!("n:7:{revision}"),
            format!("c:seven:{revision}"),
            format!("c:7:{revision}:more"),
        ] {
            assert_eq!(ButtonData::parse(&data), None, "{data}");
        }
    }
}
