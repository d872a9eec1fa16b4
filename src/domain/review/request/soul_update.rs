//! The card of a proposal to change a soul file.

use anyhow::Result;

use super::payloads::{PayloadCard, RefreshedPayload, approved};
use crate::base::model::{Amendment, Payload, Request, SoulFile, SoulUpdate, Timestamp};
use crate::base::text::one_line;
use crate::domain::context::Context;
use crate::domain::heartbeat::{Agenda, Plan};
use crate::domain::review::builder::CardBuilder;
use crate::domain::review::{Tone, describe_schedule};
use crate::domain::soul::{Revision, Workspace};

/// A longer reason is cut here, so that it cannot push the diff out of sight. All of it then
/// follows the diff.
const MAX_REASON_CHARS_ABOVE_DIFF: usize = 200;
const MAX_TASK_TITLE_CHARS: usize = 60;

impl PayloadCard for SoulUpdate {
    fn add_to(&self, builder: &mut CardBuilder, revision: Option<&Revision>) -> Result<()> {
        let masked_reason = builder.redactor.mask(&self.reason);
        let short_reason = one_line(&masked_reason, MAX_REASON_CHARS_ABOVE_DIFF);
        builder.note(Tone::Plain, "Why", &short_reason);
        warn_if_file_changed(builder, self, revision);
        add_amendment(builder, self.amendment);

        let diff = match revision {
            Some(revision) => revision.diff(),
            None => builder.stored_diff(Some(&self.base_hash), &self.new_hash)?,
        };
        if self.file == SoulFile::Heartbeat
            && let Some(revision) = revision
        {
            add_plan_changes(builder, revision)?;
        }
        builder.set_file_diff(self.file.filename(), diff);
        builder.warn_about_diff();

        let was_reason_cut = short_reason.chars().count() > MAX_REASON_CHARS_ABOVE_DIFF;
        if was_reason_cut {
            builder.note(Tone::Plain, "Why, in full", &self.reason);
            builder.card.notes_below = 1;
        }
        Ok(())
    }

    /// Merges the proposal with the file as it is now.
    fn refresh(&self, context: &Context) -> Result<Option<RefreshedPayload>> {
        let revision = Workspace::open(context)?.rebase(self)?;
        Ok(Some(RefreshedPayload {
            payload: Payload::SoulUpdate(revision.update.clone()),
            revision: Some(revision),
        }))
    }

    fn describe_approval(&self, request: &Request) -> String {
        let filename = self.file.filename();
        let effect = if self.base_hash == self.new_hash {
            format!("{filename} already had this change.")
        } else if let Some(hunks) = describe_hunks(self.amendment) {
            format!("updated {filename} with {hunks}.")
        } else {
            format!("updated {filename}.")
        };
        approved(request, &effect)
    }
}

fn warn_if_file_changed(
    builder: &mut CardBuilder,
    update: &SoulUpdate,
    revision: Option<&Revision>,
) {
    let filename = update.file.filename();
    // Only a proposal that is still pending has a revision, and so a conflict to resolve.
    if update.conflicts_with.is_some() && revision.is_some() {
        builder.block_approval(&format!(
            "conflict: {filename} has changed in the same lines since this was proposed. Edit the \
             proposal in the console, or deny it"
        ));
    } else if update.base_hash == update.new_hash {
        builder.warn(&format!(
            "{filename} has changed since this was proposed, and already has this change"
        ));
    } else if update.rebased {
        builder.warn(&format!(
            "{filename} has changed since this was proposed; this is the merged result"
        ));
    }
}

fn add_amendment(builder: &mut CardBuilder, amendment: Amendment) {
    if amendment.edited {
        builder.note(Tone::Quiet, "Edited", "by the owner");
    }
    if let Some(hunks) = describe_hunks(amendment) {
        builder.note(Tone::Quiet, "Accepted", &hunks);
    }
}

/// Returns words such as "2 of 3 hunks", if the owner left some out.
fn describe_hunks(amendment: Amendment) -> Option<String> {
    let applied = amendment.hunks_applied?;
    let total = amendment.hunks_total?;
    Some(format!("{applied} of {total} hunks"))
}

/// Adds which tasks a change to `HEARTBEAT.md` would start and stop, and any new problems.
fn add_plan_changes(builder: &mut CardBuilder, revision: &Revision) -> Result<()> {
    let config = builder.context.config()?;
    let read_plan = |text| Plan::parse(text, &config, &builder.redactor, builder.context.tools);
    let old_plan = read_plan(&revision.before.text);
    let new_plan = read_plan(&revision.after);
    warn_of_new_problems(builder, &old_plan, &new_plan);

    let removed = describe_removed_tasks(&old_plan, &new_plan);
    let new_agenda = Agenda::preview(new_plan, &config, Timestamp::now());
    let added = describe_added_tasks(&old_plan, &new_agenda);
    if added.is_empty() && removed.is_empty() {
        builder.note(Tone::Quiet, "Tasks", "the same as before");
    }
    if !added.is_empty() {
        if !config.heartbeat.require_approval {
            builder
                .warn("heartbeat.requireApproval is off, so these tasks will run without asking");
        }
        builder.note(Tone::Plain, "Will run", &added.join("\n"));
    }
    if !removed.is_empty() {
        builder.note(Tone::Plain, "Will stop", &removed.join("\n"));
    }
    Ok(())
}

fn warn_of_new_problems(builder: &mut CardBuilder, old_plan: &Plan, new_plan: &Plan) {
    for problem in &new_plan.problems {
        let is_known = old_plan.problems.iter().any(|old| old.text == problem.text);
        if !is_known {
            builder.warn(&format!("line {}: {}", problem.line, problem.text));
        }
    }
}

fn describe_added_tasks(old_plan: &Plan, new_agenda: &Agenda) -> Vec<String> {
    let mut lines = Vec::new();
    for task in &new_agenda.plan.tasks {
        if old_plan.task(&task.id).is_none() {
            let title = one_line(&task.title, MAX_TASK_TITLE_CHARS);
            let schedule = describe_schedule(new_agenda, task);
            lines.push(format!(
                "line {}, {} {title}: {schedule}",
                task.line,
                task.kind()
            ));
        }
    }
    lines
}

fn describe_removed_tasks(old_plan: &Plan, new_plan: &Plan) -> Vec<String> {
    let mut lines = Vec::new();
    for task in &old_plan.tasks {
        if new_plan.task(&task.id).is_none() {
            let title = one_line(&task.title, MAX_TASK_TITLE_CHARS);
            lines.push(format!("{title}: {}", task.timing()));
        }
    }
    lines
}
