//! What `heartbeat explain` makes of a file.

use serde_json::{Value, json};

use super::FILE;
use crate::support::{DAY, Home, MINUTE, START, assert_has, text, token};

const MIXED: &str = include_str!("../../fixtures/HEARTBEAT.md");

fn explain(home: &Home, file: impl AsRef<[u8]>) -> Vec<Value> {
    home.write("other.md", file);
    home.json(&["heartbeat", "explain", "--file", ".mudpuppy/other.md"])
        .as_array()
        .unwrap()
        .clone()
}

fn outline(explained: &[Value]) -> Vec<String> {
    let once = |row: &Value| if row["once"] == true { " once" } else { "" };
    let row = |row: &Value| {
        format!(
            "{} {} {}{}",
            row["line"],
            text(&row["kind"]),
            row["schedule"].as_str().unwrap_or("-"),
            once(row)
        )
    };
    explained.iter().map(row).collect()
}

#[test]
fn a_file_as_people_write_it_reads_the_same_however_it_is_saved() {
    let home = Home::new();
    let clean = explain(&home, MIXED);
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
    assert_eq!(outline(&clean), expected);
    assert_eq!(
        clean[2]["text"],
        "## Recurring\n- [ ] Water the seedlings, and\n      note which ones droop"
    );
    assert_eq!(
        clean[7]["text"],
        "## tidy\nSort the downloads.\n\n- old: to the bin"
    );
    assert_eq!(
        clean[4]["nextRuns"],
        json!([0, 1, 2].map(|day| START + (19 * 60 + 15) * MINUTE + day * DAY))
    );
    assert_eq!(clean[6]["nextRuns"], json!([START + 30 * MINUTE]));

    let saved_on_windows = format!("\u{FEFF}{}", MIXED.replace('\n', " \r\n"));
    assert_eq!(explain(&home, saved_on_windows), clean);
    let sloppy = MIXED
        .replace("- [ ] @", "    +  [ ]  @")
        .replace("## One time", "####ONE-TIME TASKS")
        .replace("@memory_stats", "@Memory_Stats");
    assert_eq!(outline(&explain(&home, sloppy))[6], expected[6]);
}

#[test]
fn comments_fences_front_matter_and_bare_headings_are_not_tasks() {
    let home = Home::new();
    for file in [
        "<!--\n- [ ] @memory_stats\n-->\n<!-- - [ ] @memory_stats -->\n",
        "## Recurring\n````md\n```\n- [ ] @memory_stats\n```\n````\n~~~\n- do it\n~~~\n",
        "---\nread_when:\n  - polls\n---\n# Heartbeat\n\nChecked twice an hour.\n\n## Checks\n- [ ] No checks set up yet\n",
        "# Keep this empty to skip.\n\n# - Check the mail\n",
        "## One-time\nTicked when done.\n- [x] @memory_stats\n- [X] Buy seeds\n  and soil\n\n---\nHEARTBEAT_OK\n",
        "## Completed\n- Bought seeds\n",
        "## Disabled\n- [ ] @memory_stats\n### Daily\n- Water\n## Daily 10:00 (paused)\n- Weed\n",
        "",
    ] {
        assert_eq!(explain(&home, file), [Value::Null; 0], "{file}");
    }
    assert_eq!(
        outline(&explain(&home, "Look at my mail.")),
        ["1 prose every beat"]
    );
    let call = r#"- [ ] @memory_search {"query": "<!-- a -->"} <!-- why -->"#;
    assert_eq!(
        explain(&home, call)[0]["text"],
        r#"@memory_search {"query": "<!-- a -->"}"#
    );
}

#[test]
fn whatever_cannot_run_is_a_problem_with_its_line() {
    let home = Home::new();
    home.set(
        "heartbeat.activeHours",
        json!({"start": "08:00", "end": "22:00"}),
    );
    for (lines, line, words) in [
        (
            "## Recurring\n- [ ] @memory_stat",
            2,
            "did you mean memory_stats",
        ),
        (
            "- [ ] @memory_search {query: 1}",
            1,
            "only a JSON object may follow",
        ),
        (
            "- [ ] @memory_stats and tell me",
            1,
            "only a JSON object may follow",
        ),
        ("- [ ] @memory_search {}", 1, "missing field `query`"),
        (
            r#"- [ ] @memory_search {"query": "a", "limt": 1}"#,
            1,
            "did you mean `limit`",
        ),
        ("- @memory_stats", 1, "needs a checkbox"),
        (
            "\n## Every blue moon\n### Mail\n- [ ] @memory_stats",
            2,
            "`Every blue moon` was not understood",
        ),
        (
            "## Daily 07:15\n- Water the plants",
            1,
            "07:15 is outside the active hours (08:00-22:00 UTC)",
        ),
        (
            "tasks:\n- name: a\n  interval: often\n  prompt: b",
            2,
            "`often` was not understood",
        ),
        ("tasks:\n- name: a\n  interval: 1h", 2, "no prompt"),
        (
            "## Backup\nSchedule: daily at 02:00\n- Copy the photos",
            2,
            "only a heading sets a schedule",
        ),
        ("<!-- off\n- [ ] @memory_stats", 1, "never closed"),
        (
            &format!("- Log in with {}", token()),
            1,
            "holds a credential",
        ),
    ] {
        let explained = explain(&home, lines);
        assert_eq!(
            outline(&explained),
            [format!("{line} problem -")],
            "{lines}"
        );
        assert_has(&explained[0]["text"], words);
    }
    let many = explain(&home, "- [ ] @memory_stats\n".repeat(600));
    assert_eq!((many.len(), &many[500]["kind"]), (501, &json!("problem")));
    assert_has(
        home.fails(&["heartbeat", "explain", "--file", "gone.md"]),
        "there is no file gone.md",
    );
}

#[test]
fn a_time_under_a_day_means_both_and_bold_can_stand_for_a_heading() {
    let file = "## Weekdays\n### 08:00\n- a\n## 2027-03-01\n### Call (9am)\n- b\n## More\n**Daily 9am**\n- [ ] `@memory_stats`\n";
    let expected = [
        "3 prose weekdays at 08:00",
        "6 prose on 2027-03-01 at 09:00 once",
        "9 tool daily at 09:00",
    ];
    assert_eq!(outline(&explain(&Home::new(), file)), expected);
}

#[test]
fn the_template_is_quiet_and_its_examples_work() {
    let home = Home::new();
    assert_eq!(home.json(&["heartbeat", "explain"]), json!([]));
    let examples: String = home
        .read(FILE)
        .lines()
        .filter(|line| line.starts_with("- "))
        .map(|line| format!("{line}\n"))
        .collect();
    assert_eq!(
        outline(&explain(&home, examples)),
        ["1 prose every beat", "2 tool every beat"]
    );
}

#[test]
fn a_proposal_says_what_it_would_start_and_end() {
    let home = Home::unasked("## Hourly\n- [ ] @memory_stats\n");
    let new = "## Weekdays 08:00\n- [ ] @config_get\n- [ ] @nothing\n";
    let id = home.agent().queue(
        "soul_propose_update",
        json!({"file": "heartbeat", "newContent": new, "reason": "mornings"}),
    );
    let shown = home.ok(&["approvals", "show", &id]);
    assert_has(
        &shown,
        "Will run: line 2, tool @config_get: weekdays at 08:00 (next Fri 08:00, Mon 08:00, Tue 08:00)",
    );
    for words in [
        "Ends: @memory_stats: every 1h",
        "! line 3: there is no tool `nothing`",
        "will run unasked",
    ] {
        assert_has(&shown, words);
    }
}

#[test]
fn a_bad_zone_time_or_interval_is_refused_when_set() {
    let home = Home::new();
    for (key, value, words) in [
        ("interval", "30", "between 1 second and 31 days"),
        ("interval", "400d", "between 1 second and 31 days"),
        ("activeHours.timezone", "Mars/Olympus", "not a time zone"),
        ("activeHours.end", "24:01", "not a time"),
        ("agentCommand", "claude -p", "expected a list"),
    ] {
        assert_has(
            home.fails(&["config", "set", &format!("heartbeat.{key}"), value]),
            words,
        );
    }
    home.ok(&["config", "set", "heartbeat.interval", "30d"]);
    assert_eq!(home.json(&["heartbeat", "status"])["interval"], 30 * DAY);
}
