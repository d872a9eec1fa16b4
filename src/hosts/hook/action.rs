//! Turns the arguments of a host's built-in tool into the [`CallAction`] that the gate judges.
//!
//! Hosts name the same argument differently, so each is looked up under all of its known names.

use std::path::Path;

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::{arguments, patch};
use crate::base::model::edit::FileEdit;
use crate::base::model::gate::CallAction;
use crate::base::model::question::ChoiceQuestion;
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
const COMMAND_ARGUMENTS: &[&str] = &["command", "cmd"];
const CONTENT_ARGUMENTS: &[&str] = &["content", "contents"];
const PATCH_ARGUMENTS: &[&str] = &["command", "input", "patch"];
/// Each of these makes a replacement apply wherever its old text occurs.
const REPLACE_ALL_ARGUMENTS: &[&str] = &["replace_all", "allow_multiple"];

/// What a host's tool does, which decides how its arguments are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolKind {
    /// Has no effect outside the conversation, like a to-do list.
    Inert,
    /// Starts another agent, whose calls come through the gate too unless it runs elsewhere.
    StartAgent,
    /// Loads a skill, whose text may make the host run commands or allow tools.
    LoadSkill,
    /// Asks the user multiple-choice questions.
    Question,
    /// Asks the user to accept a plan.
    Plan,
    /// Asks a language server about a file.
    LookUpCode,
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

    /// The arguments that `action`, which was made from `input`, leaves out.
    pub fn unknown_arguments(self, input: &Value, action: &CallAction) -> Map<String, Value> {
        let known: &[&[&str]] = match (action, self) {
            (CallAction::Shell { .. } | CallAction::Edit { .. }, Self::Shell) => {
                &[COMMAND_ARGUMENTS, SHELL_FOLDER_ARGUMENTS]
            }
            (CallAction::Edit { .. }, Self::Patch) => &[PATCH_ARGUMENTS],
            (CallAction::Edit { .. }, Self::Delete) => &[FILE_ARGUMENTS],
            (CallAction::Edit { .. }, Self::EditNotebook) => &[FILE_ARGUMENTS, &["new_source"]],
            (CallAction::Edit { .. }, Self::ReplaceMany) => &[FILE_ARGUMENTS, &["edits"]],
            (CallAction::Edit { .. }, _) if input.get("old_string").is_none() => {
                &[FILE_ARGUMENTS, CONTENT_ARGUMENTS]
            }
            (CallAction::Edit { .. }, _) => &[
                FILE_ARGUMENTS,
                &["old_string"],
                &["new_string"],
                &["replace_all"],
                &["allow_multiple"],
            ],
            (CallAction::Read { .. }, Self::ReadFile) => &[FILE_ARGUMENTS],
            (CallAction::Read { .. } | CallAction::List { .. }, _) => &[SEARCH_FOLDER_ARGUMENTS],
            (CallAction::Question { .. }, _) => &[&["questions"]],
            (CallAction::Plan { .. }, _) => &[&["plan"], &["planFilePath"]],
            // The other actions hold the whole input, or never get a card.
            _ => return Map::new(),
        };
        arguments::unknown(input, known)
    }

    fn parse(self, input: &Value) -> Option<CallAction> {
        let has_old_string = input.get("old_string").is_some();
        match self {
            Self::Inert => Some(CallAction::Inert),
            Self::StartAgent => {
                let isolation = &input["isolation"];
                Some(inert_if(
                    isolation.is_null() || isolation == "worktree",
                    input,
                ))
            }
            Self::LoadSkill => {
                let name = string_argument(input, &["skill", "name"]);
                Some(inert_if(name == Some("mudpuppy"), input))
            }
            // A question that cannot be read is left to the host, which shows it by itself.
            Self::Question => Some(question_action(input).unwrap_or(CallAction::Inert)),
            Self::Plan => Some(CallAction::Plan {
                plan: input["plan"].as_str().unwrap_or_default().to_owned(),
            }),
            Self::LookUpCode => Some(match input["filePath"].as_str() {
                Some(path) => CallAction::Read {
                    paths: vec![path.to_owned()],
                },
                None => CallAction::Inert,
            }),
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
                let content = string_argument(input, CONTENT_ARGUMENTS)?;
                edit_action(input, vec![(None, content.to_owned())])
            }
            Self::Replace => replace_action(input, std::slice::from_ref(input)),
            Self::ReplaceMany => replace_action(input, input["edits"].as_array()?),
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

fn inert_if(is_inert: bool, input: &Value) -> CallAction {
    if is_inert {
        return CallAction::Inert;
    }
    let input = input.clone();
    CallAction::Other { input }
}

fn question_action(input: &Value) -> Option<CallAction> {
    let questions: Vec<ChoiceQuestion> = serde_json::from_value(input["questions"].clone()).ok()?;
    // An answer is returned under its question's text, so two alike cannot both be answered.
    let texts: HashSet<&str> = questions.iter().map(|it| it.question.as_str()).collect();
    let can_be_answered = !questions.is_empty() && texts.len() == questions.len();
    can_be_answered.then_some(CallAction::Question { questions })
}

fn shell_action(input: &Value) -> Option<CallAction> {
    let command = match input["command"].as_array() {
        Some(words) => join_words(words)?,
        None => string_argument(input, COMMAND_ARGUMENTS)?.to_owned(),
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

fn replace_action(input: &Value, edits: &[Value]) -> Option<CallAction> {
    let replaces_all = |&index: &usize| {
        let mut switches = REPLACE_ALL_ARGUMENTS.iter();
        switches.any(|name| arguments::is_on(&edits[index][name]))
    };
    let file = FileEdit {
        path: file_path(input)?,
        changes: edits.iter().map(replacement).collect::<Option<_>>()?,
        replaces_all: (0..edits.len()).filter(replaces_all).collect(),
        ..FileEdit::default()
    };
    Some(CallAction::Edit { files: vec![file] })
}

fn edit_action(input: &Value, changes: Vec<TextChange>) -> Option<CallAction> {
    let file = FileEdit {
        path: file_path(input)?,
        changes,
        ..FileEdit::default()
    };
    Some(CallAction::Edit { files: vec![file] })
}

fn delete_action(input: &Value) -> Option<CallAction> {
    let file = FileEdit {
        path: file_path(input)?,
        deletes: true,
        ..FileEdit::default()
    };
    Some(CallAction::Edit { files: vec![file] })
}

fn patch_action(input: &Value) -> Option<CallAction> {
    let text = match input.as_str() {
        Some(text) => text,
        None => string_argument(input, PATCH_ARGUMENTS)?,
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
