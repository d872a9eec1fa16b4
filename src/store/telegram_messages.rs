//! The messages that paired users have sent to the agent.

use anyhow::Result;
use rusqlite::{Params, params};

use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::telegram::TelegramMessage;
use crate::base::text::redact::Masked;

#[derive(Clone, Copy)]
pub enum MessageFilter {
    /// What an agent polls for, oldest first.
    Polled {
        unread_only: bool,
        from: Option<i64>,
        limit: u32,
    },
    /// At most this many messages, newest first.
    Latest(u32),
}

impl Store {
    pub fn messages(&self, filter: MessageFilter) -> Result<Vec<TelegramMessage>> {
        let (clause, from, limit) = match filter {
            MessageFilter::Polled {
                unread_only: true,
                from,
                limit,
            } => ("AND NOT read ORDER BY position", from, limit),
            MessageFilter::Polled { from, limit, .. } => ("ORDER BY position", from, limit),
            MessageFilter::Latest(limit) => ("ORDER BY position DESC", None, limit),
        };
        let clause = format!("coalesce(user_id = ?, 1) {clause} LIMIT ?");
        self.messages_where(&clause, params![from, limit])
    }

    /// Finds a message by Telegram's id for it. An edit has the same id as its original.
    pub fn latest_version(
        &self,
        user: i64,
        chat: i64,
        message_id: i32,
    ) -> Result<Option<TelegramMessage>> {
        let clause =
            "user_id = ? AND chat_id = ? AND message_id = ? ORDER BY position DESC LIMIT 1";
        let mut found = self.messages_where(clause, params![user, chat, message_id])?;
        Ok(found.pop())
    }

    pub fn telegram_message(&self, id: &str) -> Result<Option<TelegramMessage>> {
        Ok(self.messages_where("m.id = ?", [id])?.pop())
    }

    /// Whether a poll has returned this message, or one whose place it took, and left it unread.
    pub fn was_previewed(&self, id: &str) -> Result<bool> {
        self.scalar(
            "SELECT was_previewed FROM telegram_messages WHERE id = ?",
            [id],
        )
    }

    pub fn unread_messages(&self) -> Result<u32> {
        self.scalar("SELECT count(*) FROM telegram_messages WHERE NOT read", [])
    }

    fn messages_where(&self, clause: &str, params: impl Params) -> Result<Vec<TelegramMessage>> {
        let sql = format!(
            "SELECT m.*, names FROM telegram_messages m JOIN telegram_people p ON p.id = user_id
             WHERE {clause}"
        );
        self.rows(&sql, params, |row| {
            Ok(TelegramMessage {
                id: row.get("id")?,
                user_id: row.get("user_id")?,
                names: row.get::<_, Json<_>>("names")?.0,
                text: row.get("text")?,
                timestamp: row.get("timestamp")?,
                read: row.get("read")?,
                telegram_message_id: row.get("message_id")?,
                chat_id: row.get("chat_id")?,
                context: row.get::<_, Json<_>>("context")?.0,
            })
        })
    }
}

impl Tx<'_> {
    pub fn insert_message(&self, message: &Masked<TelegramMessage>) -> Result<()> {
        self.execute(
            "INSERT INTO telegram_messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
            params![
                message.id,
                message.user_id,
                message.chat_id,
                message.telegram_message_id,
                message.text,
                message.timestamp,
                message.read,
                Json(&message.context)
            ],
        )
    }

    /// Puts a message in the place of the one with this id, which passes on whether it was read.
    pub fn replace_message(&self, id: &str, message: &Masked<TelegramMessage>) -> Result<()> {
        self.execute(
            "UPDATE telegram_messages SET id = ?, text = ?, context = ? WHERE id = ?",
            params![message.id, message.text, Json(&message.context), id],
        )
    }

    pub fn delete_message(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM telegram_messages WHERE id = ?", [id])
    }

    pub fn mark_previewed(&self, id: &str) -> Result<()> {
        let sql = "UPDATE telegram_messages SET was_previewed = 1
                   WHERE id = ? AND NOT was_previewed";
        self.execute(sql, [id])
    }

    pub fn mark_read(&self, id: &str) -> Result<()> {
        self.execute("UPDATE telegram_messages SET read = 1 WHERE id = ?", [id])
    }
}
