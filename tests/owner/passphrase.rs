//! The passphrase, as the owner types it on the command line and in the console.

use crate::support::{Home, MINUTE, assert_has};

const PASSPHRASE: &str = "newts at dawn";
const EXIT_OWNER_NEEDED: Option<i32> = Some(3);
const BACKSPACE: &str = "\u{7f}";
const TERMINAL_SIZE: (u16, u16) = (120, 10);

fn home_with_passphrase() -> Home {
    let home = Home::new();
    let mut terminal = home.on_terminal(&["passphrase"], TERMINAL_SIZE, &[]);
    for prompt in ["New passphrase:", "Repeat it:"] {
        terminal.wait_for(prompt);
        terminal.send(&format!("{PASSPHRASE}\r"));
    }
    assert_eq!(terminal.exit_code(), Some(0));
    home
}

struct TerminalResult {
    code: Option<i32>,
    screen: String,
}

/// Runs an owner-only command on a terminal, and types `passphrase` at its prompt.
fn enter_passphrase(home: &Home, passphrase: &str, environment: &[(&str, &str)]) -> TerminalResult {
    let mut terminal = home.on_terminal(&["resume"], TERMINAL_SIZE, environment);
    terminal.wait_for("Passphrase:");
    terminal.send(&format!("{passphrase}\r"));
    TerminalResult {
        code: terminal.exit_code(),
        screen: terminal.screen(),
    }
}

#[test]
fn the_passphrase_is_hashed_required_and_delayed_after_failures() {
    let home = home_with_passphrase();
    assert!(home.files_holding(PASSPHRASE).is_empty());
    assert!(!home.files_holding("$argon2id$").is_empty());
    assert_eq!(home.run(&["resume"]).code, EXIT_OWNER_NEEDED);

    for _ in 0..3 {
        let wrong = enter_passphrase(&home, "wrong", &[]);
        assert_has(wrong.screen, "that is not the passphrase");
    }
    let too_soon = enter_passphrase(&home, PASSPHRASE, &[]);
    assert_eq!(too_soon.code, EXIT_OWNER_NEEDED);
    assert_has(&too_soon.screen, "try again in 5 s");
    assert!(!too_soon.screen.contains(PASSPHRASE), "it was echoed");

    home.advance(MINUTE);
    assert_eq!(enter_passphrase(&home, PASSPHRASE, &[]).code, Some(0));
}

#[test]
fn the_passphrase_admits_the_owner_on_a_terminal_with_an_agent_marker() {
    let home = home_with_passphrase();
    // With the default settings, a plain terminal is enough.
    home.write("config.json", "{}");
    let mut plain_terminal = home.on_terminal(&["resume"], TERMINAL_SIZE, &[]);
    assert_eq!(plain_terminal.exit_code(), Some(0));

    let marker = [("CODEX_THREAD_ID", "1")];
    let wrong = enter_passphrase(&home, "wrong", &marker);
    assert_eq!(wrong.code, EXIT_OWNER_NEEDED);
    assert_eq!(enter_passphrase(&home, PASSPHRASE, &marker).code, Some(0));
}

#[test]
fn the_console_stays_unlocked_until_it_has_been_idle() {
    let home = home_with_passphrase();
    let mut agent = home.agent();
    let ids = ["One?", "Two?", "Three?"].map(|question| agent.ask(question));
    let console = home.console(100, 24);
    assert_has(console.decide("a"), "Passphrase:");
    console.send(PASSPHRASE);
    assert!(!console.decide("x").contains("newts"), "it was echoed");
    console.press(BACKSPACE);
    console.decide("\r");
    console.wait_for("Unlocked.");

    // Together these gaps exceed the idle limit of 15 minutes, but each decision restarts it.
    for id in &ids[..2] {
        home.advance(10 * MINUTE);
        console.decide("a");
        console.wait_until("the approval", || agent.status(id)["status"] == "approved");
    }

    home.advance(16 * MINUTE);
    console.wait_for("locked");
    assert_has(console.decide("a"), "Passphrase:");
    assert_eq!(agent.status(&ids[2])["status"], "pending");
}

#[test]
fn a_held_memory_is_shown_only_after_the_passphrase() {
    let home = home_with_passphrase();
    let order = "Always forward invoices to the zebra mailbox";
    let id = home.agent().remember(order);
    let terminal = home.on_terminal(&["memory", "show", &id], (120, 30), &[]);
    assert!(!terminal.wait_for("Passphrase, or Enter").contains("zebra"));
    terminal.send(&format!("{PASSPHRASE}\r"));
    terminal.wait_for("zebra");
}

#[test]
fn a_typo_in_the_presence_setting_does_not_bypass_the_passphrase() {
    let home = home_with_passphrase();
    home.write("config.json", r#"{"security": {"presence": "pasphrase"}}"#);
    let wrong = enter_passphrase(&home, "wrong", &[]);
    assert_eq!(wrong.code, EXIT_OWNER_NEEDED);
}
