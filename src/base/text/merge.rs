//! A three-way merge for prose, in which only edits to the same lines conflict.
//!
//! `base` is the common ancestor, `ours` is the file as it is now, and `theirs` is the proposal.
//!
//! `similar::TextMerge` is not used because, like diff3, it also reports a conflict when the sides
//! edit neighbouring lines or both append to the file. In a list of principles both are routine,
//! and the owner reads the result before it is written. It returns neighbouring edits as a single
//! region, so separating them again would take all of the code below.

use std::ops::Range;

use super::diff::Diff;

const OURS_MARKER: &str = "<<<<<<< in the file now\n";
const DIVIDER: &str = "=======\n";
const THEIRS_MARKER: &str = ">>>>>>> proposed\n";

/// The result of a merge.
#[derive(Debug, PartialEq)]
pub struct Merged {
    /// The merged text. It has conflict markers unless `conflicts` is zero.
    pub text: String,
    pub conflicts: usize,
}

/// Merges the changes of both sides, and puts conflict markers around those that conflict.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Merged {
    merge_with(base, ours, theirs, OnConflict::WriteMarkers)
}

/// Merges the changes of both sides, and keeps our version of those that conflict.
pub fn merge_keeping_ours(base: &str, ours: &str, theirs: &str) -> String {
    merge_with(base, ours, theirs, OnConflict::KeepOurs).text
}

/// Whether `text` still has a marker line that [`merge`] wrote.
pub fn has_conflict_markers(text: &str) -> bool {
    text.lines()
        .map(str::trim)
        .any(|line| line == OURS_MARKER.trim() || line == THEIRS_MARKER.trim())
}

#[derive(Clone, Copy)]
enum OnConflict {
    WriteMarkers,
    KeepOurs,
}

#[derive(Clone, Copy, PartialEq)]
enum MergeSide {
    Ours,
    Theirs,
}

/// One side's replacement for a range of base lines. An empty range is an insertion.
struct LineEdit<'a> {
    side: MergeSide,
    base_range: Range<usize>,
    new_lines: &'a [String],
}

/// Edits that overlap, and so have to be resolved together.
struct EditGroup<'a> {
    base_range: Range<usize>,
    edits: Vec<LineEdit<'a>>,
}

fn merge_with(base: &str, ours: &str, theirs: &str, on_conflict: OnConflict) -> Merged {
    // The final newline is merged separately. Otherwise, appending after a last line that lacks
    // one would count as an edit of that line.
    let terminated_base = with_final_newline(base);
    let our_diff = Diff::new(&terminated_base, &with_final_newline(ours));
    let their_diff = Diff::new(&terminated_base, &with_final_newline(theirs));
    let mut merged = merge_diffs(&our_diff, &their_diff, on_conflict);

    let we_changed_the_ending = lacks_final_newline(ours) != lacks_final_newline(base);
    let decides_the_ending = if we_changed_the_ending { ours } else { theirs };
    if lacks_final_newline(decides_the_ending) && merged.conflicts == 0 {
        merged.text.pop();
    }
    merged
}

fn lacks_final_newline(text: &str) -> bool {
    !text.is_empty() && !text.ends_with('\n')
}

fn with_final_newline(text: &str) -> String {
    if lacks_final_newline(text) {
        format!("{text}\n")
    } else {
        text.to_owned()
    }
}

/// Applies two diffs that have the same old side.
fn merge_diffs(our_diff: &Diff, their_diff: &Diff, on_conflict: OnConflict) -> Merged {
    let base_lines = &our_diff.old;
    let mut edits = edits_in(our_diff, MergeSide::Ours);
    edits.extend(edits_in(their_diff, MergeSide::Theirs));

    let mut text = String::new();
    let mut conflicts = 0;
    let mut next_line = 0;
    for group in group_overlapping(edits) {
        text.push_str(&base_lines[next_line..group.base_range.start].concat());
        next_line = group.base_range.end;

        let base = base_lines[group.base_range.clone()].concat();
        let ours = group.text_of(MergeSide::Ours, base_lines);
        let theirs = group.text_of(MergeSide::Theirs, base_lines);
        if let Some(resolved) = resolve(&base, &ours, &theirs) {
            text.push_str(&resolved);
            continue;
        }
        conflicts += 1;
        match on_conflict {
            OnConflict::WriteMarkers => {
                text.extend([OURS_MARKER, &ours, DIVIDER, &theirs, THEIRS_MARKER]);
            }
            OnConflict::KeepOurs => text.push_str(&ours),
        }
    }
    text.push_str(&base_lines[next_line..].concat());
    Merged { text, conflicts }
}

fn edits_in(diff: &Diff, side: MergeSide) -> Vec<LineEdit<'_>> {
    diff.hunks
        .iter()
        .map(|hunk| LineEdit {
            side,
            base_range: hunk.old.clone(),
            new_lines: &diff.new[hunk.new.clone()],
        })
        .collect()
}

/// Groups edits that share a base line or insert at the same place. The groups are in file order.
fn group_overlapping(mut edits: Vec<LineEdit<'_>>) -> Vec<EditGroup<'_>> {
    edits.sort_by_key(|edit| (edit.base_range.start, edit.base_range.end));
    let mut groups: Vec<EditGroup> = Vec::new();
    for edit in edits {
        match groups.last_mut() {
            Some(group) if group.overlaps(&edit) => {
                group.base_range.end = group.base_range.end.max(edit.base_range.end);
                group.edits.push(edit);
            }
            _ => groups.push(EditGroup {
                base_range: edit.base_range.clone(),
                edits: vec![edit],
            }),
        }
    }
    groups
}

impl EditGroup<'_> {
    /// Whether `edit`, which starts no earlier than this group, belongs to it.
    fn overlaps(&self, edit: &LineEdit) -> bool {
        edit.base_range.start < self.base_range.end || edit.base_range == self.base_range
    }

    /// The group's base lines with the edits of one side applied.
    fn text_of(&self, side: MergeSide, base_lines: &[String]) -> String {
        let mut text = String::new();
        let mut next_line = self.base_range.start;
        for edit in self.edits.iter().filter(|edit| edit.side == side) {
            text.push_str(&base_lines[next_line..edit.base_range.start].concat());
            text.push_str(&edit.new_lines.concat());
            next_line = edit.base_range.end;
        }
        text.push_str(&base_lines[next_line..self.base_range.end].concat());
        text
    }
}

/// Combines two versions of the same base lines. Returns `None` if they conflict.
fn resolve(base: &str, ours: &str, theirs: &str) -> Option<String> {
    // One side made the other's edit and then added more lines after it. A deletion does not
    // count as such an edit, because every text starts with the empty one.
    let extends = |longer: &str, shorter: &str| {
        let is_deletion = shorter.is_empty() && !base.is_empty();
        !is_deletion && longer.starts_with(shorter)
    };
    if ours == base || ours == theirs {
        Some(theirs.to_owned())
    } else if theirs == base || extends(ours, theirs) {
        Some(ours.to_owned())
    } else if extends(theirs, ours) {
        Some(theirs.to_owned())
    } else if base.is_empty() {
        // Both sides inserted at the same place, so both insertions are kept.
        Some(format!("{ours}{theirs}"))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::seeded;

    #[test]
    fn neighbouring_edits_and_appends_do_not_conflict() {
        for (base, ours, theirs, expected) in [
            ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
            ("a\n", "a\nours\n", "a\ntheirs\n", "a\nours\ntheirs\n"),
            ("a", "a\nours", "a\ntheirs", "a\nours\ntheirs"),
            ("a\nb\n", "a\nB\n", "a\nB\n", "a\nB\n"),
            ("a\nb\n", "a\n", "a\nb\nc\n", "a\nc\n"),
            ("a\nb\n", "a\nB\n", "a\nnew\nb\n", "a\nnew\nB\n"),
        ] {
            let merged = merge(base, ours, theirs);
            assert_eq!(merged.text, expected);
            assert_eq!(merged.conflicts, 0);
        }
    }

    #[test]
    fn different_edits_to_the_same_line_conflict() {
        let merged = merge("a\nb\nc\n", "a\nours\nc\n", "a\ntheirs\nc\n");
        let expected = format!("a\n{OURS_MARKER}ours\n{DIVIDER}theirs\n{THEIRS_MARKER}c\n");
        assert_eq!(merged.text, expected);
    }

    #[test]
    fn editing_a_line_that_the_other_side_deleted_conflicts() {
        assert_eq!(merge("a\nb\n", "a\n", "a\nB\n").conflicts, 1);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_added_line_is_lost(
            base in "([a-e]\n){0,8}",
            ours in "([a-eO]\n){0,8}",
            theirs in "([a-eT]\n){0,8}",
        ) {
            prop_assert_eq!(&merge(&base, &base, &theirs).text, &theirs);
            prop_assert_eq!(&merge(&base, &ours, &base).text, &ours);
            prop_assert_eq!(&merge(&base, &ours, &ours).text, &ours);
            let merged = merge(&base, &ours, &theirs).text;
            prop_assert_eq!(merged.matches('O').count(), ours.matches('O').count());
            prop_assert_eq!(merged.matches('T').count(), theirs.matches('T').count());
        }
    }
}
