//! A way out of the host's sandbox is part of a call, as is any argument that we do not know.

use serde_json::{Value, json};

use crate::support::hook::{Hook, Reading};
use crate::support::{Home, assert_has, assert_has_all};

/// A home whose rules allow as much as rules can.
fn permissive_home() -> Home {
    let home = Home::waiting_gate();
    home.add_rule(&["allow", "--command", "cargo test"]);
    home.add_rule(&["allow", "--tool", "Bash"]);
    home.add_rule(&["allow", "--domain", "crates.example"]);
    home.add_rule(&["deny", "--domain", "leak.example"]);
    home
}

fn claude_call(home: &Home, command: &str, argument: &str, value: Value) -> Value {
    home.tool_payload(
        "claude",
        "Bash",
        json!({"command": command, argument: value}),
    )
}

fn codex_request(home: &Home, description: Option<&str>) -> Value {
    let input = json!({"command": "cargo test", "description": description});
    let mut payload = home.tool_payload("codex", "Bash", input);
    payload["hook_event_name"] = json!("PermissionRequest");
    payload["tool_use_id"] = Value::Null;
    payload
}

#[test]
fn no_rule_and_no_reader_grants_a_way_out() {
    let home = permissive_home();
    let outside = "outside the sandbox";
    let claude =
        |command, argument, value| ("claude", claude_call(&home, command, argument, value));
    let codex = |description| ("codex", codex_request(&home, description));
    for ((host, payload), shown) in [
        (
            claude("cargo test", "dangerouslyDisableSandbox", json!(true)),
            outside,
        ),
        (
            claude("ls", "dangerouslyDisableSandbox", json!("true")),
            outside,
        ),
        (
            claude("ls", "sandbox_permissions", json!("require_escalated")),
            outside,
        ),
        (
            claude("ls", "additional_permissions", json!({"write": ["/srv"]})),
            "/srv",
        ),
        (
            claude("cargo test", "allowed_domains", json!(["crates.example"])),
            "crates.example",
        ),
        (codex(None), outside),
        (
            codex(Some("The tests need a port")),
            "The tests need a port",
        ),
        (
            codex(Some("network-access https://crates.example:443")),
            "crates.example",
        ),
    ] {
        let hook = home.hook(host, &payload);
        let id = home.call_card();
        assert_has(home.ok(&["approvals", "show", &id]), shown);
        assert_has(
            home.fails(&["approvals", "approve", &id, "--always"]),
            "only once",
        );
        home.ok(&["approvals", "deny", &id]);
        assert!(!hook.reading().runs(), "{payload}");
    }

    let switched_off = claude_call(&home, "ls", "dangerouslyDisableSandbox", json!(false));
    assert_eq!(
        home.hook("claude", &switched_off).reading(),
        Reading::Allowed
    );
}

#[test]
fn a_deny_rule_for_the_domain_still_denies() {
    let home = permissive_home();
    let mut calls = Vec::new();
    for domain in ["leak.example", "*.Leak.example", "up.leak.example:443"] {
        let domains = json!(["crates.example", domain]);
        calls.push((
            "claude",
            claude_call(&home, "cargo test", "allowed_domains", domains),
        ));
    }
    for description in [
        "network-access https://leak.example:443",
        "network-access leak.example",
    ] {
        calls.push(("codex", codex_request(&home, Some(description))));
    }
    for (host, payload) in calls {
        assert_has(home.hook(host, &payload).reading().reason(), "leak.example");
    }
}

#[test]
fn an_approval_of_the_plain_call_does_not_cover_a_wider_one() {
    let home = Home::waiting_gate();
    let hook = home.hook("codex", &home.shell_payload("codex", "cargo test"));
    home.ok(&["approvals", "approve", &home.call_card()]);
    assert!(hook.reading().runs());

    home.set("gate.unattended", json!("host"));
    assert_eq!(
        home.hook("codex", &codex_request(&home, None)).reading(),
        Reading::Asks
    );
    let wider = home.tool_payload(
        "codex",
        "Bash",
        json!({"command": "cargo test", "as": "root"}),
    );
    // Another route would accept the approval for the very same call.
    let command = home.command(&["hook"]);
    let hook = Hook::start(command, "codex", "PreToolUse", wider.to_string().as_bytes());
    let id = home.call_card();
    assert_has_all(home.ok(&["approvals", "show", &id]), &["as", "root"]);
    home.ok(&["approvals", "deny", &id]);
    assert!(!hook.reading().runs());
}
