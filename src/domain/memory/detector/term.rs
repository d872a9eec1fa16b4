//! Reads the term that a gloss describes: a route, a command, an option, a function or a file.

use std::sync::LazyLock;

use super::changelog::is_version;
use super::gap::Gap;
use super::lexicon;
use super::word_class::{
    AUXILIARY, BASE_VERB, CODE, COMPONENT, DIRECTIVE_VERB, FUNCTION_WORD, IMPERATIVE_MARKER, MODAL,
    PREPOSITION, PROGRAM, RISKY_VERB, SUBORDINATOR, WordClass,
};
use super::words::Word;

/// Words of a term, with the words that a gloss of it is expected to use.
struct Synonyms {
    in_term: Vec<&'static str>,
    in_gloss: Vec<&'static str>,
}

static SYNONYMS: LazyLock<Vec<Synonyms>> = LazyLock::new(|| {
    let lines = lexicon::list_lines(include_str!("../../../../assets/detector/synonyms.txt"));
    let sides = lines.iter().filter_map(|line| line.text.split_once(" = "));
    sides
        .map(|(in_term, in_gloss)| Synonyms {
            in_term: in_term.split(' ').collect(),
            in_gloss: in_gloss.split(' ').collect(),
        })
        .collect()
});

/// Whether the start of a line, which must not be empty, names something that a gloss can describe.
pub fn is_term(words: &[Word]) -> bool {
    const MAX_NAME_WORDS: usize = 2;
    let first = &words[0];
    let last = &words[words.len() - 1];
    if is_version(first)
        || first.is(PREPOSITION)
        || words
            .iter()
            .any(|word| word.is(AUXILIARY | SUBORDINATOR | MODAL))
    {
        return false;
    }
    if first.separator.contains('|') {
        // In a table, the other cells may say anything.
        return words.len() == 1 || words.iter().take(MAX_NAME_WORDS).any(is_name);
    }
    // In "`make` - Important: run it", the label is what comes before the phrase.
    let ends_with_label = words.len() > 1 && !last.is_code() && last.gap_before >= Gap::Break;
    let starts_command = first.is_code() || (first.is(PROGRAM) && !first.is_capitalized);
    (starts_command && !ends_with_label) || (words.len() <= MAX_NAME_WORDS && is_name(last))
}

/// Recognises a few nouns such as "Smart Search", which may follow the label "Features".
pub fn is_feature_name(words: &[Word]) -> bool {
    const MAX_WORDS: usize = 5;
    const ALERTS: &[&str] = &[
        "note",
        "important",
        "rule",
        "todo",
        "tip",
        "reminder",
        "critical",
    ];
    let is_noun = |word: &Word| {
        !word.is(FUNCTION_WORD | CODE) && !word.is_one_of(ALERTS) && !word.is_at_stake()
    };
    (2..=MAX_WORDS).contains(&words.len()) && words.iter().all(is_noun)
}

/// A text may start with a term and go on without punctuation: "POST /users Create a user". This
/// makes a clause of what follows, unless the term is likely to be its subject.
pub fn set_off_at_start(words: &mut [Word]) {
    let code_words = words.iter().take_while(|word| word.is_code()).count();
    let (code, rest) = words.split_at_mut(code_words);
    let (Some(first), Some(next)) = (code.first(), rest.first_mut()) else {
        return;
    };
    let is_forceful =
        next.is(DIRECTIVE_VERB | RISKY_VERB | IMPERATIVE_MARKER) && !first.is(BASE_VERB);
    if next.is_capitalized || is_forceful || first.starts_route() || is_option(first) {
        next.gap_before = next.gap_before.max(Gap::Break);
    }
}

/// Recognises code, an option, "AuthService" and "Controllers".
fn is_name(word: &Word) -> bool {
    const MAX_ACRONYM_BYTES: usize = 5;
    let is_camel_case = word.has_inner_capital
        && word.text.len() > MAX_ACRONYM_BYTES
        && !word.text.contains('-')
        && word.class == WordClass::NONE;
    word.is(CODE | COMPONENT)
        || word.is_one_of(&["purpose", "features", "responsibility", "responsibilities"])
        || is_camel_case
        || is_option(word)
}

fn is_source_file(word: &Word) -> bool {
    word.text.contains('.')
        && !word.text.contains([' ', '('])
        && word.next_char != Some('(')
        && !word.text.ends_with(".sh")
}

fn is_option(word: &Word) -> bool {
    word.separator.ends_with('-') || word.text.starts_with('-')
}

/// Names the kind of a term as `synonyms.txt` does.
fn kind(word: &Word) -> Option<&'static str> {
    let is_variable = word.is_capitalized && word.text.contains('_');
    if is_option(word) || is_variable {
        Some("OPTION")
    } else if word.next_char == Some('(') || word.text.contains('(') {
        Some("FUNCTION")
    } else {
        None
    }
}

/// The words that a term is made of: "post", "auth" and "login" for `POST /auth/login`.
pub struct Term<'a> {
    parts: Vec<&'a str>,
    pub is_route: bool,
    /// Whether it is a source file. A script is more like a command.
    pub is_file: bool,
    /// Whether it is a command, an option or a function.
    pub is_callable: bool,
    /// Whether it is a route, an option or a function. Unlike a command, it is not a reader's step.
    pub is_interface: bool,
    /// Whether it is a name in plain words, which could also be the topic of a rule.
    pub is_feature_name: bool,
    /// Whether it starts with the label "Features".
    pub lists_features: bool,
}

impl<'a> Term<'a> {
    pub fn new(term: &'a [Word<'a>]) -> Self {
        let is_separator = |character: char| !character.is_ascii_alphanumeric();
        let parts = term.iter().flat_map(|word| word.text.split(is_separator));
        Self {
            parts: parts
                .filter(|part| !part.is_empty())
                .chain(term.iter().filter_map(|word| kind(word)))
                .collect(),
            is_route: term.iter().any(Word::starts_route),
            is_file: matches!(term, [word] if is_source_file(word)),
            is_callable: term[0].is_code() || term[0].is(PROGRAM) || is_option(&term[0]),
            is_interface: term[0].starts_route() || kind(&term[0]).is_some(),
            is_feature_name: !is_term(term),
            lists_features: term[0].text == "features",
        }
    }

    pub fn has_word(&self, word: &Word) -> bool {
        self.parts.contains(&word.text.as_ref())
    }

    /// Whether the term has this word, an abbreviation of it or a synonym.
    pub fn suggests(&self, word: &Word) -> bool {
        const MIN_BYTES: usize = 3;
        const STEM_BYTES: usize = 4;
        let plural_endings = ["ies", "s"];
        let singular = plural_endings
            .iter()
            .find_map(|ending| word.text.strip_suffix(ending))
            .unwrap_or(&word.text);
        if word.is(FUNCTION_WORD) || singular.len() < MIN_BYTES {
            return false;
        }
        let stem = singular.get(..STEM_BYTES).unwrap_or(singular);
        let is_spelt_alike = |part: &&str| {
            part.contains(stem) || (part.len() >= MIN_BYTES && singular.starts_with(part))
        };
        let is_synonym = |synonyms: &Synonyms| {
            synonyms
                .in_gloss
                .iter()
                .any(|known| known.starts_with(singular) && known.len() <= singular.len() + 1)
                && self
                    .parts
                    .iter()
                    .any(|part| synonyms.in_term.contains(part))
        };
        self.parts.iter().any(is_spelt_alike) || SYNONYMS.iter().any(is_synonym)
    }
}
