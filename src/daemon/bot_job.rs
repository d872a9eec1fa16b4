//! Runs the bot while it is on and has a token, and starts it afresh when either changes.

use std::time::Duration;

use anyhow::Result;

use super::supervisor::Job;
use crate::base::config::Config;
use crate::base::os::stop::StopSignal;
use crate::bot::BotConnection;
use crate::domain::context::Context;
use crate::domain::telegram::Token;

const LOOK_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Bot(Option<BotConnection>);

impl Job for Bot {
    const NAME: &str = "telegram";

    fn step(&mut self, context: &Context, config: &Config, stop: &StopSignal) -> Result<Duration> {
        let token = if config.telegram.enabled {
            Token::load(&context.home)?
        } else {
            None
        };
        let mut session = match (self.0.take(), token) {
            (None, None) => return Ok(LOOK_EVERY),
            (None, Some(token)) => BotConnection::start(context, config, token)?,
            (Some(session), Some(token)) if session.is_for(context, config, &token)? => session,
            (Some(session), _) => return session.end(context, config).map(|()| Duration::ZERO),
        };
        session.turn(context, config, stop)?;
        if stop.is_requested() {
            session.end(context, config)?;
        } else {
            self.0 = Some(session);
        }
        Ok(Duration::ZERO)
    }
}
