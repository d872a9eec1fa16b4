//! The files that `rm` deletes, and whether git can bring each of them back.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use walkdir::WalkDir;

use super::finding::{Finding, MAX_LIST_LINES};
use super::repository::Repository;
use crate::base::model::preview::{Preview, PreviewKind};
use crate::base::text::plural;
use crate::domain::gate::policy::git_index::FileState;
use crate::domain::gate::policy::operation::ResolvedCommand;
use crate::domain::gate::policy::{PathContext, is_build_output, resolve_symlinks};

/// How many files and folders are looked at.
const MAX_ENTRIES: usize = 5000;
/// With more targets than this, git lists the whole checkout sooner than it matches them all.
const MAX_PATHSPECS: usize = 100;

/// What becomes of a deleted file. The variants are in the order in which files are named.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    /// A `.git` folder, with all that is in it.
    History,
    Changed,
    Untracked,
    /// It is in no checkout, or its checkout's history is deleted too.
    OutsideGit,
    Ignored,
    BuildOutput,
    Recoverable,
}

impl Fate {
    fn describe(self) -> &'static str {
        match self {
            Self::History => "a repository's history",
            Self::Changed => "has uncommitted changes",
            Self::Untracked => "untracked",
            Self::OutsideGit => "not kept by git",
            Self::Ignored => "ignored by git",
            Self::BuildOutput => "build output",
            Self::Recoverable => "in git",
        }
    }
}

/// What git knows about the files of one checkout, by their absolute paths.
struct Checkout {
    root: PathBuf,
    /// Ignored files are left out.
    states: HashMap<PathBuf, FileState>,
}

impl Checkout {
    fn read(repository: &Repository, targets: &[&PathBuf]) -> Result<Self> {
        let pathspecs: Vec<_> = match targets.len() {
            ..=MAX_PATHSPECS => (targets.iter())
                .map(|it| format!(":(literal){}", it.display()))
                .collect(),
            _ => Vec::new(),
        };
        let root = repository.root.clone();
        let mut states = HashMap::new();
        for file in repository.tracked_files(&pathspecs)? {
            states.insert(root.join(file.path), file.state);
        }
        let untracked = ["ls-files", "--full-name", "--others", "--exclude-standard"];
        for name in repository.file_names(&untracked, &pathspecs)? {
            states.insert(root.join(name), FileState::Untracked);
        }
        Ok(Self { root, states })
    }

    fn fate_of(&self, file: &Path) -> Fate {
        // Git lists a submodule or another repository in the checkout as one entry.
        let mut entries = file.ancestors().take_while(|it| *it != self.root);
        let entry = entries.find_map(|it| Some((it, self.states.get(it)?)));
        let is_built = file.strip_prefix(&self.root).is_ok_and(is_build_output);
        match entry {
            Some((path, _)) if path != file => Fate::OutsideGit,
            Some((_, FileState::Saved)) => Fate::Recoverable,
            Some((_, FileState::Changed)) => Fate::Changed,
            _ if is_built => Fate::BuildOutput,
            Some((_, FileState::Untracked)) => Fate::Untracked,
            None => Fate::Ignored,
        }
    }
}

/// The files that have been found so far.
#[derive(Default)]
struct Tally {
    files: Vec<(Fate, PathBuf)>,
    entries_seen: usize,
    is_incomplete: bool,
}

pub fn preview(
    command: &ResolvedCommand,
    paths: &PathContext,
    deadline: Instant,
) -> Result<Finding> {
    let targets = targets_of(command);
    let mut by_checkout: BTreeMap<Option<PathBuf>, Vec<&PathBuf>> = BTreeMap::new();
    for target in &targets {
        let root = surviving_checkout(target, &targets);
        by_checkout.entry(root).or_default().push(target);
    }

    let mut finding = Finding::default();
    let mut tally = Tally::default();
    for (root, group) in &by_checkout {
        let repository = root
            .as_ref()
            .map(|it| Repository::open(it, paths, deadline));
        let checkout = repository.map(|it| Checkout::read(&it?, group));
        let checkout = checkout.transpose()?;
        // Half of the time is kept back, so that a slow walk still ends in a preview.
        let walk_until = deadline - (deadline - Instant::now()) / 2;
        for target in group {
            tally.walk(target, checkout.as_ref(), walk_until);
            if checkout.is_none() {
                finding.put_at_stake(target.to_string_lossy());
            }
        }
        if let Some(checkout) = &checkout {
            stake_unsaved_files(checkout, &targets, &mut finding);
        }
    }
    finding.show(tally.into_preview(paths));
    Ok(finding)
}

/// The paths that `rm` would act on, without those that lie in another of them.
fn targets_of(command: &ResolvedCommand) -> BTreeSet<PathBuf> {
    let is_recursive = command.has(&["-r", "-R", "--recursive"]);
    let operands = command.operands.iter();
    let mut targets: BTreeSet<PathBuf> = operands
        .filter_map(|operand| locate(&command.folder, operand))
        .filter(|path| (path.symlink_metadata()).is_ok_and(|it| is_recursive || !it.is_dir()))
        .collect();
    let all = targets.clone();
    targets.retain(|path| !path.ancestors().skip(1).any(|it| all.contains(it)));
    targets
}

/// `rm` deletes a symlink itself, unless a slash follows its name. It refuses `.` and `..`.
fn locate(folder: &Path, operand: &str) -> Option<PathBuf> {
    let name = operand.trim_end_matches('/').rsplit('/').next()?;
    if ["", ".", ".."].contains(&name) {
        return None;
    }
    let path = folder.join(operand);
    if operand.ends_with('/') {
        return Some(resolve_symlinks(&path)).filter(|it| it.is_dir());
    }
    Some(resolve_symlinks(path.parent()?).join(name))
}

/// The checkout around a target, unless the same command deletes that checkout's history.
fn surviving_checkout(target: &Path, targets: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let mut folders = target.ancestors().skip(1);
    let root = folders.find(|it| it.join(".git").exists())?;
    let history = root.join(".git");
    let deletes_history = targets.iter().any(|it| it.starts_with(&history));
    (!deletes_history).then(|| root.to_owned())
}

/// These come from git's list, which unlike the walk is never cut short.
fn stake_unsaved_files(checkout: &Checkout, targets: &BTreeSet<PathBuf>, finding: &mut Finding) {
    for (file, state) in &checkout.states {
        if *state != FileState::Saved
            && file.ancestors().any(|it| targets.contains(it))
            && checkout.fate_of(file) != Fate::BuildOutput
        {
            finding.put_at_stake(file.to_string_lossy());
        }
    }
}

impl Tally {
    fn walk(&mut self, target: &Path, checkout: Option<&Checkout>, deadline: Instant) {
        let mut entries = WalkDir::new(target).follow_root_links(false).into_iter();
        while let Some(entry) = entries.next() {
            self.entries_seen += 1;
            if self.entries_seen > MAX_ENTRIES || Instant::now() > deadline {
                self.is_incomplete = true;
                return;
            }
            match entry {
                Ok(entry) if !entry.file_type().is_dir() => {
                    let fate = checkout.map_or(Fate::OutsideGit, |it| it.fate_of(entry.path()));
                    self.files.push((fate, entry.into_path()));
                }
                Ok(entry) if entry.file_name() == ".git" => {
                    entries.skip_current_dir();
                    self.files.push((Fate::History, entry.into_path()));
                }
                Ok(_) => {}
                Err(_) => self.is_incomplete = true,
            }
        }
    }

    fn into_preview(mut self, paths: &PathContext) -> Preview {
        self.files
            .sort_by_cached_key(|(fate, path)| (*fate, path.as_os_str().to_owned()));
        let count_before = |fate| self.files.partition_point(|(it, _)| *it < fate);
        let total = plural(self.files.len(), "file");
        let lost = count_before(Fate::Recoverable);
        let summary = match lost {
            _ if self.is_incomplete => {
                format!("at least {total}; git cannot bring back at least {lost}")
            }
            _ if self.files.is_empty() => "no file".to_owned(),
            0 => format!("{total}, which git can bring back"),
            _ if lost == self.files.len() => format!("{total}, which git cannot bring back"),
            _ => format!("{total}; git cannot bring back {lost} of them"),
        };
        let describe = |(fate, path): &(Fate, PathBuf)| {
            format!("{} ({})", paths.display(path), fate.describe())
        };
        let mut preview = Preview {
            loses_work: count_before(Fate::BuildOutput) > 0,
            lines: self
                .files
                .iter()
                .take(MAX_LIST_LINES)
                .map(describe)
                .collect(),
            omitted_lines: self.files.len().saturating_sub(MAX_LIST_LINES),
            ..Preview::new(PreviewKind::Deletion, summary)
        };
        if self.is_incomplete {
            let caveat = "not every file was looked at: there are too many, or some cannot be read";
            preview.caveats.push(caveat.to_owned());
        }
        preview
    }
}
