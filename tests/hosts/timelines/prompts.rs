//! What is kept of a prompt, for how long, and whose it is said to be.

use serde_json::{Value, json};

use super::{HostedSession, with};
use crate::support::{DAY, assert_has, token};

const TASK: &str = "Fix the rounding of the tax";

#[test]
fn a_secret_is_masked_by_its_form_or_by_its_name() {
    let session = HostedSession::new("pi");
    session.prompt(&format!(
        "Log in with {}; the password is swordfish9",
        token()
    ));
    assert_has(&session.shown()["task"], "Log in with [redacted");
    for secret in [&token(), "swordfish9"] {
        assert_eq!(session.home.files_holding(secret), [""; 0]);
    }
}

#[test]
fn the_hook_alone_erases_prompts_that_are_old_or_unwanted() {
    for is_switched_off in [false, true] {
        let session = HostedSession::new("pi");
        let home = &session.home;
        // While another process has the database open, its write-ahead log stays.
        let _agent = home.agent();
        session.prompt(TASK);
        home.advance(6 * DAY);
        session.event("Stop", json!({}));
        assert_ne!(home.files_holding(TASK), [""; 0]);

        if is_switched_off {
            home.set("sessions.recordPrompts", json!(false));
        } else {
            home.advance(DAY);
        }
        session.prompt("Count the cash");
        assert_eq!(home.files_holding(TASK), [""; 0]);
        assert_eq!(
            home.files_holding("Count the cash").is_empty(),
            is_switched_off
        );
    }
}

#[test]
fn an_old_prompt_goes_when_the_owner_looks_and_no_agent_runs_any_more() {
    let session = HostedSession::new("pi");
    session.prompt(TASK);
    session.home.advance(7 * DAY);
    assert_eq!(session.shown()["task"], Value::Null);
    assert_eq!(session.home.files_holding(TASK), [""; 0]);
}

#[test]
fn what_a_host_adds_to_a_prompt_is_not_the_task() {
    for (host, prompt) in [
        (
            "gemini",
            "<hook_context>Your soul</hook_context>\n\nFix the \"tax\" bug",
        ),
        ("opencode", r#""Fix the \"tax\" bug""#),
    ] {
        let session = HostedSession::new(host);
        session.prompt(prompt);
        assert_eq!(session.shown()["task"], "Fix the \"tax\" bug");
    }
}

#[test]
fn a_machines_message_does_not_replace_the_task() {
    let session = HostedSession::new("codex");
    session.prompt(TASK);
    for fields in [
        json!({"prompt": "<subagent_notification>The search has ended</subagent_notification>"}),
        json!({"prompt": "It is time for the next round", "source": "loop_wakeup"}),
        json!({"prompt": "Search the whole project for it", "agent_id": "a91"}),
    ] {
        session.event("UserPromptSubmit", fields);
        assert_eq!(session.shown()["task"], TASK);
    }
}

#[test]
fn a_card_calls_a_prompt_the_owners_only_if_the_transcript_says_that_it_was_typed() {
    let typed = json!({"origin": {"kind": "human"}, "promptSource": "typed"});
    for (marks, label) in [
        (typed, "You asked"),
        (json!({"promptSource": "sdk"}), "Its prompt"),
    ] {
        let session = HostedSession::new("claude");
        let home = &session.home;
        home.set("gate.unattended", json!("wait"));
        session.event(
            "UserPromptSubmit",
            json!({"prompt": TASK, "prompt_id": "turn-1"}),
        );
        assert_has(home.ok(&["sessions", "show", "s1"]), "Its prompt");

        let entry = json!({"type": "user", "promptId": "turn-1", "message": {"content": TASK}});
        home.put_outside("transcript.jsonl", &with(&entry, marks).to_string());
        let transcript = json!({"transcript_path": home.outside("transcript.jsonl")});
        let call = with(&home.shell_payload("claude", "git push"), transcript);
        let hook = home.hook("claude", &call);
        let card = home.call_card();
        assert_has(home.ok(&["approvals", "show", &card]), label);
        home.ok(&["approvals", "deny", &card]);
        hook.reading();
    }
}
