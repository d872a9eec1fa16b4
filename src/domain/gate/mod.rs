//! The gate decides whether a host's tool call may run.

pub mod classifier;
pub mod edit_preview;
pub mod host_prompts;
mod masked_paths;
pub mod pending_calls;
pub mod policy;
pub mod preview;
pub mod release;
pub mod settings_drift;
pub mod spared_prompts;
pub mod trust;
