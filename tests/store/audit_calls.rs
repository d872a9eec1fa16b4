//! Makes calls as Claude Code does, for the tests that read them back from the audit log.

use std::fs;

use serde_json::{Value, json};

use crate::support::Home;

impl Home {
    /// The event before a command of a session that works in `project`, a repository beside the home.
    pub fn project_call(&self, project: &str, session: &str, command: &str) -> Value {
        let folder = self.outside(project);
        if !folder.exists() {
            fs::create_dir_all(folder.join(".git")).unwrap();
        }
        let mut payload = self.shell_payload("claude", command);
        payload["cwd"] = json!(folder);
        payload["session_id"] = json!(session);
        payload["tool_use_id"] = json!(format!("call-{}", self.audit().len()));
        payload
    }

    /// Reports that the call has ended after 8.2 seconds.
    pub fn report_exit(&self, call: &Value, exit_code: i32) {
        let mut payload = call.clone();
        payload["duration_ms"] = json!(8200);
        if exit_code == 0 {
            payload["hook_event_name"] = json!("PostToolUse");
        } else {
            payload["hook_event_name"] = json!("PostToolUseFailure");
            payload["error"] = json!(format!("Exit code {exit_code}"));
        }
        self.hook("claude", &payload).reply();
    }

    /// A call from its start to its end. The host's own user allows whatever the gate does not.
    pub fn run_project_call(&self, project: &str, session: &str, command: &str, exit_code: i32) {
        let call = self.project_call(project, session, command);
        self.hook("claude", &call).reply();
        self.report_exit(&call, exit_code);
    }
}
