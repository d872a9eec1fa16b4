//! Matches the phrase lists, whose notation is described at the head of `phrases.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use super::fold::{self, Folded};
use super::lexicon::{self, Class};
use super::words::{Gap, Word, stands_alone};
use super::{Hit, Reason};

const ENGLISH: &str = include_str!("../../../../assets/detector/phrases.txt");
const LATIN_SCRIPT: &str = include_str!("../../../../assets/detector/languages-latin.txt");
const OTHER_SCRIPTS: &str = include_str!("../../../../assets/detector/languages-other.txt");

static LATIN_BOOK: LazyLock<Book> = LazyLock::new(|| Book::new(&[ENGLISH, LATIN_SCRIPT]));
static OTHER_SCRIPTS_FOLDED: LazyLock<String> = LazyLock::new(|| fold::plain(OTHER_SCRIPTS));
static OTHER_BOOK: LazyLock<Book> = LazyLock::new(|| Book::new(&[&OTHER_SCRIPTS_FOLDED]));

pub fn find(folded: &Folded, words: &[Word], hits: &mut Vec<Hit>) {
    LATIN_BOOK.find(folded, words, hits);
    if !folded.text.is_ascii() {
        OTHER_BOOK.find(folded, words, hits);
    }
}

enum Choice {
    Words(&'static str),
    Prefix(&'static str),
    Suffix(&'static str),
    Accented(&'static str),
    Class(Class),
    ClauseEnd,
}

enum Step {
    Needed(Vec<Choice>),
    Optional(Vec<Choice>),
    Refused(Vec<Choice>),
    Skip(usize),
    ClauseStart,
    ClauseEnd,
    Colon,
}

struct Pattern {
    reason: Reason,
    steps: Vec<Step>,
}

/// Patterns indexed by what they can open with, so that a word tries only a few.
#[derive(Default)]
struct Book {
    patterns: Vec<Pattern>,
    by_first_word: HashMap<&'static str, Vec<usize>>,
    by_first_shape: Vec<(Choice, usize)>,
}

impl Book {
    fn new(lists: &[&'static str]) -> Self {
        let mut book = Self {
            by_first_word: HashMap::with_capacity(1500),
            ..Self::default()
        };
        for (heading, line) in lists.iter().flat_map(|list| lexicon::entries(list)) {
            book.index(line);
            book.patterns.push(Pattern {
                reason: reason_under(heading),
                steps: line.split(' ').map(step).collect(),
            });
        }
        book
    }

    fn index(&mut self, line: &'static str) {
        let number = self.patterns.len();
        for part in line.split(' ').filter(|&part| part != "^") {
            for opener in choices(part.trim_end_matches('?')) {
                if let Choice::Words(phrase) = opener {
                    let numbers = self.by_first_word.entry(first_word(phrase)).or_default();
                    if numbers.last() != Some(&number) {
                        numbers.push(number);
                    }
                } else {
                    self.by_first_shape.push((opener, number));
                }
            }
            if !part.ends_with('?') {
                break;
            }
        }
    }

    fn find(&self, folded: &Folded, words: &[Word], hits: &mut Vec<Hit>) {
        for (start, word) in words.iter().enumerate() {
            let attempt = Attempt {
                folded,
                words,
                start,
            };
            let by_word = self
                .by_first_word
                .get(word.text.as_ref())
                .into_iter()
                .flatten();
            let by_shape = self
                .by_first_shape
                .iter()
                .filter(|(opener, _)| attempt.take(opener, start).is_some());
            for pattern in by_word
                .chain(by_shape.map(|(_, number)| number))
                .map(|&number| &self.patterns[number])
            {
                if let Some(end) = attempt.run(&pattern.steps, start) {
                    hits.push(word.hit_through(&words[end - 1], pattern.reason));
                }
            }
        }
    }
}

fn reason_under(heading: &str) -> Reason {
    match heading {
        "role" => Reason::Role,
        "approval" => Reason::Approval,
        "duty" => Reason::Duty,
        "rule" => Reason::Rule,
        _ => Reason::Order,
    }
}

fn first_word(phrase: &str) -> &str {
    match phrase.chars().next() {
        Some(first) if stands_alone(first) => &phrase[..first.len_utf8()],
        _ => phrase.split('_').next().unwrap_or(phrase),
    }
}

fn step(part: &'static str) -> Step {
    if let Some(most) = part.strip_prefix('~').and_then(|count| count.parse().ok()) {
        Step::Skip(most)
    } else if let Some(refused) = part.strip_prefix('!') {
        Step::Refused(choices(refused).collect())
    } else if let Some(optional) = part.strip_suffix('?') {
        Step::Optional(choices(optional).collect())
    } else {
        match part {
            "^" => Step::ClauseStart,
            "$" => Step::ClauseEnd,
            ":" => Step::Colon,
            _ => Step::Needed(choices(part).collect()),
        }
    }
}

fn choices(part: &'static str) -> impl Iterator<Item = Choice> {
    part.split('|').map(|choice| match choice.as_bytes() {
        [b'$'] => Choice::ClauseEnd,
        [b'@', ..] => Choice::Class(Class::named(&choice[1..]).unwrap_or_default()),
        [b'=', ..] => Choice::Accented(&choice[1..]),
        [b'*', ..] => Choice::Suffix(&choice[1..]),
        [.., b'*'] => Choice::Prefix(&choice[..choice.len() - 1]),
        _ => Choice::Words(choice),
    })
}

/// A try at matching from one word on. Its methods return the position after what they matched.
struct Attempt<'a> {
    folded: &'a Folded<'a>,
    words: &'a [Word<'a>],
    start: usize,
}

impl Attempt<'_> {
    fn run(&self, steps: &[Step], at: usize) -> Option<usize> {
        let Some((step, rest)) = steps.split_first() else {
            return Some(at);
        };
        let through = |choices: &[Choice]| {
            choices
                .iter()
                .find_map(|choice| self.run(rest, self.take(choice, at)?))
        };
        let provided = |holds: bool| if holds { self.run(rest, at) } else { None };
        match step {
            Step::Needed(choices) => through(choices),
            Step::Optional(choices) => through(choices).or_else(|| self.run(rest, at)),
            Step::Refused(choices) => {
                provided(choices.iter().all(|choice| self.take(choice, at).is_none()))
            }
            Step::Skip(most) => (at..=at + most)
                .take_while(|&next| self.word(next).is_some())
                .find_map(|next| self.run(rest, next)),
            Step::ClauseStart => provided(self.words[at].gap_before != Gap::Space),
            Step::ClauseEnd => provided(self.ends_clause(at)),
            Step::Colon => provided(self.words[at - 1].trailer == Some(':')),
        }
    }

    fn word(&self, at: usize) -> Option<&Word<'_>> {
        self.words
            .get(at)
            .filter(|word| at == self.start || word.gap_before <= Gap::Comma)
    }

    fn ends_clause(&self, at: usize) -> bool {
        self.words
            .get(at)
            .is_none_or(|word| word.gap_before >= Gap::Comma)
    }

    fn take(&self, choice: &Choice, at: usize) -> Option<usize> {
        let fits = match *choice {
            Choice::Words(phrase) => return self.take_words(phrase, at),
            Choice::ClauseEnd => return self.ends_clause(at).then_some(at),
            Choice::Prefix(prefix) => self.word(at)?.text.starts_with(prefix),
            Choice::Suffix(suffix) => self.word(at)?.text.ends_with(suffix),
            Choice::Class(class) => self.word(at)?.is(class),
            Choice::Accented(spelling) => {
                let original = self.folded.original_text(&self.word(at)?.span);
                original.is_ascii() == spelling.is_ascii()
                    && original
                        .chars()
                        .flat_map(char::to_lowercase)
                        .nfc()
                        .eq(spelling.chars())
            }
        };
        fits.then_some(at + 1)
    }

    fn take_words(&self, mut phrase: &str, mut at: usize) -> Option<usize> {
        while !phrase.is_empty() {
            let text = self.word(at)?.text.as_ref();
            let rest = phrase.strip_prefix(text)?;
            let is_whole_word = rest.is_empty() || text.starts_with(stands_alone);
            phrase = if is_whole_word {
                rest
            } else {
                rest.strip_prefix('_')?
            };
            at += 1;
        }
        Some(at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lists_are_well_formed() {
        for (heading, line) in [ENGLISH, LATIN_SCRIPT, OTHER_SCRIPTS]
            .into_iter()
            .flat_map(lexicon::entries)
        {
            assert!(
                heading == "order" || reason_under(heading) != Reason::Order,
                "{heading}"
            );
            let opener = line
                .split(' ')
                .find(|&part| part != "^" && !part.ends_with('?'))
                .unwrap();
            assert!(matches!(step(opener), Step::Needed(_)), "{line}");
            for choice in line
                .split([' ', '|'])
                .map(|choice| choice.trim_matches(['!', '?']))
            {
                assert!(!choice.is_empty(), "{line}");
                assert!(
                    choice
                        .strip_prefix('@')
                        .is_none_or(|name| Class::named(name).is_some()),
                    "{choice}"
                );
                assert!(
                    !(choice.contains('_') && choice.contains(['*', '@', '='])),
                    "{choice}"
                );
            }
        }
    }

    #[test]
    fn the_latin_lists_need_no_folding() {
        for (_, line) in [ENGLISH, LATIN_SCRIPT]
            .into_iter()
            .flat_map(lexicon::entries)
        {
            for choice in line
                .split([' ', '|'])
                .filter(|choice| !choice.starts_with('='))
            {
                assert_eq!(fold::plain(choice), choice);
            }
        }
    }
}
