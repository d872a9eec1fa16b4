//! Decides when two texts are the same memory. Case, spacing and closing punctuation are ignored,
//! and every other difference counts.

use unicode_normalization::UnicodeNormalization as _;
use unicode_width::UnicodeWidthChar as _;

use crate::base::model::Sha256Hash;

const CLOSING_PUNCTUATION: &str = ".!?,;:…。．｡！？，、；：؟۔،؛।॥።፧։။។";

/// Two texts with the same hash are the same memory. The hash is stored in the database, so the
/// normalisation must not change.
pub fn normalized_hash(text: &str) -> Sha256Hash {
    let lowercase = fold_case(text);
    Sha256Hash::of(normalize_spacing(trim_punctuation(&lowercase)))
}

fn fold_case(text: &str) -> String {
    // These letters do not survive a round trip through upper case: `ß` becomes `SS`, then `ss`.
    let lowercase = text
        .to_lowercase()
        .replace('ς', "σ")
        .replace('ß', "ss")
        .replace("i\u{307}", "i");
    lowercase.nfc().collect()
}

/// A text that has nothing but punctuation is returned whole.
fn trim_punctuation(text: &str) -> &str {
    let trimmed = text
        .trim_end_matches(|c: char| c.is_whitespace() || is_closing_punctuation(c))
        .trim_start_matches(['¡', '¿', ' ']);
    if trimmed.is_empty() { text } else { trimmed }
}

fn normalize_spacing(text: &str) -> String {
    let is_wide = |c: char| c.width() == Some(2);
    let mut normalized = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        // Spaces mean nothing in Chinese and Japanese, and French puts one before `:`.
        let needs_no_space = normalized.is_empty()
            || normalized.ends_with(is_wide)
            || word.starts_with(is_wide)
            || word.chars().all(is_closing_punctuation);
        if !needs_no_space {
            normalized.push(' ');
        }
        normalized.push_str(word);
    }
    normalized
}

fn is_closing_punctuation(character: char) -> bool {
    CLOSING_PUNCTUATION.contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spacing_and_closing_punctuation_are_ignored_in_any_script() {
        for (one, other) in [
            ("Dana likes tea.", "  dana\tLIKES\n tea !"),
            ("Дана любит чай", "ДАНА ЛЮБИТ ЧАЙ…"),
            ("ダナはお茶が好き。", "ダナは お茶が好き"),
            ("ΟΔΟΣ", "οδοσ"),
            ("STRASSE café", "Straße cafe\u{301}"),
            ("¡Le gusta el té!", "le gusta el té"),
            ("दाना को चाय पसंद है।", "दाना को चाय पसंद है"),
        ] {
            assert_eq!(normalized_hash(one), normalized_hash(other), "{one}");
        }
    }

    #[test]
    fn other_differences_make_a_different_memory() {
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
            assert_ne!(normalized_hash(one), normalized_hash(other), "{one}");
        }
    }
}
