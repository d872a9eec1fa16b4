//! Tests that the owner is shown the plan wherever it changes or is approved.

use serde_json::json;

use super::HEARTBEAT_FILE;
use crate::support::{Home, assert_has, text};

#[test]
fn the_card_of_an_outside_edit_says_what_it_does_to_the_plan() {
    let home = Home::with_heartbeat("## Hourly\n- [ ] @memory_stats\n", json!({}));
    home.write(
        HEARTBEAT_FILE,
        "## Ferns\n- Time: 18:00\n- Water\n## Reglas\n- Sé breve.\n",
    );
    home.ok(&["status"]);
    let id = text(&home.pending("file_drift")[0]["id"]);
    let shown = home.ok(&["approvals", "show", &id]);
    for expected in [
        "Will run: line 2, prose Ferns: daily at 18:00 (next 18:00, Fri 18:00, Sat 18:00)",
        "Will stop: @memory_stats: every 1h",
        "Not a task: line 4: `Reglas` reads as rules",
        "Notes: changed",
    ] {
        assert_has(&shown, expected);
    }
}

#[test]
fn the_card_of_a_task_has_its_next_runs() {
    let home = Home::with_heartbeat("## Every 4 hours\n- [ ] @memory_stats\n", json!({}));
    home.beat();
    let shown = home.ok(&["approvals", "show", &home.pending_task_request()]);
    assert_has(shown, "When: every 4h (next 16:00, 20:00, Fri 00:00)");
}

#[test]
fn turning_the_heartbeat_on_says_what_will_run() {
    let home = Home::new();
    home.write(HEARTBEAT_FILE, "## Daily 18:00\n- [ ] @memory_stats\n");
    let shown = home.ok(&["config", "set", "heartbeat.enabled", "true"]);
    assert_has(
        shown,
        "1 task; first @memory_stats: daily at 18:00, next 18:00",
    );
}
