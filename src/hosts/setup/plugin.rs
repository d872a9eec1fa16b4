//! Settings for the hosts that load a plugin: one TypeScript file, and the skill.
//!
//! The plugin registers the MCP server itself, so none of the host's own files is edited.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::hook_command::HookCommand;
use super::{
    HookProbe, HostSettings, Installation, SKILL, SettingsEdit, SetupAction, SetupProblem, checks,
    json_hooks, read_settings_text,
};
use crate::base::model::Sha256Hash;
use crate::domain::memory::project;
use crate::hosts::hook::event::HookEvent;

/// The part that all plugins share.
const HOOK_SOURCE: &str = include_str!("../../../assets/plugins/hook.ts");
const HEADER: &str = "// Written by `mudpuppy setup`. `mudpuppy doctor` reports any change.\n";
/// The source only declares this constant. Setup gives it its value.
const CONSTANT: &str = "const INSTALLATION: Installation";
/// The hashes of the plugins that earlier versions wrote and that still gate, without the line of
/// [`CONSTANT`].
const EARLIER_PLUGINS: &[&str] = &[
    "d6078f15c5bb5741d1d687bbe1abdb67002c296ad658a7b4e5920a1bf8ef3c01",
    "163b9a6a0a93478296ec88a223acf660cc09ce5b2e20fdf46f2ca6c946e51cc8",
];

pub struct PluginSettings {
    /// The host's own part of the plugin.
    pub source: &'static str,
    pub path_in_folder: &'static str,
    /// The host's settings folder, unless a variable moves it.
    pub usual_folder: PathBuf,
    /// That variable, and the folder that it leads to.
    pub moved: Option<(&'static str, PathBuf)>,
    pub is_for_project: bool,
    /// Finds what makes the host skip a plugin that is installed.
    pub find_switches: fn(&PluginSearch) -> Result<Vec<SetupProblem>>,
}

/// The plugin in question, and the project in which the host is taken to start.
pub struct PluginSearch<'a> {
    pub plugin_file: &'a Path,
    pub is_for_project: bool,
    pub project: &'a Path,
}

/// The value of [`CONSTANT`].
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connection {
    program: PathBuf,
    home: PathBuf,
    host: String,
    timeout_seconds: u64,
}

impl Connection {
    fn new(installation: &Installation) -> Self {
        Self {
            program: installation.program.clone(),
            home: installation.home.clone(),
            host: installation.host.name().to_owned(),
            timeout_seconds: json_hooks::timeout_seconds(installation, HookEvent::BeforeTool),
        }
    }

    fn find_in(plugin: &str) -> Option<Self> {
        let rest = plugin
            .lines()
            .find_map(|line| line.strip_prefix(CONSTANT))?;
        serde_json::from_str(rest.strip_prefix(" = ")?.strip_suffix(';')?).ok()
    }

    /// The command that the plugin runs.
    fn hook_command(&self) -> HookCommand {
        let home = self.home.to_string_lossy();
        let arguments = ["hook", "--host", &self.host, "--home", &home];
        HookCommand {
            program: self.program.to_string_lossy().into_owned(),
            arguments: arguments.map(str::to_owned).into(),
        }
    }
}

fn is_from_earlier_version(plugin: &str) -> bool {
    let mut lines: Vec<_> = plugin.lines().collect();
    // Only the line that `Connection::find_in` reads may differ.
    if let Some(position) = lines.iter().position(|line| line.starts_with(CONSTANT)) {
        lines.remove(position);
    }
    EARLIER_PLUGINS.contains(&Sha256Hash::of(lines.join("\n")).0.as_str())
}

impl HostSettings for PluginSettings {
    fn edits(&self, installation: &Installation, action: SetupAction) -> Result<Vec<SettingsEdit>> {
        let plugin = self.text(&Connection::new(installation))?;
        let mut edits = Vec::new();
        for (path, text) in [(self.plugin_file(), &*plugin), (self.skill_file(), SKILL)] {
            let wanted = (action == SetupAction::Install).then(|| text.to_owned());
            edits.extend(SettingsEdit::plan(&path, |_| Ok(wanted))?);
        }
        for edit in &mut edits {
            if self.unaltered_connection(&edit.before.text).is_some() {
                edit.skip_backup();
            }
        }
        Ok(edits)
    }

    fn warnings(&self, _installation: &Installation) -> Vec<String> {
        let describe = |problem: SetupProblem| match problem.remedy {
            Some(remedy) => format!("{}; {remedy}", problem.message),
            None => problem.message,
        };
        self.switches().into_iter().map(describe).collect()
    }

    fn check(&self, installation: &Installation, probe: HookProbe) -> Option<Vec<SetupProblem>> {
        let plugin_file = self.plugin_file();
        if !plugin_file.exists() && !self.skill_file().exists() {
            return self.left_behind_problem().map(|problem| vec![problem]);
        }
        let mut problems = self.switches();
        if let Some(fault) = self.plugin_fault(installation, probe) {
            let message = format!("the plugin {} {fault}", plugin_file.display());
            problems.push(SetupProblem::error("hooks", message));
        } else if read_settings_text(&plugin_file).is_ok_and(|text| is_from_earlier_version(&text))
        {
            let message = format!(
                "the plugin {} is from an earlier version, and does not say how calls end; run setup again",
                plugin_file.display()
            );
            problems.push(SetupProblem::warning("hooks", message));
        }
        let skill_file = self.skill_file();
        if !read_settings_text(&skill_file).is_ok_and(|text| text == SKILL) {
            problems.push(checks::skill_problem(&skill_file));
        }
        Some(problems)
    }

    fn installed_home(&self, _installation: &Installation) -> Option<PathBuf> {
        let plugin = read_settings_text(&self.plugin_file()).ok()?;
        Some(Connection::find_in(&plugin)?.home)
    }
}

impl PluginSettings {
    fn folder(&self) -> &Path {
        match &self.moved {
            Some((_, folder)) => folder,
            None => &self.usual_folder,
        }
    }

    fn plugin_file(&self) -> PathBuf {
        self.folder().join(self.path_in_folder)
    }

    fn skill_file(&self) -> PathBuf {
        self.folder().join("skills/mudpuppy/SKILL.md")
    }

    /// Joins both parts into one module. A host skips a plugin whose import is missing, and would
    /// take each export of the shared part for a plugin.
    fn text(&self, connection: &Connection) -> Result<String> {
        let definition = format!("{CONSTANT} = {};", serde_json::to_string(connection)?);
        let shared = HOOK_SOURCE
            .replace("\nexport ", "\n")
            .replace(&format!("declare {CONSTANT};"), &definition);
        let is_import = |line: &&str| line.contains("from \"./hook.ts\"");
        let own_lines = self.source.split_inclusive('\n');
        let own: String = own_lines.filter(|line| !is_import(line)).collect();
        Ok(format!("{HEADER}\n{shared}\n{own}"))
    }

    /// What the plugin connects, if it is exactly as this version or an earlier one wrote it.
    fn unaltered_connection(&self, plugin: &str) -> Option<Connection> {
        let connection = Connection::find_in(plugin)?;
        let expected = self.text(&connection).ok()?;
        let is_current = expected.lines().eq(plugin.lines());
        (is_current || is_from_earlier_version(plugin)).then_some(connection)
    }

    /// The first thing that is wrong with the plugin's file. It completes "the plugin …".
    fn plugin_fault(&self, installation: &Installation, probe: HookProbe) -> Option<String> {
        let plugin = match read_settings_text(&self.plugin_file()) {
            Ok(text) if text.is_empty() => return Some("is missing or empty".to_owned()),
            Ok(text) => text,
            Err(error) => return Some(format!("is unusable: {error:#}")),
        };
        let connection = self.unaltered_connection(&plugin);
        let Some(connection) = connection.filter(|it| it.host == installation.host.name()) else {
            return Some("has been altered, or is from another version".to_owned());
        };
        let command = connection.hook_command();
        if let Some(fault) = checks::command_fault(&command, installation) {
            return Some(fault);
        }
        let seconds = connection.timeout_seconds;
        if seconds <= installation.gate_timeout.as_secs() {
            return Some(format!(
                "denies a call after {seconds} s, before gate.timeout is over"
            ));
        }
        if probe == HookProbe::Run && !checks::denies_probe(&command, "PreToolUse", installation) {
            return Some("runs a hook that did not deny a test call".to_owned());
        }
        None
    }

    fn switches(&self) -> Vec<SetupProblem> {
        let plugin_file = self.plugin_file();
        let found = project::current().and_then(|project| {
            (self.find_switches)(&PluginSearch {
                plugin_file: &plugin_file,
                is_for_project: self.is_for_project,
                project: Path::new(&project),
            })
        });
        found.unwrap_or_else(|error| {
            let file = plugin_file.display();
            let message = format!("cannot tell whether {file} is loaded: {error:#}");
            vec![SetupProblem::warning("hooks", message).with_remedy("fix that file")]
        })
    }

    /// Finds a plugin that stayed in the usual place when a variable moved the settings.
    fn left_behind_problem(&self) -> Option<SetupProblem> {
        let (variable, folder) = self.moved.as_ref()?;
        let usual_file = self.usual_folder.join(self.path_in_folder);
        usual_file.exists().then(|| {
            let (folder, file) = (folder.display(), usual_file.display());
            let message = format!("{variable} is set, so plugins come from {folder}, not {file}");
            SetupProblem::error("hooks", message)
        })
    }
}
