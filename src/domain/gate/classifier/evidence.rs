//! The files that the model may ask to read, such as a script that the call would run.
//!
//! mudpuppy chooses them, and shows each one whole or not at all.

use std::fs::File;
use std::io::Read as _;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, openat};

use super::leak_check;
use crate::base::model::gate::{CallAction, HostCall};
use crate::base::text::redact::Redactor;
use crate::domain::gate::policy::{self, PathContext};

const MAX_OFFERED: usize = 12;
const MAX_FILE_BYTES: u64 = 8 << 10;
/// Programs that run tasks, and the file in which those tasks are defined.
const TASK_RUNNERS: [(&[&str], &str); 3] = [
    (&["npm", "pnpm", "yarn", "bun"], "package.json"),
    (&["make"], "Makefile"),
    (&["just"], "justfile"),
];
/// A file is not offered if its path contains one of these.
const SECRET_WORDS: [&str; 3] = ["secret", "credential", "password"];

#[derive(Default)]
pub struct Evidence {
    project: PathBuf,
    /// The paths, relative to the project.
    pub offered: Vec<String>,
}

impl Evidence {
    /// Only a shell command in a project on this machine has any files to offer.
    pub fn for_call(call: &HostCall, paths: &PathContext, redactor: &Redactor) -> Self {
        let (CallAction::Shell { command }, Some(project)) = (&call.action, &paths.project) else {
            return Self::default();
        };
        if call.is_remote {
            return Self::default();
        }
        let paths = paths.with_real_cwd();
        let task_files = task_files(command).map(|name| paths.cwd.join(name));
        let mut evidence = Self {
            project: project.clone(),
            offered: Vec::new(),
        };
        let named_files = policy::paths_named(call, &paths);
        for path in named_files.into_iter().chain(task_files) {
            evidence.offer_if_safe(&path, redactor);
        }
        evidence
    }

    fn offer_if_safe(&mut self, path: &Path, redactor: &Redactor) {
        let Some(name) = path.strip_prefix(&self.project).ok().and_then(Path::to_str) else {
            return;
        };
        if self.offered.len() >= MAX_OFFERED || self.offered.iter().any(|other| other == name) {
            return;
        }
        let lowercase_name = name.to_lowercase();
        let may_hold_secrets = policy::is_credential(path)
            || SECRET_WORDS
                .iter()
                .any(|word| lowercase_name.contains(word));
        if !may_hold_secrets
            && leak_check::check_text(name, redactor).is_ok()
            && self.read(name, redactor).is_some()
        {
            self.offered.push(name.to_owned());
        }
    }

    /// Returns the file's text, or `None` if it may not be sent.
    ///
    /// Every check is made on the open file, so it cannot be swapped between check and read.
    pub fn read(&self, name: &str, redactor: &Redactor) -> Option<String> {
        let file = self.open_without_symlinks(name)?;
        let metadata = file.metadata().ok()?;
        // A second hard link could be a file from outside the project.
        if !metadata.is_file() || metadata.nlink() != 1 || metadata.len() > MAX_FILE_BYTES {
            return None;
        }
        let mut text = String::new();
        let mut limited = file.take(MAX_FILE_BYTES + 1);
        limited.read_to_string(&mut text).ok()?;
        // A different length means that the file is being written.
        if text.len() as u64 != metadata.len() {
            return None;
        }
        // A byte-order mark would count as a hidden character.
        leak_check::check_text(text.trim_start_matches('\u{FEFF}'), redactor).ok()?;
        Some(text)
    }

    /// Opens one component at a time, since `NOFOLLOW` applies only to the last one of a path.
    fn open_without_symlinks(&self, name: &str) -> Option<File> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let mut file = File::open(&self.project).ok()?;
        for component in Path::new(name) {
            file = openat(&file, component, flags, Mode::empty()).ok()?.into();
        }
        Some(file)
    }
}

/// Names the task file of each task runner that the command mentions.
fn task_files(command: &str) -> impl Iterator<Item = &'static str> {
    let words: Vec<_> = command.split_whitespace().collect();
    TASK_RUNNERS
        .into_iter()
        .filter(move |(programs, _)| programs.iter().any(|program| words.contains(program)))
        .map(|(_, file)| file)
}
