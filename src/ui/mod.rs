//! Draws the console's state. Nothing here changes that state or does any I/O.

mod audit;
mod card;
mod columns;
mod footer;
mod header;
mod highlight;
mod list;
mod pager;
mod pane;
mod panels;
mod picker;
mod placeholder;
mod rule_picker;
mod summary;
#[cfg(test)]
mod tests;
mod theme;

use ratatui::Frame;
use ratatui::widgets::{Paragraph, Wrap};

use self::card::CardPainter;
use self::highlight::Highlighter;
use self::theme::{TerminalColors, Theme};
use crate::app::Draw;
use crate::app::layout::{MIN_SIZE, PaneArea as _};
use crate::app::state::ConsoleState;

pub struct Painter {
    colors: TerminalColors,
    highlighter: Highlighter,
}

impl Painter {
    pub fn from_environment() -> Self {
        Self {
            colors: TerminalColors::from_environment(),
            highlighter: Highlighter::default(),
        }
    }
}

impl Draw for Painter {
    fn draw(&mut self, frame: &mut Frame, state: &ConsoleState) {
        if !state.has_loaded {
            return draw_notice(frame, "Reading the home…");
        }
        if state.is_too_small() {
            let notice = format!(
                "{} waiting. Too small to decide anything: the console needs {}x{}.",
                state.waiting_count(),
                MIN_SIZE.width,
                MIN_SIZE.height
            );
            return draw_notice(frame, &notice);
        }

        let theme = Theme::new(self.colors, state);
        let panel = panels::view_of(state, state.open_panel_id);
        header::draw(frame, state);
        let list = panel.list_pane(state.layout.list.inner_height(), state.now);
        list.draw(frame, state);
        match &state.card {
            Some(view) => CardPainter::new(view, &theme, &mut self.highlighter).draw(frame, state),
            None => placeholder::draw(frame, state.layout.card, panel.placeholder(state)),
        }
        audit::draw(frame, state);
        if let Some(summary) = &state.panels.inbox.summary {
            summary::draw(frame, state, summary);
        }
        if let Some(pager) = &state.pager {
            pager::draw(frame, state.layout.pager, pager);
        }
        if let Some(picker) = &state.picker {
            picker::draw(frame, state, picker);
        }
        if let Some(picker) = &state.rule_picker {
            rule_picker::draw(frame, state, picker);
        }
        footer::draw(frame, state);
        theme.adjust_colors(frame.buffer_mut());
    }
}

fn draw_notice(frame: &mut Frame, notice: &str) {
    let paragraph = Paragraph::new(notice).wrap(Wrap { trim: true });
    frame.render_widget(paragraph, frame.area());
}
