//! Plays days of beats against an agenda, with no store and no real clock.

use serde_json::{Value, json};

use super::*;
use crate::base::text::redact::Redactor;
use crate::domain::heartbeat::HeartbeatReport;
use crate::domain::testing::FakeTools;

/// A Thursday.
const START: &str = "2026-01-15T12:00Z";

fn time(text: &str) -> Timestamp {
    Timestamp(text.parse::<jiff::Timestamp>().unwrap().as_millisecond())
}

/// An agenda that has had no beat yet. `settings` is the `heartbeat` section of `config.json`.
fn agenda(file: &str, settings: Value, now: &str) -> Agenda {
    let mut config = Config {
        heartbeat: serde_json::from_value(settings).unwrap(),
        ..Config::default()
    };
    config.heartbeat.enabled = true;
    let plan = Plan::parse(file, &config, &Redactor::default(), &FakeTools);
    assert_eq!(plan.problems, []);
    Agenda {
        config,
        plan,
        now: time(now),
        ..Agenda::default()
    }
}

/// Goes from beat to beat until `end`, as the scheduler does, with every run ending in `result`.
/// Returns the times of the runs of the first task.
fn run_until(mut agenda: Agenda, end: &str, result: RunResult) -> Vec<Timestamp> {
    let task = agenda.plan.tasks[0].clone();
    let mut record = agenda.record_of(&task);
    let mut runs = Vec::new();
    while let Some(now) = agenda.next_beat().filter(|next| *next <= time(end)) {
        agenda.now = now;
        let scope = agenda.scheduled_scope();
        if agenda.due(scope).contains(&&task) {
            runs.push(now);
            record.last_attempt_at = Some(now);
            record.result = Some(result);
            record.result_at = Some(now);
            record.failures += u32::from(result == RunResult::Failed);
        }
        agenda.records.insert(task.id.clone(), record.clone());
        scope.record_beat(&mut agenda.state, now);
    }
    runs
}

fn task_under(heading: &str) -> String {
    format!("## {heading}\n- [ ] @memory_stats\n")
}

#[test]
fn each_kind_of_schedule_runs_at_its_times_within_the_active_hours() {
    let settings = json!({
        "interval": "30d",
        "activeHours": {"start": "08:00", "end": "20:00", "timezone": "UTC"},
    });
    let cases: [(&str, &[&str]); 4] = [
        ("Weekdays 08:15", &["16T08:15", "19T08:15"]),
        ("2026-01-17 09:30", &["17T09:30"]),
        ("Weekly (Monday)", &["19T08:00"]),
        (
            "Every 10 hours",
            &[
                "15T12:00", "16T08:00", "16T18:00", "17T08:00", "17T18:00", "18T08:00", "18T18:00",
                "19T08:00",
            ],
        ),
    ];
    for (heading, days_and_times) in cases {
        let agenda = agenda(&task_under(heading), settings.clone(), START);
        let expected: Vec<_> = days_and_times
            .iter()
            .map(|day_and_time| time(&format!("2026-01-{day_and_time}Z")))
            .collect();
        let runs = run_until(agenda, "2026-01-19T12:00Z", RunResult::Done);
        assert_eq!(runs, expected, "{heading}");
    }
}

#[test]
fn a_daily_task_runs_once_on_the_days_when_the_clocks_change() {
    let settings = json!({"interval": "30d", "activeHours": {"timezone": "Europe/Berlin"}});
    let runs_between = |start, end| {
        let agenda = agenda(&task_under("Daily 02:30"), settings.clone(), start);
        run_until(agenda, end, RunResult::Done)
    };
    // In spring there is no 02:30, and in autumn there are two.
    assert_eq!(
        runs_between("2026-03-28T12:00Z", "2026-03-30T12:00Z"),
        ["2026-03-29T01:30Z", "2026-03-30T00:30Z"].map(time)
    );
    assert_eq!(
        runs_between("2026-10-24T12:00Z", "2026-10-26T12:00Z"),
        ["2026-10-25T00:30Z", "2026-10-26T01:30Z"].map(time)
    );
}

#[test]
fn the_wait_doubles_from_the_second_failure_in_a_row() {
    let agenda = agenda(&task_under("One-time"), json!({"interval": "30m"}), START);
    let expected = ["12:00", "12:30", "13:30", "15:30", "19:30"];
    assert_eq!(
        run_until(agenda, "2026-01-15T23:00Z", RunResult::Failed),
        expected.map(|clock| time(&format!("2026-01-15T{clock}Z")))
    );
}

#[test]
fn a_one_time_task_is_repeated_only_after_a_failure() {
    for result in [
        RunResult::Done,
        RunResult::Denied,
        RunResult::Unknown,
        RunResult::Waiting,
        RunResult::Running,
    ] {
        let agenda = agenda(&task_under("One-time"), json!({}), START);
        let runs = run_until(agenda, "2026-01-15T23:00Z", result);
        assert_eq!(runs, [time(START)], "{result:?}");
    }
}

#[test]
fn active_hours_include_their_start_and_exclude_their_end() {
    for (start, end, clock, is_active) in [
        ("00:00", "08:00", "00:30", true),
        ("22:00", "00:15", "00:45", false),
        ("22:00", "06:00", "05:59", true),
        ("22:00", "06:00", "06:00", false),
        ("9:00", "24:00", "09:00", true),
        ("09:00", "24:00", "23:59", true),
        ("09:00", "24:00", "00:00", false),
    ] {
        let hours = json!({"start": start, "end": end, "timezone": "asia/kathmandu"});
        let now = format!("2026-02-01T{clock}+05:45");
        let agenda = agenda("", json!({"activeHours": hours}), &now);
        let report = json!(HeartbeatReport::of(&agenda, true));
        assert_eq!(
            report["inActiveHours"], is_active,
            "{clock} in {start}-{end}"
        );
    }
}
