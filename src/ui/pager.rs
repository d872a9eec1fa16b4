//! Draws the pager, which shows the help, a digest or a whole audit entry over the panes.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize as _;
use ratatui::text::Line;
use ratatui::widgets::Clear;

use super::pane;
use crate::app::layout::PaneArea as _;
use crate::app::modal::Pager;
use crate::base::text::escape;

pub fn draw(frame: &mut Frame, area: Rect, pager: &Pager) {
    let rows = pager.rows(area.inner_width());
    let height = area.inner_height();
    let mut status = Vec::new();
    if !pager.query.is_empty() {
        status.push(format!("/{}", escape::line(&pager.query)));
    }
    status.extend(pane::more_below(pager.scroll, height, rows.len()));

    let title = format!(" {} ", pager.title).bold();
    let border = pane::border(title, true).title_bottom(pane::status_line(&status));
    let visible = rows.into_iter().skip(pager.scroll).take(height);
    pane::render(frame, Clear, area);
    pane::draw(frame, area, border, visible.map(row_line).collect());
}

fn row_line(row: &str) -> Line<'static> {
    let line = Line::from(format!(" {row}"));
    // The headings of the help are the rows that are not indented and start with a capital.
    let is_heading = row.starts_with(char::is_uppercase);
    if is_heading { line.bold() } else { line }
}
