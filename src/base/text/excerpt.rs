//! Cuts two versions of a text down to the parts that differ, and puts those parts back in place.

use std::fmt::Write as _;

use super::diff::{CONTEXT_LINES, Diff};

/// Of an unchanged stretch of one line, this many bytes are kept at each end.
const KEPT_LINE_END_BYTES: usize = 500;

/// A run of whole lines as it is before and after a change.
#[derive(Debug, Default, PartialEq)]
pub struct ChangedExcerpt {
    /// How many unchanged lines lie between the excerpt before it, or the start, and this one.
    pub skipped_lines: usize,
    pub old: String,
    pub new: String,
}

/// Returns each change with the lines that a card shows around it. Texts that do not differ give
/// their first line.
pub fn cut(old: &str, new: &str, is_markdown: bool) -> Vec<ChangedExcerpt> {
    let diff = Diff::new(old, new);
    let mut is_kept = lines_near_changes(&diff);
    if is_markdown {
        keep_markdown_outline(&diff.old, &mut is_kept);
    }

    let mut excerpts = Vec::new();
    let mut current = ChangedExcerpt::default();
    let mut hunks = diff.hunks.iter().peekable();
    let mut next = 0;
    while next < diff.old.len() || hunks.peek().is_some() {
        if let Some(hunk) = hunks.next_if(|hunk| hunk.old.start == next) {
            current.old += &diff.old[hunk.old.clone()].concat();
            current.new += &diff.new[hunk.new.clone()].concat();
            next = hunk.old.end;
            continue;
        }
        if is_kept[next] {
            current.old += &diff.old[next];
            current.new += &diff.old[next];
        } else {
            if !current.is_empty() {
                excerpts.push(std::mem::take(&mut current));
            }
            current.skipped_lines += 1;
        }
        next += 1;
    }
    if !current.is_empty() || excerpts.is_empty() {
        excerpts.push(current);
    }
    for excerpt in &mut excerpts {
        excerpt.shorten_unchanged_ends();
    }
    excerpts
}

/// Joins excerpts into two texts in which each line has its true number. A line that was left out
/// gets a stand-in, which is unique so that a diff cannot take it for another.
pub fn join(excerpts: impl IntoIterator<Item = ChangedExcerpt>) -> (String, String) {
    let mut old = String::new();
    let mut new = String::new();
    let mut stand_ins = 0;
    for excerpt in excerpts {
        let mut gap = String::new();
        for _ in 0..excerpt.skipped_lines {
            stand_ins += 1;
            _ = writeln!(gap, "[unchanged line {stand_ins}, not stored]");
        }
        old.extend([&gap, &excerpt.old].map(String::as_str));
        new.extend([&gap, &excerpt.new].map(String::as_str));
    }
    (old, new)
}

/// Has a flag for each line of the old text.
fn lines_near_changes(diff: &Diff) -> Vec<bool> {
    let mut is_kept = vec![false; diff.old.len()];
    for hunk in &diff.hunks {
        let start = hunk.old.start.saturating_sub(CONTEXT_LINES);
        let end = (hunk.old.end + CONTEXT_LINES).min(diff.old.len());
        is_kept[start..end].fill(true);
    }
    if let Some(first) = is_kept.first_mut() {
        *first |= diff.hunks.is_empty();
    }
    is_kept
}

/// A card names the heading above each change, and colours code by the fences around it.
fn keep_markdown_outline(lines: &[String], is_kept: &mut [bool]) {
    let mut heading = None;
    let mut opening_fence: Option<usize> = None;
    for (index, line) in lines.iter().enumerate() {
        if is_kept[index] {
            for above in heading.into_iter().chain(opening_fence) {
                is_kept[above] = true;
            }
        }
        if is_fence(line) {
            match opening_fence.take() {
                Some(opening) => is_kept[index] |= is_kept[opening],
                None => opening_fence = Some(index),
            }
        } else if opening_fence.is_none() && line.starts_with('#') {
            heading = Some(index);
        }
    }
}

/// Whether a line of Markdown opens or closes a block of code.
pub fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("```") || line.starts_with("~~~")
}

impl ChangedExcerpt {
    fn is_empty(&self) -> bool {
        self.old.is_empty() && self.new.is_empty()
    }

    /// A minified file is one line, so its context has to be cut within the line.
    fn shorten_unchanged_ends(&mut self) {
        let start_length = common_length(self.old.chars(), self.new.chars());
        let (start, old) = self.old.split_at(start_length);
        let new = &self.new[start_length..];
        let end_length = common_length(old.chars().rev(), new.chars().rev());
        let (old, end) = old.split_at(old.len() - end_length);
        let new = &new[..new.len() - end_length];

        let start = shorten_lines(start);
        let end = shorten_lines(end);
        self.new = format!("{start}{new}{end}");
        self.old = format!("{start}{old}{end}");
    }
}

/// How many bytes the two have in common before they first differ.
fn common_length(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
    let common = old.zip(new).take_while(|(old, new)| old == new);
    common.map(|(character, _)| character.len_utf8()).sum()
}

fn shorten_lines(text: &str) -> String {
    let shorten = |line: &str| {
        if line.len() <= 4 * KEPT_LINE_END_BYTES {
            return line.to_owned();
        }
        let start = line.floor_char_boundary(KEPT_LINE_END_BYTES);
        let end = line.floor_char_boundary(line.len() - KEPT_LINE_END_BYTES);
        let gap = format!("[{} unchanged bytes, not stored]", end - start);
        [&line[..start], &gap, &line[end..]].concat()
    };
    text.split_inclusive('\n').map(shorten).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn numbered(count: usize) -> String {
        (1..=count).map(|number| format!("{number}\n")).collect()
    }

    #[test]
    fn only_the_lines_near_a_change_are_kept() {
        let old = numbered(1000);
        let expected = ChangedExcerpt {
            skipped_lines: 496,
            old: "497\n498\n499\n500\n501\n502\n503\n".to_owned(),
            new: "497\n498\n499\nx\n501\n502\n503\n".to_owned(),
        };
        assert_eq!(cut(&old, &old.replace("500", "x"), false), [expected]);
        assert_eq!(cut(&old, &old, false)[0].old, "1\n");
        assert_eq!(cut("", "", false), [ChangedExcerpt::default()]);
    }

    #[test]
    fn markdown_keeps_the_heading_and_the_fences_around_a_change() {
        let body = "text\n".repeat(5);
        let old = format!("# A\n{body}# B\n{body}```sh\n# c\n{body}old\n{body}```\n{body}");
        let excerpts = cut(&old, &old.replace("old", "new"), true);
        let kept: String = excerpts.iter().map(|it| it.new.as_str()).collect();
        assert_eq!(kept.replace("text\n", ""), "# B\n```sh\nnew\n```\n");
    }

    #[test]
    fn a_very_long_line_keeps_what_is_near_its_change() {
        let side = "é".repeat(50_000);
        let excerpts = cut(&format!("{side}a{side}"), &format!("{side}b{side}"), false);
        let new = &excerpts[0].new;
        assert!(new.len() < 2200, "{}", new.len());
        assert!(new.contains("ébé") && new.contains("[99000 unchanged bytes"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(18),
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_joined_excerpts_give_the_same_patch(
            edits in prop::collection::vec((0..60_usize, 0..3_usize, 0..3_usize), 0..5),
            is_markdown: bool,
        ) {
            let old = numbered(60);
            let mut lines = crate::base::text::diff::lines(&old);
            for (at, removed, added) in edits {
                let at = at.min(lines.len());
                let end = (at + removed).min(lines.len());
                lines.splice(at..end, vec!["new\n".to_owned(); added]);
            }
            let new = lines.concat();
            let (joined_old, joined_new) = join(cut(&old, &new, is_markdown));
            prop_assert_eq!(
                Diff::new(&joined_old, &joined_new).unified("f"),
                Diff::new(&old, &new).unified("f")
            );
        }
    }
}
