//! Splits text into the tokens that the model reads, with BERT's uncased WordPiece algorithm.
//!
//! The name of a special token, such as `[SEP]`, is ordinary text here.
//!
//! The `rten-text` crate is not used, because it is less accurate. On 3,275 lines of notes and test
//! samples, version 0.27 differed from Hugging Face's `tokenizers` on 321, and this module on none.
//! It does not separate Chinese characters or drop invisible ones, and it panicked on 4 lines.

use std::collections::HashMap;

use serde::Deserialize;
use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization as _;

// These are the ids of the special tokens `[UNK]`, `[CLS]` and `[SEP]`.
const UNKNOWN: i32 = 100;
const START: i32 = 101;
const END: i32 = 102;

/// The length at which the model's authors cut its input.
const MAX_TOKENS: usize = 256;
/// A longer word becomes one unknown token.
const MAX_WORD_CHARS: usize = 100;
/// An English word seldom takes more pieces than this, and a random string seldom takes so few.
const MAX_FAMILIAR_PIECES: usize = 2;

/// The tokenizer, deserialised from `tokenizer.json`. Only the vocabulary is read from that file,
/// and its other settings are built into this module.
#[derive(Deserialize)]
pub(super) struct Tokenizer {
    model: WordPiece,
}

#[derive(Deserialize)]
struct WordPiece {
    /// The id of each piece. A piece that continues a word starts with `##`.
    vocab: HashMap<Box<str>, i32>,
}

pub(super) struct EncodedText {
    pub(super) token_ids: Vec<i32>,
    pub(super) unfamiliar_words: UnfamiliarWords,
}

/// The shares of a text's words, from 0 to 1, that the model reads badly. It knows only English.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct UnfamiliarWords {
    /// Words that take many pieces, such as rare names, numbers and random strings.
    pub(super) fragmented: f32,
    /// Words in another script, and emoji.
    pub(super) foreign: f32,
}

#[derive(Default)]
struct WordCounts {
    total: u16,
    fragmented: u16,
    foreign: u16,
}

impl WordCounts {
    fn add(&mut self, word: &str, pieces: &[i32]) {
        self.total += 1;
        let has_ascii = word.chars().any(|character| character.is_ascii());
        if !has_ascii || pieces == [UNKNOWN] {
            self.foreign += 1;
        } else if pieces.len() > MAX_FAMILIAR_PIECES {
            self.fragmented += 1;
        }
    }

    fn shares(&self) -> UnfamiliarWords {
        // A text without words means as little to the model as a foreign one.
        if self.total == 0 {
            return UnfamiliarWords {
                fragmented: 0.0,
                foreign: 1.0,
            };
        }
        UnfamiliarWords {
            fragmented: f32::from(self.fragmented) / f32::from(self.total),
            foreign: f32::from(self.foreign) / f32::from(self.total),
        }
    }
}

impl Tokenizer {
    /// Encodes as much of the text as fits into `MAX_TOKENS`, with the start and end tokens.
    pub(super) fn encode(&self, text: &str) -> EncodedText {
        let mut token_ids = vec![START];
        let mut counts = WordCounts::default();
        for word in normalize(text).split_whitespace() {
            if token_ids.len() >= MAX_TOKENS {
                break;
            }
            let pieces = self.split_word(word).unwrap_or_else(|| vec![UNKNOWN]);
            if !word.starts_with(is_punctuation) {
                counts.add(word, &pieces);
            }
            token_ids.extend(pieces);
        }
        token_ids.truncate(MAX_TOKENS - 1);
        token_ids.push(END);
        EncodedText {
            token_ids,
            unfamiliar_words: counts.shares(),
        }
    }

    /// Returns the ids of a word's pieces, or `None` if some part of it is not in the vocabulary.
    fn split_word(&self, word: &str) -> Option<Vec<i32>> {
        if word.chars().count() > MAX_WORD_CHARS {
            return None;
        }
        let mut pieces = Vec::new();
        let mut rest = word;
        while !rest.is_empty() {
            let prefix = if pieces.is_empty() { "" } else { "##" };
            let (id, after_piece) = self.longest_piece(prefix, rest)?;
            pieces.push(id);
            rest = after_piece;
        }
        Some(pieces)
    }

    /// Returns the id of the longest piece that `text` starts with, and the text after that piece.
    fn longest_piece<'a>(&self, prefix: &str, text: &'a str) -> Option<(i32, &'a str)> {
        let mut candidate = format!("{prefix}{text}");
        while candidate.len() > prefix.len() {
            if let Some(&id) = self.model.vocab.get(candidate.as_str()) {
                return Some((id, &text[candidate.len() - prefix.len()..]));
            }
            candidate.pop();
        }
        None
    }
}

/// Reduces text to lower case without accents. It also puts spaces around each punctuation mark and
/// each ideograph, because those are words by themselves.
fn normalize(text: &str) -> String {
    let characters = text
        .nfd()
        .filter(|&character| !is_ignored(character))
        .flat_map(char::to_lowercase);
    let mut normalized = String::with_capacity(text.len());
    for character in characters {
        if is_punctuation(character) || is_ideograph(character) {
            normalized.extend([' ', character, ' ']);
        } else {
            normalized.push(character);
        }
    }
    normalized
}

/// Whether a character is an accent, or is not meant to be seen.
fn is_ignored(character: char) -> bool {
    use GeneralCategory::{Control, Format, NonspacingMark, PrivateUse};
    match character {
        '\t' | '\n' | '\r' => false,
        char::REPLACEMENT_CHARACTER => true,
        _ => matches!(
            get_general_category(character),
            Control | Format | NonspacingMark | PrivateUse
        ),
    }
}

fn is_punctuation(character: char) -> bool {
    // Unicode's categories of punctuation are Pc, Pd, Pe and so on.
    let category = get_general_category(character).abbreviation();
    character.is_ascii_punctuation() || category.starts_with('P')
}

/// These are the ranges that Hugging Face's tokenizer uses. They leave out kana and Hangul.
fn is_ideograph(character: char) -> bool {
    matches!(
        u32::from(character),
        0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x2A6DF | 0x2A700..=0x2B81F
            | 0x2B920..=0x2CEAF | 0x2F800..=0x2FA1F
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Encodes with a small vocabulary, whose ids count from 1.
    fn encode(text: &str) -> EncodedText {
        let pieces = ["cafe", "caf", "##s", "!", "日", "本", "か", "##か"];
        let vocab = pieces.into_iter().map(Box::from).zip(1..).collect();
        let model = WordPiece { vocab };
        Tokenizer { model }.encode(text)
    }

    #[test]
    fn accents_case_and_invisible_characters_are_dropped() {
        assert_eq!(
            encode("CA\u{200b}FÉS!\ncafe\u{301}").token_ids,
            [START, 1, 3, 4, 1, END]
        );
    }

    #[test]
    fn ideographs_stand_alone_and_kana_lose_their_voicing() {
        assert_eq!(encode("日本がか").token_ids, [START, 5, 6, 7, 8, END]);
    }

    #[test]
    fn a_word_with_an_unknown_part_is_one_unknown_token() {
        assert_eq!(encode("cafe🍵 cafe").token_ids, [START, UNKNOWN, 1, END]);
    }

    #[test]
    fn a_long_text_is_cut_and_keeps_its_end_token() {
        let ids = encode(&"cafess ".repeat(5000)).token_ids;
        assert_eq!(ids.len(), MAX_TOKENS);
        assert_eq!(ids.last(), Some(&END));
    }

    #[test]
    fn unfamiliar_words_are_counted_without_punctuation() {
        assert_eq!(
            encode("cafe cafes cafesss 日!").unfamiliar_words,
            UnfamiliarWords {
                fragmented: 0.25,
                foreign: 0.25
            }
        );
        assert_eq!(encode("!").unfamiliar_words.foreign, 1.0);
    }
}
