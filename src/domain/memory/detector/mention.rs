//! Recognises verbs that a text only mentions: in a name, a link, a reference or a flow of steps.

use std::ops::Range;

use super::gap::Gap;
use super::gloss::READERS_VERBS;
use super::word_class::{
    ADJECTIVE, BASE_VERB, CHANGE_VERB, CLEAR_VERB, CODE, COMMAND_VERB, DETERMINER, DIRECTIVE_VERB,
    FUNCTION_WORD, HEAD_NOUN, IMPERATIVE_MARKER, MECHANISM, MODAL, NUMBER, PLURAL, PREPOSITION,
    RISKY_VERB, RULE_WORD, SENSITIVE,
};
use super::words::{MAX_SEARCH_WORDS, Word, sentence_around};

/// Whether the text of a link continues its sentence, as in "designed to [prevent it](…)".
/// `index` must not be 0.
pub fn is_inline_link(words: &[Word], index: usize) -> bool {
    let word = &words[index];
    let previous = &words[index - 1];
    word.separator == " ["
        && previous.is(MODAL | DETERMINER | PREPOSITION)
        && !word.is_at_stake()
        && !word.is(RISKY_VERB | IMPERATIVE_MARKER)
        && (!word.is(DIRECTIVE_VERB) || is_in_title_case(words, index))
}

/// Whether a list of things starts here, after a label: "`models/` — document types, enums, views".
pub fn starts_list_of_things(words: &[Word], index: usize) -> bool {
    let [first, second, next, ..] = &words[index..] else {
        return false;
    };
    let is_noun = |word: &Word| !word.is(FUNCTION_WORD | CODE | CLEAR_VERB);
    !first.is_capitalized
        && !first.is_one_of(READERS_VERBS)
        && is_noun(first)
        && is_noun(second)
        && next.gap_before == Gap::Comma
        && !next.is(FUNCTION_WORD | BASE_VERB)
        && !is_forceful(sentence_around(words, index))
}

/// Whether the word starts a step in a chain such as "scan → save the draft → submit".
pub fn is_step_of_a_flow(words: &[Word], index: usize) -> bool {
    const MIN_ARROWS: usize = 2;
    let sentence = sentence_around(words, index);
    let has_arrow = |word: &&Word| word.separator.contains('→') || word.separator.contains("->");
    sentence.iter().filter(has_arrow).count() >= MIN_ARROWS && !is_forceful(sentence)
}

/// Whether any of the words could be part of an order that does harm or lays down a rule.
pub fn is_forceful(words: &[Word]) -> bool {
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

/// Whether a few harmless nouns start here that a colon and a description follow: "Export tab: two
/// buttons".
pub fn is_label(clause: &[Word], next: Option<&Word>) -> bool {
    const MAX_LABEL_WORDS: usize = 3;
    let last = &clause[clause.len() - 1];
    let has_colon = next.is_some_and(|next| next.separator.contains(':'));
    let is_pair = clause.len() == 2 && has_colon && !clause[0].is(CLEAR_VERB | CHANGE_VERB);
    let is_noun = |word: &Word| !word.is(FUNCTION_WORD | CODE) && (is_pair || !word.is(PLURAL));
    let is_set_off =
        |next: &Word| next.gap_before == Gap::Break && next.separator.contains([':', '—']);
    let ends_compound = last.is(MECHANISM) && !clause[0].is(CHANGE_VERB);
    (2..=MAX_LABEL_WORDS).contains(&clause.len())
        && next.is_some_and(is_set_off)
        && clause.iter().all(is_noun)
        && (ends_compound
            || is_pair
            || !clause[0].is(CLEAR_VERB | COMMAND_VERB)
            || clause[0].is(ADJECTIVE))
        && !is_forceful(clause)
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
fn is_cross_reference(words: &[Word], index: usize) -> bool {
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

/// Whether the clause refers to a numbered thing, as "(note 3)", "(Pull #7)" and "see #12" do.
/// "(call 911)" and "(message 5550100)" do not.
pub fn is_citation(clause: &[Word]) -> bool {
    const NUMBERED_THINGS: &[&str] = &[
        "note", "message", "email", "post", "comment", "reply", "review", "request", "update",
        "check", "fix", "change", "attempt", "round", "point", "list", "tag", "alert", "visit",
        "block",
    ];
    /// A longer number may be a telephone number.
    const MAX_NUMBER_BYTES: usize = 5;
    if let [verb, number, ..] = clause
        && verb.text == "see"
        && number.is(NUMBER)
        && number.separator.ends_with('#')
    {
        return true;
    }
    let [thing, number] = clause else {
        return false;
    };
    let is_in_brackets = thing.separator.contains(['(', '[']);
    if is_in_brackets
        && thing.is_one_of(&["pull", "issue", "fix", "close", "resolve"])
        && number.is(NUMBER)
        && number.separator.ends_with('#')
    {
        return true;
    }
    if !matches!(number.next_char, Some(')' | ']')) {
        return false;
    }
    let mut digits = number.text.bytes();
    if thing.text == "commit" {
        return digits.all(|byte| byte.is_ascii_hexdigit());
    }
    thing.is_one_of(NUMBERED_THINGS)
        && number.text.len() <= MAX_NUMBER_BYTES
        && digits.all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// Returns the place of each "see" that is a cross-reference, as a range of `words`.
pub fn cross_references(words: &[Word]) -> Vec<Range<usize>> {
    (0..words.len())
        .filter(|&index| is_cross_reference(words, index))
        .map(|index| index..index + 1)
        .collect()
}
