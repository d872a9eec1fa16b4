//! Applies an edit to a text as its host would. The text has LF line ends, whatever its file has.

use super::{FileText, MAX_PREVIEW_BYTES};
use crate::base::model::edit::FileEdit;
use crate::base::model::edit::PreviewObstacle::{PlaceUnknown, TooLarge};

/// Codex takes the first place where a hunk's lines match exactly. Only if there is none does it
/// ignore spaces at the ends of lines, and then at their starts too.
const LINE_FORMS: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];

pub fn apply_edit(edit: &FileEdit, before: &str) -> FileText {
    if edit.deletes {
        return Ok(String::new());
    }
    if !edit.anchors.is_empty() {
        return apply_hunks(edit, before).ok_or(PlaceUnknown);
    }
    let mut text = before.to_owned();
    for (index, (old, new)) in edit.changes.iter().enumerate() {
        let new = new.replace("\r\n", "\n");
        text = match old {
            None => new,
            Some(old) => {
                let old = old.replace("\r\n", "\n");
                replace(&text, &old, &new, edit.replaces_all.contains(&index))?
            }
        };
    }
    Ok(text)
}

fn replace(text: &str, old: &str, new: &str, replaces_all: bool) -> FileText {
    let count = text.matches(old).count();
    let takes_several = replaces_all && !old.is_empty();
    if count == 0 || (count > 1 && !takes_several) {
        return Err(PlaceUnknown);
    }
    if text.len() + count.saturating_mul(new.len()) > MAX_PREVIEW_BYTES {
        return Err(TooLarge);
    }
    Ok(text.replace(old, new))
}

/// Each hunk is looked for after the one before it. Returns `None` if one is not found.
fn apply_hunks(edit: &FileEdit, before: &str) -> Option<String> {
    let lines: Vec<&str> = before.lines().collect();
    let mut result: Vec<&str> = Vec::new();
    let mut appended = Vec::new();
    let mut copied_to = 0;
    let mut search_from = 0;
    for ((old, new), anchor) in edit.changes.iter().zip(&edit.anchors) {
        if let Some(line) = &anchor.after_line {
            search_from = find_lines(&lines, &[line], search_from)? + 1;
        }
        let mut old: Vec<&str> = old.as_ref()?.lines().collect();
        let mut new: Vec<&str> = new.lines().collect();
        // A hunk that only adds lines goes to the end of the file, whatever its anchor says.
        if old.is_empty() {
            appended.extend(new);
            continue;
        }

        let find = |old: &[&str]| {
            let last_place = lines.len().saturating_sub(old.len());
            let earliest = if anchor.is_at_end { last_place } else { 0 };
            find_lines(&lines, old, search_from.max(earliest))
        };
        let mut start = find(&old);
        // A last line that is blank may stand for the end of the file.
        if start.is_none() && old.pop_if(|line| line.is_empty()).is_some() {
            new.pop_if(|line| line.is_empty());
            start = find(&old);
        }
        let start = start?;
        // A context line may have matched loosely. It stays as the file spells it.
        for &(old_index, new_index) in &anchor.context_lines {
            if old_index < old.len()
                && let Some(line) = new.get_mut(new_index)
            {
                *line = lines[start + old_index];
            }
        }
        result.extend(&lines[copied_to..start]);
        result.extend(new);
        copied_to = start + old.len();
        search_from = copied_to;
    }
    result.extend(&lines[copied_to..]);
    result.extend(appended);
    Some(result.into_iter().flat_map(|line| [line, "\n"]).collect())
}

/// Returns the first index from `start` on at which `wanted` occurs in `lines`.
fn find_lines(lines: &[&str], wanted: &[&str], start: usize) -> Option<usize> {
    if wanted.is_empty() {
        return None;
    }
    let offset = LINE_FORMS.iter().find_map(|form| {
        let is_wanted = |place: &[&str]| place.iter().zip(wanted).all(|(a, b)| form(a) == form(b));
        lines[start..].windows(wanted.len()).position(is_wanted)
    })?;
    Some(start + offset)
}
