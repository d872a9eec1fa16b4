//! The console.
//!
//! All that it knows is in one [`state::ConsoleState`]. `update` applies an event to that state and
//! returns effects, and does no I/O. `runtime` gathers the events, runs the effects on worker
//! threads and has the `ui` layer draw the state. What is particular to one panel is in that
//! panel's folder under `panels`.

pub mod card_view;
mod command;
pub mod event;
pub mod keymap;
pub mod layout;
pub mod list;
mod loader;
pub mod modal;
pub mod panels;
mod pending;
mod runtime;
mod sight;
pub mod state;
#[cfg(test)]
pub mod testing;
mod type_ahead;
mod update;

pub use runtime::{Draw, run};
