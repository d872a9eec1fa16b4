//! The values that every other layer speaks in.

mod actor;
pub mod classifier;
mod clock;
mod digest;
pub mod gate;
mod guarded;
mod heartbeat;
mod memory;
mod request;
pub mod telegram;

pub use actor::{Actor, Source};
pub use clock::Timestamp;
pub use digest::Digest;
pub use guarded::{Change, ChangeKind, GuardedFile};
pub use heartbeat::{
    HeartbeatAction, Pulse, Recurrence, Reply, RunResult, TaskRecord, ToolLine, Work,
};
pub use memory::{
    Access, EntryType, Fields, Happening, Memory, MemoryEvent, MemoryKind, MemoryStatus, Sealed,
    Standing,
};
pub use request::{
    Amendment, ConfigChange, FileDrift, MemoryChange, Outcome, Payload, Question, Request,
    RequestType, SoulUpdate, Status, ToolRequest,
};

/// A fresh lowercase UUID v4.
pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// The part of an id that people read and type.
pub fn short_id(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}
