//! Draws the rows above the panes: the tabs, the status and the banner.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::panels::view_of;
use super::{pane, theme};
use crate::app::panels::PanelId;
use crate::app::state::ConsoleState;
use crate::base::config::PresenceMode;
use crate::owner::doctor;

/// Stands in the top right corner while the screen is waiting for a worker.
const BUSY_SIGN: &str = "⋯";

/// How much the tabs say. A tab that says nothing else shows its number.
#[derive(Clone, Copy, PartialEq)]
enum TabDetail {
    AllWithProgramName,
    All,
    OpenOrWithBadge,
    OpenOnly,
}

pub fn draw(frame: &mut Frame, state: &ConsoleState) {
    let area = state.layout.header;
    let status = status_line(state);
    let room = usize::from(area.width).saturating_sub(status.width() + 1);
    pane::render(frame, status.right_aligned(), area);
    pane::render(frame, fullest_tabs(state, room), area);

    let banner_rows = state.banner_rows().into_iter();
    let banner: Vec<Line> = banner_rows
        .map(|row| format!(" {row}").yellow().into())
        .collect();
    pane::render(frame, Paragraph::new(banner), state.layout.banner);
}

fn status_line(state: &ConsoleState) -> Line<'static> {
    let mut parts = Vec::new();
    let doctor_errors = doctor::error_count(&state.doctor_findings);
    if doctor_errors > 0 {
        let key = state.keymap.key_for("doctor");
        parts.push(format!("doctor {doctor_errors}: press {key}").red());
    }
    for &id in PanelId::ALL.iter().rev() {
        parts.extend(view_of(state, id).header_status());
    }
    parts.extend(mode_warning(state));

    let mut line = Line::default();
    for part in parts {
        if !line.spans.is_empty() {
            line.push_span(" · ".dim());
        }
        line.push_span(part);
    }
    line.push_span(if state.is_busy() { BUSY_SIGN } else { " " });
    line
}

/// The most important thing that is unusual about who can decide.
fn mode_warning(state: &ConsoleState) -> Option<Span<'static>> {
    let home = &state.home;
    if home.is_halted {
        Some("HALTED".red().bold().reversed())
    } else if home.is_locked {
        Some("locked".yellow())
    } else if home.read_only_reason.is_some() {
        Some("read-only".yellow())
    } else if home.config.security.presence == PresenceMode::Off {
        Some("presence off".yellow())
    } else {
        None
    }
}

fn fullest_tabs(state: &ConsoleState, room: usize) -> Line<'static> {
    use TabDetail::*;
    [AllWithProgramName, All, OpenOrWithBadge, OpenOnly]
        .into_iter()
        .map(|detail| tabs(state, detail))
        .find(|tabs| tabs.width() <= room)
        .unwrap_or_else(|| open_tab_alone(state))
}

/// The last resort leaves the status whole, because that may say that everything is halted.
fn open_tab_alone(state: &ConsoleState) -> Line<'static> {
    let name = state.open_panel_id.to_string();
    Line::from(vec![
        " ".into(),
        Span::styled(name, theme::ACCENT.bold().underlined()),
    ])
}

fn tabs(state: &ConsoleState, detail: TabDetail) -> Line<'static> {
    let mut line = Line::from(" ");
    if detail == TabDetail::AllWithProgramName {
        line.push_span("mudpuppy  ".bold());
    }
    let gap = match detail {
        TabDetail::AllWithProgramName | TabDetail::All => "   ",
        TabDetail::OpenOrWithBadge | TabDetail::OpenOnly => "  ",
    };
    for (number, &id) in (1..).zip(PanelId::ALL) {
        if number > 1 {
            line.push_span(gap);
        }
        line.push_span(tab(state, id, number, detail));
    }
    line
}

fn tab(state: &ConsoleState, id: PanelId, number: usize, detail: TabDetail) -> Span<'static> {
    let is_open = id == state.open_panel_id;
    let badge = view_of(state, id).badge();
    let style = if is_open {
        theme::ACCENT.bold().underlined()
    } else if badge.is_some() {
        Style::new().yellow()
    } else {
        theme::QUIET
    };
    let shows_name = match detail {
        TabDetail::AllWithProgramName | TabDetail::All => true,
        TabDetail::OpenOrWithBadge => is_open || badge.is_some(),
        TabDetail::OpenOnly => is_open,
    };
    let mut notes = Vec::from_iter(badge);
    if matches!(detail, TabDetail::AllWithProgramName | TabDetail::All) {
        notes.extend(view_of(state, id).tab_aside());
    }
    let label = if !shows_name {
        number.to_string()
    } else if notes.is_empty() {
        format!("{number} {id}")
    } else {
        format!("{number} {id} {}", notes.join(" · "))
    };
    Span::styled(label, style)
}
