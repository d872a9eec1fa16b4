//! Draws the Telegram panel.

use std::time::Duration;

use ratatui::style::Stylize as _;
use ratatui::text::Span;

use super::PanelView;
use crate::app::panels::telegram::TelegramPanel;
use crate::base::model::Timestamp;
use crate::base::text::{one_line, short_duration};
use crate::domain::review::{TelegramRow, health_tone};
use crate::domain::telegram::BotHealth;
use crate::ui::list::{ListPane, ListRow, MAX_ROW_TEXT};
use crate::ui::theme;

impl PanelView for TelegramPanel {
    fn list_pane(&self, height: usize, now: Timestamp) -> ListPane {
        // The bot always has a row, unless the settings are broken.
        let when_empty = "The settings cannot be read.";
        ListPane::of_list(" Telegram ".bold(), &self.list, height, when_empty, |row| {
            list_row(row, now)
        })
    }

    fn badge(&self) -> Option<String> {
        let unsent = self.report.undelivered_cards;
        (unsent > 0).then(|| format!("{unsent} unsent"))
    }

    fn header_status(&self) -> Option<Span<'static>> {
        let health = self.report.health;
        let style = theme::of_tone(health_tone(health));
        (health != BotHealth::Off).then(|| Span::styled(format!("bot {}", health.label()), style))
    }
}

fn list_row(row: &TelegramRow, now: Timestamp) -> ListRow {
    let age = match row {
        TelegramRow::Bot(report) => report.last_poll_at.map(|at| poll_age(now.since(at))),
        TelegramRow::UnsentPart(part) => Some(short_duration(now.since(part.queued_at))),
        TelegramRow::Message(message) => Some(short_duration(now.since(message.timestamp))),
        TelegramRow::User(_) | TelegramRow::UndeliveredCard(_) => None,
    };
    let (label, tone, text) = row.list_entry();
    ListRow::new(
        format!("{label:<8}"),
        theme::of_tone(tone),
        one_line(&text, MAX_ROW_TEXT),
        age.unwrap_or_default(),
    )
}

/// A healthy bot polls more than once a minute, so this age is shown in seconds.
fn poll_age(age: Duration) -> String {
    if age < Duration::from_mins(1) {
        format!("{}s", age.as_secs())
    } else {
        short_duration(age)
    }
}
