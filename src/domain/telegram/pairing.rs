//! Pairing: a stranger sends `/start` and gets a code, and the owner approves or denies them.

use std::cmp::Reverse;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::{paired_user, replies};
use crate::base::config::Config;
use crate::base::model::telegram::{MessagePurpose, ProfileNames, TelegramPair, TelegramUser};
use crate::base::model::{Actor, Payload, Request, RequestType, Timestamp};
use crate::domain::outbox;
use crate::domain::requests::queue::{self, NewRequest};
use crate::store::audit::AuditEvent;
use crate::store::{Store, Tx};

// Anyone on Telegram can send `/start`, so these limit what strangers can put in the inbox.
const MAX_PENDING_REQUESTS: usize = 5;
const MAX_REPLIES_PER_REQUEST: u32 = 3;
const IGNORE_AFTER_DENIAL: Duration = Duration::from_hours(24);

/// Lists the pairing requests that wait for the owner, newest first, each with its payload.
pub fn pending_requests(store: &Store) -> Result<Vec<(Request, TelegramPair)>> {
    let now = Timestamp::now();
    let mut waiting = Vec::new();
    for request in store.pending_of_type(RequestType::TelegramPair)? {
        if let Payload::TelegramPair(pair) = request.payload.clone()
            && request.expires_at > now
        {
            waiting.push((request, pair));
        }
    }
    waiting.sort_by_key(|(request, _)| Reverse(request.created_at));
    Ok(waiting)
}

/// Handles a stranger's `/start`: asks the owner, and sends the stranger a code to identify
/// themselves by. Over the limits it stores nothing and sends nothing.
pub fn request(
    tx: &Tx,
    config: &Config,
    user_id: i64,
    chat: i64,
    names: ProfileNames,
) -> Result<()> {
    queue::expire_overdue(tx)?;
    if !is_within_limits(tx, user_id)? {
        return Ok(());
    }
    let code = random_code();
    let new_request = NewRequest {
        by: &Actor::telegram(user_id),
        summary: &format!("{user_id} wants to pair, code {code}"),
        payload: Payload::TelegramPair(TelegramPair {
            user_id,
            code,
            names,
        }),
        identity: Some(json!(user_id)),
    };
    // A repeated `/start` merges into the user's earlier request, and so keeps its code.
    let Payload::TelegramPair(pair) = queue::submit(tx, config, new_request)?.payload else {
        return Ok(());
    };
    let reply = format!(
        "Your pairing code is {}. Give it to the owner of this bot, who has to approve you.",
        pair.code
    );
    replies::queue(tx, chat, &reply, None, &MessagePurpose::Report)
}

fn is_within_limits(store: &Store, user_id: i64) -> Result<bool> {
    let kind = RequestType::TelegramPair;
    let earlier = queue::find_identical(store, kind, json!(user_id), IGNORE_AFTER_DENIAL)?;
    Ok(match earlier {
        Some(earlier) => earlier.is_pending() && earlier.count < MAX_REPLIES_PER_REQUEST,
        None => pending_requests(store)?.len() < MAX_PENDING_REQUESTS,
    })
}

/// Six digits. The low bits of a version 4 UUID are random.
fn random_code() -> String {
    let random = uuid::Uuid::new_v4().as_u128() as u32;
    format!("{:06}", random % 1_000_000)
}

/// Pairs the user and tells them so. A user who is paired already keeps their record.
pub fn pair_user(tx: &Tx, pair: &TelegramPair) -> Result<()> {
    let user = tx.telegram_user(pair.user_id)?.unwrap_or(TelegramUser {
        id: pair.user_id,
        names: pair.names.clone(),
        paired_at: Timestamp::now(),
        message_count: 0,
        approver: false,
        blocked: false,
    });
    tx.save_telegram_user(&tx.redactor.mask_record(user))?;
    let welcome = "You are paired. What you write here now reaches the agent. \
                   Send /help to see the commands.";
    outbox::queue_text(tx, pair.user_id, welcome)
}

pub fn notify_denied(tx: &Tx, pair: &TelegramPair) -> Result<()> {
    let notice = "Your pairing request was denied. You can send /start again in 24 hours.";
    outbox::queue_text(tx, pair.user_id, notice)
}

/// Unpairs the user, deletes their messages and cancels what is queued for them.
pub fn revoke(tx: &Tx, user_id: i64, by: &Actor) -> Result<()> {
    paired_user(tx, user_id)?;
    tx.record(by, AuditEvent::TelegramRevoke { user_id })?;
    tx.delete_telegram_user(user_id)
}
