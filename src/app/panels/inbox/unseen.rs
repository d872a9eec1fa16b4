//! What an approving key does while a part of its card has not been on the screen.

use super::commands::InboxCommand;
use crate::app::keymap::{KeyOutcome, KeyRefusal};
use crate::app::layout::PaneArea as _;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::base::text::plural;

/// With more pages than this to go, the owner is asked instead of being led through each.
const MAX_PAGES_TO_SHOW: usize = 4;

impl ConsoleState {
    /// Refuses the key while a part of what it would approve has not been drawn, and scrolls there.
    pub(in crate::app) fn require_card_read(&mut self, press: KeyPress) -> Result<(), KeyRefusal> {
        let Some(view) = &mut self.card else {
            return Ok(());
        };
        let Some(unseen) = view.unseen_rows() else {
            return Ok(());
        };
        self.guard.require_deliberate(press)?;
        view.scroll_to_unseen(unseen.first);
        Err(self.read_on_refusal())
    }

    /// The same, but a long rest with no warning in it is not shown. Returns how many rows that
    /// leaves unread, for `approve_or_ask`.
    pub(super) fn show_short_rest(&mut self, press: KeyPress) -> Result<usize, KeyRefusal> {
        let longest_rest = MAX_PAGES_TO_SHOW * self.layout.card.inner_height();
        match self.card.as_ref().and_then(|view| view.unseen_rows()) {
            Some(unseen) if unseen.count > longest_rest && !unseen.has_warning => Ok(unseen.count),
            _ => self.require_card_read(press).map(|()| 0),
        }
    }

    /// Lets an approval through if all of its card has been read, and otherwise asks first.
    pub(super) fn approve_or_ask(
        &mut self,
        approval: InboxCommand,
        unread_rows: usize,
        press: KeyPress,
    ) -> KeyOutcome {
        if unread_rows == 0 {
            return self.guard.admit(approval, press);
        }
        self.guard.require_deliberate(press)?;
        let rows = plural(unread_rows, "row");
        let question = format!("{rows} of this have not been on the screen. Approve it unread?");
        self.ask_to_confirm(&question, approval);
        Ok(None)
    }
}
