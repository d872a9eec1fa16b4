//! Tests of the built program, through its command line, its hook, MCP and a terminal.
//! The folders mirror those of `src`.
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
mod names;
mod owner;
mod release;
mod store;
mod support;
