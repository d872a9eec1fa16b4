//! What the gate knows about programs. The data is in `assets/programs`, as `docs/programs.md`
//! describes, and `build.rs` compiles it.

mod entry;
mod forms;
mod invocation;
mod options;
#[cfg(test)]
pub mod testing;

pub use self::entry::{Analysis, Entry, Syntax, TaskSource};
pub use self::invocation::{Argument, Invocation};
pub use self::options::Role;

/// Each command's name with its entry as JSON, sorted by name.
static TABLE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// The entry whose options are the variables that may be set for a command.
const ENVIRONMENT_ENTRY: &str = "NAME=value";

/// These are installed under names with a version. `ls2` is not `ls`.
#[rustfmt::skip]
const VERSIONED_PROGRAMS: &[&str] =
    &["python", "pypy", "pip", "ruby", "php", "perl", "node", "gcc", "g++", "clang", "clang-format"];

/// The entry with exactly this name, such as `git push`.
fn find(name: &str) -> Option<Entry> {
    let row = TABLE.binary_search_by_key(&name, |(name, _)| name).ok()?;
    // A test decodes every entry. If one failed here, its program would only be unknown.
    serde_json::from_str(TABLE[row].1).ok()
}

fn has_subcommands(name: &str) -> bool {
    let start = format!("{name} ");
    let row = TABLE.partition_point(|(name, _)| *name < start.as_str());
    TABLE.get(row).is_some_and(|(it, _)| it.starts_with(&start))
}

/// Finds a program under its name, or else without a version as in `python3.12` and `vite@6`.
fn find_program(program: &str) -> Option<(&str, Entry)> {
    let package = program.rsplit_once('@').map_or(program, |(name, _)| name);
    let bare = program.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    let shorter = if VERSIONED_PROGRAMS.contains(&bare) {
        bare
    } else {
        package
    };
    let mut names = [program, shorter]
        .into_iter()
        .filter(|name| !name.contains(' '));
    names.find_map(|name| Some((name, find(name)?)))
}

/// Whether the data has an entry for the program.
pub fn is_known(program: &str) -> bool {
    find_program(program).is_some()
}

/// The role of a variable's value, if the variable may be set for a command.
pub fn variable_role(name: &str) -> Option<Role> {
    let option = find(ENVIRONMENT_ENTRY)?.options.find(name)?;
    option.roles.into_iter().next()
}
