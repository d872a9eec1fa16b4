//! The bot's status, for the `telegram_status` tool, `mudpuppy telegram status` and the console.

use anyhow::Result;
use serde::Serialize;

use super::{BotHealth, cards, pairing};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::telegram::DeliveryStatus;
use crate::domain::context::Context;

/// The JSON field names are released and must not change.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TelegramReport {
    #[serde(skip)]
    pub health: BotHealth,
    enabled: bool,
    running: bool,
    /// The last poll succeeded.
    reachable: bool,
    state: &'static str,
    pub bot_username: Option<String>,
    bot_name: Option<String>,
    started_at: Option<Timestamp>,
    pid: Option<u32>,
    pub last_poll_at: Option<Timestamp>,
    pub paired_users: usize,
    pub approvers: usize,
    /// How many users are waiting to be paired.
    pub pending_requests: usize,
    pub unread_messages: u32,
    pub queued_messages: usize,
    pub undelivered_cards: usize,
    /// What Telegram or the network said about the poll or send that is failing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<String>,
    /// Set unless the bot is reachable.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// What to do next, unless all is well.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

impl TelegramReport {
    pub fn of(context: &Context, config: &Config) -> Result<Self> {
        let store = &context.store;
        let bot = store.bot_state()?;
        let health = BotHealth::of(context, config, &bot)?;
        let running = health.is_running();
        let state = health.label();
        let error_detail = bot.detail.or(bot.send_error).filter(|_| running);
        let users = store.telegram_users()?;
        let mut queued_parts = store.unsent_parts()?;
        queued_parts.retain(|part| part.status == DeliveryStatus::Queued);
        Ok(Self {
            health,
            enabled: config.telegram.enabled,
            running,
            reachable: health.is_polling(),
            state,
            bot_username: bot.names.username,
            bot_name: bot.names.first_name,
            started_at: bot.started_at.filter(|_| running),
            pid: running.then_some(bot.pid),
            last_poll_at: bot.polled_at,
            paired_users: users.len(),
            approvers: users.iter().filter(|user| user.approver).count(),
            pending_requests: pairing::pending_requests(store)?.len(),
            unread_messages: store.unread_messages()?,
            queued_messages: queued_parts.len(),
            undelivered_cards: cards::undelivered(store)?.len(),
            last_error: error_detail.map(|detail| format!("{state}: {detail}")),
            error: (!health.is_polling()).then(|| format!("bot: {state}")),
            hint: (health != BotHealth::Ok).then(|| health.explanation()),
        })
    }
}
