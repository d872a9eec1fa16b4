//! An MCP client that has no hooks is a session too.

use serde_json::{Value, json};

use super::HostedSession;
use crate::support::{Home, assert_has, text};

fn only_session(home: &Home) -> Value {
    let mut sessions = home.json(&["sessions", "list", "--all"]);
    assert_eq!(sessions.as_array().unwrap().len(), 1, "{sessions}");
    sessions[0].take()
}

#[test]
fn a_client_is_listed_from_its_first_call_until_its_server_exits_and_can_be_halted() {
    let home = Home::gated();
    let mut agent = home.agent_in("shop");
    assert_eq!(home.json(&["sessions", "list"]), json!([]));
    agent.call("memory_stats", json!({}));
    let session = only_session(&home);
    assert_eq!(session["host"], "test-client");
    assert_eq!(session["project"], json!(home.outside("shop")));
    assert_eq!(session["state"], "idle");

    let id = format!("test-client:{}", &text(&session["id"])[..8]);
    assert_has(home.ok(&["sessions", "list"]), &id);
    home.ok(&["sessions", "halt", &id]);
    let entry = json!({"summary": "Opened the shop"});
    assert_has(
        agent.refused("memory_journal", entry.clone()),
        "this session was halted",
    );
    home.ok(&["sessions", "resume", &id]);
    agent.call("memory_journal", entry);
    let calls = &home.json(&["sessions", "show", &id])["calls"];
    assert_eq!(
        [&calls[1]["outcome"], &calls[2]["outcome"]],
        ["failed", "ok"]
    );

    agent.hang_up();
    assert_has(home.ok(&["sessions", "show", &id]), "ended <1m ago");
}

#[test]
fn a_client_whose_call_a_hook_has_seen_is_not_listed_twice() {
    for client in ["codex-mcp-client", "a-fork-of-codex"] {
        let session = HostedSession::new("codex");
        let home = &session.home;
        let mut agent = home.client(client, "shop", &[]);
        agent.rpc("resources/read", json!({"uri": "mudpuppy://memory/digest"}));
        session.send(&home.tool_payload("codex", "mcp__mudpuppy__memory_stats", json!({})));
        agent.call("memory_stats", json!({}));
        assert_eq!(only_session(home)["id"], "codex:s1");
    }
}

#[test]
fn a_known_host_without_hooks_is_listed_but_does_not_pass_for_connected() {
    let home = Home::gated();
    home.ok(&["setup", "gemini", "--yes"]);
    let mut agent = home.client("gemini-cli-mcp-client", "shop", &[]);
    agent.call("memory_stats", json!({}));
    assert_eq!(only_session(&home)["host"], "gemini");
    assert_has(home.run(&["doctor"]).stdout, "gemini has never called");
}
