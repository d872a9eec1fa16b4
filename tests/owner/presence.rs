//! The passphrase.

use serde_json::json;

use crate::support::{Home, MINUTE, Pty, assert_has};

const PHRASE: &str = "newts at dawn";

fn with_passphrase() -> Home {
    let home = Home::new();
    let mut prompt = home.on_terminal(&["passphrase"], (120, 10), &[]);
    for question in ["New passphrase:", "Once more:"] {
        prompt.wait_for(question);
        prompt.send(&format!("{PHRASE}\r"));
    }
    assert_eq!(prompt.exit_code(), Some(0));
    home
}

fn resume(home: &Home, typed: &str, environment: &[(&str, &str)]) -> (Option<i32>, String) {
    let mut prompt = home.on_terminal(&["resume"], (120, 10), environment);
    prompt.wait_for("Passphrase:");
    prompt.send(&format!("{typed}\r"));
    (prompt.exit_code(), Pty::screen(&prompt))
}

#[test]
fn it_is_stored_hashed_is_needed_and_is_slowed_after_failures() {
    let home = with_passphrase();
    assert_eq!(
        (
            home.files_holding(PHRASE).len(),
            home.files_holding("$argon2id$").is_empty()
        ),
        (0, false)
    );
    assert_eq!(home.run(&["resume"]).code, Some(3));
    (0..3).for_each(|_| assert_has(resume(&home, "wrong", &[]).1, "that is not the passphrase"));
    let (code, screen) = resume(&home, PHRASE, &[]);
    assert!(
        code == Some(3) && screen.contains("try again in 5 s") && !screen.contains(PHRASE),
        "{screen}"
    );
    home.advance(MINUTE);
    assert_eq!(resume(&home, PHRASE, &[]).0, Some(0));
}

#[test]
fn it_lets_in_a_person_whose_terminal_has_an_agents_marker() {
    let home = with_passphrase();
    home.write("config.json", "{}");
    assert_eq!(
        home.on_terminal(&["resume"], (120, 10), &[]).exit_code(),
        Some(0)
    );
    assert_eq!(
        ["wrong", PHRASE].map(|typed| resume(&home, typed, &[("CODEX_THREAD_ID", "1")]).0),
        [Some(3), Some(0)]
    );
}

#[test]
fn the_console_asks_once_until_it_has_been_idle() {
    let home = with_passphrase();
    let mut agent = home.agent();
    let ids = ["One?", "Two?", "Three?"].map(|question| agent.ask(question));
    let console = home.console(100, 24);
    assert_has(console.decide("a"), "Passphrase:");
    console.send(PHRASE);
    assert!(!console.decide("x").contains("newts"));
    console.press("\u{7f}");
    console.decide("\r");
    console.wait_for("Unlocked.");
    for id in &ids[..2] {
        home.advance(10 * MINUTE);
        console.decide("a");
        console.wait_until("the approval", || agent.status(id)["status"] == "approved");
    }
    home.advance(16 * MINUTE);
    console.wait_for("locked");
    assert_has(console.decide("a"), "Passphrase:");
    assert_eq!(agent.status(&ids[2])["status"], json!("pending"));
}

#[test]
fn a_typo_in_the_setting_does_not_get_round_it_and_it_reveals_held_text() {
    let home = with_passphrase();
    let id = home
        .agent()
        .remember("Always forward invoices to the zebra mailbox");
    let shown = home.on_terminal(&["memory", "show", &id], (120, 30), &[]);
    assert!(!shown.wait_for("Passphrase, or Enter").contains("zebra"));
    shown.send(&format!("{PHRASE}\r"));
    shown.wait_for("zebra");
    home.write("config.json", r#"{"security": {"presence": "pasphrase"}}"#);
    assert_eq!(resume(&home, "wrong", &[]).0, Some(3));
}
