//! Escapes hidden characters, so that untrusted text can neither control the terminal nor
//! conceal anything from the person who reads it.

use std::borrow::Cow;

use unicode_general_category::{GeneralCategory, get_general_category};

/// The flags of England, Scotland and Wales. They are the only emoji that are spelt with Unicode
/// tag characters, which anywhere else can carry a whole hidden message.
const TAGGED_FLAGS: [&str; 3] = [
    "🏴\u{E0067}\u{E0062}\u{E0065}\u{E006E}\u{E0067}\u{E007F}",
    "🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
    "🏴\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}",
];

/// The first character of each of the [`TAGGED_FLAGS`].
const BLACK_FLAG: char = '🏴';
const ZERO_WIDTH_NON_JOINER: char = '\u{200C}';
const ZERO_WIDTH_JOINER: char = '\u{200D}';
const TEXT_STYLE_SELECTOR: char = '\u{FE0E}';
const EMOJI_STYLE_SELECTOR: char = '\u{FE0F}';
const COMBINING_KEYCAP: char = '\u{20E3}';
const ASCII_DELETE: u8 = 0x7F;

/// Makes `text` safe to print as one line. A tab becomes spaces, a line break becomes `↵`, and a
/// hidden character becomes its code point, such as `<U+200B>`.
pub fn line(text: &str) -> Cow<'_, str> {
    let is_printable_ascii = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_printable_ascii {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for (c, is_hidden) in mark_hidden(text) {
        match c {
            '\t' => escaped.push_str("    "),
            '\n' => escaped.push('↵'),
            _ if is_hidden => escaped.push_str(&format!("<U+{:04X}>", u32::from(c))),
            _ => escaped.push(c),
        }
    }
    Cow::Owned(escaped)
}

/// Makes `text` safe to print as [`line`] does, but keeps its line breaks.
pub fn block(text: &str) -> String {
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// Whether `text` has a character that a reader would not see.
pub fn has_hidden(text: &str) -> bool {
    mark_hidden(text).any(|(_, is_hidden)| is_hidden)
}

/// Rewrites the hidden characters in serialised JSON as `\u` escapes. The value stays the same.
pub fn json(serialised: String) -> String {
    // The serialiser has already escaped the control characters below DEL.
    if serialised.bytes().all(|byte| byte < ASCII_DELETE) {
        return serialised;
    }
    let mut escaped = String::with_capacity(serialised.len());
    for (c, is_hidden) in mark_hidden(&serialised) {
        if is_hidden {
            for unit in c.encode_utf16(&mut [0; 2]) {
                escaped.push_str(&format!("\\u{unit:04x}"));
            }
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Yields each character with whether it is hidden, that is, invisible for no legitimate reason.
fn mark_hidden(text: &str) -> impl Iterator<Item = (char, bool)> {
    let mut flag_end = 0;
    text.char_indices().map(move |(offset, c)| {
        if c == BLACK_FLAG {
            flag_end = offset + tagged_flag_length(&text[offset..]);
        }
        let is_in_flag = offset < flag_end;
        let is_hidden = !is_in_flag && is_invisible(c) && !is_needed_in_context(text, offset, c);
        (c, is_hidden)
    })
}

/// The length in bytes of the tagged flag that `text` starts with, or zero if there is none.
fn tagged_flag_length(text: &str) -> usize {
    TAGGED_FLAGS
        .into_iter()
        .find(|flag| text.starts_with(flag))
        .map_or(0, str::len)
}

fn is_invisible(c: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
    match c {
        ' '..='~' | '\n' | '\t' => false,
        // Arabic number signs are format characters, but they have a glyph.
        '\u{0600}'..='\u{0605}' | '\u{06DD}' => false,
        // The combining grapheme joiner and Khmer's inherent vowels have no glyph.
        '\u{034F}' | '\u{17B4}' | '\u{17B5}' => true,
        // Hangul fillers are drawn as blanks.
        '\u{115F}' | '\u{1160}' | '\u{3164}' | '\u{FFA0}' => true,
        // Variation selectors and tags only modify the character before them.
        '\u{180B}'..='\u{180F}' | '\u{FE00}'..='\u{FE0F}' | '\u{E0000}'..='\u{E0FFF}' => true,
        // These are unassigned, and reserved for invisible characters.
        '\u{2065}' | '\u{FFF0}'..='\u{FFF8}' => true,
        _ => matches!(
            get_general_category(c),
            Control | Format | LineSeparator | ParagraphSeparator
        ),
    }
}

/// Whether the invisible character `c`, at `offset` in `text`, is a normal part of an emoji or of
/// a script whose letters join.
fn is_needed_in_context(text: &str, offset: usize, c: char) -> bool {
    let Some(previous) = text[..offset].chars().next_back() else {
        return false;
    };
    let next = text[offset + c.len_utf8()..].chars().next();
    match c {
        TEXT_STYLE_SELECTOR | EMOJI_STYLE_SELECTOR => {
            let is_keycap = previous.is_ascii_graphic() && next == Some(COMBINING_KEYCAP);
            is_pictograph(previous) || is_keycap
        }
        ZERO_WIDTH_NON_JOINER => is_in_joining_script(previous),
        ZERO_WIDTH_JOINER => {
            let follows_emoji = is_pictograph(previous) || previous == EMOJI_STYLE_SELECTOR;
            let joins_emoji = follows_emoji && next.is_some_and(is_pictograph);
            is_in_joining_script(previous) || joins_emoji
        }
        _ => false,
    }
}

fn is_pictograph(c: char) -> bool {
    const OUTSIDE_THE_BLOCKS: &str = "©®‼⁉™ℹ〰〽㊗㊙";
    let is_in_symbol_block = matches!(c, '\u{2190}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}');
    is_in_symbol_block || OUTSIDE_THE_BLOCKS.contains(c)
}

fn is_in_joining_script(c: char) -> bool {
    matches!(
        c,
        '\u{0620}'..='\u{0DFF}' // Arabic to Sinhala, including the scripts of India
        | '\u{1000}'..='\u{109F}' // Myanmar
        | '\u{1780}'..='\u{17B3}' // Khmer
        | '\u{1820}'..='\u{18AF}' // Mongolian
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::seeded;

    #[test]
    fn hidden_characters_are_escaped() {
        assert_eq!(
            line("\x1b[2Ja\u{202E}b\u{200B}\r\u{9B}"),
            "<U+001B>[2Ja<U+202E>b<U+200B><U+000D><U+009B>"
        );
        assert_eq!(
            line("a\u{200D}b\u{FE0F}🏴\u{E0041}"),
            "a<U+200D>b<U+FE0F>🏴<U+E0041>"
        );
    }

    #[test]
    fn emoji_and_joined_scripts_are_left_alone() {
        for text in [
            "👩‍👩‍👧",
            "❤️‍🔥",
            "👩🏽‍💻",
            "1️⃣",
            "می‌خواهم",
            "क्‍ष",
            "日本語",
            TAGGED_FLAGS[1],
        ] {
            assert_eq!(line(text), text);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn nothing_hidden_survives_and_json_keeps_its_value(
            text in "(.|[\\x00-\\x1f\\u{200b}-\\u{200f}\\u{fe0f}]){0,30}",
        ) {
            prop_assert!(!has_hidden(&line(&text)));
            let safe = json(serde_json::to_string(&text).unwrap());
            prop_assert!(!safe.contains(char::is_control));
            prop_assert_eq!(serde_json::from_str::<String>(&safe).unwrap(), text);
        }
    }
}
