//! Puts requests, memories, rules and tasks into words for the owner.
//!
//! The result is a [`Card`], which the console, the command line and the bot each draw in their
//! own way. Building a card never changes or revises a request.

mod audit_summary;
mod builder;
mod card;
mod filter;
#[cfg(test)]
mod fuzz;
mod heartbeat;
mod history;
mod memory;
mod request;
mod rules;
mod telegram;

pub use audit_summary::summarize_entry;
pub use card::{Card, CardNote, Tone};
pub use filter::TextFilter;
pub use heartbeat::{HeartbeatRow, TaskView, last_result, outlook, task_state};
pub use memory::{MemoryView, state_of};
pub use request::{CurrentRequest, RequestJson, announce};
pub use rules::{RuleRow, limits_in_force};
pub use telegram::{TelegramRow, tone_of};
