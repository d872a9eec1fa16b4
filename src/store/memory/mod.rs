//! The tables that hold memories, their events, their search indexes and their daily log lines.

mod daily_log;
mod events;
mod review;
mod rows;
mod search;

pub use daily_log::DailyLogLine;
pub use review::HeldImport;
pub use search::{IndexVersion, SearchFilters};
