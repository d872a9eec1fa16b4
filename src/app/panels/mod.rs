//! The panels, and the list that ties them to the rest of the console.
//!
//! To add a panel:
//!
//! 1. Give it a folder here. `rules` is a small one to copy: `mod.rs` has the state and its row
//!    type, `keys.rs` the keys, `commands.rs` what they change, and `loader.rs` what it reads.
//! 2. Add its module and its row below.
//! 3. Draw it in a file under `ui/panels`. The compiler points to the place that names that file.
//! 4. If its rows need a new kind of card, build that in `domain/review`.

pub mod audit;
pub mod heartbeat;
pub mod inbox;
pub mod memory;
mod registry;
pub mod rules;
pub mod sessions;
pub mod telegram;

use std::time::Duration;

use super::card_view::CardView;
use super::command::{ConsoleCommand, HomeCommand};
use super::event::SideEffect;
use super::keymap::{ActionHandler, Binding, KeyAction, KeyScope};
use super::layout::PaneSplit;
use super::list::{ListItem, PanelList};
use super::loader::{Loader, Refresh};
use super::runtime::EventSender;
use crate::base::model::Timestamp;
use crate::domain::context::Context;

// The tabs, in order. The audit pane is not among them, because it is shown below every panel.
registry::define_panels! {
    Inbox => inbox::InboxPanel,
    Memory => memory::MemoryPanel,
    Heartbeat => heartbeat::HeartbeatPanel,
    Telegram => telegram::TelegramPanel,
    Rules => rules::RulesPanel,
    Sessions => sessions::SessionsPanel,
}

/// The part of a panel that involves its own types.
pub trait PanelDefinition: Panel + Default {
    /// A row of its list.
    type Item: ListItem;
    /// What its keys mean.
    type Action: ActionHandler;
    /// What it can change in the home.
    type Command: HomeCommand;
    type Loader: Loader;

    /// What the help says about the key that opens the panel.
    const HELP: &'static str;

    fn bindings() -> Vec<Binding>;

    fn selection(&self) -> Option<Self::Item>;

    /// Takes in what its loader has read.
    fn apply(&mut self, data: DataOf<Self>) -> DataChange;

    /// Runs after every event while the panel is open. It may ask the loader for more data.
    fn after_update(&mut self, _list_height: usize) -> Option<QueryOf<Self>> {
        None
    }
}

pub type DataOf<P> = <<P as PanelDefinition>::Loader as Loader>::Data;
pub type QueryOf<P> = <<P as PanelDefinition>::Loader as Loader>::Query;

/// The part of a panel that the console uses without knowing which panel it is.
pub trait Panel {
    fn list(&self) -> &dyn PanelList;

    fn list_mut(&mut self) -> &mut dyn PanelList;

    /// The scopes of its bindings that apply with this card open, the most specific first.
    fn key_scopes(&self, card: Option<&CardView>) -> Vec<KeyScope>;

    fn pane_split(&self) -> PaneSplit {
        PaneSplit::Even
    }

    /// Whether the page keys move through the list. Otherwise they turn the card's pages.
    fn page_keys_move_list(&self) -> bool {
        false
    }

    /// Whether a new list is on its way. It may change the selection, so the card waits for it.
    fn is_list_loading(&self) -> bool {
        false
    }

    /// How often the ages in the panel need to be drawn again. Most are shown in minutes.
    fn redraw_interval(&self) -> Duration {
        Duration::from_secs(20)
    }

    /// Runs when the panel's key is pressed, even if the panel is open already.
    fn on_open(&mut self) {}

    /// Runs when the back key is pressed in the list, and there is nothing else to close.
    fn on_back(&mut self) {}

    /// Runs when the settings, the secrets, the rules or a soul file may have changed.
    fn on_files_changed(&mut self) {}

    /// Runs before each frame, with the time from which its ages are counted.
    fn set_clock(&mut self, _now: Timestamp) {}
}

/// What new data means for the rest of the console.
#[derive(Default)]
pub struct DataChange {
    /// Something has come that wants the owner's attention.
    pub has_arrivals: bool,
    /// The card must be read again even if its row is unchanged, because it says more than the row.
    pub card_is_stale: bool,
}

impl PanelItem {
    /// Whether both stand for the same row, perhaps with different content.
    pub fn is_same_row(&self, other: &Self) -> bool {
        let is_same_panel = std::mem::discriminant(self) == std::mem::discriminant(other);
        is_same_panel && self.inner().id() == other.inner().id()
    }
}
