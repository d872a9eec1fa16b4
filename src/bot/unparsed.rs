//! Leaves a trace of an update that could not be read in full.

use std::time::Duration;

use anyhow::Result;

use super::notes;
use super::update::{BotUpdate, UpdateEvent};
use crate::base::model::{Actor, Timestamp};
use crate::store::Tx;
use crate::store::audit::{Attempt, AuditEvent};

/// Anyone can write to a bot, and must not be able to fill the audit log.
const MAX_STRANGER_TRACES: usize = 20;
const STRANGER_PERIOD: Duration = Duration::from_hours(1);

#[derive(Default)]
pub struct UnparsedTraces {
    /// When the recent lines about anyone but a paired user were written.
    of_strangers: Vec<Timestamp>,
}

impl UnparsedTraces {
    pub fn record(&mut self, tx: &Tx, update: &BotUpdate) -> Result<()> {
        if update.flaws.is_empty() {
            return Ok(());
        }
        let mut paired_user = None;
        if let Some(sender) = update.claimed_sender {
            paired_user = tx.telegram_user(sender)?.map(|user| user.id);
        }
        if paired_user.is_none() && !self.has_room_for_stranger() {
            return Ok(());
        }

        let is_dropped =
            update.id.is_none() || matches!(update.event, UpdateEvent::Unreadable { .. });
        let outcome = if is_dropped { "dropped" } else { "partly read" };
        let error = format!("an update was {outcome}: {}", update.flaws.join("; "));
        let event = AuditEvent::TelegramUnparsed {
            update_id: update.id,
            user_id: update.claimed_sender,
            dropped: is_dropped,
        };
        tx.record_attempt(&Actor::system(), event, Attempt::failed(error))?;

        if is_dropped
            && update.is_message
            && let Some(user) = user_to_tell(tx, &update.event, paired_user)?
        {
            notes::tell_chat(tx, user, None, notes::UNREADABLE)?;
        }
        Ok(())
    }

    fn has_room_for_stranger(&mut self) -> bool {
        let now = Timestamp::now();
        self.of_strangers
            .retain(|written| now.since(*written) < STRANGER_PERIOD);
        let has_room = self.of_strangers.len() < MAX_STRANGER_TRACES;
        if has_room {
            self.of_strangers.push(now);
        }
        has_room
    }
}

/// The paired user whose private chat a dropped message was in, or else the one it names as sender.
fn user_to_tell(tx: &Tx, event: &UpdateEvent, sender: Option<i64>) -> Result<Option<i64>> {
    Ok(match *event {
        UpdateEvent::Ignored => None,
        // A private chat has the same id as its user.
        UpdateEvent::Unreadable { chat: Some(chat) } if tx.telegram_user(chat)?.is_some() => {
            Some(chat)
        }
        _ => sender,
    })
}
