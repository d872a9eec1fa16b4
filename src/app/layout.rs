//! Where the panes go. This is not in `ui`, because scrolling and the mouse need it too.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect, Size};

use super::state::{ConsoleState, Focus};

/// On a smaller terminal the console shows only a notice, and decides nothing.
pub const MIN_SIZE: Size = Size::new(30, 8);
/// From this width, the list and the card stand side by side.
const WIDE_FROM: u16 = 100;
/// From this height, the audit pane has a place below them.
const TALL_FROM: u16 = 18;
/// From this height of the panes, the card can spare a row for a long list.
const LONG_LIST_FROM_ROWS: u16 = 10;
const MAX_PAGER_WIDTH: u16 = 100;

/// The area of each pane, with its border. A pane that is not shown has an empty one.
#[derive(Clone, Copy, Default)]
pub struct PaneLayout {
    pub header: Rect,
    pub banner: Rect,
    pub list: Rect,
    pub card: Rect,
    pub audit: Rect,
    pub footer: Rect,
    /// The pager is drawn over the other panes.
    pub pager: Rect,
    /// So is the summary of the marked requests.
    pub summary: Rect,
}

impl PaneLayout {
    /// For a box that rises this far above the footer: all that it covers, and its own area, which
    /// leaves the last row for a message.
    pub fn box_above_footer(&self, height: u16) -> (Rect, Rect) {
        let covered = Rect {
            y: self.footer.y - height,
            height,
            ..self.footer
        };
        let area = Rect {
            height: height.saturating_sub(1),
            ..covered
        };
        (covered, area)
    }
}

/// How a panel shares its room between the list and the card.
#[derive(Clone, Copy, PartialEq)]
pub enum PaneSplit {
    Even,
    /// Most of it goes to the card, which is the long thing to read.
    LargeCard,
    /// The same, but on a narrow screen the list takes one row each from card and audit pane.
    LargeCardLongList,
}

impl PaneLayout {
    pub fn of(state: &ConsoleState) -> Self {
        if state.is_too_small() {
            return Self::default();
        }
        let Size { width, height } = state.size;
        let screen = Rect::new(0, 0, width, height);
        let [header, middle, footer] =
            Layout::vertical([Length(1), Fill(1), Length(1)]).areas(screen);
        let banner_height = state.banner_rows().len().min(usize::from(height / 4)) as u16;
        let [banner, body] = Layout::vertical([Length(banner_height), Fill(1)]).areas(middle);
        let pager_margin = width.saturating_sub(MAX_PAGER_WIDTH) / 2;
        Self {
            header,
            banner,
            footer,
            pager: middle.inner(Margin::new(pager_margin, 0)),
            summary: body,
            ..Self::split_body(state, body)
        }
    }

    /// Places the list, the card and the audit pane.
    fn split_body(state: &ConsoleState, body: Rect) -> Self {
        let is_wide = state.size.width >= WIDE_FROM;
        let is_tall = state.size.height >= TALL_FROM;
        if state.audit_is_full_screen || (state.focus == Focus::Audit && !is_tall) {
            return Self {
                audit: body,
                ..Self::default()
            };
        }
        if state.focus == Focus::Card && !is_wide {
            return Self {
                card: body,
                ..Self::default()
            };
        }

        let split = state.open_panel().pane_split();
        let mut audit_height = 0;
        let mut extra_list_rows = 0;
        if is_tall {
            audit_height = (state.size.height / 5).clamp(5, 12);
            if !is_wide && split == PaneSplit::LargeCardLongList {
                audit_height -= 1;
                extra_list_rows = 2;
            }
        } else if split == PaneSplit::LargeCardLongList && body.height >= LONG_LIST_FROM_ROWS {
            extra_list_rows = 1;
        }
        let [panel, audit] = Layout::vertical([Fill(1), Length(audit_height)]).areas(body);

        let [list, card] = if is_wide {
            let list_width = match split {
                PaneSplit::Even => panel.width / 2,
                _ => list_width_beside_large_card(panel.width),
            };
            Layout::horizontal([Length(list_width), Fill(1)]).areas(panel)
        } else {
            let list_height = match split {
                PaneSplit::Even => panel.height / 2,
                _ => three_tenths(panel.height).clamp(3, 10) + extra_list_rows,
            };
            Layout::vertical([Length(list_height), Fill(1)]).areas(panel)
        };
        Self {
            list,
            card,
            audit,
            ..Self::default()
        }
    }
}

/// The list gets nearly half, until its columns have room. From there on the card grows faster.
fn list_width_beside_large_card(width: u16) -> u16 {
    let nearly_half = width.saturating_mul(9) / 20;
    nearly_half.min(three_tenths(width).clamp(58, 80))
}

fn three_tenths(cells: u16) -> u16 {
    cells.saturating_mul(3) / 10
}

/// Measures the inside of a pane, which has a border one cell thick.
pub trait PaneArea: Copy {
    fn inner_height(self) -> usize;

    fn inner_width(self) -> usize;

    fn has_room(self) -> bool {
        self.inner_height() > 0 && self.inner_width() > 0
    }
}

impl PaneArea for Rect {
    fn inner_height(self) -> usize {
        self.height.saturating_sub(2).into()
    }

    fn inner_width(self) -> usize {
        self.width.saturating_sub(2).into()
    }
}

/// Wrapping needs room for one wide character.
pub const MIN_TEXT_COLUMNS: usize = 2;

/// The columns that are left for text after a space on either side.
pub fn text_columns(width: usize) -> usize {
    width.saturating_sub(2).max(MIN_TEXT_COLUMNS)
}
