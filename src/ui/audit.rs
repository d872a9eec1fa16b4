//! Draws the audit pane.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};

use super::{pane, theme};
use crate::app::layout::PaneArea as _;
use crate::app::panels::audit::AuditPane;
use crate::app::state::{ConsoleState, Focus};
use crate::base::model::Timestamp;
use crate::base::text::wrap::{fit, width, wrapped};
use crate::base::text::{escape, plural};
use crate::domain::review::Tone;
use crate::domain::review::audit::{CallCourse, LogRow, RowWords};

const MARKER_WIDTH: usize = 1;

/// The width of each column, with the space after it. A narrow pane gives some of them none.
#[derive(Default)]
struct AuditColumns {
    time: usize,
    project: usize,
    who: usize,
    /// One character that stands in for the decision and the outcome.
    sign: usize,
    call: usize,
    decision: usize,
    /// If the decision has no column, a call without an outcome shows its decision here.
    outcome: usize,
    run_time: usize,
}

impl AuditColumns {
    fn new(pane_width: usize, has_earlier_days: bool) -> Self {
        let time = if has_earlier_days { 13 } else { 9 };
        let mut columns = match pane_width {
            110.. => Self {
                time,
                project: 11,
                who: 9,
                decision: 26,
                outcome: 17,
                run_time: 8,
                ..Self::default()
            },
            70.. => Self {
                time,
                project: 9,
                who: 7,
                outcome: 18,
                run_time: if pane_width >= 90 { 8 } else { 0 },
                ..Self::default()
            },
            _ => Self {
                time: if has_earlier_days { 7 } else { 6 },
                project: 7,
                sign: 2,
                ..Self::default()
            },
        };
        let before_call = MARKER_WIDTH + columns.time + columns.project + columns.who;
        columns.call = pane_width.saturating_sub(before_call + columns.after_who());
        columns
    }

    /// A row that is no call uses all of this for its text.
    fn after_who(&self) -> usize {
        self.sign + self.call + self.decision + self.outcome + self.run_time
    }

    /// Writes as much of a time as its column has room for.
    fn time_text(&self, time: Timestamp, now: Timestamp) -> String {
        let is_wide = self.time > 7;
        let is_this_year = time.local("%Y") == now.local("%Y");
        time.local(match (is_today(time, now), is_wide) {
            (true, true) => "%H:%M:%S",
            (true, false) => "%H:%M",
            (false, true) if is_this_year => "%b %d %H:%M",
            (false, true) => "%F",
            (false, false) => "%b %d",
        })
    }
}

pub fn draw(frame: &mut Frame, state: &ConsoleState) {
    let area = state.layout.audit;
    let audit = &state.audit;
    let is_focused = state.focus == Focus::Audit;
    let from_top = audit.matching().skip(audit.top);
    let rows: Vec<&LogRow> = from_top.take(area.inner_height()).collect();
    let has_earlier_days = rows
        .iter()
        .any(|row| !is_today(row.first().timestamp, state.now));
    let columns = AuditColumns::new(area.inner_width(), has_earlier_days);
    let mut lines = search_notice(audit, area.inner_width());
    for (index, row) in (audit.top..).zip(rows) {
        let mut cells = row_cells(row, audit, &columns, state.now);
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

fn is_today(time: Timestamp, now: Timestamp) -> bool {
    time.local("%F") == now.local("%F")
}

fn mode(audit: &AuditPane) -> Span<'static> {
    match (audit.paused_at, audit.unseen_count) {
        (None, _) => "following ".into(),
        (Some(_), 0) => "paused ".yellow(),
        (Some(_), unseen) => format!("paused, {unseen} new ").yellow(),
    }
}

/// Says why a search has no rows to show.
fn search_notice(audit: &AuditPane, pane_width: usize) -> Vec<Line<'static>> {
    let (text, style) = match (audit.search_problem(), audit.found()) {
        _ if !audit.is_searching() || audit.matching_count > 0 => return Vec::new(),
        (Some(problem), _) => (problem, theme::of_tone(Tone::Warning)),
        (None, Some(_)) => ("Nothing in the whole log matches.", theme::QUIET),
        (None, None) => ("Searching the whole log…", theme::QUIET),
    };
    let text = escape::line(text);
    let rows = wrapped(&text, pane_width.saturating_sub(2).max(1));
    rows.map(|row| Line::styled(format!(" {row}"), style))
        .collect()
}

fn status(audit: &AuditPane) -> Vec<String> {
    let mut status = Vec::new();
    let count = audit.matching_count;
    if audit.is_searching() {
        status.push(format!("/{}", escape::line(audit.filter_query())));
        status.extend(audit.found().map(|found| match found.has_earlier {
            true => format!("the last {count}"),
            false => format!("{count} found"),
        }));
    } else {
        let filter = pane::filter_status(audit.filter_query(), count, audit.total_count());
        status.extend(filter);
    }
    if audit.malformed_count > 0 {
        let lines = plural(audit.malformed_count, "malformed line");
        status.push(format!("{lines} skipped"));
    }
    status
}

fn row_cells(
    row: &LogRow,
    audit: &AuditPane,
    columns: &AuditColumns,
    now: Timestamp,
) -> Line<'static> {
    let words = row.words(audit.sessions(), now);
    let time = columns.time_text(row.first().timestamp, now);
    let mut cells = vec![
        cell(&time, columns.time).style(theme::QUIET),
        cell(&words.project, columns.project),
        cell(&words.who, columns.who).style(theme::QUIET),
    ];
    if let Some(course) = &words.course {
        cells.extend(call_cells(&words, course, columns));
    } else {
        let style = if row.first().success {
            theme::ACCENT
        } else {
            theme::of_tone(Tone::Bad)
        };
        let name_width = columns
            .after_who()
            .min(width(&escape::line(&words.what)) + 1);
        cells.push(cell(&words.what, name_width).style(style));
        cells.push(cell(&words.summary, columns.after_who() - name_width));
    }
    Line::from(cells)
}

fn call_cells(words: &RowWords, course: &CallCourse, columns: &AuditColumns) -> [Span<'static>; 5] {
    let style = theme::of_tone(course.tone);
    let has_outcome = !course.outcome.is_empty();
    let decision_style = if has_outcome { Style::new() } else { style };
    let outcome = if has_outcome || columns.decision > 0 {
        &course.outcome
    } else {
        &course.decision
    };
    [
        cell(course.sign, columns.sign).style(style),
        cell(&words.flagged_call(), columns.call),
        cell(&course.decision, columns.decision).style(decision_style),
        cell(outcome, columns.outcome).style(style),
        cell(&format!("{:>7}", course.run_time), columns.run_time).style(theme::QUIET),
    ]
}

fn cell(text: &str, width: usize) -> Span<'static> {
    match width.checked_sub(1) {
        Some(text_width) => format!("{} ", fit(&escape::line(text), text_width)).into(),
        None => Span::default(),
    }
}
