//! Draws the rule picker over the bottom of the panes.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::Line;
use ratatui::widgets::Clear;

use super::{pane, theme};
use crate::app::layout::PaneArea as _;
use crate::app::panels::inbox::rule_picker::RulePicker;
use crate::app::panels::inbox::rule_picker_rows::{PickerRowKind, RulePickerLayout};
use crate::app::state::ConsoleState;
use crate::base::model::short_id;
use crate::domain::review::Tone;

pub fn draw(frame: &mut Frame, state: &ConsoleState, picker: &RulePicker) {
    let layout = RulePickerLayout::of(picker, &state.layout);
    let height = layout.area.inner_height();
    let mut status = Vec::new();
    let mut waiting = state.panels.inbox.data.waiting.iter();
    if !waiting.any(|request| request.id == picker.shown.id) {
        status.push("closed meanwhile; esc leaves".to_owned());
    } else {
        status.extend(layout.next_page().map(|_| "enter reads on".to_owned()));
        status.extend(pane::more_below(layout.scroll, height, layout.rows.len()));
    }

    let title = format!(" Approve {}, and allow ", short_id(&picker.shown.id));
    let border = pane::border(title.bold(), true).title_bottom(pane::status_line(&status));
    let visible = layout.rows.iter().skip(layout.scroll).take(height);
    let lines = visible.map(|(kind, text)| Line::styled(text.as_str(), style_of(*kind)));
    pane::render(frame, Clear, layout.covered);
    pane::draw(frame, layout.area, border, lines.collect());
}

fn style_of(kind: PickerRowKind) -> Style {
    match kind {
        PickerRowKind::Plain => Style::new(),
        PickerRowKind::Marked => theme::selected(true),
        PickerRowKind::Doubtful => theme::of_tone(Tone::Warning),
        PickerRowKind::Rule => Style::new().bold(),
        PickerRowKind::Aside => theme::QUIET,
    }
}
