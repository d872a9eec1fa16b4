//! What the gate knows about programs. The data is in `assets/programs`, as `docs/programs.md`
//! describes, and `build.rs` compiles it.

mod entry;
mod forms;
mod invocation;
mod options;
mod parser;
#[cfg(test)]
pub mod testing;

pub use self::entry::{Analysis, Entry, Syntax, TaskSource};
pub use self::invocation::{Argument, Invocation};
pub use self::options::Role;
use crate::base::model::effect::Effect;

/// Where a piece of [`TEXT`] starts and ends.
type Place = [u32; 2];

static TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/programs.txt"));
/// The places of each command's name and of its entry as JSON, sorted by name.
static TABLE: &[[Place; 2]] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// The entry whose options are the variables that may be set for a command.
const ENVIRONMENT_ENTRY: &str = "NAME=value";

/// These are installed under names with a version. `ls2` is not `ls`.
#[rustfmt::skip]
const VERSIONED_PROGRAMS: &[&str] =
    &["python", "pypy", "pip", "ruby", "php", "perl", "node", "gcc", "g++", "clang", "clang-format"];

fn text_at([start, end]: Place) -> &'static str {
    &TEXT[start as usize..end as usize]
}

/// The name and the JSON of the first entry whose name does not sort before `name`.
fn row_from(name: &str) -> Option<[&'static str; 2]> {
    let row = TABLE.partition_point(|[it, _]| text_at(*it) < name);
    Some(TABLE.get(row)?.map(text_at))
}

/// The entry with exactly this name, such as `git push`.
fn find(name: &str) -> Option<Entry> {
    let [_, json] = row_from(name).filter(|[it, _]| *it == name)?;
    // A test decodes every entry. If one failed here, its program would only be unknown.
    serde_json::from_str(json).ok()
}

fn has_subcommands(name: &str) -> bool {
    let start = format!("{name} ");
    row_from(&start).is_some_and(|[it, _]| it.starts_with(&start))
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

/// Whether the name covers risky subcommands or forms, without being a risky command itself.
pub fn has_risky_uses(name: &str) -> bool {
    if find(name).is_none_or(|entry| entry.effect.is_risky() && !has_subcommands(name)) {
        return false;
    }
    let is_under = |it: &str| {
        it.strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let names = TABLE.iter().map(|[it, _]| text_at(*it));
    let mut effects = names
        .filter(|it| is_under(it))
        .filter_map(find)
        .flat_map(|entry| {
            let of_forms = entry.forms.into_iter().filter_map(|form| form.effect);
            of_forms.chain([entry.effect])
        });
    effects.any(Effect::is_risky)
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
