//! The audit log as the owner reads it: one row for each call, and a search that answers questions.

mod details;
#[cfg(test)]
mod fuzz;
mod period;
mod query;
mod row;
mod scope;
mod search;
mod sessions;
mod summary;
#[cfg(test)]
mod tests;
mod words;

pub use period::period;
pub use query::{AuditQuery, QueryTerm, term_value, with_term};
pub use row::{LogRow, LogRows};
pub use search::{AuditSearch, FoundRows};
pub use sessions::KnownSessions;
pub use summary::{searchable_text, summarize_entry};
pub use words::{CallCourse, RowWords};
