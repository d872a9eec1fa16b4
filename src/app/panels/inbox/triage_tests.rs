//! Tests of marking, of the summary, and of grouping and filtering.

use std::time::Duration;

use serde_json::json;

use crate::app::command::authenticate;
use crate::app::list::{ListItem as _, PanelList as _};
use crate::app::testing::{TWO_EDITS, TestConsole};
use crate::base::model::effect::Effect;
use crate::base::model::gate::{RuleTarget, SandboxEscape, Segment};
use crate::base::model::{Request, Sha256Hash};
use crate::owner::{BulkAnswer, OwnerAnswer};

const A_MOMENT: Duration = Duration::from_millis(100);

fn routine(console: &mut TestConsole, command: &str) -> String {
    console.submit_commands(&[(command, Effect::Routine)])
}

/// Five calls: `a` and `d` from one session in shop, `c` from another, `b` and `e` in ledger.
fn two_projects() -> (TestConsole, Vec<String>) {
    let mut console = TestConsole::new();
    let calls = [
        ("/w/shop", ("one", "7c1e"), "make a"),
        ("/w/ledger", ("two", "90aa"), "make b"),
        ("/w/shop", ("one", "5f00"), "make c"),
        ("/w/shop", ("one", "7c1e"), "make d"),
        ("/w/ledger", ("two", "90aa"), "make e"),
    ];
    let mut ids = Vec::new();
    for (project, session, command) in calls {
        console.project = project;
        console.session = session;
        ids.push(routine(&mut console, command));
    }
    (console, ids)
}

fn letters<'a>(requests: impl Iterator<Item = &'a Request>) -> String {
    requests.map(|it| it.summary.replace("make ", "")).collect()
}

fn listed(console: &TestConsole) -> String {
    let items = console.state.panels.inbox.list.matching().iter();
    letters(items.filter_map(|item| item.request()))
}

fn waiting(console: &TestConsole) -> String {
    letters(
        console
            .state
            .panels
            .inbox
            .data
            .waiting
            .iter()
            .map(|it| &**it),
    )
}

fn summary_text(console: &TestConsole) -> String {
    let summary = console.state.panels.inbox.summary.as_ref().unwrap();
    let rows: Vec<&str> = summary.visible_rows().map(|(_, row)| row).collect();
    rows.join("\n")
}

fn deny_elsewhere(console: &mut TestConsole, id: &str) {
    let owner = authenticate(&console.context).unwrap();
    let denial = OwnerAnswer::Deny { reason: None };
    owner.decide(&console.context, id, None, &denial).unwrap();
    console.refresh();
}

#[test]
fn the_list_can_be_grouped_and_narrowed() {
    let (mut console, _) = two_projects();
    let steps = [
        ("b", "beacd"),
        ("b", "becad"),
        ("b", "abcde"),
        ("f", "acd"),
        ("f", "ad"),
        ("f", "abcde"),
        ("j f", "be"),
        ("esc", "abcde"),
        ("/ s h o p enter", "acd"),
        ("esc / t w o enter", "be"),
        ("esc / : 5 f 0 0 enter", "c"),
    ];
    for (keys, expected) in steps {
        console.press(keys);
        assert_eq!(listed(&console), expected, "{keys}");
    }
}

#[test]
fn neither_grouping_nor_an_arrival_in_an_earlier_group_moves_the_selection() {
    let (mut console, ids) = two_projects();
    console.press("j j b");
    routine(&mut console, "make f");
    assert_eq!(listed(&console), "befacd");
    assert_eq!(console.card_id().as_ref(), Some(&ids[2]));
}

#[test]
fn a_new_search_selects_its_first_match_and_clearing_it_keeps_the_row() {
    let (mut console, ids) = two_projects();
    console.press("G / l e d g enter");
    assert_eq!(console.card_id().as_ref(), Some(&ids[1]));
    console.press("j esc");
    assert_eq!(console.card_id().as_ref(), Some(&ids[4]));
}

#[test]
fn the_command_or_else_the_id_is_copied() {
    let mut console = TestConsole::new();
    let command = format!("make 'a\n{}'", "b".repeat(300));
    routine(&mut console, &command);
    let question = console.ask("Deploy?");
    let items = console.state.panels.inbox.list.all().iter();
    let copied: Vec<String> = items.map(|item| item.text_to_copy()).collect();
    assert_eq!(copied, [command, question]);
}

#[test]
fn the_marked_calls_are_decided_only_from_the_summary() {
    let cases = [
        ("space space a", "abcde"),
        ("space space a a enter n", "abcde"),
        ("space space a y", "cde"),
        ("m j m k space a y", "bcde"),
        ("M a y", ""),
        ("M M j a", "acde"),
        ("b M a y", "be"),
        ("f f M a y", "bce"),
        ("/ l e d g enter M a y", "acd"),
        ("space space esc a", "abde"),
        ("space space a esc a y", "cde"),
        ("space space d y esc", "abcde"),
    ];
    for (keys, expected) in cases {
        let (mut console, _) = two_projects();
        console.press(keys);
        assert_eq!(waiting(&console), expected, "{keys}");
    }
}

#[test]
fn on_a_proposal_with_hunks_space_ticks_and_the_other_key_marks() {
    let mut console = TestConsole::new();
    console.propose("Two things", TWO_EDITS);
    console.press("space");
    assert!(console.state.panels.inbox.marked.is_empty());
    console.press("m");
    assert_eq!(console.state.panels.inbox.marked.len(), 1);
}

#[test]
fn one_reason_denies_all_but_never_reverts_a_file() {
    let mut console = TestConsole::new();
    let push = console.submit_commands(&[("git push", Effect::Outward)]);
    let proposal = console.propose("Two things", TWO_EDITS);
    console.edit_soul_by_hand("Wren", "Robin");
    console.press("M d");
    assert!(summary_text(&console).contains("because denying it would revert a file"));
    console.press("y n o enter");
    console.assert_says("Denied 2 requests. Still waiting: 1.");
    for id in [push, proposal] {
        assert_eq!(console.request(&id).reason.as_deref(), Some("no"));
    }
    assert!(console.soul().contains("Robin"));
    assert!(console.state.panels.inbox.marked.is_empty());
}

/// One request of each kind that is never approved in bulk, with the words that say why.
fn submit_exceptions(console: &mut TestConsole) -> Vec<&'static str> {
    for effect in [Effect::Outward, Effect::Destructive, Effect::Sensitive] {
        console.submit_commands(&[("make", Effect::Routine), ("risk", effect)]);
    }
    let shell = json!({"kind": "shell", "command": "make"});
    let concern = |uncovered, effect| {
        vec![Segment {
            uncovered,
            effect,
            ..Segment::default()
        }]
    };
    let plain = concern(Some(RuleTarget::Tool), Some(Effect::Routine));
    console.submit_with_concerns(shell.clone(), concern(None, Some(Effect::Routine)));
    console.submit_with_concerns(shell.clone(), concern(Some(RuleTarget::Tool), None));
    console.submit_call(shell.clone());
    console.submit_with_concerns(json!({"kind": "plan", "plan": "Go"}), plain.clone());
    let mut escaping = console.host_call(shell.clone());
    escaping.sandbox_escape = Some(SandboxEscape::default());
    console.submit_host_call(escaping, plain.clone());
    let mut odd = console.host_call(shell);
    odd.unknown_fields.insert("as_root".to_owned(), json!(true));
    console.submit_host_call(odd, plain);
    console.ask("Deploy?");
    console.propose("Two things", TWO_EDITS);
    console.call(
        "config_set",
        json!({"path": "console.bell", "value": false}),
    );
    console.edit_soul_by_hand("Wren", "Robin");
    vec![
        "it is risky",
        "a safeguard asks",
        "not on record",
        "leaves the sandbox",
        "does not know",
        "its own answer",
        "a soul file",
        "the settings",
    ]
}

#[test]
fn the_summary_says_what_is_left_out_and_why() {
    let mut console = TestConsole::new();
    let plain = routine(&mut console, "make a");
    let reasons = submit_exceptions(&mut console);
    console.press("M a");
    for reason in reasons {
        assert!(summary_text(&console).contains(reason), "{reason}");
    }
    console.press("y");
    console.assert_says("Approved 1 request. Still waiting: 13.");
    assert!(!console.request(&plain).is_pending());
    console.press("M a y");
    console.assert_says("Every marked request is left out");
}

#[test]
fn the_owner_layer_refuses_the_same_whatever_the_console_sends() {
    let mut console = TestConsole::new();
    submit_exceptions(&mut console);
    let stale = routine(&mut console, "make a");
    let context = &console.context;
    let owner = authenticate(context).unwrap();
    let other_hash = Sha256Hash::of("another revision");
    let requests = &console.state.panels.inbox.data.waiting;
    let revisions = requests.iter().map(|it| {
        let hash = if it.id == stale {
            &other_hash
        } else {
            &it.hash
        };
        (it.id.as_str(), hash)
    });
    let outcome = owner.decide_in_bulk(context, revisions, &BulkAnswer::Approve);
    assert_eq!((outcome.decided, outcome.failures.len()), (0, 14));

    let drift = requests
        .iter()
        .filter(|it| it.payload.drifted_file().is_some());
    let drift = drift.map(|it| (it.id.as_str(), &it.hash));
    let outcome = owner.decide_in_bulk(context, drift, &BulkAnswer::Deny { reason: None });
    assert_eq!((outcome.decided, outcome.failures.len()), (0, 1));
    assert!(console.soul().contains("Robin"));
}

#[test]
fn what_arrives_or_is_answered_meanwhile_is_not_covered_and_the_result_says_so() {
    let (mut console, ids) = two_projects();
    console.press("M a");
    deny_elsewhere(&mut console, &ids[1]);
    routine(&mut console, "make f");
    console.press("y");
    console.assert_says("Approved 4 of 5 requests");
    console.assert_says("was already denied");
    console.assert_says("Still waiting: 1.");
    assert_eq!(waiting(&console), "f");
}

#[test]
fn a_proposal_that_is_revised_meanwhile_is_not_denied() {
    let mut console = TestConsole::new();
    let id = console.propose("Two things", TWO_EDITS);
    console.press("m d");
    let context = &console.context;
    let owner = authenticate(context).unwrap();
    let draft = owner
        .start_draft(context, &id, &console.request(&id).hash.0, &[])
        .unwrap();
    owner
        .save_draft(context, &draft, "Other\n".to_owned())
        .unwrap();
    console.refresh();
    console.press("y enter");
    console.assert_says("Denied 0 of 1 request");
    console.assert_says("has changed");
}

#[test]
fn a_mark_that_a_filter_hides_is_left_out() {
    for keys in ["M f a", "M / s h o p enter a"] {
        let (mut console, _) = two_projects();
        console.press(keys);
        assert!(summary_text(&console).contains("because the filter hides it: ledger"));
        console.press("y");
        assert_eq!(waiting(&console), "be");
    }
}

#[test]
fn the_summary_has_whole_commands_and_diffs() {
    let mut console = TestConsole::new();
    routine(
        &mut console,
        &format!("make '{}\nTHE-END\u{202E}'", "x ".repeat(200)),
    );
    let file = json!({"path": "/project/a", "changes": [[null, "new line\n"]], "deletes": false});
    let concern = Segment {
        uncovered: Some(RuleTarget::Tool),
        effect: Some(Effect::Routine),
        ..Segment::default()
    };
    console.submit_with_concerns(json!({"kind": "edit", "files": [file]}), vec![concern]);
    console.press("M a");
    for part in ["project · test s1", "THE-END<U+202E>", "+new line"] {
        assert!(summary_text(&console).contains(part), "{part}");
    }
}

#[test]
fn a_yes_counts_only_once_all_of_the_summary_has_been_drawn() {
    let (mut console, _) = two_projects();
    for number in 0..10 {
        routine(&mut console, &format!("make {number}"));
    }
    console.resize(60, 12);
    console.press("M a G y");
    console.assert_says("then press again");
    assert_eq!(console.commands, []);
    console.press("y y");
    assert_eq!(waiting(&console), "");
}

#[test]
fn a_yes_that_is_pasted_early_or_undrawn_decides_nothing() {
    let (mut console, _) = two_projects();
    console.press("M");
    console.press_together("a y");
    assert!(console.state.panels.inbox.summary.is_none());
    console.press("a");
    console.press_after(A_MOMENT, "y");
    console.assert_says("only just appeared");
    console.press_together("j y");
    console.press("n");
    console.holds_reads = true;
    console.press("a y");
    console.assert_says("still being read");
    console.holds_reads = false;
    console.holds_frames = true;
    console.press("j y");
    assert_eq!(console.commands, []);
}

#[test]
fn a_key_for_marks_that_have_just_gone_does_not_approve_the_card() {
    let (mut console, ids) = two_projects();
    console.press("space");
    console.wait(10 * A_MOMENT);
    deny_elsewhere(&mut console, &ids[0]);
    console.press_after(A_MOMENT, "a");
    assert_eq!(console.commands, []);
    assert_eq!(console.state.panels.inbox.list.position().selected, 0);
}
