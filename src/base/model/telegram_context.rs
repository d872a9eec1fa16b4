//! What a Telegram message means beyond its text: what it quotes, whose words it passes on, where
//! its links lead and whether it was edited.
//!
//! These types are stored as JSON and returned by `telegram_poll`, so their names must not change.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::Display;

use super::Timestamp;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MessageContext {
    /// When it was sent, which can be a day before the bot received it.
    #[serde(skip_serializing_if = "is_default")]
    pub sent_at: Option<Timestamp>,
    /// These belong to the sender's own words. A forward has its own.
    #[serde(flatten)]
    pub details: TextDetails,
    /// Set if the words are not the sender's own.
    #[serde(skip_serializing_if = "is_default")]
    pub forwarded: Option<OutsideMessage>,
    #[serde(skip_serializing_if = "is_default")]
    pub reply_to: Option<RepliedMessage>,
    #[serde(skip_serializing_if = "is_default")]
    pub edit: Option<MessageEdit>,
    /// The id of the edit that came after an agent had read this message.
    #[serde(skip_serializing_if = "is_default")]
    pub replaced_by: Option<String>,
    /// Some of what Telegram sent could not be read. The audit log says which part.
    #[serde(skip_serializing_if = "is_default")]
    pub incomplete: bool,
}

/// A text or a caption, with what belongs to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MessageBody {
    pub text: String,
    #[serde(flatten)]
    pub details: TextDetails,
}

impl MessageBody {
    /// The text, after the kind of its attachment, as in "[photo] the leak".
    pub fn labelled_text(&self) -> String {
        match &self.details.attachment {
            Some(attachment) => {
                let text = format!("[{}] {}", attachment.kind, self.text);
                text.trim_end().to_owned()
            }
            None => self.text.clone(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TextDetails {
    #[serde(skip_serializing_if = "is_default")]
    pub attachment: Option<Attachment>,
    #[serde(skip_serializing_if = "is_default")]
    pub links: Vec<TextLink>,
    #[serde(skip_serializing_if = "is_default")]
    pub times: Vec<TextTime>,
    /// The writer has struck these words out. They are still in the text.
    #[serde(skip_serializing_if = "is_default")]
    pub struck: Vec<TextPassage>,
    /// The writer has set these words as a quotation.
    #[serde(skip_serializing_if = "is_default")]
    pub quoted: Vec<TextPassage>,
    /// The text, an address or a list was too long, and its end is missing.
    #[serde(skip_serializing_if = "is_default")]
    pub truncated: bool,
}

/// The bot never downloads the file itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub kind: AttachmentKind,
    #[serde(skip_serializing_if = "is_default")]
    pub file_name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Display, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum AttachmentKind {
    Animation,
    Audio,
    Checklist,
    Contact,
    Dice,
    Document,
    Game,
    Location,
    Photo,
    Poll,
    Sticker,
    Story,
    Video,
    #[strum(to_string = "voice message")]
    Voice,
    #[strum(to_string = "other media")]
    Other,
}

/// Words with an address behind them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextLink {
    pub text: String,
    pub url: String,
}

impl fmt::Display for TextLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} leads to {}", self.text, self.url)
    }
}

/// Words that stand for a moment, such as "tomorrow at five".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextTime {
    pub text: String,
    /// In RFC 3339 form and in UTC, which a model reads better than a number.
    pub time: String,
}

impl fmt::Display for TextTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is {}", self.text, self.time)
    }
}

/// Words whose formatting changes what they mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextPassage {
    pub text: String,
    /// The words just before it, since the same words can occur twice.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: String,
}

impl fmt::Display for TextPassage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.text)?;
        if !self.after.is_empty() {
            write!(f, " after {:?}", self.after)?;
        }
        Ok(())
    }
}

/// A message that the sender has forwarded or replied to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OutsideMessage {
    pub from: MessageAuthor,
    /// The inline bot that made the text.
    #[serde(skip_serializing_if = "is_default")]
    pub via_bot: Option<MessageAuthor>,
    #[serde(skip_serializing_if = "is_default")]
    pub sent_at: Option<Timestamp>,
    #[serde(flatten)]
    pub body: MessageBody,
    /// The body is empty, because it is or may be a card or a report that is only for the owner.
    #[serde(skip_serializing_if = "is_default")]
    pub withheld: bool,
}

impl OutsideMessage {
    /// Such as `channel -1002 "News" @news`.
    pub fn provenance(&self) -> String {
        match &self.via_bot {
            Some(bot) if *bot != self.from => format!("{}, through {bot}", self.from),
            _ => self.from.to_string(),
        }
    }
}

/// Only the id comes from Telegram. Anyone can choose any name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MessageAuthor {
    pub kind: AuthorKind,
    #[serde(skip_serializing_if = "is_default")]
    pub id: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub username: Option<String>,
    /// How the author of a post in a channel or a group signed it.
    #[serde(skip_serializing_if = "is_default")]
    pub signature: Option<String>,
}

impl fmt::Display for MessageAuthor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if let Some(id) = self.id {
            write!(f, " {id}")?;
        }
        if let Some(name) = &self.name {
            write!(f, " {name:?}")?;
        }
        if let Some(username) = &self.username {
            write!(f, " @{username}")?;
        }
        if let Some(signature) = &self.signature {
            write!(f, ", signed {signature:?}")?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Display, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum AuthorKind {
    User,
    /// A user who does not let forwards link to their account.
    #[strum(to_string = "hidden user")]
    HiddenUser,
    Bot,
    /// Someone who wrote in the name of a group.
    Chat,
    Channel,
    #[default]
    #[strum(to_string = "an unknown source")]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RepliedMessage {
    #[serde(flatten)]
    pub message: OutsideMessage,
    /// Its id, if it is in the same chat.
    #[serde(skip_serializing_if = "is_default")]
    pub telegram_message_id: Option<i32>,
    /// It was itself forwarded into this chat, and `from` is its first author.
    #[serde(skip_serializing_if = "is_default")]
    pub is_forward: bool,
    /// Of such a message, Telegram sends only the quoted part.
    #[serde(skip_serializing_if = "is_default")]
    pub in_other_chat: bool,
    /// The part that the reply picks out.
    #[serde(skip_serializing_if = "is_default")]
    pub quote: Option<MessageBody>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MessageEdit {
    pub at: Timestamp,
    /// Set if an agent had read an earlier version.
    #[serde(skip_serializing_if = "is_default")]
    pub replaces: Option<ReplacedMessage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplacedMessage {
    pub id: String,
    pub text: String,
}
