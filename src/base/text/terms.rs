//! Splits text into search terms for the full-text index, and turns queries into FTS5 expressions.
//!
//! A *term* is a word or, in a script without spaces, one character. A *phrase* is one or more
//! terms that have to occur next to each other. Indexed text and queries are split by the same
//! rules here, so the FTS5 table only has to split at spaces and stem:
//! `tokenize = "porter ascii tokenchars '+#%'"`.

use std::collections::HashSet;
use std::sync::LazyLock;

use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization as _;

const MAX_QUERY_CHARS: usize = 2048;
const MAX_PHRASES: usize = 48;
/// A part of a compound word that is shorter than this is not searched for by itself.
const MIN_PART_BYTES: usize = 3;

/// The punctuation at which a query is split. Any other, as in `node.js`, makes a compound word.
const WORD_SEPARATORS: &[char] = &[',', ';', '?', '!', '\'', '’', '"', '(', ')', '、', '。'];

/// Words that nearly every text has. Searching for them costs time and finds unrelated results.
#[rustfmt::skip]
const STOP_WORDS: &[&str] = &[
    "a", "about", "after", "again", "all", "also", "am", "an", "and", "any", "are", "as", "at",
    "be", "because", "been", "before", "being", "between", "both", "but", "by", "can", "could", "d",
    "did", "didn", "do", "does", "doesn", "doing", "don", "during", "each", "for", "from", "had",
    "has", "have", "having", "he", "her", "here", "hers", "herself", "him", "himself", "his", "how",
    "i", "if", "in", "into", "is", "isn", "it", "its", "itself", "just", "like", "ll", "m", "many",
    "me", "might", "more", "most", "much", "my", "myself", "no", "nor", "not", "of", "off", "on",
    "once", "only", "or", "other", "our", "ours", "out", "over", "own", "re", "s", "same", "shall",
    "she", "should", "so", "some", "such", "t", "than", "that", "the", "their", "theirs", "them",
    "themselves", "then", "there", "these", "they", "this", "those", "through", "to", "too",
    "under", "until", "up", "us", "ve", "very", "was", "wasn", "we", "were", "what", "when",
    "where", "which", "while", "who", "whom", "whose", "why", "will", "with", "would", "you",
    "your", "yours",
];

/// Returns the text to store in the index: the terms of `text`, separated by spaces.
pub fn indexable(text: &str) -> String {
    let normalised = normalise(text);
    let terms: Vec<&str> = normalised
        .split_whitespace()
        .flat_map(split_terms)
        .collect();
    terms.join(" ")
}

/// Builds an expression that matches when every word of `query` is the start of an indexed word.
/// It is meant for an index without stemming. Returns `None` if the query has no terms.
pub fn all_words_expression(query: &str) -> Option<String> {
    let prefixes: Vec<String> = query
        .split_whitespace()
        .take(MAX_PHRASES)
        .map(indexable)
        .filter(|phrase| !phrase.is_empty())
        .map(|phrase| format!("\"{phrase}\"*"))
        .collect();
    if prefixes.is_empty() {
        return None;
    }
    Some(prefixes.join(" AND "))
}

/// Like [`quoted_phrases`], but leaves stop words out even when the text has nothing else.
pub fn significant_phrases(text: &str) -> Vec<String> {
    let mut phrases = quoted_phrases(text);
    phrases.retain(|phrase| !is_stop_word(phrase.trim_matches('"')));
    phrases
}

/// Returns one FTS5 expression for each distinct phrase of `query`.
///
/// Each phrase is quoted and no term contains a quotation mark, so nothing in a query can be read
/// as FTS5 syntax.
pub fn quoted_phrases(query: &str) -> Vec<String> {
    let query = normalise(first_chars(query, MAX_QUERY_CHARS));
    let mut phrases = Vec::new();
    for phrase in query.split(is_word_separator).flat_map(phrases_in_word) {
        if !phrases.contains(&phrase) {
            phrases.push(phrase);
        }
    }
    // A query that has only stop words, such as "The Who", keeps them.
    if phrases.iter().any(|phrase| !is_stop_word(phrase)) {
        phrases.retain(|phrase| !is_stop_word(phrase));
    }
    phrases
        .iter()
        .take(MAX_PHRASES)
        .map(|phrase| format!("\"{phrase}\""))
        .collect()
}

fn first_chars(text: &str, count: usize) -> &str {
    match text.char_indices().nth(count) {
        Some((end, _)) => &text[..end],
        None => text,
    }
}

/// Removes differences of case, width and accents, and invisible characters. Combining marks that
/// tell words apart, as in kana and Hindi, stay.
fn normalise(text: &str) -> String {
    text.nfkd()
        .flat_map(char::to_lowercase)
        // Greek has a second lower-case sigma for the end of a word.
        .map(|c| if c == 'ς' { 'σ' } else { c })
        .filter(|&c| !is_ignored(c))
        .nfc()
        .collect()
}

fn is_ignored(c: char) -> bool {
    let is_accent = matches!(c, '\u{300}'..='\u{36f}');
    let is_variation_selector = matches!(c, '\u{fe00}'..='\u{fe0f}');
    is_accent || is_variation_selector || get_general_category(c) == GeneralCategory::Format
}

/// Splits `text` into words, symbols, and single characters of scripts without spaces.
/// Punctuation is dropped.
fn split_terms(text: &str) -> Vec<&str> {
    let mut terms = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let starts_word = is_word_char(first);
        let length = if starts_word {
            word_length(rest)
        } else {
            first.len_utf8()
        };
        if starts_word || is_in_unspaced_script(first) || is_symbol(first) {
            terms.push(&rest[..length]);
        }
        rest = &rest[length..];
    }
    terms
}

/// The length in bytes of the word that `text` starts with.
///
/// `+` and `#` belong to the word in `C++`, `C++17` and `F#`, but not in `a+b`, `18+` or
/// `issue#12`.
fn word_length(text: &str) -> usize {
    let word_end = text.find(|c| !is_word_char(c)).unwrap_or(text.len());
    let (word, rest) = text.split_at(word_end);
    if !word.ends_with(char::is_alphabetic) {
        return word.len();
    }
    let suffix_length = match rest.as_bytes() {
        [b'+', b'+', ..] => 2,
        [b'+' | b'#', ..] if word.len() == 1 && !rest[1..].starts_with(is_word_char) => 1,
        _ => 0,
    };
    word.len() + suffix_length
}

/// Returns the phrases to search for one word of a query.
fn phrases_in_word(word: &str) -> Vec<String> {
    // The parts of an email or web address, such as `com`, mean nothing by themselves.
    let is_address = word.contains('@') || word.contains("://");
    let mut phrases = Vec::new();
    for terms in split_terms(word).chunk_by(|a, b| Script::of_term(a) == Script::of_term(b)) {
        if Script::of_term(terms[0]) != Script::Spaced {
            // Without a dictionary, any two characters in a row may be a word.
            let pairs = terms.windows(terms.len().min(2));
            phrases.extend(pairs.map(|pair| pair.join(" ")));
            continue;
        }
        phrases.push(terms.join(" "));
        for &term in terms {
            let is_language_name = term.ends_with(['+', '#']);
            if is_language_name || (!is_address && is_meaningful_part(term)) {
                phrases.push(term.to_owned());
            }
        }
    }
    phrases
}

/// Whether a part of a compound word is worth searching for by itself. `follow-up` should also
/// find `follow`, but `08:30` should not find `30`, nor `node.js` find `js`.
fn is_meaningful_part(term: &str) -> bool {
    term.len() >= MIN_PART_BYTES && term.starts_with(char::is_alphabetic)
}

/// Whether `phrase` is an English stop word or a single hiragana, which is a particle or an ending.
fn is_stop_word(phrase: &str) -> bool {
    static ENGLISH: LazyLock<HashSet<&str>> =
        LazyLock::new(|| STOP_WORDS.iter().copied().collect());
    let is_single_hiragana = Script::of_term(phrase) == Script::Hiragana && !phrase.contains(' ');
    is_single_hiragana || ENGLISH.contains(phrase)
}

fn is_word_separator(c: char) -> bool {
    c.is_whitespace() || WORD_SEPARATORS.contains(&c)
}

/// Whether `c` is a letter, mark or number of a script that puts spaces between words.
fn is_word_char(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    if is_in_unspaced_script(c) {
        return false;
    }
    let category = get_general_category(c).abbreviation();
    category.starts_with(['L', 'M', 'N'])
}

/// Whether `c` is a symbol that people search for, such as an emoji.
fn is_symbol(c: char) -> bool {
    c == '%' || get_general_category(c) == GeneralCategory::OtherSymbol
}

fn is_in_unspaced_script(c: char) -> bool {
    Script::of_char(c) != Script::Spaced
}

/// A writing system, as far as finding the ends of words needs to know it. The Japanese scripts
/// are told apart because a change of script is the best sign that a word ends.
#[derive(PartialEq)]
enum Script {
    /// Any script that puts spaces between words.
    Spaced,
    Han,
    Hiragana,
    Katakana,
    /// Thai, Lao, Burmese and Khmer, and also Korean, whose particles are joined to the word.
    OtherUnspaced,
}

impl Script {
    fn of_term(term: &str) -> Self {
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
    fn indexed_text_keeps_the_symbols_that_matter() {
        for (text, expected) in [
            ("C++17, C# and C.", "c++ 17 c# and c"),
            ("a+b room#12 #tea 18+ 100%", "a b room 12 tea 18 100 %"),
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
        fn every_phrase_is_quoted_and_made_of_indexed_terms(
            text in "(\\PC|[ -~]|[\"+#\0猫が]){0,40}",
        ) {
            let indexed = format!(" {} ", indexable(&text));
            for quoted in quoted_phrases(&text) {
                let phrase = quoted.strip_prefix('"').unwrap().strip_suffix('"').unwrap();
                prop_assert!(!phrase.is_empty());
                prop_assert!(!phrase.contains(['"', '\0']));
                let is_indexed = indexed.contains(&format!(" {phrase} "));
                prop_assert!(is_indexed, "{} is not in {}", phrase, indexed);
            }
        }
    }
}
