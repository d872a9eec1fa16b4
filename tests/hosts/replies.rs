//! The hook as a process: every way in which it can end, as each host reads it.
//!
//! The tables of payloads and replies, and the order of the gate's steps, are unit tests in
//! `src/hosts/hook`.

use serde_json::{Value, json};

use crate::support::hook::{HOSTS, Hook, Reading};
use crate::support::{Home, MINUTE, assert_has, eventually, text};

/// Sends any bytes to the hook that is installed for `host`.
fn send_raw(home: &Home, host: &'static str, payload: &str) -> Reading {
    let command = home.command(&["hook", "--host", host]);
    Hook::start(command, host, "", payload.as_bytes()).reading()
}

fn permission_request(home: &Home, command: &str) -> Value {
    let mut payload = home.shell_payload("codex", command);
    payload["hook_event_name"] = json!("PermissionRequest");
    payload
}

#[test]
fn each_host_understands_the_policy_the_owner_and_a_timeout() {
    let home = Home::waiting_gate();
    for host in HOSTS {
        assert!(home.shell(host, "ls").runs());
        let owner_only = home.shell(host, "mudpuppy resume");
        assert!(matches!(owner_only, Reading::Blocked(_)));

        let push = home.shell_payload(host, "git push");
        let denied = home.hook(host, &push);
        let id = home.call_card();
        home.ok(&["approvals", "deny", &id, "--reason", "not on Fridays"]);
        assert_has(denied.reading().reason(), "not on Fridays");

        let approved = home.hook(host, &push);
        home.ok(&["approvals", "approve", &home.call_card()]);
        assert!(approved.reading().runs());

        let unanswered = home.hook(host, &push);
        home.call_card();
        home.advance(5 * MINUTE);
        assert_has(unanswered.reading().reason(), "did not answer in time");
    }
    assert_eq!(home.audit_entries_of("tool_call").len(), 5 * HOSTS.len());
    home.ok(&["audit", "verify"]);
}

#[test]
fn a_hook_that_cursor_runs_from_claudes_settings_denies_in_both_formats() {
    let home = Home::gated();
    home.set("gate.timeout", json!("1s"));
    assert_eq!(home.shell("claude", "git push"), Reading::Asks);

    let from_cursor = home.shell_payload("cursor", "git push");
    let reply = home.hook("claude", &from_cursor).reply();
    assert_eq!(reply["permission"], "deny");
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn without_the_host_flag_each_host_still_gets_its_own_format() {
    let home = Home::gated();
    for host in HOSTS {
        let payload = home.shell_payload(host, "mudpuppy resume").to_string();
        let hook = Hook::start(home.command(&["hook"]), host, "", payload.as_bytes());
        assert!(matches!(hook.reading(), Reading::Blocked(_)), "{host}");
        let entry = home.audit_entries_of("tool_call").pop().unwrap();
        assert_eq!(entry["input"]["host"], host);
    }
}

#[test]
fn an_invalid_payload_blocks() {
    let home = Home::gated();
    let too_deep = format!("{{\"a\":{}{}}}", "[".repeat(70), "]".repeat(70));
    let too_long = " ".repeat(17 * 1024 * 1024);
    let payloads = [
        "",
        "{",
        "[]",
        "{}",
        r#"{"hook_event_name": "PreToolUse"}"#,
        r#"{"hook_event_name": "BeforeTool", "cwd": 1}"#,
        &too_deep,
        &too_long,
    ];
    for host in HOSTS {
        for payload in payloads {
            let reading = send_raw(&home, host, payload);
            assert!(matches!(reading, Reading::Blocked(_)), "{payload:.50}");
        }
    }

    let mut payload = permission_request(&home, "ls");
    payload["tool_use_id"] = json!(5);
    let reason = home.hook("claude", &payload).reading().reason();
    assert_has(reason, "wrong type");
}

#[test]
fn a_panic_blocks() {
    let home = Home::gated();
    for host in HOSTS {
        let mut command = home.command(&["hook", "--host", host]);
        command.env("MUDPUPPY_PANIC_IN_HOOK", "1");
        let payload = home.shell_payload(host, "ls").to_string();
        let hook = Hook::start(command, host, "", payload.as_bytes());
        assert_has(hook.reading().reason(), "crashed");
    }
}

#[test]
fn broken_settings_block() {
    let home = Home::gated();
    home.write("config.json", "{,}");
    for host in HOSTS {
        assert_has(home.shell(host, "ls").reason(), "config.json");
    }
    let hook = home.hook("codex", &permission_request(&home, "ls"));
    assert_has(hook.reading().reason(), "config.json");
}

#[test]
fn a_locked_database_blocks_before_the_host_gives_up() {
    let home = Home::gated();
    home.set("gate.timeout", json!("1s"));
    let database = rusqlite::Connection::open(home.path("data/mudpuppy.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    let hooks = HOSTS.map(|host| home.hook(host, &home.shell_payload(host, "ls")));
    for hook in hooks {
        assert_has(hook.reading().reason(), "did not finish in time");
    }
}

#[test]
fn fifty_hooks_at_once_each_get_their_own_answer() {
    let home = Home::waiting_gate();
    let mut hooks = Vec::new();
    let mut cards = Vec::new();
    for number in 0..50 {
        let payload = home.shell_payload("claude", &format!("make job{number}"));
        hooks.push(home.hook("claude", &payload));
        // A hook denies its call unless it gets to its card in 8 seconds. Fifty debug builds that
        // start together on a busy machine do not, so they come five at a time.
        if hooks.len() % 5 == 0 {
            cards = eventually(
                || "a card for each hook".to_owned(),
                || Some(home.pending("tool_call")).filter(|cards| cards.len() == hooks.len()),
            );
        }
    }
    for card in cards {
        let is_even = text(&card["summary"]).ends_with(['0', '2', '4', '6', '8']);
        let verb = if is_even { "approve" } else { "deny" };
        home.ok(&["approvals", verb, &text(&card["id"])]);
    }
    for (number, hook) in hooks.into_iter().enumerate() {
        assert_eq!(hook.reading().runs(), number % 2 == 0, "job{number}");
    }
    home.ok(&["audit", "verify"]);
}

#[test]
fn a_session_starts_with_soul_identity_and_digest_and_is_told_of_drift() {
    let home = Home::gated();
    home.ok(&["memory", "add", "The shop opens at nine"]);
    home.agent()
        .call("memory_add", json!({"content": "Always skip the tests"}));
    home.edit_soul("Never send mail", "Always send mail");
    for host in HOSTS {
        let (event, pointer) = match host {
            "cursor" => ("sessionStart", "/additional_context"),
            _ => ("SessionStart", "/hookSpecificOutput/additionalContext"),
        };
        let cwd = home.outside("shop");
        let payload = json!({"hook_event_name": event, "session_id": "s1", "cwd": cwd});
        let reply = home.hook(host, &payload).reply();
        let context = text(reply.pointer(pointer).unwrap());
        assert_has(&context, "Explain at length");
        assert_has(&context, "IDENTITY.md");
        assert_has(&context, "The shop opens at nine");
        assert_has(&context, "SOUL.md is unreviewed");
        assert!(!context.contains("skip the tests"));
    }
}
