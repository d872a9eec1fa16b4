//! Shared by the unit tests.

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree as _;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// What parsers trip over.
const AWKWARD: &[&str] = &[
    "\n",
    "\r\n",
    "\r",
    "\t",
    " ",
    "\0",
    "\x1b[2J",
    "\u{85}",
    "\u{A0}",
    "\u{200B}",
    "\u{200D}",
    "\u{202E}",
    "\u{2028}",
    "\u{FEFF}",
    "\u{FE0F}",
    "\u{301}",
    "é",
    "İ",
    "ß",
    "ǅ",
    "日",
    "👩‍👧",
    "٣",
    "–",
    "\\",
    "\"",
    "'",
    "`",
    "```",
    "$",
    "$(",
    "${",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    ">",
    "<<",
    "<!--",
    "-->",
    "|",
    "&",
    ";",
    ":",
    ",",
    ".",
    "..",
    "/",
    "-",
    "--",
    "+",
    "*",
    "#",
    "@",
    "=",
    "~",
    "!",
    "%",
    "0",
    "1",
    "24",
    "60",
    "-1",
    "9999",
    "4294967296",
    "99999999999999999999",
    "1e999",
    "null",
    "true",
    "[]",
    "{}",
];

fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

/// The same cases on every run.
pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(setting("TEST_SEED", 7)),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Calls `check` with samples that have been cut, spliced and salted. It must not panic.
pub fn fuzz(samples: &[&str], check: impl Fn(&str)) {
    let mut runner = TestRunner::new(seeded());
    let strategy = (
        any::<Index>(),
        prop::collection::vec((0..6u8, any::<[Index; 3]>()), 1..5),
    );
    for _ in 0..setting("FUZZ_CASES", 500) {
        let (first, mutations) = strategy.new_tree(&mut runner).unwrap().current();
        let mut text = (*first.get(samples)).to_owned();
        for (kind, [place, reach, choice]) in mutations {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            let end = text.floor_char_boundary(start + reach.index(12));
            let other = choice.get(samples);
            let (range, new) = match kind {
                0 => (start..end, String::new()),
                1 => (start..end, text[start..end].repeat(choice.index(40))),
                2 => (
                    start..text.len(),
                    other[other.floor_char_boundary(reach.index(other.len() + 1))..].to_owned(),
                ),
                3 => (start..end, (*choice.get(AWKWARD)).to_owned()),
                _ => (start..start, (*choice.get(AWKWARD)).to_owned()),
            };
            text.replace_range(range, &new);
        }
        assert!(
            catch_unwind(AssertUnwindSafe(|| check(&text))).is_ok(),
            "it failed on {text:?}"
        );
    }
}
