//! Applies a diff of the TypeScript mudpuppy backwards.
//!
//! These diffs look like unified diffs, but the text was split on LF, so a final newline counts as
//! one more, empty, line.

/// The two lines that name the files.
const HEADER_LINES: usize = 2;

/// Returns the text from which `diff` made `new_text`, or `None` if the diff does not fit it.
pub fn original_text(new_text: &str, diff: &str) -> Option<String> {
    let mut diff_lines = diff.split('\n').skip(HEADER_LINES).peekable();
    if !diff_lines.peek()?.starts_with("@@") {
        return None;
    }
    let new_lines: Vec<&str> = new_text.split('\n').collect();
    let mut old_lines: Vec<&str> = Vec::new();
    // The index of the first of `new_lines` that the diff has not covered yet.
    let mut next = 0;
    for line in diff_lines {
        match line.split_at_checked(1)? {
            ("@", hunk_header) => {
                let start = hunk_start(hunk_header)?;
                old_lines.extend(new_lines.get(next..start)?);
                next = start;
            }
            ("-", removed) => old_lines.push(removed),
            ("+", added) if new_lines.get(next) == Some(&added) => next += 1,
            (" ", unchanged) if new_lines.get(next) == Some(&unchanged) => {
                old_lines.push(unchanged);
                next += 1;
            }
            _ => return None,
        }
    }
    old_lines.extend(new_lines.get(next..)?);
    Some(old_lines.join("\n"))
}

/// Reads the index of a hunk's first new line from a header such as `@@ -10,4 +12,5 @@`.
fn hunk_start(header: &str) -> Option<usize> {
    let (_, after_plus) = header.split_once('+')?;
    let (range, _) = after_plus.split_once(' ')?;
    let (line_number, length) = range.split_once(',')?;
    let line_number: usize = line_number.parse().ok()?;
    // Line numbers start at 1, but an empty range names the line before it.
    match length {
        "0" => Some(line_number),
        _ => Some(line_number.saturating_sub(1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_is_reversed_only_if_it_fits_the_text() {
        for (hunks, expected) in [
            ("@@ -2,2 +2,2 @@\n-old\n+b\n c", Some("a\nold\nc\n")),
            ("@@ -2,1 +1,0 @@\n-old", Some("a\nold\nb\nc\n")),
            ("@@ -3,1 +3,2 @@\n+c\n ", Some("a\nb\n")),
            ("@@ -2,1 +2,1 @@\n-old\n+other", None),
            ("@@ -9,1 +9,1 @@\n-old", None),
            ("-old", None),
            ("", None),
        ] {
            let diff = format!("--- a\n+++ b\n{hunks}");
            let original = original_text("a\nb\nc\n", &diff);
            assert_eq!(original.as_deref(), expected, "{hunks:?}");
        }
    }
}
