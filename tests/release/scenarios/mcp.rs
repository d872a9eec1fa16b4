//! What the MCP server offers, and how it reports errors. Other scenarios have the tools' results.

use serde_json::{Value, json};

use crate::release::recorder::Recorder;
use crate::support::text;

pub fn run(recorder: &mut Recorder) {
    let mut agent = recorder.mcp_server();
    let greeting = agent.initialize();
    recorder.record("initialize", greeting);
    recorder.record("resources/list", agent.rpc("resources/list", json!({})));
    let mut digest = agent.rpc("resources/read", json!({"uri": "mudpuppy://memory/digest"}));
    let content = &mut digest["result"]["contents"][0]["text"];
    *content = crate::release::mask::shape_of(content);
    recorder.record("resources/read", digest);

    let mut listed = agent.rpc("tools/list", json!({}));
    for tool in listed["result"]["tools"].as_array_mut().unwrap() {
        let name = text(&tool["name"]);
        // An explicit empty list lets the comparison see a first required argument.
        if tool["inputSchema"].get("required").is_none() {
            tool["inputSchema"]["required"] = json!([]);
        }
        recorder.record(&format!("schema: {name}"), tool.take());
    }

    for tool in [
        "soul_read",
        "soul_propose_update",
        "memory_search",
        "memory_get",
        "memory_add",
        "memory_journal",
        "memory_delete",
        "telegram_send",
        "telegram_pair",
        "config_set",
        "approval_request",
        "approval_status",
        "no_such_tool",
    ] {
        recorder.call(&mut agent, tool, json!({}));
    }
    recorder.call(
        &mut agent,
        "memory_stats",
        json!({"unknownArgument": Value::Null}),
    );
    recorder.record("exit code at the end of input", json!(agent.hang_up()));
}
