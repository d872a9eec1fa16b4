//! Tests cadences that are counted in beats, follow a label, or refer to the beat or its hours.

use serde_json::json;

use super::{assert_only_problem, assert_tasks, parse, parse_with};
use crate::base::config::Config;

#[test]
fn a_cadence_in_beats_is_a_problem_wherever_it_stands() {
    for words in [
        "every 5th heartbeat",
        "every other beat",
        "every 3 cycles",
        "every third tick",
        "every 2-3 heartbeats",
        "every few beats",
        "one in four beats",
        "alternate heartbeats",
        "jeden 4. Heartbeat",
        "каждый 3-й heartbeat",
        "每3次心跳",
    ] {
        let message = format!("`{words}` was not understood, so this does not run; beats are not");
        for (file, line) in [
            (format!("## Tasks\n- [ ] Shed: {words}\n  1. Sweep it"), 2),
            (
                format!("## Hourly\n- Sweep the shed {words} and lock it"),
                2,
            ),
            (format!("## Shed {words}\n- Sweep the floor"), 1),
            (format!("## Shed\n- Sweep the floor\n\nDo this {words}."), 4),
        ] {
            assert_only_problem(&parse(&file), line, &message);
        }
    }
}

#[test]
fn a_cadence_in_beats_is_reported_in_a_detail_and_for_the_whole_file() {
    let plan = parse("## Hourly\n- Check the shed\n  - Roof: every other beat");
    assert_eq!(plan.problems[0].line, 3);
    let plan = parse("# Heartbeat\nRun these every 3rd beat.\n## Shed\n- Check the roof");
    assert_only_problem(&plan, 2, "`every 3rd beat` does not say which tasks");
}

#[test]
fn a_count_of_beats_that_is_a_topic_or_a_limit_is_only_words() {
    for item in [
        "Check that the pump logs every 3rd cycle",
        "Ring me, up to once every 4 beats",
        "Check every other bed",
        "Do the odd checks",
        "Read the log of every run",
    ] {
        assert_tasks(&format!("## Hourly\n- {item}"), &["2 prose every 1h"]);
    }
}

#[test]
fn a_cadence_after_the_label_of_some_work_is_read() {
    for item in [
        "[ ] Shed: every 4 hours",
        "**Check the shed:** every 4 hours",
        "Shed: every 4 hours, check the roof",
    ] {
        assert_tasks(&format!("## Every beat\n- {item}"), &["2 prose every 4h"]);
    }
}

#[test]
fn a_cadence_after_a_label_is_a_problem_if_it_may_mean_something_else() {
    for (item, words) in [
        ("Shed: weekly", "`weekly`"),
        ("[ ] Shed: twice a day", "`twice a day`"),
        ("[ ] Shed: daily if it is dry", "`if it is dry`"),
        ("[ ] Shed: every day, check the roof at 18:00", "`every day"),
    ] {
        assert_only_problem(&parse(&format!("## Every beat\n- {item}")), 2, words);
    }
    for item in [
        "Read: daily summary",
        "Alerts: once a day max",
        "Shed: hourly",
        "水位：每天降 1 厘米",
    ] {
        let file = format!("## Hourly\n- Check the roof\n- {item}");
        assert_tasks(&file, &["2 prose every 1h"]);
    }
}

#[test]
fn a_listed_schedule_with_limits_keeps_its_section_from_running() {
    let file = "## Daily rounds\nSchedule:\n- Fridays starting 5 March 2027\n\nCheck the roof.";
    assert_only_problem(&parse(file), 2, "was not understood");
}

#[test]
fn work_that_is_named_after_a_time_of_day_does_not_run_at_every_beat() {
    let plan = parse("## Chores\n- Midnight round: check the doors");
    assert_only_problem(&plan, 2, "`Midnight`");
    let file = "## Chores\n- Check the doors\n- Night lamp: green";
    assert_tasks(file, &["2 prose every beat"]);
}

#[test]
fn work_that_is_due_today_is_a_problem() {
    assert_only_problem(&parse("## Chores (due today)\n- Roof"), 1, "`due today`");
}

#[test]
fn the_first_beat_after_a_time_is_that_time() {
    for (title, task) in [
        (
            "Shed (first heartbeat after 07:30)",
            "2 prose daily at 07:30",
        ),
        (
            "Shed (Mondays, first beat after 6 pm)",
            "2 prose every Monday at 18:00",
        ),
    ] {
        assert_tasks(&format!("## {title}\n- Check the roof"), &[task]);
    }
    let plan = parse("## Shed (first beat after 2 hours)\n- Check the roof");
    assert!(plan.tasks.iter().all(|task| !task.schedule.is_timed()));
}

#[test]
fn waking_hours_are_read_only_if_the_active_hours_leave_out_the_night() {
    let file = "## Shed (every 3 hours during waking hours)\n- Check the roof";
    assert_only_problem(&parse(file), 1, "`during waking hours`");
    let hours = json!({"start": "07:00", "end": "23:00", "timezone": "UTC"});
    let mut config = Config::default();
    config.heartbeat.active_hours = Some(serde_json::from_value(hours).unwrap());
    assert_eq!(parse_with(file, &config).tasks[0].timing(), "every 3h");
    let negated = file.replace("during", "except during");
    assert_only_problem(&parse_with(&negated, &config), 1, "`except during");
}
