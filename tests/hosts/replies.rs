//! Every way that a hook can end, as each host reads it.

use serde_json::json;

use crate::support::hook::{HOSTS, Hook, Reading};
use crate::support::{Home, MINUTE, assert_has, eventually, text};

#[test]
fn each_host_reads_each_ending_as_it_is_meant() {
    let home = Home::waiting_gate();
    for host in HOSTS {
        assert!(home.shell(host, "ls").runs());
        assert_has(
            home.shell(host, "mudpuppy resume").reason(),
            "the owner's alone",
        );
        let waiting = || {
            (
                home.hook(host, &home.shell_payload(host, "git push")),
                home.call_card(),
            )
        };
        let (hook, card) = waiting();
        home.ok(&["approvals", "deny", &card, "--reason", "not on Fridays"]);
        assert_has(hook.reading().reason(), "not on Fridays");
        let (hook, card) = waiting();
        home.ok(&["approvals", "approve", &card]);
        assert!(hook.reading().runs());
        let (hook, _) = waiting();
        home.advance(5 * MINUTE);
        assert_has(hook.reading().reason(), "did not answer in time");
    }
    assert_eq!(home.calls("tool_call").len(), 20);
    home.ok(&["audit", "verify"]);
}

#[test]
fn with_nobody_there_only_a_host_that_enforces_it_is_told_to_ask() {
    let home = Home::gated();
    home.set("gate.timeout", json!("1s"));
    assert_eq!(
        ["claude", "gemini"].map(|host| home.shell(host, "git push")),
        [Reading::Asks, Reading::Asks]
    );
    ["codex", "cursor"]
        .into_iter()
        .for_each(|host| assert_has(home.shell(host, "git push").reason(), "did not answer"));
    let borrowed = home
        .hook("claude", &home.shell_payload("cursor", "git push"))
        .reply();
    assert_eq!(
        json!([
            borrowed["permission"],
            borrowed["hookSpecificOutput"]["permissionDecision"]
        ]),
        json!(["deny", "deny"])
    );
}

#[test]
fn bad_input_a_panic_and_broken_settings_all_block() {
    let home = Home::gated();
    for host in HOSTS {
        let (deep, huge) = (
            format!("{{\"a\":{}{}}}", "[".repeat(70), "]".repeat(70)),
            " ".repeat(17 << 20),
        );
        for payload in [
            "",
            "{",
            "[]",
            "{}",
            r#"{"hook_event_name": "PreToolUse"}"#,
            r#"{"hook_event_name": "BeforeTool", "cwd": 1}"#,
            &deep,
            &huge,
        ] {
            Hook::start(
                home.command(&["hook", "--host", host]),
                host,
                "",
                payload.as_bytes(),
            )
            .reading()
            .reason();
        }
        let mut command = home.command(&["hook", "--host", host]);
        command.env("MUDPUPPY_PANIC_IN_HOOK", "1");
        assert_has(
            Hook::start(
                command,
                host,
                "",
                home.shell_payload(host, "ls").to_string().as_bytes(),
            )
            .reading()
            .reason(),
            "crashed",
        );
    }
    home.write("config.json", "{,}");
    HOSTS
        .into_iter()
        .for_each(|host| assert_has(home.shell(host, "ls").reason(), "config.json"));
    let mut permission = home.shell_payload("codex", "ls");
    permission["hook_event_name"] = json!("PermissionRequest");
    assert_has(
        home.hook("codex", &permission).reading().reason(),
        "config.json",
    );
    permission["tool_use_id"] = json!(5);
    assert_has(
        home.hook("claude", &permission).reading().reason(),
        "wrong type",
    );
}

#[test]
fn a_locked_database_blocks_before_the_host_gives_up() {
    let home = Home::gated();
    home.set("gate.timeout", json!("1s"));
    let database = rusqlite::Connection::open(home.path("data/mudpuppy.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    for hook in HOSTS.map(|host| home.hook(host, &home.shell_payload(host, "ls"))) {
        assert_has(hook.reading().reason(), "did not finish in time");
    }
}

#[test]
fn fifty_hooks_at_once_each_get_their_own_answer() {
    let home = Home::waiting_gate();
    let hooks: Vec<_> = (0..50)
        .map(|number| {
            home.hook(
                "claude",
                &home.shell_payload("claude", &format!("make job{number}")),
            )
        })
        .collect();
    let cards = eventually(String::new, || {
        Some(home.pending("tool_call")).filter(|cards| cards.len() == 50)
    });
    for card in cards {
        let is_even = text(&card["summary"]).ends_with(['0', '2', '4', '6', '8']);
        home.ok(&[
            "approvals",
            if is_even { "approve" } else { "deny" },
            &text(&card["id"]),
        ]);
    }
    assert!(
        hooks
            .into_iter()
            .enumerate()
            .all(|(number, hook)| hook.reading().runs() == (number % 2 == 0))
    );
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
        let payload = json!({"session_id": "s1", "hook_event_name": if host == "cursor" { "sessionStart" } else { "SessionStart" }, "cwd": home.outside("shop")});
        let reply = home.hook(host, &payload).reply();
        let context = text(if host == "cursor" {
            &reply["additional_context"]
        } else {
            &reply["hookSpecificOutput"]["additionalContext"]
        });
        [
            "Explain at length",
            "IDENTITY.md",
            "The shop opens at nine",
            "SOUL.md is unreviewed",
        ]
        .iter()
        .for_each(|part| assert_has(&context, part));
        assert!(!context.contains("skip the tests"));
    }
}
