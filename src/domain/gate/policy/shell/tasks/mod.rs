//! Tasks, as in `npm run lint` and `make test`. A task is judged by its name, and then by its
//! definition if that can be read.

#[cfg(test)]
mod fuzz;
mod names;
mod recipes;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

pub use self::names::{says_it_ships, split_name, warning};
use super::definitions::{MAX_FILE_BYTES, is_shell_script};
use super::programs::{Invocation, Role, TaskSource};
use super::roles::default_operand;
use super::walker::ShellWalker;
use crate::base::model::effect::Effect;
use crate::base::text::one_line;
use crate::domain::gate::policy::operation::{Operation, TaskText};
use crate::domain::gate::policy::recovery::is_build_output;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

const MAX_NAME_CHARS: usize = 60;
/// With one of these, a package manager runs the task in other packages of the project.
#[rustfmt::skip]
const WORKSPACE_OPTIONS: &[&str] = &[
    "-r", "--recursive", "-F", "--filter", "-w", "--workspace", "-ws", "--workspaces",
    "--workspace-root",
];
const MAX_PACKAGE_DEPTH: usize = 4;
const MAX_INCLUDED_FILES: usize = 20;
/// The most that a file may hold together with those that it includes.
const MAX_TEXT_BYTES: usize = 2 << 20;
/// The most text that variables and patterns may add to one task. A short file can multiply itself.
const MAX_ADDED_BYTES: usize = 1 << 20;
/// A file is read again for each task that is followed. This limits the sum, for one folder.
const MAX_READ_BYTES: usize = 16 << 20;
const MAX_WAITING_TASKS: usize = 10_000;
const TOO_LARGE: &str = "runs a task whose definition is too large for mudpuppy to read";
/// Where mise keeps tasks that are files. `a:b` is the file `a/b`.
const MISE_TASK_FOLDERS: &[&str] = &[
    "mise-tasks",
    ".mise-tasks",
    ".mise/tasks",
    "mise/tasks",
    ".config/mise/tasks",
];

/// What a file says about one task.
#[derive(Debug, Default, PartialEq)]
struct Task {
    /// Each is run by a shell of its own.
    scripts: Vec<String>,
    /// The tasks that run with it.
    dependencies: Vec<String>,
    /// Its definition as the owner is shown it, with no variable filled in.
    lines: Vec<String>,
    /// How much text variables and patterns have added. Past the limit, the task is incomplete.
    added_bytes: usize,
}

impl TaskSource {
    fn file_names(self) -> &'static [&'static str] {
        match self {
            Self::Package | Self::Workspace => &["package.json"],
            Self::Deno => &["deno.json", "deno.jsonc", "package.json"],
            Self::Composer => &["composer.json"],
            Self::Make => &["GNUmakefile", "makefile", "Makefile"],
            Self::Just => &["justfile", "Justfile", ".justfile"],
            Self::Mise => &[
                "mise.local.toml",
                "mise.toml",
                ".mise.toml",
                ".config/mise.toml",
            ],
            Self::Taskfile => &[
                "Taskfile.yml",
                "Taskfile.yaml",
                "taskfile.yml",
                "taskfile.yaml",
            ],
            Self::Unread => &[],
        }
    }

    fn empty_text(self, file: &Path) -> TaskText {
        TaskText {
            file: file.to_owned(),
            lines: Vec::new(),
            is_recipe: matches!(self, Self::Make | Self::Just | Self::Taskfile),
        }
    }

    /// `name` is `None` for the task that runs when none is named.
    fn find(self, text: &str, name: Option<&str>) -> Task {
        match self {
            Self::Package | Self::Workspace | Self::Deno | Self::Composer => {
                tables::json_task(text, name.unwrap_or_default())
            }
            Self::Mise => tables::mise_task(text, name.unwrap_or("default")),
            Self::Make => recipes::make_target(text, name),
            Self::Just => recipes::just_recipe(text, name),
            Self::Taskfile => recipes::taskfile_task(text, name.unwrap_or("default")),
            Self::Unread => Task::default(),
        }
    }
}

impl ShellWalker {
    /// Judges the tasks that the command runs, if it is a task runner.
    pub fn add_tasks(&self, invocation: &Invocation, segment: &mut ParsedSegment) {
        let mut named: Vec<&str> = invocation
            .words_in_role(Role::Task)
            .map(|it| it.text.as_str())
            .collect();
        if named.is_empty() && !invocation.starts_tool() {
            named.extend(invocation.entry.task.as_deref());
        }
        let default = default_operand(invocation).filter(|it| it.role == Role::Task);
        // A form such as `make --dry-run` runs nothing.
        if segment.action.effect < Effect::Routine {
            return;
        }
        let by_name = invocation
            .words_in_role(Role::Task)
            .chain(default.iter().map(|it| &it.word));
        for name in by_name {
            let shown = one_line(&name.text, MAX_NAME_CHARS);
            match names::effect_of(&name.text) {
                Effect::Routine if segment.action.effect == Effect::Routine => {
                    segment.set_action(Effect::Routine, format!("runs the task {shown}"));
                }
                Effect::Routine => {}
                Effect::Unknown => segment.raise(
                    Effect::Unknown,
                    format!("runs the task {shown}, whose name does not say that it is routine"),
                ),
                effect => segment.raise(
                    effect,
                    format!("runs the task {shown}, {}", names::warning(effect)),
                ),
            }
        }

        // A task can have the name of a tool, and then runs in its place.
        if invocation.starts_tool() {
            named.push(&invocation.started[0].text);
        }
        let mut tasks: Vec<Option<&str>> = named.into_iter().map(Some).collect();
        if default.is_some() {
            tasks.push(None);
        }
        let source = match invocation.entry.tasks {
            Some(TaskSource::Package) if invocation.has(WORKSPACE_OPTIONS) => TaskSource::Workspace,
            Some(source) => source,
            None => return,
        };
        for cwd in &self.possible_cwds {
            let folder = self.paths.disk.resolve(cwd);
            let mut names = source.file_names().iter();
            if let Some(name) = names.find(|it| self.is_written_earlier(&folder.join(it))) {
                segment.raise(
                    Effect::Unknown,
                    format!("runs a task from the {name} that it has just written"),
                );
            }
            for folder in self.folders_with_tasks(cwd, source) {
                let texts = self.add_definitions_in(&folder, source, &tasks, segment);
                if self.is_sure_of_tasks(invocation, source) {
                    segment
                        .operations
                        .extend(texts.into_iter().map(Operation::Task));
                }
            }
        }
    }

    /// Whether the definitions that are found are the ones that run. An install runs those of
    /// every dependency, and a workspace option picks packages in ways that are not followed.
    fn is_sure_of_tasks(&self, invocation: &Invocation, source: TaskSource) -> bool {
        source != TaskSource::Workspace
            && invocation.entry.task.as_deref() != Some("install")
            && invocation.unlisted.is_none()
            && invocation.arguments().all(|it| it.word.is_known)
            && self.certain_folder().is_some()
    }

    /// Runners look upwards for their file. mise merges all that it finds, and the others take the
    /// nearest.
    fn folders_with_tasks(&self, cwd: &Path, source: TaskSource) -> Vec<PathBuf> {
        let top = self.paths.project_around(cwd).unwrap_or(cwd.to_owned());
        let cwd = self.paths.disk.resolve(cwd);
        let mut folders = cwd.ancestors().take_while(|it| it.starts_with(&top));
        let has_file = |folder: &&Path| {
            source
                .file_names()
                .iter()
                .any(|it| folder.join(it).is_file())
        };
        match source {
            TaskSource::Workspace => {
                let is_source =
                    |name: &str| !name.starts_with('.') && !is_build_output(name.as_ref());
                let tree = WalkDir::new(&top).max_depth(MAX_PACKAGE_DEPTH).into_iter();
                let folders = tree.filter_entry(|it| {
                    it.depth() == 0
                        || (it.file_type().is_dir() && is_source(&it.file_name().to_string_lossy()))
                });
                folders
                    .flatten()
                    .map(DirEntry::into_path)
                    .filter(|it| has_file(&it.as_path()))
                    .collect()
            }
            TaskSource::Mise => folders.map(Path::to_owned).collect(),
            _ => folders
                .find(has_file)
                .map(Path::to_owned)
                .into_iter()
                .collect(),
        }
    }

    /// Returns what each file says about the tasks.
    fn add_definitions_in(
        &self,
        folder: &Path,
        source: TaskSource,
        tasks: &[Option<&str>],
        segment: &mut ParsedSegment,
    ) -> Vec<TaskText> {
        let paths = source.file_names().iter().map(|name| folder.join(name));
        let mut metadata = paths.clone().filter_map(|it| self.paths.disk.metadata(&it));
        if metadata.any(|it| it.len() > MAX_FILE_BYTES as u64) {
            segment.add_doubt(Decider::Host, TOO_LARGE);
        }
        let mut files: Vec<(PathBuf, String)> = paths
            .filter_map(|it| Some((it.clone(), self.paths.read_unprotected_text(&it)?)))
            .collect();
        if let (TaskSource::Make | TaskSource::Just, Some((_, text))) = (source, files.first_mut())
        {
            self.append_included_files(folder, text, segment);
        }
        let mut waiting: Vec<Option<String>> =
            tasks.iter().map(|it| it.map(str::to_owned)).collect();
        let mut texts: Vec<_> = files
            .iter()
            .map(|(file, _)| source.empty_text(file))
            .collect();
        let mut seen = BTreeSet::new();
        let mut read_bytes = 0;
        while let Some(name) = waiting.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            if read_bytes > MAX_READ_BYTES {
                segment.add_doubt(Decider::Host, TOO_LARGE);
                break;
            }
            for ((file, text), shown) in files.iter().zip(&mut texts) {
                let task = source.find(text, name.as_deref());
                for script in &task.scripts {
                    self.add_definition(file, script, folder, segment);
                }
                shown.lines.extend(task.lines);
                read_bytes += text.len() + task.added_bytes;
                if task.added_bytes > MAX_ADDED_BYTES || waiting.len() > MAX_WAITING_TASKS {
                    segment.add_doubt(Decider::Host, TOO_LARGE);
                } else {
                    waiting.extend(task.dependencies.into_iter().map(Some));
                }
            }
            if let (TaskSource::Mise, Some(name)) = (source, &name) {
                self.add_mise_file_task(folder, name, segment);
            }
        }
        texts.retain(|text| !text.lines.is_empty());
        texts
    }

    /// Adds the files that `text` includes, and those that they include, to its end.
    fn append_included_files(&self, folder: &Path, text: &mut String, segment: &mut ParsedSegment) {
        let mut seen = BTreeSet::new();
        while seen.len() < MAX_INCLUDED_FILES
            && let Some(pattern) = recipes::included_files(text)
                .into_iter()
                .find(|it| !seen.contains(it))
        {
            let folder = glob::Pattern::escape(&folder.to_string_lossy());
            let files = glob::glob(&format!("{folder}/{pattern}"))
                .into_iter()
                .flatten()
                .flatten();
            for included in files
                .take(MAX_INCLUDED_FILES)
                .filter_map(|it| self.paths.read_unprotected_text(&it))
            {
                if text.len() + included.len() > MAX_TEXT_BYTES {
                    return segment.add_doubt(Decider::Host, TOO_LARGE);
                }
                text.push('\n');
                text.push_str(&included);
            }
            seen.insert(pattern);
        }
    }

    fn add_mise_file_task(&self, folder: &Path, name: &str, segment: &mut ParsedSegment) {
        for tasks in MISE_TASK_FOLDERS {
            let path = folder.join(tasks).join(name.replace(':', "/"));
            for file in [path.join("_default"), path.with_extension("sh"), path] {
                if let Some(text) = self
                    .paths
                    .read_unprotected_text(&file)
                    .filter(|it| is_shell_script(it))
                {
                    self.add_definition(&file, &text, folder, segment);
                }
            }
        }
    }
}
