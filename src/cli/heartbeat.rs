//! `mudpuppy heartbeat`: shows, explains, runs and pauses the tasks of `HEARTBEAT.md`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Subcommand;
use serde_json::json;

use super::approvals;
use super::output::{BOLD, CYAN, DIM, Output, PLAIN, RED, tone_style};
use super::presence::require_owner;
use crate::base::model::{Actor, SoulFile, Source, Timestamp, short_id};
use crate::base::os::disk;
use crate::base::os::stop::StopSignal;
use crate::base::text::encoding::DecodedText;
use crate::base::text::{exact_duration, one_line};
use crate::domain::context::Context;
use crate::domain::heartbeat::scheduler::{Beat, BeatCounts};
use crate::domain::heartbeat::{
    self, Agenda, HeartbeatReport, Plan, PlanExplanation, PlanProblem, SkipCause, Task,
};
use crate::domain::pulse;
use crate::domain::requests::queue;
use crate::domain::review;
use crate::domain::soul::Workspace;
use crate::owner::Owner;

/// Aligns a line with the text column of `Output::labelled`.
const INDENT: &str = "           ";

#[derive(Subcommand)]
pub enum HeartbeatCommand {
    /// Show whether the heartbeat is on, and each task with its next run and last result
    Status,
    /// Say which tasks a heartbeat file has, and when they will run
    Explain {
        /// Read this file instead of the workspace's HEARTBEAT.md
        #[arg(long)]
        file: Option<PathBuf>,
        /// Treat this as the current time, such as 2027-03-01T09:00:00Z
        #[arg(long, value_name = "RFC3339")]
        now: Option<jiff::Timestamp>,
        /// With --json, also list the sections that are not tasks
        #[arg(long)]
        all: bool,
    },
    /// Run one beat now, even while off, paused or outside active hours (owner only)
    Run {
        /// Run only this task, whether or not it is due; this counts as approving it
        #[arg(long, value_name = "ID")]
        task: Option<String>,
    },
    /// Run no scheduled tasks until resumed
    Pause,
    /// End the pause, whoever started it (owner only)
    Resume,
    /// Let a task run without approval until it is edited (owner only)
    Allow {
        /// The task's id, as `status` shows it
        id: String,
    },
    /// Make an allowed task need approval again (owner only)
    Revoke {
        /// The task's id, as `status` shows it
        id: String,
    },
}

impl HeartbeatCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::Status => status(context, output),
            Self::Explain { file, now, all } => {
                let now = now.map_or_else(Timestamp::now, |now| Timestamp(now.as_millisecond()));
                explain(context, output, file, now, all)
            }
            Self::Run { task: None } => run_beat(context, output),
            Self::Run { task: Some(id) } => run_task(context, output, &id),
            Self::Pause => pause(context, output),
            Self::Resume => resume(context, output),
            Self::Allow { id } => set_allowed(context, output, &id, true),
            Self::Revoke { id } => set_allowed(context, output, &id, false),
        }
    }
}

fn status(context: &Context, output: &mut Output) -> Result<()> {
    heartbeat::sync_with_file(context)?;
    let agenda = Agenda::load(context)?;
    let report = HeartbeatReport::of(&agenda, pulse::is_beating(&context.home));
    if output.wants_json {
        return output.json(&report);
    }
    let interval = exact_duration(agenda.config.heartbeat.interval.0);
    let hours = agenda.hours();
    let schedule = if hours.is_all_day() {
        format!("every {interval}")
    } else {
        format!("every {interval}, {hours}")
    };
    let last_beat = match agenda.state.last_any_beat {
        Some(time) => agenda.format_time(time),
        None => "never".to_owned(),
    };
    output.labelled(BOLD, "heartbeat", &report.message)?;
    output.labelled(BOLD, "beats", &schedule)?;
    output.labelled(BOLD, "last beat", &last_beat)?;
    for task in &agenda.plan.tasks {
        print_task_status(output, &agenda, task)?;
    }
    print_problems(output, &agenda.plan.problems)?;
    print_skipped(output, &agenda.plan)
}

fn print_task_status(output: &mut Output, agenda: &Agenda, task: &Task) -> Result<()> {
    let mut details = task.timing().to_string();
    if !agenda.plan.can_run(task) {
        details.push_str(", but heartbeat.agentCommand is not set");
    } else if let Some(next) = agenda.next_run(task) {
        details.push_str(&format!(", next {}", agenda.format_time(next)));
    }
    if agenda.is_allowed(task) {
        details.push_str(", allowed");
    } else if agenda.awaiting_approval.contains(&task.id) {
        details.push_str(", waiting for you");
    }
    output.line(&[
        (CYAN, short_id(&task.id.0)),
        (PLAIN, &format!("   {}  ", one_line(&task.title, 60))),
        (DIM, &details),
    ])?;
    if let Some(result) = review::describe_last_run(agenda, task) {
        let (_, tone) = review::task_state(agenda, task);
        let result = format!("{INDENT}{}", one_line(&result, 300));
        output.line(&[(tone_style(tone), &result)])?;
    }
    Ok(())
}

fn print_problems(output: &mut Output, problems: &[PlanProblem]) -> Result<()> {
    for problem in problems {
        let text = format!("line {}: {}", problem.line, problem.text);
        output.labelled(RED, "problem", &text)?;
    }
    Ok(())
}

fn print_skipped(output: &mut Output, plan: &Plan) -> Result<()> {
    for section in plan.skipped_with_content() {
        let text = format!("line {}: {}", section.line, section.describe());
        output.labelled(DIM, section.kind(), &text)?;
    }
    let empty = plan
        .skipped
        .iter()
        .filter(|section| section.reason == SkipCause::Empty);
    let lines: Vec<_> = empty.map(|section| section.line.to_string()).collect();
    if lines.is_empty() {
        return Ok(());
    }
    let text = format!("line {}: a heading with nothing under it", lines.join(", "));
    output.labelled(DIM, "empty", &text)
}

fn explain(
    context: &Context,
    output: &mut Output,
    file: Option<PathBuf>,
    now: Timestamp,
    lists_skipped: bool,
) -> Result<()> {
    let config = context.config()?;
    let path = file.unwrap_or_else(|| {
        Workspace::with_config(context, config.clone()).path(SoulFile::Heartbeat)
    });
    let bytes = disk::read(&path, SoulFile::SIZE_LIMIT)?
        .with_context(|| format!("there is no file {}; check the path", path.display()))?;
    let decoded =
        DecodedText::new(&bytes).with_context(|| format!("cannot read {}", path.display()))?;
    let plan = Plan::parse(&decoded.text, &config, &context.redactor()?, context.tools);
    let agenda = Agenda::preview(plan, &config, now);
    if output.wants_json && lists_skipped {
        return output.json(&PlanExplanation::with_skipped(&agenda));
    }
    if output.wants_json {
        return output.json(&PlanExplanation::all(&agenda));
    }
    print_explanation(output, &agenda)
}

fn print_explanation(output: &mut Output, agenda: &Agenda) -> Result<()> {
    let plan = &agenda.plan;
    for task in &plan.tasks {
        output.line(&[
            (CYAN, &format!("line {:<5} {:<5}  ", task.line, task.kind())),
            (BOLD, &review::describe_schedule(agenda, task)),
        ])?;
        for line in task.text.lines() {
            output.text(format!("{INDENT}{line}").trim_end())?;
        }
    }
    print_problems(output, &plan.problems)?;
    print_skipped(output, plan)?;
    if plan.tasks.is_empty() {
        return output.text("This file has no task to run.");
    }
    if !plan.notes.is_empty() {
        let lines: Vec<_> = plan.note_lines.iter().map(usize::to_string).collect();
        let lines = lines.join(", ");
        let text = format!("Each prose task also gets the notes that start at line {lines}.");
        output.line(&[(DIM, &text)])?;
    }
    if plan.tasks.iter().any(|task| !plan.can_run(task)) {
        let text = "Prose tasks do not run until heartbeat.agentCommand is set.";
        output.line(&[(DIM, text)])?;
    }
    Ok(())
}

fn run_beat(context: &Context, output: &mut Output) -> Result<()> {
    let owner = require_owner(context, "heartbeat run")?;
    let beat = owner.run_beat(context, &StopSignal::on_signals()?)?;
    if output.wants_json {
        let mut report = serde_json::to_value(&beat.counts)?;
        report["tasks"] = json!(beat.runs);
        report["problems"] = json!(beat.problems);
        output.json(&report)?;
    } else {
        print_beat(output, &beat)?;
    }
    ensure!(
        beat.counts.failed == 0,
        "not every task succeeded; `mudpuppy heartbeat status` says when each is tried again"
    );
    Ok(())
}

fn print_beat(output: &mut Output, beat: &Beat) -> Result<()> {
    for run in &beat.runs {
        output.labelled(BOLD, run.result.into(), &run.task)?;
        for line in run.note.as_deref().unwrap_or_default().lines() {
            output.text(&format!("{INDENT}{line}"))?;
        }
    }
    print_problems(output, &beat.problems)?;
    let BeatCounts {
        executed,
        failed,
        skipped,
        approvals_pending,
    } = beat.counts;
    output.text(&format!(
        "{executed} ran, {failed} failed, {approvals_pending} waiting for you, {skipped} skipped."
    ))
}

fn run_task(context: &Context, output: &mut Output, id: &str) -> Result<()> {
    let owner = require_owner(context, "heartbeat run")?;
    let task = find_task(context, id)?;
    let approved = owner.start_task(context, &task.seal)?;
    approvals::finish_and_report(context, output, approved)
}

/// Anyone may pause, but only the owner can end a pause that was started here.
fn pause(context: &Context, output: &mut Output) -> Result<()> {
    let report = match Owner::authenticate(context, Source::Cli) {
        Ok(owner) => owner.pause_heartbeat(context)?,
        Err(_) => heartbeat::pause_and_audit(&context.store, &Actor::unknown())?,
    };
    let text = "Paused. To end the pause, run: mudpuppy heartbeat resume";
    output.report(&report, text)
}

fn resume(context: &Context, output: &mut Output) -> Result<()> {
    require_owner(context, "heartbeat resume")?.resume_heartbeat(context)?;
    let agenda = Agenda::load(context)?;
    let report = HeartbeatReport::of(&agenda, pulse::is_beating(&context.home));
    output.report(
        &json!({"success": true, "nextRun": agenda.next_beat()}),
        &format!("Resumed. The heartbeat is {}", report.message),
    )
}

fn set_allowed(context: &Context, output: &mut Output, id: &str, is_allowed: bool) -> Result<()> {
    let (command, effect) = if is_allowed {
        (
            "heartbeat allow",
            "runs without approval until it is edited",
        )
    } else {
        ("heartbeat revoke", "is no longer allowed in advance")
    };
    let owner = require_owner(context, command)?;
    let task = find_task(context, id)?;
    owner.set_task_allowed(context, &task.seal, is_allowed)?;
    output.report(
        &json!({"id": short_id(&task.id.0), "allowed": is_allowed}),
        &format!("{} {effect}.", task.title),
    )
}

fn find_task(context: &Context, id_prefix: &str) -> Result<Task> {
    let mut tasks = Agenda::load(context)?.plan.tasks;
    let search = |prefix: &str| {
        tasks.retain(|task| task.id.0.starts_with(prefix));
        Ok(tasks)
    };
    let list_command = "mudpuppy heartbeat status";
    queue::find_by_prefix(id_prefix, search, |task| &task.id.0, "task", list_command)
}
