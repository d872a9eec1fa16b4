//! The memory tables.

mod daily_log;
mod events;
mod rows;
mod search;

pub use daily_log::DailyLogLine;
pub use search::{IndexVersion, SearchFilters};
