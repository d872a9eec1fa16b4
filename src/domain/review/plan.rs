//! What a card says about the plan in `HEARTBEAT.md`, and about a change to it.

use anyhow::Result;

use super::builder::CardBuilder;
use super::{Tone, describe_schedule};
use crate::base::model::{HeartbeatAction, Recurrence, Timestamp};
use crate::base::text::one_line;
use crate::domain::heartbeat::{Agenda, Plan, PlanChange, Task};

const MAX_TITLE_CHARS: usize = 60;

/// Adds which tasks an edit starts and stops, what it adds that is not a task, and any new problems.
pub(super) fn add_plan_changes(builder: &mut CardBuilder, before: &str, after: &str) -> Result<()> {
    let config = builder.context.config()?;
    let preview = |text| {
        let plan = Plan::parse(text, &config, &builder.redactor, builder.context.tools);
        Agenda::preview(plan, &config, Timestamp::now())
    };
    let old = preview(before);
    let new = preview(after);
    let change = PlanChange::between(&old.plan, &new.plan);
    for problem in &change.new_problems {
        builder.warn(&format!("line {}: {}", problem.line, problem.text));
    }
    if change.added.is_empty() && change.removed.is_empty() {
        builder.note(Tone::Quiet, "Tasks", "the same as before");
    }
    if !change.added.is_empty() && !config.heartbeat.require_approval {
        builder.warn("heartbeat.requireApproval is off, so these tasks will run without asking");
    }
    let title = |task: &Task| one_line(&task.title, MAX_TITLE_CHARS);
    add_list(builder, "Will run", &change.added, |task| {
        let schedule = describe_schedule(&new, task);
        format!(
            "line {}, {} {}: {schedule}",
            task.line,
            task.kind(),
            title(task)
        )
    });
    add_list(builder, "Will stop", &change.removed, |task| {
        format!("{}: {}", title(task), task.timing())
    });
    add_list(builder, "Not a task", &change.newly_skipped, |section| {
        format!("line {}: {}", section.line, section.describe())
    });
    if change.has_new_notes {
        builder.note(
            Tone::Plain,
            "Notes",
            "changed, which ends any standing approval of a prose task",
        );
    }
    Ok(())
}

fn add_list<T>(
    builder: &mut CardBuilder,
    label: &str,
    items: &[&T],
    describe: impl Fn(&T) -> String,
) {
    let lines: Vec<String> = items.iter().map(|item| describe(item)).collect();
    if !lines.is_empty() {
        builder.note(Tone::Plain, label, &lines.join("\n"));
    }
}

/// Adds when a task runs. Its next runs are known only while it is still in the file.
pub(super) fn add_task_schedule(builder: &mut CardBuilder, action: &HeartbeatAction) {
    // Invalid settings are reported elsewhere, and must not hide the card.
    let agenda = Agenda::load(builder.context).unwrap_or_default();
    let when = match (action.section, agenda.plan.task(&action.task_id)) {
        (Recurrence::OneTime, _) => "once, and is then ticked off".to_owned(),
        (Recurrence::Recurring, Some(task)) => describe_schedule(&agenda, task),
        (Recurrence::Recurring, None) => action.schedule.clone(),
    };
    builder.note(Tone::Quiet, "When", &when);
}
