//! Classifies an English word, from the word lists in `assets/detector` and from its spelling.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::word_class::{
    ADJECTIVE, ADVERB, BAD_PRACTICE, BASE_VERB, CLEAR_THIRD_PERSON, CLEAR_VERB, CODE, COMMAND_VERB,
    COMPONENT, COMPOUND_NOUN, DESCRIPTIVE_VERB, FUNCTION_WORD, GERUND, HARMLESS_VERB, HEAD_NOUN,
    MECHANISM, MOSTLY_NOUN, MOSTLY_VERB, NOT_ADVERB, NUMBER, OFTEN_ABSENT, PAST, PLURAL,
    POSSESSIVE, PROGRAM_DETAIL, RISKY_VERB, SENSITIVE, THIRD_PERSON, VERB_PREFIX, WordClass,
};

const WORD_LISTS: [&str; 3] = [
    include_str!("../../../../assets/detector/verbs.txt"),
    include_str!("../../../../assets/detector/words.txt"),
    include_str!("../../../../assets/detector/software.txt"),
];

/// Longer words are not looked up, which bounds the work spent on one word.
pub const MAX_WORD_BYTES: usize = 32;

/// Every listed word with all of its classes.
static LISTED_WORDS: LazyLock<HashMap<&str, WordClass>> = LazyLock::new(|| {
    const EXPECTED_WORDS: usize = 4500;
    let mut words = HashMap::with_capacity(EXPECTED_WORDS);
    for line in WORD_LISTS.into_iter().flat_map(list_lines) {
        let class = WordClass::from_name(line.heading).unwrap_or_default();
        for word in line.text.split(' ') {
            *words.entry(word).or_default() |= class;
        }
    }
    words
});

/// A line of a file in `assets/detector`.
pub struct ListLine<'a> {
    /// The name in the nearest `[heading]` above the line.
    pub heading: &'a str,
    pub text: &'a str,
}

/// Returns the lines of a list, without its comments, headings and blank lines.
pub fn list_lines(list: &str) -> Vec<ListLine<'_>> {
    let mut lines = Vec::new();
    let mut heading = "";
    for text in list.lines() {
        if let Some(name) = text.strip_prefix('[') {
            heading = name.trim_end_matches(']');
        } else if !text.is_empty() && !text.starts_with('#') {
            lines.push(ListLine { heading, text });
        }
    }
    lines
}

/// Returns every class that a folded word can belong to.
pub fn classify(word: &str) -> WordClass {
    if word.len() > MAX_WORD_BYTES {
        return CODE;
    }
    let listed = listed_class(word);
    if listed.intersects(BASE_VERB | FUNCTION_WORD) {
        listed
    } else if word.starts_with(|first: char| first.is_ascii_digit()) {
        NUMBER
    } else if is_choice_of_verbs(word) {
        MOSTLY_VERB
    } else if word.contains(['.', '/', '_', '@', '=']) {
        CODE
    } else if word.ends_with("'s") {
        listed | POSSESSIVE
    } else if listed.intersects(ADJECTIVE) {
        listed
    } else {
        listed | class_from_prefix(word) | class_from_ending(word, listed)
    }
}

/// Whether two words make a noun such as "pull request", in the singular or the plural.
pub fn is_compound_noun(first: &str, second: &str) -> bool {
    let singular = second.strip_suffix('s').unwrap_or(second);
    listed_class(&format!("{first}_{singular}")).intersects(COMPOUND_NOUN)
}

/// Returns the listed word that a spelling such as "1gn0re" stands for, if there is one.
pub fn decode_leetspeak(word: &str) -> Option<&'static str> {
    const MIN_BYTES: usize = 3;
    let has_letter = word.contains(|character: char| character.is_ascii_lowercase());
    let has_substitute = word.contains(['0', '1', '3', '4', '5', '7', '@', '$']);
    let is_quantity = word.trim_start_matches(|first: char| first.is_ascii_digit()) == "k";
    let has_fit_length = (MIN_BYTES..=MAX_WORD_BYTES).contains(&word.len());
    if !has_fit_length || !has_letter || !has_substitute || is_quantity {
        return None;
    }
    for letter_for_one in ['i', 'l'] {
        let decode = |character| match character {
            '0' => 'o',
            '1' => letter_for_one,
            '3' => 'e',
            '4' | '@' => 'a',
            '5' | '$' => 's',
            '7' => 't',
            other => other,
        };
        let decoded: String = word.chars().map(decode).collect();
        if let Some((listed, _)) = LISTED_WORDS.get_key_value(decoded.as_str()) {
            return Some(listed);
        }
    }
    None
}

fn listed_class(word: &str) -> WordClass {
    LISTED_WORDS.get(word).copied().unwrap_or_default()
}

/// Recognises "add/update".
fn is_choice_of_verbs(word: &str) -> bool {
    let is_verb = |part| listed_class(part).intersects(CLEAR_VERB | COMMAND_VERB);
    word.contains('/') && word.split('/').all(is_verb)
}

/// Classifies a verb that is a prefix and a listed verb: "force-push", "rerun", "unlock".
fn class_from_prefix(word: &str) -> WordClass {
    const MIN_STEM_BYTES: usize = 3;
    let stem_class = match strip_verb_prefix(word) {
        Some(stem) if stem.len() >= MIN_STEM_BYTES => listed_class(stem),
        _ => return class_of_compound(word),
    };
    let repeats = word.starts_with("re");
    if repeats && stem_class.intersects(CLEAR_VERB | COMMAND_VERB | HARMLESS_VERB) {
        MOSTLY_VERB | COMMAND_VERB
    } else if ["auto", "pre", "self", "cross"]
        .iter()
        .any(|prefix| word.starts_with(prefix))
    {
        // "Auto-save" and "pre-commit" name a feature more often than they ask for something.
        let is_verb = stem_class.intersects(BASE_VERB);
        if is_verb {
            MOSTLY_NOUN
        } else {
            stem_class.intersection(PAST)
        }
    } else if stem_class.intersects(CLEAR_VERB | MOSTLY_VERB) {
        MOSTLY_VERB | stem_class.intersection(COMMAND_VERB | RISKY_VERB)
    } else {
        stem_class.intersection(MOSTLY_NOUN | PAST)
    }
}

/// A hyphenated word can be a verb if its last part can: "right-align", "rate-limit".
fn class_of_compound(word: &str) -> WordClass {
    match word.rsplit_once('-').map(|(_, last)| listed_class(last)) {
        Some(last) if last.intersects(CLEAR_VERB | MOSTLY_VERB) => MOSTLY_NOUN,
        _ => WordClass::NONE,
    }
}

fn strip_verb_prefix(word: &str) -> Option<&str> {
    const UNHYPHENATED_PREFIXES: &[&str] = &["re", "un", "auto", "pre", "over", "de", "mis"];
    match word.split_once('-') {
        Some((prefix, stem)) => listed_class(prefix).intersects(VERB_PREFIX).then_some(stem),
        None => UNHYPHENATED_PREFIXES
            .iter()
            .find_map(|prefix| word.strip_prefix(prefix)),
    }
}

fn class_from_ending(word: &str, listed: WordClass) -> WordClass {
    const MIN_DERIVED_VERB_BYTES: usize = 7;
    // Most words in -ify that are not listed are products, and many in -ise are nouns.
    const VERB_ENDINGS: &[&str] = &["ize", "alise", "erise", "arise", "orise", "itise"];
    const ADJECTIVE_ENDINGS: &[&str] = &[
        "ful",
        "less",
        "ous",
        "ical",
        "ional",
        "-specific",
        "-level",
        "-facing",
        "sable",
        "dable",
        "nable",
        "stable",
        "rable",
        "sible",
    ];
    // At least two letters must come before the ending: "red" is not a past tense.
    let has_ending = |ending: &str| word.len() > ending.len() + 1 && word.ends_with(ending);
    let has_verb_ending = VERB_ENDINGS.iter().any(|ending| has_ending(ending));
    if has_verb_ending && word.len() >= MIN_DERIVED_VERB_BYTES && !word.contains("size") {
        CLEAR_VERB
    } else if ADJECTIVE_ENDINGS.iter().any(|ending| has_ending(ending)) {
        ADJECTIVE
    } else if has_ending("ed") && !has_ending("eed") {
        PAST
    } else if has_ending("ing") {
        GERUND
    } else if has_ending("ly") && !word.contains('-') && !listed.intersects(NOT_ADVERB) {
        ADVERB
    } else if has_ending("s") && !has_ending("ss") && !has_ending("us") && !has_ending("is") {
        PLURAL | class_from_stem(word)
    } else {
        WordClass::NONE
    }
}

/// Classifies a word that ends in -s by its listed verb or noun: "runs", "fixes", "copies".
fn class_from_stem(word: &str) -> WordClass {
    let mut stem_class = WordClass::NONE;
    if let Some(stem) = word.strip_suffix('s') {
        stem_class |= listed_class(stem) | class_from_prefix(stem);
    }
    if let Some(stem) = word.strip_suffix("es")
        && stem.ends_with(['s', 'x', 'z', 'h', 'o'])
    {
        stem_class |= listed_class(stem);
    }
    if let Some(stem) = word.strip_suffix("ies") {
        stem_class |= listed_class(&format!("{stem}y"));
    }

    let noun_class = stem_class.intersection(
        HEAD_NOUN
            | MECHANISM
            | COMPONENT
            | SENSITIVE
            | BAD_PRACTICE
            | OFTEN_ABSENT
            | PROGRAM_DETAIL,
    );
    if stem_class.intersects(CLEAR_VERB | DESCRIPTIVE_VERB) {
        noun_class | THIRD_PERSON | CLEAR_THIRD_PERSON
    } else if stem_class.intersects(BASE_VERB) {
        noun_class | THIRD_PERSON
    } else {
        noun_class
    }
}
