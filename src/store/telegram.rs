//! The bot's state, its users, the outbox and the cards that were sent.
//!
//! In the outbox table, `letter` is the outbox id, `manner` holds the send options and `passage` is
//! the delivery status.

use std::time::Duration;

use anyhow::Result;
use rusqlite::{Params, params};

use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::Timestamp;
use crate::base::model::telegram::{
    BotState, CardSubject, OutboxPart, SendOptions, SentCard, TelegramUser,
};
use crate::base::text::redact::Masked;

/// Telegram can repeat an update for one day, so its id is remembered for longer than that.
const UPDATES_KEPT: Duration = Duration::from_hours(48);
const SENT_MESSAGES_KEPT: Duration = Duration::from_hours(7 * 24);

impl Store {
    pub fn bot_state(&self) -> Result<BotState> {
        let state = self.optional_row("SELECT * FROM telegram_bot", [], |row| {
            Ok(BotState {
                bot_id: row.get("bot_id")?,
                names: row.get::<_, Json<_>>("names")?.0,
                pid: row.get("pid")?,
                started_at: row.get("started_at")?,
                polled_at: row.get("polled_at")?,
                problem: row.get("trouble")?,
                detail: row.get("detail")?,
                send_error: row.get("send_error")?,
                offset: row.get("next_offset")?,
                quiet_until: row.get("quiet_until")?,
                restarts: row.get("restarts")?,
                should_drop_webhook: row.get("drops_webhook")?,
            })
        })?;
        Ok(state.unwrap_or_default())
    }

    /// Says whether this update from Telegram has been handled already.
    pub fn has_update(&self, bot: i64, update: u32) -> Result<bool> {
        self.scalar(
            "SELECT EXISTS (SELECT 1 FROM telegram_updates WHERE bot_id = ? AND update_id = ?)",
            params![bot, update],
        )
    }

    /// Lists the paired users, the latest first.
    pub fn telegram_users(&self) -> Result<Vec<TelegramUser>> {
        self.rows(
            "SELECT * FROM telegram_people ORDER BY paired_at DESC, id",
            [],
            |row| {
                Ok(TelegramUser {
                    id: row.get("id")?,
                    names: row.get::<_, Json<_>>("names")?.0,
                    paired_at: row.get("paired_at")?,
                    message_count: row.get("message_count")?,
                    approver: row.get("approver")?,
                    blocked: row.get("blocked")?,
                })
            },
        )
    }

    pub fn telegram_user(&self, id: i64) -> Result<Option<TelegramUser>> {
        Ok(self
            .telegram_users()?
            .into_iter()
            .find(|user| user.id == id))
    }

    /// Lists the parts of one outgoing message.
    pub fn outbox_parts(&self, id: &str) -> Result<Vec<OutboxPart>> {
        self.parts_where("letter = ?", [id])
    }

    /// Lists the parts that are queued or have failed, oldest first.
    pub fn unsent_parts(&self) -> Result<Vec<OutboxPart>> {
        self.parts_where("passage != 'sent'", [])
    }

    /// Whether an agent may see a message of the bot's, which is known by its id or its text. It
    /// may if that is in the outbox and has no purpose. Cards are never in the outbox.
    pub fn is_quotable(&self, chat: i64, message_id: Option<i32>, text: &str) -> Result<bool> {
        self.scalar(
            "SELECT EXISTS (SELECT 1 FROM telegram_outbox
                            WHERE chat_id = ? AND purpose IS NULL
                              AND (message_id = ? OR ? IN (text, shown_text)))",
            params![chat, message_id, text],
        )
    }

    pub fn sent_cards(&self) -> Result<Vec<SentCard>> {
        self.rows("SELECT * FROM telegram_cards ORDER BY rowid", [], |row| {
            Ok(SentCard {
                chat: row.get("chat_id")?,
                subject: row.get::<_, Json<_>>("subject")?.0,
                revision: row.get("revision")?,
                message_id: row.get("message_id")?,
                shows_running: row.get("shows_running")?,
            })
        })
    }

    fn parts_where(&self, clause: &str, params: impl Params) -> Result<Vec<OutboxPart>> {
        self.rows(
            &format!("SELECT * FROM telegram_outbox WHERE {clause} ORDER BY position"),
            params,
            |row| {
                Ok(OutboxPart {
                    position: row.get("position")?,
                    outbox_id: row.get("letter")?,
                    chat: row.get("chat_id")?,
                    text: row.get("text")?,
                    options: row.get::<_, Json<_>>("manner")?.0,
                    purpose: row.get::<_, Option<Json<_>>>("purpose")?.map(|it| it.0),
                    queued_at: row.get("queued_at")?,
                    status: row.get("passage")?,
                    message_id: row.get("message_id")?,
                    error: row.get("error")?,
                })
            },
        )
    }
}

impl Tx<'_> {
    pub fn update_bot_state(&self, change: impl FnOnce(&mut BotState)) -> Result<()> {
        let mut bot = self.bot_state()?;
        change(&mut bot);
        let bot = self.redactor.mask_record(bot);
        let sql = "UPDATE telegram_bot
                   SET bot_id = ?, names = ?, pid = ?, started_at = ?, polled_at = ?, trouble = ?,
                       detail = ?, send_error = ?, next_offset = ?, quiet_until = ?, restarts = ?,
                       drops_webhook = ?";
        self.execute(
            sql,
            params![
                bot.bot_id,
                Json(&bot.names),
                bot.pid,
                bot.started_at,
                bot.polled_at,
                bot.problem,
                bot.detail,
                bot.send_error,
                bot.offset,
                bot.quiet_until,
                bot.restarts,
                bot.should_drop_webhook
            ],
        )
    }

    /// Notes that an update was handled, and moves the polling offset past it.
    pub fn mark_update_seen(&self, bot: i64, update: u32) -> Result<()> {
        let now = Timestamp::now();
        self.execute(
            "DELETE FROM telegram_updates WHERE at < ?",
            [now.minus(UPDATES_KEPT)],
        )?;
        self.execute(
            "INSERT OR REPLACE INTO telegram_updates VALUES (?, ?, ?)",
            params![bot, update, now],
        )?;
        self.update_bot_state(|bot| bot.offset = Some(update.wrapping_add(1) as i32))
    }

    pub fn save_telegram_user(&self, user: &Masked<TelegramUser>) -> Result<()> {
        let TelegramUser {
            id,
            names,
            paired_at,
            message_count,
            approver,
            blocked,
        } = &**user;
        self.execute(
            "INSERT INTO telegram_people VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT DO UPDATE
             SET (names, message_count, approver, blocked) = (?2, ?4, ?5, ?6)",
            params![id, Json(names), paired_at, message_count, approver, blocked],
        )
    }

    /// Deletes a user with their messages and cards, and cancels what was queued for them.
    pub fn delete_telegram_user(&self, id: i64) -> Result<()> {
        let sql = "UPDATE telegram_outbox SET passage = 'failed', error = 'the user was revoked'
                   WHERE chat_id = ? AND passage = 'queued'";
        self.execute(sql, [id])?;
        self.execute("DELETE FROM telegram_people WHERE id = ?", [id])
    }

    pub fn queue_outbox_part(
        &self,
        outbox_id: &str,
        chat: i64,
        text: &Masked,
        options: &SendOptions,
    ) -> Result<()> {
        let now = Timestamp::now();
        self.execute(
            "DELETE FROM telegram_outbox WHERE queued_at < ? AND passage != 'queued'",
            [now.minus(SENT_MESSAGES_KEPT)],
        )?;
        let sql = "INSERT INTO telegram_outbox (letter, chat_id, text, manner, queued_at, passage)
                   VALUES (?, ?, ?, ?, ?, 'queued')";
        self.execute(sql, params![outbox_id, chat, text, Json(options), now])
    }

    pub fn update_outbox_part(&self, part: &Masked<OutboxPart>) -> Result<()> {
        // A part may be cancelled while it is being sent. It then stays so, unless it did arrive.
        self.execute(
            "UPDATE telegram_outbox SET (manner, passage, message_id, error) = (?1, ?2, ?3, ?4)
             WHERE position = ?5 AND (passage = 'queued' OR ?2 = 'sent')",
            params![
                Json(&part.options),
                part.status,
                part.message_id,
                part.error,
                part.position
            ],
        )
    }

    pub fn save_shown_text(&self, position: i64, text: &Masked) -> Result<()> {
        self.execute(
            "UPDATE telegram_outbox SET shown_text = ? WHERE position = ?",
            params![text, position],
        )
    }

    pub fn clear_outbox_message_ids(&self) -> Result<()> {
        self.execute("UPDATE telegram_outbox SET message_id = NULL", [])
    }

    /// Notes a card that was sent. It does nothing if the user has been revoked meanwhile.
    pub fn save_sent_card(&self, card: &SentCard) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO telegram_cards
             SELECT id, ?, ?, ?, ? FROM telegram_people WHERE id = ?",
            params![
                Json(&card.subject),
                card.revision,
                card.message_id,
                card.shows_running,
                card.chat
            ],
        )
    }

    pub fn delete_sent_card(&self, chat: i64, subject: &CardSubject) -> Result<()> {
        self.execute(
            "DELETE FROM telegram_cards WHERE chat_id = ? AND subject = ?",
            params![chat, Json(subject)],
        )
    }

    pub fn delete_all_sent_cards(&self) -> Result<()> {
        self.execute("DELETE FROM telegram_cards", [])
    }
}
