//! What all panes share: the border, the title and the status in the bottom right corner.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Paragraph, Widget};

use super::theme;
use crate::app::layout::PaneArea as _;
use crate::base::text::escape;

/// The focused pane has a heavier border, which shows without colour too.
pub fn border<'a>(title: impl Into<Line<'a>>, is_focused: bool) -> Block<'a> {
    let block = Block::bordered().title_style(theme::TITLE).title(title);
    if is_focused {
        block
            .border_type(BorderType::Thick)
            .border_style(theme::ACCENT)
    } else {
        block.border_style(theme::BORDER)
    }
}

/// Draws a pane, unless it has no room.
pub fn draw(frame: &mut Frame, area: Rect, border: Block, lines: Vec<Line>) {
    if area.has_room() {
        render(frame, Paragraph::new(lines).block(border), area);
    }
}

/// Draws only what fits, because the terminal can shrink between the layout and the frame.
pub fn render(frame: &mut Frame, widget: impl Widget, area: Rect) {
    frame.render_widget(widget, area.intersection(frame.area()));
}

/// The text for the bottom right corner.
pub fn status_line(parts: &[String]) -> Line<'static> {
    if parts.is_empty() {
        return Line::default();
    }
    Line::from(format!(" {} ", parts.join(" · "))).right_aligned()
}

/// Says how much lies below the pane, so that a long text cannot pass for a short one.
pub fn more_below(scroll: usize, height: usize, total_rows: usize) -> Option<String> {
    let below = total_rows.saturating_sub(scroll + height);
    (below > 0).then(|| format!("↓ {below} more"))
}

pub fn filter_status(query: &str, matching: usize, total: usize) -> Option<String> {
    (!query.is_empty()).then(|| format!("/{} {matching} of {total}", escape::line(query)))
}
