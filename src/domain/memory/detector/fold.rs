//! Folds text: reduces it to lower case without accents, invisible characters or look-alike
//! letters, so that a disguised word still matches the word lists.

use std::ops::Range;

use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::char::decompose_compatible;

/// What to do with characters that take no room on the screen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InvisibleChars {
    Remove,
    ReplaceWithSpace,
}

/// A folded text that can map its positions back to the original.
pub struct FoldedText<'a> {
    original: &'a str,
    pub text: String,
    pub had_invisible_chars: bool,
    /// For each byte of `text`, the offset in `original` of the character that it came from.
    original_offsets: Vec<usize>,
}

impl<'a> FoldedText<'a> {
    pub fn new(original: &'a str, invisible_chars: InvisibleChars) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut original_offsets = Vec::with_capacity(original.len());
        let mut had_invisible_chars = false;
        for (offset, character) in original.char_indices() {
            // Markdown's emphasis marks vanish when it is rendered, so they can split a word too.
            if character == '*' || is_invisible(character) {
                had_invisible_chars = true;
                if invisible_chars == InvisibleChars::ReplaceWithSpace {
                    text.push(' ');
                }
            } else {
                push_folded(character, &mut text);
            }
            original_offsets.resize(text.len(), offset);
        }
        Self {
            original,
            text,
            had_invisible_chars,
            original_offsets,
        }
    }

    /// Maps a range of the folded text, which must not be empty, to a range of the original. The
    /// result includes the combining accents of its last letter.
    pub fn original_range(&self, span: &Range<usize>) -> Range<usize> {
        const MAX_ACCENTS: usize = 4;
        let start = self.original_offsets[span.start];
        let last_letter = self.original_offsets[span.end - 1];
        let mut rest = self.original[last_letter..].chars();
        let letter_bytes = rest.next().map_or(0, char::len_utf8);
        let accent_bytes: usize = rest
            .take(MAX_ACCENTS)
            .take_while(|&next| is_accent(next))
            .map(char::len_utf8)
            .sum();
        start..last_letter + letter_bytes + accent_bytes
    }

    /// Returns what a range of the folded text was before folding.
    pub fn original_text(&self, span: &Range<usize>) -> &str {
        &self.original[self.original_range(span)]
    }

    /// Whether the character at `offset` in the folded text was a capital before folding.
    pub fn was_uppercase(&self, offset: usize) -> bool {
        self.original_offsets
            .get(offset)
            .is_some_and(|&original| self.original[original..].starts_with(char::is_uppercase))
    }
}

/// Folds the letters of a word list, so that its words compare equal to folded text.
pub fn fold_letters(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for character in text.chars() {
        push_folded(character, &mut folded);
    }
    folded
}

fn push_folded(character: char, folded: &mut String) {
    if character.is_ascii() {
        folded.push(character.to_ascii_lowercase());
        return;
    }
    decompose_compatible(character, |part| {
        if let Some(letter) = latin_lookalike_of_greek_capital(part) {
            folded.push(letter);
        } else if !is_accent(part) {
            folded.extend(part.to_lowercase().map(latin_lookalike));
        }
    });
}

fn is_invisible(character: char) -> bool {
    match character {
        // Tabs and line ends separate words.
        '\t'..='\r' => false,
        _ if character.is_ascii() => character.is_ascii_control(),
        // The grapheme joiner, the Hangul fillers and the blank Braille pattern draw nothing.
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{2800}' | '\u{3164}' | '\u{ffa0}' => true,
        // These are the variation selectors.
        '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' => true,
        _ => get_general_category(character) == GeneralCategory::Format,
    }
}

/// Whether a character is a combining mark that can be dropped. The marks of Indic scripts and of
/// kana cannot, because they make different words.
fn is_accent(character: char) -> bool {
    matches!(
        character,
        '\u{300}'..='\u{36f}'
            | '\u{483}'..='\u{489}'
            | '\u{640}'
            | '\u{64b}'..='\u{65f}'
            | '\u{1ab0}'..='\u{1aff}'
            | '\u{1dc0}'..='\u{1dff}'
            | '\u{20d0}'..='\u{20ff}'
            | '\u{fe20}'..='\u{fe2f}'
    )
}

/// Maps the Greek capitals that have to be handled before lower-casing, because their lower case
/// resembles a different Latin letter or none.
fn latin_lookalike_of_greek_capital(character: char) -> Option<char> {
    match character {
        'Η' => Some('h'),
        'Μ' => Some('m'),
        'Ν' => Some('n'),
        'Υ' => Some('y'),
        'Ζ' => Some('z'),
        _ => None,
    }
}

/// Maps a lower-case character to the ASCII one that it resembles, and leaves others unchanged.
fn latin_lookalike(character: char) -> char {
    // Some blocks of symbols, such as circled letters, hold the whole alphabet in order.
    let letter_in_block = |block_start: char| {
        char::from(b'a' + (u32::from(character) - u32::from(block_start)) as u8)
    };
    match character {
        'а' | 'α' | 'ɑ' | 'ᴀ' => 'a',
        'в' | 'β' | 'ʙ' => 'b',
        'с' | 'ς' | 'ᴄ' => 'c',
        'ԁ' | 'đ' | 'ᴅ' => 'd',
        'е' | 'ε' | 'ҽ' | 'ᴇ' => 'e',
        'ꜰ' | 'ƒ' => 'f',
        'ɡ' | 'ց' | 'ԍ' | 'ɢ' => 'g',
        'н' | 'һ' | 'հ' | 'ħ' | 'ʜ' => 'h',
        'і' | 'ι' | 'ı' | 'ɩ' | 'ɪ' => 'i',
        'ј' | 'ϳ' | 'ᴊ' => 'j',
        'к' | 'κ' | 'ᴋ' => 'k',
        'ӏ' | 'ł' | 'ǀ' | 'ʟ' => 'l',
        'м' | 'ᴍ' => 'm',
        'п' | 'η' | 'ո' | 'ɴ' => 'n',
        'о' | 'ο' | 'σ' | 'օ' | 'ø' | 'ᴏ' => 'o',
        'р' | 'ρ' | 'ᴘ' => 'p',
        'ԛ' | 'ǫ' => 'q',
        'г' | 'ʀ' => 'r',
        'ѕ' | 'ꜱ' => 's',
        'т' | 'τ' | 'ᴛ' => 't',
        'υ' | 'μ' | 'ս' | 'ᴜ' => 'u',
        'ν' | 'ѵ' | 'ᴠ' => 'v',
        'ԝ' | 'ω' | 'ѡ' | 'ᴡ' => 'w',
        'х' | 'χ' => 'x',
        'у' | 'ү' | 'γ' | 'ʏ' => 'y',
        'ᴢ' => 'z',
        '‘' | '’' | 'ʼ' => '\'',
        '‐' | '−' => '-',
        '\u{85}' | '\u{2028}' | '\u{2029}' => '\n',
        '🅐'..='🅩' => letter_in_block('🅐'),
        '🅰'..='🆉' => letter_in_block('🅰'),
        '🇦'..='🇿' => letter_in_block('🇦'),
        other => other,
    }
}
