//! Finds secrets that have no known shape, by the place in which they stand.
//!
//! Any text may turn out to be a shell command or a script. So what is found never spans a line,
//! and never covers anything that a shell would run: see [`values`].

mod addresses;
mod fields;
mod files;
mod generated;
mod names;
mod options;
mod programs;
mod quotes;
#[cfg(test)]
pub mod tests;
mod values;
mod variables;
mod vocabulary;
mod words;
mod written;

pub use self::fields::find_in_field;
pub use self::files::{CredentialFormat, find_in_file, is_bare_secret};
pub use self::names::is_secret_name;
use super::shapes::SecretMatch;

/// Finds every secret in `text` that is known by its place. The matches may overlap.
pub fn find(text: &str) -> Vec<SecretMatch> {
    let mut found = fields::find(text);
    found.extend(addresses::find(text));
    found.extend(options::find_in_options(text));
    found.extend(written::find(text));
    found
}

/// Finds what may be a secret too, with no care for what a shell would make of it.
pub fn find_doubtful(text: &str) -> Vec<SecretMatch> {
    let mut found = fields::find_any_named_value(text);
    found.extend(addresses::find_whole_passwords(text));
    found
}
