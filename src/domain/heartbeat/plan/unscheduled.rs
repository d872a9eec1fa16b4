//! Sets aside the sections that name no schedule, and do not show clearly enough that they are tasks.

use std::collections::HashSet;

use super::doubt::ScheduleSource;
use super::evidence::{self, TaskEvidence};
use super::line_roles::{LineRole, role_of};
use super::lines::LineKind;
use super::schedule::Schedule;
use super::sections::PlanSection;
use super::skipped::SkipCause;
use crate::domain::heartbeat::words::PlainText;

pub fn set_aside_unclear(sections: &mut [PlanSection]) {
    let has_tasks = |section: &&PlanSection| section.has_prose() || !section.parts.is_empty();
    let is_alone = sections.iter().filter(has_tasks).count() == 1;
    let marked_count = sections.iter().filter(|section| is_marked(section)).count();
    let numbered_task_levels: HashSet<usize> = sections
        .iter()
        .filter(|section| is_numbered(section) && weigh(section) == TaskEvidence::Strong)
        .map(|section| section.level)
        .collect();
    for section in sections {
        if !section.has_prose() || says_when(section) {
            continue;
        }
        let is_another_marked = marked_count > usize::from(is_marked(section));
        let is_bare_list = section.level <= 1 && section.line == 1 && section.has_list_items();
        let is_in_series = is_numbered(section) && numbered_task_levels.contains(&section.level);
        let needed = if is_in_series && has_shell_block(section) {
            TaskEvidence::Against
        } else if is_in_series {
            TaskEvidence::Weak
        } else if (is_alone && !is_loose_text(section)) || is_bare_list {
            TaskEvidence::Absent
        } else if is_another_marked {
            TaskEvidence::Strong
        } else {
            TaskEvidence::Weak
        };
        // Beside other tasks, the orders under "Output" say how to do those.
        if section.suspicion == Some(SkipCause::Background) && !is_alone {
            section.set_aside(SkipCause::Background);
        } else if weigh(section) < needed {
            section.set_aside(SkipCause::Unclear);
        }
    }
}

fn weigh(section: &PlanSection) -> TaskEvidence {
    evidence::weigh(&section.title, section.is_under_task_title, &section.prose)
}

/// Whether the section has no title of its own, no list, and no line such as "If it is low, tell me".
fn is_loose_text(section: &PlanSection) -> bool {
    let mut content = section.prose.iter().filter(|line| line.is_content());
    section.level <= 1
        && !section.has_list_items()
        && !content.any(|line| role_of(line) == LineRole::Reaction)
}

/// Recognises "2. Disk" and "Step 2: Disk".
fn is_numbered(section: &PlanSection) -> bool {
    let title = PlainText::of(&section.title);
    let name = title.as_str().trim_start_matches("step ");
    name.split(' ')
        .next()
        .is_some_and(|word| word.parse::<u8>().is_ok())
}

fn has_shell_block(section: &PlanSection) -> bool {
    let mut code = section
        .prose
        .iter()
        .filter(|line| line.kind == LineKind::Code);
    code.any(|line| {
        let language = line.text.trim().strip_prefix("```");
        matches!(
            language,
            Some("bash" | "sh" | "shell" | "zsh" | "powershell")
        )
    })
}

/// A schedule that was not understood counts too, so that it is reported as a problem.
fn says_when(section: &PlanSection) -> bool {
    let timing = &section.timing;
    section.has_own_schedule_or_purpose
        || section.purpose.is_some()
        || timing.source != ScheduleSource::Nothing
        || timing.schedule.as_ref().is_ok_and(Schedule::is_date)
        || timing.schedule.is_err()
}

/// Whether the section is said outright to hold tasks, or to run at every beat.
fn is_marked(section: &PlanSection) -> bool {
    let is_every_beat = says_when(section) && section.timing.schedule == Ok(Schedule::EveryBeat);
    let has_task_title = section.is_under_task_title || evidence::title_marks_tasks(&section.title);
    section.has_prose() && (is_every_beat || has_task_title)
}
