//! The audit log: what is in it, what `verify` catches, and reading it.

use std::fs;
use std::io::{BufRead as _, BufReader};

use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use crate::support::{Home, assert_has, text, token};

const LOG: &str = "data/audit.log";
const OLD_LINE: &str = r#"{"timestamp":1,"tool":"heartbeat_tick","input":{},"output":{},"source":"heartbeat","durationMs":0,"success":true}"#;

/// A home whose log has five lines: request, call, decision, outcome, call.
fn home_with_a_decision() -> (Home, String) {
    let home = Home::new();
    let mut agent = home.agent();
    let id = agent.propose("rename", &[("Wren", "Robin")]);
    home.ok(&["soul", "approve", &id]);
    agent.status(&id);
    (home, id)
}

fn one_more_call(home: &Home) {
    home.agent().call("config_get", json!({"path": "version"}));
}

fn rewrite(home: &Home, change: impl FnOnce(&mut Vec<String>)) {
    let mut lines = home
        .read(LOG)
        .lines()
        .map(|line| format!("{line}\n"))
        .collect();
    change(&mut lines);
    home.write(LOG, lines.concat());
}

#[test]
fn every_step_is_on_record_with_who_where_and_which_hash() {
    let (home, id) = home_with_a_decision();
    assert_eq!(
        home.audited_tools(),
        [
            "request_created",
            "soul_propose_update",
            "request_approved",
            "request_outcome",
            "approval_status"
        ]
    );
    let decision = &home.audit()[2];
    assert_eq!(
        [&decision["actor"], &decision["source"]],
        ["owner:tester", "cli"]
    );
    assert_eq!(decision["input"]["hash"], home.request(&id)["hash"]);
    assert_eq!(decision["prev"], home.audit()[1]["hash"]);
    assert_eq!(home.json(&["audit", "verify"])["chained"], 5);
}

#[test]
fn verify_names_the_first_bad_line_until_a_rotation_acknowledges_it() {
    type Damage = fn(&mut Vec<String>);
    let rehashed: Damage = |lines| {
        let hashed = lines[4].split(r#","hash":""#).collect::<Vec<_>>();
        let hashed = hashed[..hashed.len() - 1]
            .join(r#","hash":""#)
            .replace("approved", "denied");
        lines[4] = format!(
            "{hashed},\"hash\":\"{}\"}}\n",
            hex::encode(Sha256::digest(&hashed))
        );
    };
    let cases: [(Damage, &str); 9] = [
        (
            |lines| lines[1] = lines[1].replace("Robin", "Finch"),
            "line 2: it was edited",
        ),
        (
            |lines| drop(lines.remove(0)),
            "line 1: 1 line missing before it",
        ),
        (
            |lines| drop(lines.drain(1..3)),
            "line 2: 2 lines missing before it",
        ),
        (
            |lines| drop(lines.pop()),
            "line 5: 1 line missing at the end",
        ),
        (Vec::clear, "line 1: 5 lines missing at the end"),
        (
            |lines| lines.insert(2, lines[1].clone()),
            "line 3: it does not follow",
        ),
        (
            |lines| lines.insert(3, format!("{OLD_LINE}\n")),
            "line 4: it is not part of the chain",
        ),
        (
            |lines| lines[0] = lines[0][..50].to_owned() + "\n",
            "line 2: 1 line missing",
        ),
        (rehashed, "line 5: the chain was rewritten"),
    ];
    for (damage, problem) in cases {
        let (home, _) = home_with_a_decision();
        rewrite(&home, damage);
        assert_has(home.fails(&["audit", "verify"]), problem);
        one_more_call(&home);
        home.fails(&["audit", "verify"]);
        let damaged = home.read(LOG);
        let rotated = home.json(&["audit", "rotate"]);
        assert_eq!(
            home.read(&format!("data/{}", text(&rotated["archivedAs"]))),
            damaged
        );
        assert_has(&home.audit()[0]["output"]["acknowledged"], "line ");
        one_more_call(&home);
        home.ok(&["audit", "verify"]);
    }
}

#[test]
fn verify_catches_decisions_that_only_one_side_has() {
    let (home, id) = home_with_a_decision();
    let forged = home.agent().ask("Deploy?");
    home.sql(&format!(
        "UPDATE requests SET status = 'approved' WHERE id = '{forged}'"
    ));
    assert_has(
        home.fails(&["audit", "verify"]),
        "the log has no such decision",
    );
    home.sql(&format!(
        "UPDATE requests SET status = 'denied' WHERE id = '{id}'"
    ));
    assert_has(home.fails(&["audit", "verify"]), "line 3: it has request");
    home.ok(&["audit", "rotate"]);
    home.ok(&["audit", "verify"]);
}

#[test]
fn a_torn_last_write_passes_and_is_repaired_by_the_next() {
    let tears: [fn(&str) -> String; 3] = [
        |log| log[..log.len() - 90].to_owned(),
        |log| log.trim_end().to_owned(),
        |log| format!("{log}{{\"timestamp\":99,\"to"),
    ];
    for tear in tears {
        let (home, _) = home_with_a_decision();
        let whole = home.read(LOG);
        home.write(LOG, tear(&whole));
        home.ok(&["audit", "verify"]);
        one_more_call(&home);
        home.ok(&["audit", "verify"]);
        assert!(home.read(LOG).starts_with(&whole));
        assert_eq!(home.audited_tools()[5], "config_get");
    }
}

#[test]
fn older_lines_without_a_chain_pass_and_are_masked_when_read() {
    let home = Home::new();
    home.write(
        LOG,
        format!(
            "{OLD_LINE}\n{}",
            OLD_LINE.replace("{}", &json!(token()).to_string())
        ),
    );
    one_more_call(&home);
    assert_eq!(home.json(&["audit", "verify"])["unchained"], 2);
    assert_has(home.ok(&["audit", "tail", "--json"]), "[redacted:github]");
    assert_eq!(home.ok(&["audit", "search", "ghp_"]), "");
}

#[test]
fn lines_that_were_committed_but_not_appended_arrive_exactly_once() {
    // `reached` is the share of the lines that were in the file when the writer died.
    for reached in [0.0, 0.3, 0.8, 1.0] {
        let home = Home::new();
        fs::create_dir(home.path(LOG)).unwrap();
        let id = home.agent().ask("Deploy?");
        assert_has(
            home.run(&["approvals", "approve", &id]).stderr,
            "audit lines are waiting",
        );
        fs::remove_dir(home.path(LOG)).unwrap();
        let database = rusqlite::Connection::open(home.path("data/mudpuppy.db")).unwrap();
        let sql = "SELECT group_concat(line || char(10), '' ORDER BY seq) FROM audit_outbox";
        let committed: String = database.query_row(sql, [], |row| row.get(0)).unwrap();
        home.write(
            LOG,
            &committed[..(committed.len() as f64 * reached) as usize],
        );
        home.ok(&["status"]);
        assert_eq!(home.read(LOG), committed);
        assert_eq!(home.json(&["audit", "verify"])["chained"], 4);
    }
}

#[test]
fn turning_the_log_off_drops_only_the_read_only_calls() {
    let home = Home::new();
    home.ok(&["config", "set", "security.auditLog", "false"]);
    let mut agent = home.agent();
    agent.call("soul_read", json!({"file": "soul"}));
    let id = agent.ask("Deploy?");
    home.ok(&["approvals", "deny", &id]);
    agent.status(&id);
    assert_eq!(
        home.audited_tools(),
        [
            "config_written",
            "request_created",
            "approval_request",
            "request_denied"
        ]
    );
}

#[test]
fn a_long_input_is_cut_with_its_length_and_hash() {
    let home = Home::new();
    let input = json!({"summary": "Long", "details": "é".repeat(20_000)});
    home.agent().queue("approval_request", input.clone());
    let logged = &home.audit()[1]["input"];
    assert_eq!(logged["length"], input.to_string().len());
    assert_eq!(
        logged["sha256"],
        hex::encode(Sha256::digest(input.to_string()))
    );
    assert!(logged.to_string().len() < 16 << 10);
}

#[test]
fn readers_skip_and_count_malformed_lines() {
    let (home, _) = home_with_a_decision();
    rewrite(&home, |lines| lines.insert(4, "not json\n[1]\n".to_owned()));
    let tail = home.run(&["audit", "tail", "-n", "2", "--json"]);
    let tools: Vec<_> = tail
        .stdout
        .lines()
        .map(|line| text(&serde_json::from_str::<Value>(line).unwrap()["tool"]))
        .collect();
    assert_eq!(tools, ["request_outcome", "approval_status"]);
    assert_has(tail.stderr, "skipped 2 malformed lines");
    let stats = home.json(&["audit", "stats"]);
    assert_eq!(
        [
            &stats["entries"],
            &stats["malformed"],
            &stats["bySource"]["cli"]
        ],
        [5, 2, 2]
    );
}

#[test]
fn search_filters_and_can_reach_rotated_files() {
    let (home, _) = home_with_a_decision();
    assert_eq!(
        home.ok(&["audit", "search", "RENAME", "--source", "cli"])
            .lines()
            .count(),
        2
    );
    assert_has(
        home.ok(&["audit", "search", "!rename", "-n", "1"]),
        "approval_status",
    );
    home.ok(&["audit", "rotate"]);
    assert_eq!(
        home.ok(&["audit", "search", "--tool", "request_approved"]),
        ""
    );
    assert_eq!(
        home.ok(&["audit", "search", "--tool", "request_approved", "--all"])
            .lines()
            .count(),
        1
    );
}

#[test]
fn tail_follows_across_outside_rotation_and_truncation() {
    let home = Home::new();
    let mut agent = home.agent();
    let mut call = |marker: &str| agent.call("config_get", json!({"path": marker}));
    call("first");
    let mut tail = home.command(&["audit", "tail", "-f"]).spawn().unwrap();
    let mut lines = BufReader::new(tail.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert_has(lines.next().unwrap(), "first");
    call("before-the-move");
    fs::rename(home.path(LOG), home.outside("moved.log")).unwrap();
    call("after-the-move");
    assert_has(lines.next().unwrap(), "before-the-move");
    assert_has(lines.next().unwrap(), "after-the-move");
    fs::write(home.path(LOG), "").unwrap();
    call("after-the-cut-and-longer-than-what-was-there");
    assert_has(lines.next().unwrap(), "after-the-cut");
    drop(lines);
    assert!(tail.wait().unwrap().success());
}
