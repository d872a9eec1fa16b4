//! What an agent's host runs: the hook and the MCP server. Setup installs both.
//!
//! Everything that differs between hosts is behind the [`Host`] trait. To support another host,
//! implement that trait in a file of its own and add it to [`HOSTS`]. Then list its settings in
//! `domain/gate/policy/protection.rs`, so that an agent cannot switch the hook off by itself.
//!
//! A host that has plugins and no hooks also needs a file in `assets/plugins`. See [`plugin`].

mod claude;
mod codex;
mod cursor;
#[cfg(test)]
mod fuzz;
mod gemini;
pub mod hook;
mod host;
pub mod mcp;
mod opencode;
mod own_server;
mod past_calls;
mod pi;
mod plugin;
pub mod setup;

use clap::builder::PossibleValue;

pub use self::host::Host;
pub use self::past_calls::action_from_summary;

/// Every supported host, in the order in which help texts and the doctor list them.
pub const HOSTS: &[&dyn Host] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &cursor::Cursor,
    &opencode::OpenCode,
    &pi::Pi,
];

/// The host to assume when nothing says which one it is.
pub const DEFAULT_HOST: &dyn Host = HOSTS[0];

/// The names of all hosts but the default one, separated by commas, for use in a hint.
pub fn other_host_names() -> String {
    let names: Vec<_> = HOSTS[1..].iter().map(|host| host.name()).collect();
    names.join(", ")
}

/// Lets a command-line argument name a host.
impl clap::ValueEnum for &'static dyn Host {
    fn value_variants<'a>() -> &'a [Self] {
        HOSTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

#[cfg(test)]
fn host_named(name: &str) -> &'static dyn Host {
    clap::ValueEnum::from_str(name, false).unwrap()
}
