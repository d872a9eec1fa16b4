//! The memory tables.

mod events;
mod rows;
mod search;

pub use rows::Logged;
pub use search::{Filters, Scope};
