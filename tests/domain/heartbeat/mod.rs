//! Tests of the heartbeat through the binary, and the helpers that they share.

pub mod agent;
mod cards;
mod daemon;
mod file;
mod tool_tasks;

use serde_json::{Value, json};

use crate::support::{Home, text};

pub const HEARTBEAT_FILE: &str = "workspace/HEARTBEAT.md";

impl Home {
    /// A home with the heartbeat turned on. `file` is its `HEARTBEAT.md`, and `settings` override
    /// the defaults of the `heartbeat` section.
    pub fn with_heartbeat(file: &str, mut settings: Value) -> Self {
        let home = Self::uninitialised();
        std::fs::create_dir_all(home.path("workspace")).unwrap();
        home.write(HEARTBEAT_FILE, file);
        home.ok(&["init", "--presence", "off"]);
        settings["enabled"] = json!(true);
        home.set("heartbeat", settings);
        home.ok(&["status"]);
        home
    }

    /// A home with the heartbeat turned on, whose tasks run without approval.
    pub fn with_preapproved_tasks(file: &str) -> Self {
        Self::with_heartbeat(file, json!({"requireApproval": false}))
    }

    /// Runs one beat and returns its report, whether or not its tasks succeed.
    pub fn beat(&self) -> Value {
        serde_json::from_str(&self.run(&["heartbeat", "run", "--json"]).stdout).unwrap()
    }

    /// Returns the status of one task, by its position in the file.
    pub fn task(&self, index: usize) -> Value {
        self.json(&["heartbeat", "status"])["tasks"][index].clone()
    }

    /// Returns the id of the only pending request for a task.
    fn pending_task_request(&self) -> String {
        let requests = self.pending("heartbeat_action");
        assert_eq!(requests.len(), 1, "{requests:?}");
        text(&requests[0]["id"])
    }

    /// Returns the audit entries whose `tool` field has this value.
    pub fn audit_entries_of(&self, tool: &str) -> Vec<Value> {
        self.audit()
            .into_iter()
            .filter(|entry| entry["tool"] == tool)
            .collect()
    }
}
