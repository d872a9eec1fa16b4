//! `kill -9` at random moments. Whatever was acknowledged must survive, nothing may happen twice,
//! and no file may be half written.

use std::collections::HashMap;
use std::io::Write as _;
use std::os::unix::process::ExitStatusExt as _;
use std::process::Stdio;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::strategy::ValueTree as _;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use super::number_from_env;
use crate::support::{Home, PROGRAM};

const IMPORT_SIZE: u64 = 20;

struct Killer {
    random: TestRunner,
    /// How long each kind of operation took when it last ran to its end.
    durations: HashMap<String, Duration>,
    kills: u64,
}

impl Killer {
    fn new() -> Self {
        let config = ProptestConfig {
            rng_seed: RngSeed::Fixed(number_from_env("TEST_SEED", 7)),
            ..ProptestConfig::default()
        };
        Self {
            random: TestRunner::new(config),
            durations: HashMap::new(),
            kills: 0,
        }
    }

    /// Whether a test of a single operation has had its share of the kills.
    fn has_killed_enough(&self) -> bool {
        self.kills >= number_from_env("KILLS", 40) / 2
    }

    /// Runs a command, kills it at a random point, and says whether it had acknowledged its work.
    /// The first run of each `kind` is not killed, because it measures how long such a run takes.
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
        if input.is_empty() || !self.durations.contains_key(kind) {
            child.stdin.take();
        }
        if let Some(duration) = self.durations.get(kind) {
            // This sleep picks the moment of the kill. It does not wait for a condition.
            std::thread::sleep(
                duration.mul_f64((0.2..1.1f64).new_tree(&mut self.random).unwrap().current()),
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
            self.durations.insert(kind.to_owned(), started.elapsed());
        }
        let reply = String::from_utf8_lossy(&output.stdout);
        if input.is_empty() {
            !reply.is_empty()
        } else {
            reply.contains("\"isError\":false")
        }
    }

    fn call(&mut self, home: &Home, tool: &str, arguments: Value) -> bool {
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "doomed", "version": "1"},
        });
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

    /// Approves a request in a process that is killed, and returns the request after recovery.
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

/// Asserts that a write is complete or absent, and complete if it was acknowledged.
#[track_caller]
fn assert_atomic(found: u64, all: u64, is_acknowledged: bool) {
    assert!(
        found == all || (found == 0 && !is_acknowledged),
        "{found} of {all}; acknowledged: {is_acknowledged}"
    );
}

fn proposing(killer: &mut Killer, home: &Home, marker: &str) {
    let is_acknowledged = killer.call(
        home,
        "soul_propose_update",
        json!({"file": "user", "reason": marker, "append": marker}),
    );
    let found = home.count(&format!("requests WHERE summary = '{marker}'"));
    assert_atomic(found, 1, is_acknowledged);
}

fn deciding_and_writing(killer: &mut Killer, home: &Home, marker: &str) {
    let before = home.soul();
    let id = home.agent().queue(
        "soul_propose_update",
        json!({"file": "soul", "reason": marker, "append": marker}),
    );
    let is_done = killer.approve(home, "write", &id)["outcome"] == "done";
    assert_eq!(
        home.soul(),
        if is_done {
            format!("{before}{marker}\n")
        } else {
            before
        }
    );
    assert_eq!(
        home.count(&format!("changes WHERE reason = '{marker}'")),
        u64::from(is_done)
    );
}

fn running_an_approved_tool(killer: &mut Killer, home: &Home, marker: &str) {
    let id = home
        .agent()
        .queue("memory_journal", json!({"summary": marker}));
    let is_done = killer.approve(home, "tool", &id)["outcome"] == "done";
    assert_eq!(
        home.count(&format!(
            "memories WHERE content = '{marker}' AND kind = 'journal'"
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
    // For ten minutes after a denial, the same request would be denied without asking.
    home.advance(11 * crate::support::MINUTE);
}

fn appending(killer: &mut Killer, home: &Home, marker: &str) {
    let is_acknowledged = killer.call(home, "memory_add", json!({"content": marker}));
    assert_atomic(
        home.count(&format!(
            "memories WHERE content = '{marker}' AND kind = 'fact'"
        )),
        1,
        is_acknowledged,
    );
}

fn importing(killer: &mut Killer, home: &Home, marker: &str) {
    let lines: String = (0..IMPORT_SIZE)
        .map(|number| {
            format!(
                "{}\n",
                json!({"content": format!("{marker} part {number}")})
            )
        })
        .collect();
    home.put_outside("facts.jsonl", &lines);
    let is_acknowledged = killer.run(home, "import", &["memory", "import", "facts.jsonl"], "");
    assert_atomic(
        home.count(&format!("memories WHERE content LIKE '{marker} part %'")),
        IMPORT_SIZE,
        is_acknowledged,
    );
}

fn importing_an_old_home(killer: &mut Killer, _: &Home, _: &str) {
    let (old, _running) = Home::from_typescript_version();
    killer.run(&old, "legacy", &["status"], "");
    old.assert_consistent();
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
    let mut killer = Killer::new();
    let operations = [
        proposing,
        deciding_and_writing,
        running_an_approved_tool,
        changing_a_setting,
        appending,
        importing,
        importing_an_old_home,
        rotating,
    ];
    for (number, operation) in operations.iter().cycle().enumerate() {
        operation(&mut killer, &home, &format!("Shelf {number} is full"));
        home.assert_consistent();
        assert_eq!(home.pending("file_drift"), [] as [Value; 0]);
        if killer.kills >= number_from_env("KILLS", 40) {
            break;
        }
    }
    assert_each_audit_line_is_written_once(&home);
    assert_each_memory_is_logged_once(&home);
}

#[test]
fn a_killed_migration_leaves_the_released_database_or_the_migrated_one() {
    let shape = |home: &Home| {
        let tables = ["requests", "memories", "changes", "telegram_messages"];
        (
            home.count("sqlite_schema"),
            tables.map(|table| home.count(table)),
        )
    };
    let released = Home::released();
    let before = shape(&released);
    let requests = released.json(&["approvals", "list", "--all"]);
    let after = shape(&released);
    assert_ne!(before, after);

    let mut killer = Killer::new();
    while !killer.has_killed_enough() {
        let home = Home::released();
        // This command does little but open the home.
        killer.run(&home, "migrate", &["status", "--short"], "");
        assert!([before, after].contains(&shape(&home)));
        assert_eq!(home.json(&["approvals", "list", "--all"]), requests);
        assert_eq!(shape(&home), after);
        home.assert_consistent();
    }
}

/// Says which of the two homes of the restore test is in `folder`, and checks that it is whole.
fn marker_of_whole_home(home: &Home, folder: &str) -> String {
    let marker = std::fs::read_to_string(home.outside(folder).join("workspace/marker")).unwrap();
    home.ok(&["--home", folder, "audit", "verify"]);
    let restores = home.ok(&[
        "--home", folder, "audit", "search", "--tool", "restore", "--json",
    ]);
    assert_eq!(restores.lines().count(), usize::from(marker == "new"));
    let secrets = std::fs::read_to_string(home.outside(folder).join("secrets.env")).unwrap();
    assert_eq!(secrets, "KEY=kept-by-a-restore\n");
    marker
}

/// The home is called `old` and its backup `new`.
fn home_with_a_backup() -> Home {
    let home = Home::new();
    home.write("secrets.env", "KEY=kept-by-a-restore\n");
    home.write("workspace/marker", "new");
    home.ok(&["backup", "b.tar"]);
    home.write("workspace/marker", "old");
    home
}

/// Returns the marker of the home that is in place.
fn assert_no_home_is_lost(home: &Home) -> String {
    let in_place = marker_of_whole_home(home, ".mudpuppy");
    let entries = std::fs::read_dir(home.outside("")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    // A folder called `.mudpuppy-scratch-…` does not count, because it is deleted later.
    let beside = names.filter(|name| name.starts_with(".mudpuppy."));
    let beside: Vec<_> = beside
        .map(|name| marker_of_whole_home(home, &name))
        .collect();
    assert!(in_place == "old" || beside == ["old"], "{beside:?}");
    in_place
}

#[test]
fn a_killed_restore_leaves_the_old_home_or_the_new_one() {
    let mut killer = Killer::new();
    while !killer.has_killed_enough() {
        let home = home_with_a_backup();
        let is_acknowledged = killer.run(&home, "restore", &["restore", "b.tar"], "");
        assert!(assert_no_home_is_lost(&home) == "new" || !is_acknowledged);
    }
}

/// The swap takes microseconds, so a kill at a random moment would never hit it.
#[test]
#[ignore = "needs strace"]
fn a_restore_that_is_killed_at_each_rename_loses_no_home() {
    let mut kills = 0;
    // strace counts the calls of each name apart. Which of them are used depends on the processor.
    for call in ["?rename", "?renameat", "renameat2"] {
        for number in 1.. {
            let home = home_with_a_backup();
            let injection = format!("--inject={call}:signal=KILL:when={number}");
            let arguments = [&injection, "--output=trace", PROGRAM, "restore", "b.tar"];
            let traced = home
                .command_of("strace".as_ref(), &arguments)
                .output()
                .unwrap();
            let in_place = assert_no_home_is_lost(&home);
            if traced.status.signal().is_none() {
                assert_eq!(
                    in_place,
                    "new",
                    "{}",
                    String::from_utf8_lossy(&traced.stderr)
                );
                break;
            }
            kills += 1;
        }
    }
    assert!(kills >= 3, "only {kills} renames were seen");
}

fn assert_each_audit_line_is_written_once(home: &Home) {
    let log = home.ok(&["audit", "search", "--all", "--json", "-n", "1000000"]);
    let numbers = log.lines().map(|line| {
        serde_json::from_str::<Value>(line).unwrap()["seq"]
            .as_u64()
            .unwrap()
    });
    assert!(
        numbers.zip(1..).all(|(seq, expected)| seq == expected),
        "an audit line is missing or repeated"
    );
}

fn assert_each_memory_is_logged_once(home: &Home) {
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
