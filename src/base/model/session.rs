//! An agent session, and the questions that its host puts to its user.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::Display;

use super::classifier::ClassifierAdvice;
use super::gate::{Halt, HostName};
use super::{Sha256Hash, Timestamp};

/// One run of an agent, as its host names it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SessionRecord {
    /// The host's name, a colon, and the host's own id for the session. An MCP client without
    /// hooks has only the id that its server made up.
    pub id: String,
    pub host: HostName,
    /// The folder in which the session started.
    pub folder: String,
    /// The project around that folder. It stays the same wherever the agent goes afterwards.
    pub project: Option<String>,
    pub started_at: Timestamp,
    pub last_seen_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// The branch that was checked out when the hook last looked.
    pub branch: Option<String>,
    /// When the turn that is under way began. A turn runs from a prompt to the agent's answer.
    pub working_since: Option<Timestamp>,
    /// When the last finished turn began and ended.
    pub last_turn: Option<Range<Timestamp>>,
    /// The host's process, if the hook could tell which it is.
    pub process: Option<HostProcess>,
    pub pane: Option<TmuxPane>,
    /// A halt of this session alone.
    pub halt: Option<Halt>,
    pub trusted_until: Option<Timestamp>,
}

impl SessionRecord {
    /// The id without the host's name.
    pub fn id_in_host(&self) -> &str {
        id_in_host(&self.id)
    }

    /// The host and the start of the id, such as `claude 7c1e04b2`.
    pub fn label(&self) -> String {
        format!("{} {}", self.host, short_session_id(&self.id))
    }

    /// The last part of the project's path, or of the folder's if it is in no project.
    pub fn place_name(&self) -> &str {
        folder_name(self.project.as_ref().unwrap_or(&self.folder))
    }

    pub fn is_trusted(&self, now: Timestamp) -> bool {
        self.trusted_until.is_some_and(|until| now < until)
    }
}

/// A session's id without the host's name.
pub fn id_in_host(session: &str) -> &str {
    session.split_once(':').map_or(session, |(_, id)| id)
}

/// The part of a session's id that people read and type.
pub fn short_session_id(session: &str) -> &str {
    super::short_id(id_in_host(session))
}

/// The last part of a path, by which lists name a project.
pub fn folder_name(path: &str) -> &str {
    let name = path.rsplit('/').find(|part| !part.is_empty());
    name.unwrap_or(path)
}

/// What a session is doing. The variants are in the order in which lists show them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SessionState {
    /// It cannot go on until the owner answers.
    Waiting,
    Working,
    /// Its turn is over, and it has no new prompt yet.
    Idle,
    Ended,
}

/// A process on this machine. An id alone would not do, because ids are used again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostProcess {
    pub id: i32,
    /// When it started, in clock ticks since the boot. Only Linux gives this and the next two.
    pub started: u64,
    pub boot: String,
    /// The pid namespace in which the id is valid.
    pub namespace: String,
}

/// The tmux pane in which a host runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TmuxPane {
    /// The path of the tmux server's socket.
    pub socket: String,
    /// Such as `%3`.
    pub id: String,
}

/// The start of something that an agent was asked, masked.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionPrompt {
    pub at: Timestamp,
    pub text: String,
    /// Whether it is known that a person typed it. Hosts also send a program's text as a prompt.
    pub is_typed: bool,
}

/// A call about which a host is asking its user.
///
/// The host reports such a call through several events, and only some of them have the call's id.
/// This record joins them.
#[derive(Clone, Debug, PartialEq)]
pub struct HostPrompt {
    pub session: String,
    pub digest: Sha256Hash,
    pub call_id: Option<String>,
    /// What the classifier said when the call first came through the gate.
    pub advice: Option<ClassifierAdvice>,
    /// The request that puts the same question in the inbox, if there is one.
    pub request_id: Option<String>,
    /// False if the call was left to the host, which may let it run without asking.
    pub is_certain: bool,
}

/// A prompt whose author only the host's own record can tell, and which that record did not hold
/// yet when the hook saw the prompt.
#[derive(Clone, Debug, PartialEq)]
pub struct UnconfirmedMessage {
    /// The position of the session note or the prompt that holds its text.
    pub position: i64,
    /// The host's id for the turn in which the prompt arrived.
    pub prompt_id: Option<String>,
    /// The hash of the text before masking.
    pub hash: Sha256Hash,
}

impl UnconfirmedMessage {
    pub fn hash_of(text: &str) -> Sha256Hash {
        Sha256Hash::of(text.trim())
    }

    pub fn has_text(&self, text: &str) -> bool {
        Self::hash_of(text) == self.hash
    }
}
