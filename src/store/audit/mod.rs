//! `data/audit.log`: JSON lines, each holding the hash of the one before, with the head in the
//! database.

mod append;
mod entry;
mod event;
mod read;
mod verify;

pub use entry::{Attempt, AuditEntry};
pub use event::{
    AuditEvent, AuditedDecision, AuditedMemories, AuditedRequest, AuditedTask, BeatAgenda,
    TokenCount,
};
pub use read::{AuditBatch, AuditFollower, scan};
pub use verify::VerifyReport;
