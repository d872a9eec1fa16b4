//! Handles a message to the bot: it is a command, text for the agent, or something to ignore.

use anyhow::Result;

use super::commands::{BotCommand, CommandSender};
use super::update::ChatMessage;
use super::{for_agent, notes};
use crate::base::config::Config;
use crate::base::model::Actor;
use crate::base::model::telegram_context::MessageContext;
use crate::domain::context::Context;
use crate::domain::telegram::pairing;
use crate::store::Tx;
use crate::store::audit::AuditEvent;

/// What the bot still has to do after a message is stored.
#[derive(Debug, PartialEq)]
pub enum FollowUp {
    /// An approver has sent `/pending`, and so expects cards even outside the active hours.
    SendCards,
    Nothing,
}

/// Runs a command, stores a text for the agent, or ignores the message.
pub fn receive(
    context: &Context,
    tx: &Tx,
    config: &Config,
    message: &ChatMessage,
) -> Result<FollowUp> {
    if !is_in_allowed_chat(message, config) {
        return Ok(FollowUp::Nothing);
    }
    let chat = message.chat;
    let names = message.names.clone();
    let command = message.own_words().and_then(BotCommand::parse);

    let Some(mut user) = tx.telegram_user(message.sender)? else {
        // All that a stranger can do is ask to be paired.
        if command == Some(BotCommand::Start) {
            pairing::request(tx, config, message.sender, chat.id, names)?;
        }
        return Ok(FollowUp::Nothing);
    };
    user.names = names;
    if chat.is_private {
        // A private message shows that they no longer block the bot.
        user.blocked = false;
    }

    let mut follow_up = FollowUp::Nothing;
    if let Some(command) = command {
        let sender = CommandSender {
            user: &user,
            chat: chat.id,
            can_decide: user.approver && chat.is_private,
        };
        command.run(context, tx, config, &sender)?;
        if command == BotCommand::Pending && sender.can_decide {
            follow_up = FollowUp::SendCards;
        }
    } else {
        store_message(tx, message)?;
        user.message_count += 1;
    }
    tx.save_telegram_user(&tx.redactor.mask_record(user))?;
    Ok(follow_up)
}

pub fn is_in_allowed_chat(message: &ChatMessage, config: &Config) -> bool {
    message.chat.is_private || config.telegram.allow_groups
}

fn store_message(tx: &Tx, message: &ChatMessage) -> Result<()> {
    let stored = for_agent::record(tx, message)?;
    if let Some(note) = note_for(tx, message, &stored.context)? {
        notes::tell(tx, message, note)?;
    }
    let event = AuditEvent::TelegramReceived {
        user_id: message.sender,
        message_id: stored.id.clone(),
    };
    tx.insert_message(&tx.redactor.mask_record(stored))?;
    tx.record(&Actor::telegram(message.sender), event)?;
    Ok(())
}

/// What the sender is told if they may have meant the message to do more than reach the agent.
fn note_for(
    tx: &Tx,
    message: &ChatMessage,
    stored: &MessageContext,
) -> Result<Option<&'static str>> {
    let replied_to = stored.reply_to.iter().map(|reply| &reply.message);
    let mut outside = replied_to.chain(&stored.forwarded);
    let note = if outside.any(|outside| outside.withheld) {
        Some(notes::QUOTE_WITHHELD)
    } else if !message.is_forward() {
        None
    } else if BotCommand::parse(&message.body().text).is_some() {
        Some(notes::FORWARD_IS_NO_COMMAND)
    } else if tx.awaits_written_reply(message.chat.id)? {
        Some(notes::FORWARD_IS_NO_ANSWER)
    } else {
        None
    };
    Ok(note)
}
