//! The memory tables.

mod daily_log;
mod events;
mod rows;
mod search;

pub use daily_log::Logged;
pub use search::{Edition, Filters};
