//! Line diffs that can be shown, applied hunk by hunk or printed as a patch, and word diffs
//! within a line.
//!
//! Diffing has no deadline, so the same texts always give the same hunks. The hunks that the owner
//! saw are therefore the hunks that get applied.

use std::collections::HashMap;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use unicode_segmentation::UnicodeSegmentation as _;

use super::redact::Redactor;

/// How many unchanged lines are shown on each side of a change.
pub const CONTEXT_LINES: usize = 3;
/// The line that a unified diff puts after a last line that has no line end.
pub const NO_FINAL_NEWLINE: &str = "\\ No newline at end of file";

/// Two lines that are together longer than this get no word diff.
const MAX_WORD_DIFF_BYTES: usize = 20_000;
/// How much of the shorter line has to be unchanged for a word diff to be useful.
const MIN_UNCHANGED_PERCENT: usize = 30;

/// One unbroken run of changes: the smallest thing that the owner can accept or leave out.
///
/// The ranges count lines in a [`Diff`], and bytes in the result of [`changed_words`].
#[derive(Clone, Debug, PartialEq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Two texts and the hunks in which they differ. Each line keeps its LF, so concatenating the
/// lines of a side gives its text back.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub hunks: Vec<Hunk>,
}

/// Splits `text` into lines that keep their LF.
pub fn lines(text: &str) -> Vec<String> {
    text.split_inclusive('\n').map(str::to_owned).collect()
}

impl Diff {
    pub fn new(old: &str, new: &str) -> Self {
        let old = lines(old);
        let new = lines(new);
        let hunks = find_hunks(&old, &new);
        Self { old, new, hunks }
    }

    /// Masks the secrets on both sides and keeps the hunks. Each side is masked as a whole,
    /// because the lines of a private key are only recognised by the header above them.
    pub fn masked(mut self, redactor: &Redactor) -> Self {
        for side in [&mut self.old, &mut self.new] {
            let text = side.concat();
            if redactor.has_secret(&text) {
                *side = lines(&redactor.mask(&text));
            }
        }
        self
    }

    /// The number of added lines.
    pub fn added(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.new.len()).sum()
    }

    /// The number of removed lines.
    pub fn removed(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.old.len()).sum()
    }

    /// Yields, for each line of the new side, its index on the old side, or `None` if it was added.
    pub fn origins(&self) -> impl Iterator<Item = Option<usize>> {
        let mut old_indices = Vec::with_capacity(self.new.len());
        let mut next_old = 0;
        for hunk in &self.hunks {
            old_indices.extend((next_old..hunk.old.start).map(Some));
            old_indices.extend(std::iter::repeat_n(None, hunk.new.len()));
            next_old = hunk.old.end;
        }
        old_indices.extend((next_old..self.old.len()).map(Some));
        old_indices.into_iter()
    }

    /// Returns the old text with some hunks applied. `is_accepted` picks them by index.
    pub fn apply(&self, is_accepted: impl Fn(usize) -> bool) -> String {
        let mut text = String::new();
        let mut next_old = 0;
        for (index, hunk) in self.hunks.iter().enumerate() {
            if is_accepted(index) {
                text.push_str(&self.old[next_old..hunk.old.start].concat());
                text.push_str(&self.new[hunk.new.clone()].concat());
                next_old = hunk.old.end;
            }
        }
        text.push_str(&self.old[next_old..].concat());
        text
    }

    /// Returns how many unchanged lines to show before and after a hunk, up to `max_lines` each.
    /// Neighbouring hunks split the lines between them, so that none is shown twice.
    pub fn context(&self, hunk_index: usize, max_lines: usize) -> (usize, usize) {
        let changed = &self.hunks[hunk_index].old;
        let before = match hunk_index.checked_sub(1) {
            Some(previous) => (changed.start - self.hunks[previous].old.end).div_ceil(2),
            None => changed.start,
        };
        let after = match self.hunks.get(hunk_index + 1) {
            Some(next) => (next.old.start - changed.end) / 2,
            None => self.old.len() - changed.end,
        };
        (before.min(max_lines), after.min(max_lines))
    }

    /// Formats a unified diff that `patch -F0` accepts.
    pub fn unified(&self, filename: &str) -> String {
        let mut patch = format!("--- current/{filename}\n+++ proposed/{filename}\n");
        let share_context =
            |earlier: &Hunk, later: &Hunk| later.old.start - earlier.old.end <= 2 * CONTEXT_LINES;
        for hunks in self.hunks.chunk_by(share_context) {
            self.push_section(&mut patch, hunks);
        }
        patch
    }

    /// Appends one `@@` section that covers `hunks`, which must not be empty.
    fn push_section(&self, patch: &mut String, hunks: &[Hunk]) {
        let first = &hunks[0];
        let last = &hunks[hunks.len() - 1];
        let lines_before = first.old.start.min(CONTEXT_LINES);
        let lines_after = (self.old.len() - last.old.end).min(CONTEXT_LINES);
        let old = first.old.start - lines_before..last.old.end + lines_after;
        let new = first.new.start - lines_before..last.new.end + lines_after;
        patch.push_str(&format!(
            "@@ -{} +{} @@\n",
            header_range(&old),
            header_range(&new)
        ));

        let mut next_old = old.start;
        for hunk in hunks {
            push_lines(patch, ' ', &self.old[next_old..hunk.old.start]);
            push_lines(patch, '-', &self.old[hunk.old.clone()]);
            push_lines(patch, '+', &self.new[hunk.new.clone()]);
            next_old = hunk.old.end;
        }
        push_lines(patch, ' ', &self.old[next_old..old.end]);
    }
}

/// Formats `start,count`. Lines count from 1, and an empty range names the line before it.
fn header_range(lines: &Range<usize>) -> String {
    if lines.is_empty() {
        format!("{},0", lines.start)
    } else {
        format!("{},{}", lines.start + 1, lines.len())
    }
}

fn push_lines(patch: &mut String, sign: char, lines: &[String]) {
    for line in lines {
        patch.push(sign);
        patch.push_str(line);
        if !line.ends_with('\n') {
            patch.extend(["\n", NO_FINAL_NEWLINE, "\n"]);
        }
    }
}

/// Diffs two sequences of lines or words.
fn find_hunks<T: AsRef<str>>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let mut matches = matching_indices(old, new);
    // A sentinel match just past both ends closes the last hunk.
    matches.push((old.len(), new.len()));

    let mut hunks = Vec::new();
    let mut next_old = 0;
    let mut next_new = 0;
    for (old_index, new_index) in matches {
        if old_index > next_old || new_index > next_new {
            hunks.push(Hunk {
                old: next_old..old_index,
                new: next_new..new_index,
            });
        }
        next_old = old_index + 1;
        next_new = new_index + 1;
    }
    hunks
}

/// Returns the old and the new index of each unchanged item, in order.
fn matching_indices<T: AsRef<str>>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let mut interned = HashMap::with_capacity(old.len());
    let old_ids = intern(old, &mut interned);
    let new_ids = intern(new, &mut interned);

    // An item that the other side lacks can match nothing. Leaving those out of the search makes
    // the diff of a complete rewrite linear instead of quadratic.
    let old_shared = SharedItems::new(&old_ids, &new_ids, interned.len());
    let new_shared = SharedItems::new(&new_ids, &old_ids, interned.len());

    let mut matches = Vec::new();
    for op in capture_diff_slices(Algorithm::Myers, &old_shared.ids, &new_shared.ids) {
        if op.tag() == DiffTag::Equal {
            let old_indices = old_shared.indices[op.old_range()].iter().copied();
            let new_indices = new_shared.indices[op.new_range()].iter().copied();
            matches.extend(old_indices.zip(new_indices));
        }
    }
    matches
}

/// Replaces each item with a number, which is faster to compare. Equal items get the same number.
fn intern<'a, T: AsRef<str>>(items: &'a [T], interned: &mut HashMap<&'a str, usize>) -> Vec<usize> {
    let mut ids = Vec::with_capacity(items.len());
    for item in items {
        let unused_id = interned.len();
        ids.push(*interned.entry(item.as_ref()).or_insert(unused_id));
    }
    ids
}

/// The items of one side that also occur on the other side.
struct SharedItems {
    ids: Vec<usize>,
    /// The index of each of `ids` among all the items of its side.
    indices: Vec<usize>,
}

impl SharedItems {
    fn new(side: &[usize], other_side: &[usize], id_count: usize) -> Self {
        let mut is_on_other_side = vec![false; id_count];
        for &id in other_side {
            is_on_other_side[id] = true;
        }
        let (indices, ids) = side
            .iter()
            .copied()
            .enumerate()
            .filter(|&(_, id)| is_on_other_side[id])
            .unzip();
        Self { ids, indices }
    }
}

/// Finds the byte ranges that differ between two versions of a line.
///
/// Returns `None` if the lines are very long, or have so little in common that nearly every word
/// would be highlighted.
pub fn changed_words(old: &str, new: &str) -> Option<Vec<Hunk>> {
    if old.len() + new.len() > MAX_WORD_DIFF_BYTES {
        return None;
    }
    let old_words = SplitLine::new(old);
    let new_words = SplitLine::new(new);
    let mut changes: Vec<Hunk> = Vec::new();
    for hunk in find_hunks(&old_words.words, &new_words.words) {
        let change = Hunk {
            old: old_words.byte_range(hunk.old),
            new: new_words.byte_range(hunk.new),
        };
        match changes.last_mut() {
            // Changes with only spaces between them are easier to read as one.
            Some(last) if old[last.old.end..change.old.start].trim().is_empty() => {
                last.old.end = change.old.end;
                last.new.end = change.new.end;
            }
            _ => changes.push(change),
        }
    }

    let changed_bytes: usize = changes.iter().map(|change| change.old.len()).sum();
    let unchanged_bytes = old.len() - changed_bytes;
    let shorter_length = old.len().min(new.len());
    let is_similar = unchanged_bytes * 100 >= shorter_length * MIN_UNCHANGED_PERCENT;
    is_similar.then_some(changes)
}

/// A line split into words, spaces and punctuation.
struct SplitLine<'a> {
    words: Vec<&'a str>,
    /// The byte offset of each word, followed by the length of the line.
    offsets: Vec<usize>,
}

impl<'a> SplitLine<'a> {
    fn new(line: &'a str) -> Self {
        let (mut offsets, words): (Vec<_>, Vec<_>) = line.split_word_bound_indices().unzip();
        offsets.push(line.len());
        Self { words, offsets }
    }

    fn byte_range(&self, words: Range<usize>) -> Range<usize> {
        self.offsets[words.start]..self.offsets[words.end]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_apply_one_at_a_time() {
        let diff = Diff::new("a\nb\nc\n", "A\nb\nc\nd\n");
        assert_eq!(diff.apply(|hunk| hunk == 0), "A\nb\nc\n");
        assert_eq!(diff.apply(|hunk| hunk == 1), "a\nb\nc\nd\n");
    }

    #[test]
    fn the_unified_form_marks_a_missing_final_newline_and_an_empty_side() {
        let header = "--- current/F\n+++ proposed/F\n";
        let patch = Diff::new("a\nb", "a\nb\nc\n").unified("F");
        assert_eq!(
            patch,
            format!("{header}@@ -1,2 +1,3 @@\n a\n-b\n{NO_FINAL_NEWLINE}\n+b\n+c\n")
        );
        assert_eq!(
            Diff::new("", "a\n").unified("F"),
            format!("{header}@@ -0,0 +1,1 @@\n+a\n")
        );
    }

    #[test]
    fn words_are_marked_only_in_similar_lines() {
        let old = "Explain at great length, always.";
        let new = "Explain in few words, always.";
        let changes = changed_words(old, new).unwrap();
        assert_eq!(changes.len(), 1);
        assert_eq!(&old[changes[0].old.clone()], "at great length");
        assert_eq!(&new[changes[0].new.clone()], "in few words");
        assert_eq!(changed_words(old, "Something else entirely"), None);
    }
}
