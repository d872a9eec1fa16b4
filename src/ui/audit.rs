//! Draws the audit pane.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};

use super::{pane, theme};
use crate::app::layout::PaneArea as _;
use crate::app::panels::audit::{AuditPane, AuditRow};
use crate::app::state::{ConsoleState, Focus};
use crate::base::model::Timestamp;
use crate::base::text::wrap::fit;
use crate::base::text::{escape, plural};

const MARKER_WIDTH: usize = 1;
const TIME_WIDTH: usize = 9;
const TOOL_WIDTH: usize = 21;

/// The width of each column, with the space after it. A narrow pane gives some of them none.
struct AuditColumns {
    source: usize,
    actor: usize,
    tool: usize,
    summary: usize,
    duration: usize,
}

impl AuditColumns {
    fn for_width(width: usize) -> Self {
        let source = if width >= 70 { 7 } else { 0 };
        let duration = if width >= 90 { 9 } else { 0 };
        let actor = if width >= 110 { 19 } else { 0 };
        let room = width.saturating_sub(MARKER_WIDTH + TIME_WIDTH);
        let tool = TOOL_WIDTH.min(room);
        Self {
            source,
            actor,
            tool,
            summary: room.saturating_sub(source + actor + tool + duration),
            duration,
        }
    }
}

pub fn draw(frame: &mut Frame, state: &ConsoleState) {
    let area = state.layout.audit;
    let audit = &state.audit;
    let is_focused = state.focus == Focus::Audit;
    let columns = AuditColumns::for_width(area.inner_width());
    let mut lines = Vec::new();
    let from_top = audit.matching().enumerate().skip(audit.top);
    for (index, row) in from_top.take(area.inner_height()) {
        let mut cells = row_cells(row, &columns, state.now);
        lines.push(if is_focused && audit.selected() == Some(index) {
            Line::styled(format!(">{cells}"), theme::selected(true))
        } else {
            cells.spans.insert(0, " ".into());
            cells
        });
    }
    let title = vec![" Audit".bold(), " · ".into(), mode(audit)];
    let border = pane::border(title, is_focused).title_bottom(pane::status_line(&status(audit)));
    pane::draw(frame, area, border, lines);
}

fn mode(audit: &AuditPane) -> Span<'static> {
    match (audit.paused_at, audit.unseen_count) {
        (None, _) => "following ".into(),
        (Some(_), 0) => "paused ".yellow(),
        (Some(_), unseen) => format!("paused, {unseen} new ").yellow(),
    }
}

fn status(audit: &AuditPane) -> Vec<String> {
    let mut status = Vec::new();
    status.extend(pane::filter_status(
        audit.filter_query(),
        audit.matching_count,
        audit.total_count(),
    ));
    if audit.malformed_count > 0 {
        let lines = plural(audit.malformed_count, "malformed line");
        status.push(format!("{lines} skipped"));
    }
    status
}

fn row_cells(row: &AuditRow, columns: &AuditColumns, now: Timestamp) -> Line<'static> {
    let entry = &row.entry;
    let is_today = entry.timestamp.local("%F") == now.local("%F");
    let time_format = if is_today { "%H:%M:%S" } else { "%y-%m-%d" };
    let actor = entry.actor.as_deref().unwrap_or_default();
    let duration = format!("{:>5} ms", entry.duration_ms);
    let tool_style = if entry.success {
        theme::ACCENT
    } else {
        Style::new().red()
    };
    Line::from(vec![
        cell(&entry.timestamp.local(time_format), TIME_WIDTH).style(theme::QUIET),
        cell(&entry.source, columns.source),
        cell(actor, columns.actor),
        cell(&entry.tool, columns.tool).style(tool_style),
        cell(&row.summary, columns.summary),
        cell(&duration, columns.duration).style(theme::QUIET),
    ])
}

fn cell(text: &str, width: usize) -> Span<'static> {
    match width.checked_sub(1) {
        Some(text_width) => format!("{} ", fit(&escape::line(text), text_width)).into(),
        None => Span::default(),
    }
}
