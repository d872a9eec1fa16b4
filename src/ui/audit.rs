//! The audit pane.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};

use super::{corner, fill, filter_status, joined, pane, theme};
use crate::app::audit_pane::AuditRow;
use crate::app::layout::Area;
use crate::app::state::{Focus, State};
use crate::base::text::wrap::fit;
use crate::base::text::{escape, plural};

pub fn draw(frame: &mut Frame, area: Area, state: &State) {
    let (audit, is_focused) = (&state.audit, state.focus == Focus::Audit);
    let selected = audit.selected().filter(|_| is_focused);
    let visible = audit
        .visible()
        .enumerate()
        .skip(audit.top)
        .take(area.rows());
    let lines = visible
        .map(|(index, row)| line(row, state, area.columns(), selected == Some(index)))
        .collect();
    let mode = match (audit.cursor, audit.unseen) {
        (None, _) => "following ".into(),
        (Some(_), 0) => "paused ".yellow(),
        (Some(_), unseen) => format!("paused, {unseen} new ").yellow(),
    };
    let status = [
        filter_status(&audit.query, audit.matching, audit.total()),
        (audit.malformed > 0)
            .then(|| format!("{} skipped", plural(audit.malformed, "malformed line"))),
    ];
    let block = pane(vec![" Audit".bold(), " · ".into(), mode], is_focused)
        .title_bottom(corner(joined(status)));
    fill(frame, area, block, lines);
}

fn line(row: &AuditRow, state: &State, columns: usize, is_selected: bool) -> Line<'static> {
    let entry = &row.entry;
    let is_today = entry.timestamp.local("%F") == state.now.local("%F");
    let time = entry
        .timestamp
        .local(if is_today { "%H:%M:%S" } else { "%y-%m-%d" });
    let cell = |text: &str, width: usize| {
        if width == 0 {
            String::new()
        } else {
            format!("{} ", fit(&escape::line(text), width - 1))
        }
    };
    let when_wider = |least: usize, width: usize| if columns >= least { width } else { 0 };
    let (source, actor, took) = (when_wider(70, 7), when_wider(110, 19), when_wider(90, 9));
    let tool = 21.min(columns.saturating_sub(10));
    let spans = vec![
        Span::styled(
            format!("{}{}", if is_selected { '>' } else { ' ' }, cell(&time, 9)),
            theme::QUIET,
        ),
        cell(&entry.source, source).into(),
        cell(entry.actor.as_deref().unwrap_or_default(), actor).into(),
        Span::styled(
            cell(&entry.tool, tool),
            if entry.success {
                theme::ACCENT
            } else {
                Style::new().red()
            },
        ),
        cell(
            &row.gist,
            columns.saturating_sub(10 + source + actor + tool + took),
        )
        .into(),
        Span::styled(
            cell(&format!("{:>5} ms", entry.duration_ms), took),
            theme::QUIET,
        ),
    ];
    if is_selected {
        Line::styled(Line::from(spans).to_string(), theme::selected(true))
    } else {
        spans.into()
    }
}
