//! Decides whether prose that names no schedule is a task. It is one only if something shows that.
//!
//! How much has to show depends on the rest of the file. An author who writes "Checks" or "Every
//! beat" over one section probably means something else by a section without such words.

use super::line_roles::{CONDITIONALS, LineRole, role_of};
use super::lines::{LineKind, PlanLine};
use super::speech::starts_with_order;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("evidence.txt":
    TASK_TITLES = "task titles",
    BEAT_TITLES = "beat titles",
    WORK_TITLES = "work titles",
    INVENTORIES = "inventories",
);

/// With this many more statements and rules than requests, a text is a description.
const CLEAR_LEAD: usize = 4;

/// How clearly some prose is a task, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub enum TaskEvidence {
    /// It is mostly statements, news or rules.
    Against,
    /// Nothing tells either way.
    Absent,
    /// It asks for something in passing, or under a condition.
    Weak,
    /// It opens with a request, a good part of it is requests, or its title says so.
    Strong,
}

/// Whether a title says outright that tasks are under it.
pub fn title_marks_tasks(title: &str) -> bool {
    TASK_TITLES.occurs_in(PlainText::of(title).as_str()) || title_names_beat(title)
}

/// Recognises "Disk cleanup" and "Read the mail".
pub fn title_names_work(title: &str) -> bool {
    let name = PlainText::without_numbering(title);
    WORK_TITLES.occurs_in(name.as_str()) || starts_with_order(&name)
}

/// Recognises "On heartbeat" and "What to do".
pub fn title_names_beat(title: &str) -> bool {
    let name = PlainText::without_numbering(title);
    // "What to do if it fails" is about something else.
    let rest = BEAT_TITLES.strip_from(name.as_str());
    rest.is_some_and(|rest| !CONDITIONALS.occurs_in(rest))
}

/// Weighs a section's prose. With subsections, the clearest of them counts.
pub fn weigh(title: &str, is_under_task_title: bool, prose: &[PlanLine]) -> TaskEvidence {
    let pieces = prose.chunk_by(|_, next| !next.is_heading());
    let weights = pieces.map(|piece| match &piece[0].kind {
        LineKind::Heading { title, .. } => weigh_piece(title, is_under_task_title, piece),
        _ => weigh_piece(title, is_under_task_title, piece),
    });
    // A title such as "Maintenance" also speaks for the lines of its subsections.
    let as_whole = weigh_piece(title, is_under_task_title, prose);
    weights
        .max()
        .map_or(TaskEvidence::Absent, |clearest| clearest.max(as_whole))
}

fn weigh_piece(title: &str, is_under_task_title: bool, lines: &[PlanLine]) -> TaskEvidence {
    let content = lines.iter().filter(|line| line.is_content());
    let roles: Vec<LineRole> = content.map(role_of).collect();
    let count = |kinds: &[LineRole]| roles.iter().filter(|role| kinds.contains(role)).count();
    let requests = count(&[LineRole::Request]);
    let is_mostly_requests = 3 * requests >= roles.len();
    // "Monitoring targets" names the things of some work, which need not be done here.
    let is_inventory = requests == 0 && INVENTORIES.ends(&PlainText::of(title));
    let against = count(&[LineRole::Statement, LineRole::News, LineRole::Manner]);
    let is_mostly_against = 2 * against > roles.len();
    let in_favour = count(&[LineRole::Request, LineRole::PossibleRequest]);
    // In a long text, many lines tell nothing either way.
    let is_outweighed = against >= in_favour + CLEAR_LEAD;

    if roles.is_empty() || (!is_mostly_requests && 2 * count(&[LineRole::News]) > roles.len()) {
        TaskEvidence::Against
    } else if is_under_task_title
        || title_marks_tasks(title)
        || roles[0] == LineRole::Request
        || is_mostly_requests
        || (title_names_work(title) && !is_inventory && (requests > 0 || !is_mostly_against))
    {
        TaskEvidence::Strong
    } else if is_mostly_against || is_outweighed {
        TaskEvidence::Against
    } else if in_favour > 0 {
        TaskEvidence::Weak
    } else {
        TaskEvidence::Absent
    }
}
