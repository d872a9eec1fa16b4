//! Tells a sender what has become of its message in the outbox.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use serde::Serialize;
use serde_json::Value;

use super::BotHealth;
use crate::base::model::telegram::{DeliveryStatus, OutboxPart};
use crate::domain::context::Context;

/// How long a sender waits for its message to leave before it is told that the message is queued.
const SEND_WAIT: Duration = Duration::from_secs(8);

/// The result of `telegram_send`. The JSON field names are released and must not change.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    success: bool,
    pub status: DeliveryStatus,
    pub outbox_id: String,
    /// Telegram's id for the first part.
    #[serde(skip_serializing_if = "Option::is_none")]
    message_id: Option<i32>,
    /// Why the message failed, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Advice for the sender, while the message is queued.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The message is queued and the bot is working, so it is worth a short wait.
    #[serde(skip)]
    is_about_to_be_sent: bool,
}

impl Delivery {
    /// Returns `None` if the outbox has no such message, or no longer has it.
    pub fn of(context: &Context, outbox_id: &str) -> Result<Option<Self>> {
        let parts = context.store.outbox_parts(outbox_id)?;
        let Some(first_part) = parts.first() else {
            return Ok(None);
        };
        // A long message has several parts, and takes the status of the one that has done worst.
        let first_with = |status| parts.iter().find(|part| part.status == status);
        let worst_part = first_with(DeliveryStatus::Failed)
            .or(first_with(DeliveryStatus::Queued))
            .unwrap_or(first_part);
        let delay_reason = delay_reason(context)?;

        let status = worst_part.status;
        let is_queued = status == DeliveryStatus::Queued;
        let error = match (status, &worst_part.error) {
            (DeliveryStatus::Failed, Some(error)) => Some(failure_message(&parts, error)),
            _ => None,
        };
        Ok(Some(Self {
            success: status == DeliveryStatus::Sent,
            status,
            outbox_id: outbox_id.to_owned(),
            message_id: first_part.message_id,
            error,
            message: is_queued.then(|| queued_message(delay_reason.as_deref())),
            is_about_to_be_sent: is_queued && delay_reason.is_none(),
        }))
    }
}

/// Says why the bot cannot send just now, if it cannot.
fn delay_reason(context: &Context) -> Result<Option<String>> {
    let bot = context.store.bot_state()?;
    let health = BotHealth::of(context, &context.config()?, &bot)?;
    if health.is_polling() || health == BotHealth::Starting {
        Ok(bot.send_error)
    } else {
        Ok(Some(health.explanation()))
    }
}

fn failure_message(parts: &[OutboxPart], error: &str) -> String {
    let is_sent = |part: &&OutboxPart| part.status == DeliveryStatus::Sent;
    match parts.iter().filter(is_sent).count() {
        0 => format!("the message was not sent: {error}"),
        sent => format!("only {sent} of {} parts were sent: {error}", parts.len()),
    }
}

fn queued_message(delay_reason: Option<&str>) -> String {
    let reason = delay_reason.map_or(String::new(), |reason| format!(": {reason}"));
    format!("Queued, not sent yet{reason}. The bot will send it, so do not send it again.")
}

/// A message that a tool has put in the outbox. The caller waits for it after the tool's
/// transaction has ended, since the bot cannot see the message before then.
pub struct QueuedSend {
    outbox_id: String,
    deadline: Instant,
}

impl QueuedSend {
    /// Returns `None` unless `output` is the result of a tool that queued a message.
    pub fn from_tool_output(output: &Value) -> Option<Self> {
        Some(Self {
            outbox_id: output.get("outboxId")?.as_str()?.to_owned(),
            deadline: Instant::now() + SEND_WAIT,
        })
    }

    pub fn delivery(&self, context: &Context) -> Result<Option<Delivery>> {
        Delivery::of(context, &self.outbox_id)
    }

    /// Returns the delivery once there is no point in waiting any longer.
    pub fn settled(&self, context: &Context) -> Result<Option<Delivery>> {
        let delivery = self
            .delivery(context)?
            .context("the message is no longer in the outbox")?;
        let is_settled = !delivery.is_about_to_be_sent || Instant::now() >= self.deadline;
        Ok(is_settled.then_some(delivery))
    }
}
