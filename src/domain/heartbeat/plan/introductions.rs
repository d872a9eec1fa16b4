//! Recognises text that presents a file or a list, and asks for no work itself.

use super::line_roles::{clauses, opens_with_verb};
use super::lines::{LineKind, PlanLine};
use super::speech::gives_order;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt":
    FOR_THE_EDITOR = "for the editor",
    FILLING_IN = "filling in",
    FILE_CONTENTS = "file contents",
    PLACES_IN_FILE = "places in the file",
    PERMISSIONS = "permissions",
    ON_DEMAND = "on demand",
    BARE_RUNNING = "bare running",
);

/// Whether the prose tells the file's editor how to fill it in, and asks for nothing else.
pub fn only_addresses_editor(prose: &[PlanLine]) -> bool {
    let content = prose.iter().filter(|line| line.is_content());
    let mut sentences = content.flat_map(|line| {
        line.body()
            .split(". ")
            .flat_map(|part| part.split_inclusive('。'))
    });
    is_only_text(prose)
        && sentences.clone().any(addresses_editor)
        && sentences.all(|sentence| addresses_editor(sentence) || !asks_for_work(sentence))
}

/// Recognises "Put your checks here". "Add items to the shopping list" is work.
fn addresses_editor(sentence: &str) -> bool {
    let words = PlainText::of(sentence);
    let place = FILLING_IN.strip_from(words.as_str()).and_then(|object| {
        let rests = std::iter::successors(FILE_CONTENTS.strip_from(object), |rest| {
            FILE_CONTENTS.strip_from(rest)
        });
        rests.last()
    });
    FOR_THE_EDITOR.starts(&words)
        || place.is_some_and(|place| PLACES_IN_FILE.strip_from(place).is_some())
}

/// Recognises "What you may do on your own".
pub fn grants_permission(words: &str) -> bool {
    PERMISSIONS.occurs_in(PlainText::of(words).as_str())
}

/// Whether the prose is one list, under a line such as "You are allowed to:".
pub fn lists_permissions(prose: &[PlanLine]) -> bool {
    let mut content = prose.iter().filter(|line| line.is_content());
    let Some(lead_in) = content.next() else {
        return false;
    };
    lead_in.kind == LineKind::Text
        && lead_in.body().trim_end_matches('*').ends_with([':', '：'])
        && grants_permission(lead_in.body())
        && content.all(PlanLine::is_list_item)
}

/// Recognises "Repairs (on demand)". In "Water as needed" the words say how much.
pub fn title_says_on_demand(title: &str) -> bool {
    let mut phrases = title
        .split(['(', ')', '（', '）', '[', ']'])
        .flat_map(clauses);
    phrases.any(|phrase| ON_DEMAND.has(PlainText::without_numbering(phrase).as_str()))
}

/// Whether the text above the first step says at most to run, and not what: "Run on each beat".
pub fn names_no_work(prose: &[PlanLine]) -> bool {
    let own_lines = prose.split(PlanLine::is_heading).next().unwrap_or_default();
    let mut parts = own_lines.iter().flat_map(|line| clauses(line.body()));
    is_only_text(own_lines)
        && parts.all(|clause| only_says_to_run(clause) || !asks_for_work(clause))
}

fn only_says_to_run(clause: &str) -> bool {
    let words = PlainText::of(clause);
    let mut rests = std::iter::successors(Some(words.as_str()), |rest| {
        ON_DEMAND
            .strip_from(rest)
            .or_else(|| BARE_RUNNING.strip_from(rest))
    });
    rests.any(str::is_empty)
}

fn asks_for_work(text: &str) -> bool {
    gives_order(text) || clauses(text).any(opens_with_verb)
}

fn is_only_text(prose: &[PlanLine]) -> bool {
    !prose
        .iter()
        .any(|line| line.is_list_item() || line.kind == LineKind::Code)
}
