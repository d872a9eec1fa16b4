//! Measures and wraps text in terminal cells. The text must be escaped already.
//!
//! This does not use `textwrap`, which measures and breaks by character. It would split a joined
//! emoji and disagree with ratatui about its width. It also drops the spaces at a break and gives
//! no byte ranges, whereas a diff must show every byte and lays its styles over those ranges.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// The width in cells, summed by grapheme, which is how the console draws text.
pub fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.graphemes(true).map(UnicodeWidthStr::width).sum()
    }
}

/// A place where a row can end.
struct BreakPoint {
    offset: usize,
    /// The cells from the start of the row to this place.
    row_width: usize,
}

/// Splits `line` into byte ranges that each fit in `columns`, and together cover all of it.
/// A row ends after a space where there is one.
pub fn wrap(line: &str, columns: usize) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let mut row_start = 0;
    if width(line) > columns {
        let mut row_width = 0;
        let mut after_last_space = None;
        for (offset, grapheme) in line.grapheme_indices(true) {
            let cells = grapheme.width();
            while row_width + cells > columns && offset > row_start {
                let here = BreakPoint { offset, row_width };
                let end = after_last_space.take().unwrap_or(here);
                rows.push(row_start..end.offset);
                row_start = end.offset;
                row_width -= end.row_width;
            }
            row_width += cells;
            if grapheme == " " {
                let offset = offset + 1;
                after_last_space = Some(BreakPoint { offset, row_width });
            }
        }
    }
    rows.push(row_start..line.len());
    rows
}

/// The rows of `text`, which may have several lines.
pub fn wrapped(text: &str, columns: usize) -> impl Iterator<Item = &str> {
    text.split('\n')
        .flat_map(move |line| wrap(line, columns).into_iter().map(|range| &line[range]))
}

/// Makes `text` exactly `columns` cells wide, by padding it or by cutting it with an ellipsis.
pub fn fit(text: &str, columns: usize) -> String {
    let needs_ellipsis = width(text) > columns && columns > 0;
    let room = columns - usize::from(needs_ellipsis);
    let mut fitted = String::new();
    let mut used = 0;
    for grapheme in text.graphemes(true) {
        if used + grapheme.width() > room {
            break;
        }
        used += grapheme.width();
        fitted.push_str(grapheme);
    }
    if needs_ellipsis {
        fitted.push('…');
    }
    fitted + &" ".repeat(room - used)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::{fuzz, seeded};
    use crate::base::text::escape;

    #[test]
    fn words_stay_whole_where_they_can() {
        assert_eq!(
            wrapped("one two three\n日本語です", 8).collect::<Vec<_>>(),
            ["one two ", "three", "日本語で", "す"]
        );
    }

    #[test]
    fn a_joined_emoji_is_two_cells_wide_and_is_never_split() {
        let family = "👩\u{200D}👧";
        let line = family.repeat(3);
        let rows: Vec<_> = wrapped(&line, 5).collect();
        assert_eq!(rows, [&family.repeat(2), family]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn wrapping_drops_nothing_and_overflows_nothing(line in "[a-c 日é😀]{0,60}", columns in 2..20usize) {
            let rows: Vec<_> = wrapped(&line, columns).collect();
            prop_assert_eq!(&rows.concat(), &line);
            prop_assert!(rows.iter().all(|row| width(row) <= columns));
            prop_assert_eq!(width(&fit(&line, columns)), columns);
        }
    }

    #[test]
    fn wrapping_loses_nothing_and_fitting_fills_the_width() {
        let soul = include_str!("../../../tests/fixtures/SOUL.md");
        fuzz(
            &["plain words 日本語 👩‍👧 क्‍ष\tend", soul],
            |text| {
                let line = escape::line(text);
                assert_eq!(wrapped(&line, 9).collect::<String>(), line);
                assert_eq!(width(&fit(&line, 9)), 9);
            },
        );
    }
}
