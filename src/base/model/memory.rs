//! A memory, and the events from which its standing follows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use super::{Sha256Hash, Timestamp};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Display,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MemoryKind {
    #[default]
    Fact,
    Journal,
    /// A section of a workspace file. It has no trust and gains none.
    Excerpt,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Display,
    EnumString,
    IntoStaticStr,
    VariantNames,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum EntryType {
    #[default]
    Fact,
    Preference,
    Event,
    Insight,
    Task,
    Relationship,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Display,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum MemoryStatus {
    #[default]
    Inferred,
    Active,
    Confirmed,
    Held,
    Superseded,
    Rejected,
    /// Kept only so that forgetting can be undone. Nothing lists or returns it.
    Forgotten,
}

impl MemoryStatus {
    /// Whether its text may reach an agent.
    pub fn is_shareable(self) -> bool {
        !matches!(self, Self::Held | Self::Rejected | Self::Forgotten)
    }
}

/// What the author of a memory gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MemoryFields {
    pub content: String,
    pub entry_type: EntryType,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    pub confidence: f64,
    pub importance: u8,
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
}

impl Default for MemoryFields {
    fn default() -> Self {
        Self {
            content: String::new(),
            entry_type: EntryType::Fact,
            source: "manual".to_owned(),
            context: None,
            confidence: 1.0,
            importance: 5,
            tags: Vec::new(),
            expires_at: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TrustState {
    pub status: MemoryStatus,
    pub pinned: bool,
    /// Distinct agent sessions.
    pub seen: u32,
    pub superseded_by: Option<i64>,
    pub held_because: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Memory {
    pub id: i64,
    #[serde(flatten)]
    pub fields: MemoryFields,
    pub content_hash: Sha256Hash,
    pub kind: MemoryKind,
    pub project: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// True of an excerpt, which may hold anything that its file does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untrusted: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub access_count: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_accessed_at: Option<Timestamp>,
    #[serde(flatten)]
    pub trust: TrustState,
}

impl Memory {
    /// Not stored yet, so it has no id.
    pub fn new(fields: MemoryFields, content_hash: Sha256Hash, kind: MemoryKind) -> Self {
        let now = Timestamp::now();
        Self {
            id: 0,
            fields,
            content_hash,
            kind,
            project: None,
            path: None,
            untrusted: kind == MemoryKind::Excerpt,
            created_at: now,
            updated_at: now,
            access_count: 0,
            last_accessed_at: None,
            trust: TrustState::default(),
        }
    }

    pub fn status(&self) -> MemoryStatus {
        self.trust.status
    }

    /// A pin outlasts an expiry.
    pub fn has_expired(&self, now: Timestamp) -> bool {
        !self.trust.pinned && self.fields.expires_at.is_some_and(|expiry| expiry <= now)
    }

    pub fn belongs_in(&self, project: &str) -> bool {
        self.project.as_ref().is_none_or(|own| own == project)
    }

    /// As anyone but the owner may see it: a held or rejected one loses everything that its author wrote.
    pub fn for_others(self) -> Self {
        if self.status().is_shareable() {
            return self;
        }
        let content = format!("[withheld: this memory is {}]", self.status());
        Self {
            fields: MemoryFields {
                content,
                source: String::new(),
                context: None,
                tags: Vec::new(),
                ..self.fields
            },
            ..self
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum MemoryEventKind {
    Held {
        because: String,
    },
    Seen {
        session: String,
    },
    /// The owner forgot that session, so its sighting no longer counts.
    Unseen {
        session: String,
    },
    Imported {
        seen: u32,
        active: bool,
    },
    /// Another memory claims to supersede this one.
    Challenged {
        by: i64,
    },
    /// This one was put forward again in place of its own successor.
    Reinstated,
    Confirmed,
    Pinned,
    Unpinned,
    Rejected,
    Forgotten,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MemoryEvent {
    /// Orders the events of all memories.
    #[serde(skip)]
    pub position: i64,
    pub at: Timestamp,
    pub actor: String,
    #[serde(flatten)]
    pub kind: MemoryEventKind,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MemoryAccess {
    pub session: String,
    pub actor: String,
    pub tool: String,
    pub last_at: Timestamp,
    pub times: u32,
}

/// A memory as the owner saw it. The seal covers all that confirming it would vouch for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SealedMemory {
    pub id: i64,
    pub seal: Sha256Hash,
}
