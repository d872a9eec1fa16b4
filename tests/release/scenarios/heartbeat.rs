//! Heartbeat tasks that wait, run, are denied, and are allowed for good.

use serde_json::json;

use crate::release::recorder::Recorder;
use crate::support::text;

pub const TASKS: &str = r#"## Recurring
- [ ] @memory_stats
- [ ] @config_get {"path": "console.bell"}
- [ ] @soul_read {"file": "user"}
- [ ] @no_such_tool

## One-time
- [ ] @memory_add {"content": "The seeds were ordered", "entryType": "event"}

## Inbox (every 4 hours)
Read the new mail.

## Rules
- Never send mail.
"#;

pub fn run(recorder: &mut Recorder) {
    recorder.run("heartbeat explain");
    recorder.run("config set heartbeat.enabled true");
    let mut agent = recorder.agent();
    for tool in [
        "heartbeat_status",
        "heartbeat_pause",
        "heartbeat_status",
        "heartbeat_resume",
    ] {
        recorder.call(&mut agent, tool, json!({}));
    }
    recorder.run("heartbeat pause");
    recorder.run("heartbeat resume");

    recorder.run(r#"config set heartbeat.agentCommand '["echo", "No new mail"]'"#);
    recorder.run("heartbeat run");
    let cards = recorder.run("approvals list --type heartbeat_action");
    for card in cards.as_array().unwrap() {
        let answer = match card["payload"]["tool"].as_str() {
            Some("memory_stats") => "approve --always",
            Some("soul_read") => "deny",
            // This one is left waiting.
            Some("config_get") => "show",
            _ => "approve",
        };
        recorder.run(&format!("approvals {answer} {}", text(&card["id"])));
    }

    let status = recorder.run("heartbeat status");
    let task = text(&status["tasks"][0]["id"]);
    for command in ["revoke", "allow", "run --task"] {
        recorder.run(&format!("heartbeat {command} {task}"));
    }
    recorder.run("heartbeat status");
    recorder.record_file("workspace/HEARTBEAT.md");
}
