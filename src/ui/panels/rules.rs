//! Draws the Rules panel.

use ratatui::style::Stylize as _;

use super::PanelView;
use crate::app::panels::rules::RulesPanel;
use crate::app::state::ConsoleState;
use crate::base::model::Timestamp;
use crate::base::model::gate::Rule;
use crate::base::text::plural;
use crate::domain::review::RuleRow;
use crate::ui::list::{ListPane, ListRow};
use crate::ui::placeholder::Placeholder;
use crate::ui::theme;

impl PanelView for RulesPanel {
    fn list_pane(&self, height: usize, now: Timestamp) -> ListPane {
        let title = " Rules ".bold();
        ListPane::of_list(title, &self.list, height, "There are no rules.", |row| {
            list_row(row, now)
        })
    }

    fn badge(&self) -> Option<String> {
        (self.offer_count > 0).then(|| plural(self.offer_count, "offer"))
    }

    fn placeholder(&self, state: &ConsoleState) -> Option<Placeholder> {
        self.list.all().is_empty().then(|| {
            let key = state.keymap.key_for("approveAlways");
            Placeholder::new("What goes here")
                .text(&format!(
                    "A rule allows or denies an agent's calls without asking you. Press {key} on a \
                     call's card to add one. After five approvals of similar calls, a rule is \
                     offered here. You can also run:"
                ))
                .example("mudpuppy policy add allow --command 'cargo test' --project .")
        })
    }
}

fn list_row(row: &RuleRow, now: Timestamp) -> ListRow {
    let (label, tone) = row.state(now);
    let trailer = match row {
        RuleRow::Balanced(it) => format!("saves {}", plural(it.spared, "prompt")),
        RuleRow::Offer(offer) => format!("saves {}", plural(offer.replay.spared, "prompt")),
        RuleRow::Rule { hits, .. } => plural(hits.map_or(0, |(count, _)| count as usize), "hit"),
    };
    let text = row.rule().map_or("balanced".to_owned(), Rule::subject);
    ListRow::new(format!("{label:<7}"), theme::of_tone(tone), text, trailer)
}
