//! The features, one folder each. They work on an open home, and know nothing of who is calling:
//! an agent, the owner, the console or the bot.

pub mod context;
pub mod gate;
pub mod heartbeat;
pub mod home;
pub mod memory;
pub mod outbox;
pub mod requests;
pub mod review;
pub mod soul;
pub mod telegram;
#[cfg(test)]
pub mod testing;
