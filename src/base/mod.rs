//! The bottom layer: shared types, settings, text functions and the operating system.
//! Nothing here knows the database or any feature.

pub mod config;
pub mod log;
pub mod model;
pub mod os;
#[cfg(test)]
pub mod testing;
pub mod text;
