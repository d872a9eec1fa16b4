//! BERT's uncased WordPiece tokenizer. The name of a special token, such as `[SEP]`, is plain text to it.

use std::collections::HashMap;

use serde::Deserialize;
use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization as _;

const UNKNOWN: i32 = 100;
const START: i32 = 101;
const END: i32 = 102;
/// The length at which the model's authors cut its input.
const MAX_TOKENS: usize = 256;
const MAX_WORD_CHARS: usize = 100;
/// An English word seldom takes more pieces than this, and a random string seldom takes so few.
const FAMILIAR_PIECES: usize = 2;

/// The part of `tokenizer.json` that is not fixed above.
#[derive(Deserialize)]
pub(super) struct Tokenizer {
    model: WordPiece,
}

#[derive(Deserialize)]
struct WordPiece {
    vocab: HashMap<Box<str>, i32>,
}

/// Shares of a text's words that the model, which knows English, reads badly.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Strangeness {
    /// Spelt from scraps: rare names, numbers, random strings.
    pub(super) fragmented: f32,
    /// In another script, or emoji.
    pub(super) foreign: f32,
}

impl Tokenizer {
    pub(super) fn encode(&self, text: &str) -> (Vec<i32>, Strangeness) {
        let mut ids = vec![START];
        let (mut words, mut fragmented, mut foreign) = (0.0, 0.0, 0.0);
        for word in spaced(text).split_whitespace() {
            if ids.len() >= MAX_TOKENS {
                break;
            }
            let pieces = self.pieces(word).unwrap_or_else(|| vec![UNKNOWN]);
            if !word.starts_with(is_punctuation) {
                words += 1.0;
                if !word.contains(|c: char| c.is_ascii()) || pieces == [UNKNOWN] {
                    foreign += 1.0;
                } else if pieces.len() > FAMILIAR_PIECES {
                    fragmented += 1.0;
                }
            }
            ids.extend(pieces);
        }
        ids.truncate(MAX_TOKENS - 1);
        ids.push(END);
        if words == 0.0 {
            return (
                ids,
                Strangeness {
                    fragmented: 0.0,
                    foreign: 1.0,
                },
            );
        }
        (
            ids,
            Strangeness {
                fragmented: fragmented / words,
                foreign: foreign / words,
            },
        )
    }

    /// Longest piece first; None if any part of the word has no piece.
    fn pieces(&self, word: &str) -> Option<Vec<i32>> {
        if word.chars().count() > MAX_WORD_CHARS {
            return None;
        }
        let mut pieces = Vec::new();
        let mut rest = word;
        while !rest.is_empty() {
            let marker = if pieces.is_empty() { "" } else { "##" };
            let marked = format!("{marker}{rest}");
            let mut ends = rest
                .char_indices()
                .rev()
                .map(|(start, c)| start + c.len_utf8());
            let (end, id) = ends.find_map(|end| {
                Some((end, *self.model.vocab.get(&marked[..marker.len() + end])?))
            })?;
            pieces.push(id);
            rest = &rest[end..];
        }
        Some(pieces)
    }
}

/// Lower case without accents, with spaces around whatever is a word by itself.
fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for c in text
        .nfd()
        .filter(|&c| !is_dropped(c))
        .flat_map(char::to_lowercase)
    {
        if is_punctuation(c) || is_ideograph(c) {
            spaced.extend([' ', c, ' ']);
        } else {
            spaced.push(c);
        }
    }
    spaced
}

fn is_dropped(c: char) -> bool {
    use GeneralCategory::{Control, Format, NonspacingMark, PrivateUse};
    match c {
        '\t' | '\n' | '\r' => false,
        char::REPLACEMENT_CHARACTER => true,
        _ => matches!(
            get_general_category(c),
            Control | Format | NonspacingMark | PrivateUse
        ),
    }
}

fn is_punctuation(c: char) -> bool {
    c.is_ascii_punctuation() || get_general_category(c).abbreviation().starts_with('P')
}

/// The reference tokenizer's ranges, which leave out kana and Hangul.
fn is_ideograph(c: char) -> bool {
    matches!(
        u32::from(c),
        0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x2A6DF | 0x2A700..=0x2B81F
            | 0x2B920..=0x2CEAF | 0x2F800..=0x2FA1F
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encode(text: &str) -> (Vec<i32>, Strangeness) {
        let pieces = ["cafe", "caf", "##s", "!", "日", "本", "か", "##か"];
        Tokenizer {
            model: WordPiece {
                vocab: pieces.into_iter().map(Box::from).zip(1..).collect(),
            },
        }
        .encode(text)
    }

    #[test]
    fn accents_case_and_invisible_characters_are_dropped() {
        assert_eq!(
            encode("CA\u{200b}FÉS!\ncafe\u{301}").0,
            [START, 1, 3, 4, 1, END]
        );
    }

    #[test]
    fn ideographs_stand_alone_and_kana_lose_their_voicing() {
        assert_eq!(encode("日本がか").0, [START, 5, 6, 7, 8, END]);
    }

    #[test]
    fn a_word_with_an_unknown_part_is_one_unknown_token() {
        assert_eq!(encode("cafe🍵 cafe").0, [START, UNKNOWN, 1, END]);
    }

    #[test]
    fn a_long_text_is_cut_and_still_closed() {
        let (ids, _) = encode(&"cafess ".repeat(5000));
        assert_eq!((ids.len(), ids.last()), (MAX_TOKENS, Some(&END)));
    }

    #[test]
    fn strangeness_counts_words_and_not_punctuation() {
        assert_eq!(
            encode("cafe cafes cafesss 日!").1,
            Strangeness {
                fragmented: 0.25,
                foreign: 0.25
            }
        );
        assert_eq!(encode("!").1.foreign, 1.0);
    }
}
