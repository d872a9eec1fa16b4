//! Moving about with the keys and the mouse: focus, scrolling, filtering and going back.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use crate::app::layout::PaneArea as _;
use crate::app::list::cycle;
use crate::app::state::{ConsoleState, Focus};

const ROWS_PER_WHEEL_STEP: isize = 3;

/// Moves by `step` rows in `pane`, or in the pager or the summary if one of them is open.
pub fn move_in(state: &mut ConsoleState, pane: Focus, step: isize) {
    if let Some(pager) = &mut state.pager {
        pager.scroll = pager.scroll.saturating_add_signed(step);
        return;
    }
    if let Some(summary) = &mut state.panels.inbox.summary {
        summary.scroll_by(step);
        return;
    }
    match pane {
        Focus::List => move_selection(state, step),
        Focus::Card => {
            if let Some(view) = &mut state.card {
                view.scroll_by(step);
            }
        }
        Focus::Audit => state.audit.move_cursor(step),
    }
}

fn move_selection(state: &mut ConsoleState, step: isize) {
    let position = state.open_panel_mut().list_mut().position_mut();
    let previous = position.selected;
    position.move_by(step);
    if position.selected != previous {
        state.guard.expect_change();
    }
}

/// Moves by whole pages, keeping one row of the old page in view.
pub fn turn_page(state: &mut ConsoleState, pages: isize) {
    let (pane, mut area) = match state.focus {
        Focus::Audit => (Focus::Audit, state.layout.audit),
        Focus::List if state.open_panel().page_keys_move_list() => (Focus::List, state.layout.list),
        Focus::List | Focus::Card => (Focus::Card, state.layout.card),
    };
    if state.pager.is_some() {
        area = state.layout.pager;
    } else if state.panels.inbox.summary.is_some() {
        area = state.layout.summary;
    }
    let rows_per_page = area.inner_height().saturating_sub(1).max(1);
    move_in(state, pane, pages * rows_per_page as isize);
}

pub fn focus_list(state: &mut ConsoleState) {
    state.focus = Focus::List;
    state.audit_is_full_screen = false;
}

pub fn cycle_focus(state: &mut ConsoleState, step: isize) {
    let panes: &[Focus] = if state.has_selection() {
        &[Focus::List, Focus::Card, Focus::Audit]
    } else {
        &[Focus::List, Focus::Audit]
    };
    state.focus = cycle(panes, state.focus, step);
    state.audit_is_full_screen = false;
}

pub fn toggle_full_audit(state: &mut ConsoleState) {
    if state.audit_is_full_screen {
        focus_list(state);
    } else {
        state.focus = Focus::Audit;
        state.audit_is_full_screen = true;
    }
}

/// Backs out of the innermost thing that is open. It never decides anything.
pub fn go_back(state: &mut ConsoleState) {
    if let Some(prompt) = state.prompt.take() {
        if prompt.is_filter() {
            set_filter_query(state, "");
        }
        return;
    }
    // From the card, going back returns to the list and leaves the list's filter alone.
    let is_in_card = state.focus == Focus::Card && state.pager.is_none();
    if state.confirmation.is_some() {
        state.confirmation = None;
    } else if state.panels.inbox.summary.is_some() && state.pager.is_none() {
        state.panels.inbox.summary = None;
    } else if !filter_query(state).is_empty() && !is_in_card {
        set_filter_query(state, "");
    } else if state.pager.is_some() {
        state.pager = None;
    } else {
        if state.focus == Focus::List {
            state.open_panel_mut().on_back();
        }
        focus_list(state);
    }
}

/// The filter of the pager if it is open, or else of the audit pane or the panel's list.
pub fn filter_query(state: &ConsoleState) -> &str {
    if let Some(pager) = &state.pager {
        &pager.query
    } else if state.focus == Focus::Audit {
        state.audit.filter_query()
    } else {
        state.open_panel().list().filter_query()
    }
}

pub fn set_filter_query(state: &mut ConsoleState, query: &str) {
    if let Some(pager) = &mut state.pager {
        query.clone_into(&mut pager.query);
        pager.scroll = 0;
    } else if state.focus == Focus::Audit {
        state.audit.set_filter_query(query);
    } else {
        state.open_panel_mut().list_mut().set_filter_query(query);
    }
}

pub fn on_mouse(state: &mut ConsoleState, mouse: MouseEvent) {
    let is_picking = state.picker.is_some() || state.rule_picker.is_some();
    if state.prompt.is_some() || state.confirmation.is_some() || is_picking {
        return;
    }
    let Some(pane) = pane_at(state, Position::new(mouse.column, mouse.row)) else {
        return;
    };
    let is_covered = state.pager.is_some() || state.panels.inbox.summary.is_some();
    match mouse.kind {
        MouseEventKind::ScrollDown if is_covered => move_in(state, pane, ROWS_PER_WHEEL_STEP),
        MouseEventKind::ScrollUp if is_covered => move_in(state, pane, -ROWS_PER_WHEEL_STEP),
        MouseEventKind::ScrollDown => on_wheel(state, pane, 1),
        MouseEventKind::ScrollUp => on_wheel(state, pane, -1),
        MouseEventKind::Down(MouseButton::Left) if !is_covered => {
            state.focus = pane;
            if pane == Focus::List {
                select_clicked_row(state, mouse.row);
            }
        }
        _ => {}
    }
}

fn pane_at(state: &ConsoleState, position: Position) -> Option<Focus> {
    if state.layout.list.contains(position) {
        Some(Focus::List)
    } else if state.layout.card.contains(position) {
        Some(Focus::Card)
    } else if state.layout.audit.contains(position) {
        Some(Focus::Audit)
    } else {
        None
    }
}

fn on_wheel(state: &mut ConsoleState, pane: Focus, step: isize) {
    let rows = step * ROWS_PER_WHEEL_STEP;
    match pane {
        Focus::List => move_selection(state, step),
        Focus::Audit => state.audit.scroll_by(rows),
        Focus::Card => move_in(state, pane, rows),
    }
}

/// A click on the border or below the last row selects nothing.
fn select_clicked_row(state: &mut ConsoleState, screen_row: u16) {
    let area = state.layout.list;
    let Some(row) = screen_row.checked_sub(area.y + 1).map(usize::from) else {
        return;
    };
    let position = state.open_panel().list().position();
    let clicked = position.top + row;
    if row < area.inner_height() && clicked < position.length {
        move_selection(state, clicked as isize - position.selected as isize);
    }
}
