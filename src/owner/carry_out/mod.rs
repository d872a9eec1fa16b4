//! Doing what was decided, once.
//!
//! A decision claims its work, and the decider holds `work.lock` until the outcome is stored. The lock dies with
//! its holder, so whoever gets it and finds claimed work knows that it was abandoned.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use serde_json::{Value, json};

use crate::base::config::{ConfigFile, KeyPath};
use crate::base::model::{
    Actor, FileDrift, MemoryChange, Outcome, Payload, Request, RequestStatus, SoulUpdate,
};
use crate::base::os::disk;
use crate::domain::context::Context;
use crate::domain::gate::settings_drift;
use crate::domain::memory::{self, MemoryDecision, MemoryWriter};
use crate::domain::requests::queue;
use crate::domain::soul::Workspace;
use crate::domain::telegram::pairing;
use crate::store::{RequestFilter, Tx};
use crate::tools;
use crate::tools::ToolEffect;

/// Waits for other deciders, and first finishes whatever a dead one left.
pub(super) fn take_turn(context: &Context) -> Result<File> {
    let lock = disk::open_private(&work_lock(context))?;
    lock.lock().context("cannot lock data/work.lock")?;
    finish_abandoned(context)?;
    Ok(lock)
}

/// Needs no `Owner`: the owner has decided already.
pub fn recover(context: &Context) -> Result<()> {
    if claimed(context)?.is_empty() {
        return Ok(());
    }
    disk::try_lock(&work_lock(context))?.map_or(Ok(()), |_turn| finish_abandoned(context))
}

pub(super) fn carry_out(context: &Context, request: &Request, by: &Actor) -> Result<()> {
    context.store.write(
        |tx| match tx.write(|tx| perform(context, tx, request, by)) {
            Ok(result) => queue::finish(tx, request, by, Outcome::Done, result),
            Err(error) => queue::finish(
                tx,
                request,
                by,
                Outcome::Failed,
                json!({"error": format!("{error:#}")}),
            ),
        },
    )
}

fn work_lock(context: &Context) -> PathBuf {
    context.home.data().join("work.lock")
}

/// Heartbeat tasks are the scheduler's, under a lock of its own.
fn claimed(context: &Context) -> Result<Vec<Request>> {
    Ok(context
        .store
        .requests(RequestFilter::Claimed)?
        .into_iter()
        .filter(|request| request.payload.task().is_none())
        .collect())
}

fn finish_abandoned(context: &Context) -> Result<()> {
    let system = Actor::system();
    for request in claimed(context)? {
        if matches!(request.payload, Payload::ToolRequest(_)) && context.store.halt()?.is_some() {
            continue;
        }
        if is_safe_to_repeat(context, &request)? {
            carry_out(context, &request, &system)?;
        } else {
            let result = json!({"error": "mudpuppy stopped while carrying this out, and it is not safe to try again"});
            context
                .store
                .write(|tx| queue::finish(tx, &request, &system, Outcome::Unknown, result))?;
        }
    }
    Ok(())
}

/// True when the world is provably either before the work or after it.
fn is_safe_to_repeat(context: &Context, request: &Request) -> Result<bool> {
    Ok(match &request.payload {
        // These do their work in the same transaction that stores the outcome.
        Payload::Question(_)
        | Payload::MemoryChange(_)
        | Payload::TelegramPair(_)
        | Payload::ToolCall(_)
        | Payload::SettingsDrift(_) => true,
        Payload::FileDrift(_) if request.status == RequestStatus::Approved => true,
        Payload::SoulUpdate(SoulUpdate {
            file,
            base_hash,
            new_hash,
            ..
        })
        | Payload::FileDrift(FileDrift {
            file,
            base_hash,
            new_hash,
            ..
        }) => Workspace::open(context)?
            .read(*file)
            .is_ok_and(|now| [base_hash, new_hash].contains(&&now.hash)),
        Payload::ConfigChange(change) => {
            let (document, key) = (
                ConfigFile::load(&context.home)?,
                KeyPath::parse(&change.path)?,
            );
            let (now, after) = (
                document.get(&key)?,
                document
                    .with(&key, &change.value)
                    .and_then(|changed| changed.get(&key)),
            );
            after.is_ok_and(|after| after == now) || now.unwrap_or_default() == change.previous
        }
        Payload::HeartbeatAction(_) => false,
        Payload::ToolRequest(call) => tools::find(&call.tool).is_ok_and(|spec| {
            spec.effect.only_reads() || spec.effect == ToolEffect::Sends || spec.handles_memory
        }),
    })
}

fn perform(context: &Context, tx: &Tx, request: &Request, by: &Actor) -> Result<Value> {
    Ok(match &request.payload {
        Payload::SoulUpdate(update) => {
            let workspace = Workspace::open(context)?;
            workspace.apply(tx, request, update)?;
            let mut result = json!({"file": update.file, "hash": update.new_hash, "edited": update.amendment.edited});
            result["partial"] = json!(update.amendment.hunks_applied.is_some());
            memory::note_soul_change(tx, &context.home.portable(&workspace.folder), update)?;
            result
        }
        Payload::FileDrift(drift) if request.status == RequestStatus::Approved => {
            Workspace::open(context)?.keep(tx, request, drift)?;
            json!({"file": drift.file, "hash": drift.new_hash})
        }
        Payload::FileDrift(drift) => {
            Workspace::open(context)?.revert(tx, request, drift)?;
            json!({"file": drift.file, "hash": drift.base_hash})
        }
        Payload::ConfigChange(change) => {
            super::write_setting(
                context,
                tx,
                by,
                &KeyPath::parse(&change.path)?,
                &change.value,
            )?;
            json!({"success": true, "path": change.path, "value": change.value})
        }
        Payload::MemoryChange(MemoryChange { target, successor }) => {
            let mut ledger = MemoryWriter::new(tx, &context.home, &context.config()?, by);
            match successor {
                Some(successor) => ledger.replace(target.id, successor.id)?,
                None => _ = ledger.rule(MemoryDecision::Forget, &[target.id])?,
            }
            json!({"success": true, "deleted": successor.is_none(), "supersededBy": successor.as_ref().map(|by| by.id)})
        }
        Payload::SettingsDrift(drift) if request.status == RequestStatus::Approved => {
            settings_drift::keep(tx, drift).map(|()| json!({"file": drift.file}))?
        }
        Payload::SettingsDrift(drift) => settings_drift::revert(&context.home, tx, drift)
            .map(|()| json!({"file": drift.file}))?,
        // The one who waits for it does the rest.
        Payload::Question(_) | Payload::ToolCall(_) => Value::Null,
        Payload::TelegramPair(pair) => {
            pairing::admit(tx, pair).map(|()| json!({"success": true, "userId": pair.user_id}))?
        }
        Payload::HeartbeatAction(_) => bail!("only the scheduler runs heartbeat tasks"),
        Payload::ToolRequest(call) => tools::run_approved(context, &request.requester, call)?,
    })
}
