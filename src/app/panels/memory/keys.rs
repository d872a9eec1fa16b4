//! The keys of the Memory panel, and what they do.

use crokey::key;

use super::commands::MemoryPanelCommand;
use super::loader::{DownloadProgress, MemoryPanelQuery};
use super::pair_keys::{self, PairAction};
use crate::app::event::{ReadRequest, SideEffect};
use crate::app::keymap::{ActionHandler, Binding, KeyOutcome, KeyRefusal, KeyScope, require};
use crate::app::modal::Prompt;
use crate::app::panels::PanelQuery;
use crate::app::state::{ConsoleState, Focus};
use crate::app::type_ahead::KeyPress;
use crate::base::model::session::short_session_id;
use crate::base::model::{MemoryStatus, SealedMemory};
use crate::domain::memory::{MemoryDecision, scope};
use crate::domain::review::MemoryView;

pub const MEMORY: KeyScope = KeyScope::new("Memory");

const NO_MEMORY: &str = "No memory is on the screen.";
const ONLY_FOR_ONE: &str = "This row stands for several memories. Move down to one of them.";
const NO_SESSION: &str = "This memory did not come from an agent session.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryAction {
    /// Decides the marked memories, or else those on the card.
    Decide(MemoryDecision),
    Edit,
    Undo,
    Mark,
    ShowDigest,
    DownloadModel,
    ForgetSession,
    ChangeScope,
    /// Shows only the memories with the selected one's scope, or all again.
    NarrowToScope,
    ToggleReview,
    Pair(PairAction),
}

pub fn bindings() -> Vec<Binding> {
    use MemoryAction::*;
    use MemoryDecision::{Confirm, Forget, Pin, Reject};
    vec![
        Binding::new(MEMORY, "memoryConfirm", Decide(Confirm), &[key!(c)])
            .hint("confirm")
            .help("confirm; this also brings back a superseded memory"),
        Binding::new(MEMORY, "memoryPin", Decide(Pin), &[key!(p)])
            .hint("pin")
            .help("confirm and keep in the digest, or unpin"),
        Binding::new(MEMORY, "memoryReject", Decide(Reject), &[key!(x)])
            .hint("not true")
            .help("mark as not true, so that agents cannot save it again"),
        Binding::new(MEMORY, "memoryReview", ToggleReview, &[key!(r)])
            .giving_way()
            .hint("review")
            .help("review the facts that may repeat or contradict each other"),
        Binding::new(MEMORY, "memoryEdit", Edit, &[key!(e)])
            .hint("edit")
            .help("edit in $VISUAL or $EDITOR, which also confirms"),
        Binding::new(MEMORY, "memoryForget", Decide(Forget), &[key!(f)])
            .hint("forget")
            .help("forget"),
        Binding::new(MEMORY, "memoryUndo", Undo, &[key!(u)])
            .hint("undo")
            .help("undo your last change to memory"),
        Binding::new(MEMORY, "memoryScope", ChangeScope, &[key!(s)])
            .giving_way()
            .hint("scope")
            .help("limit to a project, or make global"),
        Binding::new(MEMORY, "memoryOnlyThisScope", NarrowToScope, &[key!(o)])
            .giving_way()
            .hint("only this")
            .help("show only this memory's scope, or all; the filter takes in:NAME too"),
        Binding::new(MEMORY, "memoryMark", Mark, &[key!(space)])
            .hint("mark")
            .help("mark, so that the next decision or change of scope acts on several"),
        Binding::new(MEMORY, "memoryShowDigest", ShowDigest, &[key!(v)])
            .hint("digest")
            .help("view the digest as an agent gets it"),
        Binding::new(MEMORY, "memoryDownloadModel", DownloadModel, &[key!(m)])
            .hint("model")
            .help("download the model for search by meaning (23 MB)"),
        Binding::new(
            MEMORY,
            "memoryForgetSession",
            ForgetSession,
            &[key!(shift - f)],
        )
        .help("forget everything from this memory's agent session"),
    ]
}

impl ActionHandler for MemoryAction {
    fn needs_owner(&self) -> bool {
        !matches!(
            self,
            Self::ShowDigest | Self::DownloadModel | Self::NarrowToScope | Self::ToggleReview
        )
    }

    fn check(&self, state: &ConsoleState) -> Result<(), KeyRefusal> {
        let panel = &state.panels.memory;
        match self {
            Self::Decide(_) | Self::ChangeScope
                if !panel.marked.is_empty() || shows_import(state) =>
            {
                Ok(())
            }
            Self::Decide(decision) => check_decision(*decision, shown_memory(state)?),
            Self::NarrowToScope if is_narrowed(state) => Ok(()),
            Self::Edit | Self::Mark | Self::ChangeScope | Self::NarrowToScope => {
                shown_memory(state).map(drop)
            }
            Self::ForgetSession => {
                require(shown_memory(state)?.first_session.is_some(), NO_SESSION)
            }
            Self::DownloadModel => {
                require(panel.download.is_none(), "The model is being downloaded.")?;
                require(panel.summary.lacks_model, "No model needs downloading.")
            }
            Self::Pair(_) => pair_keys::check(state),
            Self::Undo | Self::ShowDigest | Self::ToggleReview => Ok(()),
        }
    }

    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
        match self {
            Self::Decide(decision) => decide(state, *decision, press),
            Self::Edit => {
                let shown = memory_seen_at(state, press)?.sealed.clone();
                Ok(Some(MemoryPanelCommand::Edit(shown).into()))
            }
            Self::Undo => {
                let undo = MemoryPanelCommand::Undo;
                let effect = state.guard.admit_without_card(undo, press)?;
                state.panels.memory.marked.clear();
                Ok(effect)
            }
            Self::Mark => mark_and_move_on(state, press),
            Self::ShowDigest => {
                let shown = shown_memory(state).ok();
                let project = shown.and_then(|view| view.memory.project.clone());
                Ok(Some(read(MemoryPanelQuery::Digest { project })))
            }
            Self::DownloadModel => {
                state.panels.memory.download = Some(DownloadProgress::default());
                Ok(Some(read(MemoryPanelQuery::DownloadModel)))
            }
            Self::ForgetSession => ask_to_forget_session(state, press),
            Self::ChangeScope => ask_for_scope(state, press),
            Self::NarrowToScope => toggle_scope_filter(state),
            Self::ToggleReview => {
                state.panels.memory.toggle_review();
                state.focus = Focus::List;
                Ok(None)
            }
            Self::Pair(action) => pair_keys::perform(state, *action, press),
        }
    }
}

fn check_decision(decision: MemoryDecision, shown: &MemoryView) -> Result<(), KeyRefusal> {
    match (decision, shown.memory.status()) {
        (MemoryDecision::Confirm, MemoryStatus::Confirmed) => {
            Err("This memory is confirmed already.".into())
        }
        (MemoryDecision::Reject, MemoryStatus::Rejected) => {
            Err("This memory is marked as not true already.".into())
        }
        _ => Ok(()),
    }
}

fn decide(state: &mut ConsoleState, mut decision: MemoryDecision, press: KeyPress) -> KeyOutcome {
    let memories = memories_aimed_at(state, press)?;
    if state.panels.memory.marked.is_empty() {
        let is_pinned = shown_memory(state).is_ok_and(|shown| shown.memory.trust.pinned);
        if decision == MemoryDecision::Pin && is_pinned {
            decision = MemoryDecision::Unpin;
        }
        if matches!(decision, MemoryDecision::Confirm | MemoryDecision::Pin) {
            state.require_card_read(press)?;
        }
    }
    let command = MemoryPanelCommand::Decide(decision, memories);
    let effect = state.guard.admit(command, press)?;
    state.panels.memory.marked.clear();
    Ok(effect)
}

/// The marked memories, or else the one or the several on the card.
fn memories_aimed_at(
    state: &ConsoleState,
    press: KeyPress,
) -> Result<Vec<SealedMemory>, KeyRefusal> {
    let marked = &state.panels.memory.marked;
    if !marked.is_empty() {
        return Ok(marked.values().cloned().collect());
    }
    let (view, _) = state.card_seen_at(press)?;
    match (&view.card.memory, &view.card.memory_group) {
        (Some(shown), _) => Ok(vec![shown.sealed.clone()]),
        (None, Some(group)) if !group.members.is_empty() => Ok(group.members.clone()),
        _ => Err(NO_MEMORY.into()),
    }
}

fn ask_for_scope(state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
    let memories = memories_aimed_at(state, press)?;
    let label = "New scope (global, a project's name, or a folder): ".to_owned();
    state.prompt = Some(Prompt::new(label, |typed| {
        MemoryPanelCommand::ChangeScope(memories, typed).into()
    }));
    state.panels.memory.marked.clear();
    Ok(None)
}

fn is_narrowed(state: &ConsoleState) -> bool {
    scope::name_in_filter(&state.panels.memory.query.filter).is_some()
}

fn toggle_scope_filter(state: &mut ConsoleState) -> KeyOutcome {
    state.panels.memory.query.filter = if is_narrowed(state) {
        String::new()
    } else {
        scope::filter_word(shown_memory(state)?.memory.project.as_deref())
    };
    Ok(None)
}

fn mark_and_move_on(state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
    let shown = memory_seen_at(state, press)?.sealed.clone();
    let panel = &mut state.panels.memory;
    panel.toggle_mark(shown);
    panel.position.move_by(1);
    state.guard.expect_change();
    Ok(None)
}

fn ask_to_forget_session(state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
    let origin = memory_seen_at(state, press)?.first_session.clone();
    let session = origin.ok_or(NO_SESSION)?;
    let question = format!(
        "Forget every memory that session {} was the first to save? You can undo this.",
        short_session_id(&session)
    );
    state.ask_to_confirm(&question, MemoryPanelCommand::ForgetSession(session));
    Ok(None)
}

fn read(query: MemoryPanelQuery) -> SideEffect {
    SideEffect::Read(ReadRequest::Panel(PanelQuery::Memory(query)))
}

fn shows_import(state: &ConsoleState) -> bool {
    let card = state.visible_card().map(|view| &view.card);
    card.is_some_and(|card| card.memory_group.is_some())
}

fn shown_memory(state: &ConsoleState) -> Result<&MemoryView, KeyRefusal> {
    require(!shows_import(state), ONLY_FOR_ONE)?;
    let view = state.visible_card().ok_or(NO_MEMORY)?;
    Ok(view.card.memory.as_ref().ok_or(NO_MEMORY)?)
}

/// The memory on the card, provided that it was on the screen when the key went down.
fn memory_seen_at(state: &ConsoleState, press: KeyPress) -> Result<&MemoryView, KeyRefusal> {
    let (view, _) = state.card_seen_at(press)?;
    Ok(view.card.memory.as_ref().ok_or(NO_MEMORY)?)
}
