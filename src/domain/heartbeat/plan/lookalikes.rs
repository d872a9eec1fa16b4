//! Sets aside the sections that have the form of a task, and ask for no work of their own.
//!
//! This runs after subsections have joined their task, so that a task is judged whole.

use super::doubt::ScheduleSource;
use super::sections::PlanSection;
use super::skipped::SkipCause;
use super::{conduct, pointers, settings, triggered};

pub fn mark(sections: &mut [PlanSection]) {
    let has_tasks = |section: &&PlanSection| {
        section.may_be_task() || !section.tool_lines.is_empty() || !section.entries.is_empty()
    };
    let has_several_tasks = sections.iter().filter(has_tasks).count() > 1;
    for index in 0..sections.len() {
        let section = &sections[index];
        // A schedule in its heading is how the owner makes a section run in spite of any doubt.
        let is_meant_to_run =
            section.timing.source == ScheduleSource::OwnHeading || section.purpose.is_some();
        if !section.may_be_task() || is_meant_to_run {
            continue;
        }
        sections[index].skip_reason = if settings::is_only_settings(section) {
            Some(SkipCause::Settings)
        } else if has_several_tasks && pointers::only_points_at_others(&section.prose) {
            Some(SkipCause::Pointer)
        } else if section.has_own_schedule_or_purpose {
            None
        } else if conduct::only_says_how(&section.title, &section.prose) {
            Some(SkipCause::Rules)
        } else if triggered::has_trigger_line(&section.prose) {
            Some(SkipCause::Event)
        } else {
            triggered::is_checklist_of_another(section, sections).then_some(SkipCause::Companion)
        };
    }
}
