//! A Bot API that keeps to the documented rules: tokens, offsets, long polling, limits and markup.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::http::{self, HttpRequest};
use crate::support::{eventually, text};

pub fn token_of(bot: u32) -> String {
    format!("{bot}:AA{}", "Hq3_x-9Zk2M".repeat(3))
}

#[derive(Clone)]
pub enum Fault {
    Answer(u16, &'static str),
    RetryAfter(u32),
    Stall,
}

#[derive(Clone, Debug)]
pub struct Sent {
    pub id: usize,
    pub chat: i64,
    pub text: String,
    pub request: Value,
    pub is_document: bool,
    pub at: Instant,
}

#[derive(Default)]
pub struct State {
    pub token: String,
    /// Not confirmed yet.
    pub updates: Vec<Value>,
    pub last_update_id: i64,
    pub polls: Vec<Value>,
    pub sent: Vec<Sent>,
    pub tap_answers: Vec<Value>,
    /// By method, in lower case. Each lasts until it is taken out.
    pub faults: HashMap<&'static str, Fault>,
    pub refusals: usize,
    /// As if no offset ever arrived.
    pub replays: bool,
}

#[derive(Clone)]
pub struct Fake {
    pub url: String,
    shared: Arc<(Mutex<State>, Condvar)>,
}

impl Sent {
    pub fn buttons(&self) -> Vec<String> {
        self.keys().map(|key| text(&key["text"])).collect()
    }

    pub fn data(&self, label: &str) -> String {
        text(&self.keys().find(|key| key["text"] == label).unwrap()["callback_data"])
    }

    fn keys(&self) -> impl Iterator<Item = &Value> {
        self.request["reply_markup"]["inline_keyboard"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(|row| row.as_array().unwrap())
    }
}

fn user(id: i64) -> Value {
    json!({"id": id, "is_bot": false, "first_name": "Ada \u{1b}[2J", "username": format!("user{id}")})
}

fn message(id: usize, chat: i64, content: Value) -> Value {
    let mut message = content;
    (message["message_id"], message["date"]) = (json!(id), json!(1_768_478_400));
    message["chat"] = if chat > 0 {
        json!({"id": chat, "type": "private"})
    } else {
        json!({"id": chat, "type": "group", "title": "G"})
    };
    message
}

fn refusal(code: u16, words: &str) -> (u16, Value) {
    (
        code,
        json!({"ok": false, "error_code": code, "description": words}),
    )
}

impl Fake {
    pub fn start() -> Self {
        let state = State {
            token: token_of(700_000_001),
            last_update_id: 5000,
            ..State::default()
        };
        let fake = Self {
            url: String::new(),
            shared: Arc::new((Mutex::new(state), Condvar::new())),
        };
        let server = fake.clone();
        let url = http::serve(move |request| {
            let (status, body) = server.answer(&request);
            (status, body.to_string())
        });
        Self { url, ..fake }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap()
    }

    pub fn fault(&self, method: &'static str, fault: Option<Fault>) {
        match fault {
            Some(fault) => _ = self.state().faults.insert(method, fault),
            None => _ = self.state().faults.remove(method),
        }
        self.shared.1.notify_all();
    }

    pub fn push(&self, kind: &str, content: Value) {
        let mut state = self.state();
        state.last_update_id += 1;
        let update = json!({"update_id": state.last_update_id, kind: content});
        state.updates.push(update);
        self.shared.1.notify_all();
    }

    pub fn post(&self, from: i64, chat: i64, mut content: Value) {
        content["from"] = user(from);
        let id = self.state().last_update_id as usize;
        self.push("message", message(id, chat, content));
    }

    pub fn say(&self, from: i64, words: &str) {
        self.post(from, from, json!({"text": words}));
    }

    /// Presses a button that carries `data`, on `card` as it would stand in `chat`.
    pub fn press(&self, from: i64, chat: i64, card: &Sent, data: &str) {
        let card = message(card.id, chat, json!({"text": card.text}));
        self.push(
            "callback_query",
            json!({"id": "tap", "from": user(from), "chat_instance": "1", "message": card, "data": data}),
        );
    }

    /// Returns what the bot answers.
    pub fn tap(&self, from: i64, chat: i64, card: &Sent, data: &str) -> String {
        let before = self.state().tap_answers.len();
        self.press(from, chat, card, data);
        eventually(
            || "the answer to a tap".to_owned(),
            || {
                self.state()
                    .tap_answers
                    .get(before)
                    .map(|answer| text(&answer["text"]))
            },
        )
    }

    pub fn wait_until_confirmed(&self) {
        eventually(
            || "all updates to be confirmed".to_owned(),
            || self.state().updates.is_empty().then_some(()),
        );
    }

    pub fn sent_to(&self, chat: i64) -> Vec<Sent> {
        self.state()
            .sent
            .iter()
            .filter(|sent| sent.chat == chat)
            .cloned()
            .collect()
    }

    /// The latest message in the chat that has these words, as it reads now.
    #[track_caller]
    pub fn wait_for(&self, chat: i64, words: &str) -> Sent {
        eventually(
            || format!("{words:?} in {:#?}", self.sent_to(chat)),
            || {
                self.sent_to(chat)
                    .into_iter()
                    .rfind(|sent| sent.text.contains(words))
            },
        )
    }

    fn answer(&self, request: &HttpRequest) -> (u16, Value) {
        let (token, method) = request
            .path
            .trim_start_matches("/bot")
            .split_once('/')
            .unwrap();
        let (method, body): (_, Value) = (
            method.to_lowercase(),
            serde_json::from_str(&request.body).unwrap_or_default(),
        );
        let mut state = self.state();
        let is_sound =
            |state: &State| token == state.token && !state.faults.contains_key(method.as_str());
        if method == "getupdates" && is_sound(&state) {
            state.polls.push(body.clone());
            let offset = body["offset"]
                .as_i64()
                .filter(|_| !state.replays)
                .unwrap_or(0);
            let patience = Duration::from_secs(body["timeout"].as_u64().unwrap_or(0));
            let is_idle = |state: &mut State| {
                state
                    .updates
                    .retain(|update| update["update_id"].as_i64().unwrap() >= offset);
                state.updates.is_empty() && is_sound(state)
            };
            state = self
                .shared
                .1
                .wait_timeout_while(state, patience, is_idle)
                .unwrap()
                .0;
        }
        state.refusals += usize::from(!is_sound(&state));
        let result = match (state.faults.get(method.as_str()).cloned(), method.as_str()) {
            _ if token != state.token => return refusal(401, "Unauthorized"),
            (Some(Fault::Answer(code, words)), _) => {
                return refusal(code, &words.replace("TOKEN", token));
            }
            (Some(Fault::RetryAfter(seconds)), _) => {
                return (
                    429,
                    json!({"ok": false, "error_code": 429, "description": "Too Many Requests", "parameters": {"retry_after": seconds}}),
                );
            }
            (Some(Fault::Stall), _) => {
                drop(
                    self.shared
                        .1
                        .wait_while(state, |state| state.faults.contains_key(method.as_str())),
                );
                return refusal(504, "Gateway Timeout");
            }
            (None, "getupdates") => Ok(json!(state.updates[..state.updates.len().min(100)])),
            (None, "getme") => Ok(
                json!({"id": 700_000_001, "is_bot": true, "first_name": "Newt", "username": "newt_bot",
                "can_join_groups": true, "can_read_all_group_messages": false, "supports_inline_queries": false, "has_main_web_app": false}),
            ),
            (None, "deletewebhook") => Ok(json!(state.faults.remove("getupdates").is_some())),
            (None, "answercallbackquery") if text(&body["text"]).chars().count() <= 200 => {
                state.tap_answers.push(body);
                Ok(json!(true))
            }
            (None, "sendmessage" | "editmessagetext") => {
                check(&body).and_then(|()| state.deliver(body, false))
            }
            (None, "senddocument") => {
                let field = |name: &str| {
                    request
                        .body
                        .split(name)
                        .nth(1)
                        .unwrap()
                        .split_once("\r\n\r\n")
                        .unwrap()
                        .1
                        .split("\r\n--")
                        .next()
                        .unwrap()
                };
                state.deliver(
                    json!({"chat_id": field("name=\"chat_id\"").parse::<i64>().unwrap(), "text": field("filename=")}),
                    true,
                )
            }
            _ => return refusal(404, "Not Found"),
        };
        result.map_or_else(
            |words| refusal(400, &format!("Bad Request: {words}")),
            |result| (200, json!({"ok": true, "result": result})),
        )
    }
}

impl State {
    fn deliver(&mut self, request: Value, is_document: bool) -> Result<Value, &'static str> {
        let (chat, words, edited) = (
            request["chat_id"].as_i64().unwrap(),
            text(&request["text"]),
            request["message_id"].as_u64(),
        );
        let id = edited.map_or(self.sent.len() + 1, |id| id as usize);
        let sent = Sent {
            id,
            chat,
            text: words.clone(),
            request,
            is_document,
            at: Instant::now(),
        };
        match self.sent.get_mut(id - 1) {
            Some(old) if old.chat == chat => *old = Sent { at: old.at, ..sent },
            None if edited.is_none() => self.sent.push(sent),
            _ => return Err("message to edit not found"),
        }
        Ok(message(id, chat, json!({"text": words})))
    }
}

fn check(request: &Value) -> Result<(), &'static str> {
    let words = text(&request["text"]);
    let length = words.encode_utf16().count() as u64;
    let mut entities = request["entities"].as_array().into_iter().flatten();
    let mut keys = request["reply_markup"]["inline_keyboard"][0]
        .as_array()
        .into_iter()
        .flatten();
    let is_bad_markup = match request["parse_mode"].as_str() {
        Some("HTML") => {
            words.matches("<b>").count() != words.matches("</b>").count()
                || words.replace("<b>", "").replace("</b>", "").contains('<')
        }
        Some(_) => words.matches('*').count() % 2 == 1,
        None => entities.any(|entity| {
            entity["offset"].as_u64().unwrap() + entity["length"].as_u64().unwrap() > length
        }),
    };
    match () {
        () if words.trim().is_empty() => Err("message text is empty"),
        () if length > 4096 => Err("message is too long"),
        () if is_bad_markup => {
            Err("can't parse entities: Unsupported start tag \"webhook\" at byte offset 2")
        }
        () if keys.any(|key| text(&key["callback_data"]).len() > 64) => Err("BUTTON_DATA_INVALID"),
        () => Ok(()),
    }
}
