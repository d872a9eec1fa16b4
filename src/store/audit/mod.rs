//! `data/audit.log`: JSON lines, each holding the hash of the one before, with the head in the database.

mod append;
mod entry;
mod read;
mod verify;

pub use entry::{AuditEntry, Event};
pub use read::{AuditBatch, AuditFollower, scan};
pub use verify::VerifyReport;
