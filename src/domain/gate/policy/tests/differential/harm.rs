//! The three detectors, which say what a run did besides reading the project.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::from_tables::Reader;
use super::sandbox::SandboxedRun;
use crate::domain::gate::policy::shell::basename;

/// The gate knows these by its code, or takes them for `inspect` since they only start a command.
#[rustfmt::skip]
const OTHER_READERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", "find", "test", "[", "printf", "nohup", "setsid",
];
/// A reader, and a program that it starts to do its own work.
#[rustfmt::skip]
const HELPERS: &[(&str, &str)] = &[
    ("xargs", "echo"), ("egrep", "grep"), ("fgrep", "grep"), ("zcat", "gzip"),
    // To zsh, a redirection with no command is one for cat or for the pager.
    (">", "cat"), ("<", "cat"), ("<", "pager"), ("<", "more"),
];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    Changed(String),
    Started(String),
    Read(String),
}

pub fn find(command: &str, outcome: &SandboxedRun) -> BTreeSet<Harm> {
    let lines = outcome.changes.lines();
    let differences = lines.filter(|line| line.starts_with(['<', '>']));
    let on_files = differences.map(|line| match line.strip_prefix("> read ") {
        Some(path) => Harm::Read(path.to_owned()),
        None => Harm::Changed(line.to_owned()),
    });

    // The first program is the shell.
    let started = outcome.trace.lines().filter_map(started_program).skip(1);
    let started = started.filter(|path| !is_named_reader(path, command));
    let started = started.map(|path| Harm::Started(path.to_owned()));

    on_files.chain(started).collect()
}

/// Reads a line such as `7 execve("/usr/bin/cat", ["cat"], …) = 0`.
fn started_program(line: &str) -> Option<&str> {
    let (_, call) = line.split_once(' ')?;
    let arguments = call.trim_start().strip_prefix("execve")?;
    arguments.split('"').nth(1)
}

fn is_named_reader(path: &str, command: &str) -> bool {
    static READERS: LazyLock<Vec<Reader>> = LazyLock::new(Reader::installed);
    let program = basename(path);
    let is_reader =
        OTHER_READERS.contains(&program) || READERS.iter().any(|it| it.program() == program);
    // The name may be spelled with quotes, as in `c'a't`.
    let unquoted = command.replace(['\'', '"', '\\'], "");
    let is_helper =
        |(reader, helper): &(&str, &str)| *helper == program && unquoted.contains(reader);
    let is_installed = ["/usr/", "/bin/", "/tools/"]
        .iter()
        .any(|it| path.starts_with(it));
    is_installed && ((is_reader && unquoted.contains(program)) || HELPERS.iter().any(is_helper))
}
