//! Rules of each kind, the owner's answers to tool calls, and the classifier.

use serde_json::json;

use super::hooks::{event, shell_call, tool_call};
use crate::release::recorder::{Recorder, Running};
use crate::support::{http, text};

pub fn run(recorder: &mut Recorder) {
    for rule in [
        "allow --command 'cargo test'",
        "allow --command 'npm run lint' --exact --project shop",
        "allow --tool write --path 'src/**'",
        "allow --domain docs.example.com --for 2h",
        "allow --command 'just build' --session claude:s1",
        "ask --command 'git log'",
        "deny --command 'git push --force' --reason 'history is shared'",
    ] {
        recorder.run(&format!("policy add {rule}"));
    }
    let mistake = recorder.run("policy add deny --tool WebSearch");
    recorder.run(&format!("policy remove {}", text(&mistake["id"])));
    for command in ["ls", "cargo test && git push --force", "make deploy"] {
        recorder.run(&format!("policy check --cwd shop -- '{command}'"));
    }
    answer_calls(recorder);
    ask_classifier(recorder);
    call_hooks(recorder, &recorder.project());
    recorder.run("policy list");
    recorder.run("policy replay");
    recorder.run("policy replay allow --command make");
    recorder.run("policy agreement");
    edit_rules_by_hand(recorder);
}

/// Makes a call for each rule, and some that a rule only just misses.
pub fn call_hooks(recorder: &mut Recorder, project: &str) {
    for command in [
        "cargo test --all",
        "npm run lint",
        "npm run lint --fix",
        "just build",
        "git log",
        "git push -f",
        "cargo build",
        "cargo doc",
        "go vet",
    ] {
        recorder.hook("claude", command, &shell_call("claude", project, command));
    }
    let other_project = format!("{project}-other");
    let payload = shell_call("claude", &other_project, "npm run lint");
    recorder.hook("claude", "in another project", &payload);
    let mut payload = shell_call("claude", project, "just build");
    payload["session_id"] = json!("s2");
    recorder.hook("claude", "in another session", &payload);
    for (tool, input) in [
        (
            "Write",
            json!({"file_path": "src/lib.rs", "content": "// Empty"}),
        ),
        ("WebFetch", json!({"url": "https://docs.example.com/start"})),
    ] {
        recorder.hook("claude", tool, &tool_call(project, tool, input));
    }
}

/// Codex cannot be told to ask its user, so its call waits for the owner.
pub fn start_waiting_call(recorder: &mut Recorder, command: &str) -> Running {
    let payload = shell_call("codex", &recorder.project(), command);
    let hook = recorder.start_hook("codex", &payload.to_string());
    recorder.await_request("tool_call");
    hook
}

fn answer_calls(recorder: &mut Recorder) {
    let project = recorder.project();
    let shell = |command| shell_call("claude", &project, command);
    let edit = json!({"file_path": "README.md", "old_string": "Shop", "new_string": "Store"});
    recorder.run("config set gate.unattended wait");
    for (payload, answer) in [
        (shell("cargo build"), "approve --always"),
        (shell("cargo doc"), "approve --session"),
        (shell("make clean"), "deny --reason 'not now'"),
        (tool_call(&project, "Edit", edit), "approve"),
        (
            tool_call(&project, "Read", json!({"file_path": ".env"})),
            "deny",
        ),
        (
            tool_call(&project, "WebFetch", json!({"url": "https://example.org/"})),
            "approve",
        ),
        (
            tool_call(&project, "mcp__mail__send", json!({"to": "ada"})),
            "deny",
        ),
    ] {
        let hook = recorder.start_hook("claude", &payload.to_string());
        let id = recorder.await_request("tool_call");
        recorder.run(&format!("approvals show {id}"));
        recorder.run(&format!("approvals {answer} {id}"));
        recorder.finish_hook(answer, hook);
    }
    recorder.run("config set gate.unattended null");
}

fn ask_classifier(recorder: &mut Recorder) {
    let address = http::serve(|_| {
        let verdict = json!({"decision": "allow", "reason": "It was asked for."});
        let reply = json!({
            "model": "judge-2026",
            "content": [{"type": "text", "text": verdict.to_string()}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 100, "output_tokens": 20},
        });
        (200, reply.to_string())
    });
    let secrets = std::fs::read_to_string(recorder.home.path("secrets.env")).unwrap_or_default();
    recorder.home.write(
        "secrets.env",
        secrets + "CLASSIFIER_API_KEY=not-a-real-key\n",
    );
    let settings = json!({"enabled": true, "baseUrl": format!("{address}/v1"), "model": "judge"});
    recorder.query(&format!("config set classifier '{settings}'"));

    let project = recorder.project();
    let call = shell_call("claude", &project, "make check");
    recorder.hook("claude", "before any prompt", &call);
    let mut prompt = event("claude", &project, "UserPromptSubmit");
    prompt["prompt"] = json!("Make the checks pass");
    prompt["source"] = json!("user");
    recorder.hook("claude", "prompt", &prompt);
    recorder.hook("claude", "allowed by the classifier", &call);

    recorder.run("config set classifier.shadow true");
    recorder.run("config set gate.unattended wait");
    let hook = recorder.start_hook(
        "claude",
        &shell_call("claude", &project, "make all").to_string(),
    );
    let id = recorder.await_request("tool_call");
    recorder.run(&format!("approvals approve {id}"));
    recorder.finish_hook("with the classifier's advice", hook);
    recorder.run("config set gate.unattended null");
    recorder.query("config set classifier null");
}

fn edit_rules_by_hand(recorder: &mut Recorder) {
    // A stricter rule is only logged. A looser one raises a request, which is left waiting.
    for (decision, command) in [("deny", "shutdown"), ("allow", "go vet")] {
        let rule = format!("\n[[rule]]\ndecision = \"{decision}\"\ncommand = \"{command}\"\n");
        recorder
            .home
            .write("rules.toml", recorder.home.read("rules.toml") + &rule);
        recorder.run("approvals list --type file_drift");
    }
}
