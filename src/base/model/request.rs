//! Something that waits for the owner. Every type shares one record and one lifecycle.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use super::gate::{CallAction, SettingsDrift, ToolCall};
use super::question::ChoiceQuestion;
use super::telegram::TelegramPair;
use super::{Actor, HeartbeatAction, SealedMemory, Sha256Hash, SoulFile, Source, Timestamp};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Display,
    EnumString,
    IntoStaticStr,
    VariantNames,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum RequestType {
    SoulUpdate,
    TelegramPair,
    HeartbeatAction,
    ConfigChange,
    FileDrift,
    Question,
    ToolRequest,
    ToolCall,
}

impl RequestType {
    /// A short name for a narrow column.
    pub fn label(self) -> &'static str {
        match self {
            Self::SoulUpdate => "soul",
            Self::TelegramPair => "pair",
            Self::HeartbeatAction => "beat",
            Self::ConfigChange => "config",
            Self::FileDrift => "drift",
            Self::Question => "ask",
            Self::ToolRequest => "tool",
            Self::ToolCall => "call",
        }
    }

    /// Whether an agent cannot go on until a request of this type is decided.
    fn always_blocks(self) -> bool {
        match self {
            Self::Question | Self::ToolRequest | Self::ToolCall => true,
            Self::SoulUpdate
            | Self::TelegramPair
            | Self::HeartbeatAction
            | Self::ConfigChange
            | Self::FileDrift => false,
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequestStatus {
    Pending,
    Approved,
    Denied,
    Expired,
}

/// How the work that follows a decision ended. An approved request can still fail.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Done,
    Failed,
    /// The process died at a point where the work may or may not have happened.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub id: String,
    pub status: RequestStatus,
    pub outcome: Option<Outcome>,
    pub summary: String,
    /// The hash of this revision of the payload. A decision must quote it, so that it applies only
    /// to what the owner saw.
    pub hash: Sha256Hash,
    /// How many times the same thing was requested.
    pub count: u32,
    pub requester: Actor,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// An agent is blocked in `approval_status` on this request until then.
    pub awaited_until: Option<Timestamp>,
    pub decided_at: Option<Timestamp>,
    pub decided_by: Option<String>,
    pub decided_via: Option<Source>,
    /// The reason that the owner gave for the decision.
    pub reason: Option<String>,
    /// What the work returned, or `{error}`.
    pub result: Option<Value>,
    pub payload: Payload,
}

impl Request {
    pub fn kind(&self) -> RequestType {
        self.payload.kind()
    }

    /// The type under which the owner sees it. A host's questions and plans are stored as calls.
    pub fn shown_kind(&self) -> &'static str {
        match self.payload.call().map(|call| &call.call.action) {
            Some(CallAction::Question { .. }) => "question",
            Some(CallAction::Plan { .. }) => "plan",
            _ => self.kind().into(),
        }
    }

    /// Like [`Self::shown_kind`], for a narrow column.
    pub fn label(&self) -> &'static str {
        match self.payload.call().map(|call| &call.call.action) {
            Some(CallAction::Question { .. }) => RequestType::Question.label(),
            Some(CallAction::Plan { .. }) => "plan",
            _ => self.kind().label(),
        }
    }

    pub fn short_id(&self) -> &str {
        super::short_id(&self.id)
    }

    pub fn is_pending(&self) -> bool {
        self.status == RequestStatus::Pending
    }

    pub fn is_overdue(&self) -> bool {
        Timestamp::now() >= self.expires_at
    }

    pub fn blocks_an_agent(&self, now: Timestamp) -> bool {
        self.kind().always_blocks() || self.awaited_until.is_some_and(|until| until > now)
    }

    /// The sort key for the inbox. A host's call comes first because it times out in minutes, then
    /// anything else that blocks an agent, then the rest.
    pub fn inbox_order(&self, now: Timestamp) -> u8 {
        if self.kind() == RequestType::ToolCall {
            0
        } else if self.blocks_an_agent(now) {
            1
        } else {
            2
        }
    }

    /// The same request with another payload, and so another hash.
    pub fn revised(&self, payload: Payload) -> serde_json::Result<Self> {
        Ok(Self {
            hash: Sha256Hash::of_json(&payload)?,
            payload,
            ..self.clone()
        })
    }

    pub fn error(&self) -> Option<&str> {
        self.result.as_ref()?.get("error")?.as_str()
    }

    /// One word for a list. It is `approved` only once the work is done.
    pub fn state(&self) -> &'static str {
        match (self.status, self.outcome, self.kind()) {
            (_, Some(outcome @ (Outcome::Failed | Outcome::Unknown)), _) => outcome.into(),
            (RequestStatus::Approved, None, _) => "running",
            (RequestStatus::Approved, _, RequestType::FileDrift) => "kept",
            (RequestStatus::Denied, Some(_), RequestType::FileDrift) => "reverted",
            (status, ..) => status.into(),
        }
    }

    /// Whether this is a call that went ahead without an answer, because a new rule covered it.
    pub fn was_released(&self) -> bool {
        self.kind() == RequestType::ToolCall
            && self.status == RequestStatus::Approved
            && self.decided_via == Some(Source::System)
    }

    /// Says who decided, such as "approved by owner:ada via tui", for someone who answered too
    /// late.
    pub fn describe_decision(&self) -> String {
        match (self.status, &self.decided_by, self.decided_via) {
            _ if self.was_released() => "released by a new rule".to_owned(),
            (RequestStatus::Approved, _, Some(Source::Terminal)) => {
                let is_question = self.payload.questions().is_some();
                let verb = if is_question { "answered" } else { "approved" };
                format!("{verb} at the agent's own terminal")
            }
            (RequestStatus::Denied, _, Some(Source::Terminal)) => {
                "refused or dismissed at the agent's own terminal".to_owned()
            }
            (RequestStatus::Approved | RequestStatus::Denied, Some(who), Some(via)) => {
                format!("{} by {who} via {via}", self.status)
            }
            _ => self.status.to_string(),
        }
    }
}

/// What a request asks for. It is stored as JSON and hashed, so its field names and their order are
/// fixed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Payload {
    SoulUpdate(SoulUpdate),
    ConfigChange(ConfigChange),
    FileDrift(FileDrift),
    Question(Question),
    ToolRequest(ToolRequest),
    MemoryChange(MemoryChange),
    HeartbeatAction(HeartbeatAction),
    TelegramPair(TelegramPair),
    ToolCall(Box<ToolCall>),
    SettingsDrift(SettingsDrift),
}

impl Payload {
    pub fn kind(&self) -> RequestType {
        match self {
            Self::SoulUpdate(_) => RequestType::SoulUpdate,
            Self::ConfigChange(_) => RequestType::ConfigChange,
            Self::FileDrift(_) | Self::SettingsDrift(_) => RequestType::FileDrift,
            Self::ToolCall(_) => RequestType::ToolCall,
            Self::Question(_) => RequestType::Question,
            Self::TelegramPair(_) => RequestType::TelegramPair,
            Self::HeartbeatAction(_) => RequestType::HeartbeatAction,
            Self::ToolRequest(_) | Self::MemoryChange(_) => RequestType::ToolRequest,
        }
    }

    /// The name of the file, if this is a change that was made outside mudpuppy.
    pub fn drifted_file(&self) -> Option<&'static str> {
        match self {
            Self::FileDrift(drift) => Some(drift.file.filename()),
            Self::SettingsDrift(drift) => Some(drift.file.into()),
            Self::SoulUpdate(_)
            | Self::ConfigChange(_)
            | Self::Question(_)
            | Self::ToolRequest(_)
            | Self::MemoryChange(_)
            | Self::HeartbeatAction(_)
            | Self::TelegramPair(_)
            | Self::ToolCall(_) => None,
        }
    }

    pub fn call(&self) -> Option<&ToolCall> {
        if let Self::ToolCall(call) = self {
            Some(call)
        } else {
            None
        }
    }

    /// The multiple-choice questions, if this is a call that asks some.
    pub fn questions(&self) -> Option<&[ChoiceQuestion]> {
        match &self.call()?.call.action {
            CallAction::Question { questions } => Some(questions),
            _ => None,
        }
    }

    /// Whether this is an agent's multiple-choice question or its plan.
    pub fn asks_user(&self) -> bool {
        self.call().is_some_and(|call| call.call.action.asks_user())
    }

    /// Whether this is a call that asks the owner to accept a plan.
    pub fn is_plan(&self) -> bool {
        let action = self.call().map(|call| &call.call.action);
        matches!(action, Some(CallAction::Plan { .. }))
    }

    pub fn task(&self) -> Option<&HeartbeatAction> {
        if let Self::HeartbeatAction(action) = self {
            Some(action)
        } else {
            None
        }
    }

    pub fn file(&self) -> Option<SoulFile> {
        match self {
            Self::SoulUpdate(SoulUpdate { file, .. }) | Self::FileDrift(FileDrift { file, .. }) => {
                Some(*file)
            }
            Self::ConfigChange(_)
            | Self::Question(_)
            | Self::ToolRequest(_)
            | Self::MemoryChange(_)
            | Self::HeartbeatAction(_)
            | Self::TelegramPair(_)
            | Self::ToolCall(_)
            | Self::SettingsDrift(_) => None,
        }
    }
}

/// A proposal to replace the file contents that `base_hash` names with those that `new_hash` names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SoulUpdate {
    pub file: SoulFile,
    pub reason: String,
    pub base_hash: Sha256Hash,
    pub new_hash: Sha256Hash,
    /// The file changed after the proposal was made, and this is the merged result.
    pub rebased: bool,
    /// The hash of the file's current contents, if they cannot be merged with the proposal.
    pub conflicts_with: Option<Sha256Hash>,
    #[serde(flatten)]
    pub amendment: Amendment,
}

/// How the owner altered a proposal, so that the agent can be told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Amendment {
    pub edited: bool,
    /// Set, with `hunks_total`, when some hunks were left out.
    pub hunks_applied: Option<usize>,
    pub hunks_total: Option<usize>,
}

/// A change to a soul file that was made outside mudpuppy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileDrift {
    pub file: SoulFile,
    /// The bytes that the owner last saw.
    pub base_hash: Sha256Hash,
    /// The bytes on disk.
    pub new_hash: Sha256Hash,
    pub deleted: bool,
}

/// An agent's request to change one setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigChange {
    pub path: String,
    /// `null` restores the default.
    pub value: Value,
    pub previous: Value,
}

/// An agent's yes-or-no question to the owner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub summary: String,
    pub details: Option<String>,
}

/// A call of one of mudpuppy's tools that needs approval before it runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolRequest {
    pub tool: String,
    pub input: Map<String, Value>,
    /// The agent's project at the time of the request.
    pub project: String,
}

/// An agent's request to delete or supersede a confirmed memory. It holds no memory text, so a
/// forgotten memory leaves no copy here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoryChange {
    pub target: SealedMemory,
    /// `None` for a deletion.
    pub successor: Option<SealedMemory>,
}
