//! The bot, against a fake Bot API.

mod cards;
pub mod fake;
mod health;
mod messages;
mod users;

use serde_json::{Value, json};

use self::fake::Fake;
use crate::support::{Daemon, Home, eventually, text};

/// More than 32 bits.
const ADA: i64 = 4_815_162_342;
const BOB: i64 = 1002;

impl Home {
    /// Set up for the fake, with nothing running yet.
    fn with_bot(self) -> (Self, Fake) {
        let fake = Fake::start();
        self.set("telegram", json!({"apiUrl": fake.url, "pollTimeout": "1s"}));
        self.ok(&["telegram", "set-token", &fake.state().token]);
        (self, fake)
    }

    fn pair(&self, fake: &Fake, user: i64) {
        fake.say(user, "/start");
        self.ok(&["approvals", "approve", &text(&self.pairing_of(user)["id"])]);
        fake.wait_for(user, "You are paired");
    }

    fn pairing_of(&self, user: i64) -> Value {
        eventually(
            || "a pairing request".to_owned(),
            || {
                self.pending("telegram_pair")
                    .into_iter()
                    .find(|request| request["payload"]["userId"] == user)
            },
        )
    }

    fn bot_state(&self, state: &str) -> Value {
        let status = || self.json(&["telegram", "status"]);
        eventually(
            || format!("{state:?} in {}", status()),
            || Some(status()).filter(|status| status["state"] == state),
        )
    }
}

/// A running bot, with Ada paired.
fn paired() -> (Home, Fake, Daemon) {
    let (home, fake) = Home::new().with_bot();
    let daemon = home.daemon();
    home.pair(&fake, ADA);
    (home, fake, daemon)
}

fn with_approver() -> (Home, Fake, Daemon) {
    let (home, fake, daemon) = paired();
    home.ok(&["telegram", "approver", &ADA.to_string()]);
    (home, fake, daemon)
}

fn texts(polled: &Value) -> Vec<String> {
    polled["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| text(&message["text"]))
        .collect()
}
