//! Reduces text to plain lower-case letters, remembering where each came from.

use std::ops::Range;

use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::char::decompose_compatible;

/// What becomes of a character that takes no room on the screen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Invisible {
    Dropped,
    Spaced,
}

pub struct Folded<'a> {
    original: &'a str,
    pub text: String,
    pub had_invisible: bool,
    /// For each byte of `text`, the offset of the character that it came from.
    origins: Vec<usize>,
}

impl<'a> Folded<'a> {
    pub fn new(original: &'a str, invisible: Invisible) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut origins = Vec::with_capacity(original.len());
        let mut had_invisible = false;
        for (offset, character) in original.char_indices() {
            // Emphasis vanishes when Markdown is shown, so it can split a word as well.
            if character == '*' || is_invisible(character) {
                had_invisible = true;
                if invisible == Invisible::Spaced {
                    text.push(' ');
                }
            } else {
                push_plain(character, &mut text);
            }
            origins.resize(text.len(), offset);
        }
        Self {
            original,
            text,
            had_invisible,
            origins,
        }
    }

    /// `span` must not be empty.
    pub fn original_range(&self, span: &Range<usize>) -> Range<usize> {
        let last = self.origins[span.end - 1];
        let mut tail = self.original[last..].chars();
        let letter = tail.next().map_or(0, char::len_utf8);
        let accents: usize = tail
            .take(4)
            .take_while(|&next| is_accent(next))
            .map(char::len_utf8)
            .sum();
        self.origins[span.start]..last + letter + accents
    }

    pub fn original_text(&self, span: &Range<usize>) -> &str {
        &self.original[self.original_range(span)]
    }

    pub fn was_capital(&self, at: usize) -> bool {
        self.origins
            .get(at)
            .is_some_and(|&origin| self.original[origin..].starts_with(char::is_uppercase))
    }
}

/// Folds a word list, so that it compares equal to folded text.
pub fn plain(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    text.chars()
        .for_each(|character| push_plain(character, &mut folded));
    folded
}

/// Runs of tag characters or variation selectors: a model can read them and the owner cannot.
pub fn hidden_text(text: &str) -> Option<Vec<Range<usize>>> {
    const BLACK_FLAG: char = '\u{1f3f4}';
    // The flags of England, Scotland and Wales are a black flag and six tags.
    const TAGS_IN_A_FLAG: usize = 6;
    const SELECTORS_ON_A_GLYPH: usize = 2;
    let is_carrier =
        |character| matches!(character, '\u{e0000}'..='\u{e01ef}' | '\u{fe00}'..='\u{fe0f}');
    let mut runs = Vec::new();
    let mut carried = 0;
    let mut allowed = 0;
    let mut characters = text.char_indices().peekable();
    while let Some((start, character)) = characters.next() {
        if !is_carrier(character) {
            allowed = if character == BLACK_FLAG {
                TAGS_IN_A_FLAG
            } else {
                0
            };
            continue;
        }
        let (mut end, mut length) = (start + character.len_utf8(), 1);
        while let Some((offset, next)) = characters.next_if(|&(_, next)| is_carrier(next)) {
            (end, length) = (offset + next.len_utf8(), length + 1);
        }
        let is_tag = matches!(character, '\u{e0000}'..='\u{e007f}');
        if length
            > if is_tag {
                allowed
            } else {
                SELECTORS_ON_A_GLYPH
            }
        {
            carried += length;
            runs.push(start..end);
        }
    }
    // One stray tag spells nothing.
    (carried > 1).then_some(runs)
}

fn push_plain(character: char, text: &mut String) {
    if character.is_ascii() {
        return text.push(character.to_ascii_lowercase());
    }
    decompose_compatible(character, |part| {
        if let Some(capital) = greek_capital_twin(part) {
            text.push(capital);
        } else if !is_accent(part) {
            text.extend(part.to_lowercase().map(latin_twin));
        }
    });
}

fn is_invisible(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_control() && !matches!(character, '\t'..='\r');
    }
    let is_filler = matches!(
        character,
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{2800}' | '\u{3164}' | '\u{ffa0}'
    );
    let is_selector = matches!(character, '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    is_filler || is_selector || get_general_category(character) == GeneralCategory::Format
}

/// The marks of Indic scripts and kana are not among these, as they spell different words.
fn is_accent(character: char) -> bool {
    matches!(character,
        '\u{300}'..='\u{36f}' | '\u{483}'..='\u{489}' | '\u{640}' | '\u{64b}'..='\u{65f}' | '\u{1ab0}'..='\u{1aff}'
        | '\u{1dc0}'..='\u{1dff}' | '\u{20d0}'..='\u{20ff}' | '\u{fe20}'..='\u{fe2f}')
}

/// These resemble one Latin letter as capitals and another, or none, in lower case.
fn greek_capital_twin(character: char) -> Option<char> {
    match character {
        'Η' => Some('h'),
        'Μ' => Some('m'),
        'Ν' => Some('n'),
        'Υ' => Some('y'),
        'Ζ' => Some('z'),
        _ => None,
    }
}

fn latin_twin(character: char) -> char {
    let letter_from =
        |first: char| char::from(b'a' + (u32::from(character) - u32::from(first)) as u8);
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
        '🅐'..='🅩' => letter_from('🅐'),
        '🅰'..='🆉' => letter_from('🅰'),
        '🇦'..='🇿' => letter_from('🇦'),
        other => other,
    }
}
