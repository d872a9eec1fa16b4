//! Parts of messages, as Bot API 10 defines them.

use serde_json::{Value, json};

use super::{BOT_ID, SENT_AT, SentMessage, message_json, user_json};

/// The server sends this as the first half of a surrogate pair, which a Rust string cannot hold.
pub const HALF_AN_EMOJI: &str = "<half an emoji>";

pub fn bot_json() -> Value {
    json!({"id": BOT_ID, "is_bot": true, "first_name": "Newt", "username": "newt_bot"})
}

pub fn inline_bot() -> Value {
    json!({"id": 900, "is_bot": true, "first_name": "Wiki", "username": "wiki_bot"})
}

pub fn user_origin(user: Value) -> Value {
    json!({"type": "user", "date": SENT_AT - 60, "sender_user": user})
}

pub fn hidden_origin(name: &str) -> Value {
    json!({"type": "hidden_user", "date": SENT_AT - 60, "sender_user_name": name})
}

pub fn group_origin() -> Value {
    let chat = json!({"id": -1001, "type": "supergroup", "title": "Ops"});
    json!({"type": "chat", "date": SENT_AT - 60, "sender_chat": chat, "author_signature": "admin"})
}

pub fn channel_origin() -> Value {
    let chat = json!({"id": -1002, "type": "channel", "title": "News", "username": "news"});
    json!({"type": "channel", "date": SENT_AT - 60, "chat": chat, "message_id": 9})
}

pub fn photo() -> Value {
    json!([{"file_id": "f", "file_unique_id": "u", "width": 1, "height": 1}])
}

pub fn text_link(text: &str, part: &str, url: &str) -> Value {
    entity(text, part, json!({"type": "text_link", "url": url}))
}

pub fn date_time(text: &str, part: &str, unix_time: i64) -> Value {
    let fields = json!({"type": "date_time", "unix_time": unix_time, "date_time_format": "wDT"});
    entity(text, part, fields)
}

pub fn entity(text: &str, part: &str, mut fields: Value) -> Value {
    fields["offset"] = json!(position_of(text, part));
    fields["length"] = json!(part.encode_utf16().count());
    fields
}

pub fn quote(text: &str, part: &str) -> Value {
    json!({"text": part, "position": position_of(text, part), "is_manual": true})
}

/// In UTF-16 units.
fn position_of(text: &str, part: &str) -> usize {
    text[..text.find(part).unwrap()].encode_utf16().count()
}

/// A whole message of a user's.
pub fn user_message(id: usize, from: i64, chat: i64, mut content: Value) -> Value {
    content["from"] = user_json(from);
    message_json(id, chat, content)
}

impl SentMessage {
    /// As a reply or a tap carries it.
    pub fn to_json(&self, chat: i64) -> Value {
        let mut content = json!({"from": bot_json(), "text": self.text});
        if self.request["entities"].is_array() {
            content["entities"] = self.request["entities"].clone();
        }
        if !self.button_labels().is_empty() {
            content["reply_markup"] = self.request["reply_markup"].clone();
        }
        message_json(self.id, chat, content)
    }
}
