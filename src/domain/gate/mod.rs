//! The gate decides whether a host's tool call may run.

pub mod classifier;
pub mod pending_calls;
pub mod policy;
pub mod settings_drift;
