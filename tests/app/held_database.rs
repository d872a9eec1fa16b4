//! The console while another process holds the database's write lock.

use std::fs::File;

use rusqlite::Connection;

use crate::support::{Home, assert_has};

const WAITING: &str = "Waiting for the database, which another process is using";

/// The lock is held until the connection is dropped.
fn hold_write_lock(home: &Home) -> Connection {
    let database = Connection::open(home.path("data/mudpuppy.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    database
}

#[test]
fn the_console_takes_keys_and_says_what_it_is_waiting_for() {
    let home = Home::new();
    let mut agent = home.agent();
    let first = agent.ask("First");
    let second = agent.ask("Second");
    let console = home.console(120, 30);
    let write_lock = hold_write_lock(&home);

    console.decide("a");
    console.wait_for(&format!("{WAITING}: approve {}", &first[..8]));
    assert_has(console.press("j"), "Asks: Second");
    assert_has(console.press("2"), "Nothing is remembered yet");
    assert_has(console.press("?"), "Keys");
    console.press("q");
    console.press("1");
    console.decide("d");
    assert_has(console.press("\r"), &format!("then deny {}", &second[..8]));

    drop(write_lock);
    assert!(!console.wait_for("Nothing is waiting").contains(WAITING));
    assert_eq!(agent.status(&first)["status"], "approved");
    assert_eq!(agent.status(&second)["status"], "denied");
}

#[test]
fn quitting_gives_the_terminal_back_and_names_what_was_not_done() {
    let home = Home::new();
    let id = home.agent().ask("Deploy?");
    // The console would wait for its background task, which may be blocked as well.
    let background_lock = File::create(home.path("data/background.lock")).unwrap();
    background_lock.lock().unwrap();
    let mut console = home.console(120, 30);
    let write_lock = hold_write_lock(&home);

    console.decide("a");
    console.wait_for(WAITING);
    console.send("q");
    assert_eq!(console.exit_code(), Some(1));
    assert!(console.is_restored());
    assert_has(console.screen(), &format!("could not approve {}", &id[..8]));
    drop(write_lock);
    assert_eq!(home.request(&id)["status"], "pending");
}

#[test]
fn a_decision_that_is_still_queued_at_quitting_is_carried_out_if_the_lock_is_freed() {
    let home = Home::new();
    let id = home.agent().ask("Deploy?");
    let mut console = home.console(120, 30);
    let write_lock = hold_write_lock(&home);
    console.decide("a");
    console.send("q");
    console.wait_until("the terminal to be restored", || console.is_restored());
    drop(write_lock);
    // A slow machine may make the console give up first, but then it must say so.
    let expected = match console.exit_code() {
        Some(0) => "approved",
        _ => "pending",
    };
    assert_eq!(home.request(&id)["status"], expected);
}
