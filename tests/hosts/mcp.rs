//! `mudpuppy mcp` as a client sees it: the protocol, its limits, and how tools are listed and run.

use serde_json::{Value, json};

use crate::support::hook::Hook;
use crate::support::{Home, SOUL, assert_has, eventually, text, token};

// JSON-RPC's error codes.
const PARSE_ERROR: i32 = -32700;
const INVALID_PARAMS: i32 = -32602;

#[test]
fn tools_are_listed_with_plain_schemas_and_annotations() {
    let home = Home::new();
    let mut agent = home.agent_without_handshake();
    assert_eq!(
        agent.initialize()["result"]["serverInfo"]["name"],
        "mudpuppy"
    );
    // Names, arguments and hints are a contract with every client.
    insta::assert_snapshot!(format!(
        "{:#}",
        agent.rpc("tools/list", json!({}))["result"]["tools"]
    ));
}

#[test]
fn a_client_may_skip_the_handshake() {
    let home = Home::new();
    let mut agent = home.agent_without_handshake();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "owner:me \u{1b}", "version": "1"},
    });
    assert_has(
        &agent.rpc("server/discover", json!({"_meta": meta}))["result"]["supportedVersions"],
        "2026-07-28",
    );
    let reply = agent.rpc(
        "tools/call",
        json!({"_meta": meta, "name": "soul_read", "arguments": {"file": "soul"}}),
    );
    assert_eq!(reply["result"]["structuredContent"]["content"], SOUL);
    // The client's name is cleaned, so that it cannot pose as the owner.
    assert_eq!(home.audit()[0]["actor"], "agent:owner-me--");
}

#[test]
fn half_an_emoji_is_read_as_a_replacement_character_wherever_json_comes_in() {
    let with_half_an_emoji = |json: Value| json.to_string().replace("HALF", r"\ud83c");
    let home = Home::gated();
    let mut agent = home.agent();
    let call = json!({"name": "memory_add", "arguments": {"content": "The tea is green HALF"}});
    let request = json!({"jsonrpc": "2.0", "id": 70, "method": "tools/call", "params": call});
    agent.send_line(&with_half_an_emoji(request));
    assert_eq!(agent.receive()["result"]["isError"], false);

    let exported = with_half_an_emoji(json!({"content": "The cup is blue HALF"}));
    home.put_outside("notes.jsonl", &exported);
    home.ok(&["memory", "import", "notes.jsonl"]);
    let memories = home.ok(&["memory", "export"]);
    assert_has(&memories, "green \u{FFFD}");
    assert_has(&memories, "blue \u{FFFD}");

    let old_entry = json!({
        "timestamp": 1, "tool": "old_tool", "input": "HALF",
        "source": "mcp", "durationMs": 0, "success": true,
    });
    home.write(
        "data/audit.log",
        with_half_an_emoji(old_entry) + "\n" + &home.read("data/audit.log"),
    );
    assert_has(home.ok(&["audit", "search", "--all"]), "old_tool");

    let payload = with_half_an_emoji(home.shell_payload("claude", "echo 'HALF'"));
    let hook = Hook::start(home.command(&["hook"]), "claude", "", payload.as_bytes());
    assert!(hook.reading().runs());
}

#[test]
fn stringified_arguments_are_read_by_the_schema() {
    let home = Home::new();
    let mut agent = home.agent();
    let arguments = json!({"content": "The van is red.", "tags": "[\"cars\"]", "importance": "8"});
    let id = agent.call("memory_add", arguments)["id"].to_string();
    let saved = home.json(&["memory", "show", &id]);
    assert_eq!(saved["tags"], json!(["cars"]));
    assert_eq!(saved["importance"], 8);
}

#[test]
fn the_server_exits_when_its_input_ends_even_in_a_wait() {
    let home = Home::new();
    assert_eq!(home.agent_without_handshake().hang_up(), Some(0));
    let mut agent = home.agent();
    let id = agent.ask("Now?");
    agent.send(
        "tools/call",
        json!({"name": "approval_status", "arguments": {"id": id, "waitSeconds": 50}}),
    );
    assert_eq!(agent.hang_up(), Some(0));
    assert_eq!(
        agent.receive()["result"]["structuredContent"]["status"],
        "pending"
    );
}

#[test]
fn a_wait_ends_with_the_answer_and_puts_its_request_first_meanwhile() {
    let home = Home::new();
    let mut agent = home.agent();
    agent.propose("older", &[("Wren", "Robin")]);
    let id = agent.propose("awaited", &[("at length", "briefly")]);
    // The wait starts before the tool runs, and has to read a stringified argument too.
    agent.send(
        "tools/call",
        json!({"name": "approval_status", "arguments": {"id": id, "waitSeconds": "50"}}),
    );
    eventually(
        || "the awaited request to be first in the inbox".to_owned(),
        || (home.pending("soul_update")[0]["id"] == id).then_some(()),
    );
    // Other calls are answered while this one waits.
    agent.call("config_get", json!({}));
    home.ok(&["soul", "approve", &id]);
    let answer = &agent.receive()["result"]["structuredContent"];
    assert_eq!(answer["status"], "approved");
    assert_eq!(answer["outcome"], "done");
}

#[test]
fn bad_arguments_are_tool_errors_and_an_unknown_tool_is_a_protocol_error() {
    let home = Home::new();
    let mut agent = home.agent();
    let too_deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
    let bad_calls = [
        ("soul_read", json!({}), "missing field `file`"),
        (
            "soul_read",
            json!({"file": "../secrets.env"}),
            "not a soul file",
        ),
        ("approval_request", json!({"summary": 3}), "`summary`"),
        ("approval_request", json!({"summary": " "}), "is empty"),
        (
            "approval_request",
            json!({"summary": "x", "details": "x".repeat(300_000)}),
            "256 KiB",
        ),
        (
            "approval_status",
            json!({"id": "ffff"}),
            "no request has the id",
        ),
        ("approval_status", json!({"id": ""}), "is empty"),
        (
            "config_set",
            json!({"path": "version", "value": too_deep}),
            "64 deep",
        ),
    ];
    for (tool, arguments, problem) in bad_calls.clone() {
        assert_has(agent.refused(tool, arguments), problem);
    }
    let unknown = agent.rpc("tools/call", json!({"name": "soul_raed"}));
    assert_eq!(unknown["error"]["code"], INVALID_PARAMS);
    assert_has(&unknown["error"]["message"], "did you mean soul_read");

    // The audit log has each of the bad calls, and the call of the unknown tool.
    let entries = home.audit();
    let failures = entries.iter().filter(|entry| entry["success"] == false);
    assert_eq!(failures.count(), bad_calls.len() + 1);
    assert_eq!(home.json(&["approvals", "list", "--all"]), json!([]));
}

#[test]
fn a_message_over_a_limit_is_told_which_one_and_the_session_goes_on() {
    let home = Home::new();
    let mut agent = home.agent();
    let too_long = "x".repeat(17 * 1024 * 1024);
    agent.send(
        "tools/call",
        json!({"name": "approval_request", "arguments": {"summary": too_long}}),
    );
    assert_has(&agent.receive()["error"]["message"], "16 MiB");
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    agent.send_line(&format!(
        r#"{{"method":"tools/call","params":{deep},"jsonrpc":"2.0","id":"last"}}"#
    ));
    let refusal = agent.receive();
    assert_eq!(refusal["id"], "last");
    assert_has(&refusal["error"]["message"], "64 deep");
    agent.send_line("garbage");
    assert_eq!(agent.receive()["error"]["code"], PARSE_ERROR);
    agent.ask("Still there?");
}

#[test]
fn unknown_arguments_are_dropped() {
    let home = Home::new();
    let id = home.agent().queue(
        "approval_request",
        json!({"summary": "Go?", "status": "approved", "stowaway": 1}),
    );
    assert_eq!(home.request(&id)["status"], "pending");
    assert_eq!(home.files_holding("stowaway"), [""; 0]);
}

#[test]
fn a_tool_named_in_approval_required_runs_once_approved() {
    let home = Home::new();
    home.ok(&[
        "config",
        "set",
        "security.approvalRequired",
        r#"["soul_read", "config_get", "approval_status"]"#,
    ]);
    let mut agent = home.agent();
    let id = agent.queue("soul_read", json!({"file": "soul"}));
    assert_eq!(agent.status(&id)["result"], Value::Null);
    assert_eq!(home.pending("tool_request").len(), 1);
    home.ok(&["approvals", "approve", &id]);
    assert_eq!(text(&agent.status(&id)["result"]["content"]), SOUL);
    assert_has(
        agent.refused("soul_read", json!({"file": "nothing"})),
        "not a soul file",
    );
    assert_has(
        agent.refused("config_get", json!({"path": token()})),
        "credential",
    );
}
