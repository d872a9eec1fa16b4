//! A session's state must not outlive what it stands for.

use std::fs;

use serde_json::{Value, json};

use super::{HostedSession, with};

const COURSE: &[&str] = &["decision", "decidedBy", "outcome"];

#[test]
fn every_way_in_which_a_turn_ends_leaves_the_session_idle() {
    for (host, event) in [
        ("claude", "Stop"),
        ("claude", "StopFailure"),
        ("claude", "Interrupt"),
        ("codex", "Interrupt"),
        ("gemini", "AfterAgent"),
        ("cursor", "stop"),
        ("opencode", "Stop"),
        ("pi", "Stop"),
    ] {
        let session = HostedSession::new(host);
        session.run("ls");
        assert_eq!(session.state(), "working");
        session.event(event, json!({}));
        assert_eq!(session.state(), "idle", "{host} {event}");
        assert_eq!(session.calls(&["outcome"]), json!([["unknown"]]));
    }
}

#[test]
fn cancelling_a_command_ends_geminis_turn() {
    let session = HostedSession::new("gemini");
    let cancelled = json!({"tool_response": {"llmContent": "Command was cancelled by user."}});
    session.report(&session.run("ls"), "AfterTool", cancelled);
    assert_eq!(session.state(), "idle");
    assert_eq!(session.calls(&["outcome"]), json!([["failed"]]));
}

#[test]
fn a_question_at_the_terminal_waits_until_something_shows_its_answer() {
    let refusal = json!({"reason": "permission_denied"});
    let new_task = json!({"prompt": "Leave that"});
    for (event, fields, state, course) in [
        (
            "PostToolUse",
            json!({}),
            "working",
            json!(["allow", "host", "ok"]),
        ),
        (
            "PermissionDenied",
            json!({}),
            "working",
            json!(["deny", "host", null]),
        ),
        ("Interrupt", refusal, "idle", json!(["deny", "host", null])),
        (
            "Interrupt",
            json!({}),
            "idle",
            json!(["ask", "host", "unknown"]),
        ),
        (
            "UserPromptSubmit",
            new_task,
            "working",
            json!(["ask", "host", "unknown"]),
        ),
    ] {
        let session = HostedSession::new("claude");
        let call = session.run("git push");
        assert_eq!(session.state(), "waiting");
        session.report(&call, event, fields);
        assert_eq!(session.state(), state, "{event}");
        assert_eq!(session.calls(COURSE), json!([course]), "{event}");
    }
}

#[test]
fn a_refusal_at_geminis_prompt_is_read_from_its_transcript() {
    let session = HostedSession::new("gemini");
    let transcript = session.home.outside("chat.jsonl");
    let refusal = "{\"toolCalls\":[{\"status\":\"cancelled\"}]}\n";
    fs::write(&transcript, refusal).unwrap();
    session.run("ls");
    let question = json!({"notification_type": "ToolPermission", "transcript_path": transcript});
    session.event("Notification", question);
    assert_eq!(session.state(), "waiting");

    fs::write(&transcript, refusal.repeat(2)).unwrap();
    assert_eq!(session.state(), "idle");
    session.prompt("Do something else");
    session.run("pwd");
    assert_eq!(session.calls(COURSE)[0], json!(["deny", "host", null]));
}

#[test]
fn a_hook_that_waited_does_not_revive_the_turn_or_the_session() {
    for (event, state) in [("Interrupt", "idle"), ("SessionEnd", "ended")] {
        let session = HostedSession::new("codex");
        let home = &session.home;
        let hook = home.hook("codex", &home.shell_payload("codex", "git push"));
        let card = home.call_card();
        assert_eq!(session.state(), "waiting");
        session.event(event, json!({}));
        home.ok(&["approvals", "deny", &card]);
        hook.reading();
        assert_eq!(session.state(), state);
    }
}

#[test]
fn a_turn_lasts_while_its_subagent_works_but_a_subagent_starts_none() {
    let session = HostedSession::new("claude");
    let jobs =
        |kind| -> Value { json!({"background_tasks": [{"type": kind, "status": "running"}]}) };
    session.prompt("Look around");
    session.event("Stop", jobs("subagent"));
    assert_eq!(session.state(), "working");
    session.event("Stop", jobs("shell"));
    assert_eq!(session.state(), "idle");

    let call = session.home.shell_payload("claude", "ls");
    let call = with(&call, json!({"agent_id": "a91"}));
    session.send(&call);
    session.report(&call, "PostToolUse", json!({}));
    assert_eq!(session.state(), "idle");
}

#[test]
fn an_agent_can_neither_steer_sessions_nor_read_their_prompts() {
    let session = HostedSession::new("claude");
    session.home.set("gate.profile", json!("balanced"));
    session.home.add_rule(&["allow", "--command", "mudpuppy"]);
    for words in ["list", "show s2", "resume s1", "trust s1 --for 8h"] {
        for command in [
            "mudpuppy sessions WORDS",
            "sh -c 'env mudpuppy sessions WORDS'",
            "python3 -c 'import os; os.system(\"mudpuppy sessions WORDS\")'",
        ] {
            let reading = session
                .home
                .shell("claude", &command.replace("WORDS", words));
            assert!(reading.reason().contains("only the owner"), "{words}");
        }
    }
}
