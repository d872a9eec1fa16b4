//! Settings.

mod config;
