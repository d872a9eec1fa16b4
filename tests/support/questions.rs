//! Plays Claude Code on a terminal, as it asks its user a question or shows them a plan.

use serde_json::{Value, json};

use super::Home;
use super::hook::Hook;

pub fn database_question() -> Value {
    json!({
        "question": "Which database?",
        "header": "Storage",
        "options": [
            {"label": "SQLite", "description": "One file", "preview": "open(\"shop.db\")"},
            {"label": "Postgres", "description": "Needs a server"},
        ],
    })
}

/// It takes several options, and one of its labels has a line break.
pub fn checks_question() -> Value {
    json!({
        "question": "Which checks?",
        "multiSelect": true,
        "options": [{"label": "Lint"}, {"label": "Unit\ntests"}, {"label": "Audit"}],
    })
}

impl Home {
    /// Starts the hook for a call about which the agent's terminal is asking too.
    pub fn prompt_hook(&self, tool: &str, input: Value) -> Hook {
        let mut payload = self.tool_payload("claude", tool, input);
        payload["hook_event_name"] = json!("PermissionRequest");
        let mut command = self.command(&["hook", "--host", "claude"]);
        command.env("CLAUDE_CODE_SESSION_ATTENDED", "1");
        let payload = payload.to_string();
        Hook::start(command, "claude", "PermissionRequest", payload.as_bytes())
    }

    pub fn question_hook(&self, questions: &[Value]) -> Hook {
        self.prompt_hook("AskUserQuestion", json!({"questions": questions}))
    }

    pub fn plan_hook(&self, plan: &str) -> Hook {
        self.prompt_hook("ExitPlanMode", json!({"plan": plan}))
    }

    /// Reports that a call has run, which means that its prompt was answered.
    pub fn report_call_ended(&self, tool: &str, input: Value) {
        let mut payload = self.tool_payload("claude", tool, input);
        payload["hook_event_name"] = json!("PostToolUse");
        self.hook("claude", &payload).reply();
    }
}

impl Hook {
    /// Waits for the hook, and returns what the agent gets for each question.
    pub fn answers(self) -> Value {
        self.reply()["hookSpecificOutput"]["decision"]["updatedInput"]["answers"].take()
    }
}
