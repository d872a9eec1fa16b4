//! What each host sends, as one kind of event. Unknown fields are ignored, and a known tool whose arguments are not as
//! documented is not understood.

use anyhow::{Context as _, Result, bail};
use serde::Deserialize;
use serde_json::Value;

use super::patch;
use crate::base::model::gate::HostName;
use crate::base::model::gate::{CallAction, FileEdit, HostCall};
use crate::base::text::{is_among, one_line, shell_quoted};
use crate::hosts::Host;
use crate::tools;

const SHELLS: &str =
    "Bash Monitor Shell shell run_shell_command exec_command local_shell shell_command";
const INERT: &str = "TodoWrite TodoRead AskUserQuestion EnterPlanMode ExitPlanMode Task Agent TaskCreate TaskUpdate TaskList TaskGet TaskOutput \
    BashOutput ToolSearch update_plan request_user_input write_todos ask_user enter_plan_mode exit_plan_mode";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    BeforeTool,
    /// The host is about to ask its user.
    Permission,
    Prompt,
    SessionStart,
    TurnEnd,
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    pub hook_event_name: String,
    session_id: Option<String>,
    conversation_id: Option<String>,
    cursor_version: Option<Value>,
    turn_id: Option<Value>,
    cwd: Option<String>,
    workspace_roots: Vec<String>,
    tool_name: Option<String>,
    tool_input: Value,
    tool_use_id: Option<String>,
    mcp_context: Value,
    /// In Cursor: the shell command, or what starts the MCP server.
    command: Option<String>,
    file_path: Option<String>,
    pub review_only: Option<bool>,
    pub tool_description: Value,
    prompt: Value,
    source: Value,
    agent_id: Value,
    last_assistant_message: Value,
    prompt_response: Value,
    text: Value,
}

impl Payload {
    /// Cursor also runs the hooks in Claude Code's settings, so the payload counts for more than the flag.
    pub fn host(&self, flag: Option<Host>) -> Host {
        match flag {
            _ if self.cursor_version.is_some() => Host::Cursor,
            Some(host) => host,
            None if self.hook_event_name.starts_with("Before") => Host::Gemini,
            None if self.turn_id.is_some() => Host::Codex,
            None => Host::Claude,
        }
    }

    pub fn moment(&self) -> Result<Moment> {
        Ok(match self.hook_event_name.to_lowercase().as_str() {
            "pretooluse"
            | "beforetool"
            | "beforeshellexecution"
            | "beforemcpexecution"
            | "beforereadfile" => Moment::BeforeTool,
            "permissionrequest" => Moment::Permission,
            "userpromptsubmit" | "beforeagent" | "beforesubmitprompt" => Moment::Prompt,
            "sessionstart" => Moment::SessionStart,
            "stop" | "afteragent" | "afteragentresponse" => Moment::TurnEnd,
            "" if self.tool_name.is_some() || self.command.is_some() => Moment::BeforeTool,
            "" => bail!("the payload has no hook_event_name"),
            _ => Moment::Other,
        })
    }

    /// None if the host names no session.
    pub fn session(&self, host: Host) -> Option<String> {
        let id = self
            .conversation_id
            .as_ref()
            .or(self.session_id.as_ref())
            .filter(|id| !id.is_empty())?;
        Some(format!("{host}:{}", one_line(id, 128)))
    }

    /// The prompt, if a person typed it. Only Claude Code says so, and not always.
    pub fn human_message(&self, host: Host, trusts_unmarked: bool) -> Option<&str> {
        let is_machine = std::env::var_os("MUDPUPPY_AGENT")
            .is_some_and(|marker| !marker.is_empty())
            || !self.agent_id.is_null();
        let is_human = match self.source.as_str() {
            Some("user") if host == Host::Claude => true,
            Some("user") | None => trusts_unmarked,
            Some(_) => false,
        };
        self.prompt
            .as_str()
            .filter(|prompt| is_human && !is_machine && !prompt.trim().is_empty())
    }

    pub fn agents_last_words(&self) -> Option<&str> {
        [
            &self.last_assistant_message,
            &self.prompt_response,
            &self.text,
        ]
        .into_iter()
        .find_map(Value::as_str)
    }

    pub fn folder(&self) -> Result<String> {
        let named = self
            .cwd
            .iter()
            .chain(&self.workspace_roots)
            .find(|folder| !folder.is_empty());
        Ok(std::path::absolute(named.map_or(".", String::as_str))?
            .to_string_lossy()
            .into_owned())
    }

    pub fn call(&self, host: Host) -> Result<HostCall> {
        let (tool, input) = match (self.hook_event_name.as_str(), &self.tool_name) {
            ("beforeShellExecution", _) | ("", None) => (
                "Shell".to_owned(),
                serde_json::json!({"command": self.command}),
            ),
            ("beforeReadFile", _) => (
                "Read".to_owned(),
                serde_json::json!({"file_path": self.file_path}),
            ),
            ("beforeMCPExecution", Some(name)) => {
                let parsed = self
                    .tool_input
                    .as_str()
                    .and_then(|text| serde_json::from_str(text).ok());
                (
                    format!("MCP:{}", name.trim_start_matches("MCP:")),
                    parsed.unwrap_or(self.tool_input.clone()),
                )
            }
            (_, name) => (
                name.clone()
                    .filter(|name| !name.is_empty())
                    .context("the payload has no tool_name")?,
                self.tool_input.clone(),
            ),
        };
        let mut cwd = self.folder()?;
        if is_among(&tool, SHELLS)
            && let Some(inner) = text(&input, "working_directory workdir dir_path directory cwd")
                .filter(|inner| !inner.is_empty())
        {
            cwd = std::path::Path::new(&cwd)
                .join(inner)
                .to_string_lossy()
                .into_owned();
        }
        let action = if self.is_ours(host, &tool) {
            CallAction::Own
        } else {
            action(&tool, &input).unwrap_or(CallAction::Opaque { input })
        };
        // Without a name, it shares its session with no other call.
        let session = self
            .session(host)
            .unwrap_or_else(|| format!("{host}:{}", crate::base::model::new_id()));
        Ok(HostCall {
            host: HostName(host.to_string()),
            session,
            call_id: self.tool_use_id.clone(),
            cwd,
            tool,
            action,
        })
    }

    fn is_ours(&self, host: Host, tool: &str) -> bool {
        let name = match host {
            Host::Claude | Host::Codex => tool.strip_prefix("mcp__mudpuppy__"),
            // A server called mudpuppy_soul would give the same names.
            Host::Gemini => tool.strip_prefix("mcp_mudpuppy_").filter(|_| {
                self.mcp_context
                    .get("server_name")
                    .is_none_or(|server| server == "mudpuppy")
            }),
            // Only beforeMCPExecution says which server it is.
            Host::Cursor => tool.strip_prefix("MCP:").filter(|_| {
                let is_our_program = |command: &String| {
                    command
                        .split(' ')
                        .next()
                        .is_some_and(|program| program.rsplit('/').next() == Some("mudpuppy"))
                };
                self.hook_event_name != "beforeMCPExecution"
                    || self.command.as_ref().is_some_and(is_our_program)
            }),
        };
        name.is_some_and(|name| tools::TOOLS.iter().any(|spec| spec.name == name))
    }
}

/// The first of these fields that is there.
fn text<'a>(input: &'a Value, names: &str) -> Option<&'a str> {
    names.split(' ').find_map(|name| input.get(name)?.as_str())
}

fn action(tool: &str, input: &Value) -> Option<CallAction> {
    let path = || {
        text(
            input,
            "file_path absolute_path notebook_path path target_file",
        )
        .map(str::to_owned)
    };
    let folder = text(input, "path dir_path target_directory")
        .filter(|folder| !folder.is_empty())
        .unwrap_or(".");
    // A pattern can lead out of its folder, and can ask for a credential file by name.
    let with_pattern = |names: &str| {
        let named = names.split(' ').flat_map(|name| {
            input[name]
                .as_array()
                .map_or(std::slice::from_ref(&input[name]), Vec::as_slice)
        });
        let named = named
            .filter_map(Value::as_str)
            .flat_map(crate::domain::gate::policy::alternatives)
            .map(|pattern| {
                let literal = pattern
                    .replace("**/", "")
                    .replace("*/", "_/")
                    .replace(['*', '{', '}'], "");
                std::path::Path::new(folder)
                    .join(literal)
                    .to_string_lossy()
                    .into_owned()
            });
        [folder.to_owned()].into_iter().chain(named).collect()
    };
    let replacement = |edit: &Value| {
        Some((
            Some(text(edit, "old_string")?.to_owned()),
            text(edit, "new_string")?.to_owned(),
        ))
    };
    let edit = |changes, deletes| {
        Some(CallAction::Edit {
            files: vec![FileEdit {
                path: path()?,
                changes,
                deletes,
            }],
        })
    };
    match tool {
        _ if is_among(tool, INERT) => Some(CallAction::Inert),
        _ if is_among(tool, SHELLS) => {
            let words = input["command"].as_array().map(|words| {
                words
                    .iter()
                    .map(|word| word.as_str().map(shell_quoted))
                    .collect::<Option<Vec<_>>>()
            });
            let command = words.map_or_else(
                || text(input, "command cmd").map(str::to_owned),
                |words| Some(words?.join(" ")),
            )?;
            Some(
                patch::inside(&command).map_or(CallAction::Shell { command }, |files| {
                    CallAction::Edit { files }
                }),
            )
        }
        "PowerShell" => None,
        "apply_patch" => Some(CallAction::Edit {
            files: patch::parse(input.as_str().or(text(input, "command input patch"))?)?,
        }),
        "Read" | "NotebookRead" | "read_file" | "view_image" => Some(CallAction::Read {
            paths: vec![path()?],
        }),
        "Grep" | "grep_search" | "search_file_content" => Some(CallAction::Read {
            paths: with_pattern("glob include include_pattern"),
        }),
        "read_many_files" => Some(CallAction::Read {
            paths: with_pattern("include paths"),
        }),
        "Glob" | "glob" | "LS" | "list_directory" => Some(CallAction::List {
            paths: with_pattern("pattern glob_pattern"),
        }),
        "Write" | "write_file" if input.get("old_string").is_none() => edit(
            vec![(None, text(input, "content contents")?.to_owned())],
            false,
        ),
        "Edit" | "replace" | "StrReplace" | "Write" => edit(vec![replacement(input)?], false),
        "MultiEdit" => edit(
            input["edits"]
                .as_array()?
                .iter()
                .map(replacement)
                .collect::<Option<_>>()?,
            false,
        ),
        "NotebookEdit" => edit(
            vec![(
                Some(String::new()),
                text(input, "new_source").unwrap_or_default().to_owned(),
            )],
            false,
        ),
        "Delete" => edit(Vec::new(), true),
        "WebFetch" => Some(CallAction::Fetch {
            urls: vec![text(input, "url")?.to_owned()],
            input: input.clone(),
        }),
        "web_fetch" => {
            let words = [text(input, "prompt"), text(input, "url")]
                .into_iter()
                .flatten()
                .flat_map(str::split_whitespace);
            let starts = |word: &str| {
                word.match_indices("://")
                    .map(|(at, _)| word[..at].trim_end_matches(char::is_alphabetic).len())
                    .collect::<Vec<_>>()
            };
            let urls: Vec<_> = words
                .flat_map(|word| {
                    starts(word).into_iter().map(move |at| {
                        word[at..]
                            .trim_end_matches(['.', ',', ')', '"', '\''])
                            .to_owned()
                    })
                })
                .collect();
            (!urls.is_empty()).then(|| CallAction::Fetch {
                urls,
                input: input.clone(),
            })
        }
        _ => Some(CallAction::Other {
            input: input.clone(),
        }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::testing::fuzz;

    const PATCH: &str = "*** Begin Patch\n*** Add File: a\n+x\n*** Update File: b\n*** Move to: c\n@@ fn\n y\n-z\n+é\n*** Delete File: d\n*** End Patch";

    #[test]
    fn fuzz_payloads() {
        let samples = [
            ("Bash", json!({"command": ["sh", "-c", "ls"], "workdir": "src"})),
            ("MultiEdit", json!({"file_path": "a", "edits": [{"old_string": "x", "new_string": "y"}]})),
            ("web_fetch", json!({"prompt": "see https://a.example,é://b"})),
            ("Grep", json!({"glob": "**/*.{a,b}", "path": "src"})),
            ("apply_patch", json!({"command": PATCH})),
        ]
        .map(|(tool, input)| json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/x", "tool_name": tool, "tool_input": input}).to_string());
        fuzz(&samples.each_ref().map(String::as_str), |text| {
            let Ok(payload) = serde_json::from_str::<Payload>(text) else {
                return;
            };
            let Ok(call) = payload.call(payload.host(None)) else {
                return;
            };
            assert!(
                !matches!(call.action, CallAction::Own | CallAction::Inert),
                "{}",
                call.summary()
            );
        });
    }

    #[test]
    fn fuzz_patches() {
        fuzz(
            &[PATCH, &format!("apply_patch <<'EOF'\n{PATCH}\nEOF")],
            |text| {
                let Some(files) = patch::inside(text).or_else(|| patch::parse(text)) else {
                    return;
                };
                assert!(
                    files.len()
                        >= text.matches("\n*** ").count().saturating_sub(
                            text.matches("*** End").count() + text.matches("*** Begin").count()
                        )
                );
            },
        );
    }
}
