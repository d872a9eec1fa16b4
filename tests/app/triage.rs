//! The inbox of several agents: its rows, and deciding many requests at once.

use serde_json::json;

use crate::support::Agent;
use crate::support::hook::Hook;
use crate::support::{Home, assert_has, assert_has_all, eventually};

const SIZES: [(u16, u16); 3] = [(40, 12), (80, 24), (120, 40)];

/// Five waiting calls from three sessions in two projects, and a proposal.
fn several_agents() -> (Home, Vec<Hook>) {
    let home = Home::waiting_gate();
    std::fs::create_dir_all(home.outside("ledger/.git")).unwrap();
    let calls = [
        (
            "claude",
            "7c1e04b2-1",
            "shop",
            "git push --force origin fix-tax",
        ),
        ("codex", "019a33d0-2", "ledger", "cargo test --workspace"),
        ("claude", "90aa51f3-3", "shop", "cargo build"),
        ("codex", "019a33d0-2", "ledger", "gh pr create --fill"),
        (
            "claude",
            "7c1e04b2-1",
            "shop",
            "git commit -m 'Round tax per line\n\nIt was rounded once for each order.'",
        ),
    ];
    let mut hooks = Vec::new();
    for (host, session, project, command) in calls {
        let mut payload = home.shell_payload(host, command);
        payload["session_id"] = json!(session);
        payload["cwd"] = json!(home.outside(project));
        payload["tool_use_id"] = json!(format!("t{}", hooks.len()));
        hooks.push(home.hook(host, &payload));
        eventually(
            || format!("a card for {command}"),
            || (home.pending("tool_call").len() == hooks.len()).then_some(()),
        );
    }
    home.agent()
        .propose("Shorter answers", &[("at length", "briefly")]);
    // That agent's session has a random id and folder, which a snapshot cannot hold.
    home.sql("UPDATE requests SET session = NULL WHERE type = 'soul_update'");
    (home, hooks)
}

/// The pane that has the focus, without the panes beside and below it.
fn focused_pane(screen: &str) -> String {
    let rows = screen.lines().filter_map(|row| {
        let start = row.find(['┏', '┃', '┗'])?;
        let end = row.rfind(['┓', '┃', '┛'])?;
        Some(&row[start..end + '┃'.len_utf8()])
    });
    let mut rows: Vec<&str> = rows.collect();
    // One row stands for a run of empty ones.
    rows.dedup_by(|row, previous| row == previous && row.trim_matches(['┃', ' ']).is_empty());
    rows.join("\n")
}

#[test]
fn the_inbox_and_the_summary_at_each_size() {
    let (home, hooks) = several_agents();
    for (columns, rows) in SIZES {
        let console = home.console(columns, rows);
        let inbox = focused_pane(&console.screen());
        insta::assert_snapshot!(format!("inbox_{columns}x{rows}"), inbox);
        for key in ["j", " ", " ", " ", " "] {
            console.decide(key);
        }
        console.decide("a");
        let summary = focused_pane(&console.wait_for("Approve 3 of 4 marked?"));
        insta::assert_snapshot!(format!("summary_{columns}x{rows}"), summary);
    }
    let console = home.console(80, 24);
    for key in ["M", "d", "y", "\r"] {
        console.decide(key);
    }
    console.wait_for("Denied 6 requests.");
    for hook in hooks {
        hook.reading().reason();
    }
}

#[test]
fn a_bulk_approval_releases_the_routine_hooks_and_leaves_the_rest_waiting() {
    let (home, hooks) = several_agents();
    let console = home.console(80, 24);
    for key in ["M", "a", "y"] {
        console.decide(key);
    }
    console.wait_for("Approved 3 requests. Still waiting: 3.");
    let decided = focused_pane(&console.press("]"));
    assert_has_all(decided, &["approved ledger  codex", "cargo build"]);
    for key in ["[", "M", "d", "y", "n", "o", "t", " ", "y", "e", "t", "\r"] {
        console.decide(key);
    }
    console.wait_for("Denied 3 requests.");
    for (hook, is_routine) in hooks.into_iter().zip([false, true, true, false, true]) {
        let reading = hook.reading();
        if is_routine {
            assert!(reading.runs());
        } else {
            assert_has(reading.reason(), "not yet");
        }
    }
}

#[test]
fn a_request_over_mcp_has_the_project_and_the_branch_of_its_session() {
    let home = Home::gated();
    let arguments = json!({"summary": "Which database?"});
    let tool = "mcp__mudpuppy__approval_request";
    let payload = home.tool_payload("claude", tool, arguments.clone());
    assert!(home.hook("claude", &payload).reading().runs());
    home.sql("UPDATE agent_sessions SET branch = 'fix-tax'");
    let mut command = home.command(&["mcp"]);
    command.current_dir(home.outside("shop"));
    let mut agent = Agent::spawn(command);
    let client = json!({"name": "claude-code", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    agent.rpc("initialize", hello);
    agent.queue("approval_request", arguments);
    home.agent().ask("From elsewhere");

    let console = home.console(80, 24);
    for key in "/fix-tax\r".chars() {
        console.press(&key.to_string());
    }
    let list = focused_pane(&console.wait_for("1 of 2"));
    assert_has(list, "> ? shop  claude  s1  Which database?");
}

#[test]
fn hunks_below_the_fold_are_shown_before_they_are_written() {
    let before: String = (1..=60).map(|n| format!("line {n}\n")).collect();
    let home = Home::with(before.as_bytes(), "off");
    let edits = [
        ("line 10", "ten"),
        ("line 30", "thirty"),
        ("line 50", "fifty"),
    ];
    home.agent().propose("Three", &edits);
    let console = home.console(80, 24);
    assert!(!console.screen().contains("fifty"));
    let screen = console.decide("a");
    assert_has_all(screen, &["+ fifty", "Nothing is decided yet"]);
    assert_eq!(home.soul(), before);
    console.decide("a");
    console.wait_for("updated SOUL.md");
}
