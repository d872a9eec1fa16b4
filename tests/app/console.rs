//! Working the inbox in the console, on a pseudo-terminal.

use std::os::unix::fs::PermissionsExt as _;

use serde_json::json;

use crate::support::{DAY, Home, Pty, SOUL, assert_has, text};

const TWO_EDITS: &[(&str, &str)] = &[("at length", "briefly"), ("mail", "post")];

fn with_editor(home: &Home, script: &str) -> Pty {
    let editor = home.outside("editor");
    std::fs::write(&editor, format!("#!/bin/sh\n{script}\n")).unwrap();
    std::fs::set_permissions(&editor, std::fs::Permissions::from_mode(0o700)).unwrap();
    home.on_terminal(
        &["tui"],
        (120, 40),
        &[("EDITOR", &format!("sh {}", editor.display()))],
    )
}

#[test]
fn an_agent_proposes_the_owner_presses_a_and_the_agent_learns() {
    let home = Home::with(SOUL.as_bytes(), "terminal");
    let console = home.console(120, 40);
    console.wait_for("mudpuppy setup claude");
    let mut agent = home.agent();
    let id = agent.propose("Shorter answers", &[("at length", "briefly")]);
    agent.send(
        "tools/call",
        json!({"name": "approval_status", "arguments": {"id": id, "waitSeconds": 50}}),
    );
    console.wait_for("7 + - Explain briefly, with background.");
    console.wait_until("the title and one bell", || {
        console.look(|_, signs| signs.title == "mudpuppy (1)" && signs.bells == 1)
    });

    console.decide("a");
    let answer = &agent.receive()["result"]["structuredContent"];
    assert_eq!(
        [&answer["status"], &answer["outcome"]],
        ["approved", "done"]
    );
    assert_eq!(home.soul(), SOUL.replace("at length", "briefly"));
    for step in [
        "soul_propose_update",
        "request_approved",
        "request_outcome",
        "approval_status",
    ] {
        console.wait_for(step);
    }
    assert_eq!(home.request(&id)["decidedVia"], "tui");
    console.press("]");
    console.wait_for("approved by owner:tester via tui");
}

#[test]
fn a_denial_carries_its_reason_and_escape_decides_nothing() {
    let home = Home::new();
    let mut agent = home.agent();
    let id = agent.ask("Deploy?");
    let console = home.console(80, 24);
    console.decide("d");
    console.wait_for("reason (optional)");
    console.press("\x1b");
    console.wait_for("d deny");
    console.press("d");
    console.press("\x1b[200~not\ntoday\n\x1b[201~");
    console.wait_for("not today");
    assert_eq!(agent.status(&id)["status"], "pending");
    console.press("\r");
    console.wait_for("Denied");
    assert_eq!(agent.status(&id)["reason"], "not today");
}

#[test]
fn single_hunks_can_be_accepted_and_the_agent_is_told() {
    let home = Home::new();
    let mut agent = home.agent();
    let id = agent.propose("Two things", TWO_EDITS);
    let console = home.console(120, 40);
    console.decide(" ");
    console.press("n");
    console.press(" ");
    console.wait_for("0 of 2 hunks");
    console.press("a");
    console.wait_for("Every hunk is left out");
    console.press(" ");
    console.decide("a");
    console.wait_for("is written");
    assert_eq!(home.soul(), SOUL.replace("mail", "post"));
    assert_has(&agent.status(&id)["message"], "Only 1 of 2 hunks");
    home.ok(&["audit", "verify"]);
}

#[test]
fn an_edit_is_a_new_revision_that_still_needs_approval() {
    let home = Home::new();
    let mut agent = home.agent();
    let id = agent.propose("Rename", &[("Wren", "Robin")]);
    let first_hash = text(&home.request(&id)["hash"]);
    let console = with_editor(
        &home,
        r#"printf 'name? '; read name; text=$(sed "s/Robin/$name/" "$1"); echo "$text" > "$1""#,
    );
    console.wait_for("Robin");
    console.decide("e");
    console.wait_for("name?");
    assert!(console.is_restored());
    console.send("Finch\r");
    console.wait_for("I am **Finch**");
    assert_eq!(home.soul(), SOUL);
    home.fails(&["soul", "approve", &id, "--hash", &first_hash]);
    console.decide("a");
    console.wait_for("is written");
    assert_eq!(home.soul(), SOUL.replace("Wren", "Finch"));
    assert_has(&agent.status(&id)["message"], "edited your text");
}

#[test]
fn a_conflict_is_settled_in_the_editor_and_a_refused_draft_is_kept() {
    let home = Home::new();
    home.agent().propose("Rename", &[("Wren", "Robin")]);
    let console = with_editor(
        &home,
        r#"printf 'drop? '; read lines; text=$(grep -Ev "$lines" "$1"); echo "$text" > "$1""#,
    );
    console.wait_for("Robin");
    home.edit_soul("Wren", "Finch");
    console.wait_for("<<<<<<< in the file now");
    assert!(!console.screen().contains("a approve"));
    for (lines, reply) in [
        ("Finch\r", "Your text is kept in"),
        ("^[<=>]|Finch\r", "Look it over"),
    ] {
        console.decide("e");
        console.wait_for("drop?");
        console.send(lines);
        console.wait_for(reply);
    }
    assert_eq!(
        home.files_holding("<<<<<<< in the file now\n=======").len(),
        1
    );
    console.decide("a");
    console.wait_for("is written");
    assert_eq!(home.soul(), SOUL.replace("Wren", "Robin"));
}

#[test]
fn a_hand_edit_is_merged_live_and_a_hunk_that_was_left_out_stays_out() {
    let home = Home::new();
    home.agent().propose("Two things", TWO_EDITS);
    let console = home.console(120, 40);
    console.decide(" ");
    console.wait_for("1 of 2 hunks");
    home.edit_soul("Wren", "Finch");
    assert_has(
        console.wait_for("this is the merged result"),
        "1 of 2 hunks",
    );
    console.decide("a");
    console.wait_for("a keep");
    assert_eq!(
        home.soul(),
        SOUL.replace("Wren", "Finch").replace("mail", "post")
    );
}

#[test]
fn drift_appears_live_and_reverting_is_confirmed_and_undoable() {
    let home = Home::new();
    let console = home.console(120, 40);
    home.edit_soul("Wren", "Robin");
    console.wait_for("d revert");
    console.decide("d");
    console.wait_for("Revert SOUL.md");
    console.press("\r");
    assert_has(home.soul(), "Robin");
    console.press("y");
    console.wait_for("Reverted");
    assert_eq!(home.soul(), SOUL);
    console.press("u");
    console.wait_for("y yes");
    console.press("y");
    console.wait_for("Undone");
    assert_has(home.soul(), "Robin");
}

#[test]
fn arrivals_never_move_the_selection() {
    let home = Home::new();
    let mut agent = home.agent();
    let proposal = agent.propose("Rename", &[("Wren", "Robin")]);
    let console = home.console(120, 40);
    let question = agent.ask("Jumps the queue");
    let screen = console.wait_for("Jumps the queue");
    assert!(screen.find("Jumps the queue") < screen.find("> soul"));
    console.decide("a");
    console.wait_for("is written");
    assert_eq!(
        [
            &agent.status(&proposal)["status"],
            &agent.status(&question)["status"]
        ],
        ["approved", "pending"]
    );
}

#[test]
fn a_paste_decides_nothing() {
    let home = Home::new();
    home.agent().ask("Deploy?");
    let console = home.console(80, 24);
    console.decide("\x1b[200~a\x1b[201~");
    for paste in ["a text", "d\r", "and quit\r"] {
        console.decide(paste);
    }
    console.press("?");
    console.wait_for("Keys");
    assert_eq!(home.pending("question").len(), 1);
}

#[test]
fn a_held_key_decides_only_the_card_that_it_was_pressed_on() {
    let home = Home::new();
    let mut agent = home.agent();
    (0..5).for_each(|number| _ = agent.ask(&format!("Question {number}")));
    let console = home.console(80, 24);
    console.decide("a");
    console.wait_for("Asks: Question 1");
    for _ in 0..40 {
        console.send("a");
        console.settle(std::time::Duration::from_millis(30));
    }
    console.wait_for("repeating");
    assert_eq!(home.pending("question").len(), 4);
}

#[test]
fn a_request_decided_elsewhere_or_expired_leaves_the_inbox() {
    let home = Home::new();
    let mut agent = home.agent();
    let (first, _) = (agent.ask("First"), agent.ask("Second"));
    let console = home.console(80, 24);
    console.decide("d");
    console.wait_for("reason (optional)");
    home.ok(&["approvals", "approve", &first]);
    console.wait_for("Asks: Second");
    console.press("\r");
    console.wait_for("already approved by owner:tester via cli");
    home.advance(DAY);
    console.wait_for("Nothing is waiting");
}

#[test]
fn without_presence_the_console_is_read_only_and_says_why() {
    let home = Home::with(SOUL.as_bytes(), "terminal");
    let id = home.agent().ask("Deploy?");
    let console = home.on_terminal(&["tui"], (120, 40), &[("CURSOR_AGENT", "1")]);
    assert_has(console.wait_for("Read-only"), "CURSOR_AGENT");
    assert!(!console.decide("a").contains("a approve"));
    assert_eq!(home.request(&id)["status"], "pending");

    home.write("config.json", "{\n,}");
    console.wait_for("at line 2");
    home.write("config.json", r#"{"security": {"presence": "off"}}"#);
    assert_has(console.wait_for("presence off"), "a approve");
}

#[test]
fn the_audit_pane_follows_pauses_filters_and_expands() {
    let home = Home::new();
    let mut agent = home.agent();
    let mut call = |marker: &str| agent.call("config_get", json!({"path": marker}));
    (0..40).for_each(|number| _ = call(&format!("early{number}")));
    let console = home.console(100, 24);
    console.wait_for("early39");
    console.press("\x1b[<64;10;21M");
    call("late");
    assert!(!console.wait_for("paused, 1 new").contains("path=late"));
    console.press("L");
    console.press("f");
    assert_has(console.wait_for("path=late"), "early25");
    console.press("/early7\r");
    assert!(!console.wait_for("/early7 1 of 41").contains("early25"));
    console.press("\r");
    console.wait_for(r#""path": "early7""#);
}

#[test]
fn the_inbox_and_the_help_can_be_filtered() {
    let home = Home::new();
    let mut agent = home.agent();
    agent.ask("Deploy?");
    agent.propose("Rename", &[("Wren", "Robin")]);
    let console = home.console(120, 40);
    console.press("/!deploy\r");
    assert_has(console.wait_for("/!deploy 1 of 2"), "> soul");
    console.press("?");
    console.press("/suspend");
    assert!(!console.wait_for("ctrl-z").contains("next hunk"));
}

#[test]
fn the_demo_plays_in_a_home_of_its_own() {
    let home = Home::unmade();
    std::fs::create_dir(home.outside("tmp")).unwrap();
    let temporary = home.outside("tmp").display().to_string();
    let mut console = home.on_terminal(
        &["demo"],
        (120, 40),
        &[("MUDPUPPY_AGENT", "1"), ("TMPDIR", &temporary)],
    );
    console.wait_for("a pipe into a shell");
    console.decide("a");
    console.wait_for("approval_status");
    console.press("q");
    assert_eq!(console.exit_code(), Some(0));
    assert!(!home.path("").exists());
    assert_eq!(std::fs::read_dir(temporary).unwrap().count(), 0);
}

#[test]
fn the_demo_seeds_only_an_empty_home_that_was_named() {
    let home = Home::unmade();
    assert_has(home.fails(&["demo", "--seed-only"]), "needs --home");
    home.ok(&["demo", "--seed-only", "--home", "~/.mudpuppy"]);
    assert_eq!(
        home.json(&["status"])["pendingByType"],
        json!({"config_change": 1, "file_drift": 1, "question": 1, "soul_update": 3})
    );
    assert_has(
        home.fails(&["demo", "--seed-only", "--home", "~/.mudpuppy"]),
        "not empty",
    );
}

#[test]
fn a_question_can_be_answered_in_words() {
    let home = Home::new();
    let mut agent = home.agent();
    let (question, proposal) = (
        agent.ask("Plan A or plan B?"),
        agent.propose("Firmer", &[("unasked", "ever")]),
    );
    assert_has(
        home.fails(&[
            "approvals",
            "approve",
            &proposal,
            "--reply",
            "only the first part",
        ]),
        "only a question",
    );
    let console = home.console(80, 24);
    assert_has(console.decide("r"), "and say:");
    console.press("\x1b[200~Plan B\x1b[201~");
    assert_has(console.decide("\r"), "Plan A or plan B?");
    let answer = agent.status(&question);
    assert_eq!(
        json!([answer["status"], answer["reason"]]),
        json!(["approved", "Plan B"])
    );
}
