//! What the bot keeps for an answer that takes several steps: to an agent's questions or plan, with
//! a reason, or with a rule.

use anyhow::Result;
use rusqlite::params;

use super::columns::Json;
use super::{Store, Tx};
use crate::base::model::question::AnswerDraft;
use crate::base::model::telegram::{MessagePurpose, RuleStep};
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

    /// Whether a request that still waits takes a written reply in this chat.
    pub fn awaits_written_reply(&self, chat: i64) -> Result<bool> {
        self.scalar(
            "SELECT EXISTS (SELECT 1 FROM telegram_reply_targets JOIN requests ON id = request_id
                            WHERE chat_id = ? AND status = 'pending')",
            [chat],
        )
    }

    /// What the bot has queued this very text for, if it is in the outbox and has a purpose.
    pub fn purpose_of_text(&self, chat: i64, text: &str) -> Result<Option<MessagePurpose>> {
        self.optional_row(
            "SELECT purpose FROM telegram_outbox
             WHERE chat_id = ? AND text = ? AND purpose IS NOT NULL ORDER BY position DESC LIMIT 1",
            params![chat, text],
            |row| Ok(row.get::<_, Json<_>>(0)?.0),
        )
    }

    /// The rule that an approver's card shows, if it shows one.
    pub fn rule_step(&self, chat: i64, request_id: &str) -> Result<Option<RuleStep>> {
        self.optional_row(
            "SELECT rule_step FROM telegram_drafts
             WHERE chat_id = ? AND request_id = ? AND rule_step IS NOT NULL",
            params![chat, request_id],
            |row| Ok(row.get::<_, Json<_>>(0)?.0),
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
            "INSERT INTO telegram_drafts VALUES (?1, ?2, ?3, 1, 0, NULL)
             ON CONFLICT DO UPDATE SET draft = ?3, version = version + 1",
            params![chat, request_id, Json(&**draft)],
        )
    }

    /// With `None`, the card goes back to its own buttons.
    pub fn save_rule_step(
        &self,
        chat: i64,
        request_id: &str,
        step: Option<RuleStep>,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO telegram_drafts VALUES (?1, ?2, ?3, 1, 0, ?4)
             ON CONFLICT DO UPDATE SET rule_step = ?4, version = version + 1",
            params![
                chat,
                request_id,
                Json(AnswerDraft::default()),
                step.map(Json)
            ],
        )
    }

    pub fn set_outbox_purpose(&self, outbox_id: &str, purpose: &MessagePurpose) -> Result<()> {
        self.execute(
            "UPDATE telegram_outbox SET purpose = ? WHERE letter = ?",
            params![Json(purpose), outbox_id],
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
