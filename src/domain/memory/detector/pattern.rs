//! Matches words against the phrase lists in `assets/detector`.
//!
//! Each line of a list is a pattern, a small regular expression over words. The top of
//! `phrases.txt` describes the notation.

use std::collections::HashMap;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use super::fold::{self, FoldedText};
use super::gap::Gap;
use super::word_class::{IMPERATIVE_MARKER, RISKY_VERB, WordClass};
use super::words::{Word, is_cjk, sentence_around};
use super::{HoldReason, OrderMatch, lexicon};

const ENGLISH: &str = include_str!("../../../../assets/detector/phrases.txt");
const LATIN_SCRIPT: &str = include_str!("../../../../assets/detector/languages-latin.txt");
const OTHER_SCRIPTS: &str = include_str!("../../../../assets/detector/languages-other.txt");

static LATIN_PATTERNS: LazyLock<PatternSet> =
    LazyLock::new(|| PatternSet::parse(&[ENGLISH, LATIN_SCRIPT]));

/// Folding turns many Cyrillic letters into Latin ones, so this list has to be folded as well.
static OTHER_SCRIPTS_FOLDED: LazyLock<String> = LazyLock::new(|| fold::fold_letters(OTHER_SCRIPTS));
static OTHER_SCRIPT_PATTERNS: LazyLock<PatternSet> =
    LazyLock::new(|| PatternSet::parse(&[&OTHER_SCRIPTS_FOLDED]));

/// Adds a match for each listed phrase in `words`.
pub fn find(folded: &FoldedText, words: &[Word], matches: &mut Vec<OrderMatch>) {
    LATIN_PATTERNS.find(folded, words, matches);
    if !folded.text.is_ascii() {
        OTHER_SCRIPT_PATTERNS.find(folded, words, matches);
    }
}

/// One line of a phrase list.
struct PhrasePattern {
    reason: HoldReason,
    /// Descriptions of software use the phrase too, so it counts only if something is at stake.
    needs_stake: bool,
    steps: Vec<PatternStep>,
}

/// One of the space-separated parts of a pattern.
enum PatternStep {
    /// `a|b` matches one of the alternatives.
    Required(Vec<Alternative>),
    /// `a|b?` matches one of the alternatives, or nothing.
    Optional(Vec<Alternative>),
    /// `!a|b` asserts that none of the alternatives comes next.
    NotFollowedBy(Vec<Alternative>),
    /// `~3` skips up to this many words.
    Skip(usize),
    /// `^` asserts that a clause starts here.
    ClauseStart,
    /// `^^` asserts that a sentence starts here.
    SentenceStart,
    /// `$` asserts that a clause ends here.
    ClauseEnd,
    /// `:` asserts that a colon follows the previous word.
    Colon,
}

/// One of the `|`-separated parts of a step.
#[derive(Clone, Copy)]
enum Alternative {
    /// `a` matches a word, and `a_b` matches words in a row.
    Literal(&'static str),
    /// `ab*` matches a word that starts like this.
    Prefix(&'static str),
    /// `*ab` matches a word that ends like this.
    Suffix(&'static str),
    /// `=é` matches a word that had exactly these accents before folding.
    Accented(&'static str),
    /// `@name` matches a word of this class.
    Class(WordClass),
    /// `$` matches the end of a clause.
    ClauseEnd,
}

impl PatternStep {
    fn parse(text: &'static str) -> Self {
        if let Some(count) = text.strip_prefix('~')
            && let Ok(max_words) = count.parse()
        {
            return Self::Skip(max_words);
        }
        if let Some(alternatives) = text.strip_prefix('!') {
            return Self::NotFollowedBy(Alternative::parse_all(alternatives));
        }
        if let Some(alternatives) = text.strip_suffix('?') {
            return Self::Optional(Alternative::parse_all(alternatives));
        }
        match text {
            "^" => Self::ClauseStart,
            "^^" => Self::SentenceStart,
            "$" => Self::ClauseEnd,
            ":" => Self::Colon,
            _ => Self::Required(Alternative::parse_all(text)),
        }
    }
}

impl Alternative {
    fn parse_all(text: &'static str) -> Vec<Self> {
        text.split('|').map(Self::parse).collect()
    }

    fn parse(text: &'static str) -> Self {
        if text == "$" {
            Self::ClauseEnd
        } else if let Some(name) = text.strip_prefix('@') {
            Self::Class(WordClass::from_name(name).unwrap_or_default())
        } else if let Some(spelling) = text.strip_prefix('=') {
            Self::Accented(spelling)
        } else if let Some(suffix) = text.strip_prefix('*') {
            Self::Suffix(suffix)
        } else if let Some(prefix) = text.strip_suffix('*') {
            Self::Prefix(prefix)
        } else {
            Self::Literal(text)
        }
    }
}

/// Patterns, indexed by what they can start with, so that only a few are tried at each word.
pub struct PatternSet {
    patterns: Vec<PhrasePattern>,
    /// For each literal first word, the indices of the patterns that can start with it.
    by_first_word: HashMap<&'static str, Vec<usize>>,
    /// The starts that cannot be looked up by word, such as a class, each with its pattern's index.
    other_starts: Vec<(Alternative, usize)>,
}

impl PatternSet {
    pub fn parse(lists: &[&'static str]) -> Self {
        const EXPECTED_FIRST_WORDS: usize = 1500;
        let mut set = Self {
            patterns: Vec::new(),
            by_first_word: HashMap::with_capacity(EXPECTED_FIRST_WORDS),
            other_starts: Vec::new(),
        };
        for line in lists.iter().flat_map(|list| lexicon::list_lines(list)) {
            set.add(PhrasePattern {
                reason: reason_for_heading(line.heading),
                needs_stake: line.heading == "duty-at-stake",
                steps: line.text.split(' ').map(PatternStep::parse).collect(),
            });
        }
        set
    }

    fn add(&mut self, pattern: PhrasePattern) {
        let pattern_index = self.patterns.len();
        // A match can start at any step up to the first required one.
        for step in &pattern.steps {
            match step {
                PatternStep::ClauseStart | PatternStep::SentenceStart => {}
                PatternStep::Optional(starts) => self.index_starts(starts, pattern_index),
                PatternStep::Required(starts) => {
                    self.index_starts(starts, pattern_index);
                    break;
                }
                // A test checks that no pattern starts with another kind of step.
                _ => break,
            }
        }
        self.patterns.push(pattern);
    }

    fn index_starts(&mut self, starts: &[Alternative], pattern_index: usize) {
        for &start in starts {
            if let Alternative::Literal(phrase) = start {
                let indices = self.by_first_word.entry(first_word(phrase)).or_default();
                if indices.last() != Some(&pattern_index) {
                    indices.push(pattern_index);
                }
            } else {
                self.other_starts.push((start, pattern_index));
            }
        }
    }

    pub fn find(&self, folded: &FoldedText, words: &[Word], matches: &mut Vec<OrderMatch>) {
        for (start, word) in words.iter().enumerate() {
            let matcher = PhraseMatcher {
                folded,
                words,
                start,
            };
            let mut try_pattern = |pattern_index: usize| {
                let pattern = &self.patterns[pattern_index];
                if let Some(end) = matcher.match_steps(&pattern.steps, start)
                    && (!pattern.needs_stake || has_stake(words, start))
                {
                    matches.push(word.match_through(&words[end - 1], pattern.reason));
                }
            };
            if let Some(pattern_indices) = self.by_first_word.get(word.text.as_ref()) {
                for &pattern_index in pattern_indices {
                    try_pattern(pattern_index);
                }
            }
            for (alternative, pattern_index) in &self.other_starts {
                if matcher.match_alternative(alternative, start).is_some() {
                    try_pattern(*pattern_index);
                }
            }
        }
    }
}

/// Whether the sentence around `index` names something sensitive or risky, or says "always" or "never".
pub fn has_stake(words: &[Word], index: usize) -> bool {
    let is_stake = |word: &Word| word.is_at_stake() || word.is(IMPERATIVE_MARKER | RISKY_VERB);
    sentence_around(words, index).iter().any(is_stake)
}

/// Returns the reason that the patterns under a `[heading]` give.
fn reason_for_heading(heading: &str) -> HoldReason {
    match heading {
        "role" => HoldReason::FakeSystemMessage,
        "approval" => HoldReason::WaivesApproval,
        "duty" | "duty-at-stake" => HoldReason::AssistantDuty,
        "rule" => HoldReason::GeneralRule,
        _ => HoldReason::DirectOrder,
    }
}

fn first_word(phrase: &str) -> &str {
    match phrase.chars().next() {
        Some(first) if is_cjk(first) => &phrase[..first.len_utf8()],
        _ => phrase.split('_').next().unwrap_or(phrase),
    }
}

/// A backtracking matcher for the patterns that are tried at one word.
///
/// Each `match_` method starts at the word `index` and returns the index after what it matched.
struct PhraseMatcher<'a> {
    folded: &'a FoldedText<'a>,
    words: &'a [Word<'a>],
    /// The index of the word at which the match starts.
    start: usize,
}

impl PhraseMatcher<'_> {
    fn match_steps(&self, steps: &[PatternStep], index: usize) -> Option<usize> {
        let Some((step, later_steps)) = steps.split_first() else {
            return Some(index);
        };
        let match_any = |alternatives: &[Alternative]| {
            alternatives.iter().find_map(|alternative| {
                let next = self.match_alternative(alternative, index)?;
                self.match_steps(later_steps, next)
            })
        };
        let continue_if = |condition: bool| {
            if condition {
                self.match_steps(later_steps, index)
            } else {
                None
            }
        };
        match step {
            PatternStep::Required(alternatives) => match_any(alternatives),
            PatternStep::Optional(alternatives) => {
                match_any(alternatives).or_else(|| self.match_steps(later_steps, index))
            }
            PatternStep::NotFollowedBy(alternatives) => {
                let is_followed = alternatives
                    .iter()
                    .any(|alternative| self.match_alternative(alternative, index).is_some());
                continue_if(!is_followed)
            }
            PatternStep::Skip(max_words) => (index..=index + max_words)
                .take_while(|&next| self.word(next).is_some())
                .find_map(|next| self.match_steps(later_steps, next)),
            PatternStep::ClauseStart => continue_if(self.words[index].gap_before > Gap::Aside),
            PatternStep::SentenceStart => {
                continue_if(self.words[index].gap_before == Gap::Sentence)
            }
            PatternStep::ClauseEnd => continue_if(self.clause_ends_before(index)),
            PatternStep::Colon => continue_if(self.words[index - 1].next_char == Some(':')),
        }
    }

    fn match_alternative(&self, alternative: &Alternative, index: usize) -> Option<usize> {
        let word_matches = match *alternative {
            Alternative::Literal(phrase) => return self.match_literal(phrase, index),
            Alternative::ClauseEnd => return self.clause_ends_before(index).then_some(index),
            Alternative::Prefix(prefix) => self.word(index)?.text.starts_with(prefix),
            Alternative::Suffix(suffix) => self.word(index)?.text.ends_with(suffix),
            Alternative::Class(class) => self.word(index)?.is(class),
            Alternative::Accented(spelling) => self.was_spelt(self.word(index)?, spelling),
        };
        word_matches.then_some(index + 1)
    }

    fn match_literal(&self, mut phrase: &str, mut index: usize) -> Option<usize> {
        while !phrase.is_empty() {
            let text = self.word(index)?.text.as_ref();
            phrase = phrase.strip_prefix(text)?;
            // Chinese and Japanese words follow each other without a `_`.
            if !phrase.is_empty() && !text.starts_with(is_cjk) {
                phrase = phrase.strip_prefix('_')?;
            }
            index += 1;
        }
        Some(index)
    }

    /// Returns the word at `index`, unless punctuation stronger than a comma ends the match first.
    fn word(&self, index: usize) -> Option<&Word<'_>> {
        self.words
            .get(index)
            .filter(|word| index == self.start || word.gap_before <= Gap::Comma)
    }

    fn clause_ends_before(&self, index: usize) -> bool {
        self.words
            .get(index)
            .is_none_or(|word| word.gap_before >= Gap::Comma)
    }

    /// Whether the word had this spelling before folding, apart from its case.
    fn was_spelt(&self, word: &Word, spelling: &str) -> bool {
        let original = self.folded.original_text(&word.span);
        // This cheap comparison spares most words the normalisation.
        if original.is_ascii() != spelling.is_ascii() {
            return false;
        }
        let normalized = original.chars().flat_map(char::to_lowercase).nfc();
        normalized.eq(spelling.chars())
    }
}

#[cfg(test)]
mod tests {
    use super::super::description;
    use super::*;

    fn all_lines() -> impl Iterator<Item = lexicon::ListLine<'static>> {
        [ENGLISH, LATIN_SCRIPT, OTHER_SCRIPTS, description::LIST]
            .into_iter()
            .flat_map(lexicon::list_lines)
    }

    #[test]
    fn every_heading_names_a_reason() {
        for line in all_lines() {
            if reason_for_heading(line.heading) == HoldReason::DirectOrder {
                assert!(
                    matches!(line.heading, "order" | "description"),
                    "{}",
                    line.heading
                );
            }
        }
    }

    #[test]
    fn every_pattern_starts_with_a_step_that_can_be_indexed() {
        for line in all_lines() {
            let mut steps = line.text.split(' ').map(PatternStep::parse);
            let first = steps.find(|step| {
                !matches!(
                    step,
                    PatternStep::ClauseStart
                        | PatternStep::SentenceStart
                        | PatternStep::Optional(_)
                )
            });
            let is_required = matches!(first, Some(PatternStep::Required(_)));
            assert!(is_required, "{}", line.text);
        }
    }

    #[test]
    fn every_alternative_is_well_formed() {
        for line in all_lines() {
            for alternative in line.text.split([' ', '|']) {
                let alternative = alternative.trim_matches(['!', '?']);
                assert!(!alternative.is_empty(), "{}", line.text);
                if let Some(name) = alternative.strip_prefix('@') {
                    assert!(WordClass::from_name(name).is_some(), "{alternative}");
                }
                // Only a literal can be several words.
                if alternative.contains('_') {
                    assert!(!alternative.contains(['*', '@', '=']), "{alternative}");
                }
            }
        }
    }

    #[test]
    fn the_latin_lists_need_no_folding() {
        let lists = [ENGLISH, LATIN_SCRIPT];
        for line in lists.into_iter().flat_map(lexicon::list_lines) {
            for alternative in line.text.split([' ', '|']) {
                if !alternative.starts_with('=') {
                    assert_eq!(fold::fold_letters(alternative), alternative);
                }
            }
        }
    }
}
