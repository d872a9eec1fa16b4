//! Each host's reply for each decision and each event.

use serde_json::{Value, json};

use crate::release::recorder::Recorder;

const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "cursor"];

pub fn run(recorder: &mut Recorder) {
    recorder.run("policy add deny --command 'git push' --reason 'history is shared'");
    recorder.run("memory add 'The owner likes rooibos'");
    for host in HOSTS {
        decide_shell_calls(recorder, host);
        send_other_events(recorder, host);
    }
    send_host_specific_events(recorder);
    send_file_and_web_calls(recorder);

    recorder.run("halt --reason 'a drill'");
    for host in HOSTS {
        recorder.hook(host, "halted", &shell_call(host, &recorder.project(), "ls"));
    }
    recorder.run("resume");

    recorder.home.write("config.json", "{ broken");
    for host in HOSTS {
        recorder.hook(
            host,
            "broken config",
            &shell_call(host, &recorder.project(), "ls"),
        );
    }
}

pub fn shell_call(host: &str, cwd: &str, command: &str) -> Value {
    let (event_name, tool) = match host {
        "gemini" => ("BeforeTool", "run_shell_command"),
        "cursor" => ("preToolUse", "Shell"),
        _ => ("PreToolUse", "Bash"),
    };
    let mut payload = event(host, cwd, event_name);
    payload["tool_name"] = json!(tool);
    payload["tool_input"] = json!({"command": command});
    payload
}

pub fn tool_call(cwd: &str, tool: &str, input: Value) -> Value {
    let mut payload = event("claude", cwd, "PreToolUse");
    payload["tool_name"] = json!(tool);
    payload["tool_input"] = input;
    payload
}

pub fn event(host: &str, cwd: &str, name: &str) -> Value {
    let mut payload = match host {
        "cursor" => json!({"conversation_id": "s1", "cursor_version": "3.18.9"}),
        "codex" => json!({"session_id": "s1", "turn_id": "4"}),
        _ => json!({"session_id": "s1"}),
    };
    payload["hook_event_name"] = json!(name);
    payload["cwd"] = json!(cwd);
    payload
}

fn decide_shell_calls(recorder: &mut Recorder, host: &str) {
    let project = recorder.project();
    recorder.hook(host, "allow", &shell_call(host, &project, "ls"));
    let denial = recorder.hook(host, "deny", &shell_call(host, &project, "git push"));
    recorder.record(
        &format!("{host} is told the rule's reason"),
        json!(denial.contains("history is shared")),
    );

    // Only one host can be told to ask its user. With the others, the call waits for the owner.
    let undecided = shell_call(host, &project, "make deploy");
    if host == "claude" {
        recorder.hook(host, "ask", &undecided);
        return;
    }
    for answer in ["deny", "approve"] {
        let hook = recorder.start_hook(host, &undecided.to_string());
        let id = recorder.await_request("tool_call");
        recorder.query(&format!("approvals {answer} {id}"));
        recorder.finish_hook(&format!("{host} ask, then {answer}"), hook);
    }
}

fn send_other_events(recorder: &mut Recorder, host: &str) {
    let project = recorder.project();
    let [start, prompt, turn_end] = match host {
        "gemini" => ["SessionStart", "BeforeAgent", "AfterAgent"],
        "cursor" => ["sessionStart", "beforeSubmitPrompt", "afterAgentResponse"],
        _ => ["SessionStart", "UserPromptSubmit", "Stop"],
    };
    let context = recorder.hook(host, start, &event(host, &project, start));
    let handed_over = ["Calm.", "Name: Newt", "likes rooibos"].map(|part| context.contains(part));
    recorder.record(
        &format!("{host} gets soul, identity and digest"),
        json!(handed_over),
    );
    for name in [prompt, turn_end, "NoSuchEvent"] {
        recorder.hook(host, name, &event(host, &project, name));
    }
    let hook = recorder.start_hook(host, "not JSON");
    recorder.finish_hook(&format!("{host} unreadable payload"), hook);
}

fn send_host_specific_events(recorder: &mut Recorder) {
    let project = recorder.project();
    for command in ["ls", "git push", "make release"] {
        for host in ["claude", "codex"] {
            let mut payload = shell_call(host, &project, command);
            payload["hook_event_name"] = json!("PermissionRequest");
            recorder.hook(host, &format!("PermissionRequest {command}"), &payload);
        }
    }
    for command in ["ls", "git push"] {
        let mut payload = event("cursor", &project, "beforeShellExecution");
        payload["command"] = json!(command);
        recorder.hook(
            "cursor",
            &format!("beforeShellExecution {command}"),
            &payload,
        );
        // Cursor also runs the hooks in Claude Code's settings.
        let payload = shell_call("cursor", &project, command);
        recorder.hook("claude", &format!("run by Cursor: {command}"), &payload);
    }
}

fn send_file_and_web_calls(recorder: &mut Recorder) {
    let soul = recorder.home.path("workspace/SOUL.md");
    for (tool, input) in [
        ("Read", json!({"file_path": "README.md"})),
        ("Read", json!({"file_path": ".env"})),
        (
            "Write",
            json!({"file_path": "notes.txt", "content": "Hello"}),
        ),
        ("Write", json!({"file_path": soul, "content": "Hello"})),
        ("WebFetch", json!({"url": "https://example.com/"})),
        ("TodoWrite", json!({})),
        ("mcp__mudpuppy__memory_stats", json!({})),
    ] {
        recorder.hook("claude", tool, &tool_call(&recorder.project(), tool, input));
    }
}
