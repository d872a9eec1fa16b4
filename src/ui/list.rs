//! The list pane, whichever panel fills it.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};

use super::{corner, fill, filter_status, joined, pane, theme};
use crate::app::inbox::Item;
use crate::app::layout::Area;
use crate::app::rows::Rows;
use crate::app::state::{Focus, State};
use crate::base::text::escape;
use crate::base::text::wrap::{fit, width};

pub const NOTHING_MATCHES: &str = "Nothing matches; esc clears the filter.";

pub struct Listing {
    pub title: Line<'static>,
    /// Those on the screen.
    pub rows: Vec<Cells>,
    pub when_empty: &'static str,
    pub status: Vec<Option<String>>,
}

#[derive(Default)]
pub struct Cells {
    pub is_marked: bool,
    pub label: String,
    pub label_style: Style,
    pub text: String,
    pub text_style: Style,
    pub right: String,
}

impl Listing {
    pub fn of_rows(
        title: Line<'static>,
        rows: &Rows,
        area: Area,
        when_empty: &'static str,
        cells: impl Fn(&Item) -> Cells,
    ) -> Self {
        Self {
            title,
            rows: rows
                .items
                .iter()
                .skip(rows.top)
                .take(area.rows())
                .map(cells)
                .collect(),
            when_empty: if rows.unfiltered_count() > 0 {
                NOTHING_MATCHES
            } else {
                when_empty
            },
            status: vec![filter_status(
                &rows.query,
                rows.items.len(),
                rows.unfiltered_count(),
            )],
        }
    }

    pub fn draw(mut self, frame: &mut Frame, area: Area, state: &State) {
        let ((selected, top, length), is_focused) =
            (state.list_position(), state.focus == Focus::List);
        let line = |(index, cells): (usize, Cells)| {
            cells.line(area.columns(), (index == selected).then_some(is_focused))
        };
        let mut lines: Vec<Line> = (top..).zip(self.rows).map(line).collect();
        if lines.is_empty() {
            lines.push(Line::styled(format!(" {}", self.when_empty), theme::QUIET));
        }
        self.status
            .push((length > area.rows()).then(|| format!("{} of {length}", selected + 1)));
        fill(
            frame,
            area,
            pane(self.title, is_focused).title_bottom(corner(joined(self.status))),
            lines,
        );
    }
}

impl Cells {
    /// `selected` says, for the selected row, whether its pane has the focus.
    fn line(self, columns: usize, selected: Option<bool>) -> Line<'static> {
        let text = fit(
            &escape::line(&self.text),
            columns.saturating_sub(width(&self.label) + width(&self.right) + 5),
        );
        let mark = if self.is_marked { "*" } else { " " };
        let Some(is_focused) = selected else {
            let (label, text) = (
                Span::styled(self.label, self.label_style),
                Span::styled(format!(" {text} "), self.text_style),
            );
            return vec![" ".into(), mark.bold(), label, text, self.right.dim()].into();
        };
        Line::styled(
            format!(">{mark}{} {text} {} ", self.label, self.right),
            theme::selected(is_focused),
        )
    }
}
