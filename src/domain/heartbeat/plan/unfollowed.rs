//! Keeps a task from falling back to every beat while the file says something else about when.
//!
//! Words that say how often are looked for in the task's own lines, and then in the text around the
//! tasks. Which tasks the latter mean cannot be told, so they are reported and never followed.

use std::time::Duration;

use super::heading::cadence::{self, Cadence};
use super::heading::{self, NotUnderstood, ScheduleFault};
use super::lines::{self, LineKind, PlanLine, front_matter_lines};
use super::schedule::Schedule;
use super::sections::PlanSection;
use super::skipped::SkipCause;
use super::speech::{gives_order, is_prohibition};
use super::tasks_block::TaskEntry;
use super::timing::BadSchedule;
use super::{labels, procedures, tables};
use crate::domain::heartbeat::words::{PlainText, word_lists};

word_lists!("schedule-words.txt":
    SCHEDULE_TITLES = "schedule titles",
    ALL_TASKS = "all tasks",
    LIMITS = "limits",
);

/// An interval up to this long, said of the whole file, describes the heartbeat itself.
const LONGEST_BEAT: Duration = Duration::from_hours(1);

/// Gives a problem in place of a schedule to each task that would run against the file's words.
pub fn refuse_fallbacks(file: &str, sections: &mut [PlanSection]) {
    let for_file = in_front_matter(file).or_else(|| sections.iter().find_map(around_tasks));
    for section in sections {
        let own = if section.falls_back() {
            in_task(section).or_else(|| in_step_titles(section))
        } else {
            None
        };
        let is_open = section.falls_back() || section.timing.names_only_a_round();
        if let Some(bad) = own.or_else(|| for_file.clone().filter(|_| is_open)) {
            section.timing.schedule = Err(bad);
        }
    }
}

/// Gives a problem to each task whose text has a cron expression that is not its schedule.
pub fn refuse_stray_cron(section: &mut PlanSection) {
    for part in &mut section.parts {
        if let Ok(schedule) = &part.schedule
            && let Some(bad) = find_stray_cron(&part.lines, schedule)
        {
            part.schedule = Err(bad.error);
        }
    }
    if let Ok(schedule) = &section.timing.schedule
        && let Some(bad) = find_stray_cron(&section.prose, schedule)
    {
        section.timing.schedule = Err(bad);
    }
}

/// Returns the schedule of a `tasks:` entry, or refuses it for a cron expression in the prompt.
pub fn checked_schedule(
    entry: &TaskEntry,
    section: &PlanSection,
) -> Option<Result<Schedule, NotUnderstood>> {
    let own = entry.schedule();
    let schedule = match &own {
        Some(own) => own.as_ref().ok(),
        None => section.timing.schedule.as_ref().ok(),
    };
    let prompt = lines::parse(&entry.prompt);
    match schedule.and_then(|schedule| find_stray_cron(&prompt.lines, schedule)) {
        Some(bad) => Some(Err(bad.error)),
        None => own,
    }
}

fn find_stray_cron(lines: &[PlanLine], schedule: &Schedule) -> Option<BadSchedule> {
    let is_followed = |expression: &str| matches!(heading::parse_schedule(expression), Ok(Some(cron)) if schedule.agrees_with(&cron));
    lines
        .iter()
        .filter(|line| line.is_content())
        .find_map(|line| {
            let expressions = heading::find_cron_expressions(line.body());
            let stray = expressions
                .iter()
                .find(|expression| !is_followed(expression))?;
            Some(BadSchedule {
                line: line.number,
                error: ScheduleFault::StrayCron.at(stray),
            })
        })
}

/// Whether a section such as "Frequency" says when to do the others, and names no work of its own.
pub fn only_states_schedule(section: &PlanSection) -> bool {
    let names_work = |line: &PlanLine| {
        gives_order(line.body())
            && !cadence::find_all(line.body())
                .iter()
                .any(|c| c.is_whole_line)
    };
    let mut content = section.prose.iter().filter(|line| line.is_content());
    section.has_prose() && has_schedule_title(section) && !content.any(names_work)
}

fn has_schedule_title(section: &PlanSection) -> bool {
    let name = PlainText::without_numbering(section.title.split(['(', '（']).next().unwrap_or(""));
    SCHEDULE_TITLES.has(name.as_str().trim_start_matches("heartbeat").trim_start())
}

fn in_task(section: &PlanSection) -> Option<BadSchedule> {
    // The tables of a procedure hold its conditions.
    let is_procedure = procedures::has_steps(&section.title, &section.prose);
    let is_read = |line: &&PlanLine| line.is_content() && !(is_procedure && tables::is_row(line));
    section.prose.iter().filter(is_read).find_map(|line| {
        let is_limit = LIMITS.occurs_in(PlainText::of(line.body()).as_str());
        let found = cadence::find_all(line.body()).into_iter().find(|cadence| {
            cadence.qualifies_request && cadence.span.is_none_or(|span| span >= LONGEST_BEAT)
        })?;
        (!is_limit).then(|| problem(line.number, ScheduleFault::Topic, &found))
    })
}

/// A subsection such as "Send weekly report" has become a step of the task above it.
fn in_step_titles(section: &PlanSection) -> Option<BadSchedule> {
    section.prose.iter().find_map(|line| match &line.kind {
        LineKind::Heading { title, .. } if !heading::names_only_an_occasion(title) => {
            Some(BadSchedule {
                line: line.number,
                error: heading::find_loose_period(title)?,
            })
        }
        _ => None,
    })
}

fn around_tasks(section: &PlanSection) -> Option<BadSchedule> {
    let is_about_all = match section.skip_reason {
        Some(SkipCause::Introduction) if section.level <= 1 => true,
        Some(SkipCause::Pointer) => true,
        // Comments are often written as top headings.
        Some(SkipCause::Empty) if section.level == 1 => {
            return statement(section.line, &section.title, false)
                .filter(|_| ALL_TASKS.occurs_in(PlainText::of(&section.title).as_str()));
        }
        Some(SkipCause::Elsewhere | SkipCause::Event | SkipCause::Explanation) => return None,
        _ => has_schedule_title(section),
    };
    let mut content = section.notes.iter().filter(|line| line.is_content());
    content.find_map(|line| statement(line.number, line.body(), is_about_all))
}

fn in_front_matter(file: &str) -> Option<BadSchedule> {
    let mut lines = (1..).zip(file.lines()).take(front_matter_lines(file));
    lines.find_map(|(number, line)| {
        let (key, _) = line.split_once(':')?;
        statement(number, &line.replace('"', ""), true).filter(|_| labels::is_schedule_label(key))
    })
}

/// Reads a line that is not part of a task. Unless its place shows that it `is_about_all` tasks, its
/// words have to.
fn statement(number: usize, line: &str, is_about_all: bool) -> Option<BadSchedule> {
    let plain = PlainText::of(line);
    if is_prohibition(line) || LIMITS.occurs_in(plain.as_str()) {
        return None;
    }
    let is_about_all = is_about_all || ALL_TASKS.occurs_in(plain.as_str());
    let found = cadence::find_all(line).into_iter().find(|cadence| {
        (is_about_all || cadence.is_whole_line)
            && cadence.span.is_none_or(|span| span > LONGEST_BEAT)
    })?;
    Some(problem(number, ScheduleFault::Unattached, &found))
}

fn problem(line: usize, fault: ScheduleFault, cadence: &Cadence) -> BadSchedule {
    BadSchedule {
        line,
        error: fault.at(&cadence.words),
    }
}
