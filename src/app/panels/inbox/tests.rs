//! Tests of the Inbox panel.

use serde_json::json;

use super::InboxTab;
use crate::app::command::authenticate;
use crate::app::testing::{SOUL, TWO_EDITS, TestConsole};
use crate::owner::OwnerAnswer;

fn ticked_hunks(console: &TestConsole) -> &[bool] {
    &console.state.card.as_ref().unwrap().ticked_hunks
}

fn assert_agent_is_told(console: &mut TestConsole, id: &str, part: &str) {
    let status = console.call("approval_status", json!({"id": id}));
    assert!(status["message"].to_string().contains(part), "{status}");
}

#[test]
fn each_answer_to_a_question_has_its_keys() {
    let mut console = TestConsole::new();
    let cases = [
        ("a", "approved", None),
        ("d enter", "denied", None),
        ("d n o enter", "denied", Some("no")),
        ("r B enter", "approved", Some("B")),
        ("d n o esc", "pending", None),
    ];
    for (keys, state, reason) in cases {
        let id = console.ask(&format!("What about {keys}?"));
        console.press(keys);
        let request = console.request(&id);
        assert_eq!(request.state(), state, "{keys}");
        assert_eq!(request.reason.as_deref(), reason, "{keys}");
    }
}

#[test]
fn a_key_that_does_not_apply_says_why() {
    let mut console = TestConsole::new();
    for key in ["a", "A", "S", "d", "r", "e", "space"] {
        console.press(key);
        console.assert_says("No waiting request");
    }
    console.ask("Deploy?");
    console.propose("Rename", &[("Wren", "Robin")]);
    let cases = [
        ("g e", "Only a proposal"),
        ("g A", "only once"),
        ("g S", "only once"),
        ("g u", "nothing here to undo"),
        ("G r", "Only a question"),
        ("G n", "no other hunk"),
    ];
    for (keys, reason) in cases {
        console.press(keys);
        console.assert_says(reason);
    }
    assert_eq!(console.commands, []);
}

#[test]
fn single_hunks_can_be_accepted_and_the_agent_is_told() {
    let mut console = TestConsole::new();
    let id = console.propose("Two things", TWO_EDITS);
    console.press("space n space a");
    assert_eq!(ticked_hunks(&console), [false, false]);
    console.assert_says("Every hunk is left out");
    console.press("space a");
    assert_eq!(console.soul(), SOUL.replace("mail", "post"));
    assert_agent_is_told(&mut console, &id, "1 of 2 hunks");
}

#[test]
fn a_hand_edit_is_merged_and_a_hunk_that_was_left_out_stays_out() {
    let mut console = TestConsole::new();
    console.propose("Two things", TWO_EDITS);
    console.press("space");
    console.edit_soul_by_hand("Wren", "Finch");
    assert_eq!(ticked_hunks(&console), [false, true]);
    console.press("a");
    let expected = SOUL.replace("Wren", "Finch").replace("mail", "post");
    assert_eq!(console.soul(), expected);
}

#[test]
fn an_edit_is_a_new_revision_that_still_needs_approval() {
    let mut console = TestConsole::new();
    let id = console.propose("Rename", &[("Wren", "Robin")]);
    let first_hash = console.request(&id).hash;
    console.press("e");
    console.edit(|text| text.replace("Robin", "Finch"));
    assert_eq!(console.soul(), SOUL);
    assert_ne!(console.request(&id).hash, first_hash);
    console.press("a");
    assert_eq!(console.soul(), SOUL.replace("Wren", "Finch"));
    assert_agent_is_told(&mut console, &id, "edited");
}

#[test]
fn a_conflict_is_settled_in_the_editor_and_a_refused_draft_is_kept() {
    let mut console = TestConsole::new();
    let id = console.propose("Rename", &[("Wren", "Robin")]);
    console.edit_soul_by_hand("Wren", "Finch");
    assert_eq!(console.card_id(), Some(id));
    console.press("a");
    assert_eq!(console.commands, [], "a conflict cannot be approved");

    console.press("e");
    console.edit(|text| text.replace("Finch", "Heron"));
    let (_, kept_path) = console.message().rsplit_once(' ').unwrap();
    let kept = std::fs::read_to_string(kept_path).unwrap();
    assert!(kept.contains("<<<<<<<") && kept.contains("Heron"), "{kept}");

    console.press("e");
    console.edit(|_| SOUL.replace("Wren", "Robin"));
    console.press("a");
    assert_eq!(console.soul(), SOUL.replace("Wren", "Robin"));
}

#[test]
fn an_approval_that_had_to_wait_applies_only_to_the_revision_that_was_shown() {
    let mut console = TestConsole::new();
    let id = console.propose("Two things", TWO_EDITS);
    console.holds_commands = true;
    console.press("a");
    console.edit_soul_by_hand("Wren", "Finch");
    console.holds_commands = false;
    console.finish_work();
    assert!(console.request(&id).is_pending());
    assert_eq!(console.soul(), SOUL.replace("Wren", "Finch"));
}

#[test]
fn reverting_drift_needs_a_confirmation_and_can_be_undone() {
    let mut console = TestConsole::new();
    console.edit_soul_by_hand("Wren", "Robin");
    console.press("d enter");
    console.assert_says("Revert SOUL.md");
    assert!(console.soul().contains("Robin"));
    console.press("y");
    assert_eq!(console.soul(), SOUL);
    console.press("u y");
    console.assert_says("Undone");
    assert!(console.soul().contains("Robin"));
}

#[test]
fn undo_does_not_reach_past_a_later_answer_unless_the_change_is_selected() {
    let mut console = TestConsole::new();
    console.propose("Rename", &[("Wren", "Robin")]);
    console.press("a");
    console.ask("Deploy?");
    console.press("a u");
    console.assert_says("nothing here to undo");
    console.press("[ u y");
    assert_eq!(console.soul(), SOUL);
}

#[test]
fn keys_switch_between_the_lists() {
    let mut console = TestConsole::new();
    let cases = [
        ("]", InboxTab::Decided),
        ("] ]", InboxTab::Changes),
        ("] ] ]", InboxTab::Waiting),
        ("[", InboxTab::Changes),
        ("] esc", InboxTab::Waiting),
        ("] 2 1", InboxTab::Waiting),
    ];
    for (keys, expected) in cases {
        console.press("1");
        console.press(keys);
        assert_eq!(console.state.panels.inbox.tab, expected, "{keys}");
    }
}

#[test]
fn arrivals_never_move_the_selection() {
    let mut console = TestConsole::new();
    let proposal = console.propose("Rename", &[("Wren", "Robin")]);
    let question = console.ask("Jumps the queue");
    assert_eq!(console.state.panels.inbox.data.waiting[0].id, question);
    console.press("a");
    assert!(!console.request(&proposal).is_pending());
    assert!(console.request(&question).is_pending());
}

#[test]
fn a_denial_goes_to_its_own_request_even_if_that_was_decided_elsewhere() {
    let mut console = TestConsole::new();
    let first = console.ask("First");
    let second = console.ask("Second");
    console.press("d");
    let approval = OwnerAnswer::Approve { hunks: Vec::new() };
    let owner = authenticate(&console.context).unwrap();
    owner
        .decide(&console.context, &first, None, &approval)
        .unwrap();
    console.refresh();
    assert_eq!(console.card_id().as_ref(), Some(&second));
    console.press("enter");
    console.assert_says("already approved");
    assert!(console.request(&second).is_pending());
}
