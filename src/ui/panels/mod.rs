//! How each panel looks. There is one file for each.

mod heartbeat;
mod inbox;
mod memory;
mod rules;
mod sessions;
mod telegram;

use ratatui::text::Span;

use super::list::ListPane;
use super::placeholder::Placeholder;
use crate::app::panels::PanelId;
use crate::app::state::ConsoleState;
use crate::base::model::Timestamp;

pub fn view_of(state: &ConsoleState, id: PanelId) -> &dyn PanelView {
    match id {
        PanelId::Inbox => &state.panels.inbox,
        PanelId::Memory => &state.panels.memory,
        PanelId::Heartbeat => &state.panels.heartbeat,
        PanelId::Telegram => &state.panels.telegram,
        PanelId::Rules => &state.panels.rules,
        PanelId::Sessions => &state.panels.sessions,
    }
}

pub trait PanelView {
    /// The list, for a pane with room for `height` rows.
    fn list_pane(&self, height: usize, now: Timestamp) -> ListPane;

    /// A few characters on the panel's tab, if something in it needs a look.
    fn badge(&self) -> Option<String>;

    /// A few more characters for the tab, which need no look. They are left out if room is short.
    fn tab_aside(&self) -> Option<String> {
        None
    }

    /// A word or two for the right of the header, whichever panel is open.
    fn header_status(&self) -> Option<Span<'static>> {
        None
    }

    /// What to show while there is no card.
    fn placeholder(&self, _state: &ConsoleState) -> Option<Placeholder> {
        None
    }
}
