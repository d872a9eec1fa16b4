//! OpenCode, through the plugin in `assets/plugins/opencode.ts`.
//!
//! A plugin cannot open OpenCode's prompt, so a call waits for its card. Nothing in OpenCode tells
//! a typed prompt from one that came through `--prompt`, a pipe or its server.

mod allow_list;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::hook::action::ToolKind;
use super::hook::call_report::CallReport;
use super::hook::event::HostEvent;
use super::hook::payload::HookPayload;
use super::hook::reply::{HookReply, ReplyFormat};
use super::host::{Host, Prompting};
use super::own_server::OwnServer;
use super::plugin::{self, BuiltinTool, resolve_like_node};
use super::setup::allow_list::ReadAllowList;
use super::setup::plugin::{PluginSearch, PluginSettings};
use super::setup::{HostSettings, SetupProblem, SetupScope};
use crate::base::model::gate::HostCall;

const USER_FOLDER: &str = ".config/opencode";
const FOLDER_VARIABLE: &str = "XDG_CONFIG_HOME";

#[rustfmt::skip]
const TOOLS: &[BuiltinTool] = &[
    BuiltinTool::new("bash", ToolKind::Shell, &["command", "workdir", "timeout", "description"]),
    BuiltinTool::new("read", ToolKind::ReadFile, &["filePath", "offset", "limit"]),
    BuiltinTool::new("grep", ToolKind::Search, &["path", "include"]),
    BuiltinTool::new("glob", ToolKind::List, &["path", "pattern"]),
    BuiltinTool::new("write", ToolKind::Write, &["filePath", "content"]),
    BuiltinTool::new("edit", ToolKind::Replace,
        &["filePath", "oldString", "newString", "replaceAll"]),
    BuiltinTool::new("apply_patch", ToolKind::Patch, &["patchText"]),
    BuiltinTool::new("webfetch", ToolKind::FetchUrl, &["url", "format", "timeout"]),
    BuiltinTool::new("skill", ToolKind::LoadSkill, &["name"]),
    // A subagent's calls come through the plugin too.
    BuiltinTool::new("task", ToolKind::Inert, &[]),
    BuiltinTool::new("invalid", ToolKind::Inert, &[]),
    BuiltinTool::new("question", ToolKind::Inert, &[]),
    BuiltinTool::new("todowrite", ToolKind::Inert, &[]),
];

#[derive(Debug)]
pub struct OpenCode;

impl Host for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn agent_markers(&self) -> &'static [&'static str] {
        &["OPENCODE"]
    }

    fn mcp_client_names(&self) -> &'static [&'static str] {
        &["opencode"]
    }

    fn events(&self) -> &'static [HostEvent] {
        plugin::EVENTS
    }

    /// A custom tool can take a built-in one's name, so only `correct_call` can tell.
    fn tool_kind(&self, _tool: &str) -> Option<ToolKind> {
        None
    }

    fn correct_call(&self, payload: &HookPayload, call: &mut HostCall) {
        plugin::read_builtin_call(TOOLS, translate, payload, call);
    }

    fn mudpuppy_tool_name<'a>(&self, tool: &'a str, _payload: &HookPayload) -> Option<&'a str> {
        tool.strip_prefix("mudpuppy_")
    }

    fn is_own_server(&self, payload: &HookPayload, _own: &OwnServer) -> bool {
        plugin::is_from_own_server(payload)
    }

    fn call_report(&self, payload: &HookPayload) -> CallReport {
        plugin::call_report(payload)
    }

    /// `opencode run` puts an argument that has a space in quotes, and escapes those inside it.
    fn task_in_prompt(&self, prompt: &str) -> Option<String> {
        let quoted = prompt.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        let argument = quoted.filter(|it| !it.replace("\\\"", "").contains('"'));
        Some(argument.map_or_else(|| prompt.to_owned(), |it| it.replace("\\\"", "\"")))
    }

    fn enforces_ask(&self) -> bool {
        false
    }

    /// This is asked only about a permission request, which comes while OpenCode's prompt is open.
    fn prompting(&self, _payload: &HookPayload) -> Prompting {
        Prompting::Alongside
    }

    fn render_reply(&self, _format: ReplyFormat, reply: &HookReply) -> Option<Value> {
        Some(plugin::render_reply(reply))
    }

    fn settings(&self, scope: &SetupScope) -> Box<dyn HostSettings> {
        let usual_folder = match scope {
            SetupScope::User(home) => home.join(USER_FOLDER),
            SetupScope::Project(project) => project.join(".opencode"),
        };
        Box::new(PluginSettings {
            source: include_str!("../../../assets/plugins/opencode.ts"),
            path_in_folder: "plugins/mudpuppy.ts",
            usual_folder,
            moved: moved_folder(scope).map(|folder| (FOLDER_VARIABLE, folder)),
            is_for_project: matches!(scope, SetupScope::Project(_)),
            find_switches,
        })
    }

    fn login_file(&self) -> Option<&'static str> {
        Some(".local/share/opencode/auth.json")
    }

    fn allow_list(&self) -> Result<ReadAllowList, &'static str> {
        Ok(allow_list::read)
    }

    fn steps_after_setup(&self) -> &'static str {
        "Restart OpenCode. A call that needs approval waits for you in mudpuppy. \
         `opencode --pure` runs without the gate."
    }

    fn probe_payload(&self, event_name: &str) -> Value {
        plugin::probe_payload(event_name)
    }
}

fn moved_folder(scope: &SetupScope) -> Option<PathBuf> {
    Some(scope.folder_from_env(FOLDER_VARIABLE)?.join("opencode"))
}

fn translate(name: &str, value: &Value, cwd: &Path) -> Option<(String, Value)> {
    let usual_name = match name {
        "filePath" => "file_path",
        "oldString" => "old_string",
        "newString" => "new_string",
        "replaceAll" => "replace_all",
        "patchText" => "patch",
        other => other,
    };
    let value = match (name, value.as_str()) {
        // OpenCode passes an absolute file to the system as it is, and never expands `~`.
        ("filePath" | "path", Some(path)) if Path::new(path).is_absolute() => value.clone(),
        ("filePath" | "path" | "workdir", Some(path)) => resolve_like_node(cwd, path).into(),
        ("patchText", Some(patch)) => with_resolved_paths(patch, cwd).into(),
        _ => value.clone(),
    };
    Some((usual_name.to_owned(), value))
}

/// The patch with the full path of each file in its header.
fn with_resolved_paths(patch: &str, cwd: &Path) -> String {
    // This is the white space that JavaScript trims.
    let is_space = |it: char| (it.is_whitespace() && it != '\u{85}') || it == '\u{feff}';
    let resolve_header = |line: &str| match line.split_once(':') {
        Some((operation, path)) if operation.starts_with("*** ") => {
            let path = resolve_like_node(cwd, path.trim_matches(is_space));
            format!("{operation}: {path}")
        }
        _ => line.to_owned(),
    };
    let lines: Vec<_> = patch.lines().map(resolve_header).collect();
    lines.join("\n")
}

fn find_switches(search: &PluginSearch) -> Result<Vec<SetupProblem>> {
    let mut variables = vec!["OPENCODE_PURE"];
    if search.is_for_project {
        variables.push("OPENCODE_DISABLE_PROJECT_CONFIG");
    }
    let is_on = |variable: &&str| {
        let value = std::env::var(variable).unwrap_or_default().to_lowercase();
        ["1", "true", "yes", "y", "on"].contains(&value.as_str())
    };
    let file = search.plugin_file.display();
    let as_problem = |variable| {
        let message = format!("{variable} is set, so opencode does not load {file}");
        SetupProblem::error("hooks", message).with_remedy("unset that variable")
    };
    Ok(variables
        .into_iter()
        .filter(is_on)
        .map(as_problem)
        .collect())
}
