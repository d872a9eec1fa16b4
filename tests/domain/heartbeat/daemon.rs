//! The real scheduler, in a daemon, under an injected clock.

use serde_json::{Value, json};

use crate::support::{DAY, Home, MINUTE, START, eventually};

const HOUR: i64 = 60 * MINUTE;

fn millis(time: &str) -> i64 {
    time.parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

impl Home {
    fn wait_for_beats(&self, count: usize) {
        eventually(
            || format!("{count} beats"),
            || (self.calls("heartbeat_tick").len() >= count).then_some(()),
        );
    }

    /// Moves the clock from beat to beat, as the program announces them.
    fn live_until(&self, end: i64) {
        loop {
            let (beats, next) = (
                self.calls("heartbeat_tick").len(),
                self.json(&["heartbeat", "status"])["nextRun"]
                    .as_i64()
                    .unwrap(),
            );
            self.advance(next.min(end) - self.now());
            if next > end {
                return;
            }
            self.wait_for_beats(beats + 1);
        }
    }

    fn times_of(&self, tool: &str) -> Vec<i64> {
        self.calls(tool)
            .iter()
            .map(|call| call["timestamp"].as_i64().unwrap())
            .collect()
    }
}

fn seldom(file: &str, hours: Value) -> Home {
    Home::beating(
        file,
        json!({"requireApproval": false, "interval": "30d", "activeHours": hours}),
    )
}

#[test]
fn days_go_by() {
    let file = "## Weekdays 08:15\n- [ ] @memory_stats\n## Every 10 hours\n- [ ] @config_get\n\
        ## 2026-01-17 09:30\n- [ ] @memory_digest\n## Weekly (Monday)\n- [ ] @heartbeat_status\n";
    let home = seldom(file, json!({"start": "08:00", "end": "20:00"}));
    let _daemon = home.daemon();
    home.wait_for_beats(1);
    home.live_until(START + 4 * DAY);
    assert_eq!(
        home.times_of("memory_stats"),
        ["2026-01-16T08:15Z", "2026-01-19T08:15Z"].map(millis)
    );
    assert_eq!(
        home.times_of("config_get"),
        [0, 20, 30, 44, 54, 68, 78, 92].map(|hours| START + hours * HOUR)
    );
    assert_eq!(
        home.times_of("memory_digest"),
        [millis("2026-01-17T09:30Z")]
    );
    assert_eq!(
        home.times_of("heartbeat_status"),
        [millis("2026-01-19T08:00Z")]
    );
}

#[test]
fn a_daily_task_runs_once_across_either_clock_change() {
    for (eve, expected) in [
        (
            "2026-03-28T12:00Z",
            ["2026-03-29T01:30Z", "2026-03-30T00:30Z"],
        ),
        (
            "2026-10-24T12:00Z",
            ["2026-10-25T00:30Z", "2026-10-26T01:30Z"],
        ),
    ] {
        let home = seldom("", json!({"timezone": "Europe/Berlin"}));
        home.advance(millis(eve) - START);
        home.write(super::FILE, "## Daily 02:30\n- [ ] @memory_stats\n");
        let _daemon = home.daemon();
        home.wait_for_beats(1);
        home.live_until(millis(eve) + 2 * DAY);
        assert_eq!(home.times_of("memory_stats"), expected.map(millis));
    }
}

#[test]
fn a_restart_repeats_nothing_and_a_long_sleep_is_caught_up_once() {
    let home = Home::unasked("## Daily 13:00\n- [ ] @memory_stats\n");
    for (beats, jump, runs) in [
        (1, 0, 0),
        (2, HOUR, 1),
        (3, HOUR, 1),
        (4, 5 * DAY, 2),
        (5, HOUR, 2),
        (6, -300 * DAY, 2),
        (7, DAY, 3),
    ] {
        home.advance(jump);
        let _daemon = home.daemon();
        home.wait_for_beats(beats);
        assert_eq!(home.calls("memory_stats").len(), runs, "after beat {beats}");
    }
}

#[test]
fn one_of_two_daemons_beats_and_the_other_takes_over_after_a_kill() {
    let home = Home::unasked("- [ ] @memory_stats\n");
    let first = home.daemon();
    home.wait_for_beats(1);
    let (_second, _agents) = (home.daemon(), [home.agent(), home.agent()]);
    home.live_until(START + HOUR);
    drop(first);
    home.live_until(START + 2 * HOUR);
    assert_eq!(
        home.times_of("memory_stats"),
        [0, 1, 2, 3, 4].map(|beat| START + beat * 30 * MINUTE)
    );
}

#[test]
fn a_pause_or_turning_it_off_reaches_a_running_daemon_and_outlasts_it() {
    let switches: [[&[&str]; 2]; 2] = [
        [&["heartbeat", "pause"], &["heartbeat", "resume"]],
        [
            &["config", "set", "heartbeat.enabled", "false"],
            &["config", "set", "heartbeat.enabled", "true"],
        ],
    ];
    for [off, on] in switches {
        let home = Home::unasked("- [ ] @memory_stats\n");
        let mut daemon = home.daemon();
        home.wait_for_beats(1);
        home.ok(off);
        for round in 0..2 {
            home.advance(DAY);
            // The scheduler withdraws a dead run's claim even now, which shows that it has looked at the clock.
            home.sql("UPDATE heartbeat_tasks SET result = 'running'");
            eventually(
                || "a look".to_owned(),
                || (home.calls("heartbeat_abandoned").len() > round).then_some(()),
            );
            daemon.terminate();
            daemon = home.daemon();
        }
        assert_eq!(home.calls("heartbeat_start").len(), 1);
        home.ok(on);
        home.wait_for_beats(2);
    }
}

#[test]
fn active_hours_take_in_their_start_and_leave_out_their_end() {
    let home = Home::new();
    for (start, end, time, is_in) in [
        ("00:00", "08:00", "00:30", true),
        ("22:00", "00:15", "00:45", false),
        ("22:00", "06:00", "05:59", true),
        ("22:00", "06:00", "06:00", false),
        ("9:00", "24:00", "09:00", true),
        ("09:00", "24:00", "23:59", true),
        ("09:00", "24:00", "00:00", false),
        ("09:00", "09:00", "09:00", false),
    ] {
        home.set(
            "heartbeat.activeHours",
            json!({"start": start, "end": end, "timezone": "asia/kathmandu"}),
        );
        home.advance(millis(&format!("2026-02-01T{time}+05:45")) - home.now());
        assert_eq!(
            home.json(&["heartbeat", "status"])["inActiveHours"],
            is_in,
            "{time} in {start}-{end}"
        );
    }
}
