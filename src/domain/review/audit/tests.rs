//! Tests of how the lines about a call become one row.

use serde_json::{Value, json};

use super::*;
use crate::base::model::Timestamp;
use crate::store::audit::AuditEntry;

const CARD_EXPIRES_AT: i64 = 5000;

fn line(tool: &str, source: &str, input: Value, output: Value) -> AuditEntry {
    let line = json!({
        "timestamp": 1000,
        "tool": tool,
        "input": input,
        "output": output,
        "source": source,
        "durationMs": 8200,
        "success": true,
        "session": "zed:s1",
    });
    serde_json::from_value(line).unwrap()
}

fn gate(decision: &str, by: &str) -> AuditEntry {
    let input = json!({
        "host": "zed", "tool": "Bash", "call": "make\n  all", "cwd": "/src/shop", "callNumber": 7,
    });
    let output = json!({"decision": decision, "by": by, "reason": "it said so"});
    line("tool_call", "hook", input, output)
}

fn request(event: &str, source: &str, output: Value) -> AuditEntry {
    let input = json!({
        "id": "4be1", "type": "tool_call", "hash": "00", "summary": "make all", "callNumber": 7,
    });
    line(event, source, input, output)
}

fn card() -> AuditEntry {
    let output = json!({"expiresAt": CARD_EXPIRES_AT});
    request("request_created", "hook", output)
}

fn answer(status: &str, source: &str) -> AuditEntry {
    let event = format!("request_{status}");
    request(&event, source, json!({"status": status}))
}

fn result(outcome: &str) -> AuditEntry {
    let input = json!({"callNumber": 7, "tool": "Bash", "call": "make all"});
    line("tool_result", "hook", input, json!({"outcome": outcome}))
}

fn rows_of(entries: Vec<AuditEntry>) -> LogRows {
    let mut rows = LogRows::default();
    for (position, entry) in (0..).zip(entries) {
        rows.add(position, entry);
    }
    rows
}

/// The decision and the outcome of the one row that the entries make.
fn course_at(now: i64, entries: Vec<AuditEntry>) -> String {
    let rows = rows_of(entries);
    assert_eq!(rows.count(), 1);
    let row = rows.iter().next().unwrap();
    let words = row.words(&KnownSessions::default(), Timestamp(now));
    assert_eq!(words.what, "make all");
    let course = words.course.unwrap();
    format!("{} / {}", course.decision, course.outcome)
}

#[test]
fn each_way_through_the_gate_is_one_row() {
    let asked = || gate("ask", "host");
    let cases = [
        (vec![asked(), card()], "waiting for you / "),
        (
            vec![card(), answer("approved", "tui")],
            "allowed by you / outcome unknown",
        ),
        (
            vec![card(), answer("denied", "telegram")],
            "denied by you / ",
        ),
        (vec![card(), answer("expired", "system")], "not answered / "),
        (
            vec![card(), answer("denied", "cli"), gate("deny", "halt")],
            "denied: halted / ",
        ),
        (
            vec![card(), answer("approved", "terminal"), result("ok")],
            "allowed at its terminal / ok",
        ),
        (
            vec![asked(), result("failed")],
            "allowed at its terminal / failed",
        ),
        (vec![asked()], "asked at its terminal / outcome unknown"),
        (
            vec![result("ok"), gate("allow", "trust")],
            "allowed on trust / ok",
        ),
        (vec![result("unknown")], " / outcome unknown"),
    ];
    for (entries, expected) in cases {
        assert_eq!(course_at(2000, entries), expected);
    }
}

#[test]
fn a_card_whose_time_is_up_no_longer_waits() {
    assert_eq!(course_at(CARD_EXPIRES_AT, vec![card()]), "not answered / ");
}

#[test]
fn the_same_number_in_another_session_is_another_call() {
    let mut other = result("ok");
    other.session = Some("zed:s2".to_owned());
    assert_eq!(rows_of(vec![gate("allow", "policy"), other]).count(), 2);
}

#[test]
fn an_older_release_s_done_reads_as_allowed() {
    let output = json!({"outcome": "done", "effect": "approved"});
    let entry = request("request_outcome", "cli", output);
    assert_eq!(summarize_entry(&entry), "4be1 allowed make all");
}

#[test]
fn a_halt_reads_as_its_reason() {
    for (reason, summary) in [(Some("a drill"), "a drill"), (None, "no reason given")] {
        let input = json!({"reason": reason});
        let entry = line("halt", "cli", input, json!({"wasHalted": false}));
        assert_eq!(summarize_entry(&entry), summary);
    }
}

#[test]
fn only_a_whole_command_is_copied() {
    let copied = |entries| {
        let rows = rows_of(entries);
        let row = rows.iter().next().unwrap();
        row.text_to_copy().unwrap().to_owned()
    };
    assert_eq!(copied(vec![card(), gate("allow", "owner")]), "make\n  all");
    assert_eq!(copied(vec![card()]), "4be1");
    let mut cut = gate("allow", "policy");
    cut.input["truncated"] = json!(true);
    assert_eq!(copied(vec![cut]), "zed:s1");
}

#[test]
fn a_command_cannot_pass_for_a_part_of_the_details() {
    let mut entry = gate("allow", "policy");
    entry.input["call"] = json!("ls\nSteps\n\x1b[2J");
    let rows = rows_of(vec![entry]);
    let row = rows.iter().next().unwrap();
    let lines = row.details(&KnownSessions::default(), Timestamp(0));
    assert_eq!(lines.iter().filter(|line| *line == "Steps").count(), 1);
    assert!(!lines.concat().contains('\x1b'));
}
