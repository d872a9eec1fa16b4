//! A process that is stopped while it holds the database or the background task.

use rusqlite::Connection;
use rustix::process::Signal;
use serde_json::json;

use crate::support::hook::Reading;
use crate::support::{DAY, Home, assert_has, assert_has_all, eventually};

fn hold_write_lock(home: &Home) -> Connection {
    let database = Connection::open(home.path("data/mudpuppy.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    database
}

fn halts_on_record(home: &Home) -> Vec<serde_json::Value> {
    let mut entries = home.audit();
    entries.retain(|entry| entry["tool"] == "halt");
    entries
}

#[test]
fn a_halt_works_while_the_database_is_held_and_is_recorded_afterwards() {
    let home = Home::waiting_gate();
    let waiting = home.hook("claude", &home.shell_payload("claude", "make"));
    home.call_card();
    let write_lock = hold_write_lock(&home);

    let halted = home.run(&["halt", "--reason", "wrong branch"]);
    assert_eq!(halted.code, Some(0), "{}", halted.stderr);
    assert_has_all(halted.stderr, &["is in force", "another process"]);
    assert_has(home.ok(&["status", "--short"]), "HALTED");
    assert_eq!(home.json(&["halt"])["wasHalted"], true);

    drop(write_lock);
    assert_has(waiting.reading().reason(), "wrong branch");
    assert_has(
        home.shell("claude", "ls").reason(),
        "halted by owner:tester",
    );
    let entries = halts_on_record(&home);
    assert_eq!(entries.len(), 1, "{entries:?}");
    assert_eq!(entries[0]["actor"], "owner:tester");
    home.ok(&["resume"]);
    assert_eq!(home.shell("claude", "ls"), Reading::Allowed);
    home.assert_consistent();
}

#[test]
fn a_halt_whose_file_is_empty_holds_until_the_owner_resumes() {
    let home = Home::gated();
    let mut agent = home.agent();
    home.write("data/halt.json", "");
    let refusal = agent.refused("memory_add", json!({"content": "The newt is orange"}));
    assert_has(refusal, "halted");
    assert_eq!(home.json(&["resume"])["wasHalted"], true);
    assert_eq!(home.shell("claude", "ls"), Reading::Allowed);
    assert_eq!(halts_on_record(&home).len(), 1);
}

#[test]
fn the_console_halts_while_its_own_decision_waits_for_the_database() {
    let home = Home::new();
    home.agent().ask("Deploy?");
    let console = home.console(120, 30);
    let write_lock = hold_write_lock(&home);
    console.decide("a");
    console.wait_for("Waiting for the database");

    console.send("H");
    console.wait_for("HALTED");
    assert!(home.path("data/halt.json").exists());
    drop(write_lock);
    eventually(
        || "the halt's entry".to_owned(),
        || halts_on_record(&home).pop(),
    );
}

#[test]
fn a_background_task_that_has_stopped_beating_is_reported() {
    let home = Home::new();
    let daemon = home.daemon();
    let is_running = || (home.json(&["status"])["backgroundTask"] == true).then_some(());
    eventually(|| "the background task".to_owned(), is_running);
    // It may still be starting its jobs, and must not be stopped with the write lock.
    let write_lock = eventually(
        || "the write lock".to_owned(),
        || {
            let lock = std::fs::metadata(home.path("data/background.lock")).unwrap();
            let pulse = lock
                .modified()
                .unwrap()
                .duration_since(std::time::UNIX_EPOCH);
            (pulse.unwrap().as_millis() == home.now() as u128).then(|| hold_write_lock(&home))
        },
    );
    daemon.stop();
    drop(write_lock);
    home.advance(2 * DAY);

    let status = home.json(&["status"]);
    assert_eq!(status["backgroundTask"], false);
    assert_has(&status["problems"], "has not beaten for 2d");
    assert_has(home.ok(&["status", "--short"]), "1 problem");
    let doctor = home.run(&["doctor"]);
    assert_has(doctor.stdout, "has not beaten for 2d");
    assert_eq!(doctor.code, Some(1));

    daemon.signal(Signal::CONT);
    eventually(|| "a beat".to_owned(), is_running);
    assert_eq!(home.json(&["status"])["problems"], json!([]));
}
