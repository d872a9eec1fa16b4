//! The Telegram bot, against a fake Bot API.
//!
//! The bot sends a chat one message a second, so each message that a test waits for costs real
//! time. Tests of anything but pairing therefore put their users straight into the database.

mod cards;
mod context;
mod edits;
mod endings;
pub mod fake;
mod formatting;
mod health;
mod meaning;
mod questions;
mod reasons;
mod receiving;
mod rules;
mod secrets;
mod sending;
mod sessions;
mod unparsed;
mod users;

use serde_json::{Value, json};

use self::fake::Fake;
use crate::support::hook::Hook;
use crate::support::{Daemon, Home, START, eventually, text};

/// This id does not fit in 32 bits.
pub const ADA: i64 = 4_815_162_342;
const BOB: i64 = 1002;
const GROUP: i64 = -77;

impl Home {
    /// A home whose bot is set up to use the fake. Nothing is running yet.
    pub fn with_bot() -> (Self, Fake) {
        let home = Self::new();
        let fake = Fake::start();
        home.set("telegram", json!({"apiUrl": fake.url, "pollTimeout": "1s"}));
        home.ok(&["telegram", "set-token", &fake.token()]);
        (home, fake)
    }

    pub fn insert_paired_user(&self, user: i64) {
        self.sql(&format!(
            "INSERT INTO telegram_people (id, names, paired_at, message_count, approver, blocked)
             VALUES ({user}, '{{}}', {START}, 0, 0, 0)"
        ));
    }

    fn insert_approver(&self, user: i64) {
        self.insert_paired_user(user);
        self.sql(&format!(
            "UPDATE telegram_people SET approver = 1 WHERE id = {user}"
        ));
    }

    /// Starts the hook for a command of the agent session `session`.
    fn command_hook(&self, session: &str, command: &str) -> Hook {
        let mut payload = self.shell_payload("claude", command);
        payload["session_id"] = json!(session);
        payload["tool_use_id"] = json!(format!("call of {} bytes", command.len()));
        self.hook("claude", &payload)
    }

    fn submit_prompt(&self, session: &str, prompt: &str) {
        let payload = json!({
            "hook_event_name": "UserPromptSubmit",
            "session_id": session,
            "cwd": self.outside("shop"),
            "prompt": prompt,
        });
        self.hook("claude", &payload).reply();
    }

    fn wait_for_pairing_request(&self, user: i64) -> Value {
        let is_from_user = |request: &Value| request["payload"]["userId"] == user;
        eventually(
            || "a pairing request".to_owned(),
            || self.pending("telegram_pair").into_iter().find(is_from_user),
        )
    }

    /// Returns the output of `telegram status` once it has this state.
    fn wait_for_bot_state(&self, state: &str) -> Value {
        let status = || self.json(&["telegram", "status"]);
        eventually(
            || format!("{state:?} in {}", status()),
            || Some(status()).filter(|status| status["state"] == state),
        )
    }

    /// The unread messages, once the bot has stored all that was sent to it.
    pub fn poll_after(&self, fake: &Fake) -> Vec<Value> {
        fake.wait_until_confirmed();
        let polled = self.agent().call("telegram_poll", json!({}));
        polled["messages"].as_array().unwrap().clone()
    }

    fn is_halted(&self) -> bool {
        self.audited_tools().contains(&"halt".to_owned())
    }

    /// The texts of the unread messages, as an agent gets them from `telegram_poll`.
    fn polled_texts(&self) -> Vec<String> {
        message_texts(&self.agent().call("telegram_poll", json!({})))
    }
}

/// A running bot, with Ada as a paired user.
fn bot_with_user() -> (Home, Fake, Daemon) {
    let (home, fake) = Home::with_bot();
    home.insert_paired_user(ADA);
    let daemon = start_bot(&home, &fake);
    (home, fake, daemon)
}

/// A running bot, with Ada as an approver.
fn bot_with_approver() -> (Home, Fake, Daemon) {
    let (home, fake) = Home::with_bot();
    home.insert_approver(ADA);
    let daemon = start_bot(&home, &fake);
    (home, fake, daemon)
}

/// Like [`bot_with_approver`], with a repository called `shop` for agents to work in.
pub fn bot_with_project() -> (Home, Fake, Daemon) {
    let (home, fake, daemon) = bot_with_approver();
    std::fs::create_dir_all(home.outside("shop/.git")).unwrap();
    (home, fake, daemon)
}

/// Returns once the bot has stored its first poll, and so counts as healthy.
fn start_bot(home: &Home, fake: &Fake) -> Daemon {
    let daemon = home.daemon();
    wait_until("a second poll", || fake.state().poll_count >= 2);
    daemon
}

#[track_caller]
fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    eventually(|| what.to_owned(), || condition().then_some(()));
}

fn message_texts(poll_result: &Value) -> Vec<String> {
    let messages = poll_result["messages"].as_array().unwrap();
    messages
        .iter()
        .map(|message| text(&message["text"]))
        .collect()
}
