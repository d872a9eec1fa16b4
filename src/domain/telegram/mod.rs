//! Telegram's state in the store, which any process can read and change. Only `bot` talks to
//! Telegram itself.

pub mod cards;
mod delivery;
mod health;
pub mod pairing;
pub mod replies;
mod report;
mod token;

use anyhow::{Context as _, Result};

pub use delivery::{Delivery, QueuedSend};
pub use health::BotHealth;
pub use report::TelegramReport;
pub use token::BotToken;

use crate::base::model::telegram::TelegramUser;
use crate::store::Store;

/// Fails with advice if the user is not paired.
pub fn paired_user(store: &Store, user_id: i64) -> Result<TelegramUser> {
    store.telegram_user(user_id)?.with_context(|| {
        format!(
            "user {user_id} is not paired; \
             they have to send /start to the bot, and the owner has to approve them"
        )
    })
}
