//! Whether the bot works, and what to do if it does not. It counts as healthy only if its last poll
//! succeeded and was recent.

use std::time::Duration;

use anyhow::Result;

use super::BotToken;
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::telegram::{BotProblem, BotState};
use crate::domain::context::Context;

/// A bot that has stored no poll for this much longer than a poll can last has stalled.
const STALL_MARGIN: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum BotHealth {
    #[default]
    Off,
    NoToken,
    /// No process runs the background task.
    NotRunning,
    Starting,
    Ok,
    /// Polling works, but this user has blocked the bot.
    BlockedBy(i64),
    /// Polling works, but the last send failed and will be retried.
    CannotSend,
    /// Polling does not work.
    CannotPoll(BotProblem),
}

impl BotHealth {
    pub fn of(context: &Context, config: &Config, bot: &BotState) -> Result<Self> {
        if !config.telegram.enabled {
            return Ok(Self::Off);
        }
        let Some(token) = BotToken::load(&context.home)? else {
            return Ok(Self::NoToken);
        };
        if !context.home.runs_background_task() {
            return Ok(Self::NotRunning);
        }
        // The stored state is still that of the bot which had the previous token.
        if bot.bot_id != token.bot_id {
            return Ok(Self::Starting);
        }
        if let Some(problem) = bot.problem {
            return Ok(Self::CannotPoll(problem));
        }
        let Some(polled_at) = bot.polled_at else {
            return Ok(Self::Starting);
        };
        if Timestamp::now().since(polled_at) > config.telegram.poll_timeout.0 + STALL_MARGIN {
            return Ok(Self::CannotPoll(BotProblem::Stalled));
        }
        if bot.send_error.is_some() {
            return Ok(Self::CannotSend);
        }
        let users = context.store.telegram_users()?;
        let blocker = users.iter().find(|user| user.blocked);
        Ok(blocker.map_or(Self::Ok, |user| Self::BlockedBy(user.id)))
    }

    /// Whether some process is running the bot, however well.
    pub fn is_running(self) -> bool {
        !matches!(self, Self::Off | Self::NoToken | Self::NotRunning)
    }

    pub fn is_polling(self) -> bool {
        matches!(self, Self::Ok | Self::BlockedBy(_) | Self::CannotSend)
    }

    /// A word or two for the status bar. It is also the `state` in JSON, so it must not change.
    pub fn label(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::NoToken => "no token",
            Self::NotRunning => "not running",
            Self::Starting => "starting",
            Self::Ok => "ok",
            Self::BlockedBy(_) => "blocked",
            Self::CannotSend => "cannot send",
            Self::CannotPoll(BotProblem::TokenRefused) => "token refused",
            Self::CannotPoll(BotProblem::OtherPoller) => "conflict",
            Self::CannotPoll(BotProblem::Webhook) => "webhook set",
            Self::CannotPoll(BotProblem::ServerError) => "server error",
            Self::CannotPoll(BotProblem::Stalled) => "stalled",
            Self::CannotPoll(BotProblem::Offline) => "offline",
            Self::CannotPoll(BotProblem::RateLimited) => "rate limited",
        }
    }

    /// The cause and the next step.
    pub fn explanation(self) -> String {
        let explanation = match self {
            Self::Off => "the bot is off; the owner can run `mudpuppy telegram start`",
            Self::NoToken => {
                "there is no valid bot token; the owner can run `mudpuppy telegram set-token`"
            }
            Self::NotRunning => {
                "the bot is not running; open `mudpuppy tui`, or run `mudpuppy telegram start`"
            }
            Self::Starting => "the bot is starting, and no poll has finished yet",
            Self::Ok => "the last poll succeeded",
            Self::BlockedBy(user) => &format!(
                "user {user} has blocked the bot (403); \
                 the bot tries again when they write to it, and every few minutes"
            ),
            Self::CannotSend => "polling works, but sending fails; the bot keeps trying",
            Self::CannotPoll(problem) => explain_problem(problem),
        };
        explanation.to_owned()
    }
}

fn explain_problem(problem: BotProblem) -> &'static str {
    match problem {
        BotProblem::TokenRefused => {
            "Telegram refuses the token (401); run `mudpuppy telegram set-token` with a new one"
        }
        BotProblem::OtherPoller => {
            "another program polls with this token (409); stop it, or give each its own bot"
        }
        BotProblem::Webhook => {
            "this bot has a webhook; \
             if nothing needs it, run `mudpuppy telegram restart --drop-webhook`"
        }
        BotProblem::ServerError => "Telegram answers with errors (5xx); the bot keeps trying",
        BotProblem::Stalled => "a poll got no answer in time; the bot keeps trying",
        BotProblem::Offline => {
            "Telegram cannot be reached; the bot keeps trying. \
             Check the network and telegram.apiUrl"
        }
        BotProblem::RateLimited => {
            "Telegram has asked the bot to wait (429); it continues when the wait is over"
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::os::disk;
    use crate::domain::testing::scratch_context;

    #[test]
    fn the_bot_is_ok_only_after_a_recent_successful_poll() {
        let (_folder, context) = scratch_context();
        let token = BotToken::parse("7:for-a-test").unwrap();
        token.store(&context.home).unwrap();
        let _lock = disk::try_lock(&context.home.background_lock()).unwrap();
        let mut config = Config::default();
        config.telegram.enabled = true;

        type Change = fn(&mut BotState);
        let cases: [(Change, &str); 8] = [
            (|_| {}, "ok"),
            (|bot| bot.bot_id = 8, "starting"),
            (|bot| bot.polled_at = None, "starting"),
            (|bot| bot.polled_at = Some(Timestamp(0)), "stalled"),
            (|bot| bot.send_error = Some(String::new()), "cannot send"),
            (|bot| bot.problem = Some(BotProblem::Stalled), "stalled"),
            (
                |bot| bot.problem = Some(BotProblem::ServerError),
                "server error",
            ),
            (
                |bot| bot.problem = Some(BotProblem::TokenRefused),
                "token refused",
            ),
        ];
        for (change, label) in cases {
            let mut bot = BotState {
                bot_id: token.bot_id,
                polled_at: Some(Timestamp::now()),
                ..BotState::default()
            };
            change(&mut bot);
            let health = BotHealth::of(&context, &config, &bot).unwrap();
            assert_eq!(health.label(), label, "{bot:?}");
        }
    }
}
