//! Telegram as the database has it, so that any process can use it. `bot` does the talking.

pub mod cards;
mod delivery;
mod health;
pub mod pairing;

use anyhow::{Context as _, Result, ensure};

pub use delivery::{Delivery, QueuedSend};
pub use health::{BotHealth, TelegramReport};

use crate::base::config::secrets;
use crate::base::model::telegram::TelegramUser;
use crate::base::os::home::Home;
use crate::store::Store;

const TOKEN_NAME: &str = "TELEGRAM_BOT_TOKEN";

/// It has no `Debug` or `Display`, so that it cannot slip into a message.
#[derive(Clone, PartialEq)]
pub struct Token {
    pub bot_id: i64,
    text: String,
}

impl Token {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let is_secret = |secret: &str| {
            !secret.is_empty()
                && secret
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        };
        let bot_id = text
            .split_once(':')
            .filter(|(_, secret)| is_secret(secret))
            .and_then(|(id, _)| id.parse().ok());
        let bot_id = bot_id
            .context("that is not a bot token; @BotFather gives one as digits, a colon and about 35 characters")?;
        ensure!(
            text.len() <= 128,
            "that is too long for a bot token; paste only the token"
        );
        Ok(Self {
            bot_id,
            text: text.to_owned(),
        })
    }

    /// One that is malformed counts as none.
    pub fn load(home: &Home) -> Result<Option<Self>> {
        Ok(secrets::value(home, TOKEN_NAME)?.and_then(|text| Self::parse(&text).ok()))
    }

    pub fn store(&self, home: &Home) -> Result<()> {
        secrets::store(home, TOKEN_NAME, &self.text)
    }

    pub fn reveal(&self) -> &str {
        &self.text
    }
}

pub fn paired(store: &Store, user: i64) -> Result<TelegramUser> {
    store.telegram_user(user)?.with_context(|| {
        format!("user {user} is not paired; they send /start to the bot, and the owner approves")
    })
}
