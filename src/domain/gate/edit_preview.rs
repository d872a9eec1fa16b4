//! Works out what an edit would really change, for its card.

use std::path::Path;

use super::policy;
use crate::base::model::edit::FileEdit;
use crate::base::model::gate::{CallAction, HostCall};
use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;

/// An edit to a larger file is shown without the lines around it.
const MAX_DIFFED_FILE_BYTES: usize = 1 << 20;

/// Turns each edit into a replacement of the whole file where it can, so that the card's diff has
/// context and true line numbers.
pub fn with_whole_file_edits(call: &HostCall, cwd: &Path) -> HostCall {
    let mut call = call.clone();
    if let CallAction::Edit { files } = &mut call.action
        && !call.is_remote
    {
        for edit in files {
            if let Some(before) = text_for_diff(&cwd.join(&edit.path))
                && let Some(after) = apply_edit(edit, &before)
            {
                edit.changes = vec![(Some(before), after)];
            }
        }
    }
    call
}

/// Returns `None` for a file that is missing, large or not text, or that may hold credentials.
fn text_for_diff(path: &Path) -> Option<String> {
    let path = policy::resolve_symlinks(path);
    if policy::is_credential(&path) {
        return None;
    }
    let bytes = disk::read(&path, MAX_DIFFED_FILE_BYTES).ok()??;
    Some(DecodedText::new(&bytes).ok()?.text)
}

/// Returns `None` if a piece of text to be replaced does not occur exactly once.
fn apply_edit(edit: &FileEdit, before: &str) -> Option<String> {
    if edit.deletes {
        return Some(String::new());
    }
    let mut text = before.to_owned();
    for (old, new) in &edit.changes {
        text = match old.as_deref() {
            None => new.replace("\r\n", "\n"),
            Some(old) if text.matches(old).count() == 1 => text.replace(old, new),
            Some(_) => return None,
        };
    }
    Some(text)
}
