//! Draws the console's state. Nothing here reads or changes anything else.

mod audit;
mod bars;
mod card;
mod heartbeat;
mod highlight;
mod inbox;
mod list;
mod memory;
mod rules;
mod telegram;
mod theme;
#[path = "placeholder.rs"]
mod welcome;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Clear, Paragraph, Wrap};

use self::highlight::Highlighter;
use self::theme::{Capabilities, Theme};
use crate::app::Draw;
use crate::app::layout::{Area, Panes, SMALLEST};
use crate::app::modal::Pager;
use crate::app::state::{Panel, State};
use crate::base::text::escape;

pub struct Painter {
    capabilities: Capabilities,
    highlighter: Highlighter,
}

impl Painter {
    pub fn from_environment() -> Self {
        Self {
            capabilities: Capabilities::from_environment(),
            highlighter: Highlighter::default(),
        }
    }
}

impl Draw for Painter {
    fn draw(&mut self, frame: &mut Frame, state: &State) {
        let theme = Theme::new(self.capabilities, state);
        if state.is_too_small() {
            let notice = format!(
                "{} waiting. Too small to decide anything: {}x{} is the least.",
                state.inbox.waiting.len(),
                SMALLEST.0,
                SMALLEST.1
            );
            frame.render_widget(
                Paragraph::new(notice).wrap(Wrap { trim: true }),
                frame.area(),
            );
            return;
        }
        let panes = Panes::of(state);
        bars::header(frame, &panes, state);
        match state.panel {
            Panel::Inbox => inbox::draw(frame, panes.list, state),
            Panel::Memory => memory::draw(frame, panes.list, state),
            Panel::Rules => rules::draw(frame, panes.list, state),
            Panel::Telegram => telegram::draw(frame, panes.list, state),
            Panel::Heartbeat => heartbeat::draw(frame, panes.list, state),
        }
        match &state.detail {
            Some(detail) => card::draw(
                frame,
                panes.detail,
                state,
                detail,
                &theme,
                &mut self.highlighter,
            ),
            None => welcome::draw(frame, panes.detail, state),
        }
        audit::draw(frame, panes.audit, state);
        if let Some(pager) = &state.pager {
            draw_pager(frame, panes.overlay, pager);
        }
        bars::footer(frame, panes.footer, state);
        theme.finish(frame.buffer_mut());
    }
}

/// A bordered pane. The focused one has a heavier border, which shows without colour too.
fn pane<'a>(title: impl Into<Line<'a>>, is_focused: bool) -> Block<'a> {
    let (border, style) = if is_focused {
        (BorderType::Thick, theme::ACCENT)
    } else {
        (BorderType::Plain, theme::BORDER)
    };
    Block::bordered()
        .border_type(border)
        .border_style(style)
        .title_style(theme::TITLE)
        .title(title)
}

fn fill(frame: &mut Frame, area: Area, block: Block, lines: Vec<Line>) {
    if !area.is_empty() {
        frame.render_widget(Paragraph::new(lines).block(block), rect(frame, area));
    }
}

/// The terminal can shrink between the layout and the frame.
fn rect(frame: &Frame, area: Area) -> Rect {
    Rect::new(area.x, area.y, area.width, area.height).intersection(frame.area())
}

fn corner(text: String) -> Line<'static> {
    Line::from(if text.is_empty() {
        text
    } else {
        format!(" {text} ")
    })
    .right_aligned()
}

/// Says how much lies below, so that a long card cannot pass for a short one.
fn more_below(scroll: usize, height: usize, total: usize) -> Option<String> {
    total
        .checked_sub(scroll + height)
        .filter(|below| *below > 0)
        .map(|below| format!("↓ {below} more"))
}

fn filter_status(query: &str, matching: usize, total: usize) -> Option<String> {
    (!query.is_empty()).then(|| format!("/{} {matching} of {total}", escape::line(query)))
}

fn draw_pager(frame: &mut Frame, area: Area, pager: &Pager) {
    let rows = pager.rows(area.columns());
    let styled = |row: &&str| {
        Line::styled(
            format!(" {row}"),
            if row.starts_with(char::is_uppercase) {
                Style::new().bold()
            } else {
                Style::new()
            },
        )
    };
    let status = [
        (!pager.query.is_empty()).then(|| format!("/{}", escape::line(&pager.query))),
        more_below(pager.scroll, area.rows(), rows.len()),
    ];
    let block =
        pane(format!(" {} ", pager.title).bold(), true).title_bottom(corner(joined(status)));
    frame.render_widget(Clear, rect(frame, area));
    fill(
        frame,
        area,
        block,
        rows.iter()
            .skip(pager.scroll)
            .take(area.rows())
            .map(styled)
            .collect(),
    );
}

fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
