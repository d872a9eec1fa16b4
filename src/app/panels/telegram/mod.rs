//! The Telegram panel: the bot, the paired users, what has not been sent, and recent messages.

mod commands;
mod keys;
mod loader;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::time::Duration;

use anyhow::Result;

use super::{DataChange, Panel, PanelDefinition};
use crate::app::card_view::CardView;
use crate::app::keymap::{Binding, KeyScope};
use crate::app::list::{FilteredList, ListItem, PanelList};
use crate::domain::context::Context;
use crate::domain::review::{Card, TelegramRow};
use crate::domain::telegram::TelegramReport;

#[derive(Default)]
pub struct TelegramPanel {
    pub report: TelegramReport,
    pub list: FilteredList<TelegramRow>,
}

impl PanelDefinition for TelegramPanel {
    type Item = TelegramRow;
    type Action = keys::TelegramAction;
    type Command = commands::TelegramPanelCommand;
    type Loader = loader::TelegramLoader;

    const HELP: &'static str = "Telegram";

    fn bindings() -> Vec<Binding> {
        keys::bindings()
    }

    fn selection(&self) -> Option<TelegramRow> {
        self.list.selection().cloned()
    }

    fn apply(&mut self, rows: Vec<TelegramRow>) -> DataChange {
        self.report = match rows.first() {
            Some(TelegramRow::Bot(report)) => *report.clone(),
            _ => TelegramReport::default(),
        };
        self.list.replace(rows);
        DataChange {
            has_arrivals: false,
            card_is_stale: true,
        }
    }
}

impl Panel for TelegramPanel {
    fn list(&self) -> &dyn PanelList {
        &self.list
    }

    fn list_mut(&mut self) -> &mut dyn PanelList {
        &mut self.list
    }

    fn key_scopes(&self, _: Option<&CardView>) -> Vec<KeyScope> {
        vec![keys::TELEGRAM]
    }

    /// The age of the bot's last poll is shown in seconds.
    fn redraw_interval(&self) -> Duration {
        Duration::from_secs(1)
    }
}

impl ListItem for TelegramRow {
    fn id(&self) -> Cow<'_, str> {
        TelegramRow::id(self).into()
    }

    fn search_text(&self) -> String {
        let (label, _, text) = self.list_entry();
        format!("{label} {text}")
    }

    fn load_card(&self, context: &Context) -> Result<Card> {
        Card::of_telegram_row(context, self)
    }
}
