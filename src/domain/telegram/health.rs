//! Whether the bot works. It is healthy only if its last poll succeeded, and lately.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::{Token, cards, pairing};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::telegram::{BotProblem, BotState, DeliveryStatus};
use crate::domain::context::Context;

/// A healthy bot writes down a poll well within this time after the poll's own time-out.
const SILENCE_ALLOWED: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum BotHealth {
    #[default]
    Off,
    NoToken,
    NotRunning,
    Starting,
    Ok,
    /// Polling works, but someone refuses its messages.
    BlockedBy(i64),
    /// Polling works, but what it sends has to wait.
    CannotSend,
    Troubled(BotProblem),
}

impl BotHealth {
    pub fn of(context: &Context, config: &Config, bot: &BotState) -> Result<Self> {
        if !config.telegram.enabled {
            return Ok(Self::Off);
        }
        let Some(token) = Token::load(&context.home)? else {
            return Ok(Self::NoToken);
        };
        let is_recent = |at: Timestamp| {
            Timestamp::now().since(at) <= config.telegram.poll_timeout.0 + SILENCE_ALLOWED
        };
        Ok(match (bot.problem, bot.polled_at) {
            _ if !context.home.runs_background_task() => Self::NotRunning,
            _ if bot.bot_id != token.bot_id => Self::Starting,
            (Some(trouble), _) => Self::Troubled(trouble),
            (None, None) => Self::Starting,
            (None, Some(at)) if !is_recent(at) => Self::Troubled(BotProblem::Stalled),
            _ if bot.send_error.is_some() => Self::CannotSend,
            (None, Some(_)) => context
                .store
                .telegram_users()?
                .iter()
                .find(|person| person.blocked)
                .map_or(Self::Ok, |person| Self::BlockedBy(person.id)),
        })
    }

    pub fn is_polling(self) -> bool {
        matches!(self, Self::Ok | Self::BlockedBy(_) | Self::CannotSend)
    }

    /// For the status bar.
    pub fn words(self) -> &'static str {
        self.wording().0
    }

    /// The cause and the next step.
    pub fn explained(self) -> String {
        let who = if let Self::BlockedBy(user) = self {
            format!("user {user} ")
        } else {
            String::new()
        };
        who + self.wording().1
    }

    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Off => (
                "off",
                "the bot is off; the owner can run `mudpuppy telegram start`",
            ),
            Self::NoToken => (
                "no token",
                "there is no valid bot token; the owner can run `mudpuppy telegram set-token`",
            ),
            Self::NotRunning => (
                "not running",
                "nothing runs the bot; open `mudpuppy tui`, or run `mudpuppy telegram start`",
            ),
            Self::Starting => (
                "starting",
                "the bot is starting, and no poll has finished yet",
            ),
            Self::CannotSend => (
                "cannot send",
                "polling works, but sending fails for now; the bot keeps trying",
            ),
            Self::Ok => ("ok", "the last poll succeeded"),
            Self::BlockedBy(_) => (
                "blocked",
                "has blocked the bot (403); it is tried again when they write, and now and then",
            ),
            Self::Troubled(BotProblem::TokenRefused) => (
                "token refused",
                "Telegram refuses the token (401); run `mudpuppy telegram set-token` with a new one",
            ),
            Self::Troubled(BotProblem::OtherPoller) => (
                "conflict",
                "another program polls with this token (409); stop it, or make a bot for each",
            ),
            Self::Troubled(BotProblem::Webhook) => (
                "webhook set",
                "this bot has a webhook; if nothing needs it, run `mudpuppy telegram restart --drop-webhook`",
            ),
            Self::Troubled(BotProblem::ServerError) => (
                "server error",
                "Telegram answers with errors (5xx); the bot keeps trying",
            ),
            Self::Troubled(BotProblem::Stalled) => (
                "stalled",
                "a poll got no answer in time; the bot keeps trying",
            ),
            Self::Troubled(BotProblem::Offline) => (
                "offline",
                "Telegram cannot be reached; the bot keeps trying. Check the network and telegram.apiUrl",
            ),
            Self::Troubled(BotProblem::RateLimited) => (
                "rate limited",
                "Telegram has asked the bot to wait (429), and it does",
            ),
        }
    }
}

/// As `telegram_status` and `telegram status` give it. These names are a public contract.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TelegramReport {
    #[serde(skip)]
    pub health: BotHealth,
    enabled: bool,
    running: bool,
    reachable: bool,
    state: &'static str,
    pub bot_username: Option<String>,
    bot_name: Option<String>,
    started_at: Option<Timestamp>,
    pid: Option<u32>,
    pub last_poll_at: Option<Timestamp>,
    pub paired_users: usize,
    pub approvers: usize,
    pub pending_requests: usize,
    pub unread_messages: u32,
    pub queued_messages: usize,
    pub undelivered_cards: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

impl TelegramReport {
    pub fn of(context: &Context, config: &Config) -> Result<Self> {
        let (store, bot) = (&context.store, context.store.bot_state()?);
        let (health, people) = (
            BotHealth::of(context, config, &bot)?,
            store.telegram_users()?,
        );
        let running = !matches!(
            health,
            BotHealth::Off | BotHealth::NoToken | BotHealth::NotRunning
        );
        let last_error = bot
            .detail
            .or(bot.send_error)
            .filter(|_| running)
            .map(|detail| format!("{}: {detail}", health.words()));
        Ok(Self {
            health,
            enabled: config.telegram.enabled,
            running,
            reachable: health.is_polling(),
            state: health.words(),
            bot_username: bot.names.username,
            bot_name: bot.names.first_name,
            started_at: bot.started_at.filter(|_| running),
            pid: running.then_some(bot.pid),
            last_poll_at: bot.polled_at,
            paired_users: people.len(),
            approvers: people.iter().filter(|person| person.approver).count(),
            pending_requests: pairing::waiting(store)?.len(),
            unread_messages: store.unread_messages()?,
            queued_messages: store
                .unsent_parts()?
                .iter()
                .filter(|part| part.status == DeliveryStatus::Queued)
                .count(),
            undelivered_cards: cards::undelivered(store)?.len(),
            last_error,
            error: (!health.is_polling()).then(|| format!("bot: {}", health.words())),
            hint: (health != BotHealth::Ok).then(|| health.explained()),
        })
    }
}
