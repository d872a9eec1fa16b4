//! Handles an edited message. An edit changes what the agent reads, and never runs or decides
//! anything.

use anyhow::Result;

use super::commands::BotCommand;
use super::update::ChatMessage;
use super::{card_replies, for_agent, incoming, notes};
use crate::base::config::Config;
use crate::base::model::telegram::TelegramMessage;
use crate::base::model::telegram_context::{MessageContext, MessageEdit, ReplacedMessage};
use crate::base::model::{Actor, Timestamp};
use crate::store::Tx;
use crate::store::audit::AuditEvent;

pub fn receive(tx: &Tx, config: &Config, message: &ChatMessage) -> Result<()> {
    if !incoming::is_in_allowed_chat(message, config) || tx.telegram_user(message.sender)?.is_none()
    {
        return Ok(());
    }
    let earlier = earlier_version(tx, message)?;
    let mut edited = for_agent::record(tx, message)?;
    if let Some(earlier) = &earlier {
        // Telegram also reports changes that the bot cannot see, such as a live location's.
        let is_unchanged = says_the_same(earlier, &edited);
        // No edit makes a forward the sender's own words.
        let drops_origin = earlier.context.forwarded.is_some() && !message.is_forward();
        if is_unchanged || drops_origin {
            return Ok(());
        }
    }

    let is_command = message.own_words().and_then(BotCommand::parse).is_some();
    if is_command || card_replies::request_replied_to(tx, message)?.is_some() {
        if message.edited_at.is_some() {
            notes::tell(tx, message, notes::EDIT_DOES_NOTHING)?;
        }
        // The original was a command or an answer too, and so was not for the agent.
        if earlier.is_none() {
            return Ok(());
        }
    }

    let edit = MessageEdit {
        at: message.edited_at.unwrap_or_else(Timestamp::now),
        replaces: None,
    };
    edited.context.edit = Some(edit.clone());
    let message_id = match earlier {
        Some(earlier) if earlier.read => add_correction(tx, earlier, edited, edit)?,
        Some(earlier) => overwrite(tx, earlier, edited, edit)?,
        None => insert(tx, edited)?,
    };
    let event = AuditEvent::TelegramEdited {
        user_id: message.sender,
        message_id,
    };
    tx.record(&Actor::telegram(message.sender), event)?;
    Ok(())
}

fn earlier_version(tx: &Tx, message: &ChatMessage) -> Result<Option<TelegramMessage>> {
    let Some(id) = message.id else {
        return Ok(None);
    };
    // Another bot's chat has the same ids, but an edit keeps the date of its message.
    let has_same_date = |stored: &TelegramMessage| {
        let dates = stored.context.sent_at.zip(message.sent_at);
        dates.is_none_or(|(stored, edited)| stored == edited)
    };
    let stored = tx.latest_version(message.sender, message.chat.id, id)?;
    Ok(stored.filter(has_same_date))
}

fn says_the_same(earlier: &TelegramMessage, edited: &TelegramMessage) -> bool {
    let MessageContext {
        details, forwarded, ..
    } = &earlier.context;
    earlier.text == edited.text
        && *details == edited.context.details
        && *forwarded == edited.context.forwarded
}

/// An agent may have acted on the earlier version, so the edit is a new message that names it.
fn add_correction(
    tx: &Tx,
    mut earlier: TelegramMessage,
    mut edited: TelegramMessage,
    edit: MessageEdit,
) -> Result<String> {
    let replaces = Some(ReplacedMessage {
        id: earlier.id.clone(),
        text: earlier.text.clone(),
    });
    edited.context.edit = Some(MessageEdit { replaces, ..edit });
    earlier.context.replaced_by = Some(edited.id.clone());
    tx.update_message(&tx.redactor.mask_record(earlier))?;
    insert(tx, edited)
}

/// No agent has read the earlier version, so the edit takes its place in the queue.
fn overwrite(
    tx: &Tx,
    earlier: TelegramMessage,
    mut edited: TelegramMessage,
    edit: MessageEdit,
) -> Result<String> {
    let replaces = earlier.context.edit.and_then(|edit| edit.replaces);
    edited.context.edit = Some(MessageEdit { replaces, ..edit });
    edited.id.clone_from(&earlier.id);
    tx.update_message(&tx.redactor.mask_record(edited))?;
    Ok(earlier.id)
}

fn insert(tx: &Tx, message: TelegramMessage) -> Result<String> {
    let id = message.id.clone();
    tx.insert_message(&tx.redactor.mask_record(message))?;
    Ok(id)
}
