//! Reads a message: whose words it has, and what it replies to.

use super::body::{self, MAX_QUOTED_CHARS, MAX_TEXT_CHARS};
use super::field::Field;
use super::{SourceChat, UpdateEvent, author, read_chat};
use crate::base::model::Timestamp;
use crate::base::model::telegram::ProfileNames;
use crate::base::model::telegram_context::{
    Attachment, AttachmentKind, MessageAuthor, MessageBody, OutsideMessage, RepliedMessage,
};

/// A field whose name has one of these in it makes a message without words a service message, such
/// as the notice that someone has joined.
#[rustfmt::skip]
const SERVICE_FIELD_PARTS: &[&str] = &[
    "new_chat_", "left_chat_", "delete_chat_", "chat_owner_", "migrate_", "pinned_", "video_chat_",
    "forum_topic_", "suggested_post_", "checklist_tasks_", "poll_option_added", "_created",
    "_changed", "_shared", "_completed", "_deleted", "_payment", "boost_added", "background_set",
    "connected_website", "write_access_", "passport_data", "proximity_alert_", "web_app_data",
    "gift",
];

/// A message from a person, in a chat that is known for certain.
#[derive(Clone, Debug)]
pub struct ChatMessage {
    pub id: Option<i32>,
    pub sender: i64,
    pub names: ProfileNames,
    pub chat: SourceChat,
    pub sent_at: Option<Timestamp>,
    pub edited_at: Option<Timestamp>,
    pub content: MessageContent,
    pub reply: Option<ReplyTarget>,
    pub is_incomplete: bool,
    /// It has no words that can be read, and is not simply media without a caption.
    pub has_lost_words: bool,
}

#[derive(Clone, Debug)]
pub enum MessageContent {
    Own {
        body: MessageBody,
        /// The masked text, unless it is a caption or has rich formatting.
        plain_text: Option<String>,
    },
    /// A forward, or what an inline bot has made.
    Forwarded(Box<OutsideMessage>),
}

#[derive(Clone, Debug)]
pub struct ReplyTarget {
    pub original: RepliedMessage,
    /// The data of the original's buttons.
    pub button_data: Vec<String>,
}

impl ChatMessage {
    /// The only text that can be a command. A forward has none.
    pub fn own_words(&self) -> Option<&str> {
        match &self.content {
            MessageContent::Own { plain_text, .. } => plain_text.as_deref(),
            MessageContent::Forwarded(_) => None,
        }
    }

    pub fn body(&self) -> &MessageBody {
        match &self.content {
            MessageContent::Own { body, .. } => body,
            MessageContent::Forwarded(forward) => &forward.body,
        }
    }

    pub fn is_forward(&self) -> bool {
        matches!(self.content, MessageContent::Forwarded(_))
    }
}

pub fn read(message: &Field, to_event: fn(Box<ChatMessage>) -> UpdateEvent) -> UpdateEvent {
    // A post in the name of a group or channel has no sender who could be paired.
    let from = message.get("from");
    if message.has("sender_chat") || from.value["is_bot"] == true || is_service(message) {
        return UpdateEvent::Ignored;
    }
    let Some((sender, chat)) = read_sender_and_chat(message) else {
        let chat = message.value["chat"]["id"].as_i64();
        return UpdateEvent::Unreadable { chat };
    };
    let username = from.optional("username").and_then(|it| it.text());
    let first_name = from.get("first_name").text();
    to_event(Box::new(ChatMessage {
        id: message.get("message_id").integer(),
        sender,
        names: author::profile_names(username, first_name, message.redactor()),
        chat,
        sent_at: message.get("date").timestamp(),
        edited_at: message.optional("edit_date").and_then(|it| it.timestamp()),
        content: read_content(message),
        reply: read_reply(message),
        is_incomplete: false,
        has_lost_words: body::has_lost_words(message),
    }))
}

fn read_sender_and_chat(message: &Field) -> Option<(i64, SourceChat)> {
    let from = message.get("from");
    let sender = from.get("id").integer()?;
    from.get("is_bot").boolean()?;
    Some((sender, read_chat(&message.get("chat"), sender)?))
}

fn is_service(message: &Field) -> bool {
    let is_service_field = |key: &str| SERVICE_FIELD_PARTS.iter().any(|it| key.contains(it));
    !body::has_content(message) && message.keys().any(is_service_field)
}

fn read_content(message: &Field) -> MessageContent {
    let body = body::of_message(message, MAX_TEXT_CHARS);
    if let Some(forward) = read_provenance(message) {
        return MessageContent::Forwarded(Box::new(OutsideMessage { body, ..forward }));
    }
    let is_plain = message.value["text"].is_string() && body.details.attachment.is_none();
    MessageContent::Own {
        plain_text: is_plain.then(|| body.text.clone()),
        body,
    }
}

/// Returns `None` only if nothing marks the words as someone else's. The mark is that a field is
/// there, whatever it holds.
fn read_provenance(message: &Field) -> Option<OutsideMessage> {
    let via_bot = message.optional("via_bot").map(|it| author::of_user(&it));
    let is_forward_field = |key: &str| key.starts_with("forward_") || key == "is_automatic_forward";
    let (from, sent_at) = if let Some(origin) = message.optional("forward_origin") {
        author::of_origin(&origin)
    } else if message.keys().any(is_forward_field) {
        // Before Bot API 7.0, a forward had fields such as `forward_from` and `forward_date`.
        message.get("forward_origin").flag("is missing");
        let user = message.optional("forward_from");
        (
            user.map(|it| author::of_user(&it)).unwrap_or_default(),
            None,
        )
    } else {
        (via_bot.clone()?, None)
    };
    Some(OutsideMessage {
        from,
        via_bot,
        sent_at,
        ..OutsideMessage::default()
    })
}

fn read_reply(message: &Field) -> Option<ReplyTarget> {
    // In a forum, every message is a reply to the notice that its topic was created.
    let in_this_chat = message.optional("reply_to_message");
    let in_this_chat = in_this_chat.filter(|original| !is_service(original));
    let quote = message.optional("quote");

    let mut original = if let Some(original) = &in_this_chat {
        read_original(original)
    } else if let Some(original) = message.optional("external_reply") {
        read_external_original(&original)
    } else if let Some(story) = message.optional("reply_to_story") {
        read_story(&story)
    } else if quote.is_some() {
        RepliedMessage::default()
    } else {
        return None;
    };
    original.quote = quote.map(|quote| body::of_quote(&quote, in_this_chat.as_ref()));
    Some(ReplyTarget {
        original,
        button_data: in_this_chat.as_ref().map(button_data).unwrap_or_default(),
    })
}

fn read_original(original: &Field) -> RepliedMessage {
    let forward = read_provenance(original);
    let is_forward = forward.is_some();
    let mut message = forward.unwrap_or_else(|| OutsideMessage {
        from: read_poster(original),
        sent_at: original.get("date").timestamp(),
        ..OutsideMessage::default()
    });
    message.body = body::of_message(original, MAX_QUOTED_CHARS);
    RepliedMessage {
        message,
        telegram_message_id: original.get("message_id").integer(),
        is_forward,
        ..RepliedMessage::default()
    }
}

fn read_poster(message: &Field) -> MessageAuthor {
    match message.optional("sender_chat") {
        Some(chat) => author::of_chat(&chat),
        None => author::of_user(&message.get("from")),
    }
}

fn read_external_original(original: &Field) -> RepliedMessage {
    let mut replied = RepliedMessage {
        in_other_chat: true,
        ..RepliedMessage::default()
    };
    (replied.message.from, replied.message.sent_at) = author::of_origin(&original.get("origin"));
    replied.message.body.details.attachment = body::attachment(original);
    replied
}

fn read_story(story: &Field) -> RepliedMessage {
    let mut replied = RepliedMessage {
        in_other_chat: true,
        ..RepliedMessage::default()
    };
    replied.message.from = author::of_chat(&story.get("chat"));
    replied.message.body.details.attachment = Some(Attachment {
        kind: AttachmentKind::Story,
        file_name: None,
    });
    replied
}

fn button_data(message: &Field) -> Vec<String> {
    let rows = message.value["reply_markup"]["inline_keyboard"].as_array();
    let rows = rows.into_iter().flatten().filter_map(|row| row.as_array());
    rows.flatten()
        .filter_map(|button| button["callback_data"].as_str())
        .map(str::to_owned)
        .collect()
}
