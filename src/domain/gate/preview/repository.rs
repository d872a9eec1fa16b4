//! The questions that previews ask git. None of them makes git convert a file or contact a remote.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context as _, Result, bail, ensure};

use super::finding::MAX_LIST_LINES;
use crate::base::model::preview::{Preview, PreviewKind};
use crate::domain::gate::policy::git_index::{self, FileState, ListedFile};
use crate::domain::gate::policy::{GitFailure, GitRunner, PathContext};

/// The agent's shell gets these from its host, as the hook does, but the runner drops them.
const REDIRECTING_VARIABLES: &[&str] = &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
/// How many files one run of git is given to hash.
const FILES_PER_RUN: usize = 500;

/// A checkout, as seen from one of its folders.
pub struct Repository {
    pub git: GitRunner,
    pub root: PathBuf,
}

/// Some commits, of which the latest few are named.
pub struct Commits {
    pub count: usize,
    latest: Vec<String>,
}

impl Commits {
    pub fn into_preview(self, kind: PreviewKind, summary: String) -> Preview {
        Preview {
            loses_work: kind == PreviewKind::Loss && self.count > 0,
            omitted_lines: self.count.saturating_sub(self.latest.len()),
            lines: self.latest,
            ..Preview::new(kind, summary)
        }
    }
}

/// Git's settings. Section and key names are in lower case, as git lists them.
pub struct GitSettings(Vec<(String, String)>);

impl GitSettings {
    pub fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        let entries = self.0.iter().filter(move |(name, _)| name == key);
        entries.map(|(_, value)| value.as_str())
    }

    pub fn get(&self, key: &str) -> Option<String> {
        self.all(key).last().map(str::to_owned)
    }
}

impl Repository {
    pub fn open(folder: &Path, paths: &PathContext, deadline: Instant) -> Result<Self> {
        for name in REDIRECTING_VARIABLES {
            let is_set = std::env::var_os(name).is_some();
            ensure!(!is_set, "{name} is set, so git may use another repository");
        }
        ensure!(folder.is_dir(), "its folder does not exist yet");
        let projects = [paths.project.clone(), paths.project_around(folder)];
        let untrusted: Vec<_> = projects.into_iter().flatten().collect();
        let git = GitRunner::new(folder, &untrusted).until(deadline);
        let root = git.run(["rev-parse", "--show-toplevel"])?;
        Ok(Self {
            root: root.strip_suffix('\n').unwrap_or(&root).into(),
            git,
        })
    }

    pub fn settings(&self) -> Result<GitSettings> {
        let text = self.git.run(["config", "--list", "-z"])?;
        let entries = text.split_terminator('\0').map(|entry| {
            let (name, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            (name.to_owned(), value.to_owned())
        });
        Ok(GitSettings(entries.collect()))
    }

    /// The id of the commit that `revision` names, if it names one.
    pub fn find_commit(&self, revision: &str) -> Result<Option<String>> {
        self.verify(&[], &format!("{revision}^{{commit}}"))
    }

    pub fn commit(&self, revision: &str) -> Result<String> {
        let found = self.find_commit(revision)?;
        found.with_context(|| format!("git knows no commit called {revision}"))
    }

    /// The full name of a branch or a tag, such as `refs/heads/main` for `HEAD`.
    pub fn full_name(&self, revision: &str) -> Result<Option<String>> {
        let name = self.verify(&["--symbolic-full-name"], revision)?;
        Ok(name.filter(|it| it.starts_with("refs/")))
    }

    fn verify(&self, options: &[&str], revision: &str) -> Result<Option<String>> {
        // Git would take it for an option, or for the opposite of a revision.
        if revision.starts_with(['-', '^']) {
            bail!("mudpuppy does not work out what {revision} stands for");
        }
        let arguments = [&["rev-parse", "--verify", "--quiet"], options, &[revision]].concat();
        match self.git.run(arguments) {
            Ok(text) => Ok(Some(text.trim_end().to_owned())),
            Err(GitFailure::Failed) => Ok(None),
            Err(failure) => Err(failure.into()),
        }
    }

    /// The commits that the ids in `tips` lead to, and nothing in `others` does. Those are ids, or
    /// options of `git rev-list` such as `--glob`.
    pub fn commits(&self, tips: &[String], others: &[String]) -> Result<Commits> {
        let list = |options: &[&str]| {
            let mut arguments = [&["rev-list"], options].concat();
            arguments.extend(tips.iter().map(String::as_str));
            arguments.push("--not");
            arguments.extend(others.iter().map(String::as_str));
            arguments.push("--");
            self.git.run(arguments)
        };
        let text = list(&["--oneline", &format!("--max-count={MAX_LIST_LINES}")])?;
        let latest: Vec<String> = text.split_terminator('\n').map(str::to_owned).collect();
        let count = if latest.len() < MAX_LIST_LINES {
            latest.len()
        } else {
            list(&["--count"])?.trim().parse()?
        };
        Ok(Commits { count, latest })
    }

    /// The tracked files that `pathspecs` match, each with whether git holds what is on the disk.
    pub fn tracked_files(&self, pathspecs: &[String]) -> Result<Vec<ListedFile>> {
        let mut files = git_index::list_tracked(&self.git, &self.root, pathspecs)?;
        // The index only tells that a file has been touched. Its contents may be the same.
        let mut touched = Vec::new();
        for (position, file) in files.iter_mut().enumerate() {
            if file.state != FileState::Changed {
                continue;
            }
            let path = self.root.join(&file.path);
            match path.symlink_metadata() {
                Ok(metadata) if metadata.is_file() => touched.push((position, path)),
                Ok(_) => {}
                Err(_) => file.state = FileState::Saved,
            }
        }
        for batch in touched.chunks(FILES_PER_RUN) {
            let command = ["hash-object", "--no-filters", "--"].map(Path::new);
            let paths = batch.iter().map(|(_, path)| path.as_path());
            let ids = self.git.run(command.into_iter().chain(paths))?;
            for ((position, _), id) in batch.iter().zip(ids.lines()) {
                if files[*position].object_id == id {
                    files[*position].state = FileState::Saved;
                }
            }
        }
        Ok(files)
    }

    /// Runs a command that lists files, and returns their paths from the root.
    pub fn file_names(&self, command: &[&str], pathspecs: &[String]) -> Result<Vec<String>> {
        let mut arguments = [&command[..1], &["-z"], &command[1..], &["--"]].concat();
        arguments.extend(pathspecs.iter().map(String::as_str));
        let text = self.git.run(arguments)?;
        Ok(text.split_terminator('\0').map(str::to_owned).collect())
    }
}
