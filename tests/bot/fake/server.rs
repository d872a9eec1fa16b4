//! Answers the bot's calls by the documented rules for tokens, offsets, polls, limits and markup.

use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::content::HALF_AN_EMOJI;
use super::{ApiFault, BOT_ID, SentMessage, SharedState, TelegramState, buttons_of, message_json};
use crate::support::http::HttpRequest;
use crate::support::text;

const MAX_UPDATES_PER_POLL: usize = 100;
const MAX_MESSAGE_UNITS: u64 = 4096;
const MAX_TAP_ANSWER_CHARS: usize = 200;
const MAX_BUTTON_DATA_BYTES: usize = 64;

/// The call's `result`, or what is wrong with the request.
type CallResult = Result<Value, &'static str>;

struct ApiCall<'a> {
    token: &'a str,
    /// In lower case, since Telegram ignores the case.
    method: String,
    /// Null for an upload, whose body is not JSON.
    json: Value,
    raw_body: &'a str,
}

/// Returns the HTTP status and the body.
pub fn respond(shared: &SharedState, request: &HttpRequest) -> (u16, String) {
    let path = request.path.trim_start_matches("/bot");
    let (token, method) = path.split_once('/').unwrap();
    let call = ApiCall {
        token,
        method: method.to_lowercase(),
        json: serde_json::from_str(&request.body).unwrap_or_default(),
        raw_body: &request.body,
    };

    let mut state = shared.state.lock().unwrap();
    state.received += &request.body;
    if call.method == "getupdates" && state.fault_for(&call).is_none() {
        state = hold_poll_open(shared, state, &call);
    }
    if let Some(fault) = state.fault_for(&call) {
        state.failed_calls += 1;
        return fault_response(&fault, token);
    }
    match state.run(call) {
        Ok(result) => {
            let body = json!({"ok": true, "result": result}).to_string();
            (200, body.replace(HALF_AN_EMOJI, r"\ud83d"))
        }
        Err(problem) => error_response(400, &format!("Bad Request: {problem}")),
    }
}

/// Drops the updates that the poll confirms, and waits for a new one, a fault or the time-out.
fn hold_poll_open<'a>(
    shared: &SharedState,
    mut state: MutexGuard<'a, TelegramState>,
    poll: &ApiCall,
) -> MutexGuard<'a, TelegramState> {
    state.poll_count += 1;
    if let Some(allowed) = poll.json["allowed_updates"].as_array() {
        state.allowed_updates.clone_from(allowed);
    }
    let offset = match poll.json["offset"].as_i64() {
        Some(offset) if !state.ignores_offsets => offset,
        _ => 0,
    };
    let timeout = Duration::from_secs(poll.json["timeout"].as_u64().unwrap_or(0));
    let is_unconfirmed = |update: &Value| update["update_id"].as_i64().unwrap_or(0) >= offset;
    let is_idle = |state: &mut TelegramState| {
        state.updates.retain(is_unconfirmed);
        state.updates.is_empty() && state.fault_for(poll).is_none()
    };
    let waited = shared.changed.wait_timeout_while(state, timeout, is_idle);
    waited.unwrap().0
}

fn fault_response(fault: &ApiFault, token: &str) -> (u16, String) {
    match fault {
        ApiFault::Error(status, text) => error_response(*status, &text.replace("TOKEN", token)),
        ApiFault::Temporary(text) => error_response(200, text),
        ApiFault::RetryAfter(seconds) => {
            let body = json!({
                "ok": false,
                "error_code": 429,
                "description": "Too Many Requests",
                "parameters": {"retry_after": seconds},
            });
            (429, body.to_string())
        }
    }
}

fn error_response(status: u16, description: &str) -> (u16, String) {
    let body = json!({"ok": false, "error_code": status, "description": description});
    (status, body.to_string())
}

impl TelegramState {
    fn fault_for(&self, call: &ApiCall) -> Option<ApiFault> {
        if call.token != self.token {
            return Some(ApiFault::Error(401, "Unauthorized"));
        }
        self.faults.get(call.method.as_str()).cloned()
    }

    fn run(&mut self, call: ApiCall) -> CallResult {
        match call.method.as_str() {
            "getupdates" => {
                let limit = call.json["limit"].as_u64();
                let limit = limit.map_or(MAX_UPDATES_PER_POLL, |it| it as usize);
                let updates = self.updates.iter().take(limit);
                Ok(updates.cloned().collect())
            }
            "getme" => Ok(json!({
                "id": BOT_ID,
                "is_bot": true,
                "first_name": "Newt",
                "username": "newt_bot",
                "can_join_groups": true,
                "can_read_all_group_messages": false,
                "supports_inline_queries": false,
                "has_main_web_app": false,
            })),
            // Tests set a webhook by making polls fail.
            "deletewebhook" => Ok(json!(self.faults.remove("getupdates").is_some())),
            "answercallbackquery" => {
                if text(&call.json["text"]).chars().count() > MAX_TAP_ANSWER_CHARS {
                    return Err("MESSAGE_TOO_LONG");
                }
                self.tap_answers.push(call.json);
                Ok(json!(true))
            }
            "sendmessage" => {
                check_message(&call.json)?;
                Ok(self.add_message(call.json))
            }
            "editmessagetext" => {
                check_message(&call.json)?;
                self.edit_message(call.json)
            }
            "setmycommands" | "deletemycommands" => {
                let chat = call.json["scope"]["chat_id"].as_i64().ok_or("no chat")?;
                let commands = call.json["commands"].as_array().into_iter().flatten();
                let names = commands.map(|command| text(&command["command"]));
                self.command_menus.insert(chat, names.collect());
                Ok(json!(true))
            }
            "senddocument" => Ok(self.add_document(call.raw_body)),
            _ => Err("unknown method"),
        }
    }

    fn add_message(&mut self, request: Value) -> Value {
        let message = SentMessage {
            id: self.sent.len() + 1,
            chat: request["chat_id"].as_i64().unwrap(),
            text: text(&request["text"]),
            request,
            is_document: false,
            sent_at: Instant::now(),
        };
        let result = sent_json(&message);
        self.sent.push(message);
        result
    }

    /// A document is kept as a message whose text is the file's content.
    fn add_document(&mut self, body: &str) -> Value {
        let chat: i64 = multipart_field(body, "name=\"chat_id\"").parse().unwrap();
        let content = multipart_field(body, "filename=");
        let result = self.add_message(json!({"chat_id": chat, "text": content}));
        self.sent.last_mut().unwrap().is_document = true;
        result
    }

    fn edit_message(&mut self, request: Value) -> CallResult {
        let message = self
            .sent
            .iter_mut()
            .find(|sent| request["message_id"] == sent.id && request["chat_id"] == sent.chat)
            .ok_or("message to edit not found")?;
        message.text = text(&request["text"]);
        message.request = request;
        Ok(sent_json(message))
    }
}

fn sent_json(message: &SentMessage) -> Value {
    let mut shown = message.text.clone();
    if message.request["parse_mode"] == "HTML" {
        shown = shown.replace("<b>", "").replace("</b>", "");
    }
    message_json(message.id, message.chat, json!({"text": shown.trim()}))
}

/// Returns the content of the part whose headers contain `marker`.
fn multipart_field<'a>(body: &'a str, marker: &str) -> &'a str {
    let (_, after_marker) = body.split_once(marker).unwrap();
    let (_, after_headers) = after_marker.split_once("\r\n\r\n").unwrap();
    after_headers.split("\r\n--").next().unwrap()
}

fn check_message(request: &Value) -> Result<(), &'static str> {
    let content = text(&request["text"]);
    let length = content.encode_utf16().count() as u64;
    if content.trim().is_empty() {
        return Err("message text is empty");
    }
    if length > MAX_MESSAGE_UNITS {
        return Err("message is too long");
    }
    if has_bad_markup(request, &content, length) {
        // Telegram quotes the message, and the bot must not take that for a webhook problem.
        return Err("can't parse entities: Unsupported start tag \"webhook\" at byte offset 2");
    }
    let is_too_long = |button: &Value| text(&button["callback_data"]).len() > MAX_BUTTON_DATA_BYTES;
    if buttons_of(request).any(is_too_long) {
        return Err("BUTTON_DATA_INVALID");
    }
    Ok(())
}

/// Of all markup it knows only bold text.
fn has_bad_markup(request: &Value, content: &str, length: u64) -> bool {
    match request["parse_mode"].as_str() {
        Some("HTML") => {
            let is_unbalanced = content.matches("<b>").count() != content.matches("</b>").count();
            let without_tags = content.replace("<b>", "").replace("</b>", "");
            is_unbalanced || without_tags.contains('<')
        }
        Some(_) => content.matches('*').count() % 2 == 1,
        None => {
            let mut entities = request["entities"].as_array().into_iter().flatten();
            entities.any(|entity| {
                entity["offset"].as_u64().unwrap() + entity["length"].as_u64().unwrap() > length
            })
        }
    }
}
