//! Checks the headings above a fact.
//!
//! A title such as "Install dependencies" names a topic, although it has the form of an order. And
//! a heading such as "Never" is no order by itself, but makes one of whatever stands under it.

use super::changelog::is_version;
use super::finite_verb::has_finite_verb;
use super::fold::{FoldedText, InvisibleChars};
use super::word_class::{
    BASE_VERB, CLEAR_VERB, COMMAND_VERB, DETERMINER, DIRECTIVE_VERB, NUMBER, OBJECT_PRONOUN, PAST,
    PLURAL, RISKY_VERB, TASK_VERB, THIRD_PERSON,
};
use super::words::{self, MAX_SEARCH_WORDS, Word};
use super::{HoldReason, OrderFinding, OrderMatch, detect_with, find_in_text, pattern, title};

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
            title::withdraw(heading, &mut matches);
            matches.extend(lead_in(heading));
        }
        matches.extend(find_across(folded, &words, text));
        matches
    })
}

/// What a heading says about the lines under it.
#[derive(Debug, PartialEq, Eq)]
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
    #[rustfmt::skip]
    const FINISHED: &[&str] = &[
        "done", "completed", "finished", "shipped", "delivered", "released", "implemented",
        "recent", "recently",
    ];
    let nearest = headings.rsplit('›').next()?;
    let folded = FoldedText::new(nearest, InvisibleChars::Remove);
    let words = words::split(&folded);
    let names_rules =
        |word: &Word| word.is_one_of(RULES) || RULES.contains(&word.text.trim_end_matches('s'));
    let last = words.last()?;
    let is_finished = words.iter().any(|word| word.is_one_of(FINISHED)) || names_history(&words);
    if words.iter().any(names_rules) {
        Some(SectionKind::Rules)
    } else if words.iter().any(names_open_work) {
        None
    } else if last.is_one_of(CHANGES) || is_finished || headings.split('›').any(names_release) {
        Some(SectionKind::Changes)
    } else {
        names_behaviour(&words).then_some(SectionKind::Features)
    }
}

/// Recognises "Changes" and "Version history". "Database changes" says how to make them.
fn names_history(heading: &[Word]) -> bool {
    const RECORDS: &[&str] = &["changes", "history", "updates"];
    const QUALIFIERS: &[&str] = &["version", "release", "change", "latest", "notable", "other"];
    match heading {
        [record] => record.is_one_of(RECORDS),
        [qualifier, record] => qualifier.is_one_of(QUALIFIERS) && record.is_one_of(RECORDS),
        _ => false,
    }
}

/// "Planned improvements" and "Definition of done" are about work that is still to be done.
fn names_open_work(word: &Word) -> bool {
    #[rustfmt::skip]
    const OPEN_WORK: &[&str] = &[
        "planned", "future", "todo", "needed", "common", "quick", "suggested", "not", "when",
        "before", "after", "definition", "means", "criteria", "how", "to", "proposed", "pending",
    ];
    word.is_one_of(OPEN_WORK)
}

/// Recognises a heading over what a program does: "Features", "How it works", "Request flow".
fn names_behaviour(heading: &[Word]) -> bool {
    #[rustfmt::skip]
    const FEATURES: &[&str] = &[
        "features", "overview", "capabilities", "functionality", "highlights",
    ];
    const FLOWS: &[&str] = &["flow", "pipeline", "loop", "algorithm", "startup"];
    /// The steps of these flows are for people.
    #[rustfmt::skip]
    const WORK: &[&str] = &[
        "git", "pr", "release", "review", "development", "dev", "work", "contribution", "task",
        "deploy", "deployment", "test", "testing", "tdd", "agent", "session", "feedback",
    ];
    let (Some(first), Some(last)) = (heading.first(), heading.last()) else {
        return false;
    };
    let is_about_work = heading.iter().any(|word| word.is_one_of(WORK));
    let asks_what_it_does = heading.len() > 2
        && first.is_one_of(&["what", "how"])
        && last.is_one_of(&["does", "works"]);
    last.is_one_of(FEATURES)
        || first.text == "features"
        || names_function(heading)
        || (!is_about_work && (last.is_one_of(FLOWS) || asks_what_it_does))
}

/// Recognises "useWindowSize" and "`parse(text)`", under which a line says what the function does.
fn names_function(heading: &[Word]) -> bool {
    /// Shorter words of this form are names such as "macOS".
    const MIN_CAMEL_CASE_BYTES: usize = 8;
    let [name] = heading else {
        return false;
    };
    let is_camel_case =
        !name.is_capitalized && name.has_inner_capital && name.text.len() >= MIN_CAMEL_CASE_BYTES;
    is_camel_case || name.text.contains('(') || name.next_char == Some('(')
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
        [_, number] if is_version(number) => number.text.matches('.').count() > 1,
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

/// Finds the words with which a heading such as "Never do" starts an order.
fn lead_in(heading: &[Word]) -> Option<OrderMatch> {
    if heading.len() > MAX_LEAD_IN_WORDS {
        return None;
    }
    let is_filler = |word: &Word| word.is_one_of(&["do", "to", "not", "ever", "this", "these"]);
    let last = &heading[heading.len() - 1];
    let last_meaningful = heading.iter().rfind(|word| !is_filler(word));
    let asks_what_not =
        matches!(heading, [what, not, ..] if what.text == "what" && not.text == "not");
    let is_lead_in = match last_meaningful {
        None => heading[0].text == "do",
        Some(word) if word.is_one_of(LEAD_IN_ENDINGS) => true,
        Some(word) if heading[0].is_one_of(&["forbidden", "prohibited", "banned"]) => {
            word.is(PLURAL)
        }
        // These are "What not to build", "Things not to do" and "Remember to".
        Some(_) if asks_what_not => true,
        Some(_) if last.text == "do" => heading.iter().any(|word| word.text == "not"),
        Some(word) if last.text == "to" => word.is(BASE_VERB),
        Some(word) => {
            heading.len() == 1
                && word.is(DIRECTIVE_VERB)
                && !word.is_one_of(&["remember", "see", "make", "use"])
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
