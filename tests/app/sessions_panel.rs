//! The Sessions panel, with three agents at work.

use std::os::unix::fs::PermissionsExt as _;

use serde_json::{Value, json};

use crate::support::hook::Hook;
use crate::support::{Home, MINUTE, Pty, assert_has, assert_has_all};

const PUSHER: &str = "7c1e04b2-93fa";
const TESTER: &str = "b93d51f0-6a2e";

/// Sends both events of a call that passes. `extra` goes into both.
fn run_call(home: &Home, tool: &str, input: Value, extra: Value) {
    let mut payload = home.tool_payload("claude", tool, input);
    payload["session_id"] = json!(TESTER);
    payload["tool_use_id"] = json!(home.now().to_string());
    for (name, value) in extra.as_object().unwrap() {
        payload[name] = value.clone();
    }
    assert!(home.hook("claude", &payload).reading().runs());
    let has_failed = payload["error"].is_string();
    payload["hook_event_name"] = json!(if has_failed {
        "PostToolUseFailure"
    } else {
        "PostToolUse"
    });
    home.hook("claude", &payload).reply();
    home.advance(5000);
}

/// One session waits, one works and one is idle. The hook is that of the waiting call.
fn three_agents() -> (Home, Hook) {
    let home = Home::waiting_gate();
    home.write("../shop/.git/HEAD", "ref: refs/heads/fix-tax\n");
    home.set("gate.profile", json!("balanced"));
    home.set("gate.timeout", json!("1h"));
    let prompt =
        |session, text| home.event_in(session, "UserPromptSubmit", json!({"prompt": text}));
    prompt("0d44aa17-1b2c", "Explain how the prices are loaded");
    home.event_in("0d44aa17-1b2c", "Stop", json!({}));
    home.advance(9 * MINUTE);

    prompt(TESTER, "Add a CSV export, with tests");
    home.advance(1000);
    let subagent = json!({"agent_id": "a41f", "agent_type": "Explore", "duration_ms": 9});
    run_call(
        &home,
        "Bash",
        json!({"command": "ls src"}),
        subagent.clone(),
    );
    let write = json!({"file_path": "src/csv.rs", "content": "\n"});
    run_call(&home, "Write", write, json!({"duration_ms": 15}));
    run_call(&home, "Read", json!({"file_path": "README.md"}), subagent);
    let failure = json!({"error": "Exit code 101", "duration_ms": 8200});
    run_call(&home, "Bash", json!({"command": "cargo test"}), failure);

    prompt(PUSHER, "Fix the rounding bug");
    let hook = home.call_in(PUSHER, "git push --force");
    home.call_card();
    (home, hook)
}

fn open_panel(console: Pty) -> Pty {
    console.wait_for("q quit");
    console.press("6");
    console
}

/// The panel's own rows. The card's folder differs from run to run, and so do the audit pane's ids.
fn panel_of(console: &Pty) -> String {
    let screen = console.screen();
    let above_audit = screen.lines().take_while(|line| !line.contains(" Audit "));
    let rows = above_audit.map(|line| match line.split_once("Folder: ") {
        Some((before, _)) => format!("{before}Folder: …"),
        None => line.trim_end().to_owned(),
    });
    let footer = screen.lines().last().filter(|_| screen.contains(" Audit "));
    let rows = rows.chain(footer.map(|line| line.trim_end().to_owned()));
    rows.collect::<Vec<_>>().join("\n")
}

#[test]
fn the_sessions_at_each_size() {
    let (home, _hook) = three_agents();
    for (columns, rows) in [(40, 12), (80, 24), (120, 40)] {
        let console = open_panel(home.console(columns, rows));
        console.press("j");
        insta::assert_snapshot!(format!("{columns}x{rows}"), panel_of(&console));
    }
}

#[test]
fn the_keys_lead_from_a_session_to_its_request_and_back() {
    let (home, _hook) = three_agents();
    home.agent().ask("Deploy?");
    let console = open_panel(home.console(120, 40));
    console.press("1");
    console.press("/Deploy\r");
    console.press("6");
    assert_has(console.press("i"), "Runs: git push --force");
    assert_has(console.press("T"), "State: waiting for you in the inbox");
    console.press("j");
    assert_has(console.press("i"), "Nothing of this session waits");
}

#[test]
fn one_key_halts_a_session_and_resuming_it_asks_first() {
    let (home, hook) = three_agents();
    let console = open_panel(home.console(120, 40));
    console.decide("x");
    assert_has(hook.reading().reason(), "this session was halted");
    console.wait_for("x resume it");
    assert!(home.call_in(TESTER, "ls").reading().runs());

    assert_has(console.decide("x"), "Resume claude 7c1e04b2 in shop?");
    assert_eq!(home.json(&["sessions", "show", PUSHER])["halted"], true);
    console.decide("y");
    console.wait_for("x halt it");
    assert!(home.call_in(PUSHER, "ls").reading().runs());
}

#[test]
fn trusting_names_the_waiting_calls_that_it_approves() {
    let home = Home::waiting_gate();
    let risky = home.call_in(PUSHER, "git push");
    home.wait_for_cards(1);
    let unknown = home.call_in(PUSHER, "frobnicate --all");
    home.wait_for_cards(2);
    let console = home.console(160, 40);
    let question = console.decide("t");
    assert_has_all(&question, &["for 1h?", "This approves: frobnicate --all"]);
    assert!(!question.contains("; git push"));
    console.decide("y");
    assert!(unknown.reading().runs());
    console.wait_for("t end trust");
    home.ok(&["approvals", "deny", &home.call_card()]);
    assert!(!risky.reading().runs());
}

#[test]
fn sessions_that_ended_long_ago_are_one_key_away() {
    let home = Home::gated();
    home.event_in("long-ago", "SessionStart", json!({}));
    home.event_in("long-ago", "SessionEnd", json!({}));
    home.advance(48 * 60 * MINUTE);
    let console = open_panel(home.console(120, 40));
    assert!(!console.screen().contains("long-ago"));
    console.press("]");
    console.wait_for("ended 2d ago");
}

#[test]
fn the_console_goes_only_to_a_pane_of_its_own_tmux() {
    let home = Home::gated();
    let mut hook = home.command(&["hook", "--host", "claude"]);
    hook.envs([("TMUX", "/run/tmux/main,7,0"), ("TMUX_PANE", "%3")]);
    let payload = home.shell_payload("claude", "ls").to_string();
    assert!(
        Hook::start(hook, "claude", "PreToolUse", payload.as_bytes())
            .reading()
            .runs()
    );

    let tmux = home.outside("tmux");
    std::fs::write(&tmux, "#!/bin/sh\necho \"$@\" >> \"$0.log\"\n").unwrap();
    std::fs::set_permissions(&tmux, std::fs::Permissions::from_mode(0o755)).unwrap();
    let path = home.outside("").display().to_string();
    let switched = || std::fs::read_to_string(home.outside("tmux.log")).unwrap_or_default();
    let console_in = |server| {
        let environment = [("PATH", path.as_str()), ("TMUX", server)];
        open_panel(home.on_terminal(&["tui"], (160, 40), &environment))
    };

    let elsewhere = console_in("/run/tmux/other,8,0");
    elsewhere.decide("o");
    elsewhere.wait_for("tmux -S /run/tmux/main attach -t");
    assert!(!switched().contains("switch-client"));

    let console = console_in("/run/tmux/main,7,1");
    console.decide("o");
    console.wait_for("Went to claude s1");
    assert_has(switched(), "switch-client -Z -t %3");
}
