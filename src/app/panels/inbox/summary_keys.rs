//! The keys of the summary of marked requests, and what they do.

use crokey::key;

use super::commands::InboxCommand;
use super::keys::InboxAction;
use super::summary::MarkSummary;
use crate::app::card_view::ShownRevision;
use crate::app::event::{ReadRequest, SideEffect};
use crate::app::keymap::global::GlobalAction;
use crate::app::keymap::{Binding, KeyOutcome, KeyRefusal, KeyScope, require};
use crate::app::modal::Prompt;
use crate::app::panels::PanelQuery;
use crate::app::state::ConsoleState;
use crate::app::type_ahead::KeyPress;
use crate::base::text::plural;
use crate::owner::BulkAnswer;

pub const SUMMARY: KeyScope = KeyScope::new("The summary of marked requests");

const NOT_OPEN: &str = "No summary is open.";

pub fn bindings() -> Vec<Binding> {
    use GlobalAction::{Back, Bottom, Down, PageDown, PageUp, Top, Up};
    let close_keys = [key!(n), key!(esc), key!(q), key!(ctrl - c)];
    vec![
        Binding::new(SUMMARY, "confirm", InboxAction::ConfirmSummary, &[key!(y)])
            .hint("yes")
            .help("go ahead, or first show what has not been on the screen"),
        Binding::new(SUMMARY, "decline", Back, &close_keys)
            .hint("no")
            .help("cancel; the marks stay"),
        Binding::new(SUMMARY, "down", Down, &[key!(j), key!(down)])
            .hint("scroll")
            .help("down"),
        Binding::new(SUMMARY, "up", Up, &[key!(k), key!(up)]).help("up"),
        Binding::new(
            SUMMARY,
            "pageDown",
            PageDown,
            &[key!(pagedown), key!(ctrl - d)],
        )
        .help("a page down"),
        Binding::new(SUMMARY, "pageUp", PageUp, &[key!(pageup), key!(ctrl - u)]).help("a page up"),
        Binding::new(SUMMARY, "top", Top, &[key!(g), key!(home)]).help("to the top"),
        Binding::new(SUMMARY, "bottom", Bottom, &[key!(shift - g), key!(end)])
            .help("to the bottom"),
    ]
}

pub(super) fn open(state: &mut ConsoleState, answer: BulkAnswer) -> SideEffect {
    let inbox = &mut state.panels.inbox;
    let query = inbox.summary_query(answer);
    inbox.summary = Some(MarkSummary::new(query.clone()));
    SideEffect::Read(ReadRequest::Panel(PanelQuery::Inbox(query)))
}

/// What the open summary covers, unless that is nothing.
pub(super) fn covered(state: &ConsoleState) -> Result<&[ShownRevision], KeyRefusal> {
    let summary = state.panels.inbox.summary.as_ref().ok_or(NOT_OPEN)?;
    let covered = summary
        .covered()
        .ok_or("The summary is still being read.")?;
    require(!covered.is_empty(), "Every marked request is left out.")?;
    Ok(covered)
}

/// Decides what the summary covers. If some of it has not been drawn, it shows that instead.
pub(super) fn confirm(state: &mut ConsoleState, press: KeyPress) -> KeyOutcome {
    state.guard.require_deliberate(press)?;
    let covered = covered(state)?.to_vec();
    let summary = state.panels.inbox.summary.as_mut().ok_or(NOT_OPEN)?;
    if let Some(row) = summary.first_unseen_row() {
        summary.scroll = row;
        return Err(state.read_on_refusal());
    }
    let revision = summary.revision_once_seen();
    require(
        revision.is_some_and(|it| state.guard.was_drawn(&it, press)),
        "This appeared as the key was pressed. Read it, then press again.",
    )?;

    let covered_ids = covered.iter().map(|it| it.id.clone()).collect();
    let mut effect = None;
    if *summary.answer() == BulkAnswer::Approve {
        let command = InboxCommand::DecideMarked(covered, BulkAnswer::Approve);
        effect = state.guard.admit(command, press)?;
    } else {
        state.prompt = Some(ask_for_reason(covered));
    }
    // What was left out is unmarked, so that the next key acts on its card.
    state.panels.inbox.marked = covered_ids;
    state.panels.inbox.drop_marks_of_closed_requests();
    state.panels.inbox.summary = None;
    Ok(effect)
}

fn ask_for_reason(covered: Vec<ShownRevision>) -> Prompt {
    let requests = plural(covered.len(), "request");
    Prompt::new(format!("Deny {requests}, reason (optional): "), |text| {
        InboxCommand::DecideMarked(covered, BulkAnswer::Deny { reason: Some(text) }).into()
    })
}
