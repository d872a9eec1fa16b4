//! Draws the summary of the marked requests over the panes.

use ratatui::Frame;
use ratatui::style::Stylize as _;
use ratatui::text::{Line, Span};
use ratatui::widgets::Clear;

use super::{pane, theme};
use crate::app::layout::PaneArea as _;
use crate::app::panels::inbox::summary::{MarkSummary, QUOTE_BAR};
use crate::app::panels::inbox::summary_text::SummaryLine;
use crate::app::state::ConsoleState;
use crate::owner::BulkAnswer;

pub fn draw(frame: &mut Frame, state: &ConsoleState, summary: &MarkSummary) {
    let area = state.layout.summary;
    let mut status = Vec::new();
    // Marks stay while the summary is open, except those of requests that are closed.
    let marked = &state.panels.inbox.marked;
    let covered = summary.covered().unwrap_or_default();
    let closed = covered.iter().filter(|it| !marked.contains(&it.id)).count();
    if closed > 0 {
        status.push(format!("{closed} closed meanwhile"));
    }
    let row_count = summary.row_count();
    status.extend(pane::more_below(
        summary.scroll,
        area.inner_height(),
        row_count,
    ));

    let border = pane::border(title(summary).bold(), true).title_bottom(pane::status_line(&status));
    pane::render(frame, Clear, area);
    pane::draw(
        frame,
        area,
        border,
        summary.visible_rows().map(row_line).collect(),
    );
}

fn title(summary: &MarkSummary) -> String {
    let verb = match summary.answer() {
        BulkAnswer::Approve => "Approve",
        BulkAnswer::Deny { .. } => "Deny",
    };
    let marked = summary.marked_count();
    match summary.covered() {
        None => format!(" Reading {marked} marked… "),
        Some([]) => format!(" None of {marked} marked is covered "),
        Some(covered) => format!(" {verb} {} of {marked} marked? ", covered.len()),
    }
}

fn row_line<'a>((line, text): (&SummaryLine, &'a str)) -> Line<'a> {
    let text = Span::styled(text, theme::of_tone(line.tone));
    if line.is_quoted {
        Line::from(vec![" ".into(), QUOTE_BAR.dim(), text])
    } else {
        Line::from(vec![" ".into(), text.bold()])
    }
}
