//! What the keys do that decide the card on the screen, or undo a change.

use super::commands::InboxCommand;
use super::picker::Picker;
use super::rule_picker::RulePicker;
use crate::app::card_view::CardView;
use crate::app::keymap::{KeyOutcome, KeyRefusal, require};
use crate::app::modal::Prompt;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::base::model::{FileChange, Payload, short_id};
use crate::base::text::one_line;
use crate::domain::gate::policy::suggestions::RuleScope;
use crate::owner::OwnerAnswer;

pub const NO_REQUEST: &str = "No waiting request is on the screen.";

pub fn waiting_card(state: &ConsoleState) -> Result<&CardView, KeyRefusal> {
    let view = state.visible_card().ok_or(NO_REQUEST)?;
    require(view.pending_payload().is_some(), NO_REQUEST)?;
    Ok(view)
}

pub fn waiting_payload(state: &ConsoleState) -> Result<&Payload, KeyRefusal> {
    let payload = state.visible_card().and_then(CardView::pending_payload);
    Ok(payload.ok_or(NO_REQUEST)?)
}

pub fn undoable_change(state: &ConsoleState) -> Result<&FileChange, KeyRefusal> {
    let change = state.panels.inbox.undoable_change();
    Ok(change.ok_or("There is nothing here to undo.")?)
}

pub fn check_approval(view: &CardView) -> Result<(), KeyRefusal> {
    if let Some(obstacle) = &view.card.approval_blocker {
        return Err(obstacle.clone().into());
    }
    require(
        view.ticked_hunks.is_empty() || view.ticked_hunks.contains(&true),
        "Every hunk is left out. Tick one, or deny.",
    )
}

pub fn approve(state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
    let (view, shown) = state.card_seen_at(press)?;
    let hunks = view.ticked_hunks.clone();
    let command = InboxCommand::Decide(shown, OwnerAnswer::Approve { hunks });
    let unread_rows = state.show_short_rest(press)?;
    state.approve_or_ask(command, unread_rows, press)
}

pub fn check_lasting(state: &ConsoleState, answer: &OwnerAnswer) -> Result<(), KeyRefusal> {
    let card = &waiting_card(state)?.card;
    let checked = answer.check_allowed_for(waiting_payload(state)?);
    checked.map_err(|refusal| match card.why_no_rule() {
        Some(why) => format!(
            "No rule: {}. It can be approved only once.",
            one_line(why, 200)
        )
        .into(),
        None => refusal.into(),
    })
}

/// Allows a heartbeat task from now on. For a call, the owner first chooses the rules.
pub fn approve_lasting(state: &mut ConsoleState, press: KeyPress, scope: RuleScope) -> KeyOutcome {
    let (view, shown) = state.card_seen_at(press)?;
    if view.pending_payload().and_then(Payload::call).is_none() {
        let command = InboxCommand::Decide(shown, OwnerAnswer::Always);
        state.require_card_read(press)?;
        return state.guard.admit(command, press);
    }
    let menu = view.card.rule_menu.clone();
    let menu = menu.ok_or("No rule can be offered now. The card says why.")?;
    let left_out = view.card.why_no_rule().map(str::to_owned);
    state.guard.require_deliberate(press)?;
    let unread_rows = state.show_short_rest(press)?;
    state.rule_picker = Some(RulePicker::new(shown, menu, scope, left_out, unread_rows));
    Ok(None)
}

pub fn edit(state: &ConsoleState, press: KeyPress) -> KeyOutcome {
    let (view, shown) = state.card_seen_at(press)?;
    let command = InboxCommand::EditProposal {
        shown,
        ticked_hunks: view.ticked_hunks.clone(),
    };
    Ok(Some(command.into()))
}

/// The denial goes to the request that is shown now, whatever is selected when it is submitted.
pub fn ask_to_deny(state: &mut ConsoleState, press: KeyPress) -> Result<(), KeyRefusal> {
    let (view, shown) = state.card_seen_at(press)?;
    if let Some(file) = view.pending_payload().and_then(Payload::drifted_file) {
        let question = format!(
            "Revert {file} to the version that you last reviewed? The edit stays on record."
        );
        let denial = InboxCommand::Decide(shown, OwnerAnswer::Deny { reason: None });
        state.ask_to_confirm(&question, denial);
        return Ok(());
    }
    let id = short_id(&shown.id);
    let label = match view.pending_payload() {
        Some(payload) if payload.is_plan() => format!("Send plan {id} back. What should change? "),
        Some(payload) if payload.questions().is_some() => {
            format!("Decline to answer {id}, reason (optional): ")
        }
        _ => format!("Deny {id}, reason (optional): "),
    };
    state.prompt = Some(Prompt::new(label, |text| {
        InboxCommand::Decide(shown, OwnerAnswer::Deny { reason: Some(text) }).into()
    }));
    Ok(())
}

pub fn ask_for_reply(state: &mut ConsoleState, press: KeyPress) -> Result<(), KeyRefusal> {
    let (_, shown) = state.card_seen_at(press)?;
    state.require_card_read(press)?;
    let label = format!("Approve {}, and say: ", short_id(&shown.id));
    state.prompt = Some(Prompt::new(label, |text| {
        InboxCommand::Decide(shown, OwnerAnswer::Reply(text)).into()
    }));
    Ok(())
}

pub fn open_picker(state: &mut ConsoleState, press: KeyPress) -> Result<(), KeyRefusal> {
    let (view, shown) = state.card_seen_at(press)?;
    let questions = view.pending_payload().and_then(Payload::questions);
    let questions = questions.ok_or(NO_REQUEST)?.to_vec();
    state.guard.require_deliberate(press)?;
    state.picker = Some(Picker::new(shown, questions));
    Ok(())
}

pub fn ask_to_undo(state: &mut ConsoleState) -> Result<(), KeyRefusal> {
    let change = undoable_change(state)?;
    let question = format!(
        "Undo {} in {} ({})?",
        short_id(&change.id),
        change.file.filename(),
        one_line(&change.reason, 80)
    );
    let change_id = change.id.clone();
    state.ask_to_confirm(&question, InboxCommand::Undo { change_id });
    Ok(())
}
