//! Makes characters that steer a terminal or hide from a reader visible.

use std::borrow::Cow;
use std::fmt::Write as _;

use unicode_general_category::{GeneralCategory, get_general_category};

/// The only emoji that are spelt with tag characters, which can otherwise carry a whole hidden message.
const TAGGED_FLAGS: [&str; 3] = [
    "🏴\u{E0067}\u{E0062}\u{E0065}\u{E006E}\u{E0067}\u{E007F}",
    "🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
    "🏴\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}",
];

/// `text` as one line that is safe to print: tabs become spaces, and hidden characters `<U+200B>`.
pub fn line(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for (c, hidden) in classified(text) {
        match c {
            '\t' => shown.push_str("    "),
            '\n' => shown.push('↵'),
            _ if hidden => _ = write!(shown, "<U+{:04X}>", u32::from(c)),
            _ => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

/// Like `line`, but line breaks stay.
pub fn block(text: &str) -> String {
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

pub fn has_hidden(text: &str) -> bool {
    classified(text).any(|(_, hidden)| hidden)
}

/// The same JSON, with the hidden characters that JSON lets through written as `\u` escapes.
pub fn json(serialised: String) -> String {
    if serialised.bytes().all(|byte| byte < 0x7F) {
        return serialised;
    }
    let mut safe = String::with_capacity(serialised.len());
    for (c, hidden) in classified(&serialised) {
        if hidden {
            c.encode_utf16(&mut [0; 2])
                .iter()
                .for_each(|unit| _ = write!(safe, "\\u{unit:04x}"));
        } else {
            safe.push(c);
        }
    }
    safe
}

fn classified(text: &str) -> impl Iterator<Item = (char, bool)> {
    let mut flag_end = 0;
    text.char_indices().map(move |(at, c)| {
        if c == '🏴' {
            flag_end = TAGGED_FLAGS
                .iter()
                .find(|flag| text[at..].starts_with(**flag))
                .map_or(0, |flag| at + flag.len());
        }
        let hidden = at >= flag_end
            && is_invisible(c)
            && !does_its_job(&text[..at], c, &text[at + c.len_utf8()..]);
        (c, hidden)
    })
}

fn is_invisible(c: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
    match c {
        ' '..='~' | '\n' | '\t' => false,
        // Arabic number signs are format characters with a glyph.
        '\u{0600}'..='\u{0605}' | '\u{06DD}' => false,
        // Fillers, selectors and unassigned code points that draw as nothing.
        '\u{034F}'
        | '\u{115F}'
        | '\u{1160}'
        | '\u{17B4}'
        | '\u{17B5}'
        | '\u{180B}'..='\u{180F}'
        | '\u{2065}' => true,
        '\u{3164}'
        | '\u{FE00}'..='\u{FE0F}'
        | '\u{FFA0}'
        | '\u{FFF0}'..='\u{FFF8}'
        | '\u{E0000}'..='\u{E0FFF}' => true,
        _ => matches!(
            get_general_category(c),
            Control | Format | LineSeparator | ParagraphSeparator
        ),
    }
}

/// Joiners and selectors belong in emoji and in scripts whose letters join.
fn does_its_job(before: &str, c: char, after: &str) -> bool {
    let (previous, next) = (before.chars().next_back(), after.chars().next());
    match c {
        '\u{FE0E}' | '\u{FE0F}' => previous.is_some_and(|base| {
            is_pictograph(base) || (base.is_ascii_graphic() && next == Some('\u{20E3}'))
        }),
        '\u{200C}' | '\u{200D}' if previous.is_some_and(is_of_a_joined_script) => true,
        '\u{200D}' => {
            previous.is_some_and(|base| is_pictograph(base) || base == '\u{FE0F}')
                && next.is_some_and(is_pictograph)
        }
        _ => false,
    }
}

fn is_pictograph(c: char) -> bool {
    matches!(
        c,
        '©' | '®' | '‼' | '⁉' | '™' | 'ℹ' | '〰' | '〽' | '㊗' | '㊙'
    ) || matches!(c, '\u{2190}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}')
}

fn is_of_a_joined_script(c: char) -> bool {
    matches!(c, '\u{0620}'..='\u{0DFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17B3}' | '\u{1820}'..='\u{18AF}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::seeded;

    #[test]
    fn hidden_characters_are_drawn() {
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
        fn nothing_hidden_survives_and_json_keeps_its_value(text in "(.|[\\x00-\\x1f\\u{200b}-\\u{200f}\\u{fe0f}]){0,30}") {
            prop_assert!(!has_hidden(&line(&text)));
            let safe = json(serde_json::to_string(&text).unwrap());
            prop_assert!(!safe.contains(char::is_control));
            prop_assert_eq!(serde_json::from_str::<String>(&safe).unwrap(), text);
        }
    }
}
