//! Keeping records and cards in step with the file, and ticking off what is done.

use anyhow::Result;

use super::plan::lines;
use super::{Agenda, Plan};
use crate::base::model::{
    Actor, ChangeKind, HeartbeatAction, Request, RequestType, RunResult, Sha256Hash, SoulFile,
    Timestamp,
};
use crate::base::text::one_line;
use crate::domain::context::Context;
use crate::domain::requests::queue;
use crate::domain::soul::Workspace;
use crate::store::Tx;

/// The file is written at most this often for one tick, when an editor keeps getting there first.
const TICK_TRIES: usize = 3;

enum Chore {
    Meet(Sha256Hash),
    Drop(Sha256Hash),
    Disallow(Sha256Hash),
    Withdraw(Box<Request>),
}

/// What was known, allowed or asked of a task goes when the task is edited.
pub fn tidy(context: &Context) -> Result<()> {
    // Looked at twice so that the usual case takes no write lock.
    if chores(context)?.is_empty() {
        return Ok(());
    }
    context.store.write(|tx| {
        chores(context)?.iter().try_for_each(|chore| match chore {
            Chore::Meet(id) => tx.update_task(id, |_| {}),
            Chore::Drop(id) => tx.drop_task(id),
            Chore::Disallow(id) => tx.update_task(id, |record| record.allowed_seal = None),
            Chore::Withdraw(card) => queue::expire(
                tx,
                card,
                Some("the task has been edited, ticked off or removed"),
            ),
        })
    })
}

fn chores(context: &Context) -> Result<Vec<Chore>> {
    // Broken settings stop the heartbeat, and are reported wherever they are read.
    let Ok(config) = context.config() else {
        return Ok(Vec::new());
    };
    let Agenda {
        plan,
        records,
        is_blank,
        ..
    } = Agenda::load(context, &config)?;
    // A timed task counts from when it is met, so one that is met while the heartbeat is off would be overdue later.
    let unmet = plan
        .tasks
        .iter()
        .filter(|task| config.heartbeat.enabled && !records.contains_key(&task.id));
    let mut chores: Vec<_> = unmet.map(|task| Chore::Meet(task.id.clone())).collect();
    for (id, record) in records.into_iter().filter(|_| !is_blank) {
        match plan.task(&id) {
            None if record.result != Some(RunResult::Running) => chores.push(Chore::Drop(id)),
            Some(task) if record.allowed_seal.is_some_and(|seal| seal != task.seal) => {
                chores.push(Chore::Disallow(id))
            }
            _ => {}
        }
    }
    let stands = |action: &HeartbeatAction| {
        plan.task(&action.task_id)
            .is_some_and(|task| task.seal == action.seal)
    };
    let cards = context
        .store
        .pending_of_type(RequestType::HeartbeatAction)?
        .into_iter();
    let moot = cards.filter(|card| !is_blank && !card.payload.task().is_some_and(stands));
    chores.extend(moot.map(|card| Chore::Withdraw(card.into())));
    Ok(chores)
}

pub fn note_result(
    tx: &Tx,
    task: &Sha256Hash,
    result: RunResult,
    note: Option<&str>,
    tied_to: Option<&str>,
) -> Result<()> {
    let note = note.map(|note| one_line(&tx.redactor.mask(note), 2000));
    tx.update_task(task, |record| {
        record.failures = match result {
            RunResult::Failed | RunResult::Unknown => record.failures + 1,
            RunResult::Done => 0,
            _ => record.failures,
        };
        (record.result, record.result_at) = (Some(result), Some(Timestamp::now()));
        (record.note, record.linked_id) = (note, tied_to.map(str::to_owned));
    })
}

/// Ticks the boxes of a one-time task in the file as it is now. A box that was added to its section meanwhile stays open.
pub fn tick_off(context: &Context, done: &HeartbeatAction) -> Result<()> {
    let config = context.config()?;
    let (workspace, by, reason) = (
        Workspace::with(context, config.clone()),
        Actor::heartbeat(),
        format!("done: {}", done.title),
    );
    let tick = |tx: &Tx| {
        let has_ticked = workspace.rewrite(
            tx,
            SoulFile::Heartbeat,
            (ChangeKind::Tick, &by, &reason),
            |file| {
                let plan = Plan::read(file, &config, &tx.redactor, context.tools);
                let was_done =
                    |(_, text): &&(usize, String)| done.task_text.lines().any(|line| line == text);
                let numbers: Vec<usize> = match plan.task(&done.task_id) {
                    Some(task) => task.boxes.iter().map(|(number, _)| *number).collect(),
                    None => {
                        let heading = done.task_text.lines().next();
                        let edited = plan
                            .tasks
                            .iter()
                            .find(|task| task.is_once && task.text.lines().next() == heading);
                        edited
                            .into_iter()
                            .flat_map(|task| &task.boxes)
                            .filter(was_done)
                            .map(|(number, _)| *number)
                            .collect()
                    }
                };
                Ok(lines::ticked(file, &numbers))
            },
        )?;
        // If the owner opens the box again, that is a new task.
        if has_ticked {
            tx.drop_task(&done.task_id)
        } else {
            Ok(())
        }
    };
    (1..TICK_TRIES).fold(context.store.write(tick), |tried, _| {
        tried.or_else(|_| context.store.write(tick))
    })
}
