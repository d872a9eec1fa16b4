//! The heartbeat: reading the file, running tasks, the clock, and the panel.

pub mod agent;
mod daemon;
mod file;
mod tool_tasks;

use serde_json::{Value, json};

use crate::support::{Home, text};

pub const FILE: &str = "workspace/HEARTBEAT.md";

impl Home {
    /// With the heartbeat on, these `settings` over its defaults, and `file` reviewed already.
    pub fn beating(file: &str, mut settings: Value) -> Self {
        let home = Self::unmade();
        std::fs::create_dir_all(home.path("workspace")).unwrap();
        home.write(FILE, file);
        home.ok(&["init", "--presence", "off"]);
        settings["enabled"] = json!(true);
        home.set("heartbeat", settings);
        home.ok(&["status"]);
        home
    }

    pub fn unasked(file: &str) -> Self {
        Self::beating(file, json!({"requireApproval": false}))
    }

    /// Whether or not its tasks succeed.
    pub fn beat(&self) -> Value {
        serde_json::from_str(&self.run(&["heartbeat", "run", "--json"]).stdout).unwrap()
    }

    pub fn task(&self, index: usize) -> Value {
        self.json(&["heartbeat", "status"])["tasks"][index].clone()
    }

    pub fn card(&self) -> String {
        let cards = self.pending("heartbeat_action");
        assert_eq!(cards.len(), 1, "{cards:?}");
        text(&cards[0]["id"])
    }

    /// The audit lines of one tool.
    pub fn calls(&self, tool: &str) -> Vec<Value> {
        self.audit()
            .into_iter()
            .filter(|entry| entry["tool"] == tool)
            .collect()
    }
}
