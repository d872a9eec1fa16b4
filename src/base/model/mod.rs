//! The types that every other layer shares: plain data, with no I/O apart from reading the clock.

mod actor;
pub mod classifier;
mod clock;
pub mod edit;
pub mod effect;
pub mod gate;
mod hash;
mod heartbeat;
mod masking;
mod memory;
pub mod preview;
pub mod question;
mod request;
pub mod session;
mod soul;
pub mod telegram;
pub mod telegram_context;
pub mod timeline;

pub use actor::{Actor, Source};
pub use clock::Timestamp;
pub use hash::Sha256Hash;
pub use heartbeat::{
    AgentReply, HeartbeatAction, HeartbeatState, Recurrence, RunResult, TaskRecord, TaskWork,
    ToolLine,
};
pub use memory::{
    EntryType, Memory, MemoryAccess, MemoryEvent, MemoryEventKind, MemoryFields, MemoryKind,
    MemoryStatus, SealedMemory, TrustState,
};
pub use request::{
    Amendment, ConfigChange, FileDrift, MemoryChange, Outcome, Payload, Question, Request,
    RequestStatus, RequestType, SoulUpdate, ToolRequest,
};
pub use soul::{ChangeKind, FileChange, SoulFile};

/// A fresh lowercase UUID v4.
pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// The part of an id that people read and type.
pub fn short_id(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}
