//! Helpers for property tests and fuzz tests.
//!
//! Every run uses the same cases. Set `TEST_SEED` to get others, and `FUZZ_CASES` to get more.

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree as _;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const DEFAULT_SEED: u64 = 7;
const DEFAULT_FUZZ_CASES: u64 = 500;
const MAX_MUTATIONS: usize = 4;
/// A mutation affects fewer bytes than this.
const SPAN_LIMIT: usize = 12;
const REPEAT_LIMIT: usize = 40;

/// Pieces of text that parsers tend to get wrong.
#[rustfmt::skip]
const TRICKY_FRAGMENTS: &[&str] = &[
    // Whitespace, control characters and invisible characters.
    "\n", "\r\n", "\r", "\t", " ", "\0", "\x1b[2J", "\u{85}", "\u{A0}", "\u{200B}", "\u{200D}",
    "\u{202E}", "\u{2028}", "\u{FEFF}", "\u{FE0F}",
    // Characters with surprising lengths, widths or case mappings.
    "\u{301}", "é", "İ", "ß", "ǅ", "日", "👩‍👧", "٣", "–",
    // Shell, Markdown and JSON syntax.
    "\\", "\"", "'", "`", "```", "$", "$(", "${", "(", ")", "{", "}", "[", "]", "<", ">", "<<",
    "<!--", "-->", "|", "&", ";", ":", ",", ".", "..", "/", "-", "--", "+", "*", "#", "@", "=",
    "~", "!", "%",
    // Numbers at and beyond limits, and JSON values.
    "0", "1", "24", "60", "-1", "9999", "4294967296", "99999999999999999999", "1e999", "null",
    "true", "[]", "{}",
];

fn number_from_env(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

/// How many cases a fuzz test tries.
pub fn fuzz_cases() -> usize {
    number_from_env("FUZZ_CASES", DEFAULT_FUZZ_CASES) as usize
}

/// A proptest configuration with a fixed seed.
pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(number_from_env("TEST_SEED", DEFAULT_SEED)),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Calls `check` with many randomly damaged copies of `samples`. If it panics, the test fails and
/// shows the input.
pub fn fuzz(samples: &[&str], check: impl Fn(&str)) {
    let mut runner = TestRunner::new(seeded());
    let cases = (
        any::<Index>(),
        prop::collection::vec(Mutation::strategy(), 1..=MAX_MUTATIONS),
    );
    for _ in 0..fuzz_cases() {
        let (sample, mutations) = cases.new_tree(&mut runner).unwrap().current();
        let mut text = sample.get(samples).to_string();
        for mutation in mutations {
            mutation.apply(&mut text, samples);
        }
        let result = catch_unwind(AssertUnwindSafe(|| check(&text)));
        assert!(result.is_ok(), "the check failed on {text:?}");
    }
}

#[derive(Clone, Copy, Debug)]
enum MutationKind {
    Delete,
    Repeat,
    /// Replaces the rest of the text with the end of a sample.
    Splice,
    ReplaceWithFragment,
    InsertFragment,
}

/// One random change to a text.
#[derive(Debug)]
struct Mutation {
    kind: MutationKind,
    position: Index,
    length: Index,
    /// Picks the fragment, the sample or the number of repeats.
    choice: Index,
}

impl Mutation {
    fn strategy() -> impl Strategy<Value = Self> {
        use MutationKind::{Delete, InsertFragment, Repeat, ReplaceWithFragment, Splice};
        // Insertion is listed twice to make it twice as likely.
        let kinds = &[
            Delete,
            Repeat,
            Splice,
            ReplaceWithFragment,
            InsertFragment,
            InsertFragment,
        ];
        (select(kinds.to_vec()), any::<[Index; 3]>()).prop_map(
            |(kind, [position, length, choice])| Self {
                kind,
                position,
                length,
                choice,
            },
        )
    }

    fn apply(&self, text: &mut String, samples: &[&str]) {
        let start = char_boundary_at(text, self.position);
        let end = text.floor_char_boundary(start + self.length.index(SPAN_LIMIT));
        let fragment = self.choice.get(TRICKY_FRAGMENTS);
        match self.kind {
            MutationKind::Delete => text.replace_range(start..end, ""),
            MutationKind::Repeat => {
                let repeated = text[start..end].repeat(self.choice.index(REPEAT_LIMIT));
                text.replace_range(start..end, &repeated);
            }
            MutationKind::Splice => {
                let sample = self.choice.get(samples);
                text.replace_range(start.., &sample[char_boundary_at(sample, self.length)..]);
            }
            MutationKind::ReplaceWithFragment => text.replace_range(start..end, fragment),
            MutationKind::InsertFragment => text.insert_str(start, fragment),
        }
    }
}

/// Turns a random index into a character boundary of `text`, which may be its end.
fn char_boundary_at(text: &str, index: Index) -> usize {
    text.floor_char_boundary(index.index(text.len() + 1))
}
