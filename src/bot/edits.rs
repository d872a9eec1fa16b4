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
    let is_command = message.own_words().and_then(BotCommand::parse).is_some();
    let is_for_bot = is_command || card_replies::request_replied_to(tx, message)?.is_some();
    let Some(earlier) = earlier_version(tx, message)? else {
        // The original was not for the agent, so its edit is not either.
        return match message.edited_at {
            // Telegram also reports a reaction as an edit, without a date. Nobody expects a reply.
            None => Ok(()),
            Some(_) if is_for_bot => notes::tell(tx, message, notes::EDIT_DOES_NOTHING),
            Some(_) => notes::tell(tx, message, notes::EDIT_HAS_NO_ORIGINAL),
        };
    };

    let mut edited = for_agent::record(tx, message)?;
    // Telegram also reports changes that the bot cannot see, such as a live location's.
    let is_unchanged = match message.edited_at {
        Some(_) => says_the_same(&earlier, &edited),
        None => earlier.text == edited.text,
    };
    if is_unchanged {
        return Ok(());
    }
    if message.has_lost_words {
        return notes::tell(tx, message, notes::EDIT_IS_UNREADABLE);
    }
    // No edit makes a forward the sender's own words.
    if earlier.context.forwarded.is_some() && !message.is_forward() {
        return Ok(());
    }
    if is_for_bot {
        notes::tell(tx, message, notes::EDIT_IS_ONLY_TEXT)?;
    }

    // Telegram leaves out the message that was replied to once that is deleted.
    if edited.context.reply_to.is_none() {
        edited
            .context
            .reply_to
            .clone_from(&earlier.context.reply_to);
    }
    let at = message.edited_at.unwrap_or_else(Timestamp::now);
    let message_id = if earlier.read {
        add_correction(tx, earlier, edited, at)?
    } else {
        replace_unread(tx, earlier, edited, at)?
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
    earlier: TelegramMessage,
    mut edited: TelegramMessage,
    at: Timestamp,
) -> Result<String> {
    let id = edited.id.clone();
    let replaces = Some(ReplacedMessage {
        id: earlier.id.clone(),
        text: earlier.text.clone(),
    });
    edited.context.edit = Some(MessageEdit { at, replaces });
    set_replaced_by(tx, earlier, Some(&id))?;
    tx.insert_message(&tx.redactor.mask_record(edited))?;
    Ok(id)
}

/// The edit takes the place of the unread version in the queue. It has an id of its own, because a
/// program that polls without marking anything as read may skip the ids that it knows.
fn replace_unread(
    tx: &Tx,
    unread: TelegramMessage,
    mut edited: TelegramMessage,
    at: Timestamp,
) -> Result<String> {
    let id = edited.id.clone();
    let replaces = unread.context.edit.clone().and_then(|edit| edit.replaces);
    if let Some(replaced) = &replaces
        && let Some(read) = tx.telegram_message(&replaced.id)?
    {
        if says_the_same(&read, &edited) {
            return undo_correction(tx, read, unread, edited, at);
        }
        set_replaced_by(tx, read, Some(&id))?;
    }
    edited.context.edit = Some(MessageEdit { at, replaces });
    tx.replace_message(&unread.id, &tx.redactor.mask_record(edited))?;
    Ok(id)
}

/// The message is back to what the agent has read, so only a poll that saw the correction has
/// anything to learn.
fn undo_correction(
    tx: &Tx,
    read: TelegramMessage,
    correction: TelegramMessage,
    edited: TelegramMessage,
    at: Timestamp,
) -> Result<String> {
    if tx.was_previewed(&correction.id)? {
        return add_correction(tx, correction, edited, at);
    }
    let id = read.id.clone();
    tx.delete_message(&correction.id)?;
    set_replaced_by(tx, read, None)?;
    Ok(id)
}

fn set_replaced_by(tx: &Tx, mut message: TelegramMessage, newer: Option<&str>) -> Result<()> {
    message.context.replaced_by = newer.map(str::to_owned);
    let message = tx.redactor.mask_record(message);
    tx.replace_message(&message.id, &message)
}
