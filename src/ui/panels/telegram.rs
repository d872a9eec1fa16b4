//! The Telegram list: the bot, its people, what has not gone out, then messages.

use ratatui::Frame;
use ratatui::style::Stylize as _;
use ratatui::text::Span;

use super::list::{Cells, Listing};
use super::theme;
use crate::app::inbox::Item;
use crate::app::layout::Area;
use crate::app::state::State;
use crate::base::text::{one_line, short_duration};
use crate::domain::review::{TelegramRow, tone_of};
use crate::domain::telegram::BotHealth;

pub fn draw(frame: &mut Frame, area: Area, state: &State) {
    let cells = |item: &Item| {
        let Item::Contact(contact) = item else {
            return Cells::default();
        };
        let right = match contact {
            TelegramRow::Bot(report) => match report.last_poll_at.map(|at| state.now.since(at)) {
                Some(age) if age.as_secs() < 60 => format!("{}s", age.as_secs()),
                age => age.map(short_duration).unwrap_or_default(),
            },
            TelegramRow::Unsent(part) => short_duration(state.now.since(part.queued_at)),
            TelegramRow::Message(message) => short_duration(state.now.since(message.timestamp)),
            TelegramRow::Person(_) | TelegramRow::Card(_) => String::new(),
        };
        let (word, tone, text) = contact.row();
        Cells {
            label: format!("{word:<8}"),
            label_style: theme::of_tone(tone),
            text: one_line(&text, 200),
            right,
            ..Cells::default()
        }
    };
    Listing::of_rows(
        " Telegram ".bold().into(),
        &state.telegram.rows,
        area,
        "The settings cannot be read.",
        cells,
    )
    .draw(frame, area, state);
}

/// For the status bar.
pub fn health(health: BotHealth) -> Option<Span<'static>> {
    (health != BotHealth::Off).then(|| {
        Span::styled(
            format!("bot {}", health.words()),
            theme::of_tone(tone_of(health)),
        )
    })
}
