//! What the keys of the memory panel do.

use super::event::{Effect, MemoryAct};
use super::guard::Press;
use super::keymap::MemoryAction;
use super::modal::Confirmation;
use super::state::State;
use crate::base::model::{MemoryStatus, short_id};
use crate::domain::memory::MemoryDecision;
use crate::domain::review::MemoryView;

/// Why the key does nothing just now.
pub fn obstacle(state: &State, action: MemoryAction) -> Option<&'static str> {
    let (panel, shown) = (
        &state.memory,
        state
            .shown_detail()
            .and_then(|detail| detail.card.memory.as_ref()),
    );
    match (action, shown.map(|view| view.memory.status())) {
        (MemoryAction::PullModel, _) if panel.download.is_some() => {
            Some("The model is being fetched.")
        }
        (MemoryAction::PullModel, _) => {
            (!panel.news.lacks_model).then_some("No model needs fetching.")
        }
        (MemoryAction::Digest | MemoryAction::Undo, _) => None,
        (MemoryAction::Rule(_), _) if !panel.marked.is_empty() => None,
        (_, None) => Some("No memory is on the screen."),
        (MemoryAction::Rule(MemoryDecision::Confirm), Some(MemoryStatus::Confirmed)) => {
            Some("It is confirmed already.")
        }
        (MemoryAction::Rule(MemoryDecision::Reject), Some(MemoryStatus::Rejected)) => {
            Some("It is marked as not true already.")
        }
        (MemoryAction::ForgetSession, _) if shown?.origin.is_none() => {
            Some("No agent session said this.")
        }
        _ => None,
    }
}

pub fn act(
    state: &mut State,
    action: MemoryAction,
    press: Press,
) -> Result<Option<Effect>, String> {
    let act = match action {
        MemoryAction::PullModel => {
            state.memory.download = Some((0, 0));
            return Ok(Some(Effect::PullModel));
        }
        MemoryAction::Digest => {
            let project = state
                .detail
                .as_ref()
                .and_then(|detail| detail.card.memory.as_ref()?.memory.project.clone());
            return Ok(Some(Effect::ShowDigest(project)));
        }
        MemoryAction::Mark => {
            let shown = drawn(state, press)?.sealed;
            state.memory.toggle_mark(shown);
            state.memory.step(1);
            state.guard.expect_change();
            return Ok(None);
        }
        MemoryAction::Edit => return Ok(Some(Effect::EditMemory(drawn(state, press)?.sealed))),
        MemoryAction::ForgetSession => {
            let session = drawn(state, press)?.origin.unwrap_or_default();
            let question = format!(
                "Forget all that session {} was first to say? It can be undone.",
                short_id(&session)
            );
            state.confirmation = Some(Confirmation {
                question,
                effect: Effect::Memory(MemoryAct::ForgetSession(session)),
            });
            return Ok(None);
        }
        MemoryAction::Undo => {
            // It is aimed at the last act, not at what has appeared since.
            state.guard.disarm();
            MemoryAct::Undo
        }
        MemoryAction::Rule(verdict) if !state.memory.marked.is_empty() => {
            MemoryAct::Rule(verdict, state.memory.marked.values().cloned().collect())
        }
        MemoryAction::Rule(verdict) => {
            let MemoryView { memory, sealed, .. } = drawn(state, press)?;
            MemoryAct::Rule(
                if verdict == MemoryDecision::Pin && memory.trust.pinned {
                    MemoryDecision::Unpin
                } else {
                    verdict
                },
                vec![sealed],
            )
        }
    };
    let admitted = state.guard.admit(Effect::Memory(act), press)?;
    state.memory.marked.clear();
    Ok(admitted)
}

fn drawn(state: &State, press: Press) -> Result<MemoryView, String> {
    Ok(state
        .drawn_detail(press)?
        .0
        .card
        .memory
        .clone()
        .ok_or("No memory is on the screen.")?)
}
