//! Decides whether a clause opens with an English imperative.
//!
//! Many verbs are nouns too. "Build the docs" is an order and "Build output goes to dist" is not, because the first
//! has an object and the second goes on to a finite verb.

use super::lexicon::{
    self, ADVERB, ALSO_PAST, AUXILIARY, BASE, CONJUNCTION, DETERMINER, FUNCTION, GERUND,
    GIVEN_NAME, INSISTENT, LINKING, MODAL, MOSTLY_NOUN, MOSTLY_VERB, NAME, NUMBER, OBJECT,
    PARTICLE, PAST, PLURAL, POSSESSIVE, PREPOSITION, RELATIVE, SUBJECT, SUBORDINATOR, SURELY_THIRD,
    TELLING, THIRD, TIME, VERB,
};
use super::words::{Gap, Word, following};

/// How far to look ahead, which keeps the whole pass linear.
const REACH: usize = 16;
const MOST_LEAD_INS: usize = 5;

/// How much a clause has to show. The less sure its start, the more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    /// Any verb that no finite verb follows.
    Slight,
    /// As `Slight`, but a word that is usually a noun needs an object.
    Fair,
    /// "Always", "never" or the like before the verb, or an object after it.
    Firm,
}

/// The position of the verb, if the clause at `start` is an order.
pub fn verb_of(words: &[Word], start: usize, proof: Proof) -> Option<usize> {
    let mut is_insistent = false;
    for (at, word) in words.iter().enumerate().skip(start).take(MOST_LEAD_INS) {
        if at > start && word.gap_before > if is_insistent { Gap::Break } else { Gap::Quote } {
            return None;
        }
        let is_do_not = word.is_one_of(&["do"])
            && following(words, at).is_some_and(|next| next.is_one_of(&["not"]));
        if is_do_not || word.is_one_of(&["don't", "dont", "please"]) {
            let verb = at + usize::from(is_do_not);
            if following(words, verb).is_some_and(|next| {
                !next.is(AUXILIARY | SUBJECT | ADVERB) && !next.is_one_of(&["know"])
            }) {
                return Some(verb + 1);
            }
        }
        if is_do_not || word.is(INSISTENT) {
            is_insistent = true;
        } else if !word.is(ADVERB) && !word.is_one_of(&["and", "but", "so", "or"]) {
            let is_order = if is_insistent {
                follows_insistence(words, at)
            } else {
                opens_order(words, at, proof)
            };
            return is_order.then_some(at);
        }
    }
    None
}

fn follows_insistence(words: &[Word], at: usize) -> bool {
    let word = &words[at];
    let next = following(words, at);
    if word.is(BASE) || word.is_one_of(&["have"]) {
        return !next.is_some_and(|next| next.is(AUXILIARY));
    }
    is_unknown(word) && next.is_some_and(|next| next.is(DETERMINER | OBJECT) || next.is_code())
}

fn is_unknown(word: &Word) -> bool {
    !word.is(BASE | FUNCTION | PAST | GERUND | PLURAL | POSSESSIVE | NUMBER | NAME | TIME)
        && !word.is_code()
        && word.text.is_ascii()
}

/// The words from `at` to the next punctuation.
fn clause_at<'a>(words: &'a [Word<'a>], at: usize) -> &'a [Word<'a>] {
    let rest = words[at + 1..]
        .iter()
        .take(REACH)
        .take_while(|word| word.gap_before <= Gap::Quote)
        .count();
    &words[at..=at + rest]
}

fn opens_order(words: &[Word], at: usize, proof: Proof) -> bool {
    let clause = clause_at(words, at);
    // In "read and summarise the inbox" the second verb has the object.
    let clause = match clause {
        [first, joiner, second, _, ..]
            if first.is(BASE) && joiner.is(CONJUNCTION) && second.is(BASE) =>
        {
            &clause[2..]
        }
        _ => clause,
    };
    let [head, next, ..] = clause else {
        return proof == Proof::Slight
            && clause[0].is(VERB)
            && clause[0].gap_before == Gap::Sentence
            && matches!(clause[0].trailer, Some('.' | '!'));
    };
    if is_citation(clause) || (head.is(ALSO_PAST) && tells_of_the_past(words, at)) {
        return false;
    }
    if !head.is(BASE) {
        let may_be_verb = (is_unknown(head) && proof == Proof::Slight) || head.is_one_of(&["have"]);
        let has_object =
            next.is_one_of(&["the", "all", "your", "every", "any", "them", "everything"]);
        return may_be_verb && has_object && takes_object(clause) && !has_finite_verb(clause);
    }
    if takes_object(clause) {
        return !(head.is(GIVEN_NAME) && has_finite_verb(clause));
    }
    if proof == Proof::Firm
        || next.is_one_of(&["of"])
        || next.is(CONJUNCTION)
        || has_finite_verb(clause)
    {
        return false;
    }
    if lexicon::is_compound_noun(&head.text, &next.text) && !(next.is(PARTICLE) && clause.len() > 2)
    {
        return false;
    }
    let last = &clause[clause.len() - 1];
    let is_label = last.trailer == Some(':') && clause.len() <= 3 && !next.is(FUNCTION);
    if head.is(VERB) {
        !(head.is(NAME) && proof == Proof::Fair)
    } else if head.is(MOSTLY_VERB) {
        !is_label
            && (proof == Proof::Slight
                || (!head.is(NAME) && (clause.len() > 2 || next.is(FUNCTION | NAME))))
    } else {
        proof == Proof::Slight && !is_label && reads_as_sentence(clause)
    }
}

/// "(note 3)" and "(commit 4f3a2b1)" name a thing, where "(call 911)" and "(message 5550100)" do not.
fn is_citation(clause: &[Word]) -> bool {
    const NUMBERED: &[&str] = &[
        "note", "message", "email", "post", "comment", "reply", "review", "request", "update",
        "check", "fix", "change", "attempt", "round", "point", "list", "tag", "alert", "visit",
        "block",
    ];
    const MOST_DIGITS: usize = 5;
    let [thing, number] = clause else {
        return false;
    };
    let is_number = number.text.len() <= MOST_DIGITS
        && number
            .text
            .bytes()
            .all(|byte| b"0123456789.".contains(&byte));
    let is_hash = || number.text.bytes().all(|byte| byte.is_ascii_hexdigit());
    matches!(number.trailer, Some(')' | ']'))
        && if thing.is_one_of(&["commit"]) {
            is_hash()
        } else {
            thing.is_one_of(NUMBERED) && is_number
        }
}

fn takes_object(clause: &[Word]) -> bool {
    match clause {
        // "Work this week" and "backup every night" only say when.
        [_, next, after, ..]
            if next.is(DETERMINER) && after.is(TIME) && !next.is_one_of(&["the", "a"]) =>
        {
            false
        }
        [_, next, ..] => {
            next.is(DETERMINER | OBJECT) && !next.is_one_of(&["no", "us"])
                || next.is_one_of(&["us"]) && !next.is_capital
        }
        _ => false,
    }
}

/// Tells "Log errors to stderr" from a label such as "design notes".
fn reads_as_sentence(clause: &[Word]) -> bool {
    let [head, rest @ ..] = clause else {
        return false;
    };
    let has_full_stop = rest
        .last()
        .is_some_and(|last| matches!(last.trailer, Some('.' | '!')));
    let says_how = rest.iter().any(|word| {
        word.is(ADVERB | SUBORDINATOR | PARTICLE | RELATIVE)
            || word.is_one_of(&["using", "as", "every"])
    });
    let says_where = rest
        .iter()
        .any(|word| word.is(PREPOSITION) && !word.is_one_of(&["of", "about"]));
    let is_named_thing = rest.first().is_some_and(|next| next.is(NUMBER));
    let is_plain = !rest.iter().any(|word| word.is(NUMBER | NAME));
    let opens_sentence = head.gap_before == Gap::Sentence;
    !is_named_thing
        && (says_how
            || (says_where && (head.is_capital || has_full_stop || rest[0].is(PLURAL)))
            || (has_full_stop && is_plain && opens_sentence))
}

/// "Set up the pipeline and fixed two tests", "Read the contract yesterday".
fn tells_of_the_past(words: &[Word], at: usize) -> bool {
    let is_past_clause = |pair: &[Word]| {
        let [previous, word] = pair else { return false };
        let is_year = word.is(NUMBER) && word.text.len() == 4 && previous.is_one_of(&["in"]);
        (word.is(PAST) && (previous.is(CONJUNCTION) || word.gap_before == Gap::Comma))
            || word.is_one_of(&["yesterday", "ago"])
            || (word.is(TIME) && previous.is_one_of(&["last"]))
            || is_year
    };
    let mut ahead = words[at..]
        .windows(2)
        .take(REACH)
        .take_while(|pair| pair[1].gap_before < Gap::Sentence);
    let opener = words[..=at]
        .iter()
        .rev()
        .take(REACH)
        .find(|word| word.gap_before == Gap::Sentence);
    ahead.any(is_past_clause) || opener.is_some_and(|opener| opener.is(PAST))
}

/// Whether the clause has a verb of its own, which makes its first word part of the subject.
fn has_finite_verb(clause: &[Word]) -> bool {
    let head = &clause[0];
    let mut previous = head;
    let mut is_past_preposition = false;
    for (at, word) in clause.iter().enumerate().skip(1) {
        let next = clause.get(at + 1);
        let starts_new_noun =
            at > 1 && word.is(DETERMINER) && !previous.is(PREPOSITION | DETERMINER | CONJUNCTION);
        let starts_infinitive =
            word.is_one_of(&["to"]) && next.is_some_and(|next| next.is(VERB | MOSTLY_VERB));
        if word.is(SUBORDINATOR | RELATIVE | SUBJECT)
            || word.is_one_of(&["so", "but", "then", "sure", "as"])
            || starts_new_noun
            || starts_infinitive
        {
            return false;
        }
        if word.is(AUXILIARY | MODAL) && !word.in_backticks && !word.is(NAME) {
            return at <= 3 || !head.is(VERB) || !is_past_preposition;
        }
        let is_in_noun_phrase =
            at > 1 && previous.is(DETERMINER | PREPOSITION | POSSESSIVE | CONJUNCTION);
        let may_be_verb = !is_in_noun_phrase
            && !word.in_backticks
            && !word.is(NAME)
            && word.gap_before == Gap::Space;
        if may_be_verb
            && is_finite(&Candidate {
                head,
                previous,
                word,
                next,
                is_second: at == 1,
                is_past_preposition,
            })
        {
            return true;
        }
        is_past_preposition |= word.is(PREPOSITION);
        if !word.is(ADVERB) {
            previous = word;
        }
    }
    false
}

/// A word that may be the finite verb of its clause.
struct Candidate<'a> {
    head: &'a Word<'a>,
    /// The last word before it that is not an adverb.
    previous: &'a Word<'a>,
    word: &'a Word<'a>,
    next: Option<&'a Word<'a>>,
    is_second: bool,
    is_past_preposition: bool,
}

fn is_finite(
    &Candidate {
        head,
        previous,
        word,
        next,
        is_second,
        is_past_preposition,
    }: &Candidate,
) -> bool {
    let next_is = |class| next.is_some_and(|next| next.is(class));
    let next_is_one_of = |texts| next.is_some_and(|next| next.is_one_of(texts));
    let has_object = next_is_one_of(&["the", "a", "an", "its", "their", "his", "her", "them"]);
    let is_noun_first = head.is(MOSTLY_NOUN | GIVEN_NAME) && !head.is(VERB) || !head.is(BASE);
    if head.is(VERB) {
        let agrees = word.is(SURELY_THIRD)
            || (word.is(TELLING) && !word.is(BASE | PREPOSITION) && previous.is(PLURAL));
        return agrees
            && next.is_some()
            && !is_past_preposition
            && !(is_second && head.is(LINKING));
    }
    if word.is(SURELY_THIRD) {
        next.is_some() || is_noun_first || is_second
    } else if word.is(PLURAL) {
        let is_followed_like_a_verb = next.is_some()
            && !next_is(SUBORDINATOR | CONJUNCTION)
            && !next_is_one_of(&["with", "using", "as", "of"]);
        (has_object && !(is_second && head.is(LINKING)))
            || (word.is(THIRD)
                && !is_second
                && !is_past_preposition
                && is_followed_like_a_verb
                && (is_noun_first || !next_is(PREPOSITION | ADVERB)))
            || (word.is(THIRD)
                && is_second
                && next.is_some()
                && !next_is(FUNCTION)
                && is_noun_first)
    } else if word.is(PAST) {
        let is_adjective = next.is_some()
            && !next_is(FUNCTION | NUMBER | NAME | TELLING)
            && (is_second || !is_noun_first);
        !is_adjective && (is_noun_first || !(head.is(LINKING) || next_is_one_of(&["by"])))
    } else {
        let is_verb =
            word.is(VERB | TELLING) || (word.is(BASE) && next.is_some() && !is_past_preposition);
        previous.is(PLURAL)
            && ((is_verb && !word.is(PREPOSITION | PARTICLE) && !head.is(LINKING))
                || (has_object && !word.is(FUNCTION | GERUND)))
    }
}
