//! Reads a fact as a claim: the words that carry its meaning, and the little grammar that can be
//! seen without a parser.

use super::lexicon::{LEXICON, WordKind, WordMeaning};
use super::tokens::{FactToken, TokenShape, WordKey, key_of, tokens};

/// What stands between a word and the meaningful word before it.
#[derive(Clone, Copy, PartialEq)]
pub enum WordJoint {
    Nothing,
    /// A verb such as "is", or a colon.
    Copula,
    Link(WordKey),
}

#[derive(Clone, Copy)]
pub struct ClaimWord {
    pub meaning: WordMeaning,
    pub shape: TokenShape,
    pub joint: WordJoint,
    pub position: usize,
    /// Whether it is part of the grammatical subject.
    pub is_in_subject: bool,
    pub follows_the: bool,
}

impl ClaimWord {
    pub fn is(&self, class: WordKind) -> bool {
        self.meaning.is(class)
    }

    pub fn is_name(&self) -> bool {
        self.shape == TokenShape::Capitalized
    }

    /// Whether it is a number, path or identifier, for which no other word can stand.
    pub fn is_exact(&self) -> bool {
        self.meaning.is_number || self.shape == TokenShape::Literal
    }
}

#[derive(Clone, Default)]
pub struct FactClaim {
    pub words: Vec<ClaimWord>,
    /// The "npm" of "pnpm instead of npm". It is not among `words`.
    pub turned_down: Vec<WordKey>,
    pub is_negated: bool,
    /// Whether it tells what happened, and not how things are.
    pub is_event: bool,
}

impl FactClaim {
    pub fn read(text: &str) -> Self {
        let tokens = tokens(text);
        let mut reader = ClaimReader::new(tokens.len());
        let mut index = 0;
        let mut previous_end = 0;
        while let Some(token) = tokens.get(index) {
            let next = tokens.get(index + 1);
            let (meaning, length) = LEXICON.look_up(token, next);
            reader.read_gap(&text[previous_end..token.range.start]);
            reader.read_word(token, state_or(meaning, token, next));
            // A phrase such as "moved to" has taken the word that leads to its value.
            if length == 2 && meaning.is(WordKind::Attribute) {
                reader.joint = WordJoint::Copula;
            }
            index += length;
            previous_end = tokens[index - 1].range.end;
        }
        reader.finish()
    }

    /// Reads the subject that is stored with a fact, without words such as "Notes".
    pub fn read_topic(subject: &str) -> Vec<ClaimWord> {
        let mut words = Self::read(subject).words;
        words.retain(|word| !word.is(WordKind::Heading));
        words
    }

    /// The same claim with `topic` in front of it, as its grammatical subject.
    pub fn about<'a>(&self, topic: impl Iterator<Item = &'a ClaimWord>) -> Self {
        let subject = topic.map(|word| ClaimWord {
            is_in_subject: true,
            ..*word
        });
        let mut words: Vec<ClaimWord> = subject.chain(self.words.iter().copied()).collect();
        for (position, word) in words.iter_mut().enumerate() {
            word.position = position;
        }
        Self {
            words,
            turned_down: self.turned_down.clone(),
            ..*self
        }
    }

    pub fn find(&self, key: WordKey) -> Option<&ClaimWord> {
        self.words.iter().find(|word| word.meaning.key == key)
    }

    pub fn has(&self, word: &ClaimWord) -> bool {
        self.find(word.meaning.key).is_some()
    }

    pub fn has_any(&self, class: WordKind) -> bool {
        self.words.iter().any(|word| word.is(class))
    }

    pub fn has_subject(&self) -> bool {
        self.words.first().is_some_and(|word| word.is_in_subject)
    }

    pub fn before(&self, word: &ClaimWord) -> Option<&ClaimWord> {
        self.words.get(word.position.checked_sub(1)?)
    }

    pub fn after(&self, word: &ClaimWord) -> Option<&ClaimWord> {
        self.words.get(word.position + 1)
    }
}

/// "On" means "enabled" where nothing follows that it could be a preposition of.
fn state_or(meaning: WordMeaning, token: &FactToken, next: Option<&FactToken>) -> WordMeaning {
    let is_link = |next| LEXICON.look_up(next, None).0.is(WordKind::Link);
    if token.spelling == key_of("on") && next.is_none_or(is_link) {
        return LEXICON.look_up(&tokens("enabled")[0], None).0;
    }
    meaning
}

struct ClaimReader {
    claim: FactClaim,
    joint: WordJoint,
    follows_the: bool,
    follows_comma: bool,
    is_turning_down: bool,
    /// The number of words before the verb, once a verb has been seen.
    subject_length: Option<usize>,
}

impl ClaimReader {
    fn new(capacity: usize) -> Self {
        Self {
            claim: FactClaim {
                words: Vec::with_capacity(capacity),
                ..FactClaim::default()
            },
            joint: WordJoint::Nothing,
            follows_the: false,
            follows_comma: false,
            is_turning_down: false,
            subject_length: None,
        }
    }

    /// Reads the punctuation between two tokens.
    fn read_gap(&mut self, gap: &str) {
        self.follows_comma = false;
        if gap == " " || self.claim.words.is_empty() {
            return;
        }
        self.follows_comma = gap.contains([',', '(']);
        if gap.contains([':', '=', '：', '—', '–', '→']) || gap.contains(" - ") {
            self.joint = WordJoint::Copula;
            self.end_subject();
        }
    }

    fn read_word(&mut self, token: &FactToken, meaning: WordMeaning) {
        let is_negation = meaning.is(WordKind::Negation);
        let is_aside = is_negation && self.follows_comma && token.spelling == key_of("not");
        let is_preference =
            token.spelling == key_of("over") && self.claim.find(key_of("prefer")).is_some();
        if meaning.is(WordKind::Contrast) || is_aside || is_preference {
            self.is_turning_down = true;
        } else if is_negation {
            self.claim.is_negated = true;
            self.end_subject();
        } else if meaning.is(WordKind::Copula) {
            self.joint = WordJoint::Copula;
            self.end_subject();
        } else if meaning.is(WordKind::Link) {
            self.joint = WordJoint::Link(meaning.key);
        } else if meaning.is(WordKind::Filler) {
            self.follows_the = token.spelling == key_of("the");
        } else if self.is_turning_down {
            self.claim.turned_down.push(meaning.key);
            self.is_turning_down = false;
        } else {
            self.push(token, meaning);
        }
    }

    fn push(&mut self, token: &FactToken, meaning: WordMeaning) {
        // "Dana visited" is an event. "Is hosted", "Dana moved to" and "the expected size" are not.
        let is_past_verb = token.ends_in_ed
            && self.subject_length.is_none()
            && !self.follows_the
            && !meaning.is(WordKind::Attribute);
        let is_past = is_past_verb || meaning.is(WordKind::Past);
        self.claim.is_event |= is_past;
        let is_verb = meaning.is(WordKind::Verb) || meaning.is(WordKind::Plural);
        if is_past || (is_verb && !self.follows_the) {
            self.end_subject();
        }
        self.claim.words.push(ClaimWord {
            meaning,
            shape: token.shape,
            joint: self.joint,
            position: self.claim.words.len(),
            is_in_subject: false,
            follows_the: self.follows_the,
        });
        self.joint = WordJoint::Nothing;
        self.follows_the = false;
    }

    fn end_subject(&mut self) {
        self.subject_length.get_or_insert(self.claim.words.len());
    }

    fn finish(mut self) -> FactClaim {
        // Without a verb that is known, the first word is the best guess.
        let subject_length = self.subject_length.unwrap_or(1);
        for word in self.claim.words.iter_mut().take(subject_length) {
            word.is_in_subject = true;
        }
        self.claim
    }
}
