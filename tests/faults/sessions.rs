//! Twenty agent sessions at once, each with its hooks and its MCP server, beside a console that runs
//! the background task. Every call has to be on record exactly once.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::number_from_env;
use crate::support::hook::Reading;
use crate::support::{Agent, Home, eventually, text};

const SESSIONS: u64 = 20;
/// About what a model takes between two calls.
const MEAN_PAUSE: Duration = Duration::from_secs(4);
/// How many calls each session makes, however short the run is.
const MIN_CALLS: u64 = 3;

/// A call as the host saw it, or as a record has it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct CallAccount {
    session: String,
    command: String,
    verdict: String,
}

struct SimulatedSession<'a> {
    home: &'a Home,
    host: &'static str,
    number: u64,
    agent: Agent,
    calls: Vec<CallAccount>,
    memories: u64,
}

impl<'a> SimulatedSession<'a> {
    fn start(home: &'a Home, number: u64) -> Self {
        let session = Self {
            home,
            host: ["claude", "codex"][number as usize % 2],
            number,
            agent: home.agent_in("shop"),
            calls: Vec::new(),
            memories: 0,
        };
        session.send(json!({"hook_event_name": "SessionStart"}));
        session.send(json!({"hook_event_name": "UserPromptSubmit", "prompt": "Stock the shelves"}));
        session
    }

    fn work_until(mut self, end: Instant) -> Self {
        let mut step = 0;
        while step < MIN_CALLS || Instant::now() < end {
            self.take_step(step);
            step += 1;
            // This sleep is the agent's thinking, from half of the mean to one and a half times it.
            let tenths = 5 + (self.number * 3 + step * 7) % 11;
            let pause = MEAN_PAUSE * tenths as u32 / 10;
            std::thread::sleep(pause.min(end.saturating_duration_since(Instant::now())));
        }
        self.send(json!({"hook_event_name": "SessionEnd"}));
        self
    }

    fn take_step(&mut self, step: u64) {
        let name = format!("shelf-{}-{step}-full", self.number);
        match (self.number / 2 + step) % 10 {
            0 => self.call(&format!("git push origin {name}"), None, false),
            1 => self.call(&format!("make {name}"), Some("approve"), true),
            2 => self.call(&format!("make {name}"), Some("deny"), false),
            kind => {
                self.call(&format!("echo {name}"), None, true);
                if kind == 3 {
                    self.agent.call("memory_add", json!({"content": name}));
                    self.memories += 1;
                }
            }
        }
    }

    /// Puts a command through the gate, has the owner answer if `verb` is given, and reports its end.
    fn call(&mut self, command: &str, verb: Option<&str>, should_run: bool) {
        let mut payload = self.home.shell_payload(self.host, command);
        payload["session_id"] = json!(self.id());
        payload["tool_use_id"] = json!(command);
        let hook = self.home.hook(self.host, &payload);
        if let Some(verb) = verb {
            self.home.ok(&["approvals", verb, &self.card_of(command)]);
        }
        match hook.reading() {
            Reading::Blocked(reason) => {
                let is_meant = reason.contains("the owner denied") || reason.contains("not yet");
                assert!(is_meant && !should_run, "{command}: {reason}");
            }
            reading => assert!(reading.runs() && should_run, "{command}: {reading:?}"),
        }
        if should_run {
            payload["hook_event_name"] = json!("PostToolUse");
            self.send(payload);
        }
        self.calls.push(CallAccount {
            session: format!("{}:{}", self.host, self.id()),
            command: command.to_owned(),
            verdict: if should_run { "allow" } else { "deny" }.to_owned(),
        });
    }

    /// Reads the database, because twenty sessions that poll `approvals list` would be most of the load.
    fn card_of(&self, command: &str) -> String {
        let database = rusqlite::Connection::open(self.home.path("data/mudpuppy.db")).unwrap();
        let sql = "SELECT id FROM requests WHERE status = 'pending' AND instr(summary, ?)";
        let find = || database.query_row(sql, [command], |row| row.get(0)).ok();
        eventually(|| format!("the card of {command}"), find)
    }

    /// Sends an event that needs no verdict. It has to be taken without a complaint.
    fn send(&self, mut payload: Value) {
        payload["session_id"] = json!(self.id());
        payload["cwd"] = json!(self.home.outside("shop"));
        let hook = self.home.hook(self.host, &payload);
        let output = hook.child.wait_with_output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{payload}");
        assert!(output.status.success());
    }

    fn id(&self) -> String {
        format!("agent-{:02}", self.number)
    }
}

#[test]
fn twenty_sessions_at_once_have_every_call_accounted_for() {
    let home = &Home::waiting_gate();
    home.add_rule(&["deny", "--command", "git push", "--reason", "not yet"]);
    let console = home.console(120, 40);
    let started: Vec<_> = (0..SESSIONS)
        .map(|number| SimulatedSession::start(home, number))
        .collect();
    let end = Instant::now() + Duration::from_secs(number_from_env("SESSIONS_SECONDS", 0));

    let sessions: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = started
            .into_iter()
            .map(|session| scope.spawn(move || session.work_until(end)))
            .collect();
        while threads.iter().any(|thread| !thread.is_finished()) {
            let screen = console.glance(Duration::from_millis(100));
            assert!(
                !screen.contains("locked") && !screen.contains("cannot"),
                "{screen}"
            );
        }
        threads.into_iter().map(|it| it.join().unwrap()).collect()
    });

    let memories: u64 = sessions.iter().map(|session| session.memories).sum();
    let mut made: Vec<_> = sessions.into_iter().flat_map(|it| it.calls).collect();
    made.sort();
    assert_eq!(timeline_calls(home), made);
    assert_eq!(audited(home, "tool_call"), made);
    let total = made.len();
    made.retain(|call| call.verdict == "allow");
    assert_eq!(audited(home, "tool_result"), made);
    assert_eq!(
        home.count("calls WHERE tool = 'Bash' AND outcome IS NOT NULL"),
        made.len() as u64
    );
    assert_eq!(home.count("memories WHERE kind = 'fact'"), memories);
    assert_eq!(home.count("requests WHERE status = 'pending'"), 0);
    assert_eq!(home.count("failing_jobs"), 0);
    home.assert_consistent();
    let log = std::fs::read_to_string(home.path("data/mudpuppy.log")).unwrap_or_default();
    assert!(!log.contains("locked") && !log.contains("ERROR"), "{log}");
    println!(
        "{total} calls of {SESSIONS} sessions are accounted for; {} ran",
        made.len()
    );
}

fn timeline_calls(home: &Home) -> Vec<CallAccount> {
    let database = rusqlite::Connection::open(home.path("data/mudpuppy.db")).unwrap();
    let sql = "SELECT id, summary, decision FROM calls
               JOIN agent_sessions ON agent_sessions.number = calls.session
               WHERE tool = 'Bash' ORDER BY 1, 2";
    let mut statement = database.prepare(sql).unwrap();
    let rows = statement.query_map([], |row| {
        Ok(CallAccount {
            session: row.get(0)?,
            command: row.get(1)?,
            verdict: row.get(2)?,
        })
    });
    rows.unwrap().map(Result::unwrap).collect()
}

/// The calls that have an audit line of this kind, in any file. A result implies that it was allowed.
fn audited(home: &Home, kind: &str) -> Vec<CallAccount> {
    let lines = home.ok(&["audit", "search", "--all", "--json", "-n", "1000000"]);
    let entries = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let as_account = |entry: Value| CallAccount {
        session: text(&entry["session"]),
        command: text(&entry["input"]["call"]),
        verdict: entry["output"]["decision"]
            .as_str()
            .unwrap_or("allow")
            .to_owned(),
    };
    let mut calls: Vec<_> = entries
        .filter(|it| it["tool"] == kind)
        .map(as_account)
        .collect();
    calls.sort();
    calls
}
