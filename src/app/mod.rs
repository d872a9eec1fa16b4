//! The console. `update` turns a state and an event into a new state and effects, and does no I/O;
//! `runner` gathers the events, runs the effects and has `ui` draw.

pub mod audit_pane;
mod chores;
pub mod detail;
mod event;
mod feed;
mod guard;
pub mod heartbeat_panel;
pub mod inbox;
mod input;
pub mod keymap;
pub mod layout;
mod memory_keys;
pub mod memory_panel;
pub mod modal;
mod outliner;
mod requests_reader;
pub mod rows;
mod rules_panel;
mod rules_reader;
mod runner;
pub mod state;
pub mod telegram_panel;
mod terminal;
mod update;

pub use runner::{Draw, run};
