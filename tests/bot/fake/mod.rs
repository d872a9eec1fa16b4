//! A fake Telegram. This file is what a test does with it, and `server` is what the bot sees.

pub mod content;
mod server;

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Instant;

use serde_json::{Value, json};

use super::wait_until;
use crate::support::{eventually, http, text};

const MAX_ENTITIES: usize = 100;
const BOT_ID: u32 = 700_000_001;
/// The date of every message, in seconds.
pub const SENT_AT: i64 = 1_768_478_400;

/// It is put together at run time, so that no scanner takes it for a leak.
pub fn token_of(bot_id: u32) -> String {
    format!("{bot_id}:AA{}", "Hq3_x-9Zk2M".repeat(3))
}

/// How a method of the API fails.
#[derive(Clone)]
pub enum ApiFault {
    /// An HTTP status and a description. `TOKEN` in the description is replaced with the token.
    Error(u16, &'static str),
    /// A temporary error. It has status 200, because teloxide sleeps ten seconds after a 5xx.
    Temporary(&'static str),
    RetryAfter(u32),
}

/// A message from the bot, as it reads after any edits.
#[derive(Clone, Debug)]
pub struct SentMessage {
    pub id: usize,
    pub chat: i64,
    pub text: String,
    /// The body of the call that sent or last edited it.
    pub request: Value,
    pub is_document: bool,
    pub sent_at: Instant,
}

impl SentMessage {
    pub fn button_labels(&self) -> Vec<String> {
        let labels = buttons_of(&self.request).map(|button| text(&button["text"]));
        labels.collect()
    }

    pub fn button_data(&self, label: &str) -> String {
        let button = buttons_of(&self.request).find(|button| button["text"] == label);
        text(&button.unwrap()["callback_data"])
    }

    /// The text without its code, which is the part in which Telegram looks for links.
    pub fn linkable_text(&self) -> String {
        let mut units: Vec<u16> = self.text.encode_utf16().collect();
        let entities = self.request["entities"].as_array().into_iter().flatten();
        for entity in entities.take(MAX_ENTITIES) {
            if entity["type"] == "code" || entity["type"] == "pre" {
                let start = entity["offset"].as_u64().unwrap() as usize;
                let length = entity["length"].as_u64().unwrap() as usize;
                units[start..start + length].fill(b' '.into());
            }
        }
        String::from_utf16(&units).unwrap()
    }
}

fn buttons_of(request: &Value) -> impl Iterator<Item = &Value> {
    let rows = request["reply_markup"]["inline_keyboard"].as_array();
    rows.into_iter()
        .flatten()
        .flat_map(|row| row.as_array().unwrap())
}

#[derive(Default)]
pub struct TelegramState {
    /// The only token that is accepted.
    pub token: String,
    /// The updates that the bot has not confirmed yet.
    pub updates: Vec<Value>,
    pub last_update_id: i64,
    pub poll_count: usize,
    /// The body of every call.
    pub received: String,
    pub tap_answers: Vec<Value>,
    /// How many calls have failed because of a fault or a wrong token.
    pub failed_calls: usize,
    /// Makes every poll repeat the updates, as if its offset had been lost.
    pub ignores_offsets: bool,
    /// The commands in each chat's menu.
    pub command_menus: HashMap<i64, Vec<String>>,
    /// The kinds of update that the bot last asked for. An empty list means all.
    allowed_updates: Vec<Value>,
    sent: Vec<SentMessage>,
    /// The keys are method names in lower case.
    faults: HashMap<&'static str, ApiFault>,
}

#[derive(Default)]
struct SharedState {
    state: Mutex<TelegramState>,
    /// Wakes the polls that are being held open.
    changed: Condvar,
}

pub struct Fake {
    pub url: String,
    shared: Arc<SharedState>,
}

impl Fake {
    pub fn start() -> Self {
        let shared = Arc::new(SharedState::default());
        let server_state = Arc::clone(&shared);
        let url = http::serve(move |request| server::respond(&server_state, &request));
        let fake = Self { url, shared };
        fake.state().token = token_of(BOT_ID);
        fake.state().last_update_id = 5000;
        fake
    }

    pub fn state(&self) -> MutexGuard<'_, TelegramState> {
        self.shared.state.lock().unwrap()
    }

    pub fn token(&self) -> String {
        self.state().token.clone()
    }

    /// Makes every call of `method` fail until it is repaired.
    pub fn break_method(&self, method: &'static str, fault: ApiFault) {
        self.state().faults.insert(method, fault);
        self.shared.changed.notify_all();
    }

    pub fn repair_method(&self, method: &str) {
        self.state().faults.remove(method);
    }

    /// Like Telegram, it drops a kind of update that the bot has not asked for.
    pub fn push_update(&self, kind: &str, content: Value) {
        let allowed = self.state().allowed_updates.clone();
        if allowed.is_empty() || allowed.contains(&json!(kind)) {
            self.push_unasked(kind, content);
        }
    }

    /// Such an update was queued before the bot said which kinds it wants.
    pub fn push_unasked(&self, kind: &str, content: Value) {
        let mut state = self.state();
        state.last_update_id += 1;
        let update = json!({"update_id": state.last_update_id, kind: content});
        state.updates.push(update);
        self.shared.changed.notify_all();
    }

    /// Sends the bot a message with any content, in any chat, and returns its id.
    pub fn post(&self, from: i64, chat: i64, content: Value) -> usize {
        let id = self.state().last_update_id as usize;
        self.push_update("message", content::user_message(id, from, chat, content));
        id
    }

    /// Like [`Self::post`], in the user's private chat.
    pub fn write(&self, from: i64, content: Value) -> usize {
        self.post(from, from, content)
    }

    /// An edit is the whole new message, with the id and the date of the old one.
    pub fn edit(&self, from: i64, chat: i64, id: usize, mut content: Value) {
        content["edit_date"] = json!(SENT_AT + 30);
        let message = content::user_message(id, from, chat, content);
        self.push_update("edited_message", message);
    }

    /// Sends the bot a text in the user's private chat.
    pub fn say(&self, from: i64, text: &str) {
        self.post(from, from, json!({"text": text}));
    }

    /// Sends the bot a reply to one of its messages, which is quoted as `original` reads.
    pub fn reply(&self, original: &SentMessage, mut content: Value) {
        content["reply_to_message"] = original.to_json(original.chat);
        self.post(original.chat, original.chat, content);
    }

    /// Taps a button that carries `data`, as if `card` were in `chat`.
    pub fn tap_without_waiting(&self, from: i64, chat: i64, card: &SentMessage, data: &str) {
        self.push_update("callback_query", tap_json(from, chat, card, data));
    }

    /// Like [`Self::tap_without_waiting`], but returns the bot's answer.
    pub fn tap(&self, from: i64, chat: i64, card: &SentMessage, data: &str) -> String {
        self.send_tap(tap_json(from, chat, card, data))
    }

    /// Sends any `callback_query`, and returns the bot's answer.
    pub fn send_tap(&self, tap: Value) -> String {
        let index = self.state().tap_answers.len();
        self.push_update("callback_query", tap);
        let answer = eventually(
            || "the answer to a tap".to_owned(),
            || self.state().tap_answers.get(index).cloned(),
        );
        text(&answer["text"])
    }

    /// Taps one of the card's own buttons as the user who received it, and returns the answer.
    pub fn tap_button(&self, card: &SentMessage, label: &str) -> String {
        self.tap(card.chat, card.chat, card, &card.button_data(label))
    }

    /// Waits until the bot has stored every update and told Telegram so.
    pub fn wait_until_confirmed(&self) {
        wait_until("all updates to be confirmed", || {
            self.state().updates.is_empty()
        });
    }

    pub fn wait_for_more_polls(&self, count: usize) {
        let target = self.state().poll_count + count;
        wait_until("more polls", || self.state().poll_count >= target);
    }

    pub fn sent_to(&self, chat: i64) -> Vec<SentMessage> {
        let mut sent = self.state().sent.clone();
        sent.retain(|message| message.chat == chat);
        sent
    }

    /// Waits for a message in the chat that contains `part`, and returns the latest such message.
    #[track_caller]
    pub fn wait_for(&self, chat: i64, part: &str) -> SentMessage {
        let has_part = |message: &SentMessage| message.text.contains(part);
        eventually(
            || format!("{part:?} in {:#?}", self.sent_to(chat)),
            || self.sent_to(chat).into_iter().rfind(has_part),
        )
    }

    /// Waits for a message in the chat that has this button, and returns the first such message.
    #[track_caller]
    pub fn wait_for_button(&self, chat: i64, label: &str) -> SentMessage {
        let has_button = |sent: &SentMessage| sent.button_labels().iter().any(|it| it == label);
        eventually(
            || format!("{label:?} in {:#?}", self.sent_to(chat)),
            || self.sent_to(chat).into_iter().find(has_button),
        )
    }
}

fn tap_json(from: i64, chat: i64, card: &SentMessage, data: &str) -> Value {
    json!({
        "id": "tap",
        "from": user_json(from),
        "chat_instance": "1",
        "message": card.to_json(chat),
        "data": data,
    })
}

/// Every user has an escape sequence in their name, which must never reach a terminal.
pub fn user_json(id: i64) -> Value {
    json!({
        "id": id,
        "is_bot": false,
        "first_name": "Ada \u{1b}[2J",
        "username": format!("user{id}"),
    })
}

fn message_json(id: usize, chat: i64, content: Value) -> Value {
    let mut message = content;
    message["message_id"] = json!(id);
    message["date"] = json!(SENT_AT);
    message["chat"] = if chat > 0 {
        json!({"id": chat, "type": "private"})
    } else {
        json!({"id": chat, "type": "group", "title": "G"})
    };
    message
}
