//! What the bot says when a message did less than its sender may expect.

use anyhow::Result;

use super::update::ChatMessage;
use crate::base::model::telegram::{DeliveryStatus, MessagePurpose, OutboxPart};
use crate::domain::telegram::replies;
use crate::store::Tx;

pub const FORWARD_IS_NO_COMMAND: &str = "A forward is never a command, so nothing was run. It \
    reaches the agent as someone else's words. To run the command, type it yourself.";
pub const FORWARD_IS_NO_ANSWER: &str = "A forward is never an answer or a reason, so the request \
    goes on waiting. It reaches the agent as someone else's words. To answer, use Reply on the \
    card and type it yourself.";
pub const EDIT_DOES_NOTHING: &str = "An edit never runs a command or changes an answer or a \
    reason. Send a new message instead.";
pub const EDIT_IS_ONLY_TEXT: &str = "An edit never runs a command or answers a card. The agent \
    gets the new version as ordinary text. To run the command or to answer, send a new message.";
pub const EDIT_HAS_NO_ORIGINAL: &str = "Your edit changed nothing and did not reach the agent. The \
    original was a command or an answer, or I never stored it. Send a new message instead.";
pub const EDIT_IS_UNREADABLE: &str = "I could not read your edit, so the agent keeps the earlier \
    version. Please send the change as a new message.";
pub const QUOTE_WITHHELD: &str = "Your message reaches the agent without the message of mine that \
    it quotes, and decides nothing. Agents are not shown my cards and reports, or anything that I \
    sent over seven days ago. To decide a request, use the buttons on its card.";
pub const UNREADABLE: &str = "I could not read a message of yours, and it did not reach the agent. \
    Please send it again here, as plain text.";

/// Sends the note as a reply to the message.
pub fn tell(tx: &Tx, message: &ChatMessage, note: &str) -> Result<()> {
    tell_chat(tx, message.chat.id, message.id, note)
}

/// Many messages can be forwarded at once, so a note that is still queued is not queued again.
pub fn tell_chat(tx: &Tx, chat: i64, reply_to: Option<i32>, note: &str) -> Result<()> {
    let is_this_note = |part: &OutboxPart| {
        part.status == DeliveryStatus::Queued && part.chat == chat && part.text == note
    };
    if tx.unsent_parts()?.iter().any(is_this_note) {
        return Ok(());
    }
    replies::queue(tx, chat, note, reply_to, &MessagePurpose::Report)
}
