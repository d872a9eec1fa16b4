//! Recognises a section that only says to do the others, as "Run these checks silently" does.

use super::line_roles::{LineRole, clauses, is_work_request, role_of};
use super::lines::{LineKind, PlanLine};
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt": POINTERS = "pointers", POINTED_AT = "pointed at");

/// "Do the following" names no work. A longer clause, such as "Read the mail as below", does.
const MAX_BARE_POINTER_WORDS: usize = 3;

/// Whether the prose is sentences of which one points at other tasks, and none names work itself.
pub fn only_points_at_others(prose: &[PlanLine]) -> bool {
    let mut written = prose
        .iter()
        .filter(|line| !matches!(line.kind, LineKind::Blank | LineKind::HorizontalRule));
    written.clone().any(is_pointer)
        && written.all(|line| line.kind == LineKind::Text && (is_pointer(line) || is_remark(line)))
}

fn is_pointer(line: &PlanLine) -> bool {
    let text = line.body();
    // "Check these items: disk, mail" has its own list.
    let has_own_list = text
        .split_once([':', '：'])
        .is_some_and(|(before, after)| points(before) && after.contains(char::is_alphanumeric));
    let mut parts = clauses(text).flat_map(|clause| clause.split(" and "));
    clauses(text).any(points)
        && !has_own_list
        && parts.all(|part| points(part) || !is_work_request(part))
}

fn points(clause: &str) -> bool {
    let words = PlainText::of(clause);
    let is_short = words.as_str().split(' ').count() <= MAX_BARE_POINTER_WORDS;
    (is_short && POINTERS.ends(&words))
        || (POINTERS.occurs_in(words.as_str()) && POINTED_AT.occurs_in(words.as_str()))
}

fn is_remark(line: &PlanLine) -> bool {
    matches!(
        role_of(line),
        LineRole::Manner | LineRole::Reaction | LineRole::Statement
    )
}
