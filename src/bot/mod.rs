//! The Telegram bot: it receives messages and taps, and sends the outbox and the approvers' cards.
//!
//! Only the calls to Telegram are async. Everything else happens between them, on one thread, and
//! whatever must survive a crash is in the store. Start reading at [`BotConnection`].

mod api;
mod api_failure;
mod buttons;
mod card_layout;
mod card_message;
mod card_replies;
mod closed_card;
mod command_menu;
mod commands;
mod connection;
mod denial_reason;
mod edits;
mod for_agent;
#[cfg(test)]
mod fuzz;
mod incoming;
mod notes;
mod pacing;
mod poll;
mod questions;
mod response;
mod rich_text;
mod rule_step;
mod send_job;
mod send_queue;
mod send_result;
mod session_list;
mod taps;
mod unparsed;
mod update;

use std::time::Duration;

pub use connection::BotConnection;

/// The pause after this many failures in a row. It doubles from 1 second up to 32.
fn backoff(failures: u32) -> Duration {
    Duration::from_secs(1 << failures.saturating_sub(1).min(5))
}
