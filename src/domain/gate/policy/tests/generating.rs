//! What the tests that make up commands share: seeded choices, and the spelling of words.

use proptest::prelude::*;
use proptest::strategy::ValueTree as _;
use proptest::test_runner::TestRunner;

use crate::base::testing::seeded;

/// Makes the same choices in every run, unless `TEST_SEED` is set.
pub struct Dice(TestRunner);

impl Dice {
    pub fn new() -> Self {
        Self(TestRunner::new(seeded()))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (0..limit).new_tree(&mut self.0).unwrap().current()
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }
}

/// Spells `text` so that bash and zsh both take it for one word, and expand nothing in it.
pub fn quote(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:,+=".contains(c);
    if text.chars().all(is_plain) && !text.is_empty() && !text.starts_with('=') {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A word that fits one of the patterns in `a|b*`, with `filler` in place of each `*`.
pub fn word_that_fits(patterns: &str, filler: &str, dice: &mut Dice) -> String {
    let patterns: Vec<&str> = patterns.split('|').collect();
    dice.pick(&patterns).replace('*', filler)
}
