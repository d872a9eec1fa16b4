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

    let labelled = "\u{FEFF}## Walk \r\n\t*\u{A0}**Time:**\u{A0}06:20 \r\n\t* Name a route\r\n";
    assert_eq!(
        summarize(&explain(&home, labelled)[0]),
        "2 prose daily at 06:20"
    );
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
fn status_and_explain_account_for_the_sections_that_do_not_run() {
    let file = "## 2026-01-02\n- The gate\n## Reglas\n- Sé breve.\n## Later\n";
    let home = Home::with_preapproved_tasks(file);
    for command in ["status", "explain"] {
        let shown = home.ok(&["heartbeat", command]);
        assert_has(&shown, "line 2: `2026-01-02` had a date in the past");
        assert_has(&shown, "line 3: `Reglas` reads as rules");
        assert_has(&shown, "line 5: a heading with nothing under it");
    }
    let status = home.json(&["heartbeat", "status"]);
    assert_eq!(status["tasks"], json!([]));
    assert_eq!(status["skipped"][0]["reason"], "pastDate");
    assert_eq!(home.json(&["heartbeat", "explain"]), json!([]));
    let rows = home.json(&["heartbeat", "explain", "--all"]);
    let rows: Vec<_> = rows.as_array().unwrap().iter().map(summarize).collect();
    assert_eq!(rows, ["2 skipped -", "3 notes -", "5 skipped -"]);
}

#[test]
fn a_dated_task_that_was_seen_in_time_still_runs_late() {
    let home = super::agent::with_agent("## 2026-01-16\n- Oil the gate\n", "echo Oiled.");
    home.json(&["heartbeat", "status"]);
    home.advance(30 * DAY);
    assert_eq!(home.beat()["executed"], 1);
}

#[test]
fn hours_that_are_never_open_are_refused_when_set_and_a_problem_when_found() {
    let home = Home::new();
    let hours = json!({"start": "08:00", "end": "08:00"});
    let refusal = home.fails(&["config", "set", "heartbeat.activeHours", &hours.to_string()]);
    assert_has(refusal, "end to 24:00");

    let mut config: Value = serde_json::from_str(&home.read("config.json")).unwrap();
    config["heartbeat"]["activeHours"] = hours;
    home.write("config.json", config.to_string());
    let status = home.json(&["heartbeat", "status"]);
    assert_has(
        &status["problems"][0]["text"],
        "08:00 to 08:00 is never open",
    );
    assert_eq!(status["inActiveHours"], false);
    home.ok(&["config", "set", "heartbeat.interval", "1h"]);
    home.ok(&["config", "set", "heartbeat.activeHours.end", "24:00"]);
    assert_eq!(home.json(&["heartbeat", "status"])["problems"], json!([]));
}

#[test]
fn a_task_that_an_upgrade_finds_asks_before_its_first_run() {
    let file = "- [ ] @memory_stats\n## Mail\n- Interval: 1m\n- [ ] @config_get\n";
    let home = Home::with_preapproved_tasks(file);
    // This is the state after the upgrade of a home in which only the first task was understood.
    let found = text(&home.task(1)["id"]);
    home.sql(&format!(
        "DELETE FROM heartbeat_tasks WHERE id LIKE '{found}%'"
    ));
    home.sql("UPDATE heartbeat SET has_new_reader = 1");
    let beat = home.beat();
    assert_eq!([&beat["executed"], &beat["approvalsPending"]], [1, 1]);

    home.ok(&["approvals", "approve", &home.pending_task_request()]);
    home.write(
        super::HEARTBEAT_FILE,
        format!("{file}- [ ] @memory_stats\n"),
    );
    home.advance(2 * MINUTE);
    assert_eq!(home.beat()["executed"], 3);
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
