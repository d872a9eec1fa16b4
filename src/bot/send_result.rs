//! Stores what became of a send. A job whose record does not change comes up again, which is how
//! it is retried.

use anyhow::Result;

use super::api_failure::{ApiFailure, ApiResult};
use super::questions;
use super::send_job::SendJob;
use crate::base::model::telegram::{
    CardSubject, DeliveryStatus, MessagePurpose, OutboxPart, SentCard, TelegramUser,
};
use crate::base::model::{Actor, Timestamp};
use crate::domain::telegram::cards::DueCard;
use crate::store::Tx;
use crate::store::audit::{Attempt, AuditEvent};

/// `result` holds the message's id if the send succeeded.
pub fn record(
    tx: &Tx,
    job: SendJob,
    result: ApiResult<i32>,
    shown_text: Option<String>,
) -> Result<()> {
    if let Err(failure) = &result {
        tracing::warn!(chat = job.chat(), "sending failed: {failure}");
    }
    update_send_error(tx, &result)?;
    update_blocked_flag(tx, job.chat(), &result)?;
    if let (SendJob::Card(card) | SendJob::CardFile { card, .. }, Ok(message_id)) = (&job, &result)
        && let CardSubject::Request(id) = &card.subject
        && questions::takes_replies(tx, id)
    {
        tx.add_reply_target(card.chat, *message_id, id)?;
    }
    if let (SendJob::Message(part), Some(text)) = (&job, shown_text) {
        tx.save_shown_text(part.position, &tx.redactor.mask(&text))?;
    }

    match (job, result) {
        (_, Err(ApiFailure::RetryAfter(wait))) => {
            tx.update_bot_state(|bot| bot.quiet_until = Timestamp::now().plus(wait))
        }
        (SendJob::Message(part), result) => record_message(tx, part, result),
        (_, Err(ApiFailure::Temporary(..))) => Ok(()),
        // The card is still wanted, and is tried again when the block may be over.
        (SendJob::Card(_) | SendJob::CardFile { .. }, Err(ApiFailure::Blocked(_))) => Ok(()),
        // The card counts as sent only once its buttons have followed.
        (SendJob::CardFile { .. }, Ok(_)) => Ok(()),
        (SendJob::Card(card) | SendJob::CardFile { card, .. }, result) => {
            record_card(tx, card, result)
        }
        // A refused edit counts as done: the message is gone, or has this text already.
        (
            SendJob::ShowDraft {
                chat,
                request_id,
                version,
                ..
            },
            _,
        ) => tx.mark_draft_shown(chat, &request_id, version),
        (SendJob::CloseCard { card, is_running }, _) if is_running => {
            tx.save_sent_card(&SentCard {
                shows_running: true,
                ..card
            })
        }
        (SendJob::CloseCard { card, .. }, _) => {
            tx.delete_obsolete_drafts()?;
            tx.delete_sent_card(card.chat, &card.subject)
        }
    }
}

/// The bot's health shows a failure only if it will be retried.
fn update_send_error(tx: &Tx, result: &ApiResult<i32>) -> Result<()> {
    let send_error = match result {
        Err(failure @ (ApiFailure::Temporary(..) | ApiFailure::RetryAfter(_))) => {
            Some(failure.to_string())
        }
        _ => None,
    };
    tx.update_bot_state(|bot| bot.send_error = send_error)
}

fn update_blocked_flag(tx: &Tx, chat: i64, result: &ApiResult<i32>) -> Result<()> {
    let blocked = match result {
        Ok(_) => false,
        Err(ApiFailure::Blocked(_)) => true,
        Err(_) => return Ok(()),
    };
    // A private chat has the same id as its user.
    if let Some(user) = tx.telegram_user(chat)?
        && user.blocked != blocked
    {
        let user = TelegramUser { blocked, ..user };
        tx.save_telegram_user(&tx.redactor.mask_record(user))?;
    }
    Ok(())
}

fn record_message(tx: &Tx, mut part: OutboxPart, result: ApiResult<i32>) -> Result<()> {
    match result {
        Ok(message_id) => {
            part.status = DeliveryStatus::Sent;
            part.message_id = Some(message_id);
            part.error = None;
            if let Some(MessagePurpose::AskForReason(request_id)) = &part.purpose {
                tx.add_reply_target(part.chat, message_id, request_id)?;
            }
            audit_delivery(tx, &part, Attempt::default())?;
        }
        // It stays queued, and goes out as plain text.
        Err(ApiFailure::BadMarkup) if part.options.markup.is_some() => part.options.markup = None,
        Err(ApiFailure::Temporary(_, detail)) => part.error = Some(detail),
        Err(failure) => return mark_failed(tx, part, &failure.to_string()),
    }
    tx.update_outbox_part(&tx.redactor.mask_record(part))
}

/// Gives up on a part, and on the later parts of its message, which make no sense without it.
pub fn mark_failed(tx: &Tx, part: OutboxPart, error: &str) -> Result<()> {
    audit_delivery(tx, &part, Attempt::failed(error))?;
    let mut abandoned = tx.outbox_parts(&part.outbox_id)?;
    abandoned.retain(|other| other.position > part.position);
    abandoned.push(part);
    for mut part in abandoned {
        part.status = DeliveryStatus::Failed;
        part.error = Some(error.to_owned());
        tx.update_outbox_part(&tx.redactor.mask_record(part))?;
    }
    Ok(())
}

fn audit_delivery(tx: &Tx, part: &OutboxPart, attempt: Attempt) -> Result<()> {
    let event = AuditEvent::TelegramDelivery {
        to: part.chat,
        outbox_id: part.outbox_id.clone(),
        message_id: part.message_id,
    };
    tx.record_attempt(&Actor::system(), event, attempt)?;
    Ok(())
}

/// A refused card is stored too, without a message id, so that it is not tried again and again.
fn record_card(tx: &Tx, card: DueCard, result: ApiResult<i32>) -> Result<()> {
    let event = AuditEvent::TelegramCard {
        to: card.chat,
        subject: card.subject.clone(),
    };
    let attempt = match &result {
        Ok(_) => Attempt::default(),
        Err(failure) => Attempt::failed(failure),
    };
    tx.record_attempt(&Actor::system(), event, attempt)?;
    tx.save_sent_card(&SentCard {
        chat: card.chat,
        subject: card.subject,
        revision: Some(card.revision),
        message_id: result.ok(),
        shows_running: false,
    })
}
