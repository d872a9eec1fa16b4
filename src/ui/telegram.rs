//! The Telegram list: the bot, its people, what has not gone out, then messages.

use ratatui::Frame;
use ratatui::style::Stylize as _;
use ratatui::text::Span;

use super::list::{Cells, Listing};
use super::theme;
use crate::app::inbox::Item;
use crate::app::layout::Area;
use crate::app::state::State;
use crate::base::text::{brief, headline};
use crate::domain::review::{Contact, tone_of};
use crate::domain::telegram::Health;

pub fn draw(frame: &mut Frame, area: Area, state: &State) {
    let cells = |item: &Item| {
        let Item::Contact(contact) = item else {
            return Cells::default();
        };
        let right = match contact {
            Contact::Bot(report) => match report.last_poll_at.map(|at| state.now.since(at)) {
                Some(age) if age.as_secs() < 60 => format!("{}s", age.as_secs()),
                age => age.map(brief).unwrap_or_default(),
            },
            Contact::Unsent(part) => brief(state.now.since(part.queued_at)),
            Contact::Message(message) => brief(state.now.since(message.timestamp)),
            Contact::Person(_) | Contact::Card(_) => String::new(),
        };
        let (word, tone, text) = contact.row();
        Cells {
            label: format!("{word:<8}"),
            label_style: theme::of_tone(tone),
            text: headline(&text, 200),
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
pub fn health(health: Health) -> Option<Span<'static>> {
    (health != Health::Off).then(|| {
        Span::styled(
            format!("bot {}", health.words()),
            theme::of_tone(tone_of(health)),
        )
    })
}
