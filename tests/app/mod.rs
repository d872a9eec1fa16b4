//! The console, on a pseudo-terminal.

mod audit_pane;
mod calls;
mod console;
mod habits;
mod heartbeat_panel;
mod held_database;
mod memory_panel;
mod notices;
mod screens;
mod sessions_panel;
mod terminal;
mod triage;
