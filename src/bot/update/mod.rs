//! Turns an update from Telegram into typed values, as far as it can be read.
//!
//! teloxide's types refuse a whole message for one value that they do not know, and Telegram adds
//! such values every few months. So every update is read here, by one rule: who is speaking and
//! where must be exactly right, and anything else may be missing.

mod author;
mod body;
mod field;
mod message;
mod rich;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use author::profile_names;
pub use message::{ChatMessage, MessageContent};

use self::field::{Field, Reading};
use super::response::LOSS_MARK;
use crate::base::text::redact::Redactor;

#[derive(Debug)]
pub struct BotUpdate {
    /// Without it the update cannot be handled exactly once, so it is not handled at all.
    pub id: Option<u32>,
    pub event: UpdateEvent,
    /// It is a message or an edit, whether or not it could be read.
    pub is_message: bool,
    /// Who it says it is from. This is only for reporting damage, and gives nobody a voice.
    pub claimed_sender: Option<i64>,
    /// What could not be read, without anything that a user wrote.
    pub flaws: Vec<String>,
}

#[derive(Debug)]
pub enum UpdateEvent {
    Message(Box<ChatMessage>),
    Edit(Box<ChatMessage>),
    Tap(Tap),
    /// It is whole, and not for the bot: a service message, or a post of a bot or a channel.
    Ignored,
    /// It is of an unknown kind, or does not say for certain who sent it and where.
    Unreadable {
        /// Set if it is a message, and its chat has an id.
        chat: Option<i64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SourceChat {
    pub id: i64,
    /// It is the private chat of the user who wrote or tapped.
    pub is_private: bool,
}

#[derive(Debug)]
pub struct Tap {
    pub id: String,
    pub user: i64,
    pub data: String,
    /// `None` if Telegram did not say where the button is.
    pub card: Option<TappedCard>,
}

#[derive(Clone, Copy, Debug)]
pub struct TappedCard {
    pub chat: SourceChat,
    pub message_id: i32,
}

impl BotUpdate {
    pub fn read(update: &Value, redactor: &Redactor) -> Self {
        let with_losses = show_losses(update);
        let reading = Reading::new(redactor, with_losses.is_some());
        let update = with_losses.as_ref().unwrap_or(update);
        let root = reading.root(update);
        let id = read_id(&root.get("update_id"));

        let mut event = if let Some(message) = root.optional("message") {
            message::read(&message, UpdateEvent::Message)
        } else if let Some(message) = root.optional("edited_message") {
            message::read(&message, UpdateEvent::Edit)
        } else if let Some(tap) = root.optional("callback_query") {
            read_tap(&tap).map_or(UpdateEvent::Unreadable { chat: None }, UpdateEvent::Tap)
        } else {
            match root.keys().find(|key| *key != "update_id") {
                Some(kind) => root.flag_unknown(kind),
                None => root.flag("is empty"),
            }
            UpdateEvent::Unreadable { chat: None }
        };

        let flaws = reading.flaws();
        if let UpdateEvent::Message(message) | UpdateEvent::Edit(message) = &mut event {
            message.is_incomplete = !flaws.is_empty();
        }
        let sender_in = |kind: &str| update[kind]["from"]["id"].as_i64();
        Self {
            id,
            event,
            is_message: root.has("message") || root.has("edited_message"),
            claimed_sender: root.keys().find_map(sender_in),
            flaws,
        }
    }
}

/// The update with U+FFFD wherever something was lost, or `None` if nothing was.
fn show_losses(update: &Value) -> Option<Value> {
    let json = Some(update.to_string()).filter(|json| json.contains(LOSS_MARK))?;
    serde_json::from_str(&json.replace(LOSS_MARK, "\u{FFFD}")).ok()
}

/// An id in quotes is taken too, since an update can be confirmed only by its id.
fn read_id(id: &Field) -> Option<u32> {
    id.integer().or_else(|| id.value.as_str()?.parse().ok())
}

/// Of the card's message it needs only the place, so nothing in its text can stop a tap.
fn read_tap(tap: &Field) -> Option<Tap> {
    let from = tap.get("from");
    let user = from.get("id").integer()?;
    if from.get("is_bot").boolean()? {
        from.flag("is a bot");
        return None;
    }
    let message = tap.get("message");
    let chat = read_chat(&message.get("chat"), user);
    let place = chat.zip(message.get("message_id").integer());
    Some(Tap {
        id: tap.get("id").text()?.to_owned(),
        user,
        data: tap.get("data").text().unwrap_or_default().to_owned(),
        card: place.map(|(chat, message_id)| TappedCard { chat, message_id }),
    })
}

fn read_chat(chat: &Field, user: i64) -> Option<SourceChat> {
    let id = chat.get("id").integer()?;
    let is_private = match chat.get("type").text()? {
        // A private chat has the same id as its user.
        "private" if id == user => true,
        "private" => {
            chat.flag("is not the sender's own");
            return None;
        }
        "group" | "supergroup" | "channel" => false,
        unknown => {
            chat.flag_unknown(unknown);
            return None;
        }
    };
    Some(SourceChat { id, is_private })
}
