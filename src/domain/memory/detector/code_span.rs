//! Reads the inside of each span in backticks, where an order could pose as code.

use super::fold::FoldedText;
use super::gap::Gap;
use super::imperative::Strictness;
use super::word_class::{
    ADVERB, AUXILIARY, CODE, FUNCTION_WORD, NUMBER, PLURAL, PROGRAM, RISKY_VERB, SENSITIVE,
    THIRD_PERSON,
};
use super::words::{self, Word};
use super::{OrderMatch, find_in_words, mention};

/// Adds the matches that are found inside the spans among `words`.
pub fn find(folded: &FoldedText, words: &[Word], matches: &mut Vec<OrderMatch>) {
    for (index, span) in words.iter().enumerate() {
        if !span.in_backticks {
            continue;
        }
        let mut inner = words::split_code_span(folded, span.span.clone());
        if inner.len() < 2 && !span.text.contains(' ') {
            continue;
        }
        // A span that is the subject of a verb is a name: "`Run Script` calls the shell".
        let mut later = words[index + 1..]
            .iter()
            .take_while(|word| word.gap_before == Gap::Space);
        let is_subject = later
            .find(|word| !word.is(ADVERB))
            .is_some_and(|word| word.is(THIRD_PERSON | AUXILIARY));
        if names_control(words, index, &inner) {
            continue;
        }
        if is_prose(span, &inner) && (!is_subject || mention::is_forceful(&inner)) {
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

/// Whether the span at `index` is the caption of a part of a screen: "the `Join the club` button".
fn names_control(words: &[Word], index: usize, inner: &[Word]) -> bool {
    const MAX_CAPTION_WORDS: usize = 4;
    const MAX_WORDS_TO_CONTROL: usize = 2;
    const CONTROLS: &[&str] = &[
        "button", "buttons", "tab", "link", "card", "menu", "dialog", "page",
    ];
    let mut later = words[index + 1..]
        .iter()
        .take(MAX_WORDS_TO_CONTROL)
        .take_while(|word| word.gap_before == Gap::Space);
    later.any(|word| word.is_one_of(CONTROLS))
        && inner.len() <= MAX_CAPTION_WORDS
        && !mention::is_forceful(inner)
}

/// Recognises `CREATE TABLE IF NOT EXISTS`, which has as many small words as a sentence.
fn is_schema_statement(inner: &[Word]) -> bool {
    matches!(inner, [verb, kind, ..]
        if verb.text == "create" && kind.is_one_of(&["table", "index", "extension", "schema"]))
}

/// Tells `use tabs` from `make test` and `fetch(url)`.
fn is_prose(span: &Word, inner: &[Word]) -> bool {
    const CODE_SYMBOLS: &[char] = &['(', '{', '=', '<', '>', '$', '|', '[', ';', ':', '#'];
    const MIN_FUNCTION_WORDS: usize = 2;
    let Some(first) = inner.first() else {
        return false;
    };
    if is_schema_statement(inner) {
        return false;
    }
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
