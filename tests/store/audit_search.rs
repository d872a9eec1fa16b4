//! `audit search` answers what the agents did, where and when, and how it ended.

use std::fs;

use serde_json::{Value, json};

use crate::support::{DAY, Home, MINUTE, assert_has, assert_has_all, text};

/// The rows that a search prints, with single spaces.
fn rows(home: &Home, flags: &[&str]) -> Vec<String> {
    let printed = home.ok(&[&["audit", "search"], flags].concat());
    let squeezed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    printed.lines().map(squeezed).collect()
}

pub(super) fn lines(home: &Home, flags: &[&str]) -> Vec<Value> {
    let printed = home.ok(&[&["audit", "search", "--json"], flags].concat());
    let parse = |line| serde_json::from_str(line).unwrap();
    printed.lines().map(parse).collect()
}

fn tools(home: &Home, flags: &[&str]) -> Vec<String> {
    let lines = lines(home, flags);
    lines.iter().map(|line| text(&line["tool"])).collect()
}

/// Asserts that the search gives one row for each of these texts, in this order.
#[track_caller]
fn assert_finds(home: &Home, flags: &[&str], parts: &[&str]) {
    let rows = rows(home, flags);
    assert_eq!(rows.len(), parts.len(), "{flags:?}: {rows:#?}");
    for (row, part) in rows.iter().zip(parts) {
        assert_has(row, part);
    }
}

/// It is noon on January 17. The agents have worked on three days.
fn three_days_of_work() -> Home {
    let home = Home::gated();
    home.run_project_call("shop", "7c1e04b2", "ls old", 0);
    home.advance(DAY);
    home.run_project_call("shop", "7c1e04b2", "cat gone", 1);
    home.run_project_call("ledger", "7c99aa00", "ls books", 2);
    home.advance(DAY);
    home.run_project_call("shop", "e5d0f00d", "git push origin main", 0);
    home
}

#[test]
fn one_command_says_what_was_done_in_a_project_and_what_failed() {
    let home = three_days_of_work();
    assert_eq!(
        rows(&home, &["--project", "shop", "--since", "yesterday"]),
        [
            "2026-01-16 12:00:00 shop claude 7c1e04b2 cat gone allowed: read failed, exit 1 8.2 s",
            "2026-01-17 12:00:00 shop claude e5d0f00d ! git push origin main allowed at its \
             terminal ok 8.2 s",
        ]
    );
    // Only the last line of each call matches, and the row still says who decided.
    assert_finds(
        &home,
        &["--failed"],
        &["cat gone allowed", "ls books allowed"],
    );
    assert_eq!(tools(&home, &["--failed"]), ["tool_result", "tool_result"]);
    assert_finds(&home, &["--effect", "risky"], &["git push"]);
    assert_finds(
        &home,
        &["--effect", "read", "-n", "2"],
        &["cat gone", "ls books"],
    );
    assert_finds(
        &home,
        &["--session", "7C1", "--until", "yesterday"],
        &["ls old", "cat gone"],
    );
    assert_finds(&home, &["--session", "claude:7c9", "books"], &["ledger"]);
}

#[test]
fn a_day_is_that_of_the_local_zone() {
    let home = three_days_of_work();
    // Noon in London is 1 in the morning of the next day in Auckland.
    let mut search = home.command(&["audit", "search", "ls", "--until", "2026-01-16"]);
    let printed = search
        .env("TZ", "Pacific/Auckland")
        .output()
        .unwrap()
        .stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert_has_all(&printed, &["2026-01-16 01:00:00", "ls old"]);
    assert!(!printed.contains("ls books"), "{printed}");
}

#[test]
fn an_approved_call_is_allowed_and_then_ends() {
    let home = Home::waiting_gate();
    let flags = ["--session", "s1"];
    let call = home.project_call("shop", "s1", "git push origin main");
    let hook = home.hook("claude", &call);
    let id = home.call_card();
    assert_finds(&home, &flags, &["git push origin main waiting for you"]);

    home.ok(&["approvals", "approve", &id]);
    assert!(hook.reading().runs());
    assert_finds(&home, &flags, &["allowed by you no result yet"]);
    let outcome = &lines(&home, &["--tool", "request_outcome"])[0];
    assert_eq!(outcome["output"]["outcome"], "allowed");
    let tail = home.ok(&["audit", "tail"]);
    assert_has(&tail, "allowed git push");
    assert!(!tail.contains("done"), "{tail}");

    home.report_exit(&call, 128);
    assert_finds(&home, &flags, &["allowed by you failed, exit 128"]);
    assert_has(
        home.ok(&["audit", "tail"]),
        "failed, exit 128, after 8.2 s: git push",
    );
    let all_lines = [
        "request_created",
        "request_approved",
        "request_outcome",
        "tool_call",
        "tool_result",
    ];
    for flags in [flags, ["--project", "shop"], ["--effect", "outward"]] {
        assert_eq!(tools(&home, &flags), all_lines, "{flags:?}");
    }
    home.ok(&["audit", "verify"]);
}

#[test]
fn a_call_whose_end_is_never_reported_has_an_unknown_outcome() {
    let home = Home::gated();
    home.shell("claude", "ls");
    assert_finds(&home, &["--session", "s1"], &["no result yet"]);
    home.advance(DAY);
    assert_finds(&home, &["--session", "s1"], &["outcome unknown"]);
}

#[test]
fn a_project_is_found_by_any_of_its_folders() {
    let home = three_days_of_work();
    let entry = home.outside("shop/.git/worktrees/fix");
    let pointer = home.outside("fix/.git");
    fs::create_dir_all(&entry).unwrap();
    fs::create_dir_all(home.outside("fix")).unwrap();
    fs::write(&pointer, format!("gitdir: {}", entry.display())).unwrap();
    fs::write(entry.join("gitdir"), pointer.to_str().unwrap()).unwrap();
    home.run_project_call("fix", "f1", "ls fix", 0);
    home.run_project_call("shop-two", "t2", "ls two", 0);

    for project in ["SHOP", "./shop", "shop/src", "~/shop/src/..", "./fix"] {
        let flags = ["--project", project, "--since", "today"];
        assert_finds(&home, &flags, &["git push", "ls fix"]);
    }
    fs::remove_dir_all(home.outside("ledger")).unwrap();
    for project in ["ledger", "./ledger", "ledger/src"] {
        assert_finds(&home, &["--project", project], &["ls books"]);
    }
}

#[test]
fn a_project_s_and_a_session_s_lines_include_tools_and_what_the_owner_did() {
    let home = Home::gated();
    let mut start = home.project_call("shop", "s1", "");
    start["hook_event_name"] = json!("SessionStart");
    home.hook("claude", &start).reply();
    home.ok(&["sessions", "halt", "s1"]);
    for flags in [["--project", "shop"], ["--session", "s1"]] {
        let rows = rows(&home, &flags).join("\n");
        assert_has_all(rows, &["shop claude s1 soul_read", "s1 session_halt"]);
    }
}

#[test]
fn lines_of_older_releases_go_by_their_folder_or_their_session() {
    let home = Home::gated();
    let line = |tool: &str, session: &str, input: Value| {
        let line = json!({
            "timestamp": 0, "tool": tool, "input": input, "source": "hook", "durationMs": 1,
            "output": {"decision": "allow", "by": "policy", "reason": ""},
            "success": true, "actor": "agent:codex", "session": session,
        });
        format!("{line}\n")
    };
    let call = |cwd| json!({"host": "codex", "tool": "Bash", "call": "ls", "cwd": cwd});
    let log = [
        line("tool_call", "codex:0ld1", call("/gone/atlas/src")),
        line("memory_search", "codex:0ld1", json!({})),
        line("tool_call", "codex:0ld2", call("/gone/atlas2")),
    ];
    home.write("data/audit.log", log.concat());
    let expected = ["codex 0ld1 ls allowed outcome unknown", "memory_search"];
    for flags in [
        ["--project", "atlas"],
        ["--project", "/gone/atlas"],
        ["--session", "0ld1"],
    ] {
        assert_finds(&home, &flags, &expected);
    }
}

#[test]
fn a_call_is_whole_across_a_rotation_and_the_end_of_a_period() {
    let home = Home::gated();
    let call = home.project_call("shop", "s1", "ls");
    home.hook("claude", &call).reply();
    home.ok(&["audit", "rotate"]);
    home.advance(10 * MINUTE);
    home.report_exit(&call, 1);
    for end in ["--since", "--until"] {
        let flags = ["--project", "shop", end, "5m"];
        assert_finds(&home, &flags, &["ls allowed: read failed"]);
    }
}

#[test]
fn a_very_long_command_is_still_a_call_of_its_project() {
    let home = Home::gated();
    home.run_project_call("shop", "s1", &format!("ls {}", "a ".repeat(9000)), 1);
    assert_finds(&home, &["--project", "shop"], &["… allowed: read failed"]);
}

#[test]
fn an_agent_cannot_forge_a_call_s_line() {
    let home = Home::gated();
    home.run_project_call("shop", "s1", "ls", 1);
    let mut forged = lines(&home, &["--tool", "tool_call"])[0]["input"].clone();
    forged["session"] = json!("claude:s1");
    let mut agent = home.agent();
    for tool in ["tool_call", "tool_result", "request_approved"] {
        agent.send("tools/call", json!({"name": tool, "arguments": forged}));
        agent.receive();
    }
    // The server leaves such arguments out of the log. A reader must not depend on that.
    let mut log = home.read("data/audit.log");
    let refused_calls = lines(&home, &["--source", "mcp"]);
    assert_eq!(refused_calls.len(), 3);
    for mut line in refused_calls {
        line["input"] = forged.clone();
        log += &format!("{line}\n");
    }
    home.write("data/audit.log", log);
    for flags in [
        ["--project", "shop"],
        ["--session", "s1"],
        ["--effect", "read"],
    ] {
        assert_eq!(tools(&home, &flags), ["tool_call", "tool_result"]);
    }
}

#[test]
fn a_secret_that_was_stored_later_cannot_be_searched_for() {
    let home = Home::gated();
    let secret = "correct-horse";
    home.run_project_call(secret, secret, &format!("ls {secret}"), 0);
    fs::remove_dir_all(home.outside(secret)).unwrap();
    assert_finds(&home, &["--project", secret], &[secret]);
    home.write("secrets.env", format!("KEY={secret}\n"));

    assert_finds(&home, &["correct-h", "--since", "1h"], &[]);
    home.fails(&["audit", "search", "--project", secret]);
    home.fails(&["audit", "search", "--session", "correct-h"]);
    assert!(!rows(&home, &["--since", "1h"]).concat().contains("correct"));
}

#[test]
fn a_bad_filter_names_its_cause_and_the_next_step() {
    let home = three_days_of_work();
    for (flag, value, message) in [
        ("--since", "lately", "`lately` is not a time; write 2h"),
        ("--effect", "bad", "destructive, sensitive or risky"),
        ("--project", "shpo", "did you mean `shop`?"),
        (
            "--project",
            "/no/such",
            "neither a project on record nor a folder",
        ),
        (
            "--session",
            "7c",
            "(claude:7c1e04b2, claude:7c99aa00); type more",
        ),
        ("--session", "ff", "no session has the id `ff`"),
        ("--session", "", "the session id is empty"),
    ] {
        assert_has(home.fails(&["audit", "search", flag, value]), message);
    }
}
