//! Lists what a backup takes from the home and from a workspace outside it. Links are not followed.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use walkdir::{DirEntry, WalkDir};

use super::WORKSPACE_COPY;
use crate::base::os::disk;
use crate::base::os::home::Home;

/// Something that goes into the backup.
pub struct BackupSource {
    pub path: PathBuf,
    /// Its path in the backup.
    pub name: PathBuf,
}

#[derive(Default)]
pub struct BackupListing {
    /// Each folder comes before what is in it.
    pub sources: Vec<BackupSource>,
    /// A sentence for each thing that was left out, and that the owner might expect to find.
    pub omissions: Vec<String>,
}

/// How much of a folder is taken.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Everything,
    /// A workspace outside the home may be a project, with gigabytes that a build makes again.
    WithoutCaches,
    /// A workspace such as `~` holds all of the user's files, with their keys.
    Markdown,
}

enum Choice {
    Take,
    Skip,
    SkipAndSay(&'static str),
}

/// Its paths are all free of links.
pub struct BackupWalk {
    root: PathBuf,
    data: PathBuf,
    outside_workspace: Option<PathBuf>,
    with_secrets: bool,
    /// Where `secrets.env` leads, if it exists.
    secrets: Option<PathBuf>,
    /// The folders of the home whose names this backup needs for its own copies.
    replaced: Vec<PathBuf>,
}

impl BackupWalk {
    pub fn new(home: &Home, workspace: &Path, with_secrets: bool) -> Result<Self> {
        let real = |path: &Path| {
            disk::unless_missing(path.canonicalize())
                .with_context(|| disk::failure_message("read", path))
        };
        let root = real(home.root())?.context("the home is gone")?;
        let mut walk = Self {
            data: real(&home.data())?.context("the home's data folder is gone")?,
            outside_workspace: real(workspace)?.filter(|folder| !folder.starts_with(&root)),
            with_secrets,
            secrets: home.secrets().canonicalize().ok(),
            replaced: Vec::new(),
            root,
        };
        if walk.outside_workspace.is_some() {
            walk.reserve(WORKSPACE_COPY);
        }
        Ok(walk)
    }

    /// Leaves out the home's own folder of this name.
    pub fn reserve(&mut self, name: &str) {
        self.replaced.push(self.root.join(name));
    }

    pub fn list(&self) -> Result<BackupListing> {
        let mut listing = BackupListing::default();
        self.add_tree(&mut listing, &self.root, "", Extent::Everything)?;
        if let Some(workspace) = &self.outside_workspace {
            let extent = if self.root.starts_with(workspace) || holds_user_home(workspace) {
                listing.omissions.push(format!(
                    "only the Markdown files of {} are saved, because it is more than a workspace",
                    workspace.display()
                ));
                Extent::Markdown
            } else {
                Extent::WithoutCaches
            };
            self.add_tree(&mut listing, workspace, WORKSPACE_COPY, extent)?;
        }
        Ok(listing)
    }

    fn add_tree(
        &self,
        listing: &mut BackupListing,
        folder: &Path,
        name_in_backup: &str,
        extent: Extent,
    ) -> Result<()> {
        // The home itself has no name in the backup, and so no entry.
        let min_depth = usize::from(name_in_backup.is_empty());
        let walk = WalkDir::new(folder).min_depth(min_depth);
        let mut entries = walk.sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    disk::unless_missing::<()>(Err(error.into()))
                        .with_context(|| disk::failure_message("read", &path))?;
                    listing.omissions.push(removed_meanwhile(&path));
                    continue;
                }
            };
            match self.choose(&entry, extent) {
                // In a tree of Markdown files, only the folders above one of them come back.
                Choice::Take if extent == Extent::Markdown && entry.file_type().is_dir() => {
                    continue;
                }
                Choice::Take => {
                    let relative = entry.path().strip_prefix(folder)?;
                    listing.sources.push(BackupSource {
                        name: Path::new(name_in_backup).iter().chain(relative).collect(),
                        path: entry.into_path(),
                    });
                    continue;
                }
                Choice::Skip => {}
                Choice::SkipAndSay(reason) => {
                    let path = entry.path().display();
                    listing.omissions.push(format!("skipped {path}: {reason}"));
                }
            }
            if entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
        }
        Ok(())
    }

    fn choose(&self, entry: &DirEntry, extent: Extent) -> Choice {
        let path = entry.path();
        let file_type = entry.file_type();
        let is_data = path == self.data || path == self.root.join("data");
        if is_data || path == self.root || disk::is_temporary(entry.file_name()) {
            return Choice::Skip;
        }
        if self.replaced.iter().any(|folder| folder == path) {
            return Choice::SkipAndSay(
                "an earlier restore left it, and this backup has a newer copy",
            );
        }
        if !self.with_secrets && self.holds_secrets(entry) {
            return if path == self.root.join("secrets.env") {
                Choice::Skip
            } else {
                Choice::SkipAndSay("it may hold secrets; --with-secrets includes it")
            };
        }
        if file_type.is_dir() {
            let is_skipped = extent != Extent::Everything && entry.depth() > 0 && is_cache(path);
            return match extent {
                Extent::WithoutCaches if is_skipped => Choice::SkipAndSay("a build makes it again"),
                Extent::Markdown if is_skipped => Choice::Skip,
                _ => Choice::Take,
            };
        }
        if extent == Extent::Markdown && path.extension().is_none_or(|ending| ending != "md") {
            return Choice::Skip;
        }
        if file_type.is_file() || file_type.is_symlink() {
            Choice::Take
        } else {
            Choice::SkipAndSay("it is a socket, a pipe or a device")
        }
    }

    /// This also matches an editor's copy, such as `secrets.env~`.
    fn holds_secrets(&self, entry: &DirEntry) -> bool {
        let name = entry.file_name().to_string_lossy();
        name.trim_start_matches(['.', '#'])
            .starts_with("secrets.env")
            || self.secrets.as_deref() == Some(entry.path())
    }
}

pub fn removed_meanwhile(path: &Path) -> String {
    format!(
        "skipped {}: it was removed during the backup",
        path.display()
    )
}

/// Whether `folder`, which is free of links, is the user's home folder or lies above it.
pub fn holds_user_home(folder: &Path) -> bool {
    let user_home = std::env::home_dir().and_then(|path| path.canonicalize().ok());
    user_home.is_some_and(|path| path.starts_with(folder))
}

/// Cargo, uv, pytest and others mark their folders with `CACHEDIR.TAG`. npm does not.
fn is_cache(folder: &Path) -> bool {
    let is_npms =
        folder.ends_with("node_modules") && folder.with_file_name("package.json").exists();
    is_npms || folder.join("CACHEDIR.TAG").exists()
}
