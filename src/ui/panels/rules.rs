//! The list of rules, with offers first.

use ratatui::Frame;
use ratatui::style::Stylize as _;

use super::list::{Cells, Listing};
use super::theme;
use crate::app::inbox::Item;
use crate::app::layout::Area;
use crate::app::state::State;
use crate::base::text::plural;
use crate::domain::review::RuleRow;

pub fn draw(frame: &mut Frame, area: Area, state: &State) {
    let cells = |item: &Item| {
        let Item::Rule(row) = item else {
            return Cells::default();
        };
        let (word, tone) = row.state(state.now);
        let right = match &**row {
            RuleRow::Offer(offer) => format!("spares {}", offer.replay.spared),
            RuleRow::Rule { hits, .. } => {
                plural(hits.map_or(0, |(count, _)| count as usize), "hit")
            }
        };
        Cells {
            label: format!("{word:<7}"),
            label_style: theme::of_tone(tone),
            text: row.rule().subject(),
            right,
            ..Cells::default()
        }
    };
    Listing::of_rows(
        " Rules ".bold().into(),
        &state.rules,
        area,
        "There are no rules.",
        cells,
    )
    .draw(frame, area, state);
}
