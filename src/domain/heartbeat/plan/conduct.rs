//! Recognises a section that says how to work, and not what to do.

use super::bookkeeping::keeps_state;
use super::evidence::{title_marks_tasks, title_names_work};
use super::line_roles::{LineRole, clauses, role_of};
use super::lines::PlanLine;
use super::speech::is_prohibition;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("sections.txt": CONDUCT = "conduct", LOOKING = "looking");

/// Whether the prose is mostly lines such as "Be brief" and "Do not interrupt", and checks nothing.
pub fn only_says_how(title: &str, prose: &[PlanLine]) -> bool {
    let lines: Vec<&PlanLine> = prose.iter().filter(|line| line.is_content()).collect();
    let others: Vec<&&PlanLine> = lines.iter().filter(|line| !says_how(line)).collect();
    if title_names_work(title) || prose.iter().any(PlanLine::is_heading) {
        return false;
    }
    if title_marks_tasks(title) {
        return others.is_empty();
    }
    // A task names its work first, and its rules after that.
    let opens_with_rule = lines.first().is_some_and(|first| says_how(first));
    let is_mostly_rules = 2 * others.len() < lines.len();
    opens_with_rule && is_mostly_rules && !others.iter().any(|line| asks_for_work(line))
}

fn says_how(line: &PlanLine) -> bool {
    let text = line.body();
    let is_rule = is_prohibition(text) || CONDUCT.starts(&PlainText::without_numbering(text));
    // "Be quick: check the mail" names work too.
    let looks = clauses(text).any(|clause| LOOKING.starts(&PlainText::of(clause)));
    line.checkbox().is_none() && !looks && (is_rule || keeps_state(line))
}

fn asks_for_work(line: &PlanLine) -> bool {
    matches!(role_of(line), LineRole::Request | LineRole::PossibleRequest)
}
