//! The job that runs the Telegram bot while it is enabled and has a token.

use std::time::Duration;

use anyhow::Result;

use super::supervisor::Job;
use crate::base::config::Config;
use crate::base::os::stop::StopSignal;
use crate::bot::BotConnection;
use crate::domain::context::Context;
use crate::domain::telegram::BotToken;

/// How often to look at the settings and the token while the bot is off.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct BotJob {
    connection: Option<BotConnection>,
}

impl Job for BotJob {
    const NAME: &str = "telegram";

    fn step(&mut self, context: &Context, config: &Config, stop: &StopSignal) -> Result<Duration> {
        let token = if config.telegram.enabled {
            BotToken::load(&context.home)?
        } else {
            None
        };
        let mut connection = match (self.connection.take(), token) {
            (None, None) => return Ok(CHECK_INTERVAL),
            (None, Some(token)) => BotConnection::start(context, config, token)?,
            (Some(running), Some(token)) if running.is_current(context, config, &token)? => running,
            // If the bot is still enabled, the next step starts it with the new settings.
            (Some(outdated), _) => {
                outdated.shut_down(context)?;
                return Ok(Duration::ZERO);
            }
        };
        connection.step(context, config, stop)?;
        self.connection = Some(connection);
        // The connection does its own waiting.
        Ok(Duration::ZERO)
    }

    fn finish(self, context: &Context) -> Result<()> {
        match self.connection {
            Some(connection) => connection.shut_down(context),
            None => Ok(()),
        }
    }
}
