//! What the bot keeps so that an agent's questions and plans can be answered from a phone.

use anyhow::Result;
use rusqlite::params;

use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::question::AnswerDraft;
use crate::base::text::redact::Masked;

impl Store {
    /// The request that a reply to this message answers, even if it has been closed since.
    pub fn request_for_reply(&self, chat: i64, message_id: i32) -> Result<Option<String>> {
        self.optional_row(
            "SELECT request_id FROM telegram_reply_targets WHERE chat_id = ? AND message_id = ?",
            params![chat, message_id],
            |row| row.get(0),
        )
    }

    /// What an approver has answered so far. It is empty if they have not begun.
    pub fn answer_draft(&self, chat: i64, request_id: &str) -> Result<AnswerDraft> {
        let draft = self.optional_row(
            "SELECT draft FROM telegram_drafts WHERE chat_id = ? AND request_id = ?",
            params![chat, request_id],
            |row| Ok(row.get::<_, Json<_>>(0)?.0),
        )?;
        Ok(draft.unwrap_or_default())
    }

    /// The draft's version, if the card does not show that version yet.
    pub fn unshown_draft_version(&self, chat: i64, request_id: &str) -> Result<Option<i64>> {
        self.optional_row(
            "SELECT version FROM telegram_drafts
             WHERE chat_id = ? AND request_id = ? AND version > shown_version",
            params![chat, request_id],
            |row| row.get(0),
        )
    }
}

impl Tx<'_> {
    /// Does nothing if the user has been revoked meanwhile.
    pub fn add_reply_target(&self, chat: i64, message_id: i32, request_id: &str) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO telegram_reply_targets
             SELECT id, ?, ? FROM telegram_people WHERE id = ?",
            params![message_id, request_id, chat],
        )
    }

    pub fn delete_all_reply_targets(&self) -> Result<()> {
        self.execute("DELETE FROM telegram_reply_targets", [])
    }

    pub fn save_answer_draft(
        &self,
        chat: i64,
        request_id: &str,
        draft: &Masked<AnswerDraft>,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO telegram_drafts VALUES (?1, ?2, ?3, 1, 0)
             ON CONFLICT DO UPDATE SET draft = ?3, version = version + 1",
            params![chat, request_id, Json(&**draft)],
        )
    }

    pub fn mark_draft_shown(&self, chat: i64, request_id: &str, version: i64) -> Result<()> {
        self.execute(
            "UPDATE telegram_drafts SET shown_version = ? WHERE chat_id = ? AND request_id = ?",
            params![version, chat, request_id],
        )
    }

    /// Deletes the drafts whose requests are no longer waiting.
    pub fn delete_obsolete_drafts(&self) -> Result<()> {
        self.execute(
            "DELETE FROM telegram_drafts
             WHERE request_id NOT IN (SELECT id FROM requests WHERE status = 'pending')",
            [],
        )
    }
}
