//! Joins headings of the same level that together are one task: "Step 1" and "Step 2", or a task
//! and its "Checklist:".

use super::evidence::{self, TaskEvidence};
use super::heading::SectionPurpose;
use super::lines::{LineKind, PlanLine};
use super::sections::PlanSection;
use super::skipped::SkipCause;
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("evidence.txt":
    BEFORE_STEP_NUMBER = "before a step's number",
    AFTER_STEP_NUMBER = "after a step's number",
    TASK_PARTS = "task parts",
    TASK_PART_LABELS = "task part labels",
);

pub fn join(sections: &mut [PlanSection]) {
    let mut index = 0;
    while let Some((first, later)) = sections[index..].split_first_mut() {
        let length = if step_number(&first.title).is_some() {
            join_steps(first, later)
        } else {
            join_parts(first, later)
        };
        index += 1 + length;
    }
}

/// Whether a task has numbered steps as its headings.
pub fn has_steps(title: &str, prose: &[PlanLine]) -> bool {
    let is_step = |line: &PlanLine| match &line.kind {
        LineKind::Heading { title, .. } => step_number(title).is_some(),
        _ => false,
    };
    step_number(title).is_some() || prose.iter().any(is_step)
}

/// Moves the later steps and their subsections into the first, and returns how many sections the
/// procedure has after that one. A step with a schedule of its own stays a task of its own.
fn join_steps(first: &mut PlanSection, later: &mut [PlanSection]) -> usize {
    let length = procedure_length(first, later);
    let mut steps: Vec<&mut PlanSection> = later[..length]
        .iter_mut()
        .filter(|step| step.is_step_of(first) && step.suspicion.is_none())
        .filter(|step| step.prose.iter().any(|line| line.kind != LineKind::Blank))
        .collect();
    let later_steps = steps
        .iter()
        .filter(|step| step.level == first.level)
        .count();
    // Steps that have become part of a task above them have no prose left.
    let has_prose = first.has_prose() || steps.iter().any(|step| step.has_prose());
    if later_steps == 0 || !has_prose || !can_open_procedure(first) {
        return 0;
    }
    for step in &mut steps {
        first.take_step(step);
    }
    first.later_steps = later_steps;
    // A step that is only a rule or only code is still a step. But if the first waits for an event
    // or is turned off, so is the whole procedure.
    first.skip_reason.take_if(|cause| {
        !matches!(
            cause,
            SkipCause::Event | SkipCause::Disabled | SkipCause::Elsewhere
        )
    });
    length
}

fn can_open_procedure(first: &PlanSection) -> bool {
    let is_inert = matches!(
        first.purpose,
        Some(SectionPurpose::Notes | SectionPurpose::Finished)
    );
    !is_inert && !first.has_own_schedule_or_purpose && first.suspicion.is_none()
}

/// A number that starts again begins another procedure.
fn procedure_length(first: &PlanSection, later: &[PlanSection]) -> usize {
    let mut previous = step_number(&first.title);
    let belongs = |section: &&PlanSection| {
        if section.level != first.level {
            return section.level > first.level;
        }
        let number = step_number(&section.title);
        let goes_on = number.is_some() && number >= previous;
        previous = number;
        goes_on
    };
    later.iter().take_while(belongs).count()
}

/// Moves a heading such as "Steps" into the task before it, unless that has a list already.
fn join_parts(task: &mut PlanSection, later: &mut [PlanSection]) -> usize {
    let Some(next) = later.first_mut() else {
        return 0;
    };
    let name = PlainText::of(&next.title);
    let is_label = next.title.ends_with([':', '：']) && TASK_PART_LABELS.has(name.as_str());
    let is_part = is_label || TASK_PARTS.has(name.as_str());
    if !is_part || next.level != task.level || next.has_own_schedule_or_purpose {
        return 0;
    }
    let is_task = task.has_own_schedule_or_purpose
        || evidence::weigh(&task.title, false, &task.prose) == TaskEvidence::Strong;
    if !is_task || !task.may_be_task() || task.has_list_items() || !next.may_be_task() {
        return 0;
    }
    task.take_step(next);
    1
}

/// Reads the 2 of "Step 2: Disk", "2. Schritt" or "第二步".
fn step_number(title: &str) -> Option<usize> {
    let plain = PlainText::of(title);
    if let Some(rest) = BEFORE_STEP_NUMBER.strip_from(plain.as_str()) {
        return split_number(rest).map(|(number, _)| number);
    }
    let (number, rest) = split_number(plain.as_str().trim_start_matches(['第', ' ']))?;
    AFTER_STEP_NUMBER.strip_from(rest).map(|_| number)
}

fn split_number(words: &str) -> Option<(usize, &str)> {
    const NUMERALS: &str = "零一二三四五六七八九十";
    let rest = words.trim_start_matches(|c: char| c.is_ascii_digit());
    if let Ok(number) = words[..words.len() - rest.len()].parse() {
        return Some((number, rest.trim_start()));
    }
    let numeral = words.chars().next()?;
    let number = NUMERALS.chars().position(|known| known == numeral)?;
    Some((number, &words[numeral.len_utf8()..]))
}
