//! The files that a search such as `find` or `grep -r` may reach, worked out without running it.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walkdir::WalkDir;

use crate::domain::gate::policy::disk::Disk;
use crate::domain::gate::policy::path_access::{AccessKind, PathAccess};
use crate::domain::gate::policy::protection::is_credential_on;
use crate::domain::gate::policy::recovery;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

/// How many files and folders are looked at to find symlinks.
const MAX_ENTRIES: usize = 50_000;

/// Whether a search, or the program that reads what it finds, goes through symlinks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symlinks {
    Followed,
    Skipped,
}

/// Some of the paths under some folders.
#[derive(Debug)]
pub struct FileSearch {
    roots: Vec<PathAccess>,
    /// Each name that is found matches one of these globs. If there are none, any name can be.
    name_patterns: Vec<String>,
    symlinks: Symlinks,
}

impl FileSearch {
    pub fn new(roots: Vec<PathAccess>, name_patterns: Vec<String>, symlinks: Symlinks) -> Self {
        Self {
            roots,
            name_patterns,
            symlinks,
        }
    }

    /// Records that each path that is found gets an access of this kind.
    pub fn add_accesses(&self, kind: AccessKind, disk: Disk, segment: &mut ParsedSegment) {
        let root_kind = match kind {
            AccessKind::List => AccessKind::List,
            AccessKind::Read | AccessKind::ReadTree => AccessKind::ReadTree,
            _ => AccessKind::WriteInside,
        };
        let roots = self.roots.iter().cloned();
        segment.accesses.extend(roots.map(|root| PathAccess {
            kind: root_kind,
            ..root
        }));
        segment
            .accesses
            .extend(self.files_sought_by_name(kind, disk));

        let follows_symlinks = self.symlinks == Symlinks::Followed && disk == Disk::Local;
        if !follows_symlinks || root_kind != AccessKind::ReadTree {
            return;
        }
        let Some(symlinks) = self.find_symlinks() else {
            let does = "goes through more than 50,000 files, which are too many to check for \
                        symlinks that lead out of the project";
            return segment.add_doubt(Decider::Host, does);
        };
        let through_symlinks = symlinks
            .iter()
            .map(|it| PathAccess::new(root_kind, disk, it));
        segment.accesses.extend(through_symlinks);
    }

    pub fn roots(&self) -> &[PathAccess] {
        &self.roots
    }

    /// Whether all that it can find is the output of a build.
    pub fn finds_only_build_output(&self) -> bool {
        let is_built = |pattern: &String| recovery::is_build_output(Path::new(pattern));
        !self.name_patterns.is_empty() && self.name_patterns.iter().all(is_built)
    }

    /// Reads each name pattern as a file name, so that a search for `*.env` counts as one for
    /// `.env`. It keeps the names of credential files, and of existing files that may be written.
    fn files_sought_by_name(&self, kind: AccessKind, disk: Disk) -> Vec<PathAccess> {
        let mut files = Vec::new();
        for root in &self.roots {
            for pattern in &self.name_patterns {
                let name = pattern.trim_start_matches("**/").replace('*', "");
                let file = PathAccess::new(kind, disk, &root.resolved.join(name));
                let may_be_written = kind.may_write() && disk.may_be_file(&file.resolved);
                if may_be_written || is_credential_on(disk, &file.lexical) {
                    files.push(file);
                }
            }
        }
        files
    }

    /// The symlinks that the search may go through, or `None` if the tree is too large.
    fn find_symlinks(&self) -> Option<Vec<PathBuf>> {
        // If one pattern is malformed, every name counts as a match.
        let patterns = self.name_patterns.iter().map(|text| Pattern::new(text));
        let mut patterns: Vec<Pattern> = patterns.collect::<Result<_, _>>().unwrap_or_default();
        // So it does if programs read one differently, as with `[^a]` and `\a`.
        if self.name_patterns.iter().any(|it| it.contains(['[', '\\'])) {
            patterns.clear();
        }
        let ignore_case = MatchOptions {
            case_sensitive: false,
            ..MatchOptions::new()
        };
        let is_sought = |name: &str| {
            patterns.is_empty() || patterns.iter().any(|it| it.matches_with(name, ignore_case))
        };

        let entries = self.roots.iter().flat_map(|root| {
            let entries = WalkDir::new(&root.resolved).into_iter();
            entries.filter_entry(|entry| entry.file_name() != ".git")
        });
        let mut symlinks = Vec::new();
        // The search cannot read an entry that is unreadable here, so those are skipped.
        for (count, entry) in entries.flatten().enumerate() {
            if count > MAX_ENTRIES {
                return None;
            }
            if entry.path_is_symlink()
                && (is_sought(&entry.file_name().to_string_lossy()) || entry.path().is_dir())
            {
                symlinks.push(entry.into_path());
            }
        }
        Some(symlinks)
    }
}
