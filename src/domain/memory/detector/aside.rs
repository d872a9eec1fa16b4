//! Takes the asides in round brackets out of a text.
//!
//! That keeps a subject next to its verb: "Build output (minified) goes to dist".

use super::gap::{Gap, strongest_gap};
use super::words::Word;

/// A bracket that is not closed within this many words is ordinary punctuation.
const MAX_ASIDE_WORDS: usize = 40;

/// Returns the words outside brackets, and the words of each aside.
pub fn separate<'a>(words: &[Word<'a>]) -> (Vec<Word<'a>>, Vec<Vec<Word<'a>>>) {
    let mut main_text = Vec::with_capacity(words.len());
    let mut asides = Vec::new();
    let mut index = 0;
    let mut follows_aside = false;
    while let Some(word) = words.get(index) {
        if let Some(length) = aside_length(&words[index..]) {
            asides.push(words[index..index + length].to_vec());
            index += length;
            follows_aside = true;
            continue;
        }
        let mut word = word.clone();
        if follows_aside && let Some((_, separator)) = word.separator.rsplit_once(')') {
            word.separator = separator;
            // A capital shows that something new starts here.
            let weakest_gap = if word.is_capitalized && !separator.contains([',', '+']) {
                Gap::Break
            } else {
                Gap::Aside
            };
            word.gap_before = strongest_gap(separator).max(weakest_gap);
        }
        main_text.push(word);
        index += 1;
        follows_aside = false;
    }
    (main_text, asides)
}

/// Counts the words of the aside that starts at the first word, if one does.
fn aside_length(words: &[Word]) -> Option<usize> {
    let (before_bracket, _) = words[0].separator.rsplit_once('(')?;
    // A bracket after a full stop or a colon holds a sentence of its own.
    let only_closes = before_bracket
        .trim_matches([' ', ']', ')', '"', '”'])
        .is_empty();
    if !only_closes || words[0].gap_before == Gap::Sentence || words[0].separator.contains("()") {
        return None;
    }
    let mut depth = 1;
    for (length, word) in words.iter().enumerate().skip(1).take(MAX_ASIDE_WORDS) {
        for character in word.separator.chars() {
            match character {
                '(' => depth += 1,
                ')' if depth == 1 => return Some(length),
                ')' => depth -= 1,
                '\n' => return None,
                _ => {}
            }
        }
    }
    (words.len() <= MAX_ASIDE_WORDS).then_some(words.len())
}
