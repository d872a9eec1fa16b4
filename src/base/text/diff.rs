//! Line diffs. They have no deadline, so that the hunks shown and the hunks applied are the same.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use unicode_segmentation::UnicodeSegmentation;

use super::redact::Redactor;

pub const CONTEXT: usize = 3;
pub const NO_FINAL_NEWLINE: &str = "\\ No newline at end of file";

/// One unbroken run of changed lines: the smallest thing that can be accepted or left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Lines keep their LF, so joining them gives the text back.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub hunks: Vec<Hunk>,
}

pub fn lines(text: &str) -> Vec<String> {
    text.split_inclusive('\n').map(str::to_owned).collect()
}

impl Diff {
    pub fn new(old: &str, new: &str) -> Self {
        let (old, new) = (lines(old), lines(new));
        Self {
            hunks: changed_runs(&old, &new),
            old,
            new,
        }
    }

    /// The same hunks over masked lines. Each side is masked whole, since a key's body is known by its header.
    pub fn masked(mut self, redactor: &Redactor) -> Self {
        for side in [&mut self.old, &mut self.new] {
            let text = side.concat();
            if redactor.has_secret(&text) {
                *side = lines(&redactor.mask(&text));
            }
        }
        self
    }

    pub fn added(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.new.len()).sum()
    }

    pub fn removed(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.old.len()).sum()
    }

    /// For each new line, the old line that it repeats.
    pub fn origins(&self) -> impl Iterator<Item = Option<usize>> {
        let mut origins = Vec::with_capacity(self.new.len());
        let mut next_old = 0;
        for hunk in &self.hunks {
            origins.extend((next_old..hunk.old.start).map(Some));
            origins.extend(hunk.new.clone().map(|_| None));
            next_old = hunk.old.end;
        }
        origins
            .into_iter()
            .chain((next_old..self.old.len()).map(Some))
    }

    /// The old text with only the accepted hunks applied.
    pub fn apply(&self, accepted: impl Fn(usize) -> bool) -> String {
        let mut parts = Vec::new();
        let mut next_old = 0;
        for (_, hunk) in self
            .hunks
            .iter()
            .enumerate()
            .filter(|(index, _)| accepted(*index))
        {
            parts.extend([
                &self.old[next_old..hunk.old.start],
                &self.new[hunk.new.clone()],
            ]);
            next_old = hunk.old.end;
        }
        parts.push(&self.old[next_old..]);
        parts.into_iter().flatten().map(String::as_str).collect()
    }

    /// How many unchanged lines to show before and after a hunk, up to `most`. Neighbours share the gap between them.
    pub fn context(&self, index: usize, most: usize) -> (usize, usize) {
        let hunk = &self.hunks[index].old;
        let before = match index.checked_sub(1) {
            Some(previous) => (hunk.start - self.hunks[previous].old.end).div_ceil(2),
            None => hunk.start,
        };
        let after = match self.hunks.get(index + 1) {
            Some(next) => (next.old.start - hunk.end) / 2,
            None => self.old.len() - hunk.end,
        };
        (before.min(most), after.min(most))
    }

    /// A unified diff that `patch -F0` accepts.
    pub fn unified(&self, filename: &str) -> String {
        let mut patch = format!("--- current/{filename}\n+++ proposed/{filename}\n");
        for group in self
            .hunks
            .chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT)
        {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let (before, after) = (
                first.old.start.min(CONTEXT),
                (self.old.len() - last.old.end).min(CONTEXT),
            );
            let span = |start: usize, end: usize| {
                let count = end + after - (start - before);
                format!("{},{count}", start - before + usize::from(count > 0))
            };
            let _ = writeln!(
                patch,
                "@@ -{} +{} @@",
                span(first.old.start, last.old.end),
                span(first.new.start, last.new.end)
            );
            let mut next_old = first.old.start - before;
            for hunk in group {
                push_lines(&mut patch, ' ', &self.old[next_old..hunk.old.start]);
                push_lines(&mut patch, '-', &self.old[hunk.old.clone()]);
                push_lines(&mut patch, '+', &self.new[hunk.new.clone()]);
                next_old = hunk.old.end;
            }
            push_lines(&mut patch, ' ', &self.old[next_old..next_old + after]);
        }
        patch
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

fn changed_runs(old: &[impl AsRef<str>], new: &[impl AsRef<str>]) -> Vec<Hunk> {
    let mut numbers: HashMap<&str, usize> = HashMap::with_capacity(old.len());
    let mut number = |item| {
        let next = numbers.len();
        *numbers.entry(item).or_insert(next)
    };
    let old: Vec<usize> = old.iter().map(|item| number(item.as_ref())).collect();
    let new: Vec<usize> = new.iter().map(|item| number(item.as_ref())).collect();

    // An item that the other side lacks can match nothing. Leaving those out makes a rewrite linear.
    let shared = |side: &[usize], other: &[usize]| -> (Vec<usize>, Vec<usize>) {
        let mut present = vec![false; numbers.len()];
        other.iter().for_each(|&item| present[item] = true);
        side.iter()
            .copied()
            .enumerate()
            .filter(|&(_, item)| present[item])
            .unzip()
    };
    let ((old_at, old_items), (new_at, new_items)) = (shared(&old, &new), shared(&new, &old));
    let matches = capture_diff_slices(Algorithm::Myers, &old_items, &new_items)
        .into_iter()
        .filter(|op| op.tag() == DiffTag::Equal)
        .flat_map(|op| op.old_range().zip(op.new_range()))
        .map(|(in_old, in_new)| (old_at[in_old], new_at[in_new]));

    let mut hunks = Vec::new();
    let (mut next_old, mut next_new) = (0, 0);
    for (in_old, in_new) in matches.chain([(old.len(), new.len())]) {
        if in_old > next_old || in_new > next_new {
            hunks.push(Hunk {
                old: next_old..in_old,
                new: next_new..in_new,
            });
        }
        (next_old, next_new) = (in_old + 1, in_new + 1);
    }
    hunks
}

/// The byte ranges that differ between two versions of a line.
/// None when the lines have little in common, since marking nearly every word says nothing.
pub fn changed_words(old: &str, new: &str) -> Option<Vec<Hunk>> {
    const LONGEST: usize = 20_000;
    if old.len() + new.len() > LONGEST {
        return None;
    }
    let split = |line| -> (Vec<usize>, Vec<&str>) {
        UnicodeSegmentation::split_word_bound_indices(line).unzip()
    };
    let ((old_at, old_words), (new_at, new_words)) = (split(old), split(new));
    let bytes = |at: &[usize], words: Range<usize>, end: usize| {
        at.get(words.start).copied().unwrap_or(end)..at.get(words.end).copied().unwrap_or(end)
    };
    let mut marks: Vec<Hunk> = Vec::new();
    for run in changed_runs(&old_words, &new_words) {
        let mark = Hunk {
            old: bytes(&old_at, run.old, old.len()),
            new: bytes(&new_at, run.new, new.len()),
        };
        match marks.last_mut() {
            Some(last) if old[last.old.end..mark.old.start].trim().is_empty() => {
                (last.old.end, last.new.end) = (mark.old.end, mark.new.end);
            }
            _ => marks.push(mark),
        }
    }
    let kept = old.len() - marks.iter().map(|mark| mark.old.len()).sum::<usize>();
    (kept * 10 >= old.len().min(new.len()) * 3).then_some(marks)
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
        let (old, new) = (
            "Explain at great length, always.",
            "Explain in few words, always.",
        );
        let marks = changed_words(old, new).unwrap();
        let marked: Vec<_> = marks
            .iter()
            .map(|mark| (&old[mark.old.clone()], &new[mark.new.clone()]))
            .collect();
        assert_eq!(marked, [("at great length", "in few words")]);
        assert_eq!(changed_words(old, "Something else entirely"), None);
    }
}
