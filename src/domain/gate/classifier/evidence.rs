//! The files that the model may ask to read. mudpuppy picks them, and each is shown whole or not at all.

use std::fs::File;
use std::io::Read as _;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, openat};

use super::leak_check;
use crate::base::model::gate::{CallAction, HostCall};
use crate::base::text::is_among;
use crate::base::text::redact::Redactor;
use crate::domain::gate::policy::{self, PathContext};

const MOST_OFFERED: usize = 12;
const LARGEST: u64 = 8 << 10;
/// A program, and the file that says what it runs.
const RECIPES: [(&str, &str); 3] = [
    ("npm pnpm yarn bun", "package.json"),
    ("make", "Makefile"),
    ("just", "justfile"),
];

pub struct Evidence {
    project: PathBuf,
    /// From the project.
    pub offered: Vec<String>,
}

impl Evidence {
    pub fn for_call(call: &HostCall, places: &PathContext, redactor: &Redactor) -> Self {
        let mut evidence = Self {
            project: places.project.clone().unwrap_or_default(),
            offered: Vec::new(),
        };
        let (CallAction::Shell { command }, Some(project)) = (&call.action, &places.project) else {
            return evidence;
        };
        let places = &places.with_real_cwd();
        let recipes = RECIPES.iter().filter(|(programs, _)| {
            command
                .split_whitespace()
                .any(|word| is_among(word, programs))
        });
        for path in policy::paths_named(call, places)
            .into_iter()
            .chain(recipes.map(|(_, name)| places.cwd.join(name)))
        {
            let Some(name) = path.strip_prefix(project).ok().and_then(Path::to_str) else {
                continue;
            };
            let sounds_secret = policy::is_credential(&path)
                || ["secret", "credential", "password"]
                    .iter()
                    .any(|word| name.to_lowercase().contains(word));
            let is_new = evidence.offered.len() < MOST_OFFERED
                && !evidence.offered.iter().any(|known| known == name);
            if is_new
                && !sounds_secret
                && leak_check::flaw_in(name, redactor).is_none()
                && evidence.read(name, redactor).is_some()
            {
                evidence.offered.push(name.to_owned());
            }
        }
        evidence
    }

    /// Each step is opened without following a symlink, and all is checked on the open file, so nothing can be swapped in between.
    pub fn read(&self, name: &str, redactor: &Redactor) -> Option<String> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file =
            Path::new(name)
                .iter()
                .try_fold(File::open(&self.project).ok()?, |folder, step| {
                    openat(&folder, step, flags, Mode::empty())
                        .ok()
                        .map(File::from)
                })?;
        let about = file
            .metadata()
            .ok()
            .filter(|about| about.is_file() && about.nlink() == 1 && about.len() <= LARGEST)?;
        let mut text = String::new();
        let length = file.take(LARGEST + 1).read_to_string(&mut text).ok()?;
        (length as u64 == about.len()
            && leak_check::flaw_in(text.trim_start_matches('\u{FEFF}'), redactor).is_none())
        .then_some(text)
    }
}
