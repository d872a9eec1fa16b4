//! Looks for a finite verb, which is one that has a subject: "goes" in "Build output goes to dist".
//!
//! If a clause has one, its first word is part of the subject and cannot be an imperative.

use super::gap::Gap;
use super::word_class::{
    ADJECTIVE, ADVERB, AUXILIARY, BASE_VERB, CLAUSE_VERB, CLEAR_THIRD_PERSON, CLEAR_VERB, CODE,
    COMMAND_VERB, CONJUNCTION, DESCRIPTIVE_VERB, DETERMINER, DIRECTIVE_VERB, FUNCTION_WORD, GERUND,
    GIVEN_NAME, LINKING_VERB, MODAL, MOSTLY_NOUN, MOSTLY_VERB, NUMBER, PARTICLE, PAST, PLURAL,
    POSSESSIVE, PREPOSITION, PROPER_NOUN, RELATIVE_PRONOUN, SELDOM_VERB, SUBJECT_PRONOUN,
    SUBORDINATOR, THIRD_PERSON, WordClass,
};
use super::words::Word;

/// Whether a word after the first is the finite verb of the clause, which must not be empty.
pub fn has_finite_verb(clause: &[Word]) -> bool {
    let first = &clause[0];
    let mut previous = first;
    let mut after_preposition = false;
    for (position, word) in clause.iter().enumerate().skip(1) {
        let candidate = VerbCandidate {
            word,
            position,
            first,
            previous,
            next: clause.get(position + 1),
            follows_adverb: clause[position - 1].is(ADVERB),
            after_preposition,
        };
        if candidate.ends_search() {
            return false;
        }
        if word.is(AUXILIARY | MODAL) && !candidate.is_code_or_name() {
            return candidate.is_auxiliary_of_this_clause();
        }
        if candidate.can_be_verb() && candidate.is_finite() {
            return true;
        }
        if word.is(PREPOSITION) {
            after_preposition = true;
        }
        if !word.is(ADVERB) {
            previous = word;
        }
    }
    false
}

/// A word that may be the finite verb of its clause, with the words around it.
struct VerbCandidate<'a> {
    word: &'a Word<'a>,
    /// The index of the word in the clause. It is never 0.
    position: usize,
    /// The first word of the clause, which is either an imperative or the start of the subject.
    first: &'a Word<'a>,
    /// The nearest earlier word that is not an adverb.
    previous: &'a Word<'a>,
    next: Option<&'a Word<'a>>,
    follows_adverb: bool,
    /// Whether any word between `first` and this one is a preposition.
    after_preposition: bool,
}

impl VerbCandidate<'_> {
    /// Whether a new clause or noun phrase starts here, so that later verbs belong to that.
    fn ends_search(&self) -> bool {
        let word = self.word;
        let starts_clause = word.is(SUBORDINATOR | RELATIVE_PRONOUN | SUBJECT_PRONOUN)
            || word.is_one_of(&["so", "but", "then", "sure", "as"])
            || (word.gap_before == Gap::OpeningQuote && word.is(AUXILIARY | MODAL));
        let starts_noun_phrase = !self.is_second_word()
            && word.is(DETERMINER)
            && !self.previous.is(PREPOSITION | DETERMINER | CONJUNCTION);
        let starts_infinitive = word.text == "to" && self.next_is(CLEAR_VERB | MOSTLY_VERB);
        // "Tests" is the subject of its own clause in "ensure tests pass".
        let is_object_clause =
            self.first.is(CLAUSE_VERB | DIRECTIVE_VERB) && !self.is_second_word();
        let starts_second_order = self.first.is(CLEAR_VERB | COMMAND_VERB)
            && self.previous.is(CONJUNCTION)
            && word.is(CLEAR_VERB | CLAUSE_VERB);
        starts_clause
            || starts_noun_phrase
            || starts_infinitive
            || is_object_clause
            || starts_second_order
    }

    /// An auxiliary or a modal is always finite. But it belongs to an embedded clause if it comes
    /// late, after both a clear verb and a preposition.
    fn is_auxiliary_of_this_clause(&self) -> bool {
        const MAX_SUBJECT_WORDS: usize = 3;
        let is_late = self.position > MAX_SUBJECT_WORDS;
        let is_embedded = is_late && self.first.is(CLEAR_VERB) && self.after_preposition;
        !is_embedded
    }

    /// Whether a verb can stand here. Directly after "the" or "for", a word is a noun.
    fn can_be_verb(&self) -> bool {
        let is_in_noun_phrase = !self.is_second_word()
            && self
                .previous
                .is(DETERMINER | PREPOSITION | POSSESSIVE | CONJUNCTION);
        !is_in_noun_phrase && !self.is_code_or_name() && self.word.gap_before <= Gap::Aside
    }

    fn is_finite(&self) -> bool {
        if self.first.is(DIRECTIVE_VERB) {
            false
        } else if self.first.is(CLEAR_VERB) {
            self.is_finite_after_clear_verb()
        } else if self.word.is(CLEAR_THIRD_PERSON) {
            let is_object = self.first.is(COMMAND_VERB)
                && (self.after_preposition || self.next_is_one_of(&["with", "using"]));
            (self.next.is_some() && !is_object)
                || self.first_is_likely_noun()
                || self.is_second_word()
        } else if self.word.is(PLURAL) {
            self.is_finite_s_form()
        } else if self.word.is(PAST) {
            self.is_finite_past_form()
        } else {
            self.is_finite_base_form()
        }
    }

    /// The first word is hardly ever a noun, so it takes an unmistakable verb to make it a subject.
    fn is_finite_after_clear_verb(&self) -> bool {
        let agrees_with_plural = self.previous.is(PLURAL)
            && self.word.is(DESCRIPTIVE_VERB)
            && !self.word.is(BASE_VERB | PREPOSITION);
        (self.word.is(CLEAR_THIRD_PERSON) || agrees_with_plural)
            && self.next.is_some()
            && !self.after_preposition
            && !self.is_object_of_linking_verb()
    }

    /// Decides whether a word that ends in -s is a verb or a plural noun.
    fn is_finite_s_form(&self) -> bool {
        let has_code_object = self.next_is(CODE) && self.word.is(THIRD_PERSON);
        if (self.has_object() || has_code_object) && !self.is_object_of_linking_verb() {
            return true;
        }
        // Only a verb has an adverb before it: "copying automatically resamples".
        if self.follows_adverb && self.position > 2 && !self.after_preposition {
            return true;
        }
        // An adjective needs a noun after it: "bundle related changes together".
        let follows_adjective = self.position == 2 && self.previous.is(PAST | ADJECTIVE);
        if !self.word.is(THIRD_PERSON) || self.next.is_none() || follows_adjective {
            return false;
        }
        if self.is_second_word() {
            return self.first_is_likely_noun() && !self.next_is(FUNCTION_WORD);
        }
        let is_followed_like_a_noun = self.next_is(SUBORDINATOR | CONJUNCTION)
            || self.next_is_one_of(&["with", "using", "as", "of"]);
        if self.after_preposition || is_followed_like_a_noun {
            return false;
        }
        self.first_is_likely_noun() || !self.next_is(PREPOSITION | ADVERB)
    }

    /// Decides whether a past form is a verb ("build failed") or an adjective ("use signed tags").
    fn is_finite_past_form(&self) -> bool {
        let precedes_noun = self.next.is_some()
            && !self.next_is(FUNCTION_WORD | NUMBER | PROPER_NOUN | DESCRIPTIVE_VERB);
        let starts_object = self.first.is(BASE_VERB)
            && self.is_second_word()
            && self.next_is(ADJECTIVE | BASE_VERB | DESCRIPTIVE_VERB)
            && !self.next_is(FUNCTION_WORD);
        let is_compound_adjective = self.first.is(COMMAND_VERB) && self.word.text.contains("ly-");
        if starts_object || is_compound_adjective {
            return false;
        }
        if self.first_is_likely_noun() {
            return !(precedes_noun && self.is_second_word());
        }
        // It is a participle in "keep tests isolated" and in "use tags signed by Dana".
        let is_participle = self.first.is(LINKING_VERB) || self.next_is_one_of(&["by"]);
        !precedes_noun && !is_participle
    }

    /// A base form is finite only after a plural subject: "test results go to the wiki".
    fn is_finite_base_form(&self) -> bool {
        let word = self.word;
        if !self.previous.is(PLURAL) || word.is(ADJECTIVE) {
            return false;
        }
        if self.has_object() && !word.is(FUNCTION_WORD | GERUND) {
            return true;
        }
        let is_verb = word.is(CLEAR_VERB | DESCRIPTIVE_VERB)
            || (word.is(BASE_VERB) && self.next.is_some() && !self.after_preposition);
        is_verb && !word.is(PREPOSITION | PARTICLE) && !self.first.is(LINKING_VERB)
    }

    fn is_second_word(&self) -> bool {
        self.position == 1
    }

    fn is_code_or_name(&self) -> bool {
        self.word.is(CODE | PROPER_NOUN)
    }

    /// Whether the word stands where "replies" does in "keep replies short".
    fn is_object_of_linking_verb(&self) -> bool {
        self.is_second_word() && self.first.is(LINKING_VERB)
    }

    fn first_is_likely_noun(&self) -> bool {
        let first = self.first;
        !first.is(BASE_VERB)
            || (first.is(MOSTLY_NOUN | SELDOM_VERB | GIVEN_NAME) && !first.is(CLEAR_VERB))
    }

    fn has_object(&self) -> bool {
        self.next_is_one_of(&["the", "a", "an", "its", "their", "his", "her", "them"])
    }

    fn next_is(&self, classes: WordClass) -> bool {
        self.next.is_some_and(|next| next.is(classes))
    }

    fn next_is_one_of(&self, texts: &[&str]) -> bool {
        self.next.is_some_and(|next| next.is_one_of(texts))
    }
}
