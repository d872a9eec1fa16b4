//! Asks git which files it holds.

use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::git_runner::{GitFailure, GitRunner};

/// The mode of a submodule, whose own changes are not listed.
const SUBMODULE_MODE: &str = "160000";
/// These make `git ls-files` say enough to tell whether a file has changed, without reading it.
const STATE_OPTIONS: &[&str] = &["-v", "--stage", "--debug"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileState {
    /// Git holds the file as it is on the disk.
    Saved,
    /// Git tracks it, but may not hold what is on the disk.
    Changed,
    Untracked,
}

pub struct ListedFile {
    /// Relative to the checkout.
    pub path: PathBuf,
    pub state: FileState,
    /// The id of its contents in the index. It is empty for an untracked file.
    pub object_id: String,
    pub is_submodule: bool,
}

/// Runs `git ls-files`. It is `None` if git is missing or fails.
fn ls_files(checkout: &Path, options: &[&str], path: &Path) -> Option<String> {
    let command = ["--git-dir=.git", "--literal-pathspecs", "ls-files", "-z"];
    let words = [&command, options, &["--"]].concat();
    let arguments = words.iter().map(Path::new).chain([path]);
    let git = GitRunner::new(checkout, &[checkout.to_owned()]);
    git.run(arguments).ok()
}

/// The absolute path of every tracked file.
pub fn tracked_files(checkout: &Path, disk: Disk) -> Option<Vec<PathBuf>> {
    if disk == Disk::Remote {
        return None;
    }
    let text = ls_files(checkout, &[], checkout)?;
    Some(
        text.split_terminator('\0')
            .map(|it| checkout.join(it))
            .collect(),
    )
}

/// The files at or under `path`, ignored ones included. It is `None` if git cannot tell.
pub fn list(checkout: &Path, path: &Path) -> Option<Vec<ListedFile>> {
    let text = ls_files(checkout, &[STATE_OPTIONS, &["--others"]].concat(), path)?;
    parse_rows(checkout, &text)
}

/// The tracked files that `pathspecs` match, when git reads them in the runner's folder.
pub fn list_tracked(
    git: &GitRunner,
    checkout: &Path,
    pathspecs: &[String],
) -> Result<Vec<ListedFile>, GitFailure> {
    let mut arguments = [&["ls-files", "-z", "--full-name"], STATE_OPTIONS, &["--"]].concat();
    arguments.extend(pathspecs.iter().map(String::as_str));
    parse_rows(checkout, &git.run(arguments)?).ok_or(GitFailure::Failed)
}

fn parse_rows(checkout: &Path, text: &str) -> Option<Vec<ListedFile>> {
    // What `--debug` adds to a row comes after the row's NUL, in lines that are indented.
    let chunks: Vec<(&str, &str)> = text.split('\0').map(split_details).collect();
    let rows = chunks.array_windows();
    rows.map(|[(_, row), (details, _)]| parse_row(checkout, row, details))
        .collect()
}

fn split_details(chunk: &str) -> (&str, &str) {
    let lines = chunk.split_inclusive('\n');
    let length = lines
        .take_while(|it| it.starts_with("  "))
        .map(str::len)
        .sum();
    chunk.split_at(length)
}

/// A row is `? PATH`, or `TAG MODE HASH STAGE`, a tab and the path.
fn parse_row(checkout: &Path, row: &str, details: &str) -> Option<ListedFile> {
    let (tag, rest) = row.split_once(' ')?;
    if tag == "?" {
        return Some(ListedFile {
            path: rest.into(),
            state: FileState::Untracked,
            object_id: String::new(),
            is_submodule: false,
        });
    }
    let (entry, path) = rest.split_once('\t')?;
    let path = PathBuf::from(path);
    let is_submodule = entry.starts_with(SUBMODULE_MODE);
    let is_file = tag == "H" && !is_submodule;
    let state = if is_file && is_unchanged(&checkout.join(&path), details) {
        FileState::Saved
    } else {
        FileState::Changed
    };
    Some(ListedFile {
        path,
        state,
        object_id: entry.split(' ').nth(1)?.to_owned(),
        is_submodule,
    })
}

/// Compares the file's time and size with those in the index, as git does before it reads a file.
fn is_unchanged(file: &Path, details: &str) -> bool {
    let Ok(file) = file.symlink_metadata() else {
        return true;
    };
    details.contains(&format!("mtime: {}:{}\n", file.mtime(), file.mtime_nsec()))
        && details.contains(&format!("size: {}\t", file.len()))
}
