//! The keys of the review of pairs, and what they do.

use crokey::key;

use super::commands::MemoryPanelCommand;
use super::keys::MemoryAction;
use crate::app::keymap::{Binding, KeyOutcome, KeyRefusal, KeyScope};
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::base::model::SealedMemory;
use crate::domain::memory::pairs::PairChoice;
use crate::domain::review::Card;

pub const MEMORY_PAIRS: KeyScope = KeyScope::new("Memory: duplicates and conflicts");

const NO_PAIR: &str = "No pair is on the screen.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PairAction {
    KeepOlder,
    KeepNewer,
    KeepBoth,
    Merge,
}

pub fn bindings() -> Vec<Binding> {
    use PairAction::*;
    let binding = |name, action: MemoryAction, key| {
        Binding::new(MEMORY_PAIRS, name, action, &[key]).giving_way()
    };
    vec![
        binding("memoryKeepA", MemoryAction::Pair(KeepOlder), key!(a))
            .hint("keep A")
            .help("confirm the older fact, which supersedes the newer"),
        binding("memoryKeepB", MemoryAction::Pair(KeepNewer), key!(b))
            .hint("keep B")
            .help("confirm the newer fact, which supersedes the older"),
        binding("memoryKeepBoth", MemoryAction::Pair(KeepBoth), key!('='))
            .hint("both")
            .help("keep both; the pair is not offered again"),
        binding("memoryMerge", MemoryAction::Pair(Merge), key!(m))
            .hint("merge")
            .help("write one fact in place of both, in $VISUAL or $EDITOR"),
        binding("memoryUndo", MemoryAction::Undo, key!(u))
            .hint("undo")
            .help("undo your last change to memory"),
        binding("memoryReview", MemoryAction::ToggleReview, key!(r))
            .hint("back")
            .help("go back to all memories"),
    ]
}

pub(super) fn check(state: &ConsoleState) -> Result<(), KeyRefusal> {
    let view = state.visible_card().ok_or(NO_PAIR)?;
    pair_on(&view.card).map(drop)
}

pub(super) fn perform(state: &mut ConsoleState, action: PairAction, press: KeyPress) -> KeyOutcome {
    let (view, _) = state.card_seen_at(press)?;
    let pair = pair_on(&view.card)?;
    let choice = match action {
        PairAction::KeepOlder => PairChoice::First,
        PairAction::KeepNewer => PairChoice::Second,
        PairAction::KeepBoth => PairChoice::Both,
        PairAction::Merge => return Ok(Some(MemoryPanelCommand::Merge(pair).into())),
    };
    if choice != PairChoice::Both {
        state.require_card_read(press)?;
    }
    state
        .guard
        .admit(MemoryPanelCommand::Settle(pair, choice), press)
}

fn pair_on(card: &Card) -> Result<[SealedMemory; 2], KeyRefusal> {
    // The card of an import can have two members as well, but never has columns.
    let group = card
        .memory_group
        .as_ref()
        .filter(|_| card.note_columns.is_some());
    let members = group.ok_or(NO_PAIR)?.members.clone();
    members.try_into().map_err(|_| NO_PAIR.into())
}
