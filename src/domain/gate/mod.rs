//! The gate decides whether a host's tool call may run.

pub mod asking;
pub mod classifier;
pub mod policy;
pub mod reviewed;
