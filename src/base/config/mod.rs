//! The settings in `config.json` and the secrets in `secrets.env`.
//!
//! The owner may edit both files by hand at any time, so they are read again for every use.
//! [`ConfigFile`] is the JSON as it was written, and [`Config`] is the validated settings.

mod classifier;
mod console;
mod duplicate_keys;
mod duration;
mod file;
#[cfg(test)]
mod fuzz;
mod gate;
mod hours;
mod keys;
mod looser;
mod notify;
mod retention;
pub mod secrets;
mod sessions;
mod settings;
mod validate;

pub use classifier::{
    ClassifierConfig, ClassifierProvider, MaxTokensField, OnDeny, ReasoningEffort,
};
pub use console::{KeyChoices, ThemeChoice};
pub use duration::DurationSetting;
pub use file::ConfigFile;
pub use gate::{BudgetKind, Unattended};
pub use hours::ActiveHours;
pub use keys::KeyPath;
pub use looser::is_security_sensitive;
pub use settings::{Config, EmbeddingProvider, PresenceMode};
