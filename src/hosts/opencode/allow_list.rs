//! Reads what OpenCode's `permission` setting allows. The last entry that matches wins.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use serde_json::Value;

use super::{TOOLS, USER_FOLDER, moved_folder};
use crate::base::model::gate::Verdict;
use crate::hosts::setup::SetupScope;
use crate::hosts::setup::allow_list::{Calls, ListEntry};
use crate::hosts::setup::switches::read_json;

const SHELL_TOOL: &str = "bash";
const FILE_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
/// These permissions are not tools that the hook sees by such a name.
const OTHER_PERMISSIONS: &[&str] = &["doom_loop", "external_directory"];

/// One key of `permission`, with its patterns in their order.
struct Permission {
    tool: String,
    entries: Vec<ListEntry>,
}

pub fn read(scope: &SetupScope) -> Result<Vec<ListEntry>> {
    let user = SetupScope::user()?;
    let user_folder = moved_folder(&user).unwrap_or_else(|| user.root().join(USER_FOLDER));
    let mut files = vec![user_folder.join("config.json")];
    files.extend(FILE_NAMES.map(|name| user_folder.join(name)));
    let mut own_files = files.clone();
    if let SetupScope::Project(project) = scope {
        let folders = [project.clone(), project.join(".opencode")];
        let in_folder = |folder: &PathBuf| FILE_NAMES.map(|name| folder.join(name));
        own_files = folders.iter().flat_map(in_folder).collect();
        files.extend(own_files.iter().cloned());
    }

    // The settings of the usual agent come after the general ones of every file.
    let mut entries = read_merged(&files, "/permission")?;
    entries.extend(read_merged(&files, "/agent/build/permission")?);
    for (rank, entry) in (0..).zip(&mut entries) {
        entry.rank = rank;
    }
    entries.retain(|entry| entry.verdict != Verdict::Allow || own_files.contains(&entry.file));
    Ok(entries)
}

/// A later file replaces the value of a key, and leaves the key in its place.
fn read_merged(files: &[PathBuf], pointer: &str) -> Result<Vec<ListEntry>> {
    let mut merged: Vec<Permission> = Vec::new();
    for file in files {
        let json = read_json(file)?;
        let setting = json.pointer(pointer).unwrap_or(&Value::Null);
        for (tool, value) in pairs(setting) {
            let entries = entries_of(file, tool, value)
                .with_context(|| format!("cannot read the permissions in {}", file.display()))?;
            match merged.iter_mut().find(|known| known.tool == tool) {
                Some(known) if value.is_object() => known.merge(entries),
                Some(known) => known.entries = entries,
                None => merged.push(Permission {
                    tool: tool.to_owned(),
                    entries,
                }),
            }
        }
    }
    Ok(merged.into_iter().flat_map(|it| it.entries).collect())
}

impl Permission {
    fn merge(&mut self, entries: Vec<ListEntry>) {
        for entry in entries {
            match self.entries.iter_mut().find(|it| it.text == entry.text) {
                Some(known) => *known = entry,
                None => self.entries.push(entry),
            }
        }
    }
}

/// A word alone stands for an object with the one key `*`.
fn pairs(value: &Value) -> Vec<(&str, &Value)> {
    match value {
        Value::Null => Vec::new(),
        Value::Object(fields) => fields.iter().map(|(key, it)| (key.as_str(), it)).collect(),
        word => vec![("*", word)],
    }
}

fn entries_of(file: &Path, tool: &str, value: &Value) -> Result<Vec<ListEntry>> {
    let as_entry = |(pattern, word): (&str, &Value)| {
        let verdict = match word.as_str() {
            Some("allow") => Verdict::Allow,
            Some("ask") => Verdict::Ask,
            Some("deny") => Verdict::Deny,
            _ => bail!("`{tool}` has {word} in the place of \"allow\", \"ask\" or \"deny\""),
        };
        Ok(ListEntry {
            file: file.to_owned(),
            text: format!("{tool}: {pattern}"),
            verdict,
            rank: 0,
            calls: calls_of(tool, pattern),
        })
    };
    pairs(value).into_iter().map(as_entry).collect()
}

fn calls_of(tool: &str, pattern: &str) -> Calls {
    if tool == SHELL_TOOL {
        return Calls::commands(SHELL_TOOL, pattern);
    }
    // The name of a server's tool is that of the server, an underscore, and its own.
    let is_servers_tool = tool.contains(['_', '*'])
        && !OTHER_PERMISSIONS.contains(&tool)
        && TOOLS.iter().all(|builtin| builtin.name != tool);
    let calls = Calls::tool(tool);
    if !is_servers_tool {
        calls.untranslatable("only commands and the tools of servers are imported from OpenCode")
    } else if pattern != "*" {
        calls.untranslatable("it has a pattern that a rule cannot express")
    } else {
        calls
    }
}
