//! The console's wiring, on a pseudo-terminal: input, the watcher, the workers and the editor.
//! What each key does is tested beside `update` and the panels.

use std::fs;

use serde_json::json;

use crate::support::{DAY, Home, Pty, SOUL, assert_has, text};

fn console_with_editor(home: &Home, script: &str) -> Pty {
    let path = home.outside("editor");
    fs::write(&path, script).unwrap();
    let editor = format!("sh {}", path.display());
    home.on_terminal(&["tui"], (120, 40), &[("EDITOR", &editor)])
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
        console.look(|_, window| window.title == "mudpuppy (1)" && window.bells == 1)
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
    home.ok(&["audit", "verify"]);
    console.press("]");
    console.wait_for("approved by owner:tester via tui");
}

#[test]
fn the_editor_gets_the_terminal_and_its_text_becomes_a_new_revision() {
    let home = Home::new();
    let id = home.agent().propose("Rename", &[("Wren", "Robin")]);
    let first_hash = text(&home.request(&id)["hash"]);
    let console = console_with_editor(
        &home,
        r#"printf 'name? '; read name; text=$(sed "s/Robin/$name/" "$1"); echo "$text" > "$1""#,
    );
    console.wait_for("Robin");
    console.decide("e");
    console.wait_for("name?");
    assert!(console.is_restored());
    console.send("Finch\r");
    console.wait_for("I am **Finch**");
    assert!(!console.is_restored());
    assert_eq!(home.soul(), SOUL);
    home.fails(&["soul", "approve", &id, "--hash", &first_hash]);
    console.decide("a");
    assert_eq!(home.soul(), SOUL.replace("Wren", "Finch"));
}

#[test]
fn hand_edits_other_processes_and_the_clock_all_reach_the_screen() {
    let home = Home::new();
    let mut agent = home.agent();
    let proposal = agent.propose("Shorter", &[("at length", "briefly")]);
    let console = home.console(120, 40);
    home.edit_soul("Wren", "Finch");
    console.wait_for("merged result");
    console.wait_for("Inbox 2");
    home.ok(&["approvals", "deny", &proposal]);
    console.wait_for("d revert");
    agent.ask("Deploy?");
    console.wait_for("Inbox 2");
    home.advance(DAY);
    console.wait_for("Inbox 1");
}

#[test]
fn pastes_and_the_mouse_wheel_are_told_from_typing() {
    let home = Home::new();
    let mut agent = home.agent();
    let id = agent.ask("Deploy?");
    let console = home.console(80, 24);
    console.decide("\x1b[200~a\x1b[201~");
    console.decide("and quit\r");
    assert_eq!(agent.status(&id)["status"], "pending");

    console.press("1");
    console.press("\x1b[<64;10;21M");
    console.wait_for("Audit · paused");
    console.decide("r");
    console.press("\x1b[200~Plan\nB\x1b[201~");
    console.wait_for("and say: Plan B");
    console.press("\r");
    assert_eq!(agent.status(&id)["reason"], "Plan B");
}

#[test]
fn only_a_question_takes_a_reply_on_the_command_line_too() {
    let home = Home::new();
    let proposal = home.agent().propose("Firmer", &[("unasked", "ever")]);
    let error = home.fails(&["approvals", "approve", &proposal, "--reply", "partly"]);
    assert_has(error, "only a question");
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
fn the_demo_plays_in_a_home_of_its_own() {
    let home = Home::uninitialised();
    fs::create_dir(home.outside("tmp")).unwrap();
    let temporary = home.outside("tmp").display().to_string();
    let mut console = home.on_terminal(
        &["demo"],
        (120, 40),
        &[("MUDPUPPY_AGENT", "1"), ("TMPDIR", &temporary)],
    );
    let opening = console.wait_for("Add the Swiss rates");
    for part in [
        "git push --force",
        "SQLite",
        "Shorter",
        "1 held",
        "2 waiting",
    ] {
        assert_has(&opening, part);
    }
    assert!(!opening.contains("doctor"), "{opening}");
    console.decide("a");
    console.wait_for("half a cent");
    console.press("q");
    assert_eq!(console.exit_code(), Some(0));
    assert!(!home.path("").exists());
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}

#[test]
fn the_demo_seeds_only_an_empty_home_that_was_named() {
    let home = Home::uninitialised();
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
