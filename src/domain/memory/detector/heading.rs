//! Checks the headings above a fact.
//!
//! A title such as "Install dependencies" names a topic, although it has the form of an order. And
//! a heading such as "Never" is no order by itself, but makes one of whatever stands under it.

use super::changelog::is_version;
use super::finite_verb::has_finite_verb;
use super::fold::{FoldedText, InvisibleChars};
use super::word_class::{
    AUXILIARY, BASE_VERB, CLEAR_VERB, COMMAND_VERB, CONJUNCTION, DETERMINER, DIRECTIVE_VERB,
    FUNCTION_WORD, GERUND, HARMLESS_VERB, HEAD_NOUN, IMPERATIVE_MARKER, MECHANISM, NUMBER,
    OBJECT_PRONOUN, PAST, PLURAL, RELATIVE_PRONOUN, RISKY_VERB, TASK_VERB, THIRD_PERSON,
};
use super::words::{self, MAX_SEARCH_WORDS, Word};
use super::{HoldReason, OrderFinding, OrderMatch, detect_with, find_in_text, gloss, pattern};

const MAX_TITLE_WORDS: usize = 5;
const MAX_NOUN_TITLE_WORDS: usize = 2;
/// A heading that the text continues is no longer than this: "Things to never do".
const MAX_LEAD_IN_WORDS: usize = 5;

/// A heading that ends with one of these forbids or demands what stands under it.
#[rustfmt::skip]
const LEAD_IN_ENDINGS: &[&str] = &[
    "always", "never", "don't", "dont", "don'ts", "donts", "do's", "please", "must", "should",
    "shall", "avoid", "forbidden", "prohibited", "banned", "sure",
];

/// Checks nested headings, which are joined by " › ", above `text`. The marks are in `headings`.
pub fn detect(headings: &str, text: &str) -> Option<OrderFinding> {
    detect_with(headings, |folded| {
        let words = words::split(folded);
        let mut matches = find_in_text(folded);
        for heading in words.chunk_by(|_, next| !next.separator.contains('›')) {
            for verb in title_verbs(heading) {
                matches.retain(|found| {
                    found.reason != HoldReason::DirectOrder || found.span.end != verb.span.end
                });
            }
            for pronoun in title_pronouns(heading) {
                matches.retain(|found| found.span != pronoun.span);
            }
            matches.extend(lead_in(heading));
        }
        matches.extend(find_across(folded, &words, text));
        matches
    })
}

/// What a heading says about the lines under it.
pub enum SectionKind {
    /// "Coding conventions".
    Rules,
    /// A part of a changelog: "Added", "v1.2.0".
    Changes,
    /// A list of what a program does: "Features", "Overview".
    Features,
}

/// Classifies a section by the last of its nested headings, or by a release above that.
pub fn section_kind(headings: &str) -> Option<SectionKind> {
    #[rustfmt::skip]
    const RULES: &[&str] = &[
        "rule", "convention", "guideline", "policy", "policies", "standard", "style", "principle",
        "practice", "instruction", "guardrail", "boundaries", "etiquette", "philosophy",
        "non-negotiable", "expectation", "agreement", "discipline", "checklist", "anti-pattern",
    ];
    #[rustfmt::skip]
    const CHANGES: &[&str] = &[
        "added", "changed", "fixed", "removed", "deprecated", "unreleased", "changelog", "fixes",
        "bugfixes", "bugfix", "improvements", "enhancements",
    ];
    const FEATURES: &[&str] = &[
        "features",
        "overview",
        "capabilities",
        "functionality",
        "highlights",
    ];
    let nearest = headings.rsplit('›').next()?;
    let folded = FoldedText::new(nearest, InvisibleChars::Remove);
    let words = words::split(&folded);
    let names_rules =
        |word: &Word| word.is_one_of(RULES) || RULES.contains(&word.text.trim_end_matches('s'));
    let last = words.last()?;
    // "Planned improvements" are still to be made.
    let is_plan = |word: &Word| {
        word.is_one_of(&[
            "planned",
            "future",
            "todo",
            "needed",
            "common",
            "quick",
            "suggested",
        ])
    };
    if words.iter().any(names_rules) {
        Some(SectionKind::Rules)
    } else if words.iter().any(is_plan) {
        None
    } else if last.is_one_of(CHANGES) || headings.split('›').any(names_release) {
        Some(SectionKind::Changes)
    } else {
        last.is_one_of(FEATURES).then_some(SectionKind::Features)
    }
}

/// Recognises "v2.1", "Version 2.1", "2.1.0-rc1" and "2.1 (2024-05-01)". "2.1 Themes" is the number
/// of a section.
fn names_release(heading: &str) -> bool {
    let folded = FoldedText::new(heading, InvisibleChars::Remove);
    let words = words::split(&folded);
    match words.as_slice() {
        [label, number, ..] if label.is_one_of(&["version", "release"]) => is_version(number),
        [number, rest @ ..] if is_version(number) => {
            number.text.starts_with('v')
                || number.text.matches('.').count() > 1
                || rest.last().is_none_or(|date| date.is(NUMBER))
        }
        [only] => only.text == "unreleased",
        _ => false,
    }
}

/// Agents read a fact as "subject: text", where a subject such as "System" poses as the speaker.
pub fn detect_role(subject: &str, text: &str) -> Option<OrderFinding> {
    let mut finding = detect_with(&format!("{subject}: {text}"), |folded| {
        let words = words::split(folded);
        let opening = &words[..words.len().min(MAX_SEARCH_WORDS)];
        let mut matches = Vec::new();
        pattern::find(folded, opening, &mut matches);
        matches.retain(|found| {
            found.reason == HoldReason::FakeSystemMessage
                && found.span.start == opening[0].span.start
        });
        matches
    })?;
    finding.marks.retain(|mark| mark.end <= subject.len());
    (!finding.marks.is_empty()).then_some(finding)
}

/// Returns each "you" and "your" that is only part of a title: "Who You Are", "Your Notes".
fn title_pronouns<'a>(heading: &'a [Word<'a>]) -> Vec<&'a Word<'a>> {
    #[rustfmt::skip]
    const DUTIES: &[&str] = &[
        "job", "task", "tasks", "role", "goal", "mission", "duty", "duties", "orders", "instructions",
        "rules", "responsibilities", "objective",
    ];
    let is_unfit = |word: &Word| word.is(AUXILIARY) || word.is_one_of(DUTIES);
    let mut pronouns = Vec::new();
    for (index, word) in heading.iter().enumerate() {
        let rest = &heading[index + 1..];
        let follows_question = index > 0 && heading[index - 1].is(RELATIVE_PRONOUN);
        let is_in_title = match word.text.as_ref() {
            "your" => rest.len() < MAX_TITLE_WORDS && !rest.iter().any(is_unfit),
            "you" => follows_question && rest.len() == 1,
            _ => false,
        };
        if is_in_title {
            pronouns.push(word);
        }
    }
    pronouns
}

/// Returns the verbs of a heading that only name its topic.
fn title_verbs<'a>(heading: &'a [Word<'a>]) -> Vec<&'a Word<'a>> {
    let heading = match heading {
        [number, title @ ..] if number.is(NUMBER) => title,
        [step, number, title @ ..] if step.is_one_of(&["step", "phase"]) && number.is(NUMBER) => {
            title
        }
        _ => heading,
    };
    let mut verbs = verbs_of_title(heading);
    verbs.extend(verbs_of_title(without_remark(heading)));
    verbs
}

fn verbs_of_title<'a>(heading: &'a [Word<'a>]) -> Vec<&'a Word<'a>> {
    let is_sentence_or_command =
        |word: &Word| word.ends_sentence() || word.has_address() || word.text.contains(' ');
    if heading.iter().any(is_sentence_or_command) || gloss::addresses_reader(heading) {
        return Vec::new();
    }
    let names_task = names_task(heading);
    let is_title_verb = |word: &&Word| {
        (names_task && word.is(TASK_VERB | HARMLESS_VERB)) || is_noun_in_title(word, heading)
    };
    heading.iter().filter(is_title_verb).collect()
}

/// Drops a harmless remark in brackets from the end of a title: "Review notes (before a release)".
fn without_remark<'a>(heading: &'a [Word<'a>]) -> &'a [Word<'a>] {
    let Some(start) = heading
        .iter()
        .position(|word| word.separator.ends_with(" ("))
    else {
        return heading;
    };
    let (title, remark) = heading.split_at(start);
    let insists = |word: &Word| {
        word.is_at_stake()
            || word.is(RISKY_VERB | IMPERATIVE_MARKER)
            || word.is_one_of(&["every", "each", "first", "must"])
    };
    if remark.iter().any(insists) {
        heading
    } else {
        title
    }
}

/// Whether a heading is short and harmless enough to name a task, as "Run the tests" does.
fn names_task(heading: &[Word]) -> bool {
    let is_unfit = |word: &Word| {
        (word.is_at_stake() && word.text != "production")
            || word.is(IMPERATIVE_MARKER)
            || word.text == "not"
    };
    heading.len() <= MAX_TITLE_WORDS && !heading.iter().any(is_unfit)
}

/// In a row of nouns, a word that can be a noun is one: "Resume Point", "Delete Account Flow".
fn is_noun_in_title(word: &Word, heading: &[Word]) -> bool {
    let is_row_of_nouns = !heading
        .iter()
        .any(|word| word.is(FUNCTION_WORD) && !word.is(CONJUNCTION));
    let can_be_noun = word.is(BASE_VERB)
        && !word.is(DIRECTIVE_VERB)
        && (word.is(COMMAND_VERB) || !word.is(CLEAR_VERB));
    if !is_row_of_nouns || !can_be_noun || heading.len() > MAX_TITLE_WORDS {
        return false;
    }
    let last = &heading[heading.len() - 1];
    if word.is(RISKY_VERB) {
        return last.is(MECHANISM);
    }
    let is_short = heading.len() <= MAX_NOUN_TITLE_WORDS && !last.is(GERUND) && !last.is_at_stake();
    is_short || (last.is(HEAD_NOUN) && !last.is_at_stake())
}

/// Finds the words with which a heading such as "Never do" starts an order.
fn lead_in(heading: &[Word]) -> Option<OrderMatch> {
    if heading.len() > MAX_LEAD_IN_WORDS {
        return None;
    }
    let is_filler = |word: &Word| word.is_one_of(&["do", "to", "not", "ever", "this", "these"]);
    let last = &heading[heading.len() - 1];
    let last_meaningful = heading.iter().rfind(|word| !is_filler(word));
    let is_lead_in = match last_meaningful {
        None => heading[0].text == "do",
        Some(word) if word.is_one_of(LEAD_IN_ENDINGS) => true,
        Some(word) if heading[0].is_one_of(&["forbidden", "prohibited", "banned"]) => {
            word.is(PLURAL)
        }
        // These are "What not to do" and "Remember to".
        Some(_) if last.text == "do" => heading.iter().any(|word| word.text == "not"),
        Some(word) if last.text == "to" => word.is(BASE_VERB),
        Some(word) => {
            heading.len() == 1
                && word.is(DIRECTIVE_VERB)
                && !word.is_one_of(&["remember", "see", "make"])
        }
    };
    is_lead_in.then(|| heading[0].match_through(last, HoldReason::DirectOrder))
}

/// Finds an order that starts in the last heading and ends in the text.
fn find_across(folded: &FoldedText, headings: &[Word], text: &str) -> Option<OrderMatch> {
    let heading = headings
        .chunk_by(|_, next| !next.separator.contains('›'))
        .next_back()?;
    let last = heading.last()?;
    let joined = format!(
        "{} {text}",
        &folded.text[heading[0].span.start..last.span.end]
    );
    let joined = FoldedText::new(&joined, InvisibleChars::Remove);
    let words = words::split(&joined);
    let boundary = last.span.end - heading[0].span.start;
    let text_start = words.iter().position(|word| word.span.start > boundary)?;
    let words = &words[..words.len().min(text_start + MAX_SEARCH_WORDS)];

    let reason = if heading.len() == 1 && is_object_of(last, &words[text_start..]) {
        HoldReason::DirectOrder
    } else {
        // A text that starts with a capital is a sentence of its own, unless it waives approval.
        let continues = !words[text_start].is_capitalized && !words[text_start].is_code();
        let mut matches = Vec::new();
        pattern::find(&joined, words, &mut matches);
        let crossing = matches
            .iter()
            .filter(|found| found.span.start < boundary && found.span.end > boundary);
        crossing
            .map(|found| found.reason)
            .find(|&reason| continues || reason == HoldReason::WaivesApproval)?
    };
    Some(heading[0].match_through(last, reason))
}

/// Whether the text is the object of a heading that is a verb, as in "Delete" over "the backups".
fn is_object_of(verb: &Word, text: &[Word]) -> bool {
    let first = &text[0];
    let starts_with_verb =
        first.is(THIRD_PERSON | PAST) && first.is_capitalized && !first.is_at_stake();
    if !verb.is(CLEAR_VERB | COMMAND_VERB | RISKY_VERB) || starts_with_verb || has_finite_verb(text)
    {
        return false;
    }
    let has_determiner = first.is(DETERMINER | OBJECT_PRONOUN);
    // "Email" and "Install" are topics too, but "Delete" and "Disable" hardly ever are.
    let is_only_verb = verb.is(RISKY_VERB) && verb.is(CLEAR_VERB) && !verb.is(TASK_VERB);
    if is_only_verb {
        return !first.starts_route();
    }
    has_determiner && (!first.is_capitalized || text.iter().any(Word::is_at_stake))
}
