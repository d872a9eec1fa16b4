//! Aligns the cells of a list's rows in columns, and drops columns where the pane is narrow.

use ratatui::style::Style;
use ratatui::text::Span;

use crate::base::text::escape;
use crate::base::text::wrap::{fit, width};

/// From this width of the pane, two spaces follow a cell instead of one.
const ROOMY_FROM: usize = 60;
/// A cell is cut to this share of the pane, so that one long name does not crowd out the rest.
const PANE_WIDTHS_PER_CELL: usize = 6;
const SHORTEST_CUT_CELL: usize = 8;

/// How long a column keeps its place as the pane narrows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CellRank {
    Extra,
    Useful,
    Essential,
}

impl CellRank {
    /// The column is dropped if it would leave less than this for a row's text.
    fn least_text_width(self) -> usize {
        match self {
            Self::Extra => 32,
            Self::Useful => 14,
            Self::Essential => 6,
        }
    }
}

/// A short value, such as a project's name. The cells with the same index form a column.
pub struct ListCell {
    /// Escaped.
    text: String,
    style: Style,
    rank: CellRank,
}

impl ListCell {
    pub fn new(text: &str, style: Style, rank: CellRank) -> Self {
        Self {
            text: escape::line(text).into_owned(),
            style,
            rank,
        }
    }
}

#[derive(Clone, Copy)]
struct Column {
    /// It is zero if the column is empty or was dropped.
    width: usize,
    /// The highest rank among its cells.
    rank: CellRank,
}

pub struct ColumnLayout {
    columns: Vec<Column>,
    gap: usize,
}

impl ColumnLayout {
    /// Measures the cells of `rows`. They share `room` with each row's text.
    pub fn new<'a>(rows: impl Iterator<Item = &'a [ListCell]>, pane: usize, room: usize) -> Self {
        let widest = (pane / PANE_WIDTHS_PER_CELL).max(SHORTEST_CUT_CELL);
        let mut columns: Vec<Column> = Vec::new();
        for (index, cell) in rows.flat_map(|cells| cells.iter().enumerate()) {
            if index == columns.len() {
                columns.push(Column {
                    width: 0,
                    rank: cell.rank,
                });
            }
            let column = &mut columns[index];
            column.width = column.width.max(width(&cell.text)).min(widest);
            column.rank = column.rank.max(cell.rank);
        }
        let gap = if pane >= ROOMY_FROM { 2 } else { 1 };
        let mut layout = Self { columns, gap };
        layout.drop_until_it_fits(room);
        layout
    }

    /// Drops the columns of the lowest rank first, from the right.
    fn drop_until_it_fits(&mut self, room: usize) {
        loop {
            let text_width = room.saturating_sub(self.width());
            let shown = self.columns.iter_mut().filter(|column| column.width > 0);
            match shown.rev().min_by_key(|column| column.rank) {
                Some(column) if text_width < column.rank.least_text_width() => column.width = 0,
                _ => return,
            }
        }
    }

    /// The width of all the columns, with the space after each.
    pub fn width(&self) -> usize {
        let shown = self.columns.iter().filter(|column| column.width > 0);
        shown.map(|column| column.width + self.gap).sum()
    }

    /// One row's cells, each as wide as its column. A row with fewer cells gets blanks.
    pub fn spans(&self, cells: &[ListCell]) -> Vec<Span<'static>> {
        let mut spans = Vec::new();
        for (index, column) in self.columns.iter().enumerate() {
            if column.width == 0 {
                continue;
            }
            let cell = cells.get(index);
            let text = fit(cell.map_or("", |cell| &cell.text), column.width);
            let style = cell.map(|cell| cell.style).unwrap_or_default();
            spans.push(Span::styled(text + &" ".repeat(self.gap), style));
        }
        spans
    }
}

#[cfg(test)]
mod tests {
    use super::CellRank::*;
    use super::*;

    #[test]
    fn columns_are_aligned_and_those_of_low_rank_go_first() {
        let row = |texts: [&str; 4]| -> Vec<ListCell> {
            let ranked = texts.into_iter().zip([Essential, Useful, Extra, Essential]);
            let cell = |(text, rank)| ListCell::new(text, Style::new(), rank);
            ranked.map(cell).collect()
        };
        let rows = [
            row(["店", "one", "7c1e", ""]),
            row(["a-very-long-project", "other", "04b2", ""]),
        ];
        let cases = [
            (
                78,
                [
                    "店             one    7c1e  ",
                    "a-very-long-…  other  04b2  ",
                ],
            ),
            (40, ["店       one   ", "a-very-… other "]),
            (25, ["店       ", "a-very-… "]),
            (12, ["", ""]),
        ];
        for (room, expected) in cases {
            let layout = ColumnLayout::new(rows.iter().map(Vec::as_slice), room, room);
            for (cells, expected) in rows.iter().zip(expected) {
                let spans = layout.spans(cells);
                let text: String = spans.iter().map(|span| &*span.content).collect();
                assert_eq!(text, expected, "{room}");
                assert_eq!(layout.width(), width(expected), "{room}");
            }
        }
    }
}
