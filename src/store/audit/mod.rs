//! `data/audit.log`: JSON lines, each holding the hash of the one before, with the head in the
//! database.

mod append;
mod block;
mod compress;
mod cut;
mod entry;
mod event;
mod facts;
mod files;
mod filter;
mod index;
mod read;
mod search;
mod verify;

pub(super) use compress::ensure_not_stopped;
pub use entry::{Attempt, AuditEntry};
pub use event::{
    AuditEvent, AuditedDecision, AuditedMemories, AuditedOutcome, AuditedRequest, AuditedTask,
    BeatAgenda, TokenCount,
};
pub use facts::{LineOrigin, LoggedCallId};
pub use filter::LineFilter;
pub use read::{AuditBatch, AuditFollower, quick_tail, scan};
pub use search::{FoundLine, IndexedLog, ReadingOrder};
pub use verify::VerifyReport;
