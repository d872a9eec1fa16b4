//! How each host says that a call has ended.

use serde_json::{Value, json};

use super::{HostedSession, with};
use crate::support::hook::{HOSTS, Hook, PLUGIN_HOSTS};
use crate::support::{assert_has, text};

const OUTPUT: &str = "what the command printed";

/// Runs one command for each report, and checks its outcome, exit code and duration.
#[track_caller]
fn assert_results(host: &'static str, cases: &[(&str, Value, Value)]) {
    let session = HostedSession::new(host);
    for (event, fields, _) in cases {
        session.report(&session.run("ls"), event, fields.clone());
    }
    let expected: Value = cases.iter().map(|(_, _, result)| result.clone()).collect();
    assert_eq!(
        session.calls(&["outcome", "exitCode", "durationMs"]),
        expected
    );
    assert_eq!(session.home.files_holding(OUTPUT), [""; 0]);
}

#[test]
#[rustfmt::skip]
fn claude_code_has_an_event_for_each_outcome() {
    let error = format!("Exit code 2\n{OUTPUT}");
    assert_results("claude", &[
        ("PostToolUse", json!({"tool_response": {"stdout": OUTPUT}, "duration_ms": 83}), json!(["ok", null, 83])),
        ("PostToolUseFailure", json!({"error": error, "duration_ms": 9}), json!(["failed", 2, 9])),
        ("PostToolUseFailure", json!({"error": [OUTPUT], "duration_ms": -1}), json!(["failed", null, 1000])),
        ("PostToolUse", json!({"tool_response": {"interrupted": true}}), json!(["failed", null, 1000])),
        ("PostToolUse", json!({"tool_response": {"backgroundTaskId": "b1"}}), json!(["unknown", null, null])),
    ]);
}

#[test]
#[rustfmt::skip]
fn codex_does_not_say_how_a_command_ended_whatever_it_prints() {
    assert_results("codex", &[
        ("PostToolUse", json!({"tool_response": OUTPUT}), json!(["unknown", null, 1000])),
        ("PostToolUse", json!({"tool_response": "Exit code: 0\n"}), json!(["unknown", null, 1000])),
    ]);
}

#[test]
#[rustfmt::skip]
fn gemini_says_it_in_the_text_for_its_model() {
    let told = |text: &str| json!({"tool_response": {"llmContent": format!("<untrusted_context>\n{text}\n</untrusted_context>")}});
    let ran = |status: &str| told(&format!("Output: {OUTPUT}\n{status}Process Group PGID: 7"));
    assert_results("gemini", &[
        ("AfterTool", ran(""), json!(["ok", 0, 1000])),
        ("AfterTool", ran("Exit Code: 0\nExit Code: 2\nBackground PIDs: 8\n"), json!(["failed", 2, 1000])),
        ("AfterTool", ran("Signal: 9\n"), json!(["failed", null, 1000])),
        ("AfterTool", told("Command moved to background (PID: 7)."), json!(["unknown", null, null])),
        ("AfterTool", told("A summary of the output"), json!(["unknown", null, 1000])),
        ("AfterTool", json!({"tool_response": {"error": {"message": OUTPUT}}}), json!(["failed", null, 1000])),
    ]);
}

#[test]
#[rustfmt::skip]
fn cursor_has_the_exit_code_inside_its_output() {
    let exited = |code| json!({"tool_output": json!({"exitCode": code, "stdout": OUTPUT}).to_string(), "duration": 54.2});
    assert_results("cursor", &[
        ("postToolUse", exited(0), json!(["ok", 0, 54])),
        ("postToolUse", exited(1), json!(["failed", 1, 54])),
        ("postToolUse", json!({"tool_output": OUTPUT}), json!(["unknown", null, 1000])),
        ("postToolUseFailure", json!({"failure_type": "timeout", "error_message": OUTPUT}), json!(["failed", null, 1000])),
        ("postToolUseFailure", json!({"failure_type": "permission_denied"}), json!([null, null, null])),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_plugins_send_a_word_and_an_exit_code() {
    for host in PLUGIN_HOSTS {
        assert_results(host, &[
            ("PostToolUse", json!({"outcome": "ok"}), json!(["ok", null, 1000])),
            ("PostToolUse", json!({"outcome": "failed", "exit_code": 2}), json!(["failed", 2, 1000])),
            ("PostToolUse", json!({"outcome": "splendid"}), json!(["unknown", null, 1000])),
            ("PostToolUse", json!({"outcome": "refused"}), json!([null, null, null])),
        ]);
    }
}

#[test]
fn a_job_in_the_background_gets_its_outcome_from_the_notice_of_its_end() {
    let session = HostedSession::new("claude");
    session.prompt("Run the slow checks");
    let call = session.run("ls");
    let started = json!({"tool_response": {"backgroundTaskId": "b1"}});
    session.report(&call, "PostToolUse", started);
    session.prompt(&format!(
        "<task-notification>\n<tool-use-id>{}</tool-use-id>\n<status>failed</status>\n\
         </task-notification>\nRead its output.",
        text(&call["tool_use_id"])
    ));
    assert_eq!(
        session.calls(&["outcome", "durationMs"]),
        json!([["failed", 2000]])
    );
    assert_eq!(session.shown()["task"], "Run the slow checks");
    assert_eq!(session.home.audit_entries_of("tool_result").len(), 1);
}

#[test]
fn one_of_mudpuppys_own_tools_is_joined_without_a_call_id() {
    let session = HostedSession::new("gemini");
    let home = &session.home;
    let call = home.tool_payload("gemini", "mcp_mudpuppy_soul_read", json!({"file": "soul"}));
    session.send(&call);
    session.report(&call, "AfterTool", json!({"tool_response": {}}));
    assert_eq!(session.calls(&["outcome"]), json!([["ok"]]));
}

#[test]
fn cursors_two_events_before_an_mcp_call_make_one_row() {
    let session = HostedSession::new("cursor");
    let home = &session.home;
    home.add_rule(&["allow", "--tool", "MCP:lookup"]);
    let call = home.tool_payload("cursor", "MCP:lookup", json!({"word": "till"}));
    session.send(&call);
    let fields = json!({"tool_use_id": null, "tool_input": r#"{"word": "till"}"#});
    session.report(&call, "beforeMCPExecution", fields);
    session.report(&call, "postToolUse", json!({"tool_output": "{}"}));
    assert_eq!(session.calls(&["outcome"]), json!([["ok"]]));
}

#[test]
fn changed_files_are_listed_once_by_their_full_path_unless_the_call_failed() {
    let session = HostedSession::new("codex");
    let home = &session.home;
    home.add_rule(&["allow", "--tool", "write", "--path", "**"]);
    for (id, changes, code) in [
        (
            "a",
            "*** Update File: ./src/../README.md\n*** Move to: READ.md\n@@\n-# Shop\n+# Till",
            0,
        ),
        ("b", "*** Add File: README.md\n+x", 0),
        ("c", "*** Add File: never.txt\n+x", 1),
    ] {
        let patch = json!({"command": format!("*** Begin Patch\n{changes}\n*** End Patch\n")});
        let call = home.tool_payload("codex", "apply_patch", patch);
        let call = with(&call, json!({"tool_use_id": id}));
        session.send(&call);
        let response = json!({"tool_response": format!("Exit code: {code}\nOutput:\n")});
        session.report(&call, "PostToolUse", response);
    }
    let expected = ["shop/README.md", "shop/READ.md"].map(|it| home.outside(it));
    assert_eq!(session.shown()["changedFiles"], json!(expected));
}

#[test]
fn a_subagents_command_has_its_name_and_the_files_that_the_host_saw_change() {
    let session = HostedSession::new("claude");
    let subagent = json!({"agent_id": "a91", "agent_type": "Explore"});
    let call = with(&session.home.shell_payload("claude", "ls"), subagent);
    session.send(&call);
    let file = session.home.outside("shop/src/made.rs");
    let response = json!({"tool_response": {"bashEditDiff": {"changedFiles": [file, 7]}}});
    session.report(&call, "PostToolUse", response);

    let expected = json!([[{"id": "a91", "kind": "Explore"}]]);
    assert_eq!(session.calls(&["subagent"]), expected);
    assert_eq!(session.shown()["changedFiles"], json!([file]));
}

#[test]
fn a_report_that_cannot_be_read_blocks_nothing_and_a_call_cannot_pose_as_one() {
    let session = HostedSession::new("claude");
    let send = |host, payload: &str| {
        let command = session.home.command(&["hook", "--host", host]);
        let hook = Hook::start(command, host, "", payload.as_bytes());
        hook.child.wait_with_output().unwrap()
    };
    let faults = [
        format!(r#""tool_response": "{}""#, "x".repeat(17 << 20)),
        format!(r#""tool_response": {}{}"#, "[".repeat(999), "]".repeat(999)),
        r#""tool_name": 7"#.to_owned(),
    ];
    for fault in &faults {
        let report = format!(r#"{{"hook_event_name": "PostToolUse", {fault}}}"#);
        assert_eq!(send("claude", &report).status.code(), Some(0));
        let call = format!(
            r#"{{"hook_event_name": "PreToolUse", "tool_input": {{"hook_event_name": "Stop"}}, {fault}}}"#
        );
        assert_eq!(send("claude", &call).status.code(), Some(2));
    }
    for host in HOSTS.into_iter().chain(PLUGIN_HOSTS) {
        let output = send(host, r#"{"hook_event_name": "Stop", "cwd": 7}"#);
        assert!(output.status.success(), "{host}");
        assert!(!String::from_utf8_lossy(&output.stdout).contains("deny"));
        assert_has(String::from_utf8_lossy(&output.stderr), "wrong type");
    }
}
