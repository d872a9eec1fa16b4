//! `kill -9` at random moments. Whatever was acknowledged is there, nothing happened twice, and no file is half written.

use std::collections::HashMap;
use std::io::Write as _;
use std::os::unix::process::ExitStatusExt as _;
use std::process::Stdio;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::strategy::ValueTree as _;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use super::setting;
use crate::support::Home;

const BATCH: u64 = 20;

struct Killer {
    chance: TestRunner,
    /// How long each kind of act took when it was last left to finish.
    spans: HashMap<String, Duration>,
    kills: u64,
}

impl Killer {
    /// Whether the act was acknowledged.
    fn run(&mut self, home: &Home, kind: &str, arguments: &[&str], input: &str) -> bool {
        let started = Instant::now();
        let mut child = home
            .command(arguments)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        if input.is_empty() || !self.spans.contains_key(kind) {
            child.stdin.take();
        }
        if let Some(span) = self.spans.get(kind) {
            // This is the fault, and not a wait for anything.
            std::thread::sleep(
                span.mul_f64((0.2..1.1f64).new_tree(&mut self.chance).unwrap().current()),
            );
            child.kill().unwrap();
        }
        let output = child.wait_with_output().unwrap();
        if output.status.signal().is_some() {
            self.kills += 1;
        } else {
            assert!(
                output.status.success(),
                "{arguments:?}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
            self.spans.insert(kind.to_owned(), started.elapsed());
        }
        let reply = String::from_utf8_lossy(&output.stdout);
        if input.is_empty() {
            !reply.is_empty()
        } else {
            reply.contains("\"isError\":false")
        }
    }

    fn call(&mut self, home: &Home, tool: &str, arguments: Value) -> bool {
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doomed", "version": "1"}});
        let messages = [
            ("initialize", hello),
            ("tools/call", json!({"name": tool, "arguments": arguments})),
        ];
        let line = |(method, params)| {
            format!(
                "{}\n",
                json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
            )
        };
        self.run(home, tool, &["mcp"], &messages.map(line).concat())
    }

    /// Returns the request as it stands after the next command.
    fn approve(&mut self, home: &Home, kind: &str, id: &str) -> Value {
        let is_acknowledged = self.run(home, kind, &["approvals", "approve", id], "");
        let request = home.request(id);
        let is_done = request["status"] == "approved" && request["outcome"] == "done";
        assert!(
            is_done || (request["status"] == "pending" && !is_acknowledged),
            "{request}"
        );
        if !is_done {
            home.ok(&["approvals", "deny", id]);
        }
        request
    }
}

/// All of it or none, and all if it was acknowledged.
#[track_caller]
fn assert_whole(found: u64, all: u64, is_acknowledged: bool) {
    assert!(
        found == all || (found == 0 && !is_acknowledged),
        "{found} of {all}; acknowledged: {is_acknowledged}"
    );
}

fn proposing(killer: &mut Killer, home: &Home, mark: &str) {
    let is_acknowledged = killer.call(
        home,
        "soul_propose_update",
        json!({"file": "user", "reason": mark, "append": mark}),
    );
    let found = home.count(&format!("requests WHERE summary = '{mark}'"));
    assert_whole(found, 1, is_acknowledged);
}

fn deciding_and_writing(killer: &mut Killer, home: &Home, mark: &str) {
    let before = home.soul();
    let id = home.agent().queue(
        "soul_propose_update",
        json!({"file": "soul", "reason": mark, "append": mark}),
    );
    let is_done = killer.approve(home, "write", &id)["outcome"] == "done";
    assert_eq!(
        home.soul(),
        if is_done {
            format!("{before}{mark}\n")
        } else {
            before
        }
    );
    assert_eq!(
        home.count(&format!("changes WHERE reason = '{mark}'")),
        u64::from(is_done)
    );
}

fn running_an_approved_tool(killer: &mut Killer, home: &Home, mark: &str) {
    let id = home
        .agent()
        .queue("memory_journal", json!({"summary": mark}));
    let is_done = killer.approve(home, "tool", &id)["outcome"] == "done";
    assert_eq!(
        home.count(&format!(
            "memories WHERE content = '{mark}' AND kind = 'journal'"
        )),
        u64::from(is_done)
    );
}

fn changing_a_setting(killer: &mut Killer, home: &Home, _: &str) {
    let tokens = || {
        serde_json::from_str::<Value>(&home.read("config.json")).unwrap()["memory"]["digestTokens"]
            .as_u64()
            .unwrap()
    };
    let before = tokens();
    let id = home.agent().queue(
        "config_set",
        json!({"path": "memory.digestTokens", "value": before + 1}),
    );
    let is_done = killer.approve(home, "setting", &id)["outcome"] == "done";
    assert_eq!(tokens(), before + u64::from(is_done));
    // A denial would be repeated for ten minutes.
    home.advance(11 * crate::support::MINUTE);
}

fn appending(killer: &mut Killer, home: &Home, mark: &str) {
    let is_acknowledged = killer.call(home, "memory_add", json!({"content": mark}));
    assert_whole(
        home.count(&format!(
            "memories WHERE content = '{mark}' AND kind = 'fact'"
        )),
        1,
        is_acknowledged,
    );
}

fn importing(killer: &mut Killer, home: &Home, mark: &str) {
    let lines: String = (0..BATCH)
        .map(|number| format!("{}\n", json!({"content": format!("{mark} part {number}")})))
        .collect();
    home.put_outside("facts.jsonl", &lines);
    let is_acknowledged = killer.run(home, "import", &["memory", "import", "facts.jsonl"], "");
    assert_whole(
        home.count(&format!("memories WHERE content LIKE '{mark} part %'")),
        BATCH,
        is_acknowledged,
    );
}

fn importing_an_old_home(killer: &mut Killer, _: &Home, _: &str) {
    let (old, _running) = Home::of_typescript();
    killer.run(&old, "legacy", &["status"], "");
    old.assert_sound();
    assert_eq!(
        ["memories", "requests", "telegram_messages"].map(|table| old.count(table)),
        [3, 6, 2]
    );
    assert_eq!(
        old.read("data/audit.log").matches("legacy_import").count(),
        1
    );
}

fn rotating(killer: &mut Killer, home: &Home, _: &str) {
    home.ok(&["audit", "verify"]);
    killer.run(home, "rotate", &["audit", "rotate"], "");
}

#[test]
fn nothing_acknowledged_is_lost_repeated_or_half_written() {
    let home = Home::new();
    home.set("security.approvalRequired", json!(["memory_journal"]));
    home.set("memory.digestTokens", json!(1000));
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(setting("TEST_SEED", 7)),
        ..ProptestConfig::default()
    };
    let mut killer = Killer {
        chance: TestRunner::new(config),
        spans: HashMap::new(),
        kills: 0,
    };
    let acts = [
        proposing,
        deciding_and_writing,
        running_an_approved_tool,
        changing_a_setting,
        appending,
        importing,
        importing_an_old_home,
        rotating,
    ];
    for (number, act) in acts.iter().cycle().enumerate() {
        act(&mut killer, &home, &format!("Shelf {number} is full"));
        home.assert_sound();
        assert_eq!(home.pending("file_drift"), [] as [Value; 0]);
        if killer.kills >= setting("KILLS", 40) {
            break;
        }
    }
    let numbers = home.ok(&["audit", "search", "--all", "--json", "-n", "1000000"]);
    let numbers = numbers.lines().map(|line| {
        serde_json::from_str::<Value>(line).unwrap()["seq"]
            .as_u64()
            .unwrap()
    });
    assert!(
        numbers.zip(1..).all(|(seq, expected)| seq == expected),
        "each audit line is in the files once"
    );
    let mut logged = 0;
    for log in std::fs::read_dir(home.path("workspace/memory")).unwrap() {
        let log = std::fs::read_to_string(log.unwrap().path()).unwrap();
        let entries: Vec<_> = log
            .lines()
            .skip(2)
            .map(|line| line.split_once("** ").unwrap().1)
            .collect();
        assert_eq!(
            entries
                .iter()
                .collect::<std::collections::HashSet<_>>()
                .len(),
            entries.len(),
            "a line is there twice"
        );
        let memories = entries
            .iter()
            .filter(|entry| !entry.contains("soul-approval"));
        logged += memories.count() as u64;
    }
    assert_eq!(logged, home.count("memories WHERE kind != 'excerpt'"));
}
