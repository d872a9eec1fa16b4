//! Three-way merging for prose.
//!
//! diff3 calls edits to neighbouring lines a conflict, and two additions at the end of a file as well.
//! In a list of principles both are routine, and the owner reads the result before it is written,
//! so only edits to the same lines conflict here.

use std::ops::Range;

use super::diff::Diff;

const OURS_MARK: &str = "<<<<<<< in the file now\n";
const DIVIDER: &str = "=======\n";
const THEIRS_MARK: &str = ">>>>>>> proposed\n";

#[derive(Debug, PartialEq)]
pub struct Merged {
    /// Holds conflict markers unless `conflicts` is zero.
    pub text: String,
    pub conflicts: usize,
}

struct Edit<'a> {
    base: Range<usize>,
    lines: &'a [String],
    ours: bool,
}

pub fn merge(base: &str, ours: &str, theirs: &str) -> Merged {
    merge_with(base, ours, theirs, |ours, theirs| {
        [OURS_MARK, ours, DIVIDER, theirs, THEIRS_MARK].concat()
    })
}

/// Takes every edit of theirs that does not conflict.
pub fn merge_keeping_ours(base: &str, ours: &str, theirs: &str) -> String {
    merge_with(base, ours, theirs, |ours, _| ours.to_owned()).text
}

type Settle = fn(&str, &str) -> String;

fn merge_with(base: &str, ours: &str, theirs: &str, settle: Settle) -> Merged {
    // The final newline merges apart from the last line, or adding after that line would count as editing it.
    let unfinished = |text: &str| !text.is_empty() && !text.ends_with('\n');
    let finished = |text: &str| format!("{text}{}", if unfinished(text) { "\n" } else { "" });
    let ends_unfinished = unfinished(if unfinished(ours) == unfinished(base) {
        theirs
    } else {
        ours
    });
    let base = finished(base);
    let (ours, theirs) = (
        Diff::new(&base, &finished(ours)),
        Diff::new(&base, &finished(theirs)),
    );
    let base = &ours.old;

    let mut edits: Vec<Edit> = edits(&ours, true).chain(edits(&theirs, false)).collect();
    edits.sort_by_key(|edit| (edit.base.start, edit.base.end));

    let mut merged = Merged {
        text: String::new(),
        conflicts: 0,
    };
    let mut next = 0;
    let mut rest = edits.as_slice();
    while let Some(first) = rest.first() {
        let mut span = first.base.clone();
        let touching = rest.iter().take_while(|edit| {
            let joins = edit.base.start < span.end || edit.base == span;
            span.end = if joins {
                span.end.max(edit.base.end)
            } else {
                span.end
            };
            joins
        });
        let group;
        (group, rest) = rest.split_at(touching.count());
        merged.text.push_str(&base[next..span.start].concat());
        next = span.end;
        merged.resolve(
            &base[span.clone()].concat(),
            &version(base, &span, group, true),
            &version(base, &span, group, false),
            settle,
        );
    }
    merged.text.push_str(&base[next..].concat());
    if ends_unfinished && merged.conflicts == 0 {
        merged.text.pop();
    }
    merged
}

pub fn has_conflict_markers(text: &str) -> bool {
    text.split_inclusive('\n')
        .any(|line| [OURS_MARK.trim(), THEIRS_MARK.trim()].contains(&line.trim()))
}

impl Merged {
    fn resolve(&mut self, base: &str, ours: &str, theirs: &str, settle: Settle) {
        // One side made the other's edit and went on to add whole lines after it.
        let extends = |longer: &str, shorter: &str| {
            (base.is_empty() || !shorter.is_empty()) && longer.starts_with(shorter)
        };
        if ours == base || ours == theirs {
            self.text.push_str(theirs);
        } else if theirs == base || extends(ours, theirs) {
            self.text.push_str(ours);
        } else if extends(theirs, ours) {
            self.text.push_str(theirs);
        } else if base.is_empty() {
            self.text.extend([ours, theirs]);
        } else {
            self.text.push_str(&settle(ours, theirs));
            self.conflicts += 1;
        }
    }
}

fn edits(diff: &Diff, ours: bool) -> impl Iterator<Item = Edit<'_>> {
    diff.hunks.iter().map(move |hunk| Edit {
        base: hunk.old.clone(),
        lines: &diff.new[hunk.new.clone()],
        ours,
    })
}

/// What one side made of the base lines in `span`.
fn version(base: &[String], span: &Range<usize>, group: &[Edit], ours: bool) -> String {
    let mut text = String::new();
    let mut next = span.start;
    for edit in group.iter().filter(|edit| edit.ours == ours) {
        text.extend(
            base[next..edit.base.start]
                .iter()
                .chain(edit.lines)
                .map(String::as_str),
        );
        next = edit.base.end;
    }
    text + &base[next..span.end].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::seeded;

    #[test]
    fn only_edits_to_the_same_lines_conflict() {
        for (base, ours, theirs, merged) in [
            ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
            ("a\n", "a\nours\n", "a\ntheirs\n", "a\nours\ntheirs\n"),
            ("a", "a\nours", "a\ntheirs", "a\nours\ntheirs"),
            ("a\nb\n", "a\nB\n", "a\nB\n", "a\nB\n"),
            ("a\nb\n", "a\n", "a\nb\nc\n", "a\nc\n"),
            ("a\nb\n", "a\nB\n", "a\nnew\nb\n", "a\nnew\nB\n"),
        ] {
            assert_eq!(
                merge(base, ours, theirs),
                Merged {
                    text: merged.to_owned(),
                    conflicts: 0
                }
            );
        }
        let clash = merge("a\nb\nc\n", "a\nours\nc\n", "a\ntheirs\nc\n");
        assert_eq!(
            clash.text,
            format!("a\n{OURS_MARK}ours\n{DIVIDER}theirs\n{THEIRS_MARK}c\n")
        );
        assert_eq!(
            merge("a\nb\n", "a\n", "a\nB\n").conflicts,
            1,
            "deleted here, edited there"
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_added_line_is_lost(base in "([a-e]\n){0,8}", ours in "([a-eO]\n){0,8}", theirs in "([a-eT]\n){0,8}") {
            prop_assert_eq!(&merge(&base, &base, &theirs).text, &theirs);
            prop_assert_eq!(&merge(&base, &ours, &base).text, &ours);
            prop_assert_eq!(&merge(&base, &ours, &ours).text, &ours);
            let merged = merge(&base, &ours, &theirs).text;
            prop_assert_eq!(merged.matches('O').count(), ours.matches('O').count());
            prop_assert_eq!(merged.matches('T').count(), theirs.matches('T').count());
        }
    }
}
