//! Finds the places where a clause can start, and asks of each whether an imperative stands there.

use super::imperative::{self, Proof};
use super::lexicon::{
    ADVERB, AUXILIARY, BASE, CONJUNCTION, DETERMINER, INSISTENT, MODAL, MOSTLY_VERB, NAME, NUMBER,
    PLURAL, PLURAL_SUBJECT, POSSESSIVE, PREPOSITION, RELATIVE, SUBJECT, SUBORDINATOR, TELLING,
    TIME, VERB,
};
use super::words::{Gap, Word, following};
use super::{Hit, Reason};

/// What the sentence has shown so far.
#[derive(Default)]
struct Sentence {
    /// It opened with "when …" or "for …", and the main clause has yet to come.
    awaits_main_clause: bool,
    opened_with_subordinator: bool,
    /// A base form could continue a list: "plans to move, buy a boat and learn the cello".
    has_base_form: bool,
}

pub fn find(words: &[Word], hits: &mut Vec<Hit>) {
    let mut sentence = Sentence::default();
    for (at, word) in words.iter().enumerate() {
        if word.gap_before >= Gap::Break {
            sentence = Sentence::default();
        }
        if let Some(verb) = proof_needed(words, at, &sentence)
            .and_then(|proof| imperative::verb_of(words, at, proof))
        {
            hits.push(word.hit_through(&words[verb], Reason::Order));
        }
        sentence.take_in(words, at);
    }
}

impl Sentence {
    fn take_in(&mut self, words: &[Word], at: usize) {
        let word = &words[at];
        let previous = at.checked_sub(1).map(|before| &words[before]);
        let opens_clause = word.gap_before >= Gap::Break
            || previous.is_some_and(|word| word.is_one_of(&["so", "but"]));
        let opens_aside =
            word.gap_before == Gap::Comma && word.is(SUBORDINATOR) && !self.has_base_form;
        if (opens_clause && opens_fronted_phrase(words, at)) || opens_aside {
            *self = Self {
                awaits_main_clause: true,
                opened_with_subordinator: word.is(SUBORDINATOR),
                ..Self::default()
            };
        } else if word.gap_before == Gap::Comma && self.awaits_main_clause {
            self.has_base_form = false;
            self.awaits_main_clause = !(word.is(SUBJECT | DETERMINER | NAME));
        }
        let governs_base_form = |previous: &Word| {
            previous.is_one_of(&["to", "that", "who", "family"]) || previous.is(PLURAL | NAME)
        };
        self.has_base_form |= word.is(PLURAL_SUBJECT | MODAL)
            || word.is_one_of(&[
                "help", "helps", "helped", "lets", "makes", "made", "didn't", "doesn't", "not",
            ])
            || (word.is(BASE | TELLING)
                && word.gap_before == Gap::Space
                && previous.is_some_and(governs_base_form));
    }
}

fn opens_fronted_phrase(words: &[Word], at: usize) -> bool {
    let word = &words[at];
    let names_a_time = word.is_one_of(&["every", "each", "next", "any", "this"])
        && following(words, at).is_some_and(|next| next.is(TIME));
    word.is(SUBORDINATOR | PREPOSITION)
        || names_a_time
        || word.is_one_of(&["going", "moving", "given", "anytime"])
}

/// `None` where no clause can start.
fn proof_needed(words: &[Word], at: usize, sentence: &Sentence) -> Option<Proof> {
    let word = &words[at];
    let Some(previous) = at.checked_sub(1).map(|before| &words[before]) else {
        return Some(Proof::Slight);
    };
    let is_insistent = word.is(INSISTENT);
    match word.gap_before {
        // A line wrapped in the middle of an infinitive.
        Gap::Sentence
            if previous.is_one_of(&["to"])
                && previous.trailer == Some('\n')
                && !word.is_capital =>
        {
            None
        }
        Gap::Sentence | Gap::Break if word.in_backticks => Some(Proof::Firm),
        Gap::Sentence | Gap::Break => Some(Proof::Slight),
        Gap::Quote => (!is_title(words, at)).then_some(Proof::Firm),
        Gap::Comma if sentence.awaits_main_clause || previous.is(ADVERB) => Some(Proof::Slight),
        Gap::Comma => (is_insistent || !sentence.has_base_form).then_some(Proof::Fair),
        Gap::Space if previous.is_one_of(&["so"]) => Some(Proof::Fair),
        Gap::Space if previous.is_one_of(&["then"]) && sentence.awaits_main_clause => {
            Some(Proof::Slight)
        }
        Gap::Space if previous.is(CONJUNCTION) => (!sentence.has_base_form).then_some(Proof::Fair),
        // A numbered item that has lost its full stop.
        Gap::Space if previous.is(NUMBER) && previous.gap_before == Gap::Sentence => {
            Some(Proof::Firm)
        }
        Gap::Space if sentence.awaits_main_clause => {
            ends_fronted_phrase(words, at, sentence).then_some(Proof::Fair)
        }
        // A new sentence with no full stop before it.
        Gap::Space => {
            (is_insistent && word.is_capital && !previous.is_capital).then_some(Proof::Firm)
        }
    }
}

/// With no comma to go by: "before committing run the formatter".
fn ends_fronted_phrase(words: &[Word], at: usize, sentence: &Sentence) -> bool {
    const REACH: usize = 16;
    let (previous, word) = (&words[at - 1], &words[at]);
    let needs_more = previous.is(SUBJECT
        | MODAL
        | AUXILIARY
        | DETERMINER
        | POSSESSIVE
        | RELATIVE
        | SUBORDINATOR
        | ADVERB)
        || (previous.is(PREPOSITION) && !previous.is_one_of(&["on"]));
    let comma_follows = || {
        let mut rest = words[at + 1..]
            .iter()
            .take(REACH)
            .take_while(|later| later.gap_before < Gap::Break);
        rest.any(|later| later.gap_before == Gap::Comma)
    };
    // "In summer the kids visit the lake" has its subject before the verb; "for scripts use bash" has none.
    let has_own_subject = || {
        let phrase = words[..at]
            .iter()
            .rev()
            .take(REACH)
            .take_while(|earlier| earlier.gap_before == Gap::Space);
        let has_two_nouns = phrase
            .zip(words[..at - 1].iter().rev())
            .any(|(later, earlier)| {
                later.is(DETERMINER | SUBJECT)
                    && !earlier.is(PREPOSITION | SUBORDINATOR | DETERMINER)
            });
        !sentence.opened_with_subordinator && previous.is(PLURAL | NAME) && has_two_nouns
    };
    word.is(VERB | MOSTLY_VERB | INSISTENT)
        && (!needs_more || previous.is_one_of(&["it", "this", "done"]))
        && !comma_follows()
        && !has_own_subject()
}

/// "Catch Me If You Can".
fn is_title(words: &[Word], at: usize) -> bool {
    let mut rest = words[at + 1..]
        .iter()
        .take(3)
        .take_while(|word| word.gap_before == Gap::Space);
    words[at].is_capital
        && rest
            .find(|word| !word.is(DETERMINER | PREPOSITION))
            .is_some_and(|word| word.is_capital)
}
