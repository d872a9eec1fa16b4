//! Reads a path as Gemini CLI's file tools do, which is not as it is written.

use std::path::Path;

use percent_encoding::percent_decode_str;
use walkdir::WalkDir;

use crate::base::model::edit::FileEdit;
use crate::base::model::gate::CallAction;
use crate::domain::gate::policy::Disk;

/// Gemini CLI looks through only 50 folders for a file, level by level.
const MAX_SEARCH_DEPTH: usize = 50;
const MAX_SEARCHED_ENTRIES: usize = 50_000;
const UNSEARCHED_FOLDERS: &[&str] = &[".git", "node_modules"];

/// The action with the paths that Gemini CLI will use, or `None` if that cannot be told.
pub fn correct(action: CallAction, cwd: &Path, disk: Disk) -> Option<CallAction> {
    let correct_all = |paths: Vec<String>| -> Option<Vec<String>> {
        paths.iter().map(|path| decode(path, cwd, disk)).collect()
    };
    Some(match action {
        CallAction::Read { paths } => CallAction::Read {
            paths: correct_all(paths)?,
        },
        CallAction::List { paths } => CallAction::List {
            paths: correct_all(paths)?,
        },
        CallAction::Edit { files } => {
            let mut corrected = Vec::new();
            for file in files {
                let path = decode(&file.path, cwd, disk)?;
                corrected.extend(locate(FileEdit { path, ..file }, cwd, disk)?);
            }
            CallAction::Edit { files: corrected }
        }
        other => other,
    })
}

/// Drops NUL characters, a leading `@` and `file://`, and decodes percent-escapes.
pub fn decode(path: &str, cwd: &Path, disk: Disk) -> Option<String> {
    let path = path.replace('\0', "");
    let path = without_mention_sign(&path, cwd, disk);
    let is_url = path.starts_with("file://");
    let path = path.strip_prefix("file://").unwrap_or(path);
    // The tools differ in how often they decode, in whether they apply `..` first, and in whether
    // they take `file:` for the name of a folder.
    let decoded = percent_decode_str(path).decode_utf8().ok()?;
    let is_stable = percent_decode_str(&decoded).eq(decoded.bytes());
    let is_ambiguous = !is_stable || (path.contains("..") && (is_url || decoded != path));
    (!is_ambiguous).then(|| decoded.into_owned())
}

/// `@src/a.ts` means `src/a.ts`, unless something is really called `@src`.
fn without_mention_sign<'a>(path: &'a str, cwd: &Path, disk: Disk) -> &'a str {
    let Some(rest) = path.strip_prefix('@') else {
        return path;
    };
    let first_name = path.split(['/', '\\']).next().unwrap_or(path);
    let literal = if first_name == "@" { path } else { first_name };
    if disk.metadata(&cwd.join(literal)).is_some() {
        return path;
    }
    rest.trim_start_matches(['/', '\\'])
}

/// If a replacement names a file that is not there, Gemini CLI edits one whose path ends that way.
/// This returns an edit for each file that it could find.
fn locate(edit: FileEdit, cwd: &Path, disk: Disk) -> Option<Vec<FileEdit>> {
    let needs_text = |old: &Option<String>| old.as_ref().is_some_and(|old| !old.is_empty());
    let needs_file = edit.changes.iter().any(|(old, _)| needs_text(old));
    if !needs_file || Path::new(&edit.path).is_absolute() {
        return Some(vec![edit]);
    }
    if disk == Disk::Remote {
        return None;
    }
    if cwd.join(&edit.path).exists() {
        return Some(vec![edit]);
    }

    let wanted_end = edit.path.replace('\\', "/");
    let walk = WalkDir::new(cwd).max_depth(MAX_SEARCH_DEPTH).into_iter();
    let entries = walk.filter_entry(|it| {
        !UNSEARCHED_FOLDERS
            .iter()
            .any(|name| it.file_name() == *name)
    });
    let mut found = Vec::new();
    for (count, entry) in entries.flatten().enumerate() {
        if count > MAX_SEARCHED_ENTRIES {
            return None;
        }
        let path = entry.path().to_string_lossy();
        if Some(entry.file_name()) == Path::new(&wanted_end).file_name()
            && path.ends_with(&wanted_end)
        {
            let path = path.into_owned();
            found.push(FileEdit {
                path,
                ..edit.clone()
            });
        }
    }
    if found.is_empty() {
        found.push(edit);
    }
    Some(found)
}
