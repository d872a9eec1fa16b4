//! The console runs the heartbeat itself, and shows what comes of it.

use serde_json::json;

use crate::domain::heartbeat::agent::with_agent;
use crate::support::{Home, assert_has};

#[test]
fn one_key_turns_it_on_and_the_console_itself_beats_and_runs_what_is_approved() {
    let home = Home::with_heartbeat("- [ ] @memory_stats\n- [ ] @nothing\n", json!({}));
    home.set("heartbeat.enabled", json!(false));
    let console = home.console(100, 24);
    let screen = console.press("3");
    assert_has(&screen, "there is no tool `nothing`");
    assert_has(&screen, "Heartbeat 1!");
    console.decide("o");
    console.wait_for("beat 12:30");
    console.wait_for("Inbox 1");
    console.press("1");
    console.decide("A");
    console.wait_until("the run", || {
        home.audit_entries_of("memory_stats").len() == 1
    });

    console.press("3");
    console.press("j");
    assert_has(
        console.wait_for("done at 12:00"),
        "you allowed exactly this",
    );
    for (key, runs) in [("r", 2), ("b", 3)] {
        console.decide(key);
        console.wait_until(key, || home.audit_entries_of("memory_stats").len() == runs);
    }
    console.decide("A");
    console.wait_for("once you approve it");
    console.decide("p");
    assert_has(console.wait_for("beat paused"), "p resume");
}

#[test]
fn a_reply_is_announced_and_stays_to_be_read() {
    let home = with_agent(
        "## One-time\n- [ ] Look at the soil\n",
        r"printf 'It is dry.\033[2J'",
    );
    let console = home.console(100, 24);
    console.wait_for("Heartbeat 1 new");
    console.press("3");
    assert!(!console.wait_for("Said: It is dry.").contains("1 new"));
}
