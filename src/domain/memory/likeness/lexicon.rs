//! What is known about single words, from the two files in `assets/likeness`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use strum::EnumString;

use super::tokens::{FactToken, TokenShape, WordKey, key_of, phrase_key, tokens};

const WORDS: &str = include_str!("../../../../assets/likeness/words.txt");
const VALUES: &str = include_str!("../../../../assets/likeness/values.txt");

pub static LEXICON: LazyLock<WordLexicon> = LazyLock::new(WordLexicon::load);

/// The sections of the two files, which explain them.
#[derive(Clone, Copy, Debug, PartialEq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum WordKind {
    Filler,
    Copula,
    Link,
    Negation,
    Contrast,
    Past,
    Verb,
    Light,
    Attribute,
    Unique,
    Plural,
    Label,
    Qualifier,
    Heading,
    Synonyms,
    Opposites,
    Alternatives,
    Kinds,
    Measures,
}

impl WordKind {
    fn is_matched_by_spelling(self) -> bool {
        use WordKind::{Contrast, Copula, Filler, Link, Negation, Past};
        matches!(self, Filler | Copula | Link | Negation | Contrast | Past)
    }
}

/// Words of which a fact has only one.
pub struct RivalGroup {
    pub class: WordKind,
    /// The words that name what the members are for, such as "package" and "manager".
    pub role: Vec<WordKey>,
    pub members: Vec<&'static str>,
}

#[derive(Clone, Copy, Default)]
pub struct WordMeaning {
    /// The same for all inflections and synonyms.
    pub key: WordKey,
    classes: u32,
    group: Option<u16>,
    pub is_number: bool,
}

impl WordMeaning {
    pub fn is(&self, class: WordKind) -> bool {
        self.classes & (1 << class as u32) != 0
    }

    pub fn group(&self) -> Option<&'static RivalGroup> {
        self.group.map(|index| &LEXICON.groups[usize::from(index)])
    }

    pub fn is_in_group_of(&self, other: &Self) -> bool {
        self.group.is_some() && self.group == other.group
    }

    /// A key that the word shares with its rivals.
    pub fn family(&self) -> WordKey {
        self.group
            .map_or(self.key, |index| phrase_key(index.into(), 0))
    }
}

#[derive(Default)]
pub struct WordLexicon {
    by_spelling: FxHashMap<WordKey, WordMeaning>,
    by_stem: FxHashMap<WordKey, WordMeaning>,
    groups: Vec<RivalGroup>,
}

impl WordLexicon {
    /// Looks up `token`, or the phrase that it makes with `next`. Also returns how many of the two
    /// tokens that took.
    pub fn look_up(&self, token: &FactToken, next: Option<&FactToken>) -> (WordMeaning, usize) {
        if let Some(next) = next {
            let spelt = self
                .by_spelling
                .get(&phrase_key(token.spelling, next.spelling));
            let phrase = spelt.or_else(|| self.by_stem.get(&phrase_key(token.stem, next.stem)));
            if let Some(&meaning) = phrase {
                return (meaning, 2);
            }
        }
        let is_name = token.shape == TokenShape::Capitalized && token.range.start > 0;
        let name = is_name.then(|| self.by_stem.get(&name_key(token.spelling)));
        // Between backticks, a word such as `with` is a keyword and has no grammar.
        let is_prose = token.shape != TokenShape::Literal;
        let known = name
            .flatten()
            .or_else(|| self.by_spelling.get(&token.spelling).filter(|_| is_prose))
            .or_else(|| self.by_stem.get(&token.stem));
        let unknown = WordMeaning {
            key: token.stem,
            is_number: token.shape == TokenShape::Number,
            ..WordMeaning::default()
        };
        (known.copied().unwrap_or(unknown), 1)
    }

    fn load() -> Self {
        let mut lexicon = Self::default();
        let mut synonyms = Vec::new();
        for (class, line) in lines_by_section(WORDS).chain(lines_by_section(VALUES)) {
            match class {
                WordKind::Synonyms => synonyms.push(line),
                WordKind::Opposites
                | WordKind::Alternatives
                | WordKind::Kinds
                | WordKind::Measures => lexicon.add_group(class, line),
                _ => {
                    for word in line.split_whitespace() {
                        lexicon.add(word, class);
                    }
                }
            }
        }
        // Synonyms come last, since they take over all that is known about their first word.
        for line in synonyms {
            lexicon.add_synonyms(line);
        }
        lexicon
    }

    fn add(&mut self, word: &str, class: WordKind) -> &mut WordMeaning {
        let stem = entry_key(word, |token| token.stem);
        let entry = if class.is_matched_by_spelling() {
            let spelling = entry_key(word, |token| token.spelling);
            self.by_spelling.entry(spelling)
        } else {
            self.by_stem.entry(stem)
        };
        let meaning = entry.or_default();
        meaning.key = stem;
        meaning.classes |= 1 << class as u32;
        meaning
    }

    fn add_group(&mut self, class: WordKind, line: &'static str) {
        let (role, members) = line.split_once(':').unwrap_or(("", line));
        let members: Vec<&str> = members.split_whitespace().collect();
        let index = u16::try_from(self.groups.len()).ok();
        for member in &members {
            self.add(member, class).group = index;
        }
        self.groups.push(RivalGroup {
            class,
            role: tokens(role).iter().map(|token| token.stem).collect(),
            members,
        });
    }

    fn add_synonyms(&mut self, line: &str) {
        let Some((first, others)) = line.split_once(' ') else {
            return;
        };
        let meaning = self.add(first, WordKind::Synonyms);
        meaning.is_number = first.starts_with(char::is_numeric);
        let meaning = *meaning;
        for word in others.split_whitespace() {
            let stem = entry_key(word, |token| token.stem);
            self.by_stem.insert(stem, meaning);
        }
    }
}

/// Lists the lines of a file, each with the section that it is in.
fn lines_by_section(file: &'static str) -> impl Iterator<Item = (WordKind, &'static str)> {
    let mut section = None;
    file.lines().filter_map(move |line| {
        if line.starts_with('[') {
            section = line.trim_matches(['[', ']']).parse().ok();
            return None;
        }
        let has_words = !line.is_empty() && !line.starts_with('#');
        section.filter(|_| has_words).map(|class| (class, line))
    })
}

/// The key under which a word of the files is looked up.
fn entry_key(word: &str, key: impl Fn(&FactToken) -> WordKey) -> WordKey {
    match tokens(&word.replace('_', " ")).as_slice() {
        [name] if word.starts_with(char::is_uppercase) => name_key(name.spelling),
        [single] => key(single),
        [first, second] => phrase_key(key(first), key(second)),
        _ => key_of(word),
    }
}

fn name_key(spelling: WordKey) -> WordKey {
    !spelling
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_section_is_known_and_every_entry_can_match() {
        for line in WORDS.lines().chain(VALUES.lines()) {
            if line.starts_with('[') {
                let section = line.trim_matches(['[', ']']).parse::<WordKind>();
                assert!(section.is_ok(), "{line}");
            } else if !line.starts_with('#') {
                for word in line.split_whitespace() {
                    let count = tokens(&word.replace('_', " ")).len();
                    assert!(count == 1 || count == 2, "{word}");
                }
            }
        }
    }
}
