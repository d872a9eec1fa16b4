//! When two texts are the same memory: case, spacing and closing punctuation aside, and nothing else.

use unicode_normalization::UnicodeNormalization as _;
use unicode_width::UnicodeWidthChar as _;

use crate::base::model::Sha256Hash;

const CLOSING: &str = ".!?,;:…。．｡！？，、；：؟۔،؛।॥።፧։။។";

pub fn sameness(text: &str) -> Sha256Hash {
    // Lower-casing leaves these apart from what their capitals turn into.
    let lower = text
        .to_lowercase()
        .replace('ς', "σ")
        .replace('ß', "ss")
        .replace("i\u{307}", "i");
    let lower: String = lower.nfc().collect();
    let is_closing = |c: char| CLOSING.contains(c);
    let body = lower
        .trim_end_matches(|c: char| c.is_whitespace() || is_closing(c))
        .trim_start_matches(['¡', '¿', ' ']);
    let mut key = String::with_capacity(body.len());
    for word in if body.is_empty() { &lower } else { body }.split_whitespace() {
        // Chinese and Japanese have no spaces that mean anything, and French puts one before `:`.
        let is_wide = |c: char| c.width() == Some(2);
        if !(key.is_empty()
            || key.ends_with(is_wide)
            || word.starts_with(is_wide)
            || word.chars().all(is_closing))
        {
            key.push(' ');
        }
        key.push_str(word);
    }
    Sha256Hash::of(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spacing_and_closing_punctuation_do_not_count_in_any_script() {
        for (one, other) in [
            ("Dana likes tea.", "  dana\tLIKES\n tea !"),
            ("Дана любит чай", "ДАНА ЛЮБИТ ЧАЙ…"),
            ("ダナはお茶が好き。", "ダナは お茶が好き"),
            ("ΟΔΟΣ", "οδοσ"),
            ("STRASSE café", "Straße cafe\u{301}"),
            ("¡Le gusta el té!", "le gusta el té"),
            ("दाना को चाय पसंद है।", "दाना को चाय पसंद है"),
        ] {
            assert_eq!(sameness(one), sameness(other), "{one}");
        }
    }

    #[test]
    fn letters_and_symbols_that_matter_do() {
        for (one, other) in [
            ("Uses C++", "Uses C"),
            ("Uses C#", "Uses C"),
            ("1.5", "15"),
            ("-5", "5"),
            ("x²", "x2"),
            ("猫", "犬"),
            ("año", "ano"),
            ("50%", "50"),
            ("?", "!"),
        ] {
            assert_ne!(sameness(one), sameness(other), "{one}");
        }
    }
}
