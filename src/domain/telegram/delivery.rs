//! What has become of a message in the outbox.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use serde::Serialize;
use serde_json::Value;

use super::BotHealth;
use crate::base::model::telegram::DeliveryStatus;
use crate::domain::context::Context;

/// How long a sender waits for its message to leave before it is told that the message is queued.
const SEND_WAIT: Duration = Duration::from_secs(8);

/// What has become of a letter. These names are a public contract.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    success: bool,
    pub status: DeliveryStatus,
    pub outbox_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    message_id: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// It is queued and nothing stands in its way, so it is worth a short wait.
    #[serde(skip)]
    pub is_imminent: bool,
}

impl Delivery {
    /// None if there is no such letter, or no longer.
    pub fn of(context: &Context, letter: &str) -> Result<Option<Self>> {
        let parts = context.store.outbox_parts(letter)?;
        let first_that = |passage| parts.iter().find(|part| part.status == passage);
        let Some(telling) = first_that(DeliveryStatus::Failed)
            .or(first_that(DeliveryStatus::Queued))
            .or(parts.first())
        else {
            return Ok(None);
        };
        let (status, bot) = (telling.status, context.store.bot_state()?);
        let health = BotHealth::of(context, &context.config()?, &bot)?;
        let obstacle = match health {
            BotHealth::Ok
            | BotHealth::BlockedBy(_)
            | BotHealth::Starting
            | BotHealth::CannotSend => bot.send_error,
            _ => Some(health.explained()),
        };
        let arrived = parts
            .iter()
            .filter(|part| part.status == DeliveryStatus::Sent)
            .count();
        let failure = if arrived == 0 {
            "the message was not sent".to_owned()
        } else {
            format!("only {arrived} of {} parts were sent", parts.len())
        };
        let why = obstacle
            .as_ref()
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        Ok(Some(Self {
            success: status == DeliveryStatus::Sent,
            status,
            outbox_id: letter.to_owned(),
            message_id: parts.first().and_then(|part| part.message_id),
            error: telling
                .error
                .as_ref()
                .filter(|_| status == DeliveryStatus::Failed)
                .map(|why| format!("{failure}: {why}")),
            message: (status == DeliveryStatus::Queued).then(|| {
                format!(
                    "Queued, not sent yet{why}. It goes out by itself, so do not send it again."
                )
            }),
            is_imminent: status == DeliveryStatus::Queued && obstacle.is_none(),
        }))
    }
}

/// A message that a tool has put in the outbox. The caller waits for it after the tool's
/// transaction has ended, since the bot cannot see the message before then.
pub struct QueuedSend {
    outbox_id: String,
    deadline: Instant,
}

impl QueuedSend {
    /// Returns `None` unless `output` is the result of a tool that queued a message.
    pub fn of(output: &Value) -> Option<Self> {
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
        let is_settled = !delivery.is_imminent || Instant::now() >= self.deadline;
        Ok(is_settled.then_some(delivery))
    }
}
