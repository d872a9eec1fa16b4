//! Ticks the boxes of a finished one-time task in `HEARTBEAT.md`.

use anyhow::Result;

use super::Plan;
use super::plan::list_items;
use crate::base::config::Config;
use crate::base::model::{Actor, ChangeKind, HeartbeatAction, SoulFile};
use crate::domain::context::Context;
use crate::domain::soul::Workspace;
use crate::store::Tx;

/// A write fails if an editor saves the file at the same moment, so it is tried this many times.
const WRITE_ATTEMPTS: usize = 3;

/// Works on the file as it is now, so edits that were made during the run are kept.
pub fn tick_off(context: &Context, action: &HeartbeatAction) -> Result<()> {
    let config = context.config()?;
    let store = &context.store;
    let attempt = || store.write(|tx| write_ticks(tx, context, &config, action));
    for _ in 1..WRITE_ATTEMPTS {
        if attempt().is_ok() {
            return Ok(());
        }
    }
    attempt()
}

fn write_ticks(
    tx: &Tx,
    context: &Context,
    config: &Config,
    action: &HeartbeatAction,
) -> Result<()> {
    let workspace = Workspace::with_config(context, config.clone());
    let reason = format!("done: {}", action.title);
    let has_changed = workspace.rewrite(
        tx,
        SoulFile::Heartbeat,
        (ChangeKind::Tick, &Actor::heartbeat(), &reason),
        |text| {
            let plan = Plan::parse(text, config, &tx.redactor, context.tools);
            Ok(list_items::tick_items(text, &lines_to_tick(&plan, action)))
        },
    )?;
    // With its record gone, the task counts as new if the owner clears the box again.
    if has_changed {
        tx.drop_task(&action.task_id)?;
    }
    Ok(())
}

fn lines_to_tick(plan: &Plan, action: &HeartbeatAction) -> Vec<usize> {
    if let Some(task) = plan.task(&action.task_id) {
        return task.open_items.iter().map(|(number, _)| *number).collect();
    }
    // The task was edited during the run, which changed its id, so it is found by its heading. A
    // box that the edit added has not been done, and stays open.
    let heading = action.task_text.lines().next();
    let mut one_time_tasks = plan.tasks.iter().filter(|task| task.is_once);
    let Some(edited) = one_time_tasks.find(|task| task.text.lines().next() == heading) else {
        return Vec::new();
    };
    edited
        .open_items
        .iter()
        .filter(|(_, text)| action.task_text.lines().any(|line| line == text))
        .map(|(number, _)| *number)
        .collect()
}
