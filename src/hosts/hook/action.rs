//! Turns the arguments of a host's built-in tool into the [`CallAction`] that the gate judges.
//!
//! Hosts name the same argument differently, so each is looked up under all of its known names.

use std::path::Path;

use serde_json::Value;

use super::patch;
use crate::base::model::gate::{CallAction, FileEdit};
use crate::domain::gate::policy;

const FILE_ARGUMENTS: &[&str] = &[
    "file_path",
    "absolute_path",
    "notebook_path",
    "path",
    "target_file",
];
const SEARCH_FOLDER_ARGUMENTS: &[&str] = &["path", "dir_path", "target_directory"];
const SHELL_FOLDER_ARGUMENTS: &[&str] = &[
    "working_directory",
    "workdir",
    "dir_path",
    "directory",
    "cwd",
];

/// What a host's tool does, which decides how its arguments are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolKind {
    /// Has no effect outside the conversation, like a to-do list.
    Inert,
    /// Runs a POSIX shell command, given as a string or as a list of words.
    Shell,
    /// Runs code in a language that the gate cannot analyse.
    Opaque,
    ReadFile,
    /// Reads the files that match some patterns.
    ReadManyFiles,
    /// Searches the contents of the files under a folder.
    Search,
    /// Lists the names of files.
    List,
    /// Writes a whole file.
    Write,
    /// Replaces `old_string` with `new_string` in a file.
    Replace,
    /// Acts as `Replace` if it is given an `old_string`, and otherwise as `Write`.
    WriteOrReplace,
    /// Makes each of the replacements in `edits`.
    ReplaceMany,
    /// Changes one cell of a notebook.
    EditNotebook,
    Delete,
    /// Applies a patch in the format that [`patch`] reads.
    Patch,
    FetchUrl,
    /// Fetches every URL that a prompt mentions.
    FetchFromPrompt,
}

impl ToolKind {
    /// What a call with these arguments does. If they are not as documented, it is opaque.
    pub fn action(self, input: Value) -> CallAction {
        self.parse(&input).unwrap_or(CallAction::Opaque { input })
    }

    fn parse(self, input: &Value) -> Option<CallAction> {
        let has_old_string = input.get("old_string").is_some();
        match self {
            Self::Inert => Some(CallAction::Inert),
            Self::Shell => shell_action(input),
            Self::Opaque => None,
            Self::ReadFile => Some(CallAction::Read {
                paths: vec![file_path(input)?],
            }),
            Self::ReadManyFiles => Some(CallAction::Read {
                paths: searched_paths(input, &["include", "paths"]),
            }),
            Self::Search => Some(CallAction::Read {
                paths: searched_paths(input, &["glob", "include", "include_pattern"]),
            }),
            Self::List => Some(CallAction::List {
                paths: searched_paths(input, &["pattern", "glob_pattern"]),
            }),
            // With an argument that only a replacement takes, this is not the tool that we know.
            Self::Write if has_old_string => Some(CallAction::Other {
                input: input.clone(),
            }),
            Self::WriteOrReplace if has_old_string => Self::Replace.parse(input),
            Self::Write | Self::WriteOrReplace => {
                let content = string_argument(input, &["content", "contents"])?;
                edit_action(input, vec![(None, content.to_owned())])
            }
            Self::Replace => edit_action(input, vec![replacement(input)?]),
            Self::ReplaceMany => {
                let edits = input["edits"].as_array()?;
                edit_action(input, edits.iter().map(replacement).collect::<Option<_>>()?)
            }
            Self::EditNotebook => {
                let source = input["new_source"].as_str().unwrap_or_default();
                edit_action(input, vec![(Some(String::new()), source.to_owned())])
            }
            Self::Delete => delete_action(input),
            Self::Patch => patch_action(input),
            Self::FetchUrl => Some(CallAction::Fetch {
                urls: vec![input["url"].as_str()?.to_owned()],
                input: input.clone(),
            }),
            Self::FetchFromPrompt => fetch_from_prompt_action(input),
        }
    }
}

/// The folder in which a shell tool is told to run its command, if any.
pub fn shell_folder(input: &Value) -> Option<&str> {
    string_argument(input, SHELL_FOLDER_ARGUMENTS).filter(|folder| !folder.is_empty())
}

/// The first of the named arguments that is a string.
fn string_argument<'a>(input: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| input.get(name)?.as_str())
}

fn file_path(input: &Value) -> Option<String> {
    string_argument(input, FILE_ARGUMENTS).map(str::to_owned)
}

fn shell_action(input: &Value) -> Option<CallAction> {
    let command = match input["command"].as_array() {
        Some(words) => join_words(words)?,
        None => string_argument(input, &["command", "cmd"])?.to_owned(),
    };
    match patch::parse_shell_command(&command) {
        Some(files) => Some(CallAction::Edit { files }),
        None => Some(CallAction::Shell { command }),
    }
}

/// Writes a list of words as the shell command that has those words.
fn join_words(words: &[Value]) -> Option<String> {
    let words: Vec<&str> = words.iter().map(Value::as_str).collect::<Option<_>>()?;
    // The command is only judged and never run, so a NUL can stay in it.
    shlex::Quoter::new().allow_nul(true).join(words).ok()
}

/// The folder that a tool searches, and a path for each pattern in the named arguments.
///
/// The patterns are judged too, because one can lead out of the folder or name a credential file.
fn searched_paths(input: &Value, pattern_arguments: &[&str]) -> Vec<String> {
    let folder = string_argument(input, SEARCH_FOLDER_ARGUMENTS)
        .filter(|folder| !folder.is_empty())
        .unwrap_or(".");
    let mut paths = vec![folder.to_owned()];
    for name in pattern_arguments {
        let patterns = match &input[name] {
            Value::Array(patterns) => patterns.as_slice(),
            pattern => std::slice::from_ref(pattern),
        };
        for pattern in patterns.iter().filter_map(Value::as_str) {
            for alternative in policy::expand_search_braces(pattern) {
                let path = Path::new(folder).join(without_wildcards(&alternative));
                paths.push(path.to_string_lossy().into_owned());
            }
        }
    }
    paths
}

/// A literal path that stands in for a glob pattern. `*/` still counts as one level of folders.
fn without_wildcards(pattern: &str) -> String {
    pattern
        .replace("**/", "")
        .replace("*/", "_/")
        .replace(['*', '{', '}'], "")
}

/// One element of [`FileEdit::changes`]: the old text, or `None` for the whole file, and the new.
type TextChange = (Option<String>, String);

fn replacement(edit: &Value) -> Option<TextChange> {
    let old = edit["old_string"].as_str()?;
    let new = edit["new_string"].as_str()?;
    Some((Some(old.to_owned()), new.to_owned()))
}

fn edit_action(input: &Value, changes: Vec<TextChange>) -> Option<CallAction> {
    let file = FileEdit {
        path: file_path(input)?,
        changes,
        deletes: false,
    };
    Some(CallAction::Edit { files: vec![file] })
}

fn delete_action(input: &Value) -> Option<CallAction> {
    let file = FileEdit {
        path: file_path(input)?,
        changes: Vec::new(),
        deletes: true,
    };
    Some(CallAction::Edit { files: vec![file] })
}

fn patch_action(input: &Value) -> Option<CallAction> {
    let text = match input.as_str() {
        Some(text) => text,
        None => string_argument(input, &["command", "input", "patch"])?,
    };
    let files = patch::parse(text)?;
    Some(CallAction::Edit { files })
}

fn fetch_from_prompt_action(input: &Value) -> Option<CallAction> {
    let mut urls = Vec::new();
    for name in ["prompt", "url"] {
        urls.extend(find_urls(input[name].as_str().unwrap_or_default()));
    }
    if urls.is_empty() {
        return None;
    }
    Some(CallAction::Fetch {
        urls,
        input: input.clone(),
    })
}

/// Every URL in the text. Each `://` starts one, even in the middle of another, since we cannot
/// know where the host splits them.
fn find_urls(text: &str) -> Vec<String> {
    let mut urls = Vec::new();
    for word in text.split_whitespace() {
        for (separator, _) in word.match_indices("://") {
            let before_scheme = word[..separator].trim_end_matches(char::is_alphabetic);
            let url = word[before_scheme.len()..].trim_end_matches(['.', ',', ')', '"', '\'']);
            urls.push(url.to_owned());
        }
    }
    urls
}
