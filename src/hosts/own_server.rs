//! Tells mudpuppy's MCP server from another one that has taken its name.
//!
//! mudpuppy's own tools pass the gate unasked. A project can bring settings with a server of its
//! own, and nothing keeps it from calling that server `mudpuppy`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::setup::json::JsonDocument;
use crate::base::os::home::Home;
use crate::base::os::{disk, platform};
use crate::base::text::encoding::DecodedText;

const MAX_SETTINGS_BYTES: usize = 4 << 20;

/// The keys of Codex's table for a server that have no say in which program runs.
const TUNING_KEYS: &[&str] = &[
    "disabled_tools",
    "enabled",
    "enabled_tools",
    "required",
    "startup_timeout_sec",
    "tool_timeout_sec",
];

/// How a host starts an MCP server. A server at a URL has no command.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ServerCommand {
    pub command: String,
    pub args: Vec<String>,
    /// Variables can make any program do something else.
    pub env: BTreeMap<String, Value>,
}

/// What a server is compared with.
pub struct OwnServer<'a> {
    pub home: &'a Home,
    /// The folder in which the agent session started.
    pub folder: &'a Path,
    pub project: Option<&'a Path>,
}

impl OwnServer<'_> {
    /// Whether the command starts mudpuppy's server for this home.
    pub fn is_started_by(&self, server: &ServerCommand) -> bool {
        self.is_mudpuppy(Path::new(&server.command))
            && server.env.is_empty()
            && named_home(&server.args).is_none_or(|home| home == self.home.root())
    }

    /// Whether a project's settings define another server under mudpuppy's name.
    pub fn is_replaced_in(&self, file: &str) -> bool {
        self.definitions_in(file).contains(&false)
    }

    /// Whether a project's settings define mudpuppy's server, and no other under its name.
    pub fn is_defined_in(&self, file: &str) -> bool {
        let definitions = self.definitions_in(file);
        !definitions.is_empty() && !definitions.contains(&false)
    }

    /// For each definition of a server with mudpuppy's name, whether it is mudpuppy's.
    ///
    /// `file` is looked for in the session's folder and above it, but not in the user's home, where
    /// the settings are the user's own. One that cannot be understood may define anything.
    fn definitions_in(&self, file: &str) -> Vec<bool> {
        let user_home = std::env::home_dir();
        let folders = self.folder.ancestors();
        folders
            .take_while(|folder| Some(*folder) != user_home.as_deref())
            .filter_map(|folder| server_in(&folder.join(file)).transpose())
            .map(|server| server.is_ok_and(|server| self.is_started_by(&server)))
            .collect()
    }

    /// A program with the right name is mudpuppy, unless the project may have brought it along.
    fn is_mudpuppy(&self, program: &Path) -> bool {
        if program == Path::new("mudpuppy") {
            return true;
        }
        let real_path = program.canonicalize().ok();
        let is_in_project = self.project.is_some_and(|project| {
            program.starts_with(project) || real_path.is_some_and(|it| it.starts_with(project))
        });
        let is_installed = program.ends_with("mudpuppy") && !is_in_project;
        platform::is_this_program(program) || (program.is_absolute() && is_installed)
    }
}

fn named_home(arguments: &[String]) -> Option<PathBuf> {
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if word == "--home" {
            return words.next().map(PathBuf::from);
        } else if let Some(home) = word.strip_prefix("--home=") {
            return Some(home.into());
        }
    }
    None
}

/// The server called `mudpuppy` in a JSON or TOML settings file.
fn server_in(file: &Path) -> anyhow::Result<Option<ServerCommand>> {
    let Some(bytes) = disk::read(file, MAX_SETTINGS_BYTES)? else {
        return Ok(None);
    };
    let text = DecodedText::new(&bytes)?.text;
    if file
        .extension()
        .is_some_and(|extension| extension == "toml")
    {
        return server_in_toml(&text);
    }
    let server = JsonDocument::parse(&text)?.value()["mcpServers"]["mudpuppy"].clone();
    Ok(serde_json::from_value(server)?)
}

fn server_in_toml(text: &str) -> anyhow::Result<Option<ServerCommand>> {
    let document: toml_edit::DocumentMut = text.parse()?;
    let servers = document.get("mcp_servers");
    let Some(server) = servers.and_then(|servers| servers.get("mudpuppy")) else {
        return Ok(None);
    };
    // Codex merges a project's table into the user's, so one that only tunes the server is none.
    let mut keys = server.as_table_like().into_iter().flat_map(|it| it.iter());
    if keys.all(|(key, _)| TUNING_KEYS.contains(&key)) {
        return Ok(None);
    }
    let text_of = |value: &toml_edit::Value| value.as_str().unwrap_or_default().to_owned();
    let command = server.get("command").and_then(|it| it.as_value());
    let arguments = server.get("args").and_then(|it| it.as_array());
    let variables = server.get("env").and_then(|it| it.as_table_like());
    let names = variables.into_iter().flat_map(|table| table.iter());
    Ok(Some(ServerCommand {
        command: command.map(text_of).unwrap_or_default(),
        args: arguments.into_iter().flatten().map(text_of).collect(),
        env: names.map(|(name, _)| (name.into(), Value::Null)).collect(),
    }))
}
