//! Drives the built program through its three faces: the command line, MCP, and a terminal.
#![expect(
    clippy::unwrap_used,
    reason = "a helper that cannot do its job should fail the test"
)]

mod app;
mod base;
mod bot;
mod domain;
mod faults;
mod hosts;
mod layers;
mod owner;
mod release;
mod store;
mod support;
