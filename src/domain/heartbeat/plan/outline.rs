//! Groups the lines of `HEARTBEAT.md` by heading, and joins subsections to the task above them.

use super::lines::{LineKind, PlanLine};
use super::section_reader::SectionReader;
use super::sections::PlanSection;
use super::skipped::SkipCause;
use super::tables::RowNames;
use super::{introductions, lookalikes, procedures, retired, unfollowed, unscheduled};
use crate::base::config::ActiveHours;
use crate::domain::context::ToolRunner;

/// Returns the sections of the file in order.
pub fn parse(lines: &[PlanLine], hours: &ActiveHours, tools: &dyn ToolRunner) -> Vec<PlanSection> {
    let mut sections = split_at_headings(lines, hours, tools);
    // In a file that is only paragraphs, the first of them are the task and not an introduction.
    let has_introduction = sections
        .iter()
        .any(|section| section.level >= 2 || section.has_listed_tasks());
    let row_names = RowNames::find(lines);
    let is_retired = retired::has_notice(&sections);
    for section in &mut sections {
        section.drop_if_turned_off();
        if is_retired && section.has_prose() {
            section.skip_reason = Some(SkipCause::Retired);
            section.prose.clear();
        }
        if unfollowed::only_states_schedule(section) {
            section.set_aside(SkipCause::Timing);
        }
        if !section.has_own_schedule_or_purpose
            && section.has_prose()
            && row_names.are_explained_by(&section.title, &section.prose)
        {
            section.set_aside(SkipCause::Explanation);
        }
    }
    let mut sections = merge_steps(sections);
    procedures::join(&mut sections);
    lookalikes::mark(&mut sections);

    let first_heading_line = lines
        .iter()
        .find(|line| line.is_heading())
        .map_or(1, |line| line.number);
    let last_subtask_line = sections
        .iter()
        .rfind(|section| section.level >= 2 && section.may_be_task())
        .map_or(0, |section| section.line);
    for section in &mut sections {
        // The text under "# Heartbeat (hourly)" leads up to the tasks below it.
        let leads_up_to_tasks = section.is_about_whole_file()
            && section.has_own_schedule_or_purpose
            && section.line < last_subtask_line;
        let is_top_of_file = section.level <= 1 && section.line <= first_heading_line;
        let is_plain_top =
            has_introduction && is_top_of_file && !section.has_own_schedule_or_purpose;
        let is_introduction = (is_plain_top || leads_up_to_tasks) && !section.has_list_items();
        section.settle(is_introduction);
    }
    unscheduled::set_aside_unclear(&mut sections);
    sections
}

fn split_at_headings(
    lines: &[PlanLine],
    hours: &ActiveHours,
    tools: &dyn ToolRunner,
) -> Vec<PlanSection> {
    let mut preamble = PlanSection::new(None, 0, 1, "", hours);
    let mut rest = SectionReader::read(&mut preamble, lines, tools);
    preamble.read_own_schedule();
    let mut sections = vec![preamble];
    // These are the indices of the sections that a heading can be nested in, the outermost first.
    let mut ancestors: Vec<usize> = Vec::new();
    let mut comment_line = None;
    while let Some((heading, below)) = rest.split_first()
        && let LineKind::Heading { level, title } = &heading.kind
    {
        // A `# …` line right below the name of the file is a comment, and does not end its section.
        let is_comment = *level == 1 && comment_line == Some(heading.number);
        if is_comment {
            ancestors.truncate(1);
        } else {
            ancestors.retain(|&index| sections[index].level < *level);
        }
        let parent = ancestors.last().map(|&index| &sections[index]);
        let mut section = PlanSection::new(parent, *level, heading.number, title, hours);
        rest = SectionReader::read(&mut section, below, tools);
        section.read_own_schedule();
        if let Some(above) = sections.last_mut()
            && above.level < section.level
            && matches!(
                above.skip_reason,
                Some(SkipCause::Empty | SkipCause::NothingToRun)
            )
        {
            // A heading that only groups others is accounted for by them.
            above.skip_reason = None;
        }
        let is_name_of_file = sections.len() == 1 && section.is_about_whole_file();
        comment_line = (is_name_of_file || is_comment).then_some(heading.number + 1);
        ancestors.push(sections.len());
        sections.push(section);
    }
    sections
}

/// Moves the prose of subsections into the task that began above them, as its steps. A subsection
/// that names a schedule or a purpose stays a task of its own.
fn merge_steps(sections: Vec<PlanSection>) -> Vec<PlanSection> {
    let mut merged: Vec<PlanSection> = Vec::new();
    // This is the index in `merged` of the section whose task can take more steps.
    let mut open_task: Option<usize> = None;
    for mut section in sections {
        if open_task.is_some_and(|index| merged[index].level >= section.level) {
            open_task = None;
        }
        let has_text = section.has_prose() || section.has_inactive_lines();
        match open_task {
            Some(index) if section.has_prose() && is_apart_from(&section, &merged[index]) => {
                section.skip_reason = Some(SkipCause::Event);
                let has_steps = merged[index].prose.iter().any(PlanLine::is_heading);
                merged[index].skip_reason = (!has_steps).then_some(SkipCause::Introduction);
            }
            Some(index) if has_text && section.is_step_of(&merged[index]) => {
                // With a step, an introduction is a task after all.
                merged[index].skip_reason = None;
                merged[index].take_step(&mut section);
            }
            _ if !section.has_prose() || section.set_aside_if_doubted() => {}
            None if section.level >= 2 => open_task = Some(merged.len()),
            _ => {}
        }
        merged.push(section);
    }
    merged
}

/// What runs on demand may be a step of some work, but an introduction does not make it run.
fn is_apart_from(section: &PlanSection, parent: &PlanSection) -> bool {
    section.waits_for_demand() && introductions::names_no_work(&parent.prose)
}
