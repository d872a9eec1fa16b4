//! Draws the list pane, whichever panel fills it.

use ratatui::Frame;
use ratatui::style::{Style, Stylize as _};
use ratatui::text::{Line, Span};

use super::columns::{ColumnLayout, ListCell};
use super::{pane, theme};
use crate::app::layout::PaneArea as _;
use crate::app::list::{FilteredList, ListItem, PanelList as _};
use crate::app::state::{ConsoleState, Focus};
use crate::base::text::escape;
use crate::base::text::wrap::{fit, width};

pub const NOTHING_MATCHES: &str = "Nothing matches; esc clears the filter.";
/// No pane shows more characters of a row's text than this.
pub const MAX_ROW_TEXT: usize = 200;
/// The selection marker, the mark, and a space after the label, the text and the trailer.
const ROW_PADDING: usize = 5;

/// What a panel puts in the list pane.
pub struct ListPane {
    pub title: Line<'static>,
    /// Only the rows that are on the screen.
    pub rows: Vec<ListRow>,
    pub when_empty: &'static str,
    pub status: Vec<String>,
}

#[derive(Default)]
pub struct ListRow {
    pub is_marked: bool,
    /// A word for the row's type or state, padded to the width of its column.
    pub label: Span<'static>,
    /// These come between the label and the text, in aligned columns, as far as there is room.
    pub cells: Vec<ListCell>,
    /// This is escaped and cut to fit when the row is drawn.
    pub text: Span<'static>,
    /// A short text at the right edge, such as an age.
    pub trailer: String,
}

impl ListRow {
    pub fn new(label: String, label_style: Style, text: String, trailer: String) -> Self {
        Self {
            is_marked: false,
            label: Span::styled(label, label_style),
            cells: Vec::new(),
            text: text.into(),
            trailer,
        }
    }

    pub fn with_cells(self, cells: Vec<ListCell>) -> Self {
        Self { cells, ..self }
    }

    /// The width that is left for the cells and the text.
    fn room(&self, columns: usize) -> usize {
        let taken = width(&self.label.content) + width(&self.trailer) + ROW_PADDING;
        columns.saturating_sub(taken)
    }

    /// The row without its first column, which is for the selection marker.
    fn line(self, columns: usize, layout: &ColumnLayout) -> Line<'static> {
        let text_width = self.room(columns).saturating_sub(layout.width());
        let text = fit(&escape::line(&self.text.content), text_width);
        let mark = if self.is_marked { "*" } else { " " };
        let mut line = Line::from(vec![mark.bold(), self.label, " ".into()]);
        line.extend(layout.spans(&self.cells));
        line.push_span(Span::styled(text + " ", self.text.style));
        line.push_span(self.trailer.dim());
        line
    }
}

impl ListPane {
    /// The pane for `height` rows of a list that is held in memory.
    pub fn of_list<T: ListItem + Clone>(
        title: impl Into<Line<'static>>,
        list: &FilteredList<T>,
        height: usize,
        when_empty: &'static str,
        row: impl Fn(&T) -> ListRow,
    ) -> Self {
        let matching = list.matching();
        let total = list.all().len();
        let visible = list.position().visible(matching, height);
        let mut status = Vec::new();
        if let Some(label) = list.restriction_label() {
            let hidden = total - matching.len();
            status.push(format!("only {}, {hidden} hidden", escape::line(label)));
        }
        status.extend(pane::filter_status(
            list.filter_query(),
            matching.len(),
            total,
        ));
        Self {
            title: title.into(),
            rows: visible.iter().map(row).collect(),
            when_empty: if total == 0 {
                when_empty
            } else {
                NOTHING_MATCHES
            },
            status,
        }
    }

    pub fn draw(mut self, frame: &mut Frame, state: &ConsoleState) {
        let area = state.layout.list;
        let position = state.open_panel().list().position();
        let is_focused = state.focus == Focus::List;
        let columns = area.inner_width();
        let room = self.rows.iter().map(|row| row.room(columns)).min();
        let cells = self.rows.iter().map(|row| row.cells.as_slice());
        let layout = ColumnLayout::new(cells, columns, room.unwrap_or(columns));
        let mut lines = Vec::new();
        for (index, row) in (position.top..).zip(self.rows) {
            let mut line = row.line(columns, &layout);
            if index == position.selected {
                line = Line::styled(format!(">{line} "), theme::selected(is_focused));
            } else {
                line.spans.insert(0, " ".into());
            }
            lines.push(line);
        }
        if lines.is_empty() {
            lines.push(Line::styled(format!(" {}", self.when_empty), theme::QUIET));
        }
        if position.length > area.inner_height() {
            let place = format!("{} of {}", position.selected + 1, position.length);
            self.status.push(place);
        }
        let status = pane::status_line(&self.status);
        let border = pane::border(self.title, is_focused).title_bottom(status);
        pane::draw(frame, area, border, lines);
    }
}
