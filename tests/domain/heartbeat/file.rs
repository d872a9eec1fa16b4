//! Tests how the commands read `HEARTBEAT.md` and its settings. The parser itself is tested in
//! `src/domain/heartbeat/plan`.

use serde_json::{Value, json};

use crate::support::{DAY, Home, MINUTE, START, assert_has, text};

const SAMPLE_FILE: &str = include_str!("../../fixtures/HEARTBEAT.md");

/// Returns the rows that `heartbeat explain` gives for a file with this content.
fn explain(home: &Home, content: &str) -> Vec<Value> {
    home.write("other.md", content);
    let rows = home.json(&["heartbeat", "explain", "--file", ".mudpuppy/other.md"]);
    rows.as_array().unwrap().clone()
}

/// Returns the line, the kind and the schedule of a row.
fn summarize(row: &Value) -> String {
    let kind = text(&row["kind"]);
    let schedule = row["schedule"].as_str().unwrap_or("-");
    let once = if row["once"] == true { " once" } else { "" };
    format!("{} {kind} {schedule}{once}", row["line"])
}

#[test]
fn explain_lists_the_tasks_and_their_next_runs_however_the_file_is_saved() {
    let home = Home::new();
    let rows = explain(&home, SAMPLE_FILE);
    let expected = [
        "11 tool every beat",
        "12 tool every beat",
        "13 prose every beat",
        "17 prose every 4h",
        "20 tool daily at 07:15",
        "23 prose every Monday",
        "31 tool every beat once",
        "35 prose every 3d",
        "41 prose every 45m",
    ];
    assert_eq!(rows.iter().map(summarize).collect::<Vec<_>>(), expected);
    assert_has(&rows[2]["text"], "Water the seedlings");
    // The test clock starts at noon, so the next 07:15 is 19 hours and 15 minutes away.
    let first_run = START + (19 * 60 + 15) * MINUTE;
    let daily_runs = json!([first_run, first_run + DAY, first_run + 2 * DAY]);
    assert_eq!(rows[4]["nextRuns"], daily_runs);
    assert_eq!(rows[6]["nextRuns"], json!([START + 30 * MINUTE]));

    let saved_on_windows = format!("\u{FEFF}{}", SAMPLE_FILE.replace('\n', " \r\n"));
    assert_eq!(explain(&home, &saved_on_windows), rows);
}

/// The parser's own tests use fake tools, so they cannot check these messages.
#[test]
fn explain_checks_tool_lines_against_the_real_tools() {
    let cases = [
        ("- [ ] @memory_stat", "did you mean memory_stats"),
        ("- [ ] @memory_search {}", "missing field `query`"),
        (
            r#"- [ ] @memory_search {"query": "a", "limt": 1}"#,
            "did you mean `limit`",
        ),
    ];
    let file = cases.map(|(line, _)| line).join("\n");
    let rows = explain(&Home::new(), &file);
    assert_eq!(rows.len(), cases.len());
    for (index, (_, message)) in cases.into_iter().enumerate() {
        assert_eq!(summarize(&rows[index]), format!("{} problem -", index + 1));
        assert_has(&rows[index]["text"], message);
    }
}

#[test]
fn explain_finds_no_tasks_in_a_new_home_and_reports_a_missing_file() {
    let home = Home::new();
    assert_eq!(home.json(&["heartbeat", "explain"]), json!([]));
    assert_has(
        home.fails(&["heartbeat", "explain", "--file", "gone.md"]),
        "there is no file gone.md",
    );
}

#[test]
fn a_proposal_says_which_tasks_it_would_start_and_end() {
    let home = Home::with_preapproved_tasks("## Hourly\n- [ ] @memory_stats\n");
    let new_content = "## Weekdays 08:00\n- [ ] @config_get\n- [ ] @nothing\n";
    let id = home.agent().queue(
        "soul_propose_update",
        json!({"file": "heartbeat", "newContent": new_content, "reason": "mornings"}),
    );
    let shown = home.ok(&["approvals", "show", &id]);
    assert_has(
        &shown,
        "Will run: line 2, tool @config_get: weekdays at 08:00 (next Fri 08:00, Mon 08:00, Tue 08:00)",
    );
    for expected in [
        "Will stop: @memory_stats: every 1h",
        "! line 3: there is no tool `nothing`",
        "will run without asking",
    ] {
        assert_has(&shown, expected);
    }
}

#[test]
fn a_bad_zone_time_or_interval_is_refused_when_set() {
    let home = Home::new();
    for (key, value, expected) in [
        ("interval", "30", "between 1 second and 31 days"),
        ("interval", "400d", "between 1 second and 31 days"),
        ("activeHours.timezone", "Mars/Olympus", "not a time zone"),
        ("activeHours.end", "24:01", "not a time"),
        ("agentCommand", "claude -p", "expected a list"),
    ] {
        assert_has(
            home.fails(&["config", "set", &format!("heartbeat.{key}"), value]),
            expected,
        );
    }
    home.ok(&["config", "set", "heartbeat.interval", "30d"]);
    assert_eq!(home.json(&["heartbeat", "status"])["interval"], 30 * DAY);
}
