//! The features, through the command line, the hook and MCP.

mod gate;
pub mod heartbeat;
mod home;
pub mod memory;
mod notices;
mod pruning;
mod requests;
pub mod secrets;
mod sessions;
mod soul;
