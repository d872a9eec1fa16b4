//! Runs one task, by calling its tool or the agent command, and records how it ended.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::Scheduler;
use super::outcome::{RunOutcome, TaskRun};
use crate::base::config::BudgetKind;
use crate::base::model::{
    Actor, HeartbeatAction, Recurrence, Request, RunResult, TaskWork, ToolLine,
};
use crate::domain::heartbeat::agent_command::{self, AgentInterrupted};
use crate::domain::heartbeat::tick_off::tick_off;
use crate::domain::heartbeat::{quiet, record_result};
use crate::domain::memory::project;
use crate::domain::requests::{budget, queue};
use crate::domain::telegram::QueuedSend;
use crate::store::audit::{Attempt, AuditEvent};
use crate::store::{self, Tx};

/// The fields of a tool's output that say whether it has done its work. Most tools have neither.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolProgress {
    success: Option<bool>,
    request_id: Option<String>,
}

impl Scheduler<'_> {
    /// Runs a task that is already marked as running. `approval` is the request that approved it,
    /// if it needed one. A task that fails is not an error here: its result says so.
    pub(super) fn run_task(
        &self,
        action: &HeartbeatAction,
        approval: Option<&Request>,
    ) -> Result<TaskRun> {
        let attempt = match &action.work {
            TaskWork::Tool(call) => self.call_tool(call),
            TaskWork::Agent { command, prompt } => self.run_agent(&action.title, command, prompt),
        };
        let outcome = attempt.unwrap_or_else(|error| outcome_of_error(action, &error));
        self.finish_run(action, approval, outcome)
    }

    /// Calls the tool as an agent would, so a tool that needs the owner's approval still waits.
    fn call_tool(&self, call: &ToolLine) -> Result<RunOutcome> {
        let context = self.context;
        let workspace = context
            .home
            .workspace(context.config()?.workspace.as_deref());
        let output = context.tools.call(
            context,
            Actor::heartbeat(),
            project::root_of(&workspace)?,
            &call.tool,
            call.input.clone(),
        )?;
        if let Some(send) = QueuedSend::from_tool_output(&output) {
            let delivery = store::block_until(&context.home, || send.settled(context))?;
            return Ok(RunOutcome::of_delivery(delivery));
        }
        self.outcome_of_output(&call.tool, output)
    }

    fn outcome_of_output(&self, tool: &str, output: Value) -> Result<RunOutcome> {
        let progress = ToolProgress::deserialize(&output).unwrap_or_default();
        let mut outcome = if let Some(request_id) = progress.request_id {
            RunOutcome::of_request(&queue::find(&self.context.store, &request_id)?)
        } else {
            ensure!(
                progress.success != Some(false),
                "{tool} did not succeed: {output}"
            );
            RunOutcome::new(RunResult::Done, None)
        };
        if matches!(outcome.result, RunResult::Done | RunResult::Waiting) {
            outcome.output = output;
        }
        Ok(outcome)
    }

    fn run_agent(&self, title: &str, command: &[String], prompt: &str) -> Result<RunOutcome> {
        let started = Instant::now();
        let store = &self.context.store;
        let config = self.context.config()?;
        store.write(|tx| budget::add_usage(tx, &config, BudgetKind::AgentRuns, 1))?;
        let reply = agent_command::run(self.context, &config, command, prompt, self.stop);
        store.write(|tx| record_agent_run(tx, title, &reply, started))?;
        Ok(RunOutcome::new(RunResult::Done, reply?))
    }

    /// Stores the outcome with the task and with its `approval`, and ticks off a one-time task.
    pub(super) fn finish_run(
        &self,
        action: &HeartbeatAction,
        approval: Option<&Request>,
        outcome: RunOutcome,
    ) -> Result<TaskRun> {
        self.context.store.write(|tx| {
            let note = outcome.note.as_deref();
            let linked_id = outcome.linked_id.as_deref();
            record_result(tx, &action.task_id, outcome.result, note, linked_id)?;
            if let Some(request) = approval {
                let actor = Actor::heartbeat();
                let output = outcome.output.clone();
                queue::finish(tx, request, &actor, outcome.approval_outcome(), output)?;
            }
            Ok(())
        })?;
        if outcome.result == RunResult::Done && action.section == Recurrence::OneTime {
            self.try_tick_off(action)?;
        }
        Ok(TaskRun {
            task: action.title.clone(),
            result: outcome.result,
            note: outcome.note,
            is_tool: matches!(action.work, TaskWork::Tool(_)),
        })
    }

    /// If the file cannot be written, the error becomes the task's note and the next beat tries
    /// again. Until then, the task's record keeps it from running a second time.
    pub(super) fn try_tick_off(&self, action: &HeartbeatAction) -> Result<()> {
        let Err(error) = tick_off(self.context, action) else {
            return Ok(());
        };
        let note = format!("it is done, but could not be ticked off: {error:#}");
        self.context
            .store
            .write(|tx| tx.update_task(&action.task_id, |record| record.note = Some(note)))
    }
}

/// A one-time task that failed is tried again. One that was interrupted may be half done, so it is
/// marked as unknown, which is never retried.
fn outcome_of_error(action: &HeartbeatAction, error: &anyhow::Error) -> RunOutcome {
    let result = if error.is::<AgentInterrupted>() && action.section == Recurrence::OneTime {
        RunResult::Unknown
    } else {
        RunResult::Failed
    };
    RunOutcome::new(result, Some(format!("{error:#}")))
}

fn record_agent_run(
    tx: &Tx,
    title: &str,
    result: &Result<Option<String>>,
    started: Instant,
) -> Result<()> {
    let (reply, error) = match result {
        Ok(reply) => (reply.clone(), None),
        Err(error) => (None, Some(format!("{error:#}"))),
    };
    if let Some(reply) = &reply
        && !quiet::is_quiet(reply)
    {
        tx.add_reply(&tx.redactor.mask(title), &tx.redactor.mask(reply))?;
    }
    let task = title.to_owned();
    let event = AuditEvent::HeartbeatAgent { task, reply };
    let duration = started.elapsed();
    tx.record_attempt(&Actor::heartbeat(), event, Attempt { duration, error })?;
    Ok(())
}
