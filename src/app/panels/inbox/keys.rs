//! The keys of the Inbox panel, and what they do.

use crokey::key;
use strum::VariantArray as _;

use super::InboxTab;
use super::commands::InboxCommand;
use super::picker::{self, Picker};
use super::rule_picker::RulePicker;
use crate::app::card_view::{CardView, DiffStyle};
use crate::app::keymap::{ActionHandler, Binding, KeyOutcome, KeyRefusal, KeyScope, require};
use crate::app::list::cycle;
use crate::app::modal::Prompt;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::base::model::{FileChange, Payload, short_id};
use crate::base::text::one_line;
use crate::domain::gate::policy::suggestions::RuleScope;
use crate::owner::OwnerAnswer;

pub const DRIFT: KeyScope = KeyScope::new("An outside change");
pub const QUESTION: KeyScope = KeyScope::new("An agent's question");
pub const PLAN: KeyScope = KeyScope::new("An agent's plan");
pub const WAITING: KeyScope = KeyScope::new("A waiting request");
pub const INBOX: KeyScope = KeyScope::new("Inbox");

const NO_REQUEST: &str = "No waiting request is on the screen.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InboxAction {
    Approve,
    ApproveForSession,
    ApproveAlways,
    Deny,
    Reply,
    Answer,
    AnswerInWords,
    Edit,
    ToggleHunk,
    /// Moves the hunk marker by this many hunks.
    MoveHunk(isize),
    Undo,
    /// Moves by this many tabs.
    SwitchTab(isize),
    ToggleDiffStyle,
}

pub fn bindings() -> Vec<Binding> {
    use InboxAction::*;
    vec![
        Binding::new(DRIFT, "approve", Approve, &[key!(a)])
            .hint("keep")
            .help("keep the outside change"),
        Binding::new(DRIFT, "deny", Deny, &[key!(d)])
            .hint("revert")
            .help("revert the file, after a confirmation"),
        Binding::new(QUESTION, "approve", Answer, &[key!(a)])
            .hint("answer")
            .help("choose from the options, one question after another"),
        Binding::new(QUESTION, "reply", AnswerInWords, &[key!(r)])
            .hint("own words")
            .help("start with an answer in your own words"),
        Binding::new(QUESTION, "deny", Deny, &[key!(d)])
            .hint("decline")
            .help("let the agent go on without an answer"),
        Binding::new(PLAN, "approve", Approve, &[key!(a)])
            .hint("approve")
            .help("approve the plan, so that the agent starts on it"),
        Binding::new(PLAN, "deny", Deny, &[key!(d)])
            .hint("send back")
            .help("send the plan back; type what should change, then press enter"),
        Binding::new(WAITING, "approve", Approve, &[key!(a)])
            .hint("approve")
            .help("approve, with the hunks that are ticked"),
        Binding::new(
            WAITING,
            "approveForSession",
            ApproveForSession,
            &[key!(shift - s)],
        )
        .hint("session")
        .help("approve, and choose a rule for that agent session"),
        Binding::new(WAITING, "approveAlways", ApproveAlways, &[key!(shift - a)])
            .hint("always")
            .help("approve, and choose a rule or allow this task from now on"),
        Binding::new(WAITING, "deny", Deny, &[key!(d)])
            .hint("deny")
            .help("deny; type a reason if you like, then press enter"),
        Binding::new(WAITING, "reply", Reply, &[key!(r)])
            .hint("reply")
            .help("approve a question, with a reply of your own"),
        Binding::new(WAITING, "edit", Edit, &[key!(e)])
            .hint("edit")
            .help("edit the proposal in $VISUAL or $EDITOR"),
        Binding::new(WAITING, "toggleHunk", ToggleHunk, &[key!(space)])
            .hint("hunk")
            .help("tick or untick the marked hunk"),
        Binding::new(INBOX, "nextHunk", MoveHunk(1), &[key!(n)])
            .hint("next")
            .help("next hunk"),
        Binding::new(INBOX, "previousHunk", MoveHunk(-1), &[key!(shift - n)]).help("previous hunk"),
        Binding::new(INBOX, "undo", Undo, &[key!(u)])
            .hint("undo")
            .help("undo the selected change, or the one just made"),
        Binding::new(INBOX, "nextList", SwitchTab(1), &[key!(']')])
            .hint("history")
            .help("next list: Waiting, Decided, Changes"),
        Binding::new(INBOX, "previousList", SwitchTab(-1), &[key!('[')]).help("previous list"),
        Binding::new(INBOX, "diffStyle", ToggleDiffStyle, &[key!(s)])
            .help("switch between side-by-side and unified diffs"),
    ]
}

impl ActionHandler for InboxAction {
    fn needs_owner(&self) -> bool {
        !matches!(
            self,
            Self::MoveHunk(_) | Self::SwitchTab(_) | Self::ToggleDiffStyle
        )
    }

    fn check(&self, state: &ConsoleState) -> Result<(), KeyRefusal> {
        match self {
            Self::Approve => check_approval(waiting_card(state)?),
            Self::ApproveForSession => check_lasting(state, &OwnerAnswer::WithRules(Vec::new())),
            Self::ApproveAlways => check_lasting(state, &OwnerAnswer::Always),
            Self::Deny | Self::Answer | Self::AnswerInWords => waiting_card(state).map(drop),
            Self::Reply => require(
                matches!(waiting_payload(state)?, Payload::Question(_)),
                "Only a question takes a reply.",
            ),
            Self::Edit => require(
                matches!(waiting_payload(state)?, Payload::SoulUpdate(_)),
                "Only a proposal for a file can be edited.",
            ),
            Self::ToggleHunk => require(
                waiting_card(state)?.offers_hunks(),
                "This request has no hunks to choose between.",
            ),
            Self::MoveHunk(_) => {
                let hunk_count = state.visible_card().map_or(0, |view| view.hunks().len());
                require(hunk_count > 1, "There is no other hunk.")
            }
            Self::Undo => undoable_change(state).map(drop),
            Self::SwitchTab(_) | Self::ToggleDiffStyle => Ok(()),
        }
    }

    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
        match *self {
            Self::Approve => return approve(state, press),
            Self::ApproveForSession => return approve_lasting(state, press, RuleScope::Session),
            Self::ApproveAlways => return approve_lasting(state, press, RuleScope::Project),
            Self::Edit => return edit(state, press),
            Self::Deny => ask_to_deny(state, press)?,
            Self::Reply => ask_for_reply(state, press)?,
            Self::Answer => open_picker(state, press)?,
            Self::AnswerInWords => {
                open_picker(state, press)?;
                picker::ask_for_words(state);
            }
            Self::Undo => ask_to_undo(state)?,
            Self::ToggleHunk => state.card.as_mut().ok_or(NO_REQUEST)?.toggle_current_hunk(),
            Self::MoveHunk(step) => state
                .card
                .as_mut()
                .ok_or(NO_REQUEST)?
                .move_hunk_marker(step),
            Self::SwitchTab(step) => {
                let inbox = &mut state.panels.inbox;
                inbox.open_tab(cycle(InboxTab::VARIANTS, inbox.tab, step));
            }
            Self::ToggleDiffStyle => {
                state.diff_style = match state.diff_style {
                    DiffStyle::SideBySide => DiffStyle::Unified,
                    DiffStyle::Unified => DiffStyle::SideBySide,
                };
            }
        }
        Ok(None)
    }
}

fn waiting_card(state: &ConsoleState) -> Result<&CardView, KeyRefusal> {
    let view = state.visible_card().ok_or(NO_REQUEST)?;
    require(view.pending_payload().is_some(), NO_REQUEST)?;
    Ok(view)
}

fn waiting_payload(state: &ConsoleState) -> Result<&Payload, KeyRefusal> {
    let payload = state.visible_card().and_then(CardView::pending_payload);
    Ok(payload.ok_or(NO_REQUEST)?)
}

fn undoable_change(state: &ConsoleState) -> Result<&FileChange, KeyRefusal> {
    let change = state.panels.inbox.undoable_change();
    Ok(change.ok_or("There is nothing here to undo.")?)
}

fn check_approval(view: &CardView) -> Result<(), KeyRefusal> {
    if let Some(obstacle) = &view.card.approval_blocker {
        return Err(obstacle.clone().into());
    }
    require(
        view.ticked_hunks.is_empty() || view.ticked_hunks.contains(&true),
        "Every hunk is left out. Tick one, or deny.",
    )
}

fn approve(state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
    let (view, shown) = state.card_seen_at(press)?;
    let hunks = view.ticked_hunks.clone();
    let command = InboxCommand::Decide(shown, OwnerAnswer::Approve { hunks });
    state.guard.admit(command, press)
}

fn check_lasting(state: &ConsoleState, answer: &OwnerAnswer) -> Result<(), KeyRefusal> {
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
fn approve_lasting(state: &mut ConsoleState, press: KeyPress, scope: RuleScope) -> KeyOutcome {
    let (view, shown) = state.card_seen_at(press)?;
    if view.pending_payload().and_then(Payload::call).is_none() {
        let command = InboxCommand::Decide(shown, OwnerAnswer::Always);
        return state.guard.admit(command, press);
    }
    let menu = view.card.rule_menu.clone();
    let menu = menu.ok_or("No rule can be offered now. The card says why.")?;
    let left_out = view.card.why_no_rule().map(str::to_owned);
    state.guard.require_deliberate(press)?;
    state.rule_picker = Some(RulePicker::new(shown, menu, scope, left_out));
    Ok(None)
}

fn edit(state: &ConsoleState, press: KeyPress) -> KeyOutcome {
    let (view, shown) = state.card_seen_at(press)?;
    let command = InboxCommand::EditProposal {
        shown,
        ticked_hunks: view.ticked_hunks.clone(),
    };
    Ok(Some(command.into()))
}

/// The denial goes to the request that is shown now, whatever is selected when it is submitted.
fn ask_to_deny(state: &mut ConsoleState, press: KeyPress) -> Result<(), KeyRefusal> {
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

fn ask_for_reply(state: &mut ConsoleState, press: KeyPress) -> Result<(), KeyRefusal> {
    let (_, shown) = state.card_seen_at(press)?;
    let label = format!("Approve {}, and say: ", short_id(&shown.id));
    state.prompt = Some(Prompt::new(label, |text| {
        InboxCommand::Decide(shown, OwnerAnswer::Reply(text)).into()
    }));
    Ok(())
}

fn open_picker(state: &mut ConsoleState, press: KeyPress) -> Result<(), KeyRefusal> {
    let (view, shown) = state.card_seen_at(press)?;
    let questions = view.pending_payload().and_then(Payload::questions);
    let questions = questions.ok_or(NO_REQUEST)?.to_vec();
    state.guard.require_deliberate(press)?;
    state.picker = Some(Picker::new(shown, questions));
    Ok(())
}

fn ask_to_undo(state: &mut ConsoleState) -> Result<(), KeyRefusal> {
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
