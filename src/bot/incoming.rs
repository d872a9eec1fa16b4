//! Handles a message to the bot: it is a command, text for the agent, or something to ignore.

use anyhow::Result;
use teloxide::types::{MediaKind, Message, MessageKind, User};

use super::commands::{BotCommand, CommandSender};
use crate::base::config::Config;
use crate::base::model::telegram::{ProfileNames, TelegramMessage, TelegramUser};
use crate::base::model::{Actor, Timestamp, new_id};
use crate::base::text::one_line;
use crate::base::text::redact::Redactor;
use crate::domain::context::Context;
use crate::domain::telegram::pairing;
use crate::store::Tx;
use crate::store::audit::AuditEvent;

const MAX_NAME_CHARS: usize = 64;

/// What the bot still has to do after a message is stored.
#[derive(Debug, PartialEq)]
pub enum FollowUp {
    /// An approver has sent `/pending`, and so expects cards even outside the active hours.
    SendCards,
    Nothing,
}

pub fn profile_names(user: &User, redactor: &Redactor) -> ProfileNames {
    let clean = |name: &str| one_line(&redactor.mask(name), MAX_NAME_CHARS);
    ProfileNames {
        username: user.username.as_deref().map(clean),
        first_name: Some(clean(&user.first_name)),
    }
}

/// Runs a command, stores a text for the agent, or ignores the message.
pub fn receive(context: &Context, tx: &Tx, config: &Config, message: &Message) -> Result<FollowUp> {
    let Some(profile) = human_sender(message, config) else {
        return Ok(FollowUp::Nothing);
    };
    let user_id = profile.id.0 as i64;
    let chat = message.chat.id.0;
    let names = profile_names(profile, &tx.redactor);
    let command = message.text().and_then(BotCommand::parse);

    let Some(mut user) = tx.telegram_user(user_id)? else {
        // All that a stranger can do is ask to be paired.
        if command == Some(BotCommand::Start) {
            pairing::request(tx, config, user_id, chat, names)?;
        }
        return Ok(FollowUp::Nothing);
    };
    user.names = names;
    if message.chat.is_private() {
        // A private message shows that they no longer block the bot.
        user.blocked = false;
    }

    let mut follow_up = FollowUp::Nothing;
    if let Some(command) = command {
        let sender = CommandSender {
            user: &user,
            chat,
            can_decide: user.approver && message.chat.is_private(),
        };
        command.run(context, tx, config, &sender)?;
        if command == BotCommand::Pending && sender.can_decide {
            follow_up = FollowUp::SendCards;
        }
    } else if let Some(text) = text_for_agent(message) {
        store_message(tx, &user, message, text)?;
        user.message_count += 1;
    }
    tx.save_telegram_user(&tx.redactor.mask_record(user))?;
    Ok(follow_up)
}

/// Returns the person who wrote the message, unless the bot is to ignore it.
fn human_sender<'a>(message: &'a Message, config: &Config) -> Option<&'a User> {
    let is_allowed_chat = message.chat.is_private() || config.telegram.allow_groups;
    // A post in the name of a group or channel has no sender who could be paired.
    if !is_allowed_chat || message.sender_chat.is_some() {
        return None;
    }
    message.from.as_ref().filter(|user| !user.is_bot)
}

fn store_message(tx: &Tx, sender: &TelegramUser, message: &Message, text: String) -> Result<()> {
    let stored = TelegramMessage {
        id: new_id(),
        user_id: sender.id,
        names: sender.names.clone(),
        text,
        timestamp: Timestamp::now(),
        read: false,
        telegram_message_id: message.id.0,
        chat_id: message.chat.id.0,
    };
    let event = AuditEvent::TelegramReceived {
        user_id: sender.id,
        message_id: stored.id.clone(),
    };
    tx.insert_message(&tx.redactor.mask_record(stored))?;
    tx.record(&Actor::telegram(sender.id), event)?;
    Ok(())
}

/// Returns the text, or the kind of media and its caption. A service message, such as the notice
/// that someone has joined, has neither.
fn text_for_agent(message: &Message) -> Option<String> {
    let media = match &message.kind {
        MessageKind::Common(common) => match &common.media_kind {
            MediaKind::Text(text) => return Some(text.text.clone()),
            MediaKind::Migration(_) => return None,
            MediaKind::Animation(_) => "animation",
            MediaKind::Audio(_) => "audio",
            MediaKind::Contact(_) => "contact",
            MediaKind::Document(_) => "document",
            MediaKind::Venue(_) | MediaKind::Location(_) => "location",
            MediaKind::Photo(_) => "photo",
            MediaKind::Poll(_) => "poll",
            MediaKind::Sticker(_) => "sticker",
            MediaKind::Video(_) | MediaKind::VideoNote(_) => "video",
            MediaKind::Voice(_) => "voice message",
            _ => "other media",
        },
        MessageKind::Dice(_) => "dice",
        MessageKind::Empty {} => "other media",
        _ => return None,
    };
    let text = format!("[{media}] {}", message.caption().unwrap_or_default());
    Some(text.trim_end().to_owned())
}
