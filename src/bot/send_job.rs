//! One thing that the bot has to send or edit, and the masked content that it turns into.

use anyhow::Result;

use super::api::Outgoing;
use super::card_message::{self, ButtonRows};
use super::session_list;
use crate::base::model::telegram::{CardSubject, MessagePurpose, OutboxPart, SentCard};
use crate::domain::context::Context;
use crate::domain::telegram::cards::DueCard;

pub enum SendJob {
    Message(OutboxPart),
    Card(DueCard),
    /// The full text of a long card. It has to arrive before the message with the buttons does.
    CardFile {
        card: DueCard,
        /// The buttons that will follow. Their data says which revision the file shows.
        buttons: ButtonRows,
    },
    /// Edits a card, so that it shows how far its reader has come with its questions or its rule.
    ShowDraft {
        chat: i64,
        message_id: i32,
        request_id: String,
        version: i64,
    },
    /// Replaces a card that has been decided or is out of date.
    CloseCard {
        card: SentCard,
        /// The approved work has not ended, so the card will have to be edited once more.
        is_running: bool,
    },
}

impl SendJob {
    pub fn chat(&self) -> i64 {
        match self {
            Self::Message(part) => part.chat,
            Self::Card(card) | Self::CardFile { card, .. } => card.chat,
            Self::ShowDraft { chat, .. } => *chat,
            Self::CloseCard { card, .. } => card.chat,
        }
    }

    /// Builds the content just before it is sent, so that a card shows the current state.
    ///
    /// A card that is too long for a message turns this job into a `CardFile`, unless its buttons
    /// equal `file_sent_for`, which means that the chat has the file already.
    pub fn prepare(
        &mut self,
        context: &Context,
        file_sent_for: Option<&ButtonRows>,
    ) -> Result<Outgoing> {
        let chat = self.chat();
        let redactor = context.redactor()?;
        match self {
            Self::Message(part) if part.purpose == Some(MessagePurpose::ListSessions) => {
                let card = redactor.mask_record(session_list::message(context, chat)?);
                Ok(Outgoing::Card { chat, card })
            }
            // It was masked when it was queued, but the owner may have stored a secret since.
            Self::Message(part) => Ok(Outgoing::Message(redactor.mask_record(part.clone()))),
            Self::Card(card) | Self::CardFile { card, .. } => {
                let mut message = card_message::with_buttons(context, chat, &card.subject)?;
                if let Some(file) = message.attachment.take()
                    && Some(&message.buttons) != file_sent_for
                {
                    *self = Self::CardFile {
                        card: card.clone(),
                        buttons: message.buttons,
                    };
                    return Ok(Outgoing::File {
                        chat,
                        name: file.name,
                        text: redactor.ignoring_places().mask(&file.text),
                    });
                }
                let card = redactor.mask_record(message);
                Ok(Outgoing::Card { chat, card })
            }
            Self::ShowDraft {
                message_id,
                request_id,
                ..
            } => {
                let subject = CardSubject::Request(request_id.clone());
                let message = card_message::with_buttons(context, chat, &subject)?;
                Ok(Outgoing::EditedCard {
                    chat,
                    message_id: *message_id,
                    card: redactor.mask_record(message),
                })
            }
            Self::CloseCard { card, .. } => match card.message_id {
                Some(message_id) => Outgoing::closed_card(context, chat, message_id, &card.subject),
                // Telegram refused the card, so it never appeared.
                None => Ok(Outgoing::Nothing),
            },
        }
    }
}
