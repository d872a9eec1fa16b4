//! Ways of using the program that, between them, reach each of its machine-readable answers.

pub mod admin;
mod commands;
mod config;
mod heartbeat;
mod hooks;
mod mcp;
mod memory;
pub mod requests;
pub mod rules;
mod telegram;

use std::fs;
use std::os::unix::fs::DirBuilderExt as _;
use std::path::Path;

use super::recorder::{Recorder, Running};

pub struct Scenario {
    name: &'static str,
    steps: fn(&mut Recorder),
}

pub const ADMIN: Scenario = Scenario::new("admin", admin::run);
pub const COMMANDS: Scenario = Scenario::new("commands", commands::run);
pub const CONFIG: Scenario = Scenario::new("config", config::run);
pub const HEARTBEAT: Scenario = Scenario::new("heartbeat", heartbeat::run);
pub const HOOKS: Scenario = Scenario::new("hooks", hooks::run);
pub const MCP: Scenario = Scenario::new("mcp", mcp::run);
pub const MEMORY: Scenario = Scenario::new("memory", memory::run);
pub const REQUESTS: Scenario = Scenario::new("requests", requests::run);
pub const RULES: Scenario = Scenario::new("rules", rules::run);
pub const TELEGRAM: Scenario = Scenario::new("telegram", telegram::run);
pub const ALL: [Scenario; 10] = [
    ADMIN, COMMANDS, CONFIG, HEARTBEAT, HOOKS, MCP, MEMORY, REQUESTS, RULES, TELEGRAM,
];

/// Written before `init`, so that no answer depends on the wording of the templates.
pub const WORKSPACE: [(&str, &str); 5] = [
    (
        "SOUL.md",
        "# Soul\n\nCalm.\n\n## Voice\n\n- Plain\n- Short\n",
    ),
    ("IDENTITY.md", "# Identity\n\nName: Newt\n"),
    ("AGENTS.md", "# Agents\n\nTests come first.\n"),
    ("USER.md", "# User\n\nLives in Lisbon.\n"),
    ("HEARTBEAT.md", heartbeat::TASKS),
];

impl Scenario {
    const fn new(name: &'static str, steps: fn(&mut Recorder)) -> Self {
        Self { name, steps }
    }

    pub fn transcript_path(&self) -> String {
        format!("contract/{}.jsonl", self.name)
    }

    pub fn run_on_new_home(&self, program: &Path) -> Recorder {
        let mut recorder = Recorder::new(program);
        set_up(&mut recorder);
        (self.steps)(&mut recorder);
        recorder.record_audit_log();
        recorder
    }
}

pub fn set_up(recorder: &mut Recorder) {
    fs::DirBuilder::new()
        .mode(0o700)
        .create(recorder.home.path("workspace"))
        .unwrap();
    for (name, content) in WORKSPACE {
        recorder.home.write(&format!("workspace/{name}"), content);
    }
    recorder.query("init --presence off");
    recorder.query("status");
}

/// Puts one of everything in a home. A tool call stays waiting while the returned hook runs.
pub fn fill_home(recorder: &mut Recorder) -> Running {
    set_up(recorder);
    admin::leave_history(recorder);
    // The bot would send a card for each waiting request, so it runs before there are any.
    telegram::run(recorder);
    heartbeat::run(recorder);
    memory::run(recorder);
    requests::run(recorder);
    rules::run(recorder);
    rules::start_waiting_call(recorder, "make deploy")
}
