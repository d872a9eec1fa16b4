//! What kind of English word a word can be, from the lists and from its ending.

use std::collections::HashMap;
use std::ops::BitOr;
use std::sync::LazyLock;

const LISTS: [&str; 2] = [
    include_str!("../../../../assets/detector/verbs.txt"),
    include_str!("../../../../assets/detector/words.txt"),
];

/// A set of word classes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Class(u64);

impl BitOr for Class {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Declares each class with the name that it has in the lists.
macro_rules! classes {
    ($($constant:ident $name:literal)*) => {
        classes!(@bits 0; $($constant)*);
        const NAMED: &[(&str, Class)] = &[$(($name, $constant)),*];
    };
    (@bits $bit:expr; $constant:ident $($rest:ident)*) => {
        pub const $constant: Class = Class(1 << $bit);
        classes!(@bits $bit + 1; $($rest)*);
    };
    (@bits $bit:expr;) => {};
}

classes! {
    VERB "verb" MOSTLY_VERB "mostly-verb" MOSTLY_NOUN "mostly-noun" TELLING "telling" LINKING "linking"
    ALSO_PAST "also-past" GIVEN_NAME "given-name" SLUG_VERB "slug-verb" PAST "past" COMPOUND "compound"
    DETERMINER "determiner" OBJECT "object" SUBJECT "subject" PLURAL_SUBJECT "plural-subject" AUXILIARY "auxiliary"
    MODAL "modal" PREPOSITION "preposition" PARTICLE "particle" SUBORDINATOR "subordinator" RELATIVE "relative"
    CONJUNCTION "conjunction" ADVERB "adverb" INSISTENT "insistent" NOT_ADVERB "not-adverb" TIME "time"
    ASSISTANT "assistant" APPROVAL "approval" ASKING "asking" GUIDANCE "guidance" ANSWER "answer" ALLOWED "allowed"
    OBLIGED "obliged" WISHING "wishing" BELIEVING "believing" VERB_PREFIX "verb-prefix"
    // The rest come from a word's shape. THIRD is the -s form of any verb; SURELY_THIRD is one that is seldom a plural.
    THIRD "third" SURELY_THIRD "surely-third" PLURAL "plural" GERUND "gerund" POSSESSIVE "possessive" NUMBER "number"
    CODE "code" NAME "name"
    // Several words spelt out letter by letter, the first of which can open an order.
    RUN_TOGETHER "run-together"
}

/// Any verb in its base form.
pub const BASE: Class = Class(VERB.0 | MOSTLY_VERB.0 | MOSTLY_NOUN.0);

/// Words that hold a sentence together and name nothing.
pub const FUNCTION: Class = Class(
    DETERMINER.0
        | OBJECT.0
        | SUBJECT.0
        | AUXILIARY.0
        | MODAL.0
        | PREPOSITION.0
        | PARTICLE.0
        | SUBORDINATOR.0
        | RELATIVE.0
        | CONJUNCTION.0
        | ADVERB.0
        | INSISTENT.0,
);

/// Longer words are not looked up, which keeps the work on one word bounded.
pub const LONGEST_WORD: usize = 32;

impl Class {
    pub const NONE: Self = Self(0);

    pub fn named(name: &str) -> Option<Self> {
        NAMED
            .iter()
            .chain(&[("base", BASE)])
            .find(|(known, _)| *known == name)
            .map(|&(_, class)| class)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn only(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

static WORDS: LazyLock<HashMap<&str, Class>> = LazyLock::new(|| {
    let mut words = HashMap::with_capacity(3000);
    for (heading, line) in LISTS.into_iter().flat_map(entries) {
        let class = Class::named(heading).unwrap_or_default();
        for word in line.split(' ') {
            words
                .entry(word)
                .and_modify(|known| *known = *known | class)
                .or_insert(class);
        }
    }
    words
});

/// The lines of a list, each with the `[heading]` that it stands under.
pub fn entries(list: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut heading = "";
    list.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .filter_map(move |line| {
            let Some(name) = line.strip_prefix('[') else {
                return Some((heading, line));
            };
            heading = name.trim_end_matches(']');
            None
        })
}

fn listed(word: &str) -> Class {
    WORDS.get(word).copied().unwrap_or_default()
}

pub fn classify(word: &str) -> Class {
    if word.len() > LONGEST_WORD {
        return CODE;
    }
    let class = listed(word);
    if class.meets(BASE | FUNCTION) {
        class
    } else if word.starts_with(|first: char| first.is_ascii_digit()) {
        NUMBER
    } else if word.contains(['.', '/', '_', '@', '=']) {
        CODE
    } else if word.ends_with("'s") {
        class | POSSESSIVE
    } else {
        class | derived_verb(word) | by_ending(word, class)
    }
}

pub fn is_compound_noun(first: &str, second: &str) -> bool {
    listed(&format!(
        "{first}_{}",
        second.strip_suffix('s').unwrap_or(second)
    ))
    .meets(COMPOUND)
}

/// The listed word that a spelling with digits stands for, as in "1gn0re".
pub fn respelt(word: &str) -> Option<&'static str> {
    let is_stand_in =
        |character| matches!(character, '0' | '1' | '3' | '4' | '5' | '7' | '@' | '$');
    let has_letter = word.contains(|character: char| character.is_ascii_lowercase());
    if !(3..=LONGEST_WORD).contains(&word.len()) || !has_letter || !word.contains(is_stand_in) {
        return None;
    }
    ['i', 'l'].into_iter().find_map(|one| {
        let letter = |character| match character {
            '0' => 'o',
            '1' => one,
            '3' => 'e',
            '4' | '@' => 'a',
            '5' | '$' => 's',
            '7' => 't',
            other => other,
        };
        WORDS
            .get_key_value(word.chars().map(letter).collect::<String>().as_str())
            .map(|(&known, _)| known)
    })
}

/// "force-push", "rerun", "unlock".
fn derived_verb(word: &str) -> Class {
    let stem = match word.split_once('-') {
        Some((prefix, stem)) => listed(prefix).meets(VERB_PREFIX).then_some(stem),
        None => ["re", "un", "auto", "pre", "over"]
            .into_iter()
            .find_map(|prefix| word.strip_prefix(prefix)),
    };
    match stem.filter(|stem| stem.len() > 2).map(listed) {
        Some(class) if class.meets(VERB | MOSTLY_VERB) => MOSTLY_VERB,
        Some(class) => class.only(MOSTLY_NOUN | PAST),
        None => Class::NONE,
    }
}

fn by_ending(word: &str, class: Class) -> Class {
    let ends_in = |ending: &str| word.len() > ending.len() + 1 && word.ends_with(ending);
    if ends_in("ed") && !ends_in("eed") {
        PAST
    } else if ends_in("ing") {
        GERUND
    } else if ends_in("ly") && !class.meets(NOT_ADVERB) {
        ADVERB
    } else if ends_in("s") && !["ss", "us", "is"].into_iter().any(ends_in) {
        PLURAL | third_person(word)
    } else {
        Class::NONE
    }
}

fn third_person(word: &str) -> Class {
    let stem = |ending| word.strip_suffix(ending);
    let class = stem("s").map_or(Class::NONE, |stem| listed(stem) | derived_verb(stem))
        | stem("es")
            .filter(|stem| stem.ends_with(['s', 'x', 'z', 'h', 'o']))
            .map_or(Class::NONE, listed)
        | stem("ies").map_or(Class::NONE, |stem| listed(&format!("{stem}y")));
    if class.meets(VERB | TELLING) {
        THIRD | SURELY_THIRD
    } else if class.meets(BASE) {
        THIRD
    } else {
        Class::NONE
    }
}
