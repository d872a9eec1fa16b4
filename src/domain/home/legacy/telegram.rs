//! Imports the paired Telegram users and their messages.

use anyhow::Result;
use serde::Deserialize;

use super::LegacyFile;
use crate::base::model::Timestamp;
use crate::base::model::telegram::{ProfileNames, TelegramMessage, TelegramUser};
use crate::base::text::{one_line, plural};
use crate::store::Tx;

const MAX_NAME_LENGTH: usize = 64;

/// A row of `telegram_users`.
#[derive(Deserialize)]
struct LegacyUser {
    id: i64,
    username: Option<String>,
    first_name: Option<String>,
    paired_at: Timestamp,
    #[serde(default)]
    message_count: u32,
}

/// A row of `telegram_messages`.
#[derive(Deserialize)]
struct LegacyMessage {
    id: String,
    user_id: i64,
    telegram_message_id: i32,
    chat_id: i64,
    text: String,
    timestamp: Timestamp,
    #[serde(default)]
    read: u8,
}

/// Returns its part of the import's summary.
pub fn import(tx: &Tx, file: &LegacyFile) -> Result<String> {
    let users: Vec<LegacyUser> = file.rows("telegram_users")?;
    for user in &users {
        import_user(tx, user)?;
    }
    let mut messages: Vec<LegacyMessage> = file.rows("telegram_messages")?;
    // The old program kept the messages of a user whose pairing was revoked.
    messages.retain(|message| users.iter().any(|user| user.id == message.user_id));
    let message_count = messages.len();
    for message in messages {
        import_message(tx, message)?;
    }
    Ok(format!(
        "{} (no approver yet) and {}",
        plural(users.len(), "paired user"),
        plural(message_count, "message")
    ))
}

/// Users choose their own names, so each is masked and cut down to one short line.
pub fn profile_names(tx: &Tx, username: Option<&str>, first_name: Option<&str>) -> ProfileNames {
    let clean = |name: &str| one_line(&tx.redactor.mask(name), MAX_NAME_LENGTH);
    ProfileNames {
        username: username.map(clean),
        first_name: first_name.map(clean),
    }
}

fn import_user(tx: &Tx, row: &LegacyUser) -> Result<()> {
    let user = TelegramUser {
        id: row.id,
        names: profile_names(tx, row.username.as_deref(), row.first_name.as_deref()),
        paired_at: row.paired_at,
        message_count: row.message_count,
        approver: false,
        blocked: false,
    };
    tx.save_telegram_user(&tx.redactor.mask_record(user))?;
    Ok(())
}

fn import_message(tx: &Tx, row: LegacyMessage) -> Result<()> {
    let message = TelegramMessage {
        id: row.id,
        user_id: row.user_id,
        names: ProfileNames::default(),
        text: row.text,
        timestamp: row.timestamp,
        read: row.read != 0,
        telegram_message_id: row.telegram_message_id,
        chat_id: row.chat_id,
        context: Default::default(),
    };
    tx.insert_message(&tx.redactor.mask_record(message))?;
    Ok(())
}
