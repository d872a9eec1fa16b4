//! Prepares JSON that another program wrote for parsing.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::encoding::strip_bom;

const HIGH_SURROGATES: RangeInclusive<u16> = 0xD800..=0xDBFF;
const LOW_SURROGATES: RangeInclusive<u16> = 0xDC00..=0xDFFF;
/// This is as long as the escape that it replaces, so a parser's errors keep their columns.
const REPLACEMENT_ESCAPE: &str = r"\ufffd";
const ESCAPE_LENGTH: usize = REPLACEMENT_ESCAPE.len();

/// Decodes JSON as UTF-8 without its BOM, with U+FFFD in place of each broken character.
///
/// JavaScript programs cut text in the middle of an emoji and then write the half that is left as
/// an escape such as `\ud83d`. JSON allows that, but a Rust string cannot hold it.
pub fn repair(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = String::from_utf8_lossy(strip_bom(bytes));
    let mut position = 0;
    while let Some(start) = next_backslash(&text, position) {
        let end = start + ESCAPE_LENGTH;
        let Some(unit) = escaped_unit(&text, start) else {
            // The escaped character is skipped, because it may be another backslash.
            position = start + 2;
            continue;
        };
        position = end;
        let is_high = HIGH_SURROGATES.contains(&unit);
        if is_high && escaped_unit(&text, end).is_some_and(|next| LOW_SURROGATES.contains(&next)) {
            position += ESCAPE_LENGTH;
        } else if is_high || LOW_SURROGATES.contains(&unit) {
            text.to_mut().replace_range(start..end, REPLACEMENT_ESCAPE);
        }
    }
    text
}

fn next_backslash(text: &str, from: usize) -> Option<usize> {
    let rest = text.as_bytes().get(from..)?;
    Some(from + memchr::memchr(b'\\', rest)?)
}

/// The UTF-16 code unit of the `\uXXXX` escape at `start`, if there is one.
fn escaped_unit(text: &str, start: usize) -> Option<u16> {
    let escape = text.get(start..start + ESCAPE_LENGTH)?;
    u16::from_str_radix(escape.strip_prefix(r"\u")?, 16).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing;

    fn read(json: &[u8]) -> String {
        serde_json::from_str(&repair(json)).unwrap()
    }

    #[test]
    fn only_broken_characters_are_replaced() {
        assert_eq!(read(br#""tea \uD83C""#), "tea \u{FFFD}");
        assert_eq!(read(br#""\udf75 tea""#), "\u{FFFD} tea");
        assert_eq!(read(br#""\ud83c\ud83c\udf75""#), "\u{FFFD}🍵");
        assert_eq!(read(br#""\\ud83c \\\ud83c""#), "\\ud83c \\\u{FFFD}");
        assert_eq!(read(b"\xEF\xBB\xBF\"tea \xF0\x9F\""), "tea \u{FFFD}");
    }

    #[test]
    fn an_unfinished_escape_is_left_for_the_parser_to_refuse() {
        for text in [r"\", r"\u", r"\ud8", r"\é", r"\ud8日本"] {
            assert_eq!(repair(text.as_bytes()), text);
        }
    }

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn escapes_are_read_like_lossy_utf16(
            units in prop::collection::vec(0xD700..0xE100_u16, 0..8),
        ) {
            let escapes: String = units.iter().map(|unit| format!(r"\u{unit:04x}")).collect();
            let json = format!("\"{escapes}\"");
            prop_assert_eq!(read(json.as_bytes()), String::from_utf16_lossy(&units));
        }
    }
}
