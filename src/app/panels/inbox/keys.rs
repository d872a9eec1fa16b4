//! The keys of the Inbox panel, and what they do.

use crokey::key;
use strum::VariantArray as _;

use super::deciding::{
    NO_REQUEST, approve, approve_lasting, ask_for_reply, ask_to_deny, ask_to_undo, check_approval,
    check_lasting, edit, open_picker, undoable_change, waiting_card, waiting_payload,
};
use super::{InboxTab, picker, summary_keys};
use crate::app::card_view::DiffStyle;
use crate::app::keymap::{ActionHandler, Binding, KeyOutcome, KeyRefusal, KeyScope, require};
use crate::app::list::cycle;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::base::model::Payload;
use crate::domain::gate::policy::suggestions::RuleScope;
use crate::owner::{BulkAnswer, OwnerAnswer};

pub const MARKED: KeyScope = KeyScope::new("While requests are marked");
pub const HUNKS: KeyScope = KeyScope::new("A proposal with several hunks");
pub const DRIFT: KeyScope = KeyScope::new("An outside change");
pub const QUESTION: KeyScope = KeyScope::new("An agent's question");
pub const PLAN: KeyScope = KeyScope::new("An agent's plan");
pub const WAITING: KeyScope = KeyScope::new("A waiting request");
pub const MARKING: KeyScope = KeyScope::new("Marking");
pub const INBOX: KeyScope = KeyScope::new("Inbox");
pub const ARRANGING: KeyScope = KeyScope::new("Arranging the inbox");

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
    Mark,
    MarkAll,
    ApproveMarked,
    DenyMarked,
    ConfirmSummary,
    Group,
    Narrow,
}

pub fn bindings() -> Vec<Binding> {
    use InboxAction::*;
    vec![
        Binding::new(MARKED, "approve", ApproveMarked, &[key!(a)])
            .hint("approve marked")
            .help("approve the marked calls that are not risky, after a summary"),
        Binding::new(MARKED, "deny", DenyMarked, &[key!(d)])
            .hint("deny marked")
            .help("deny the marked requests with one reason, after a summary"),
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
            .hint("yes, and say")
            .help("approve a question, with a reply of your own"),
        Binding::new(WAITING, "edit", Edit, &[key!(e)])
            .hint("edit")
            .help("edit the proposal in $VISUAL or $EDITOR"),
        Binding::new(HUNKS, "toggleHunk", ToggleHunk, &[key!(space)])
            .hint("hunk")
            .help("tick or untick the marked hunk"),
        Binding::new(MARKING, "mark", Mark, &[key!(space), key!(m)])
            .hint("mark")
            .help("mark or unmark; where a key ticks a hunk, use the other"),
        Binding::new(MARKING, "markAll", MarkAll, &[key!(shift - m)])
            .help("mark or unmark all that the list shows, or the selected group"),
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
        Binding::new(ARRANGING, "groupBy", Group, &[key!(b)])
            .hint("group")
            .help("group by project, by agent session, or not at all"),
        Binding::new(ARRANGING, "onlyThis", Narrow, &[key!(f)])
            .hint("only this")
            .help("show only this project, only this agent session, or all"),
        Binding::new(INBOX, "diffStyle", ToggleDiffStyle, &[key!(s)])
            .help("switch between side-by-side and unified diffs"),
    ]
}

impl ActionHandler for InboxAction {
    fn needs_owner(&self) -> bool {
        !matches!(
            self,
            Self::MoveHunk(_)
                | Self::SwitchTab(_)
                | Self::ToggleDiffStyle
                | Self::Group
                | Self::Narrow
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
            Self::Mark | Self::MarkAll => require(state.has_selection(), NO_REQUEST),
            Self::ConfirmSummary => summary_keys::covered(state).map(drop),
            Self::Narrow => require(
                state.panels.inbox.can_narrow(),
                "No request of a project or an agent session is selected.",
            ),
            // If these two could be refused, their keys would fall through to the card.
            Self::ApproveMarked | Self::DenyMarked => Ok(()),
            Self::SwitchTab(_) | Self::ToggleDiffStyle | Self::Group => Ok(()),
        }
    }

    fn perform(&self, state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
        match *self {
            Self::Approve => return approve(state, press),
            Self::ApproveForSession => return approve_lasting(state, press, RuleScope::Session),
            Self::ApproveAlways => return approve_lasting(state, press, RuleScope::Project),
            Self::Edit => return edit(state, press),
            Self::ApproveMarked => return Ok(Some(summary_keys::open(state, BulkAnswer::Approve))),
            Self::DenyMarked => {
                let denial = BulkAnswer::Deny { reason: None };
                return Ok(Some(summary_keys::open(state, denial)));
            }
            Self::ConfirmSummary => return summary_keys::confirm(state, press),
            Self::Mark => {
                state.panels.inbox.toggle_mark_and_move_on();
                state.guard.expect_change();
            }
            Self::MarkAll => state.panels.inbox.toggle_all_marks(),
            Self::Group => state.panels.inbox.cycle_grouping(),
            Self::Narrow => state.panels.inbox.narrow(),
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
