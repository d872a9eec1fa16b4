//! What a message to the bot leads to.

use anyhow::Result;
use teloxide::types::{self, MediaKind, MessageKind, User};

use crate::base::config::Config;
use crate::base::model::telegram::{ProfileNames, SentCard, TelegramMessage, TelegramUser};
use crate::base::model::{Actor, Timestamp, new_id};
use crate::base::text::redact::Redactor;
use crate::base::text::{escape, one_line, plural};
use crate::domain::context::Context;
use crate::domain::heartbeat::{self, Agenda};
use crate::domain::outbox;
use crate::domain::requests::queue;
use crate::domain::telegram::pairing;
use crate::owner::{self, Owner};
use crate::store::Tx;
use crate::store::audit::AuditEvent;

const HELP: &str = "What you write here reaches the agent when it next looks.\n/status: what is going on\n/help: this";
const HELP_FOR_APPROVERS: &str = "\n/pending: what is waiting, with fresh cards\n/halt: stop every agent\nOnly a button decides; a message never does.";
const LISTED: usize = 10;

pub fn names_of(user: &User, redactor: &Redactor) -> ProfileNames {
    let tame = |name: &str| one_line(&redactor.mask(name), 64);
    ProfileNames {
        username: user.username.as_deref().map(tame),
        first_name: Some(tame(&user.first_name)),
    }
}

/// Returns the chat that has asked for its cards, if one has.
pub fn receive(
    context: &Context,
    tx: &Tx,
    config: &Config,
    message: &types::Message,
) -> Result<Option<i64>> {
    let is_private = message.chat.is_private();
    // A post in the name of a chat has no sender who could be paired.
    let sender = message
        .from
        .as_ref()
        .filter(|user| !user.is_bot && message.sender_chat.is_none());
    let Some(user) = sender.filter(|_| is_private || config.telegram.allow_groups) else {
        return Ok(None);
    };
    let (id, chat, names) = (
        user.id.0 as i64,
        message.chat.id.0,
        names_of(user, &tx.redactor),
    );
    let command = message
        .text()
        // "/help me fix the build" is a message. A link to the bot can add a word to /start.
        .filter(|text| {
            text.starts_with("/start")
                || text.starts_with("/halt")
                || !text.trim().contains(char::is_whitespace)
        })
        .and_then(|text| {
            text.trim()
                .strip_prefix('/')?
                .split([' ', '@', '\n'])
                .next()
        })
        .map(str::to_lowercase);
    let Some(person) = tx.telegram_user(id)? else {
        return if command.as_deref() == Some("start") {
            pairing::knock(tx, config, id, chat, names).map(|()| None)
        } else {
            Ok(None)
        };
    };
    let mut person = TelegramUser {
        names,
        blocked: person.blocked && !is_private,
        ..person
    };
    let approves = person.approver && is_private;
    match (command.as_deref(), content(message)) {
        (Some("start" | "help"), _) => outbox::say(
            tx,
            chat,
            &format!(
                "You are paired. {HELP}{}",
                if approves { HELP_FOR_APPROVERS } else { "" }
            ),
        )?,
        (Some("status"), _) if approves => outbox::say(tx, chat, &status(context, config)?)?,
        (Some("status"), _) => outbox::say(
            tx,
            chat,
            &format!(
                "You are paired, and have sent {}.",
                plural(person.message_count as usize, "message")
            ),
        )?,
        (Some("halt"), _) if approves => {
            let reason = message
                .text()
                .and_then(|text| text.split_once(' '))
                .map(|(_, reason)| reason);
            owner::halt(context, Owner::approver(tx, id)?, reason)?;
            outbox::say(
                tx,
                chat,
                "Halted: no gated call, acting tool or beat runs. Only `mudpuppy resume` or the console lifts that.",
            )?;
        }
        (Some("halt"), _) => {
            outbox::say(tx, chat, "Only an approver can halt, in a private chat.")?
        }
        (Some("pending"), _) if approves => pending(tx, chat)?,
        (Some("pending"), _) => outbox::say(
            tx,
            chat,
            "Only approvers see what is waiting, in a private chat.",
        )?,
        (_, Some(text)) => {
            let (names, timestamp, telegram_message_id) =
                (person.names.clone(), Timestamp::now(), message.id.0);
            let stored = TelegramMessage {
                id: new_id(),
                user_id: id,
                names,
                text,
                timestamp,
                read: false,
                telegram_message_id,
                chat_id: chat,
            };
            tx.insert_message(&tx.redactor.mask_record(stored.clone()))?;
            let event = AuditEvent::TelegramReceived {
                user_id: id,
                message_id: stored.id.clone(),
            };
            tx.record(&Actor::telegram(id), event)?;
            person.message_count += 1;
        }
        (_, None) => {}
    }
    tx.put_telegram_user(&tx.redactor.mask_record(person))?;
    Ok((approves && command.as_deref() == Some("pending")).then_some(chat))
}

/// None for what nobody wrote, such as a notice that someone has joined.
fn content(message: &types::Message) -> Option<String> {
    let kind = match &message.kind {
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
    Some(
        format!("[{kind}] {}", message.caption().unwrap_or_default())
            .trim_end()
            .to_owned(),
    )
}

fn status(context: &Context, config: &Config) -> Result<String> {
    let store = &context.store;
    let limits: String = crate::domain::review::limits_in_force(context, config)?
        .iter()
        .map(|line| format!("{line}.\n"))
        .collect();
    Ok(format!(
        "{limits}{} waiting, {} held in memory, {} unread by the agent.\nThe heartbeat is {}.",
        plural(queue::waiting(store)?.len(), "request"),
        store.held_count()?,
        plural(store.unread_messages()? as usize, "message"),
        heartbeat::HeartbeatReport::of(&Agenda::load(context, config)?, true).message
    ))
}

/// Old cards may be far up the chat, so the first few are sent again.
fn pending(tx: &Tx, chat: i64) -> Result<()> {
    queue::expire_overdue(tx)?;
    let (waiting, held) = (queue::waiting(tx)?, tx.held_count()?);
    let line = |request: &crate::base::model::Request| {
        format!(
            "\n{} {}: {}",
            request.short_id(),
            request.kind().label(),
            escape::line(&request.summary)
        )
    };
    let list: String = waiting.iter().take(LISTED).map(line).collect();
    let text = format!(
        "{} waiting, {held} held in memory.{list}",
        plural(waiting.len(), "request")
    );
    outbox::say(
        tx,
        chat,
        if waiting.is_empty() && held == 0 {
            "Nothing is waiting."
        } else {
            &text
        },
    )?;
    let cards = tx
        .sent_cards()?
        .into_iter()
        .filter(|card| card.chat == chat)
        .take(LISTED);
    cards.into_iter().try_for_each(|card| {
        tx.put_card(&SentCard {
            revision: None,
            ..card
        })
    })
}
