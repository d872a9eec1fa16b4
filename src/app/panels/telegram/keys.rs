//! The keys of the Telegram panel, and what they do.

use crokey::key;

use super::commands::TelegramPanelCommand;
use crate::app::keymap::{ActionHandler, Binding, KeyOutcome, KeyRefusal, KeyScope, require};
use crate::app::panels::PanelItem;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::base::model::telegram::TelegramUser;
use crate::domain::review::TelegramRow;
use crate::domain::telegram::BotHealth;

pub const TELEGRAM: KeyScope = KeyScope::new("Telegram");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TelegramAction {
    TurnOn,
    TurnOff,
    AddApprover,
    RemoveApprover,
    Unpair,
}

pub fn bindings() -> Vec<Binding> {
    use TelegramAction::*;
    vec![
        Binding::new(TELEGRAM, "telegramTurnOn", TurnOn, &[key!(o)])
            .hint("turn on")
            .help("turn the bot on"),
        Binding::new(
            TELEGRAM,
            "telegramAddApprover",
            AddApprover,
            &[key!(shift - a)],
        )
        .hint("approver")
        .help("let this user decide requests from the phone"),
        Binding::new(
            TELEGRAM,
            "telegramRemoveApprover",
            RemoveApprover,
            &[key!(shift - a)],
        )
        .hint("remove approver")
        .help("stop this user from deciding requests"),
        Binding::new(TELEGRAM, "telegramUnpair", Unpair, &[key!(x)])
            .hint("unpair")
            .help("unpair this user and delete their messages"),
        Binding::new(TELEGRAM, "telegramTurnOff", TurnOff, &[key!(shift - o)])
            .help("turn the bot off"),
    ]
}

impl ActionHandler for TelegramAction {
    fn needs_owner(&self) -> bool {
        true
    }

    fn check(&self, state: &ConsoleState) -> Result<(), KeyRefusal> {
        let is_on = state.panels.telegram.report.health != BotHealth::Off;
        match self {
            Self::TurnOn => require(!is_on, "The bot is on already."),
            Self::TurnOff => require(is_on, "The bot is off already."),
            Self::AddApprover => require(
                !shown_user(state)?.approver,
                "This user is an approver already.",
            ),
            Self::RemoveApprover => {
                require(shown_user(state)?.approver, "This user is not an approver.")
            }
            Self::Unpair => shown_user(state).map(drop),
        }
    }

    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
        let guard = &mut state.guard;
        let (question, command) = match self {
            Self::TurnOn => return guard.admit_without_card(TelegramPanelCommand::TurnOn, press),
            Self::TurnOff => return guard.admit_without_card(TelegramPanelCommand::TurnOff, press),
            Self::AddApprover => {
                let TelegramUser { id, names, .. } = shown_user(state)?;
                let question = format!("Let {id} {names} decide every request from the phone?");
                (question, TelegramPanelCommand::AddApprover { user: *id })
            }
            Self::RemoveApprover => {
                let TelegramUser { id, names, .. } = shown_user(state)?;
                let question = format!("Stop {id} {names} from deciding requests?");
                (question, TelegramPanelCommand::RemoveApprover { user: *id })
            }
            Self::Unpair => {
                let TelegramUser { id, names, .. } = shown_user(state)?;
                let question = format!("Unpair {id} {names} and delete their messages?");
                (question, TelegramPanelCommand::Unpair { user: *id })
            }
        };
        state.ask_to_confirm(&question, command);
        Ok(None)
    }
}

fn shown_user(state: &ConsoleState) -> Result<&TelegramUser, KeyRefusal> {
    if let Some(view) = state.visible_card()
        && let PanelItem::Telegram(row) = &view.item
        && let TelegramRow::User(user) = row.as_ref()
    {
        Ok(user)
    } else {
        Err("No paired user is selected.".into())
    }
}
