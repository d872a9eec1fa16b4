//! Text as the full-text index sees it. Entries and queries are split here by the same rules, so the FTS5 table only
//! has to split at spaces and stem: `tokenize = "porter ascii tokenchars '+#%'"`.

use std::collections::HashSet;
use std::sync::LazyLock;

use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization as _;

const MAX_QUERY_CHARS: usize = 2048;
const MAX_PHRASES: usize = 48;

/// Nearly every entry has these, so they would cost time and match what is unrelated.
const STOP_WORDS: &str = "\
    a about after again all also am an and any are as at be because been before being between both but by can could \
    d did didn do does doesn doing don during each for from had has have having he her here hers herself him himself \
    his how i if in into is isn it its itself just like ll m many me might more most much my myself no nor not of \
    off on once only or other our ours out over own re s same shall she should so some such t than that the their \
    theirs them themselves then there these they this those through to too under until up us ve very was wasn we \
    were what when where which while who whom whose why will with would you your yours";

/// Terms with a space between them.
pub fn indexable(text: &str) -> String {
    fold(text)
        .split_whitespace()
        .flat_map(terms)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Each word has to start one in the entry. It is for an index without stemming.
pub fn all_words_expression(query: &str) -> Option<String> {
    let words = query
        .split_whitespace()
        .take(MAX_PHRASES)
        .map(indexable)
        .filter(|terms| !terms.is_empty());
    let phrases: Vec<_> = words.map(|terms| format!("\"{terms}\"*")).collect();
    (!phrases.is_empty()).then(|| phrases.join(" AND "))
}

/// One expression for each word that carries meaning.
pub fn significant(text: &str) -> Vec<String> {
    quoted_phrases(text)
        .into_iter()
        .filter(|phrase| !is_filler(phrase.trim_matches('"')))
        .collect()
}

/// One expression for each phrase of a query. No term holds a quotation mark, so no query is read as syntax.
pub fn quoted_phrases(query: &str) -> Vec<String> {
    let end = query
        .char_indices()
        .nth(MAX_QUERY_CHARS)
        .map_or(query.len(), |(end, _)| end);
    let mut phrases = Vec::new();
    for phrase in fold(&query[..end])
        .split(separates_words)
        .flat_map(phrases_of)
    {
        if !phrases.contains(&phrase) {
            phrases.push(phrase);
        }
    }
    if !phrases.iter().all(|phrase| is_filler(phrase)) {
        phrases.retain(|phrase| !is_filler(phrase));
    }
    phrases
        .iter()
        .take(MAX_PHRASES)
        .map(|phrase| format!("\"{phrase}\""))
        .collect()
}

/// Drops case, width, accents and invisible characters. Marks that tell words apart, as in kana and Hindi, stay.
fn fold(text: &str) -> String {
    let is_noise = |c: char| {
        matches!(c, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}')
            || get_general_category(c) == GeneralCategory::Format
    };
    let lower = text
        .nfkd()
        .flat_map(char::to_lowercase)
        .map(|c| if c == 'ς' { 'σ' } else { c });
    lower.filter(|&c| !is_noise(c)).nfc().collect()
}

/// Words, and single characters of scripts that put no space between words.
fn terms(mut text: &str) -> Vec<&str> {
    let mut terms = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = if is_letter(first) {
            word_length(text)
        } else {
            first.len_utf8()
        };
        let is_symbol = first == '%' || get_general_category(first) == GeneralCategory::OtherSymbol;
        if is_letter(first) || is_unspaced(first) || is_symbol {
            terms.push(&text[..length]);
        }
        text = &text[length..];
    }
    terms
}

/// The signs belong to the word in `C++`, `C++17` and `F#`, but not in `a+b`, `18+` or `issue#12`.
fn word_length(text: &str) -> usize {
    let (word, rest) = text.split_at(text.find(|c| !is_letter(c)).unwrap_or(text.len()));
    let signs = match rest.as_bytes() {
        _ if !word.ends_with(char::is_alphabetic) => 0,
        [b'+', b'+', ..] => 2,
        [b'+' | b'#', ..] if word.len() == 1 && !rest[1..].starts_with(is_letter) => 1,
        _ => 0,
    };
    word.len() + signs
}

fn separates_words(c: char) -> bool {
    c.is_whitespace()
        || matches!(
            c,
            ',' | ';' | '?' | '!' | '\'' | '’' | '"' | '(' | ')' | '、' | '。'
        )
}

fn phrases_of(word: &str) -> Vec<String> {
    // The parts of an address, such as `com`, mean nothing by themselves.
    let is_address = word.contains('@') || word.contains("://");
    let mut phrases = Vec::new();
    for run in terms(word).chunk_by(|a, b| Script::of(a) == Script::of(b)) {
        if Script::of(run[0]) == Script::Spaced {
            phrases.push(run.join(" "));
            // Likewise the parts of `08:30` and `node.js`; but `follow-up` should also find `follow`.
            let is_part = |term: &&&str| {
                !is_address && term.len() > 2 && term.starts_with(char::is_alphabetic)
            };
            let is_language = |term: &&&str| term.ends_with(['+', '#']);
            phrases.extend(
                run.iter()
                    .filter(|term| is_part(term) || is_language(term))
                    .map(|term| term.to_string()),
            );
        } else {
            // Without a dictionary, any two characters in a row may be a word.
            phrases.extend(run.windows(run.len().min(2)).map(|pair| pair.join(" ")));
        }
    }
    phrases
}

/// A stop word, or a lone hiragana, which is a particle or an ending.
fn is_filler(phrase: &str) -> bool {
    static STOP: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    STOP.contains(phrase) || (Script::of(phrase) == Script::Hiragana && !phrase.contains(' '))
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || (!c.is_ascii()
            && !is_unspaced(c)
            && get_general_category(c)
                .abbreviation()
                .starts_with(['L', 'M', 'N']))
}

fn is_unspaced(c: char) -> bool {
    Script::of_char(c) != Script::Spaced
}

/// In Japanese a change of script is the best sign that a word ends.
#[derive(PartialEq)]
enum Script {
    Spaced,
    Han,
    Hiragana,
    Katakana,
    /// Thai, Lao, Burmese and Khmer, and Korean, whose particles are joined to the word.
    OtherUnspaced,
}

impl Script {
    fn of(term: &str) -> Self {
        term.chars().next().map_or(Self::Spaced, Self::of_char)
    }

    fn of_char(c: char) -> Self {
        match u32::from(c) {
            0x3005..=0x3007
            | 0x3400..=0x4DBF
            | 0x4E00..=0x9FFF
            | 0xF900..=0xFAFF
            | 0x20000..=0x3FFFF => Self::Han,
            0x3041..=0x309F => Self::Hiragana,
            0x30A1..=0x30FA | 0x30FC..=0x30FF => Self::Katakana,
            0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0xAC00..=0xD7A3 => {
                Self::OtherUnspaced
            }
            _ => Self::Spaced,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn entries_keep_the_signs_that_matter() {
        for (text, expected) in [
            ("C++17, C# and C.", "c++ 17 c# and c"),
            ("a+b issue#12 #tea 18+ 100%", "a b issue 12 tea 18 100 %"),
            ("Ｃａｆé cof\u{ad}fee🍵", "cafe coffee 🍵"),
            ("猫がRustを", "猫 が rust を"),
            ("हिन्दी", "हिन्दी"),
        ] {
            assert_eq!(indexable(text), expected);
        }
    }

    #[test]
    fn queries_are_literal_text() {
        for (query, expected) in [
            ("What is Casey's drink?", r#""casey" OR "drink""#),
            ("follow-up", r#""follow up" OR "follow""#),
            ("node.js", r#""node js" OR "node""#),
            ("C++ C#", r#""c++" OR "c#""#),
            ("08:30 100%", r#""08 30" OR "100 %""#),
            ("casey@example.com", r#""casey example com""#),
            ("tea AND \"tea*", r#""tea""#),
            ("The Who", r#""the" OR "who""#),
            ("喝绿茶", r#""喝 绿" OR "绿 茶""#),
            ("猫が寿司", r#""猫" OR "寿 司""#),
        ] {
            assert_eq!(quoted_phrases(query).join(" OR "), expected);
        }
        assert!(quoted_phrases(" ?* \"\0").is_empty());
    }

    #[test]
    fn a_huge_query_gives_a_small_expression() {
        let query: String = (0..100_000).map(|number| format!("w{number} ")).collect();
        assert_eq!(quoted_phrases(&query).len(), MAX_PHRASES);
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded())]

        #[test]
        fn every_phrase_is_quoted_and_made_of_indexed_terms(text in "(\\PC|[ -~]|[\"+#\0猫が]){0,40}") {
            let indexed = format!(" {} ", indexable(&text));
            for quoted in quoted_phrases(&text) {
                let phrase = quoted.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap();
                prop_assert!(!phrase.is_empty() && !phrase.contains(['"', '\0']));
                prop_assert!(indexed.contains(&format!(" {phrase} ")), "{} is not in {}", phrase, indexed);
            }
        }
    }
}
