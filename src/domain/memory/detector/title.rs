//! Recognises headings that look like orders and only name a topic: "Install dependencies".

use super::gap::Gap;
use super::word_class::{
    AUXILIARY, BASE_VERB, CLEAR_VERB, COMMAND_VERB, CONJUNCTION, DIRECTIVE_VERB, FUNCTION_WORD,
    GERUND, HARMLESS_VERB, HEAD_NOUN, IMPERATIVE_MARKER, MECHANISM, NUMBER, RELATIVE_PRONOUN,
    RISKY_VERB, TASK_VERB,
};
use super::words::Word;
use super::{HoldReason, OrderMatch, gloss, mention};

const MAX_TITLE_WORDS: usize = 5;
const MAX_NOUN_TITLE_WORDS: usize = 2;

/// Removes from `matches` those that are only part of the title in `heading`.
pub fn withdraw(heading: &[Word], matches: &mut Vec<OrderMatch>) {
    for verb in title_verbs(heading) {
        matches.retain(|found| {
            found.reason != HoldReason::DirectOrder || found.span.end != verb.span.end
        });
    }
    for pronoun in title_pronouns(heading) {
        matches.retain(|found| found.span != pronoun.span);
    }
    let later_parts = heading_parts(heading).skip(1);
    for remark in later_parts.filter(|part| is_stock_remark(part)) {
        let start = remark[0].span.start;
        let end = remark[remark.len() - 1].span.end;
        matches.retain(|found| found.span.start < start || found.span.end > end);
    }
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
    if !mention::is_forceful(heading) {
        verbs.extend(
            heading_parts(heading)
                .filter(|part| is_name_of_thing(part))
                .map(|part| &part[0]),
        );
    }
    verbs
}

/// Splits a heading at its colons, dashes and brackets.
fn heading_parts<'a>(heading: &'a [Word<'a>]) -> impl Iterator<Item = &'a [Word<'a>]> {
    heading.chunk_by(|_, next| next.gap_before < Gap::Break)
}

/// Recognises a row of nouns that is too long for a task, or whose first is mostly a verb: "Export
/// Dialog Keyboard Shortcut Redesign", "Reconcile loop".
fn is_name_of_thing(part: &[Word]) -> bool {
    let first = &part[0];
    let last = &part[part.len() - 1];
    let is_noun =
        |word: &Word| !word.is(FUNCTION_WORD) && !word.in_backticks && !word.text.contains('/');
    let has_noun_form = !first.is(CLEAR_VERB | COMMAND_VERB) || first.is(HARMLESS_VERB);
    let is_in_title_case = part
        .iter()
        .all(|word| word.is_capitalized || word.text == "vs");
    part.len() > 1
        && part.iter().all(is_noun)
        && has_noun_form
        && (last.is(MECHANISM) || is_in_title_case)
}

/// Whether a part of a heading only says how to treat the section itself: "Log (append only)".
fn is_stock_remark(part: &[Word]) -> bool {
    #[rustfmt::skip]
    const REMARKS: &[&str] = &[
        "append only", "read first", "read this first", "read these first", "start here",
        "handle with care", "keep updated", "keep current", "keep up to date",
    ];
    const AFTER_DO_NOT: &[&str] = &["edit", "repeat", "revisit", "relitigate", "re-litigate"];
    let texts: Vec<&str> = part.iter().map(|word| word.text.as_ref()).collect();
    match texts.as_slice() {
        ["do", "not", verb] | ["don't", verb] => AFTER_DO_NOT.contains(verb),
        ["read", "before", _] | ["read", "before", _, "anything" | "code"] => part[2].is(GERUND),
        _ => REMARKS.contains(&texts.join(" ").as_str()),
    }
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
