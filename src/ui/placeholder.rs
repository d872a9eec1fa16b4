//! Draws what stands in for the card while a panel is empty: advice on how to get started.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};

use super::{pane, theme};
use crate::app::layout::{PaneArea as _, text_columns};
use crate::base::text::escape;
use crate::base::text::wrap::wrapped;

/// The default is an empty pane.
#[derive(Default)]
pub struct Placeholder {
    title: String,
    paragraphs: Vec<Span<'static>>,
}

impl Placeholder {
    pub fn new(title: &str) -> Self {
        Self {
            title: format!(" {title} "),
            paragraphs: Vec::new(),
        }
    }

    pub fn text(self, text: &str) -> Self {
        self.paragraph(text, Style::new())
    }

    /// Something for the owner to type.
    pub fn example(self, text: &str) -> Self {
        self.paragraph(text, theme::ACCENT)
    }

    pub fn aside(self, text: &str) -> Self {
        self.paragraph(text, theme::QUIET)
    }

    pub fn blank_line(self) -> Self {
        self.text("")
    }

    fn paragraph(mut self, text: &str, style: Style) -> Self {
        let text = escape::line(text).into_owned();
        self.paragraphs.push(Span::styled(text, style));
        self
    }
}

pub fn draw(frame: &mut Frame, area: Rect, placeholder: Option<Placeholder>) {
    let placeholder = placeholder.unwrap_or_default();
    let mut lines = Vec::new();
    for paragraph in &placeholder.paragraphs {
        for row in wrapped(&paragraph.content, text_columns(area.inner_width())) {
            lines.push(Line::styled(format!(" {row}"), paragraph.style));
        }
    }
    let border = pane::border(placeholder.title.bold(), false);
    pane::draw(frame, area, border, lines);
}
