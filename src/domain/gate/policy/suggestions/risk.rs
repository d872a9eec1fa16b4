//! Recognises risky commands and tools. This shapes suggestions and warnings, never a verdict.

use std::path::Path;

use crate::base::model::gate::Rule;
use crate::domain::gate::policy::matching::ToolCategory;
use crate::domain::gate::policy::shell::basename;

#[rustfmt::skip]
const DESTRUCTIVE_PROGRAMS: &[&str] = &[
    "rm", "rmdir", "shred", "unlink", "mv", "dd", "truncate", "chmod", "chown", "kill", "pkill",
    "killall", "sudo", "doas", "su", "ssh", "scp", "rsync", "curl", "wget", "nc", "mkfs",
    "shutdown", "reboot", "systemctl", "terraform", "psql", "mysql", "sqlite3", "eval", "sh",
    "bash", "zsh", "sed", "perl", "tee", "cp", "ln",
];
/// A command that has one of these words anywhere counts as destructive.
#[rustfmt::skip]
const DESTRUCTIVE_WORDS: &[&str] = &[
    "push", "reset", "clean", "rebase", "restore", "checkout", "stash", "publish", "delete",
    "destroy", "drop", "prune", "rm", "remove", "uninstall", "deploy", "apply", "merge", "release",
    "-f", "--force", "-D", "--hard", "-c", "-e",
];
/// A tool that has one of these in its name counts as destructive.
const DESTRUCTIVE_TOOL_VERBS: &[&str] = &[
    "delete", "remove", "drop", "destroy", "send", "push", "merge", "deploy", "pay", "exec",
];
#[rustfmt::skip]
const OVERWRITING_PUSH_OPTIONS: &[&str] =
    &["-f", "--force", "--force-with-lease", "--mirror", "-d", "--delete"];

/// A warning for the card, if this is one of a few well-known commands that cannot be undone.
pub fn harm_warning(words: &[String]) -> Option<&'static str> {
    let has_any = |wanted: &[&str]| {
        let mut names = words.iter().filter_map(|word| word.split('=').next());
        names.any(|name| wanted.contains(&name))
    };
    let has = |wanted: &str| has_any(&[wanted]);
    match basename(words.first()?) {
        "rm" | "shred" | "unlink" => Some("it deletes files"),
        "sudo" | "doas" => Some("it runs as another user, probably root"),
        "git" if has("push") && has_any(OVERWRITING_PUSH_OPTIONS) => {
            Some("it overwrites or deletes history on the remote")
        }
        "git" if has("clean") || (has("reset") && has("--hard")) => {
            Some("it discards work that is not committed")
        }
        _ => None,
    }
}

pub fn is_destructive(words: &[String]) -> bool {
    let Some(program) = words.first() else {
        return false;
    };
    let is_destructive_word = |word: &String| DESTRUCTIVE_WORDS.contains(&word.as_str());
    DESTRUCTIVE_PROGRAMS.contains(&basename(program)) || words.iter().any(is_destructive_word)
}

/// Whether the rule is harmless enough to be suggested when the owner has not asked for one.
pub fn can_be_offered(rule: &Rule) -> bool {
    let tool = rule.tool.as_deref().unwrap_or_default().to_lowercase();
    let is_destructive_tool = DESTRUCTIVE_TOOL_VERBS.iter().any(|it| tool.contains(it));
    let writes_outside = tool.parse() == Ok(ToolCategory::Write) && !stays_in_project(rule);
    !is_destructive(&rule.command) && !is_destructive_tool && !writes_outside
}

fn stays_in_project(rule: &Rule) -> bool {
    let Some(path) = rule.path.as_deref().map(Path::new) else {
        return false;
    };
    let project = rule.project.as_ref();
    path.is_relative() || project.is_some_and(|project| path.starts_with(project))
}
