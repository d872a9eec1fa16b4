//! The files that mudpuppy cannot do without may be links, into a repository of dotfiles for
//! example. A backup holds both such a link and a copy of what it leads to.
//!
//! A restore keeps the link if it still leads somewhere. Otherwise the copy takes its place, since
//! a dangling `rules.toml` would mean no rules at all.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use strum::VariantArray as _;

use super::snapshot::same_name_in;
use super::{LINKED_FILES, WORKSPACE_COPY};
use crate::base::config::ConfigFile;
use crate::base::model::SoulFile;
use crate::base::os::disk;
use crate::base::os::home::Home;

/// No settings file or soul file may be larger.
const MAX_COMPARED_BYTES: usize = 2 << 20;

pub fn essential_files(home: &Home, workspace: &Path) -> Vec<PathBuf> {
    settings_files(home)
        .into_iter()
        .chain(soul_files(workspace))
        .collect()
}

fn settings_files(home: &Home) -> [PathBuf; 3] {
    [home.config(), home.rules(), home.secrets()]
}

fn soul_files(workspace: &Path) -> impl Iterator<Item = PathBuf> {
    let files = SoulFile::VARIANTS.iter();
    files.map(|file| workspace.join(file.filename()))
}

/// Chooses between each link of an unpacked home and its copy. Returns what the owner should know.
pub fn settle(unpacked: &Home) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for file in settings_files(unpacked) {
        notes.extend(settle_file(unpacked, &file)?);
    }
    // Broken settings are reported as soon as the home is used.
    let config = ConfigFile::load(unpacked).and_then(|file| file.settings());
    let configured = config.ok().and_then(|config| config.workspace);
    let workspace = unpacked.workspace(configured.as_deref());
    notes.extend(settle_workspace(unpacked, &workspace)?);
    for file in soul_files(&workspace) {
        notes.extend(settle_file(unpacked, &file)?);
    }
    let copies = unpacked.root().join(LINKED_FILES);
    if is_in(unpacked, &copies) && copies.read_dir().is_ok_and(|mut it| it.next().is_none()) {
        fs::remove_dir(copies)?;
    }
    Ok(notes)
}

fn settle_file(unpacked: &Home, link: &Path) -> Result<Option<String>> {
    let copy = same_name_in(&unpacked.root().join(LINKED_FILES), link);
    if !is_in(unpacked, &copy) || !copy.is_file() {
        return Ok(None);
    }
    if is_dangling_link_in(unpacked, link) {
        return replace_link(unpacked, link, &copy).map(Some);
    }
    let read = |path| disk::read(path, MAX_COMPARED_BYTES).ok().flatten();
    if read(link).is_some_and(|content| Some(content) == read(&copy)) {
        fs::remove_file(copy)?;
        return Ok(None);
    }
    Ok(Some(format!(
        "{} leads to a file that has changed since the backup, and that was left as it is. \
         The backup's version is in {}.",
        unpacked.portable_path(link).display(),
        unpacked.portable_path(&copy).display()
    )))
}

fn settle_workspace(unpacked: &Home, workspace: &Path) -> Result<Option<String>> {
    let copy = unpacked.root().join(WORKSPACE_COPY);
    if !copy.is_dir() {
        return Ok(None);
    }
    if is_dangling_link_in(unpacked, workspace) {
        return replace_link(unpacked, workspace, &copy).map(Some);
    }
    let note = match workspace.canonicalize() {
        Ok(real) if real.starts_with(unpacked.root()) => return Ok(None),
        Ok(real) => format!(
            "The workspace {} is outside the home and was not changed. \
             The backup's copy of it is in {WORKSPACE_COPY}/.",
            real.display()
        ),
        Err(_) => format!(
            "The workspace {} does not exist. The backup's copy of it is in {WORKSPACE_COPY}/: \
             move it there, or run `mudpuppy config set workspace {WORKSPACE_COPY}`.",
            unpacked.portable_path(workspace).display()
        ),
    };
    Ok(Some(note))
}

fn replace_link(unpacked: &Home, link: &Path, copy: &Path) -> Result<String> {
    let target = link.read_link()?;
    fs::remove_file(link)?;
    fs::rename(copy, link)?;
    Ok(format!(
        "{} was a link to {}, which does not exist, so the backup's copy has taken its place.",
        unpacked.portable_path(link).display(),
        target.display()
    ))
}

fn is_dangling_link_in(unpacked: &Home, path: &Path) -> bool {
    is_in(unpacked, path) && path.is_symlink() && !path.exists()
}

/// Whether the folder that holds `path` is really inside the home, wherever links lead.
fn is_in(unpacked: &Home, path: &Path) -> bool {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.is_some_and(|folder| folder.starts_with(unpacked.root()))
}
