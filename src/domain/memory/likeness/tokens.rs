//! Splits a fact into tokens. Unlike the terms of the search index, a path, version or time stays
//! in one piece here, because it is the value that two facts may disagree on.

use std::hash::BuildHasher as _;
use std::ops::Range;

use rustc_hash::FxBuildHasher;
use unicode_normalization::UnicodeNormalization as _;

/// The hash of a word. Words are only ever tested for equality.
pub type WordKey = u64;

const MAX_TOKEN_BYTES: usize = 200;
/// A stem keeps at least this many letters.
const MIN_STEM_BYTES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenShape {
    Plain,
    Capitalized,
    /// Starts with a digit: a quantity, version, time or date.
    Number,
    /// A path, address or identifier, or anything between backticks.
    Literal,
    /// One character of Chinese or Japanese.
    Character,
}

pub struct FactToken {
    pub range: Range<usize>,
    pub shape: TokenShape,
    /// The token in lower case.
    pub spelling: WordKey,
    pub stem: WordKey,
    pub ends_in_ed: bool,
}

pub fn tokens(text: &str) -> Vec<FactToken> {
    let mut tokens = Vec::with_capacity(text.len() / 4);
    let mut lowercase = String::new();
    let mut is_code = false;
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let length = token_length(rest, first, is_code);
        if length == 0 {
            is_code ^= first == '`';
            start += first.len_utf8();
            continue;
        }
        let written = &rest[..length];
        let shape = shape_of(written, first, is_code);
        fold_into(&mut lowercase, written);
        tokens.push(FactToken {
            range: start..start + length,
            shape,
            spelling: key_of(&lowercase),
            stem: key_of(stem(&lowercase)),
            ends_in_ed: lowercase.ends_with("ed") && !lowercase.ends_with("eed"),
        });
        start += length;
    }
    tokens
}

pub fn key_of(word: &str) -> WordKey {
    FxBuildHasher.hash_one(word)
}

pub fn phrase_key(first: WordKey, second: WordKey) -> WordKey {
    FxBuildHasher.hash_one((first, second))
}

/// The length in bytes of the token that `text` starts with, or 0 if it starts with none.
fn token_length(text: &str, first: char, is_code: bool) -> usize {
    if is_katakana(first) {
        return text.find(|c| !is_katakana(c)).unwrap_or(text.len());
    }
    if is_single_character(first) {
        return first.len_utf8();
    }
    // Most tokens are a plain word before a space.
    let letters = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    if text.as_bytes().get(letters) == Some(&b' ') {
        return letters;
    }
    let after_first = &text[first.len_utf8()..];
    let operand = || after_first.trim_start_matches(['=', ' ']);
    if matches!(first, '<' | '>') && operand().starts_with(char::is_numeric) {
        return 1;
    }
    let is_dash_prefix = first == '-' && (is_code || after_first.starts_with(char::is_numeric));
    let is_prefix = matches!(first, '/' | '~' | '.' | '#' | '_') || is_dash_prefix;
    if !is_letter(first) && !is_prefix {
        return 0;
    }
    let is_inner = |c| {
        matches!(
            c,
            '/' | '.' | '_' | '-' | ':' | '@' | '\'' | '’' | '~' | '+' | '#'
        )
    };
    // The limit keeps a long row of punctuation from being scanned again for each character.
    let text = &text[..text.floor_char_boundary(MAX_TOKEN_BYTES)];
    let run = text.split(|c| !is_letter(c) && !is_inner(c)).next();
    let run = run.unwrap_or_default();
    let word = run.trim_end_matches(|c| !is_letter(c) && !matches!(c, '+' | '#' | '/'));
    // "on-call" is two words, but "us-east-1" is one.
    match word.split_once('-') {
        Some((head, _)) if !is_code && word.chars().all(|c| c.is_alphabetic() || c == '-') => {
            head.len()
        }
        _ if word.contains(is_letter) => word.len(),
        _ => 0,
    }
}

fn shape_of(written: &str, first: char, is_code: bool) -> TokenShape {
    let is_in_word = |c: char| c.is_alphabetic() || c == '\'' || c == '’';
    let is_prefixed_number =
        matches!(first, 'v' | '-') && written[1..].starts_with(char::is_numeric);
    if is_single_character(first) {
        TokenShape::Character
    } else if first.is_numeric() || is_prefixed_number {
        TokenShape::Number
    } else if is_code || !written.chars().all(is_in_word) {
        TokenShape::Literal
    } else if first.is_uppercase() || is_katakana(first) {
        TokenShape::Capitalized
    } else {
        TokenShape::Plain
    }
}

fn fold_into(lowercase: &mut String, written: &str) {
    lowercase.clear();
    if written.is_ascii() {
        lowercase.push_str(written);
        lowercase.make_ascii_lowercase();
    } else if written.starts_with(is_single_character) {
        lowercase.push_str(written);
    } else {
        let folded = written.nfkc().flat_map(char::to_lowercase);
        lowercase.extend(folded.map(|c| if c == '’' { '\'' } else { c }));
    }
}

/// Removes English endings, so that "caches", "cached" and "caching" are one word.
fn stem(word: &str) -> &str {
    let word = word.strip_suffix("'s").unwrap_or(word);
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word;
    }
    let singular = if word.ends_with("ss") || word == "https" {
        word
    } else {
        without_ending(word, &["s"])
    };
    let root = without_ending(singular, &["ing", "ed"]);
    let root = without_ending(root, &["ie", "e", "y", "i"]);
    match root.as_bytes() {
        [_, _, .., last_but_one, last] if last_but_one == last => &root[..root.len() - 1],
        _ => root,
    }
}

fn without_ending<'a>(word: &'a str, endings: &[&str]) -> &'a str {
    endings
        .iter()
        .filter_map(|ending| word.strip_suffix(ending))
        .find(|rest| rest.len() >= MIN_STEM_BYTES)
        .unwrap_or(word)
}

/// Whether `c` is a letter or digit of a script that puts spaces between words.
fn is_letter(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    let is_accent = matches!(c, '\u{300}'..='\u{36f}');
    !is_single_character(c) && !is_katakana(c) && (is_accent || c.is_alphanumeric())
}

/// Han and hiragana, where words cannot be told apart without a dictionary.
fn is_single_character(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{309f}' | '\u{3400}'..='\u{9fff}')
}

fn is_katakana(c: char) -> bool {
    matches!(c, '\u{30a1}'..='\u{30fa}' | 'ー')
}
