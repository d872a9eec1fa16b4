//! pi, through the extension in `assets/plugins/pi.ts`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization as _;

use super::hook::action::ToolKind;
use super::hook::call_report::CallReport;
use super::hook::event::HostEvent;
use super::hook::payload::{HookPayload, PromptAuthor};
use super::hook::reply::{HookReply, ReplyFormat};
use super::host::{Host, Prompting};
use super::own_server::OwnServer;
use super::plugin::{self, BuiltinTool, resolve_like_node};
use super::setup::plugin::{PluginSearch, PluginSettings};
use super::setup::switches::read_json;
use super::setup::{HostSettings, SetupProblem, SetupScope, read_settings_text};
use crate::base::model::gate::{CallAction, HostCall};
use crate::base::os::home::expand_tilde;
use crate::base::os::platform;

const TOOLS: &[BuiltinTool] = &[
    BuiltinTool::new("bash", ToolKind::Shell, &["command", "timeout"]),
    BuiltinTool::new("powershell", ToolKind::Opaque, &[]),
    BuiltinTool::new("read", ToolKind::ReadFile, &["path", "offset", "limit"]),
    BuiltinTool::new("grep", ToolKind::Search, &["path", "glob"]),
    BuiltinTool::new("find", ToolKind::List, &["path", "pattern", "limit"]),
    BuiltinTool::new("ls", ToolKind::List, &["path", "limit"]),
    BuiltinTool::new("write", ToolKind::Write, &["path", "content"]),
    BuiltinTool::new("edit", ToolKind::ReplaceMany, &["path", "edits"]),
    // A script has no files and no network. Each tool that it calls comes through the extension.
    BuiltinTool::new("codemode", ToolKind::Inert, &[]),
    BuiltinTool::new("tool_search", ToolKind::Inert, &[]),
];

const FOLDER_VARIABLE: &str = "PI_CODING_AGENT_DIR";
const USER_FOLDER: &str = ".pi/agent";

#[derive(Debug)]
pub struct Pi;

impl Host for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn agent_markers(&self) -> &'static [&'static str] {
        &["PI_CODING_AGENT"]
    }

    fn mcp_client_names(&self) -> &'static [&'static str] {
        &["pi"]
    }

    fn events(&self) -> &'static [HostEvent] {
        plugin::EVENTS
    }

    /// An extension's tool can take a built-in one's name, so only `correct_call` can tell.
    fn tool_kind(&self, _tool: &str) -> Option<ToolKind> {
        None
    }

    fn correct_call(&self, payload: &HookPayload, call: &mut HostCall) {
        plugin::read_builtin_call(TOOLS, translate, payload, call);
        if call.tool == "read"
            && let CallAction::Read { paths } = &mut call.action
        {
            *paths = paths.iter().map(|path| file_that_is_read(path)).collect();
        }
    }

    fn is_own_server(&self, payload: &HookPayload, _own: &OwnServer) -> bool {
        plugin::is_from_own_server(payload)
    }

    fn marks_typed_prompts(&self) -> bool {
        true
    }

    fn prompt_author(&self, payload: &HookPayload) -> PromptAuthor {
        if payload.source == "user" {
            PromptAuthor::Human
        } else {
            PromptAuthor::Unverified
        }
    }

    fn call_report(&self, payload: &HookPayload) -> CallReport {
        plugin::call_report(payload)
    }

    fn enforces_ask(&self) -> bool {
        true
    }

    /// In its RPC mode pi has dialogs too, but the program at the other end may never answer one.
    fn prompting(&self, payload: &HookPayload) -> Prompting {
        match payload.extra_field("mode") {
            Some(mode) if mode == "tui" => Prompting::Alongside,
            _ => Prompting::Never,
        }
    }

    fn render_reply(&self, _format: ReplyFormat, reply: &HookReply) -> Option<Value> {
        Some(plugin::render_reply(reply))
    }

    fn settings(&self, scope: &SetupScope) -> Box<dyn HostSettings> {
        let (usual_folder, moved) = match scope {
            SetupScope::User(home) => (home.join(USER_FOLDER), moved_folder()),
            SetupScope::Project(project) => (project.join(".pi"), None),
        };
        Box::new(PluginSettings {
            source: include_str!("../../assets/plugins/pi.ts"),
            path_in_folder: "extensions/mudpuppy.ts",
            usual_folder,
            moved: moved.map(|folder| (FOLDER_VARIABLE, folder)),
            is_for_project: matches!(scope, SetupScope::Project(_)),
            find_switches,
        })
    }

    fn login_file(&self) -> Option<&'static str> {
        Some(".pi/agent/auth.json")
    }

    fn steps_after_setup(&self) -> &'static str {
        "Restart pi, or type /reload. `pi --no-extensions` runs without the gate. \
         A project's extension is loaded only when pi starts in the project's top folder."
    }

    fn probe_payload(&self, event_name: &str) -> Value {
        plugin::probe_payload(event_name)
    }
}

fn translate(name: &str, value: &Value, cwd: &Path) -> Option<(String, Value)> {
    let rename =
        |edit: &Value| json!({"old_string": edit["oldText"], "new_string": edit["newText"]});
    let value = match (name, value) {
        ("path", Value::String(path)) => resolve(path, cwd)?.into(),
        ("edits", Value::Array(edits)) => edits.iter().map(rename).collect(),
        _ => value.clone(),
    };
    Some((name.to_owned(), value))
}

/// The path that pi's tools use when they are given this one.
fn resolve(path: &str, cwd: &Path) -> Option<String> {
    let is_odd_space = |it: char| {
        ('\u{2000}'..='\u{200a}').contains(&it) || "\u{a0}\u{202f}\u{205f}\u{3000}".contains(it)
    };
    let path = path.replace(is_odd_space, " ");
    let path = path.strip_prefix('@').unwrap_or(&path);
    let path = if path.starts_with("file://") {
        reqwest::Url::parse(path).ok()?.to_file_path().ok()?
    } else {
        expand_tilde(Path::new(path))
    };
    Some(resolve_like_node(cwd, path))
}

/// If a file is missing, pi reads one whose name is spelled as macOS would spell it.
fn file_that_is_read(path: &str) -> String {
    let mut as_screenshot = path.to_owned();
    for (index, _) in path.rmatch_indices(' ') {
        let next = path.get(index + 1..index + 4).unwrap_or_default();
        if next.eq_ignore_ascii_case("am.") || next.eq_ignore_ascii_case("pm.") {
            as_screenshot.replace_range(index..=index, "\u{202f}");
        }
    }
    let decomposed: String = path.nfd().collect();
    let spellings = [
        path.to_owned(),
        as_screenshot,
        decomposed.clone(),
        path.replace('\'', "’"),
        decomposed.replace('\'', "’"),
    ];
    let found = spellings.into_iter().find(|it| Path::new(it).exists());
    found.unwrap_or_else(|| path.to_owned())
}

fn moved_folder() -> Option<PathBuf> {
    let folder = std::env::var_os(FOLDER_VARIABLE)?;
    Some(expand_tilde(Path::new(&folder))).filter(|folder| folder.is_absolute())
}

fn find_switches(search: &PluginSearch) -> Result<Vec<SetupProblem>> {
    let user_folder = match moved_folder() {
        Some(folder) => folder,
        None => platform::user_home()?.join(USER_FOLDER),
    };
    let plugin_file = search.plugin_file;
    let mut causes = Vec::from_iter(hidden_in_its_folder(plugin_file)?);
    if search.is_for_project {
        causes.extend(untrusted(search.project, &user_folder)?);
    }

    let mut server_causes = Vec::new();
    for folder in [user_folder, search.project.join(".pi")] {
        let settings_file = folder.join("settings.json");
        let extensions = &read_json(&settings_file)?["extensions"];
        let setting = format!("`extensions` in {}", settings_file.display());
        let has_say = plugin_file.starts_with(&folder) || lists(extensions, plugin_file, &folder);
        if has_say && is_excluded(plugin_file, extensions, &folder) {
            causes.push(format!("{setting} excludes it"));
        }
        if is_excluded(Path::new("builtin:mcp"), extensions, &folder) {
            server_causes.push(format!("{setting} excludes builtin:mcp"));
        }
        let servers_file = folder.join("mcp.json");
        if !read_json(&servers_file)?["mcpServers"]["mudpuppy"].is_null() {
            let file = servers_file.display();
            server_causes.push(format!("{file} has a server of that name"));
        }
    }

    let remedy = "change that, or else pi runs without mudpuppy";
    let mut problems = Vec::new();
    for cause in causes {
        let message = format!("pi does not load {}: {cause}", plugin_file.display());
        problems.push(SetupProblem::error("hooks", message).with_remedy(remedy));
    }
    for cause in server_causes {
        let message = format!("pi does not start the extension's server, mudpuppy: {cause}");
        problems.push(SetupProblem::warning("server", message).with_remedy("remove that entry"));
    }
    Ok(problems)
}

/// Which file keeps pi from finding the extension in its folder, if one does.
fn hidden_in_its_folder(plugin_file: &Path) -> Result<Option<String>> {
    let name = plugin_file.file_name().unwrap_or_default();
    let name = name.to_string_lossy();

    // pi takes a folder with a manifest or an index for one extension, and looks no further.
    let manifest = plugin_file.with_file_name("package.json");
    let listed = &read_json(&manifest)?["pi"]["extensions"];
    if strings(listed).any(|path| path.trim_start_matches("./") == name) {
        return Ok(None);
    } else if strings(listed).next().is_some() {
        return Ok(Some(format!("{} does not list it", manifest.display())));
    }
    for index in ["index.ts", "index.js"] {
        let index = plugin_file.with_file_name(index);
        if index.exists() {
            return Ok(Some(format!("{} is loaded instead", index.display())));
        }
    }

    let mut cause = None;
    for ignore_file in [".gitignore", ".ignore", ".fdignore"] {
        let ignore_file = plugin_file.with_file_name(ignore_file);
        for line in read_settings_text(&ignore_file)?.lines() {
            let pattern = line.trim().trim_start_matches(['!', '/']);
            if matches_glob(pattern, Path::new(&*name)) {
                let is_ignored = !line.starts_with('!');
                cause = is_ignored.then(|| format!("{} ignores it", ignore_file.display()));
            }
        }
    }
    Ok(cause)
}

/// Says so if pi would not load the project's extensions without being told to.
fn untrusted(project: &Path, user_folder: &Path) -> Result<Option<String>> {
    let decisions = read_json(&user_folder.join("trust.json"))?;
    let mut folders = project.ancestors();
    let decision = folders.find_map(|folder| decisions[&*folder.to_string_lossy()].as_bool());
    let settings = read_json(&user_folder.join("settings.json"))?;
    let is_trusted = decision.unwrap_or(settings["defaultProjectTrust"] == "always");
    Ok((!is_trusted).then(|| format!("{} is not trusted in pi", project.display())))
}

/// Whether an `extensions` setting names this file or a folder around it. That gives a project's
/// settings a say over an extension of the user's.
fn lists(setting: &Value, extension: &Path, settings_folder: &Path) -> bool {
    strings(setting).any(|entry| {
        let path = resolve_like_node(settings_folder, expand_tilde(Path::new(entry)));
        extension.starts_with(path)
    })
}

/// Applies pi's `extensions` setting: `!GLOB` excludes, `+PATH` overrides it, and `-PATH` both.
fn is_excluded(extension: &Path, setting: &Value, settings_folder: &Path) -> bool {
    let relative = extension.strip_prefix(settings_folder).unwrap_or(extension);
    let name = Path::new(extension.file_name().unwrap_or_default());
    let entries = |sign: char| {
        let entries = strings(setting).filter_map(move |entry| entry.strip_prefix(sign));
        entries.map(|entry| expand_tilde(Path::new(entry.trim_start_matches("./"))))
    };
    let is_named = |sign| entries(sign).any(|path| path == extension || path == relative);
    let is_matched = entries('!').any(|pattern| {
        let mut spellings = [extension, relative, name].into_iter();
        spellings.any(|path| matches_glob(&pattern.to_string_lossy(), path))
    });
    is_named('-') || (is_matched && !is_named('+'))
}

fn matches_glob(pattern: &str, path: &Path) -> bool {
    glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches_path(path))
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str)
}
