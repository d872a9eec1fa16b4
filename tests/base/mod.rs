//! Tests of the home folder, the settings, the secrets file and the prompt for secrets.

mod config;
mod prompt;
