//! What the Telegram panel changes in the home.

use anyhow::Result;

use crate::app::command::{CommandOutcome, HomeCommand, authenticate};
use crate::domain::context::Context;

#[derive(Clone, Debug, PartialEq)]
pub enum TelegramPanelCommand {
    TurnOn,
    TurnOff,
    AddApprover { user: i64 },
    RemoveApprover { user: i64 },
    Unpair { user: i64 },
}

impl HomeCommand for TelegramPanelCommand {
    fn describe(&self) -> String {
        match self {
            Self::TurnOn => "turn the bot on".to_owned(),
            Self::TurnOff => "turn the bot off".to_owned(),
            Self::AddApprover { user } => format!("make user {user} an approver"),
            Self::RemoveApprover { user } => format!("remove approver {user}"),
            Self::Unpair { user } => format!("unpair user {user}"),
        }
    }

    fn run(&self, context: &Context) -> Result<CommandOutcome> {
        let owner = authenticate(context)?;
        let message = match *self {
            Self::TurnOn => {
                owner.set_bot_enabled(context, true)?;
                "The bot is on.".to_owned()
            }
            Self::TurnOff => {
                owner.set_bot_enabled(context, false)?;
                "The bot is off.".to_owned()
            }
            Self::AddApprover { user } => {
                owner.set_approver(context, user, true)?;
                format!("User {user} is an approver.")
            }
            Self::RemoveApprover { user } => {
                owner.set_approver(context, user, false)?;
                format!("User {user} is no longer an approver.")
            }
            Self::Unpair { user } => {
                owner.revoke_user(context, user)?;
                format!("User {user} is no longer paired.")
            }
        };
        Ok(CommandOutcome::Done(message))
    }
}
