//! What the heartbeat runs, and what it remembers between beats.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::{EnumString, IntoStaticStr};

use super::{Sha256Hash, Timestamp};

/// A snapshot of a task at the time it fell due, with everything needed to run it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HeartbeatAction {
    pub task_id: Sha256Hash,
    /// The hash of the task together with the file's notes and the agent command. The owner's
    /// "always allow" lasts only while this stays the same.
    pub seal: Sha256Hash,
    pub title: String,
    pub task_text: String,
    pub section: Recurrence,
    pub schedule: String,
    #[serde(flatten)]
    pub work: TaskWork,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Recurrence {
    Recurring,
    OneTime,
}

/// What a task does: call one of mudpuppy's tools, or start the agent with a prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum TaskWork {
    Tool(ToolLine),
    Agent {
        command: Vec<String>,
        prompt: String,
    },
}

/// A line of `HEARTBEAT.md` that names a tool and its input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolLine {
    pub tool: String,
    pub input: Map<String, Value>,
}

/// What the scheduler stores about itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HeartbeatState {
    pub paused_by: Option<String>,
    /// The last regular beat, from which the next one is timed.
    pub last_interval_beat: Option<Timestamp>,
    /// The last beat of any kind, including those for a timed task.
    pub last_any_beat: Option<Timestamp>,
    /// The owner has asked for a beat at once.
    pub is_beat_requested: bool,
    /// An upgrade has changed how the file is read, and its tasks have not been recorded since.
    pub has_new_reader: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RunResult {
    Running,
    Done,
    Failed,
    /// The process died during the run.
    Unknown,
    Denied,
    /// The task's tool queued a request, which the owner has not decided yet.
    Waiting,
}

/// What the scheduler stores about one task.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskRecord {
    pub first_seen: Timestamp,
    /// When the task last ran, or last asked for approval.
    pub last_attempt_at: Option<Timestamp>,
    /// The task's place in the queue. Of the tasks that are due, the lowest runs first.
    pub turn: i64,
    pub result: Option<RunResult>,
    pub result_at: Option<Timestamp>,
    pub note: Option<String>,
    /// The number of consecutive failures.
    pub failures: u32,
    /// The id of the request that the task is running for or waiting on.
    pub linked_id: Option<String>,
    /// The [`HeartbeatAction::seal`] that the owner allowed to run without asking.
    pub allowed_seal: Option<Sha256Hash>,
    /// The task came of an upgrade and not of an edit, so its first run always needs approval.
    pub asks_first: bool,
}

/// What the agent reported after a task.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AgentReply {
    pub id: i64,
    pub at: Timestamp,
    pub task: String,
    pub text: String,
}
