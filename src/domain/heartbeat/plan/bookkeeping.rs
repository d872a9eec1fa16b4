//! Recognises a section that only says where the heartbeat keeps its own state.

use super::line_roles::{LineRole, clauses, opens_with_verb, role_of};
use super::lines::PlanLine;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt": OWN_STATE = "own state", KEEPING = "keeping", STATE_TITLES = "state titles");

/// Whether the prose opens with words such as "Track the last runs in state.json", and asks
/// for nothing else.
pub fn only_keeps_state(title: &str, prose: &[PlanLine]) -> bool {
    let lines: Vec<&PlanLine> = prose.iter().filter(|line| line.is_content()).collect();
    let asks_for_other_work = |line: &&PlanLine| {
        let is_request = matches!(role_of(line), LineRole::Request | LineRole::PossibleRequest);
        is_request && !keeps_state(line)
    };
    let has_state_title = STATE_TITLES.occurs_in(PlainText::of(title).as_str());
    let opens_with_state = lines.first().is_some_and(|first| {
        let names_state = OWN_STATE.occurs_in(PlainText::of(first.body()).as_str());
        keeps_state(first) || (has_state_title && names_state)
    });
    opens_with_state && !lines.iter().any(asks_for_other_work)
}

pub fn keeps_state(line: &PlanLine) -> bool {
    let words = PlainText::of(line.body());
    let has_verb = KEEPING.starts(&words) || KEEPING.occurs_unspaced_in(words.as_str());
    // "Update the heartbeat state, then read the mail" asks for more.
    let mut later_clauses = clauses(line.body()).skip(1);
    has_verb && OWN_STATE.occurs_in(words.as_str()) && !later_clauses.any(opens_with_verb)
}
