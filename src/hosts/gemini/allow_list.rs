//! Reads what Gemini CLI's policies and settings allow. There the highest priority wins.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use toml_edit::{DocumentMut, Item, TableLike};

use super::settings;
use crate::base::model::gate::Verdict;
use crate::base::os::disk;
use crate::hosts::setup::allow_list::{Calls, ListEntry};
use crate::hosts::setup::switches::{read_json, strings_at};
use crate::hosts::setup::{SetupScope, read_settings_text};

const SHELL_TOOL: &str = "run_shell_command";
const OLDER_SHELL_TOOL: &str = "ShellTool";

/// A policy's priority is below 1,000, and an administrator's outrank all of the user's.
const ADMINISTRATOR_RANK: u32 = 1000;
/// The lists of the settings, each with the priority that it has among the user's policies.
const SETTINGS_LISTS: [(&str, Verdict, u32); 3] = [
    ("/tools/allowed", Verdict::Allow, ALLOWED_RANK),
    ("/tools/confirmationRequired", Verdict::Ask, 350),
    ("/tools/exclude", Verdict::Deny, 400),
];
const ALLOWED_RANK: u32 = 300;
const CORE_TOOLS_RANK: u32 = 240;
const EXCLUDED_SERVER_RANK: u32 = 900;

/// The keys of a policy that a rule can express, or that do not narrow it.
#[rustfmt::skip]
const PLAIN_KEYS: &[&str] = &[
    "toolName", "mcpName", "commandPrefix", "decision", "priority", "modes", "denyMessage",
    "allowRedirection", "allowCommandSubstitution",
];

pub fn read(scope: &SetupScope) -> Result<Vec<ListEntry>> {
    let user_folder = settings::settings_folder(&SetupScope::user()?);
    let mut users = read_settings(&user_folder.join("settings.json"))?;
    users.extend(read_policies(&user_folder.join("policies"), 0)?);

    let mut others = read_settings(&settings::system_file())?;
    let system_policies = settings::system_folder().join("policies");
    others.extend(read_policies(&system_policies, ADMINISTRATOR_RANK)?);

    let mut entries = match scope {
        SetupScope::User(_) => users,
        // Gemini CLI does not read a project's policies.
        SetupScope::Project(project) => {
            others.extend(users);
            read_settings(&project.join(".gemini/settings.json"))?
        }
    };
    entries.extend(others.into_iter().filter(|it| it.verdict != Verdict::Allow));
    Ok(entries)
}

fn read_settings(file: &Path) -> Result<Vec<ListEntry>> {
    let json = read_json(file)?;
    let entry = |text: &str, verdict, rank, calls| ListEntry {
        file: file.to_owned(),
        text: text.to_owned(),
        verdict,
        rank,
        calls,
    };
    let mut entries = Vec::new();
    for (pointer, verdict, rank) in SETTINGS_LISTS {
        for text in strings_at(&json, pointer) {
            entries.push(entry(text, verdict, rank, listed_calls(text)));
        }
    }
    for server in strings_at(&json, "/mcp/excluded") {
        let calls = Calls::tool(&format!("mcp_{server}_*"));
        entries.push(entry(server, Verdict::Deny, EXCLUDED_SERVER_RANK, calls));
    }
    // Each of these lists also denies what it leaves out, just below its own priority.
    if strings_at(&json, "/tools/allowed").any(|text| shell_prefix(text).is_some()) {
        let calls = Calls::commands(SHELL_TOOL, "*");
        entries.push(entry(
            "tools.allowed",
            Verdict::Deny,
            ALLOWED_RANK - 10,
            calls,
        ));
    }
    if json["tools"]["core"].is_array() {
        entries.push(entry(
            "tools.core",
            Verdict::Deny,
            CORE_TOOLS_RANK,
            Calls::tool("*"),
        ));
    }
    Ok(entries)
}

/// Reads an entry such as `web_fetch` or `run_shell_command(npm test)`.
fn listed_calls(text: &str) -> Calls {
    match shell_prefix(text) {
        Some(prefix) => calls_with_prefix(prefix),
        None => calls_of_tool(text.split('(').next().unwrap_or(text)),
    }
}

fn shell_prefix(text: &str) -> Option<&str> {
    let (tool, prefix) = text.strip_suffix(')')?.split_once('(')?;
    is_shell(tool).then_some(prefix)
}

fn is_shell(tool: &str) -> bool {
    [SHELL_TOOL, OLDER_SHELL_TOOL].contains(&tool)
}

fn calls_with_prefix(prefix: &str) -> Calls {
    let calls = Calls::commands(SHELL_TOOL, &format!("{prefix} *"));
    if prefix.contains('*') {
        return calls.untranslatable("Gemini CLI does not take its `*` for a wildcard");
    }
    calls
}

fn calls_of_tool(tool: &str) -> Calls {
    if is_shell(tool) {
        Calls::commands(SHELL_TOOL, "*")
    } else if tool.starts_with(char::is_uppercase) || !tool.contains('_') {
        Calls::tool(tool).untranslatable("a rule for that name would hold in other hosts too")
    } else {
        Calls::tool(tool)
    }
}

fn read_policies(folder: &Path, base_rank: u32) -> Result<Vec<ListEntry>> {
    let mut entries = Vec::new();
    for file in policy_files(folder)? {
        let found = read_policy_file(&file, base_rank);
        entries.extend(found.with_context(|| disk::failure_message("read", &file))?);
    }
    Ok(entries)
}

fn policy_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let folder = glob::Pattern::escape(&folder.to_string_lossy());
    Ok(glob::glob(&format!("{folder}/*.toml"))?.collect::<Result<_, _>>()?)
}

fn read_policy_file(file: &Path, base_rank: u32) -> Result<Vec<ListEntry>> {
    let document: DocumentMut = read_settings_text(file)?.parse()?;
    let Some(policies) = document.get("rule") else {
        return Ok(Vec::new());
    };
    let Ok(policies) = policies.clone().into_array_of_tables() else {
        bail!("`rule` is not a list of tables; write each as [[rule]]");
    };
    let mut entries = Vec::new();
    for (number, policy) in (1..).zip(&policies) {
        let found = policy_entries(policy, file, base_rank);
        entries.extend(found.with_context(|| format!("rule {number} is not valid"))?);
    }
    Ok(entries)
}

fn policy_entries(policy: &dyn TableLike, file: &Path, base_rank: u32) -> Result<Vec<ListEntry>> {
    let verdict = match policy.get("decision").and_then(Item::as_str) {
        Some("allow") => Verdict::Allow,
        Some("ask_user") => Verdict::Ask,
        Some("deny") => Verdict::Deny,
        _ => bail!("`decision` has to be \"allow\", \"ask_user\" or \"deny\""),
    };
    let priority = policy.get("priority").and_then(Item::as_integer);
    let priority = priority
        .and_then(|number| u32::try_from(number).ok())
        .filter(|&number| number < ADMINISTRATOR_RANK)
        .context("`priority` has to be a whole number from 0 to 999")?;

    // The host keeps plan mode's own limits, whatever the gate says.
    let modes = words(policy, "modes");
    if verdict != Verdict::Allow && modes == ["plan"] {
        return Ok(Vec::new());
    }
    let limit = if policy.iter().any(|(key, _)| !PLAIN_KEYS.contains(&key)) {
        Some("it has a pattern or a condition that a rule cannot express")
    } else if !modes.is_empty() && !modes.contains(&"default") {
        Some("it holds only in some approval modes")
    } else {
        None
    };
    let as_entry = |(text, calls): (String, Calls)| ListEntry {
        file: file.to_owned(),
        text,
        verdict,
        rank: base_rank + priority,
        calls: match limit {
            Some(why) => calls.untranslatable(why),
            None => calls,
        },
    };
    Ok(policy_calls(policy).into_iter().map(as_entry).collect())
}

/// The calls for each command or tool that a policy names, with a text for them.
fn policy_calls(policy: &dyn TableLike) -> Vec<(String, Calls)> {
    let prefixes = words(policy, "commandPrefix");
    if !prefixes.is_empty() {
        let as_calls = |prefix: &str| (prefix.to_owned(), calls_with_prefix(prefix));
        return prefixes.into_iter().map(as_calls).collect();
    }
    if let Some(regex) = policy.get("commandRegex").and_then(Item::as_str) {
        let pattern = format!("{}*", literal_start(regex));
        return vec![(regex.to_owned(), Calls::commands(SHELL_TOOL, &pattern))];
    }
    let mut tools = words(policy, "toolName");
    if tools.is_empty() {
        tools.push("*");
    }
    let full_name = |tool: &str| match policy.get("mcpName").and_then(Item::as_str) {
        Some(server) => format!("mcp_{server}_{tool}"),
        None => tool.to_owned(),
    };
    let names = tools.into_iter().map(full_name);
    names
        .map(|name| (name.clone(), calls_of_tool(&name)))
        .collect()
}

/// Text with which every match of the regular expression begins. It may be empty.
fn literal_start(regex: &str) -> &str {
    let is_literal = |letter: char| letter.is_ascii_alphanumeric() || " _-".contains(letter);
    let end = regex
        .find(|letter| !is_literal(letter))
        .unwrap_or(regex.len());
    let outside_groups = regex.rsplit(')').next().unwrap_or_default();
    let has_alternatives = outside_groups.contains('|')
        || regex.split('(').next().is_some_and(|it| it.contains('|'))
        || (regex.matches('(').count() > 1 && regex.contains('|'));
    if has_alternatives {
        ""
    } else if regex[end..].starts_with(['?', '*', '{']) {
        &regex[..end.saturating_sub(1)]
    } else {
        &regex[..end]
    }
}

/// A value that is one string or a list of them.
fn words<'a>(policy: &'a dyn TableLike, key: &str) -> Vec<&'a str> {
    let Some(item) = policy.get(key) else {
        return Vec::new();
    };
    match item.as_array() {
        Some(list) => list.iter().filter_map(|it| it.as_str()).collect(),
        None => item.as_str().into_iter().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::fuzz;

    #[test]
    fn a_mangled_policy_is_refused_or_allows_only_if_it_says_so() {
        let samples = [
            "[[rule]]\ncommandPrefix = ['git status']\ndecision = 'allow'\npriority = 100\n",
            "[[rule]]\ncommandRegex = 'git (push|gc)é?'\ndecision = 'deny'\npriority = 999\n",
            "rule = [{mcpName = 'a', modes = ['plan'], decision = 'ask_user', priority = 0}]\n",
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        fuzz(&samples, |text| {
            std::fs::write(&file, text).unwrap();
            for entry in read_policy_file(file.path(), 0).unwrap_or_default() {
                assert!(entry.rank < ADMINISTRATOR_RANK);
                assert!(entry.verdict != Verdict::Allow || text.contains("allow"));
            }
        });
    }
}
