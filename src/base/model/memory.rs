//! A memory, and the events from which its trust follows.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use super::{Sha256Hash, Timestamp};

/// Where a memory comes from.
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
    /// A section of a workspace file. It is never trusted.
    Excerpt,
}

// The category that the author gives a memory. A doc comment would end up in the MCP schemas.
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

/// How far a memory is trusted. It is computed from the memory's events.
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
    /// Stated by one agent session.
    #[default]
    Inferred,
    /// Stated by several agent sessions.
    Active,
    /// Confirmed by the owner.
    Confirmed,
    /// Reads as an order, and is hidden from agents until the owner confirms it.
    Held,
    /// Replaced by a newer memory.
    Superseded,
    /// Marked as not true by the owner.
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

/// The fields that the author of a memory supplies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MemoryFields {
    pub content: String,
    /// What the fact is about, such as "Dana" for "Lives in Lisbon". An import takes it from the
    /// headings above the fact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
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
            subject: None,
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

impl MemoryFields {
    /// The fact as it has to be read: its text, after its subject if it has one.
    pub fn statement(&self) -> Cow<'_, str> {
        match &self.subject {
            Some(subject) => format!("{subject}: {}", self.content).into(),
            None => self.content.as_str().into(),
        }
    }

    /// The context, unless the subject says it already, as it does for an imported heading.
    pub fn context_beyond_subject(&self) -> Option<&str> {
        let context = self.context.as_deref()?;
        let subject = self.subject.as_deref().unwrap_or_default();
        (!subject.contains(context)).then_some(context)
    }

    /// Two facts with the same text are different facts if they have different subjects.
    pub fn may_share_subject(&self, other: &Self) -> bool {
        match (&self.subject, &other.subject) {
            (Some(own), Some(others)) => own.to_lowercase() == others.to_lowercase(),
            (None, None) => true,
            // The first releases kept an imported fact's heading only as its context.
            _ => self.source != other.source || self.context == other.context,
        }
    }
}

/// What a memory's events add up to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TrustState {
    pub status: MemoryStatus,
    pub pinned: bool,
    /// The number of distinct agent sessions that have stated it.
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
    /// True for an excerpt, because anyone may have written its file.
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
    /// A memory that is not stored yet. Its id is 0 until it is.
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

    /// A pinned memory never expires.
    pub fn has_expired(&self, now: Timestamp) -> bool {
        !self.trust.pinned && self.fields.expires_at.is_some_and(|expiry| expiry <= now)
    }

    /// A memory without a project belongs in every project.
    pub fn belongs_in(&self, project: &str) -> bool {
        self.project.as_ref().is_none_or(|own| own == project)
    }

    /// The memory as anyone but the owner may see it. If it is held or rejected, everything that
    /// its author wrote is removed.
    pub fn without_withheld_text(self) -> Self {
        if self.status().is_shareable() {
            return self;
        }
        let content = format!("[withheld: this memory is {}]", self.status());
        Self {
            fields: MemoryFields {
                content,
                subject: None,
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
    /// The owner forgot that session, so its `Seen` event no longer counts.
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
    /// An agent stated this memory again, in place of the one that superseded it.
    Reinstated,
    Confirmed,
    Pinned,
    Unpinned,
    Rejected,
    Forgotten,
    /// The owner changed its scope from one project to another. `None` is global.
    Moved {
        from: Option<String>,
        to: Option<String>,
    },
    /// The owner compared it with another memory, and kept both. That holds for as long as its
    /// text has this hash.
    Kept {
        beside: i64,
        hash: Sha256Hash,
    },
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

/// How often one agent session was given a memory.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MemoryAccess {
    pub session: String,
    pub actor: String,
    pub tool: String,
    pub last_at: Timestamp,
    pub times: u32,
}

/// A memory as the owner saw it. `seal` is the hash of everything that a confirmation would vouch
/// for, so a later change is noticed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SealedMemory {
    pub id: i64,
    pub seal: Sha256Hash,
}
