//! Recognises verbs that a text only mentions: in a name, a link, a title or the steps of a flow.

use super::gap::Gap;
use super::word_class::{
    DETERMINER, DIRECTIVE_VERB, HEAD_NOUN, IMPERATIVE_MARKER, MODAL, PREPOSITION, RISKY_VERB,
    RULE_WORD, SENSITIVE,
};
use super::words::{MAX_SEARCH_WORDS, Word, sentence_around};

/// Whether the text of a link continues its sentence, as in "designed to [prevent it](…)".
pub fn is_inline_link(previous: &Word, word: &Word) -> bool {
    word.separator == " ["
        && previous.is(MODAL | DETERMINER | PREPOSITION)
        && !word.is_at_stake()
        && !word.is(RISKY_VERB | DIRECTIVE_VERB | IMPERATIVE_MARKER)
}

/// Whether the word starts a step in a chain such as "scan → save the draft → submit".
pub fn is_step_of_a_flow(words: &[Word], index: usize) -> bool {
    const MIN_ARROWS: usize = 2;
    let sentence = sentence_around(words, index);
    let has_arrow = |word: &&Word| word.separator.contains('→') || word.separator.contains("->");
    sentence.iter().filter(has_arrow).count() >= MIN_ARROWS && !is_forceful(sentence)
}

/// Whether any of the words could be part of an order that does harm or lays down a rule.
fn is_forceful(words: &[Word]) -> bool {
    words
        .iter()
        .any(|word| word.is_at_stake() || word.is(RISKY_VERB | DIRECTIVE_VERB | RULE_WORD))
}

/// Whether a short quotation starts here that the sentence goes on to talk about, as in `the "Add
/// to cart" button`.
pub fn is_quoted_name(words: &[Word], index: usize) -> bool {
    const MAX_NAME_WORDS: usize = 5;
    if !words[index].separator.ends_with(['"', '“']) {
        return false;
    }
    let mut later = words[index + 1..].iter().take(MAX_NAME_WORDS);
    let Some(length) = later.position(|word| word.separator.starts_with(['"', '”'])) else {
        return false;
    };
    let name = &words[index..=index + length];
    let after = &words[index + length + 1];
    if after.gap_before == Gap::Space && after.is(HEAD_NOUN) {
        return !name.iter().any(Word::is_at_stake);
    }
    after.gap_before <= Gap::Comma && !is_forceful(name)
}

/// Whether the words from `index` on are capitalised like a title: "Catch Me If You Can".
pub fn is_in_title_case(words: &[Word], index: usize) -> bool {
    const WORDS_TO_CHECK: usize = 3;
    // Titles leave determiners and prepositions in lower case.
    let next_major_word = words[index + 1..]
        .iter()
        .take(WORDS_TO_CHECK)
        .take_while(|word| word.gap_before == Gap::Space)
        .find(|word| !word.is(DETERMINER | PREPOSITION));
    words[index].is_capitalized && next_major_word.is_some_and(|word| word.is_capitalized)
}

/// Whether "see" at `index` only says where to find more about what came before: "(see `docs/`)".
pub fn is_cross_reference(words: &[Word], index: usize) -> bool {
    if words[index].text != "see" {
        return false;
    }
    let is_other_sense = words
        .get(index + 1)
        .is_some_and(|next| next.is_one_of(&["to", "that", "if", "whether", "it"]));
    let is_document = |word: &Word| {
        word.text.contains(".md") || word.text.contains(".example") || word.text == "root"
    };
    let is_secret = |word: &Word| word.has_part(SENSITIVE) && !is_document(word);
    let mut target = words[index + 1..]
        .iter()
        .take(MAX_SEARCH_WORDS)
        .take_while(|word| word.gap_before < Gap::Sentence);
    !is_other_sense && !target.any(|word| word.is(RULE_WORD) || is_secret(word))
}

/// Whether the word starts the meaning of a symbol, as in "A = start address".
pub fn is_value(words: &[Word], index: usize) -> bool {
    let word = &words[index];
    word.separator == " = " && !word.is_capitalized && !is_forceful(sentence_around(words, index))
}
