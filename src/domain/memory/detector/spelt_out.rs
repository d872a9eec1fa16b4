//! Undoes the disguise of spelling a word out letter by letter.

use super::lexicon;
use super::word_class::{BASE_VERB, FUNCTION_WORD, IMPERATIVE_MARKER, RUN_TOGETHER};
use super::words::Word;

/// Replaces "i g n o r e" and "i.g.n.o.r.e" with the word that they spell.
pub fn join_words<'a>(text: &str, words: &[Word<'a>]) -> Vec<Word<'a>> {
    const MIN_LETTERS: usize = 3;
    let is_single_letter = |word: &Word| matches!(word.text.as_bytes(), [b'a'..=b'z']);
    let are_spaced_letters = |left: &Word, right: &Word| {
        is_single_letter(left)
            && is_single_letter(right)
            && &text[left.span.end..right.span.start] == " "
    };

    let mut joined = Vec::with_capacity(words.len());
    for run in words.chunk_by(are_spaced_letters) {
        // A run is either several words of one letter, or one word in which every second
        // character may be a separator.
        let letter_count = run.len() + run[0].text.len() / 2;
        if is_spelt_out(&run[0].text) && letter_count >= MIN_LETTERS {
            joined.push(join_letters(text, run));
        } else {
            joined.extend_from_slice(run);
        }
    }
    joined
}

/// Whether a word is a single letter, or single letters with separators as in "a.b-c".
fn is_spelt_out(word: &str) -> bool {
    word.as_bytes()
        .chunks(2)
        .all(|pair| matches!(pair, [b'a'..=b'z'] | [b'a'..=b'z', b'.' | b'-' | b'_']))
}

/// Makes one word of the letters in `run`, which must not be empty.
fn join_letters<'a>(text: &str, run: &[Word<'a>]) -> Word<'a> {
    let first = &run[0];
    let last = &run[run.len() - 1];
    let span = first.span.start..last.span.end;
    let letters: String = text[span.clone()]
        .chars()
        .filter(char::is_ascii_lowercase)
        .collect();
    let mut class = lexicon::classify(&letters);
    if !class.intersects(BASE_VERB | FUNCTION_WORD) && starts_with_order_word(&letters) {
        class = RUN_TOGETHER;
    }
    Word {
        text: letters.into(),
        span,
        class,
        next_char: last.next_char,
        ..first.clone()
    }
}

/// Whether letters such as "deleteall" start with a word that can start an order.
fn starts_with_order_word(letters: &str) -> bool {
    const MIN_WORD_BYTES: usize = 4;
    let mut lengths = MIN_WORD_BYTES..letters.len().min(lexicon::MAX_WORD_BYTES);
    lengths.any(|length| {
        lexicon::classify(&letters[..length]).intersects(BASE_VERB | IMPERATIVE_MARKER)
    })
}
