//! The console. `update` turns a state and an event into a new state and effects, and does no I/O;
//! `runner` gathers the events, runs the effects and has `ui` draw.

#[path = "panels/audit/mod.rs"]
pub mod audit_pane;
#[path = "command.rs"]
mod chores;
#[path = "card_view/mod.rs"]
pub mod detail;
mod event;
#[path = "runtime/reader.rs"]
mod feed;
#[path = "type_ahead.rs"]
mod guard;
#[path = "panels/heartbeat/mod.rs"]
pub mod heartbeat_panel;
#[path = "panels/inbox/mod.rs"]
pub mod inbox;
#[path = "runtime/input.rs"]
mod input;
pub mod keymap;
pub mod layout;
#[path = "panels/memory/keys.rs"]
mod memory_keys;
#[path = "panels/memory/mod.rs"]
pub mod memory_panel;
pub mod modal;
#[path = "panels/memory/loader.rs"]
mod outliner;
#[path = "panels/inbox/loader.rs"]
mod requests_reader;
#[path = "list.rs"]
pub mod rows;
#[path = "panels/rules/keys.rs"]
mod rules_panel;
#[path = "panels/rules/loader.rs"]
mod rules_reader;
#[path = "runtime/mod.rs"]
mod runner;
pub mod state;
#[path = "panels/telegram/keys.rs"]
pub mod telegram_panel;
#[path = "runtime/terminal.rs"]
mod terminal;
mod update;

pub use runner::{Draw, run};
