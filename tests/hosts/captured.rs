//! Replays payloads that the real hosts sent. `docs/testing.md` says how to capture them again.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::hook::Hook;
use crate::support::{Home, assert_has, text};

/// The user's home folder in the sandbox where the payloads were captured.
const CAPTURED_HOME: &str = "/home/ana/";

#[derive(Deserialize)]
struct CapturedRun {
    payload: Value,
    environment: BTreeMap<String, String>,
}

impl CapturedRun {
    fn event(&self) -> String {
        text(&self.payload["hook_event_name"])
    }

    /// Whether this run came before a call, and has this text in the tool's name or arguments.
    fn is_before_call(&self, words: &str) -> bool {
        let (tool, input) = (&self.payload["tool_name"], &self.payload["tool_input"]);
        ["PreToolUse", "BeforeTool"].contains(&self.event().as_str())
            && format!("{tool} {input}").contains(words)
    }
}

struct Replay {
    home: Home,
    host: &'static str,
    runs: Vec<CapturedRun>,
}

impl Replay {
    fn new(host: &'static str) -> Self {
        let home = Home::waiting_gate();
        home.ok(&["setup", host, "--yes"]);
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/hosts");
        let captured = std::fs::read_to_string(folder.join(format!("{host}.jsonl"))).unwrap();
        let moved = captured.replace(CAPTURED_HOME, &home.outside("").to_string_lossy());
        let runs = moved
            .lines()
            .map(|line| serde_json::from_str(line).unwrap());
        let runs = runs.collect();
        Self { home, host, runs }
    }

    fn send(&self, run: &CapturedRun) -> Hook {
        let mut command = self.home.command(&["hook", "--host", self.host]);
        command.envs(&run.environment);
        let payload = run.payload.to_string();
        Hook::start(command, self.host, &run.event(), payload.as_bytes())
    }

    fn call(&self, words: &str) -> Hook {
        let run = self.runs.iter().find(|run| run.is_before_call(words));
        self.send(run.unwrap_or_else(|| panic!("{} has no call with {words}", self.host)))
    }
}

fn replay_session(host: &'static str) {
    let replay = Replay::new(host);
    let home = &replay.home;
    // A call that should pass fails the test at once if it waits.
    home.set("gate.timeout", json!("5s"));

    assert_eq!(replay.runs[0].event(), "SessionStart");
    assert_has(replay.send(&replay.runs[0]).reply(), "SOUL.md");
    let calls = [
        "\"ls\"",
        "README.md",
        "apples 2",
        "apples 3",
        "soul_propose",
    ];
    for words in calls {
        assert!(replay.call(words).reading().runs(), "{words}");
    }

    home.set("gate.timeout", json!("5m"));
    let hook = replay.call("touch approved");
    home.ok(&["approvals", "approve", &home.call_card()]);
    assert!(hook.reading().runs());

    let hook = replay.call("touch denied");
    let card = home.call_card();
    assert_has(&home.request(&card)["summary"], "touch denied");
    home.ok(&["approvals", "deny", &card, "--reason", "closed today"]);
    assert_has(hook.reading().reason(), "closed today");

    for run in &replay.runs {
        if run.payload["tool_name"].is_null() {
            let reply = replay.send(run).reply().to_string();
            assert!(!reply.contains("could not"), "{}: {reply}", run.event());
        }
    }

    home.ok(&["halt", "--reason", "flooded"]);
    assert_has(replay.call("too late").reading().reason(), "flooded");
}

#[test]
fn claude() {
    replay_session("claude");
}

#[test]
fn codex() {
    replay_session("codex");
}

#[test]
fn gemini() {
    replay_session("gemini");
}

#[test]
fn opencode() {
    replay_session("opencode");
}

#[test]
fn pi() {
    replay_session("pi");
}
