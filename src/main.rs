//! mudpuppy lets a person supervise an AI agent: it asks, its owner decides, and all is audited.
//!
//! Each module here is a layer. `docs/architecture.md` gives their order and their jobs, and
//! `docs/glossary.md` explains the terms.

mod app;
mod base;
mod bot;
mod cli;
mod daemon;
mod domain;
mod hosts;
mod owner;
mod store;
mod tools;
mod ui;

fn main() -> std::process::ExitCode {
    cli::main()
}
