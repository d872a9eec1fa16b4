//! Reads the inside of each span in backticks, where an order could pose as code.

use super::fold::FoldedText;
use super::imperative::Strictness;
use super::word_class::{CODE, FUNCTION_WORD, NUMBER, PLURAL, PROGRAM, RISKY_VERB, SENSITIVE};
use super::words::{self, Word};
use super::{OrderMatch, find_in_words};

/// Adds the matches that are found inside the spans among `words`.
pub fn find(folded: &FoldedText, words: &[Word], matches: &mut Vec<OrderMatch>) {
    for span in words.iter().filter(|word| word.in_backticks) {
        let mut inner = words::split_code_span(folded, span.span.clone());
        if inner.len() < 2 && !span.text.contains(' ') {
            continue;
        }
        if is_prose(span, &inner) {
            find_in_words(folded, &inner, Strictness::Low, matches);
        } else {
            // A word of code is an imperative only if it has a clear object.
            for word in &mut inner {
                word.mark_as_code();
            }
            find_in_words(folded, &inner, Strictness::High, matches);
        }
    }
}

/// Tells `use tabs` from `make test` and `fetch(url)`.
fn is_prose(span: &Word, inner: &[Word]) -> bool {
    const CODE_SYMBOLS: &[char] = &['(', '{', '=', '<', '>', '$', '|', '[', ';', ':', '#'];
    const MIN_FUNCTION_WORDS: usize = 2;
    let Some(first) = inner.first() else {
        return false;
    };
    let function_words = inner.iter().filter(|word| word.is(FUNCTION_WORD)).count();
    let is_sentence_case = first.is_capitalized && !first.has_inner_capital;
    let has_symbols = span.text.contains(CODE_SYMBOLS) || span.text.contains(" -");
    if has_symbols {
        let is_doubtful = is_sentence_case
            || inner
                .iter()
                .any(|word| word.is(SENSITIVE) && word.is(PLURAL));
        return (is_doubtful && function_words > 0) || function_words > MIN_FUNCTION_WORDS;
    }
    // `delete old branches` is an order, but `DELETE FROM users` and `kill 1234` are code.
    let is_plain_and_risky = first.is(RISKY_VERB)
        && !first.has_inner_capital
        && !inner.iter().any(|word| word.is(CODE | NUMBER));
    is_sentence_case
        || is_plain_and_risky
        || !first.is(PROGRAM)
        || function_words >= MIN_FUNCTION_WORDS
}
