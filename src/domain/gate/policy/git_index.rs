//! Asks git which files it holds. This is the only program that the analysis ever runs.

use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::disk::Disk;

/// The mode of a submodule, whose own changes are not listed.
const SUBMODULE_MODE: &str = "160000";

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
}

/// Runs `git ls-files`. It is `None` if git is missing or fails.
fn ls_files(checkout: &Path, options: &[&str], path: &Path) -> Option<String> {
    // The hook runs outside the agent's sandbox, so git must start nothing that the repository's
    // settings name. That rules out a file monitor, and also `--modified`, which runs filters.
    let kept_variables =
        ["PATH", "HOME"].map(|name| (name, std::env::var_os(name).unwrap_or_default()));
    let output = Command::new("git")
        .env_clear()
        .envs(kept_variables)
        .current_dir(checkout)
        .args([
            "--git-dir=.git",
            "--literal-pathspecs",
            "-c",
            "core.fsmonitor=false",
        ])
        .args(["ls-files", "-z"])
        .args(options)
        .arg("--")
        .arg(path)
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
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
    let text = ls_files(checkout, &["-v", "--stage", "--debug", "--others"], path)?;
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
        let state = FileState::Untracked;
        return Some(ListedFile {
            path: rest.into(),
            state,
        });
    }
    let path = PathBuf::from(rest.split_once('\t')?.1);
    let is_file = tag == "H" && !rest.starts_with(SUBMODULE_MODE);
    let state = if is_file && is_unchanged(&checkout.join(&path), details) {
        FileState::Saved
    } else {
        FileState::Changed
    };
    Some(ListedFile { path, state })
}

/// Compares the file's time and size with those in the index, as git does before it reads a file.
fn is_unchanged(file: &Path, details: &str) -> bool {
    let Ok(file) = file.symlink_metadata() else {
        return true;
    };
    details.contains(&format!("mtime: {}:{}\n", file.mtime(), file.mtime_nsec()))
        && details.contains(&format!("size: {}\t", file.len()))
}
