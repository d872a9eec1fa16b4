//! Works out what an edit would really change, for its card.

mod apply;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::policy::{self, Disk};
use crate::base::model::edit::{FileEdit, PreviewObstacle};
use crate::base::model::gate::{CallAction, HostCall};
use crate::base::os::disk;
use crate::base::text::diff::{Diff, Hunk};
use crate::base::text::encoding::DecodedText;
use crate::base::text::redact::Redactor;

/// An edit to a larger file is shown without the lines around it.
const MAX_DIFFED_FILE_BYTES: usize = 1 << 20;
/// For all of a call's files, before and after. It keeps the request under its own limit.
const MAX_PREVIEW_BYTES: usize = 3 << 20;

/// The text of a file, which is empty if there is no such file.
type FileText = Result<String, PreviewObstacle>;

/// Turns each edit into a replacement of the whole file, so that the card's diff has every changed
/// line, with context and true line numbers. An edit for which that fails says why.
pub fn with_whole_file_edits(call: &HostCall, cwd: &Path) -> HostCall {
    let mut call = call.clone();
    let CallAction::Edit { files } = &mut call.action else {
        return call;
    };
    if call.is_remote {
        for edit in files {
            edit.findings.obstacle = Some(PreviewObstacle::Remote);
        }
        return call;
    }

    let mut preview = Preview {
        cwd,
        edited: HashMap::new(),
        removed: HashSet::new(),
        bytes_left: MAX_PREVIEW_BYTES,
    };
    let mut edits = files.iter_mut().peekable();
    while let Some(edit) = edits.next() {
        // A move is shown once, at its destination.
        if !edits.peek().is_some_and(|next| edit.is_source_of(next)) {
            preview.expand(edit);
        }
    }
    call
}

/// Returns the preview as its request stores it: with the changed lines, and not the whole files.
pub fn with_excerpts(preview: &HostCall, redactor: &Redactor) -> HostCall {
    let mut preview = preview.clone();
    if let CallAction::Edit { files } = &mut preview.action {
        for edit in files {
            edit.keep_only_excerpts(redactor);
        }
    }
    preview
}

/// Whether two previews of one call change the same lines of the same files. Lines that the call
/// leaves alone may differ.
pub fn is_same_change(earlier: &HostCall, later: &HostCall) -> bool {
    let (CallAction::Edit { files: earlier }, CallAction::Edit { files: later }) =
        (&earlier.action, &later.action)
    else {
        return true;
    };
    earlier.iter().zip(later).all(|(earlier, later)| {
        earlier == later
            || (earlier.findings == later.findings
                && changed_lines(earlier) == changed_lines(later))
    })
}

/// The removed and the added lines of each hunk.
fn changed_lines(edit: &FileEdit) -> Vec<(Vec<String>, Vec<String>)> {
    let mut lines = Vec::new();
    for (old, new) in &edit.changes {
        let diff = Diff::new(old.as_deref().unwrap_or_default(), new);
        for Hunk { old, new } in diff.hunks {
            lines.push((diff.old[old].to_vec(), diff.new[new].to_vec()));
        }
    }
    lines
}

struct Preview<'a> {
    cwd: &'a Path,
    /// What the call's earlier edits leave in each file, by its real path.
    edited: HashMap<PathBuf, FileText>,
    /// The files that those edits have deleted or moved away.
    removed: HashSet<PathBuf>,
    bytes_left: usize,
}

impl Preview<'_> {
    fn expand(&mut self, edit: &mut FileEdit) {
        let path = self.cwd.join(&edit.path);
        // Deleting a symlink leaves its target alone.
        let deletes_link = edit.deletes && path.is_symlink();
        let real_path = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if deletes_link => {
                policy::resolve_symlinks(folder).join(name)
            }
            _ => policy::resolve_symlinks(&path),
        };
        if real_path != self.apparent_path(&path) {
            edit.findings.real_path = Some(real_path.to_string_lossy().into_owned());
        }
        if deletes_link {
            return;
        }
        let source = edit.moved_from.as_ref().map(|source| self.cwd.join(source));
        // A move onto the same file neither replaces nor removes anything.
        let source = source.filter(|source| policy::resolve_symlinks(source) != real_path);
        edit.findings.overwrites = source.is_some() && self.exists(&real_path);

        let after = self.replace_changes(edit);
        edit.findings.obstacle = after.as_ref().err().copied();
        if edit.deletes {
            self.remove(real_path);
        } else {
            self.removed.remove(&real_path);
            self.edited.insert(real_path, after);
        }
        if let Some(source) = source.filter(|source| !source.is_symlink()) {
            self.remove(policy::resolve_symlinks(&source));
        }
    }

    fn exists(&self, real_path: &Path) -> bool {
        let has_existed = real_path.exists() || self.edited.contains_key(real_path);
        has_existed && !self.removed.contains(real_path)
    }

    fn remove(&mut self, real_path: PathBuf) {
        self.edited.insert(real_path.clone(), Ok(String::new()));
        self.removed.insert(real_path);
    }

    /// Where a path seems to lead. Symlinks in the working folder itself surprise nobody.
    fn apparent_path(&self, path: &Path) -> PathBuf {
        let as_text = Disk::Remote.resolve(path);
        match as_text.strip_prefix(self.cwd) {
            Ok(relative) => policy::resolve_symlinks(self.cwd).join(relative),
            Err(_) => as_text,
        }
    }

    /// Replaces the edit's changes with the file before and after, and returns the latter.
    fn replace_changes(&mut self, edit: &mut FileEdit) -> FileText {
        let before = self.read(edit.moved_from.as_ref().unwrap_or(&edit.path))?;
        let after = apply::apply_edit(edit, &before)?;
        let bytes_left = self.bytes_left.checked_sub(before.len() + after.len());
        self.bytes_left = bytes_left.ok_or(PreviewObstacle::TooLarge)?;
        edit.changes = vec![(Some(before), after.clone())];
        edit.replaces_all.clear();
        edit.anchors.clear();
        Ok(after)
    }

    fn read(&self, path: &str) -> FileText {
        // Hosts differ on whether they expand a tilde, so the file cannot be told.
        if path.trim_start().starts_with("~/") {
            return Err(PreviewObstacle::Unreadable);
        }
        let path = self.cwd.join(path);
        let real_path = policy::resolve_symlinks(&path);
        if let Some(text) = self.edited.get(&real_path) {
            return text.clone();
        }
        if let Ok(metadata) = real_path.metadata() {
            if policy::is_credential(&real_path) || policy::is_credential(&path) {
                return Err(PreviewObstacle::Credentials);
            }
            if metadata.len() > MAX_DIFFED_FILE_BYTES as u64 {
                return Err(PreviewObstacle::TooLarge);
            }
        }
        let decoded = disk::read(&real_path, MAX_DIFFED_FILE_BYTES)
            .and_then(|bytes| DecodedText::new(&bytes.unwrap_or_default()));
        Ok(decoded.map_err(|_| PreviewObstacle::Unreadable)?.text)
    }
}
