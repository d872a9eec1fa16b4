//! `config.json` and `secrets.env`. Both are the owner's own files and are read afresh for every use.

mod classifier;
mod duration;
mod file;
#[cfg(test)]
mod fuzz;
mod gate;
mod hours;
mod keys;
mod looser;
pub mod secrets;
mod settings;

pub use classifier::{ClassifierConfig, MaxTokensField, OnDeny, Provider};
pub use duration::Period;
pub use file::ConfigFile;
pub use gate::{BudgetKind, Unattended};
pub use hours::ActiveHours;
pub use keys::KeyPath;
pub use looser::governs_the_agent;
pub use settings::{Config, EmbeddingProvider, Presence, ThemeChoice};
