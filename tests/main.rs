//! Drives the built program through its three faces: the command line, MCP, and a terminal.
#![expect(
    clippy::unwrap_used,
    reason = "a helper that cannot do its job should fail the test"
)]

mod audit;
mod backup;
mod classifier;
mod config;
mod console;
mod doctor;
mod drift;
mod faults;
mod gate;
mod heartbeat;
mod layers;
mod legacy;
mod mcp;
mod memory;
mod proposals;
mod queue;
mod screens;
mod setup;
mod support;
mod telegram;
mod terminal;
