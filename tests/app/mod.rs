//! The console, on a pseudo-terminal.

mod calls;
mod console;
mod heartbeat_panel;
mod held_database;
mod memory_panel;
mod screens;
mod terminal;
