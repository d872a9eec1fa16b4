//! Sets aside the sections that name no schedule, and do not show clearly enough that they are tasks.

use super::doubt::ScheduleSource;
use super::evidence::{self, TaskEvidence};
use super::schedule::Schedule;
use super::sections::PlanSection;
use super::skipped::SkipCause;

pub fn set_aside_unclear(sections: &mut [PlanSection]) {
    let has_tasks = |section: &&PlanSection| section.has_prose() || !section.parts.is_empty();
    let is_alone = sections.iter().filter(has_tasks).count() == 1;
    let marked_count = sections.iter().filter(|section| is_marked(section)).count();
    for section in sections {
        if !section.has_prose() || says_when(section) {
            continue;
        }
        let is_another_marked = marked_count > usize::from(is_marked(section));
        let is_bare_list = section.level <= 1 && section.line == 1 && section.has_list_items();
        let needed = if is_alone || is_bare_list {
            TaskEvidence::Absent
        } else if is_another_marked {
            TaskEvidence::Strong
        } else {
            TaskEvidence::Weak
        };
        // Beside other tasks, the orders under "Output" say how to do those.
        if section.suspicion == Some(SkipCause::Background) && !is_alone {
            section.set_aside(SkipCause::Background);
        } else if evidence::weigh(&section.title, section.is_under_task_title, &section.prose)
            < needed
        {
            section.set_aside(SkipCause::Unclear);
        }
    }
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
