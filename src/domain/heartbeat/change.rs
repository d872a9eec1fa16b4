//! Compares two plans, and says in a line what a plan will do.

use super::{Agenda, Plan, PlanProblem, SkipCause, SkippedSection, Task};
use crate::base::text::{one_line, plural};

const MAX_TITLE_LENGTH: usize = 30;

/// What an edit to `HEARTBEAT.md` does to the plan. An edited task is both added and removed.
pub struct PlanChange<'a> {
    pub added: Vec<&'a Task>,
    pub removed: Vec<&'a Task>,
    pub new_problems: Vec<&'a PlanProblem>,
    pub newly_skipped: Vec<&'a SkippedSection>,
    pub has_new_notes: bool,
}

impl<'a> PlanChange<'a> {
    pub fn between(old: &'a Plan, new: &'a Plan) -> Self {
        let only_in = |plan: &'a Plan, other: &Plan| {
            let tasks = plan.tasks.iter();
            tasks
                .filter(|task| other.task(&task.id).is_none())
                .collect()
        };
        let is_new_problem =
            |problem: &&PlanProblem| old.problems.iter().all(|known| known.text != problem.text);
        let is_newly_skipped = |section: &&SkippedSection| {
            let is_same = |known: &SkippedSection| {
                known.title == section.title && known.reason == section.reason
            };
            section.reason != SkipCause::Empty && !old.skipped.iter().any(is_same)
        };
        Self {
            added: only_in(new, old),
            removed: only_in(old, new),
            new_problems: new.problems.iter().filter(is_new_problem).collect(),
            newly_skipped: new.skipped.iter().filter(is_newly_skipped).collect(),
            has_new_notes: old.notes != new.notes,
        }
    }

    /// Says in one line what changed, with the next run of the first new task. `agenda` has the new plan.
    pub fn summary(&self, agenda: &Agenda) -> String {
        let mut clauses = Vec::new();
        if let Some(problem) = self.new_problems.first() {
            clauses.push(format!("problem on line {}", problem.line));
        }
        if let Some((task, others)) = self.added.split_first() {
            clauses.push(describe_task(agenda, task));
            if !others.is_empty() {
                clauses.push(plural(others.len(), "more new task"));
            }
        }
        if !self.removed.is_empty() {
            clauses.push(format!("{} stopped or replaced", self.removed.len()));
        }
        if let Some(section) = self.newly_skipped.first() {
            clauses.push(format!("line {} is not a task", section.line));
        }
        if self.has_new_notes {
            clauses.push("the notes changed".to_owned());
        }
        if clauses.is_empty() {
            clauses.push("the same tasks as before".to_owned());
        }
        clauses.join("; ")
    }
}

/// Says in one line how many tasks and problems there are, and which task runs first.
pub fn summarize_plan(agenda: &Agenda) -> String {
    let plan = &agenda.plan;
    let mut summary = plural(plan.tasks.len(), "task");
    if !plan.problems.is_empty() {
        summary += &format!(", {}", plural(plan.problems.len(), "problem"));
    }
    let runs = plan
        .tasks
        .iter()
        .filter_map(|task| Some((agenda.next_run(task)?, task)));
    if let Some((_, task)) = runs.min_by_key(|(time, _)| *time) {
        summary += &format!("; first {}", describe_task(agenda, task));
    }
    summary
}

fn describe_task(agenda: &Agenda, task: &Task) -> String {
    let title = one_line(&task.title, MAX_TITLE_LENGTH);
    match agenda.next_runs(task, 1).pop() {
        Some(time) => format!(
            "{title}: {}, next {}",
            task.timing(),
            agenda.format_time(time)
        ),
        None => format!("{title}: {}", task.timing()),
    }
}
