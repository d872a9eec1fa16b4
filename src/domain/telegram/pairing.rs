//! Letting someone in, and putting them out.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::paired;
use crate::base::config::Config;
use crate::base::model::telegram::{ProfileNames, TelegramPair, TelegramUser};
use crate::base::model::{Actor, Payload, Request, RequestType, Timestamp};
use crate::domain::outbox;
use crate::domain::requests::queue::{self, NewRequest};
use crate::store::audit::AuditEvent;
use crate::store::{Store, Tx};

const MOST_PENDING: usize = 5;
/// After that, a repeated /start is neither answered nor stored.
const MOST_ANSWERS: u32 = 3;
const DENIAL_STANDS_FOR: Duration = Duration::from_hours(24);

/// Newest first.
pub fn waiting(store: &Store) -> Result<Vec<(Request, TelegramPair)>> {
    let requests = store
        .pending_of_type(RequestType::TelegramPair)?
        .into_iter()
        .filter(|request| request.expires_at > Timestamp::now());
    let with_pair = |request: Request| {
        if let Payload::TelegramPair(pair) = request.payload.clone() {
            Some((request, pair))
        } else {
            None
        }
    };
    let mut waiting: Vec<_> = requests.filter_map(with_pair).collect();
    waiting.sort_by_key(|(request, _)| std::cmp::Reverse(request.created_at));
    Ok(waiting)
}

/// A stranger's /start.
pub fn knock(tx: &Tx, config: &Config, user_id: i64, chat: i64, names: ProfileNames) -> Result<()> {
    queue::expire_overdue(tx)?;
    let is_heard = match queue::earlier(
        tx,
        RequestType::TelegramPair,
        json!(user_id),
        DENIAL_STANDS_FOR,
    )? {
        Some(earlier) => earlier.is_pending() && earlier.count < MOST_ANSWERS,
        None => waiting(tx)?.len() < MOST_PENDING,
    };
    if !is_heard {
        return Ok(());
    }
    let code = format!("{:06}", (uuid::Uuid::new_v4().as_u128() as u32) % 1_000_000);
    let summary = format!("{user_id} wants to pair, code {code}");
    let payload = Payload::TelegramPair(TelegramPair {
        user_id,
        code,
        names,
    });
    let request = queue::submit(
        tx,
        config,
        NewRequest {
            by: &Actor::telegram(user_id),
            summary: &summary,
            payload,
            identity: Some(json!(user_id)),
        },
    )?;
    let Payload::TelegramPair(TelegramPair { code, .. }) = request.payload else {
        return Ok(());
    };
    outbox::say(
        tx,
        chat,
        &format!("Your pairing code is {code}. Tell it to the owner, who has to approve you."),
    )
}

pub fn admit(tx: &Tx, pair: &TelegramPair) -> Result<()> {
    let (id, names) = (pair.user_id, pair.names.clone());
    let new = TelegramUser {
        id,
        names,
        paired_at: Timestamp::now(),
        message_count: 0,
        approver: false,
        blocked: false,
    };
    tx.put_telegram_user(
        &tx.redactor
            .mask_record(tx.telegram_user(id)?.unwrap_or(new)),
    )?;
    outbox::say(
        tx,
        id,
        "You are paired. What you write here now reaches the agent.",
    )
}

pub fn turn_away(tx: &Tx, pair: &TelegramPair) -> Result<()> {
    outbox::say(tx, pair.user_id, "Your pairing request was not accepted.")
}

pub fn revoke(tx: &Tx, user: i64, by: &Actor) -> Result<()> {
    paired(tx, user)?;
    tx.record(by, AuditEvent::TelegramRevoke { user_id: user })?;
    tx.delete_telegram_user(user)
}
