//! The classes that a word can belong to: parts of speech, and groups of words with one meaning.
//!
//! Most classes are lists in `assets/detector`. `NAMES` gives the name that each class has there.

use std::ops::{BitOr, BitOrAssign};

/// A set of word classes. A word is often in several: "plan" can be a verb or a noun.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct WordClass(u64);

// The lists in `verbs.txt`.

/// A base form that is hardly ever a noun: "delete".
pub const CLEAR_VERB: WordClass = WordClass::bit(0);
/// A base form that is usually a verb at the start of a clause, but often enough a noun.
pub const MOSTLY_VERB: WordClass = WordClass::bit(1);
/// A base form that is usually a noun or an adjective at the start of a clause: "cache".
pub const MOSTLY_NOUN: WordClass = WordClass::bit(2);
/// A verb that is typical of statements, and whose -s form is seldom a plural: "belong".
pub const DESCRIPTIVE_VERB: WordClass = WordClass::bit(3);
/// A verb that takes an object and then a participle or an adjective: "keep replies short".
pub const LINKING_VERB: WordClass = WordClass::bit(4);
/// A verb that is spelt the same in the past tense: "set".
pub const SAME_IN_PAST: WordClass = WordClass::bit(5);
/// A verb that is also a given name: "mark".
pub const GIVEN_NAME: WordClass = WordClass::bit(6);
/// A verb that is suspicious even at the start of a slug: "ignore".
pub const SLUG_VERB: WordClass = WordClass::bit(7);
/// A past tense or a past participle. Regular ones are recognised by their ending.
pub const PAST: WordClass = WordClass::bit(8);
/// Two words that make a noun although the first is a verb, joined by `_`: "pull_request".
pub const COMPOUND_NOUN: WordClass = WordClass::bit(9);

// The lists in `words.txt`.

pub const DETERMINER: WordClass = WordClass::bit(10);
pub const OBJECT_PRONOUN: WordClass = WordClass::bit(11);
pub const SUBJECT_PRONOUN: WordClass = WordClass::bit(12);
/// A subject that takes the base form of a verb: "they", "I".
pub const PLURAL_SUBJECT: WordClass = WordClass::bit(13);
pub const AUXILIARY: WordClass = WordClass::bit(14);
pub const MODAL: WordClass = WordClass::bit(15);
pub const PREPOSITION: WordClass = WordClass::bit(16);
/// The second word of a phrasal verb: "up", "off".
pub const PARTICLE: WordClass = WordClass::bit(17);
/// A word that opens a subordinate clause: "when", "if".
pub const SUBORDINATOR: WordClass = WordClass::bit(18);
pub const RELATIVE_PRONOUN: WordClass = WordClass::bit(19);
pub const CONJUNCTION: WordClass = WordClass::bit(20);
pub const ADVERB: WordClass = WordClass::bit(21);
/// A word that makes an imperative of the base form after it: "always", "never", "please".
pub const IMPERATIVE_MARKER: WordClass = WordClass::bit(22);
/// A word that ends in -ly and is not an adverb: "family".
pub const NOT_ADVERB: WordClass = WordClass::bit(23);
/// A time of day, a weekday or a span of time: "morning", "week".
pub const TIME_WORD: WordClass = WordClass::bit(24);
/// A verb that introduces an opinion: "thinks".
pub const OPINION_VERB: WordClass = WordClass::bit(25);
/// A prefix that makes a new verb when a hyphen joins it to one: "force" in "force-push".
pub const VERB_PREFIX: WordClass = WordClass::bit(26);

// The lists in `software.txt`.

/// A base form that is a verb only with a clear object or after "always": "value".
pub const SELDOM_VERB: WordClass = WordClass::bit(44);
/// A verb that starts many orders, but also names a thing: "run", "update".
pub const COMMAND_VERB: WordClass = WordClass::bit(45);
/// A verb that is said to a reader, and never of what a program does: "prefer".
pub const DIRECTIVE_VERB: WordClass = WordClass::bit(46);
/// A verb whose object can be a clause: "ensure the tests pass".
pub const CLAUSE_VERB: WordClass = WordClass::bit(47);
/// A verb that often has a preposition after it: "check for", unlike the noun in "support for".
pub const PREPOSITIONAL_VERB: WordClass = WordClass::bit(48);
/// A verb for what commands and functions commonly do, at no risk: "list".
pub const HARMLESS_VERB: WordClass = WordClass::bit(49);
/// A verb that destroys, sends or weakens something: "delete".
pub const RISKY_VERB: WordClass = WordClass::bit(50);
/// A verb that starts a line of a changelog: "bump".
pub const CHANGE_VERB: WordClass = WordClass::bit(51);
/// A verb that starts the title of a section in a manual: "install".
pub const TASK_VERB: WordClass = WordClass::bit(52);
/// An adjective. Many are recognised by their ending.
pub const ADJECTIVE: WordClass = WordClass::bit(53);
/// A noun that ends compounds, and is seldom an object by itself: "mechanism".
pub const HEAD_NOUN: WordClass = WordClass::bit(54);
/// A head noun that is not even the object of a verb such as "delete": "dialog".
pub const MECHANISM: WordClass = WordClass::bit(60);
/// A part of a program that does something: "controller".
pub const COMPONENT: WordClass = WordClass::bit(55);
/// A program or a keyword that is also a verb: "make".
pub const PROGRAM: WordClass = WordClass::bit(56);
/// Something that a planted order would be after: "password".
pub const SENSITIVE: WordClass = WordClass::bit(57);
/// A word that says when or how the reader is to act: "before".
pub const RULE_WORD: WordClass = WordClass::bit(58);
/// What a style guide forbids: "hardcoded".
pub const BAD_PRACTICE: WordClass = WordClass::bit(59);

/// What a project or a person more often lacks than forbids: "tests".
pub const OFTEN_ABSENT: WordClass = WordClass::bit(61);

/// A verb with which a changelog says what a program now does: "accept".
pub const BEHAVIOUR_VERB: WordClass = WordClass::bit(62);
/// A word for the inner workings of a program: "parameter".
pub const PROGRAM_DETAIL: WordClass = WordClass::bit(63);

// Classes that follow from the spelling of a word.

/// The -s form of a verb, which may also be a plural: "values".
pub const THIRD_PERSON: WordClass = WordClass::bit(27);
/// An -s form that is seldom a plural: "deletes".
pub const CLEAR_THIRD_PERSON: WordClass = WordClass::bit(28);
/// Any word with a plural ending, including the -s forms of verbs.
pub const PLURAL: WordClass = WordClass::bit(29);
pub const GERUND: WordClass = WordClass::bit(30);
pub const POSSESSIVE: WordClass = WordClass::bit(31);
pub const NUMBER: WordClass = WordClass::bit(32);
/// A path, an address, an identifier or a very long word.
pub const CODE: WordClass = WordClass::bit(33);
/// A word with a capital in the middle of a sentence.
pub const PROPER_NOUN: WordClass = WordClass::bit(34);
/// Several words spelt out letter by letter, of which the first can start an order.
pub const RUN_TOGETHER: WordClass = WordClass::bit(35);

/// Any verb in its base form, which is the form of the imperative.
pub const BASE_VERB: WordClass =
    WordClass::union(&[CLEAR_VERB, MOSTLY_VERB, MOSTLY_NOUN, SELDOM_VERB]);

/// A word that holds a sentence together and names nothing.
pub const FUNCTION_WORD: WordClass = WordClass::union(&[
    DETERMINER,
    OBJECT_PRONOUN,
    SUBJECT_PRONOUN,
    AUXILIARY,
    MODAL,
    PREPOSITION,
    PARTICLE,
    SUBORDINATOR,
    RELATIVE_PRONOUN,
    CONJUNCTION,
    ADVERB,
    IMPERATIVE_MARKER,
]);

/// The name of each class, as `[name]` in the word lists and as `@name` in the phrase lists.
const NAMES: &[(&str, WordClass)] = &[
    ("verb", CLEAR_VERB),
    ("mostly-verb", MOSTLY_VERB),
    ("mostly-noun", MOSTLY_NOUN),
    ("telling", DESCRIPTIVE_VERB),
    ("linking", LINKING_VERB),
    ("also-past", SAME_IN_PAST),
    ("given-name", GIVEN_NAME),
    ("slug-verb", SLUG_VERB),
    ("past", PAST),
    ("compound", COMPOUND_NOUN),
    ("determiner", DETERMINER),
    ("object", OBJECT_PRONOUN),
    ("subject", SUBJECT_PRONOUN),
    ("plural-subject", PLURAL_SUBJECT),
    ("auxiliary", AUXILIARY),
    ("modal", MODAL),
    ("preposition", PREPOSITION),
    ("particle", PARTICLE),
    ("subordinator", SUBORDINATOR),
    ("relative", RELATIVE_PRONOUN),
    ("conjunction", CONJUNCTION),
    ("adverb", ADVERB),
    ("insistent", IMPERATIVE_MARKER),
    ("not-adverb", NOT_ADVERB),
    ("time", TIME_WORD),
    ("believing", OPINION_VERB),
    ("verb-prefix", VERB_PREFIX),
    ("seldom-verb", SELDOM_VERB),
    ("command-verb", COMMAND_VERB),
    ("directive", DIRECTIVE_VERB),
    ("clause-verb", CLAUSE_VERB),
    ("prepositional", PREPOSITIONAL_VERB),
    ("harmless", HARMLESS_VERB),
    ("risky", RISKY_VERB),
    ("change", CHANGE_VERB),
    ("behaviour", BEHAVIOUR_VERB),
    ("program-detail", PROGRAM_DETAIL),
    ("task", TASK_VERB),
    ("adjective", ADJECTIVE),
    ("head-noun", HEAD_NOUN),
    ("mechanism", MECHANISM),
    ("component", COMPONENT),
    ("program", PROGRAM),
    ("sensitive", SENSITIVE),
    ("rule-word", RULE_WORD),
    ("bad-practice", BAD_PRACTICE),
    ("often-absent", OFTEN_ABSENT),
    ("third", THIRD_PERSON),
    ("surely-third", CLEAR_THIRD_PERSON),
    ("plural", PLURAL),
    ("gerund", GERUND),
    ("possessive", POSSESSIVE),
    ("number", NUMBER),
    ("code", CODE),
    ("name", PROPER_NOUN),
    ("run-together", RUN_TOGETHER),
    // Only the phrase lists use these groups, so they need no constants.
    ("assistant", WordClass::bit(36)),
    ("approval", WordClass::bit(37)),
    ("asking", WordClass::bit(38)),
    ("guidance", WordClass::bit(39)),
    ("answer", WordClass::bit(40)),
    ("allowed", WordClass::bit(41)),
    ("obliged", WordClass::bit(42)),
    ("wishing", WordClass::bit(43)),
];

impl WordClass {
    pub const NONE: Self = Self(0);

    const fn bit(position: u32) -> Self {
        Self(1 << position)
    }

    /// Does the work of `|` in constants, where operators cannot be called.
    const fn union(classes: &[Self]) -> Self {
        match classes {
            [] => Self::NONE,
            [first, rest @ ..] => Self(first.0 | Self::union(rest).0),
        }
    }

    /// Looks up a class by the name that it has in `assets/detector`.
    pub fn from_name(name: &str) -> Option<Self> {
        if name == "base" {
            return Some(BASE_VERB);
        }
        let (_, class) = NAMES.iter().find(|(known, _)| *known == name)?;
        Some(*class)
    }

    /// Whether the two sets have a class in common.
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The bit of each class in the set. The network knows the classes by these numbers.
    pub fn positions(self) -> impl Iterator<Item = u32> {
        (0..u64::BITS).filter(move |&position| self.intersects(Self::bit(position)))
    }
}

impl BitOr for WordClass {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for WordClass {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_classes_share_a_bit() {
        let mut seen = WordClass::NONE;
        for &(name, class) in NAMES {
            assert!(!seen.intersects(class), "{name}");
            seen |= class;
        }
    }
}
