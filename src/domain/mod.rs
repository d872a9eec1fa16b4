//! The features, one module each. They work on an open home, and do not know whether an agent,
//! the command line, the console or the bot is calling.

pub mod context;
pub mod gate;
pub mod heartbeat;
pub mod home;
pub mod memory;
pub mod notices;
pub mod outbox;
pub mod pruning;
pub mod pulse;
pub mod requests;
pub mod review;
pub mod sessions;
pub mod soul;
pub mod telegram;
#[cfg(test)]
pub mod testing;
