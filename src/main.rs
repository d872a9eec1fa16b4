//! mudpuppy: an agent asks, its owner decides, and all of it is on record.
//! `docs/architecture.md` says how the modules fit together.

mod app;
mod backup;
mod bot;
mod classifier;
mod cli;
mod config;
mod context;
mod daemon;
mod demo;
mod disk;
mod doctor;
mod editor;
#[cfg(test)]
mod fuzz;
mod heartbeat;
mod home;
mod hook;
mod legacy;
mod limits;
mod mcp;
mod memory;
mod model;
mod owner;
mod platform;
mod policy;
mod queue;
mod review;
mod scheduler;
mod setup;
mod soul;
mod startup;
mod stop;
mod store;
mod telegram;
#[cfg(test)]
mod testing;
mod text;
mod tools;
mod ui;
mod upkeep;
mod watch;

fn main() -> std::process::ExitCode {
    cli::main()
}
