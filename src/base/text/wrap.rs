//! Measuring and wrapping in terminal cells. The text must be escaped already.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Summed per grapheme, as the console draws it.
pub fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.graphemes(true).map(UnicodeWidthStr::width).sum()
    }
}

/// Byte ranges that cover all of `line` and each fit in `columns`, broken after a space where there is one.
pub fn wrap(line: &str, columns: usize) -> Vec<Range<usize>> {
    if width(line) <= columns {
        return std::iter::once(0..line.len()).collect();
    }
    let mut rows = Vec::new();
    let (mut start, mut used) = (0, 0);
    let mut last_space: Option<(usize, usize)> = None;
    for (at, grapheme) in line.grapheme_indices(true) {
        let cells = grapheme.width();
        while used + cells > columns && at > start {
            let (end, cells_before) = last_space.take().unwrap_or((at, used));
            rows.push(start..end);
            (start, used) = (end, used - cells_before);
        }
        used += cells;
        if grapheme == " " {
            last_space = Some((at + 1, used));
        }
    }
    rows.push(start..line.len());
    rows
}

/// `text` wrapped, line breaks included.
pub fn wrapped(text: &str, columns: usize) -> impl Iterator<Item = &str> {
    text.split('\n')
        .flat_map(move |line| wrap(line, columns).into_iter().map(|range| &line[range]))
}

/// `text` in exactly `columns` cells: padded, or cut with an ellipsis.
pub fn fit(text: &str, columns: usize) -> String {
    let mut fitted = String::new();
    let mut used = 0;
    let room = if width(text) > columns {
        columns.saturating_sub(1)
    } else {
        columns
    };
    for grapheme in text.graphemes(true) {
        if used + grapheme.width() > room {
            break;
        }
        used += grapheme.width();
        fitted.push_str(grapheme);
    }
    if room < columns {
        fitted.push('…');
    }
    fitted + &" ".repeat(room - used)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::seeded;

    #[test]
    fn words_stay_whole_where_they_can() {
        assert_eq!(
            wrapped("one two three\n日本語です", 8).collect::<Vec<_>>(),
            ["one two ", "three", "日本語で", "す"]
        );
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
}

#[cfg(test)]
mod fuzz {
    use super::*;
    use crate::base::testing::fuzz;
    use crate::base::text::escape;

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
