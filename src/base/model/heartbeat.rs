//! What the heartbeat runs, and what it remembers between beats.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::{EnumString, IntoStaticStr};

use super::{Sha256Hash, Timestamp};

/// A task as it stood when it fell due: all that is needed to run it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HeartbeatAction {
    pub task_id: Sha256Hash,
    /// Also covers what goes with the task: the file's notes and the agent command.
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum TaskWork {
    Tool(ToolLine),
    Agent {
        command: Vec<String>,
        prompt: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolLine {
    pub tool: String,
    pub input: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HeartbeatState {
    pub paused_by: Option<String>,
    /// The last beat on the interval.
    pub last_interval_beat: Option<Timestamp>,
    /// The last beat of any kind, including those for a timed task.
    pub last_any_beat: Option<Timestamp>,
    /// The owner wants a beat now.
    pub is_beat_requested: bool,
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
    /// The tool has not finished: it waits for the owner.
    Waiting,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskRecord {
    pub first_seen: Timestamp,
    /// When it last ran or was put to the owner.
    pub last_due_at: Option<Timestamp>,
    /// The lowest goes first.
    pub turn: i64,
    pub result: Option<RunResult>,
    pub result_at: Option<Timestamp>,
    pub note: Option<String>,
    /// In a row.
    pub failures: u32,
    /// The id of what it is running for, or waiting on.
    pub linked_id: Option<String>,
    /// The seal at which the owner let it run unasked.
    pub allowed_seal: Option<Sha256Hash>,
}

/// Something that the agent had to say after a task.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AgentReply {
    pub id: i64,
    pub at: Timestamp,
    pub task: String,
    pub text: String,
}
