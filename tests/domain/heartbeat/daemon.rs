//! The scheduler inside a daemon, with a test clock. The agenda's unit tests cover the schedules.

use serde_json::json;

use crate::support::{DAY, Home, MINUTE, START, eventually};

const HOUR: i64 = 60 * MINUTE;

impl Home {
    fn wait_for_beats(&self, count: usize) {
        eventually(
            || format!("{count} beats"),
            || (self.audit_entries_of("heartbeat_tick").len() >= count).then_some(()),
        );
    }

    /// Moves the clock to the next beat that `heartbeat status` announces, and waits for that beat.
    fn advance_to_next_beat(&self) {
        let beats = self.audit_entries_of("heartbeat_tick").len();
        let status = self.json(&["heartbeat", "status"]);
        self.advance(status["nextRun"].as_i64().unwrap() - self.now());
        self.wait_for_beats(beats + 1);
    }

    fn call_times(&self, tool: &str) -> Vec<i64> {
        self.audit_entries_of(tool)
            .iter()
            .map(|call| call["timestamp"].as_i64().unwrap())
            .collect()
    }
}

#[test]
fn a_task_with_a_time_of_its_own_gets_a_beat_within_the_interval() {
    let file = "## Recurring\n- [ ] @config_get\n## Daily 13:15\n- [ ] @memory_stats\n";
    let home = Home::with_heartbeat(file, json!({"requireApproval": false, "interval": "30d"}));
    let _daemon = home.daemon();
    home.wait_for_beats(1);
    home.advance_to_next_beat();
    assert_eq!(home.call_times("memory_stats"), [START + 75 * MINUTE]);
    assert_eq!(home.call_times("config_get"), [START]);
}

#[test]
fn a_restart_repeats_nothing_and_a_long_sleep_is_caught_up_once() {
    let home = Home::with_preapproved_tasks("## Daily 13:00\n- [ ] @memory_stats\n");
    // Each step moves the clock, starts a new daemon, and gives the total number of runs so far.
    let steps = [
        (0, 0),
        (HOUR, 1),
        (HOUR, 1),
        (5 * DAY, 2),
        (HOUR, 2),
        (-300 * DAY, 2),
        (DAY, 3),
    ];
    for (beat, (clock_change, total_runs)) in (1..).zip(steps) {
        home.advance(clock_change);
        let _daemon = home.daemon();
        home.wait_for_beats(beat);
        assert_eq!(
            home.audit_entries_of("memory_stats").len(),
            total_runs,
            "after beat {beat}"
        );
    }
}

#[test]
fn one_of_two_daemons_beats_and_the_other_takes_over_after_a_kill() {
    let home = Home::with_preapproved_tasks("- [ ] @memory_stats\n");
    let first = home.daemon();
    home.wait_for_beats(1);
    let _second = home.daemon();
    // An MCP server must not run beats of its own.
    let _agent = home.agent();
    home.advance_to_next_beat();
    drop(first);
    home.advance_to_next_beat();
    assert_eq!(
        home.call_times("memory_stats"),
        [0, 1, 2].map(|beat| START + beat * 30 * MINUTE)
    );
}

#[test]
fn a_pause_stops_a_running_daemon_and_survives_a_restart() {
    assert_no_beats_between(&["heartbeat", "pause"], &["heartbeat", "resume"]);
}

#[test]
fn turning_the_heartbeat_off_stops_a_running_daemon_and_survives_a_restart() {
    assert_no_beats_between(
        &["config", "set", "heartbeat.enabled", "false"],
        &["config", "set", "heartbeat.enabled", "true"],
    );
}

fn assert_no_beats_between(stop_command: &[&str], start_command: &[&str]) {
    let home = Home::with_preapproved_tasks("- [ ] @memory_stats\n");
    let mut daemon = home.daemon();
    home.wait_for_beats(1);
    home.ok(stop_command);
    for round in 1..=2 {
        home.advance(DAY);
        // Even a stopped scheduler closes an abandoned run. Waiting for that shows that it has had
        // the chance to beat at the new time.
        home.sql("UPDATE heartbeat_tasks SET result = 'running'");
        eventually(
            || "the scheduler to close the abandoned run".to_owned(),
            || (home.audit_entries_of("heartbeat_abandoned").len() >= round).then_some(()),
        );
        daemon.terminate();
        daemon = home.daemon();
    }
    assert_eq!(home.audit_entries_of("heartbeat_start").len(), 1);
    home.ok(start_command);
    home.wait_for_beats(2);
}
