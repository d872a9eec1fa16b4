//! Draws the Sessions panel.

use ratatui::style::{Style, Stylize as _};
use ratatui::text::Line;

use super::PanelView;
use crate::app::panels::sessions::{SessionRow, SessionsPanel};
use crate::app::state::ConsoleState;
use crate::base::model::Timestamp;
use crate::base::model::session::SessionState;
use crate::base::text::{one_line, short_duration};
use crate::domain::review::{Tone, call_words};
use crate::hosts::DEFAULT_HOST;
use crate::ui::columns::{CellRank, ListCell};
use crate::ui::list::{ListPane, ListRow, MAX_ROW_TEXT};
use crate::ui::placeholder::Placeholder;
use crate::ui::theme;

impl PanelView for SessionsPanel {
    fn list_pane(&self, height: usize, now: Timestamp) -> ListPane {
        let title = if self.shows_all {
            Line::from(vec![" Recent ".dim(), "[All]".bold()])
        } else {
            Line::from(vec!["[Recent]".bold(), " All ".dim()])
        };
        ListPane::of_list(title, &self.list, height, "No session.", |session| {
            list_row(session, now)
        })
    }

    fn badge(&self) -> Option<String> {
        let waiting = self.count_in(SessionState::Waiting);
        (waiting > 0).then(|| format!("{waiting} waiting"))
    }

    fn tab_aside(&self) -> Option<String> {
        let working = self.count_in(SessionState::Working);
        (working > 0).then(|| format!("{working} working"))
    }

    fn placeholder(&self, _: &ConsoleState) -> Option<Placeholder> {
        self.list.all().is_empty().then(|| {
            Placeholder::new("What goes here")
                .text(
                    "Each run of an agent, with its task and how each of its calls ended. A host \
                     reports them once it has been set up:",
                )
                .example(&format!("mudpuppy setup {}", DEFAULT_HOST.name()))
        })
    }
}

fn list_row(session: &SessionRow, now: Timestamp) -> ListRow {
    let record = &session.record;
    let (label, tone) = match session.state {
        state if record.halt.is_some() && state != SessionState::Ended => {
            ("halted".to_owned(), Tone::Bad)
        }
        state => (state.to_string(), state.tone()),
    };
    let mut parts = Vec::new();
    parts.extend(session.task.as_ref().map(|task| task.prompt.text.clone()));
    if let Some(call) = &session.last_call {
        let (sign, _) = call_words::sign_of(call);
        parts.push(format!("{sign} {}", call.details.summary));
    }
    let text = one_line(&parts.join(" · "), MAX_ROW_TEXT);
    let branch = record.branch.as_deref().unwrap_or_default();
    let cells = vec![
        ListCell::new(
            record.place_name(),
            Style::new().bold(),
            CellRank::Essential,
        ),
        ListCell::new(&record.host.0, theme::ACCENT, CellRank::Useful),
        ListCell::new(branch, theme::QUIET, CellRank::Extra),
    ];
    let mut trailer = short_duration(now.since(record.last_seen_at));
    if record.is_trusted(now) {
        trailer = format!("trusted {trailer}");
    }
    ListRow::new(format!("{label:<7}"), theme::of_tone(tone), text, trailer).with_cells(cells)
}
