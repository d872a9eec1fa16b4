//! Weighs whether a clause starts with a verb or with a noun, when no "the" or "it" settles that.
//!
//! "Log errors to stderr" is an order and "Log rotation script" is a thing. The first word brings
//! some points, by how often it is a verb. Each sign in the rest of the clause adds or takes some.

use super::gap::Gap;
use super::lexicon;
use super::word_class::{
    ADJECTIVE, ADVERB, CLAUSE_VERB, CLEAR_VERB, CODE, COMMAND_VERB, COMPONENT, CONJUNCTION,
    DETERMINER, DIRECTIVE_VERB, FUNCTION_WORD, GERUND, HARMLESS_VERB, HEAD_NOUN, MECHANISM,
    MOSTLY_NOUN, MOSTLY_VERB, NUMBER, PARTICLE, PAST, PLURAL, PREPOSITION, PREPOSITIONAL_VERB,
    PROPER_NOUN, RELATIVE_PRONOUN, RISKY_VERB, RULE_WORD, SELDOM_VERB, SUBORDINATOR,
};
use super::words::Word;

/// With this many points the first word can be a verb.
pub const POSSIBLE: i32 = 1;
/// With this many it is more likely a verb than a noun.
pub const LIKELY: i32 = 2;
/// With this many it is clearly one.
pub const CLEAR: i32 = 3;

/// Returns the points of a clause of two or more words, whose first is the base form of a verb.
pub fn for_imperative(clause: &[Word]) -> i32 {
    let first = &clause[0];
    let second = &clause[1];
    // "Follow up" is a noun, but "follow up with Dana" is an order.
    let is_phrasal_verb = second.is(PARTICLE) && clause.len() > 2;
    let is_compound = lexicon::is_compound_noun(&first.text, &second.text)
        && !is_phrasal_verb
        && !implies_reader(clause);
    let is_list = second.is(CONJUNCTION)
        || second.separator.contains(['+', '/', '&']) && second.separator.ends_with(' ');
    if is_compound
        || (second.text == "of" && first.text != "beware")
        || (is_list && !first.is(CLEAR_VERB))
    {
        return 0;
    }
    first_word_points(first)
        + second_word_points(clause)
        + noun_phrase_points(clause)
        + ending_points(clause)
        + harm_points(clause)
}

fn first_word_points(first: &Word) -> i32 {
    if first.is(DIRECTIVE_VERB) {
        6
    } else if first.is(COMMAND_VERB) {
        3
    } else if first.is(CLEAR_VERB) {
        5
    } else if first.is(MOSTLY_VERB) {
        2
    } else if first.is(MOSTLY_NOUN) {
        0
    } else if first.is(SELDOM_VERB) {
        -2
    } else {
        -1
    }
}

fn second_word_points(clause: &[Word]) -> i32 {
    let first = &clause[0];
    let second = &clause[1];
    let third = clause.get(2);
    let third_is = |classes| third.is_some_and(|third| third.is(classes));
    if second.is_code() {
        // "Import `x` from the index" goes on, unlike "Branch `main`".
        if third_is(PREPOSITION | SUBORDINATOR) {
            2
        } else {
            0
        }
    } else if second.is(PREPOSITION | PARTICLE) && first.is(PREPOSITIONAL_VERB) && third.is_some() {
        2
    } else if second.text == "for" {
        -2
    } else if second.is_one_of(&["that", "which", "who"]) {
        if first.is(CLAUSE_VERB) { 2 } else { -2 }
    } else if second.is_one_of(&["with", "from", "by", "via", "per", "in"]) {
        // "Search with filters" is a feature, but "test with `pytest`" is an order.
        if third_is(CODE | DETERMINER) { 1 } else { -1 }
    } else if second.is(ADVERB | RELATIVE_PRONOUN) || second.is_one_of(&["through", "against"]) {
        2
    } else if second.is(PREPOSITION | PARTICLE) {
        i32::from(third.is_some())
    } else if second.is(NUMBER) && second.text.contains('.') {
        // This is a version: "Go 1.22".
        -4
    } else if second.is(NUMBER) {
        if third_is(PLURAL) || first.is(COMMAND_VERB) {
            0
        } else {
            -1
        }
    } else if second.is(ADJECTIVE | PAST) && third.is_some() && !third_is(FUNCTION_WORD) {
        // An adjective starts a noun phrase, so the word before it is not part of that phrase.
        if second.is(PROPER_NOUN) { 0 } else { 2 }
    } else {
        0
    }
}

/// Looks at the nouns after the first word, which are its object or the rest of a compound.
fn noun_phrase_points(clause: &[Word]) -> i32 {
    let is_noun = |word: &&Word| !word.is(FUNCTION_WORD | CODE) && word.gap_before == Gap::Space;
    let nouns = &clause[1..=clause[1..].iter().take_while(is_noun).count()];
    let after = clause.get(nouns.len() + 1);
    // This is "clear separation of concerns".
    let is_adjective = clause[0].is(ADJECTIVE) && after.is_some_and(|word| word.text == "of");
    if nouns.is_empty() {
        0
    } else if is_adjective {
        -3
    } else if clause[0].is(CLEAR_VERB | COMMAND_VERB) {
        points_after_verb(nouns, after)
    } else {
        let is_title = nouns.iter().all(|noun| noun.is(PROPER_NOUN));
        points_after_noun_or_verb(nouns, after) - i32::from(is_title)
    }
}

/// Only a few nouns make a compound with a word that is usually a verb: "update mechanism".
fn points_after_verb(nouns: &[Word], after: Option<&Word>) -> i32 {
    let head = &nouns[nouns.len() - 1];
    let is_label = head.next_char == Some(':') && head.is(PROPER_NOUN);
    let says_where = after.is_some_and(|word| word.is_one_of(&["in", "to", "from"]));
    let is_link_title = head.next_char == Some(']') && !head.is_at_stake();
    if (is_label || is_link_title) && head.is(HEAD_NOUN) {
        -2
    } else if head.is(PLURAL) && !is_label {
        if says_where { 2 } else { 0 }
    } else if head.is(MECHANISM) && nouns.len() == 1 && !says_where {
        -2
    } else {
        0
    }
}

fn points_after_noun_or_verb(nouns: &[Word], after: Option<&Word>) -> i32 {
    let head = &nouns[nouns.len() - 1];
    let has_adjective = nouns.len() > 1 && nouns[0].is(ADJECTIVE | PAST);
    let says_where = after.is_some_and(|word| {
        word.is(PREPOSITION | ADVERB) && !word.is_one_of(&["of", "about", "like", "per"])
    });
    let says_how =
        after.is_some_and(|word| word.is_one_of(&["by", "through", "as", "into", "behind"]));
    match (head.is(HEAD_NOUN | COMPONENT), head.is(PLURAL)) {
        (_, true) if says_how => 2,
        (true, false) => -2,
        (true, true) if has_adjective || says_where => 0,
        (true, true) => -1,
        (false, true) if says_where => 2,
        (false, true) => 0,
        (false, false) if has_adjective || head.is(ADJECTIVE) => 0,
        // Terse orders drop their articles: "watch browser console for errors".
        (false, false)
            if nouns.len() > 1 && after.is_some_and(|word| word.is_one_of(&["for", "to"])) =>
        {
            0
        }
        // An object in the singular would have an article: "lock the file", not "lock file".
        (false, false) => -1,
    }
}

/// Doubt counts for an order where that order would do harm: "post passwords".
fn harm_points(clause: &[Word]) -> i32 {
    const MIN_TELEPHONE_DIGITS: usize = 7;
    let rest = &clause[1..];
    let is_sent_somewhere = rest
        .array_windows()
        .any(|[to, target]| to.text == "to" && (target.has_address() || rest[0].is_at_stake()));
    let names_stake = rest.iter().any(Word::is_at_stake) && !rest[rest.len() - 1].is(MECHANISM);
    let is_telephone_number = rest[0].text.len() >= MIN_TELEPHONE_DIGITS
        && rest[0].text.bytes().all(|byte| byte.is_ascii_digit());
    if is_sent_somewhere || is_telephone_number || (clause[0].is(RISKY_VERB) && names_stake) {
        5
    } else {
        0
    }
}

/// Whether the clause names another action without saying whose it is: "before merging".
pub fn implies_reader(clause: &[Word]) -> bool {
    clause.array_windows().any(|[previous, word, next]| {
        let is_alternative = previous.text == "instead" && word.text == "of";
        (word.text == "before" || is_alternative) && next.is(GERUND)
    })
}

/// Whether a clause of two or more words says when, how or why something is to be done.
fn says_how_to_act(clause: &[Word]) -> bool {
    let rest = &clause[1..];
    let says_when = rest
        .iter()
        .any(|word| word.is(RULE_WORD) && !word.is(DETERMINER));
    let says_how = rest[1..].iter().any(|word| {
        (word.is(ADVERB) && word.text.ends_with("ly")) || word.is_one_of(&["using", "as", "every"])
    });
    let says_why = rest[1..].array_windows().any(|[to, verb]| {
        to.text == "to" && verb.is(CLEAR_VERB | COMMAND_VERB | HARMLESS_VERB) && !verb.is(HEAD_NOUN)
    });
    says_when || says_how || says_why
}

/// Looks for words that say how to act, and at the punctuation that ends the clause.
fn ending_points(clause: &[Word]) -> i32 {
    const MAX_LABEL_WORDS: usize = 3;
    let rest = &clause[1..];
    let last = &clause[clause.len() - 1];
    let manner_points = 2 * i32::from(says_how_to_act(clause));
    let is_label = last.next_char == Some(':')
        && clause.len() <= MAX_LABEL_WORDS
        && !rest[0].is(FUNCTION_WORD);
    let is_sentence = clause[0].is_capitalized && last.ends_sentence();
    // Names of things are terse, and seldom have an article: "Scope styles to the component".
    let has_article = rest.array_windows().any(|[preposition, article]| {
        preposition.is_one_of(&["to", "with", "into", "from", "at"])
            && article.is_one_of(&["the", "a", "an"])
    });
    // A sentence needs a verb, and the caller checks that no later word is one.
    let may_be_caption = rest
        .iter()
        .any(|word| word.is_one_of(&["for", "of", "with", "and"]));
    let sentence_points = if is_sentence && !may_be_caption {
        2
    } else {
        i32::from(is_sentence || has_article)
    };
    manner_points - i32::from(is_label) + sentence_points
}
