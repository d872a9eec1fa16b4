//! Requests from an agent with each kind of answer, outside changes, and file history.

use serde_json::{Value, json};

use crate::release::recorder::Recorder;
use crate::support::{Agent, MINUTE};

pub fn run(recorder: &mut Recorder) {
    let mut agent = recorder.agent();
    ask_questions(recorder, &mut agent);
    propose_changes(recorder, &mut agent);
    change_files_by_hand(recorder);

    recorder.run(r#"config set security.approvalRequired '["memory_journal"]'"#);
    for (tool, arguments, answer) in [
        (
            "config_set",
            json!({"path": "console.mouse", "value": false}),
            "approve",
        ),
        (
            "config_set",
            json!({"path": "security.auditLog", "value": false}),
            "deny",
        ),
        (
            "memory_journal",
            json!({"summary": "Sorted the seeds"}),
            "approve",
        ),
        (
            "memory_journal",
            json!({"summary": "Lost the seeds"}),
            "deny",
        ),
    ] {
        let id = recorder.queue(&mut agent, tool, arguments);
        decide(recorder, &mut agent, answer, &id);
    }

    leave_waiting(recorder, &mut agent);
    leave_waiting(recorder, &mut agent);
    recorder
        .home
        .write("workspace/AGENTS.md", "# Agents\n\nTests come last.\n");
    recorder.call(&mut agent, "soul_read", json!({"file": "agents"}));
    for line in [
        "status",
        "approvals list",
        "approvals list --all",
        "soul list --all",
        "soul history",
    ] {
        recorder.run(line);
    }
}

/// Makes one request with each tool that can. A second call repeats the same requests.
pub fn leave_waiting(recorder: &mut Recorder, agent: &mut Agent) {
    for (tool, arguments) in [
        (
            "approval_request",
            json!({"summary": "Order more seeds?", "details": "Basil is out."}),
        ),
        (
            "soul_propose_update",
            json!({"file": "user", "reason": "Tea", "append": "Drinks tea."}),
        ),
        (
            "config_set",
            json!({"path": "console.theme", "value": "dark"}),
        ),
        ("memory_journal", json!({"summary": "Watered the basil"})),
    ] {
        recorder.call(agent, tool, arguments);
    }
}

pub fn denied_question() -> Value {
    json!({"summary": "Delete the archive?"})
}

fn decide(recorder: &mut Recorder, agent: &mut Agent, answer: &str, id: &str) {
    recorder.run(&format!("approvals show {id}"));
    recorder.run(&format!("approvals {answer} {id}"));
    recorder.call(agent, "approval_status", json!({"id": id}));
}

fn ask_questions(recorder: &mut Recorder, agent: &mut Agent) {
    recorder.run("config set approvals.ttl.question 1m");
    let id = recorder.queue(
        agent,
        "approval_request",
        json!({"summary": "Still there?"}),
    );
    recorder.call(
        agent,
        "approval_status",
        json!({"id": id, "waitSeconds": 0}),
    );
    recorder.home.advance(2 * MINUTE);
    decide(recorder, agent, "approve", &id);
    recorder.run("config set approvals.ttl.question null");

    let id = recorder.queue(
        agent,
        "approval_request",
        json!({"summary": "Which colour?"}),
    );
    decide(recorder, agent, "approve --reply Green", &id);
    let id = recorder.queue(agent, "approval_request", denied_question());
    decide(recorder, agent, "deny --reason 'We still need it'", &id);
    recorder.call(agent, "approval_request", denied_question());
}

fn propose_changes(recorder: &mut Recorder, agent: &mut Agent) {
    let read = recorder.call(agent, "soul_read", json!({"file": "soul"}));
    let edit = json!({
        "file": "soul",
        "reason": "More curious",
        "edits": [{"old": "Calm.", "new": "Calm and curious."}],
        "baseHash": read["hash"],
    });
    let edit = recorder.queue(agent, "soul_propose_update", edit);
    let append = json!({"file": "soul", "reason": "A link", "append": "- See https://example.com"});
    let append = recorder.queue(agent, "soul_propose_update", append);
    decide(recorder, agent, "approve", &edit);
    // The file has changed, so the first approval only stores the merged proposal.
    recorder.run(&format!("soul approve {append}"));
    decide(recorder, agent, "approve", &append);
    recorder.record_file("workspace/SOUL.md");
    recorder.run("soul undo");
    recorder.record_file("workspace/SOUL.md");

    let rewrite = json!({"file": "identity", "reason": "New name", "newContent": "Name: Eft\n"});
    let rewrite = recorder.queue(agent, "soul_propose_update", rewrite);
    decide(recorder, agent, "deny", &rewrite);
}

fn change_files_by_hand(recorder: &mut Recorder) {
    for (content, answer) in [
        ("Name: Newt\nRole: gardener\n", "approve"),
        ("Name: Toad\n", "deny"),
    ] {
        recorder.home.write("workspace/IDENTITY.md", content);
        let id = recorder.await_request("file_drift");
        recorder.run(&format!("approvals show {id}"));
        recorder.run(&format!("approvals {answer} {id}"));
        recorder.record_file("workspace/IDENTITY.md");
    }
}
