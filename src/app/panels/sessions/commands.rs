//! What the owner can do to one agent session.

use anyhow::{Context as _, Result};

use crate::app::command::{CommandOutcome, HomeCommand, authenticate};
use crate::base::os::tmux;
use crate::domain::context::Context;
use crate::domain::sessions::overview;
use crate::owner::{self, DEFAULT_TRUST};

#[derive(Clone, Debug, PartialEq)]
pub struct SessionCommand {
    pub session: String,
    pub act: SessionAct,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SessionAct {
    Halt,
    Resume,
    Trust,
    EndTrust,
    GoToTerminal,
}

impl HomeCommand for SessionCommand {
    fn describe(&self) -> String {
        let description = match self.act {
            SessionAct::Halt => "halt a session",
            SessionAct::Resume => "resume a session",
            SessionAct::Trust => "trust a session",
            SessionAct::EndTrust => "end the trust in a session",
            SessionAct::GoToTerminal => "go to a session's terminal",
        };
        description.to_owned()
    }

    fn run(&self, context: &Context) -> Result<CommandOutcome> {
        let session = overview::find(&context.store, &self.session)?;
        let id = &session.id;
        let label = format!("{} in {}", session.label(), session.place_name());
        let message = match self.act {
            SessionAct::Halt => {
                // Anyone may halt. Authenticating only puts the owner's name on the record.
                owner::halt_session(context, authenticate(context).ok(), id, None)?;
                format!("Halted {label}, and denied any call of it that waited. Others go on.")
            }
            SessionAct::Resume => {
                authenticate(context)?.resume_session(context, id)?;
                format!("Resumed {label}.")
            }
            SessionAct::Trust => {
                let granted = authenticate(context)?.trust_session(context, id, DEFAULT_TRUST)?;
                granted.describe(&label)
            }
            SessionAct::EndTrust => {
                authenticate(context)?.end_trust(context, id)?;
                format!("{label} is not trusted now.")
            }
            SessionAct::GoToTerminal => {
                tmux::switch_to(session.pane.as_ref().context("it has no tmux pane")?)?;
                format!("Went to {label}.")
            }
        };
        Ok(CommandOutcome::Done(message))
    }
}
