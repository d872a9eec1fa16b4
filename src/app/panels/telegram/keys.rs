//! The Telegram list, and what its keys do.

use super::event::{Effect, TelegramAct};
use super::guard::Press;
use super::inbox::Item;
use super::keymap::TelegramKey;
use super::modal::Confirmation;
use super::rows::Rows;
use super::state::State;
use crate::base::model::telegram::TelegramUser;
use crate::base::text::escape;
use crate::domain::review::TelegramRow;
use crate::domain::telegram::{BotHealth, TelegramReport};

#[derive(Default)]
pub struct TelegramPanel {
    pub report: TelegramReport,
    pub rows: Rows,
}

impl TelegramPanel {
    pub fn replace(&mut self, contacts: Vec<TelegramRow>) {
        self.report = if let Some(TelegramRow::Bot(report)) = contacts.first() {
            *report.clone()
        } else {
            TelegramReport::default()
        };
        self.rows
            .replace(contacts.into_iter().map(Item::Contact).collect());
    }
}

fn selected(state: &State) -> Option<&TelegramUser> {
    if let Item::Contact(TelegramRow::Person(person)) = &state.shown_detail()?.item {
        Some(person)
    } else {
        None
    }
}

/// Why the key does nothing just now.
pub fn obstacle(state: &State, key: TelegramKey) -> Option<&'static str> {
    match (key, selected(state)) {
        (TelegramKey::Turn(wanted), _) => (wanted
            == (state.telegram.report.health != BotHealth::Off))
            .then_some("That is so already."),
        (_, None) => Some("No paired user is selected."),
        (TelegramKey::Approver(wanted), Some(person)) => {
            (wanted == person.approver).then_some("That is so already.")
        }
        (TelegramKey::Revoke, Some(_)) => None,
    }
}

pub fn act(state: &mut State, key: TelegramKey, press: Press) -> Result<Option<Effect>, String> {
    let person = selected(state).map(|person| {
        (
            person.id,
            format!("{} {}", person.id, escape::line(&person.names.to_string())),
        )
    });
    let (question, act) = match (key, person) {
        (TelegramKey::Turn(is_on), _) => {
            state.guard.disarm();
            return Ok(state
                .guard
                .admit(Effect::Telegram(TelegramAct::Turn(is_on)), press)?);
        }
        (_, None) => return Ok(None),
        (TelegramKey::Approver(true), Some((id, who))) => (
            format!("Let {who} decide every request from the phone?"),
            TelegramAct::Approver(id, true),
        ),
        (TelegramKey::Approver(false), Some((id, who))) => (
            format!("Stop {who} from deciding requests?"),
            TelegramAct::Approver(id, false),
        ),
        (TelegramKey::Revoke, Some((id, who))) => (
            format!("Unpair {who} and delete their messages?"),
            TelegramAct::Revoke(id),
        ),
    };
    state.confirmation = Some(Confirmation {
        question,
        effect: Effect::Telegram(act),
    });
    Ok(None)
}
