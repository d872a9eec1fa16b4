//! Reads what Cursor's editor and its command line allow. A denial always wins.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::model::gate::Verdict;
use crate::hosts::setup::SetupScope;
use crate::hosts::setup::allow_list::{Calls, ListEntry};
use crate::hosts::setup::switches::{read_json, strings_at};

const SHELL_TOOL: &str = "Shell";
const ONLY_COMMANDS: &str = "only commands are imported from Cursor";

type ReadEntry = fn(&str) -> Calls;
const EDITOR_LISTS: [(&str, Verdict, ReadEntry); 2] = [
    ("/terminalAllowlist", Verdict::Allow, command_calls),
    ("/mcpAllowlist", Verdict::Allow, other_calls),
];
const CLI_LISTS: [(&str, Verdict, ReadEntry); 2] = [
    ("/permissions/allow", Verdict::Allow, token_calls),
    ("/permissions/deny", Verdict::Deny, token_calls),
];

pub fn read(scope: &SetupScope) -> Result<Vec<ListEntry>> {
    let editor_file = scope.root().join(".cursor/permissions.json");
    let mut entries = read_lists(&editor_file, &EDITOR_LISTS)?;
    let mut users = read_lists(&user_cli_file()?, &CLI_LISTS)?;
    if let SetupScope::Project(project) = scope {
        entries.extend(read_lists(&project.join(".cursor/cli.json"), &CLI_LISTS)?);
        users.retain(|entry| entry.verdict != Verdict::Allow);
    }
    entries.extend(users);
    Ok(entries)
}

fn user_cli_file() -> Result<PathBuf> {
    let user = SetupScope::user()?;
    let in_config_home = user.folder_from_env("XDG_CONFIG_HOME");
    let folder = user
        .folder_from_env("CURSOR_CONFIG_DIR")
        .or(in_config_home
            .map(|it| it.join("cursor"))
            .filter(|it| it.exists()))
        .unwrap_or_else(|| user.root().join(".cursor"));
    Ok(folder.join("cli-config.json"))
}

fn read_lists(file: &Path, lists: &[(&str, Verdict, ReadEntry)]) -> Result<Vec<ListEntry>> {
    let json = read_json(file)?;
    let mut entries = Vec::new();
    for &(pointer, verdict, read_entry) in lists {
        entries.extend(strings_at(&json, pointer).map(|text| ListEntry {
            file: file.to_owned(),
            text: text.to_owned(),
            verdict,
            rank: 0,
            calls: read_entry(text),
        }));
    }
    Ok(entries)
}

/// Reads a token such as `Shell(git)` or `Read(src/**)`.
fn token_calls(token: &str) -> Calls {
    let inside = token.trim().strip_prefix("Shell(");
    match inside.and_then(|inside| inside.strip_suffix(')')) {
        Some(command) => command_calls(command),
        None => other_calls(token),
    }
}

/// Reads the start of a command, such as `git status`, or a program and a pattern for its
/// arguments, such as `npm:install*`.
fn command_calls(text: &str) -> Calls {
    let pattern = match text.split_once(':') {
        Some((program, arguments)) if !program.contains(' ') => format!("{program} {arguments}"),
        _ if text.ends_with('*') => text.to_owned(),
        _ => format!("{text} *"),
    };
    Calls::commands(SHELL_TOOL, &pattern)
}

/// The hook is not told the server of a tool, and the arguments of Cursor's own are undocumented.
fn other_calls(_text: &str) -> Calls {
    Calls::tool("other").untranslatable(ONLY_COMMANDS)
}
