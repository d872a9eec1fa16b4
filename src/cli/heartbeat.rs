//! `mudpuppy heartbeat`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Subcommand;
use serde_json::json;

use super::output::{BOLD, CYAN, DIM, Output, PLAIN, RED, of_tone};
use super::{approvals, as_owner};
use crate::base::model::{Actor, SoulFile, Source, Timestamp, short_id};
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::heartbeat::scheduler::{Beat, BeatCounts};
use crate::domain::heartbeat::{
    self, Agenda, HeartbeatReport, Plan, PlanExplanation, PlanProblem, Task,
};
use crate::domain::review::{last_result, outlook, task_state};
use crate::domain::soul::Workspace;
use crate::owner::Owner;

use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;
use crate::base::text::{exact_duration, one_line};
use crate::domain::requests::queue;

#[derive(Subcommand)]
pub enum Command {
    /// Show whether it beats, and each task with its next run and last result
    Status,
    /// Say what a file will do, and when
    Explain {
        /// Read this file instead of the workspace's HEARTBEAT.md
        #[arg(long)]
        file: Option<PathBuf>,
        /// Count from this time, such as 2027-03-01T09:00:00Z
        #[arg(long, value_name = "RFC3339")]
        now: Option<jiff::Timestamp>,
    },
    /// Run one beat here and now, even while off, paused or outside active hours (owner only)
    Run {
        /// Run only this task, whether or not it is due; this counts as approving it
        #[arg(long, value_name = "ID")]
        task: Option<String>,
    },
    /// Stop beating until resumed
    Pause,
    /// Lift any pause (owner only)
    Resume,
    /// Let a task run unasked until it is edited (owner only)
    Allow {
        /// The task's id, as `status` shows it
        id: String,
    },
    /// Make an allowed task ask again (owner only)
    Revoke {
        /// The task's id, as `status` shows it
        id: String,
    },
}

impl Command {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::Status => status(context, output),
            Self::Explain { file, now } => explain(
                context,
                output,
                file.as_deref(),
                now.map_or_else(Timestamp::now, |now| Timestamp(now.as_millisecond())),
            ),
            Self::Run { task: None } => beat(
                as_owner(context, "heartbeat run")?.beat(context, &StopSignal::on_signals()?)?,
                output,
            ),
            Self::Run { task: Some(id) } => {
                let approved = as_owner(context, "heartbeat run")?
                    .start_task(context, &find(context, &id)?.seal)?;
                approvals::see_through(context, output, approved)
            }
            Self::Pause => output.report(
                &pause(context)?,
                "Paused. `mudpuppy heartbeat resume` lifts it.",
            ),
            Self::Resume => {
                as_owner(context, "heartbeat resume")?.resume_heartbeat(context)?;
                let agenda = Agenda::open(context)?;
                let state =
                    HeartbeatReport::of(&agenda, context.home.runs_background_task()).message;
                output.report(
                    &json!({"success": true, "nextRun": agenda.next_beat()}),
                    &format!("Resumed. The heartbeat is {state}"),
                )
            }
            Self::Allow { ref id } | Self::Revoke { ref id } => {
                let is_allowed = matches!(self, Self::Allow { .. });
                let (verb, from_now) = if is_allowed {
                    ("allow", "runs unasked until it is edited")
                } else {
                    ("revoke", "is no longer allowed")
                };
                let (owner, task) = (
                    as_owner(context, &format!("heartbeat {verb}"))?,
                    find(context, id)?,
                );
                owner.allow_task(context, &task.seal, is_allowed)?;
                output.report(
                    &json!({"id": short_id(&task.id.0), "allowed": is_allowed}),
                    &format!("{} {from_now}.", task.title),
                )
            }
        }
    }
}

fn find(context: &Context, id: &str) -> Result<Task> {
    let tasks = Agenda::open(context)?.plan.tasks;
    let search = |prefix: &str| {
        Ok(tasks
            .into_iter()
            .filter(|task| task.id.0.starts_with(prefix))
            .collect())
    };
    queue::by_prefix(
        id,
        search,
        |task| &task.id.0,
        "task",
        "mudpuppy heartbeat status",
    )
}

/// Anyone may pause. Only the owner can lift a pause that was made here.
fn pause(context: &Context) -> Result<serde_json::Value> {
    match Owner::authenticate(context, Source::Cli) {
        Ok(owner) => owner.pause_heartbeat(context),
        Err(_) => heartbeat::pause_on_record(&context.store, &Actor::unknown()),
    }
}

fn status(context: &Context, output: &mut Output) -> Result<()> {
    heartbeat::tidy(context)?;
    let agenda = Agenda::open(context)?;
    let report = HeartbeatReport::of(&agenda, context.home.runs_background_task());
    if output.wants_json {
        return output.json(&report);
    }
    let (settings, hours) = (&agenda.config.heartbeat, agenda.hours());
    let hours = if hours.is_all_day() {
        String::new()
    } else {
        format!(", {hours}")
    };
    output.line(&[(BOLD, "heartbeat  "), (PLAIN, &report.message)])?;
    output.line(&[
        (BOLD, "beats      "),
        (
            PLAIN,
            &format!("every {}{hours}", exact_duration(settings.interval.0)),
        ),
    ])?;
    output.line(&[
        (BOLD, "last beat  "),
        (
            PLAIN,
            &agenda
                .state
                .last_any_beat
                .map_or("never".to_owned(), |last| agenda.clock(last)),
        ),
    ])?;
    for task in &agenda.plan.tasks {
        let next = match agenda.next_run(task) {
            _ if !agenda.plan.can_run(task) => ", but heartbeat.agentCommand is not set".to_owned(),
            next => next
                .map(|next| format!(", next {}", agenda.clock(next)))
                .unwrap_or_default(),
        };
        let allowed = match agenda.is_allowed(task) {
            true => ", allowed",
            false if agenda.asked.contains(&task.id) => ", waiting for you",
            false => "",
        };
        output.line(&[
            (CYAN, short_id(&task.id.0)),
            (PLAIN, &format!("   {}  ", one_line(&task.title, 60))),
            (DIM, &format!("{}{next}{allowed}", task.when())),
        ])?;
        if let Some(last) = last_result(&agenda, task) {
            output.line(&[(
                of_tone(task_state(&agenda, task).1),
                &format!("           {}", one_line(&last, 300)),
            )])?;
        }
    }
    problems(&agenda.plan.problems, output)
}

fn problems(problems: &[PlanProblem], output: &mut Output) -> Result<()> {
    problems.iter().try_for_each(|PlanProblem { line, text }| {
        output.line(&[
            (RED, "problem    "),
            (PLAIN, &format!("line {line}: {text}")),
        ])
    })
}

fn explain(
    context: &Context,
    output: &mut Output,
    file: Option<&Path>,
    now: Timestamp,
) -> Result<()> {
    let config = context.config()?;
    let path = file.map_or_else(
        || Workspace::with(context, config.clone()).path(SoulFile::Heartbeat),
        Path::to_owned,
    );
    let bytes = disk::read(&path, SoulFile::SIZE_LIMIT)?
        .with_context(|| format!("there is no file {}; check the path", path.display()))?;
    let text = DecodedText::new(&bytes)
        .with_context(|| format!("cannot read {}", path.display()))?
        .text;
    let agenda = Agenda::fresh(
        Plan::read(&text, &config, &context.redactor()?, context.tools),
        &config,
        now,
    );
    if output.wants_json {
        return output.json(&PlanExplanation::all(&agenda));
    }
    for task in &agenda.plan.tasks {
        output.line(&[
            (CYAN, &format!("line {:<5} {:<5}  ", task.line, task.kind())),
            (BOLD, &outlook(&agenda, task)),
        ])?;
        task.text.lines().try_for_each(|line| {
            output.line(&[(PLAIN, format!("           {line}").trim_end())])
        })?;
    }
    problems(&agenda.plan.problems, output)?;
    if agenda.plan.tasks.is_empty() {
        output.say("This file has no task to run.")?;
    } else if !agenda.plan.notes.is_empty() {
        let lines: Vec<_> = agenda
            .plan
            .note_lines
            .iter()
            .map(usize::to_string)
            .collect();
        output.line(&[(
            DIM,
            &format!(
                "Notes that go along with each prose task start at line {}.",
                lines.join(", ")
            ),
        )])?;
    }
    if agenda
        .plan
        .tasks
        .iter()
        .any(|task| !agenda.plan.can_run(task))
    {
        output.line(&[(DIM, "Prose runs only once heartbeat.agentCommand is set.")])?;
    }
    Ok(())
}

fn beat(
    Beat {
        tally,
        ran,
        problems: found,
    }: Beat,
    output: &mut Output,
) -> Result<()> {
    let BeatCounts {
        executed,
        failed,
        skipped,
        approvals_pending,
    } = tally;
    if output.wants_json {
        let mut record = serde_json::to_value(&tally)?;
        (record["tasks"], record["problems"]) = (json!(ran), json!(found));
        output.json(&record)?;
    } else {
        for ran in ran {
            output.line(&[
                (BOLD, &format!("{:<11}", <&str>::from(ran.result))),
                (PLAIN, &ran.task),
            ])?;
            ran.note
                .iter()
                .flat_map(|note| note.lines())
                .try_for_each(|line| output.say(&format!("           {line}")))?;
        }
        problems(&found, output)?;
        output.say(&format!(
            "{executed} ran, {failed} failed, {approvals_pending} waiting for you, {skipped} left."
        ))?;
    }
    ensure!(
        failed == 0,
        "not every task succeeded; `mudpuppy heartbeat status` says when each is tried again"
    );
    Ok(())
}
