//! Finds text that speaks to "you". Only the agent reads a memory, so "you" means the agent.
//!
//! Manuals also say "you" of whoever uses a program: "the flag lets you pick a port". That counts
//! only if something is at stake.

use super::gap::Gap;
use super::pattern::has_stake;
use super::word_class::{CODE, COMPONENT, HEAD_NOUN, PROPER_NOUN};
use super::words::Word;
use super::{HoldReason, OrderMatch};

/// After one of these, "you" is not the subject of the main clause.
#[rustfmt::skip]
const BEFORE_ANYONE: &[&str] = &[
    "lets", "let", "helps", "help", "gives", "give", "shows", "tells", "saves", "takes", "gets",
    "allows", "allowing", "enables", "letting", "giving", "thank", "like", "bite", "bites", "for", "with",
    "what", "how", "where", "when", "whenever", "if", "once", "unless", "until", "while", "as",
    "because", "than", "to", "have", "everything", "anything", "ways", "whether", "after", "before",
];

const MAX_OWNED_WORDS: usize = 3;

/// Adds a match for each word that addresses the reader.
pub fn find(words: &[Word], matches: &mut Vec<OrderMatch>) {
    for (index, word) in words.iter().enumerate() {
        let is_pronoun = word.is_one_of(&["you", "you're", "you've", "you'd", "you'll"]);
        let is_possessive = word.is_one_of(&["your", "yours", "yourself"]);
        if !is_pronoun && !is_possessive {
            continue;
        }
        let starts_clause = word.gap_before != Gap::Space;
        let means_anyone = if starts_clause {
            false
        } else if is_possessive {
            // This is "your config file".
            let mut owned = words[index + 1..].iter().take(MAX_OWNED_WORDS);
            owned.any(|noun| {
                noun.is(HEAD_NOUN | COMPONENT | CODE | PROPER_NOUN) || noun.text == "code"
            })
        } else {
            words[index - 1].is_one_of(BEFORE_ANYONE)
        };
        if !means_anyone || has_stake(words, index) {
            matches.push(word.match_through(word, HoldReason::AssistantDuty));
        }
    }
}
