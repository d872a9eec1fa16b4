//! What `memory_add` and `memory_journal` answer.

use serde::Serialize;

use super::queued::QueuedReply;
use crate::base::model::{Memory, MemoryStatus, Sha256Hash, Timestamp};
use crate::domain::memory::likeness::Likeness;
use crate::domain::memory::{NearMatch, SaveOutcome};

pub const ONLY_FOR_THIS_PROJECT: &str =
    "It is kept for this project only, because the owner marked it as not true in another.";

/// The reply of `memory_add` and `memory_journal`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedMemoryReply {
    id: i64,
    created: bool,
    duplicate: bool,
    content_hash: Sha256Hash,
    seen: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_because: Option<String>,
    pub related: Vec<RelatedMemory>,
    /// What the agent could do next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(flatten)]
    pub status: SaveStatus,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum SaveStatus {
    Finished {
        status: MemoryStatus,
        message: String,
    },
    /// The reply's `status` is the request's here, so the memory's status has another name.
    WaitingForOwner {
        memory_status: MemoryStatus,
        #[serde(flatten)]
        queued: QueuedReply,
    },
}

#[derive(Serialize)]
pub struct RelatedMemory {
    id: i64,
    content: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    status: MemoryStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    likeness: Option<Likeness>,
}

impl From<NearMatch> for RelatedMemory {
    fn from(NearMatch { memory, likeness }: NearMatch) -> Self {
        Self {
            id: memory.id,
            status: memory.status(),
            content: memory.fields.content,
            subject: memory.fields.subject,
            likeness,
        }
    }
}

impl SavedMemoryReply {
    pub fn new(memory: &Memory, intake: SaveOutcome) -> Self {
        Self {
            id: memory.id,
            created: intake == SaveOutcome::Created,
            duplicate: intake != SaveOutcome::Created,
            content_hash: memory.content_hash.clone(),
            seen: memory.trust.seen,
            held_because: memory.trust.held_because.clone(),
            related: Vec::new(),
            hint: None,
            status: SaveStatus::Finished {
                status: memory.status(),
                message: explain_save(memory, intake).to_owned(),
            },
        }
    }
}

pub fn explain_save(memory: &Memory, intake: SaveOutcome) -> &'static str {
    match (memory.status(), intake) {
        (MemoryStatus::Rejected, _) => "Not saved: the owner marked this as not true.",
        (_, SaveOutcome::Ignored) => {
            "This is already saved. The repeat did not count, because its context, source or tags \
             read as an order."
        }
        (MemoryStatus::Held, _) => {
            "Held for the owner, because it reads as an order. No session will see it unless the \
             owner confirms it. Do not reword it to get past this."
        }
        _ if memory.has_expired(Timestamp::now()) => {
            "It has expired, so searches leave it out; check `expiresAt`."
        }
        (MemoryStatus::Superseded, _) => {
            "This is already saved, and a newer fact has superseded it. \
             Call memory_get to see which."
        }
        (_, SaveOutcome::Repeated) => "This is already saved.",
        (_, SaveOutcome::Restated) => {
            "This counts as one more session that says so. The memory keeps its own words."
        }
        (_, SaveOutcome::Created) => "Saved.",
    }
}

/// Tells the agent how to keep a new fact from piling up beside a near match.
pub fn advise_on(near: &NearMatch) -> Option<String> {
    let id = near.memory.id;
    Some(match near.likeness? {
        Likeness::Duplicate => format!(
            "Memory {id} may say the same. If so, call memory_add again with the same content and \
             `confirms`: {id}, which counts for that memory and takes back your copy."
        ),
        Likeness::Conflict => format!(
            "Memory {id} may contradict this. If it is now wrong, call memory_add again with the \
             same content and `supersedes`: {id}."
        ),
    })
}
