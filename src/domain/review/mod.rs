//! Puts requests, memories, rules and tasks into words for the owner.
//!
//! The result is a [`Card`], which the console, the command line and the bot each draw in their
//! own way. Building a card never changes or revises a request.

pub mod audit;
mod builder;
pub mod call_words;
mod card;
mod filter;
#[cfg(test)]
mod fuzz;
mod heartbeat;
mod history;
mod memory;
mod plan;
mod request;
mod rules;
mod session;
mod telegram;
mod telegram_message;

pub use audit::summarize_entry;
pub use card::{Card, CardNote, FileDiff, NoteRole, Tone};
pub use filter::TextFilter;
pub use heartbeat::{HeartbeatRow, TaskView, describe_last_run, describe_schedule, task_state};
pub use memory::{MemoryGroup, MemoryView, likeness_label, memory_state};
pub use request::{CurrentRequest, RequestJson, report_decision};
pub use rules::{RuleRow, describe_active_limits, describe_scope, report_added_rules};
pub use telegram::{TelegramRow, health_tone};
