//! Where the panes go. It lives here because scrolling and the mouse need it as much as drawing does.

use super::state::{Focus, Panel, State};

pub const SMALLEST: (u16, u16) = (30, 8);
const SIDE_BY_SIDE_FROM: u16 = 100;
const AUDIT_FROM_HEIGHT: u16 = 18;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Area {
    pub x: u16,
    pub y: u16,
    pub width: u16,
    pub height: u16,
}

impl Area {
    /// Rows inside the border.
    pub fn rows(self) -> usize {
        self.height.saturating_sub(2).into()
    }

    /// Columns inside the border.
    pub fn columns(self) -> usize {
        self.width.saturating_sub(2).into()
    }

    pub fn is_empty(self) -> bool {
        self.rows() == 0 || self.columns() == 0
    }

    pub fn contains(self, x: u16, y: u16) -> bool {
        (self.x..self.x + self.width).contains(&x) && (self.y..self.y + self.height).contains(&y)
    }

    fn take_top(&mut self, rows: u16) -> Self {
        let top = Self {
            height: rows.min(self.height),
            ..*self
        };
        (self.y, self.height) = (self.y + top.height, self.height - top.height);
        top
    }

    fn take_bottom(&mut self, rows: u16) -> Self {
        let height = rows.min(self.height);
        self.height -= height;
        Self {
            y: self.y + self.height,
            height,
            ..*self
        }
    }

    fn take_left(&mut self, columns: u16) -> Self {
        let left = Self {
            width: columns.min(self.width),
            ..*self
        };
        (self.x, self.width) = (self.x + left.width, self.width - left.width);
        left
    }
}

/// A pane that has no room is empty.
#[derive(Default)]
pub struct Panes {
    pub header: Area,
    pub banner: Area,
    pub list: Area,
    pub detail: Area,
    pub audit: Area,
    pub footer: Area,
    /// Where the help and an expanded entry open.
    pub overlay: Area,
}

impl Panes {
    pub fn of(state: &State) -> Self {
        let (width, height) = state.size;
        if state.is_too_small() {
            return Self::default();
        }
        let mut body = Area {
            x: 0,
            y: 0,
            width,
            height,
        };
        let mut panes = Self {
            header: body.take_top(1),
            footer: body.take_bottom(1),
            ..Self::default()
        };
        let margin = width.saturating_sub(100) / 2;
        panes.overlay = Area {
            x: margin,
            width: width - 2 * margin,
            ..body
        };
        panes.banner = body.take_top((state.banner().len() as u16).min(height / 4));

        let (is_wide, is_tall) = (width >= SIDE_BY_SIDE_FROM, height >= AUDIT_FROM_HEIGHT);
        if state.audit_is_full_screen || (state.focus == Focus::Audit && !is_tall) {
            panes.audit = body;
            return panes;
        }
        let card_takes_all = state.focus == Focus::Detail && !is_wide;
        // On a small screen, a long queue borrows a row from the audit pane and one from the card.
        let borrowed = u16::from(
            !is_wide && state.panel == Panel::Inbox && state.inbox.rows.unfiltered_count() > 3,
        );
        if is_tall && !card_takes_all {
            panes.audit = body.take_bottom((height / 5).clamp(5, 12) - borrowed);
        }
        // In the inbox the card is the long read; elsewhere the list matters as much.
        let is_inbox = state.panel == Panel::Inbox;
        if is_wide {
            panes.list = body.take_left(if is_inbox {
                (width * 3 / 10).clamp(38, 56)
            } else {
                width / 2
            });
        } else if !card_takes_all {
            panes.list = body.take_top(if is_inbox {
                (body.height * 3 / 10).clamp(3, 10) + 2 * borrowed * u16::from(is_tall)
            } else {
                body.height / 2
            });
        }
        panes.detail = body;
        panes
    }
}

/// The first row to draw so that `selected` is in view, moving as little as possible from `top`.
pub fn scrolled_to(selected: usize, top: usize, rows: usize, total: usize) -> usize {
    top.min(selected)
        .max((selected + 1).saturating_sub(rows.max(1)))
        .min(total.saturating_sub(rows))
}

/// `position` moved by `step`, staying within `0..=last`.
pub fn moved(position: usize, step: isize, last: usize) -> usize {
    position.saturating_add_signed(step).min(last)
}

/// The item `step` places after `current`, going round.
pub fn cycled<T: Copy + PartialEq>(all: &[T], current: T, step: isize) -> T {
    let at = all.iter().position(|item| *item == current).unwrap_or(0);
    all[(at as isize + step).rem_euclid(all.len() as isize) as usize]
}
