//! Carries out the work of a decided request, once.
//!
//! A decision claims its work, and the deciding process holds `work.lock` until the outcome is
//! stored. The lock is released if that process dies. So a process that gets the lock and finds
//! claimed work knows that the work was abandoned.
//!
//! What the work is for each type of request is in [`payloads`].

mod payloads;

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde_json::json;

pub(super) use payloads::{HaltEffect, work_for};

use self::payloads::WorkContext;
use crate::base::model::{Actor, Outcome, Request};
use crate::base::os::disk;
use crate::domain::context::Context;
use crate::domain::requests::queue;
use crate::store::RequestFilter;

const INTERRUPTED: &str = "mudpuppy stopped while carrying this out, and it is not safe to try \
                           again; check whether it took effect";

/// Waits for the work lock, and then finishes any abandoned work. The lock is held until the
/// returned file is dropped.
pub(super) fn lock_work(context: &Context) -> Result<File> {
    let lock = disk::open_private(&lock_path(context))?;
    lock.lock().context("cannot lock data/work.lock")?;
    finish_abandoned(context)?;
    Ok(lock)
}

/// Finishes abandoned work, unless another process holds the lock. This needs no `Owner`, because
/// the owner has decided already.
pub fn recover_abandoned_work(context: &Context) -> Result<()> {
    if claimed_requests(context)?.is_empty() {
        return Ok(());
    }
    if let Some(_lock) = disk::try_lock(&lock_path(context))? {
        finish_abandoned(context)?;
    }
    Ok(())
}

/// Does a request's work and stores the outcome. The caller must hold the work lock.
///
/// Work that fails gets the outcome `failed`. An error means that no outcome was stored.
pub(super) fn carry_out(context: &Context, request: &Request, by: &Actor) -> Result<()> {
    context.store.write(|tx| {
        // The inner transaction rolls back what failed work wrote, while its outcome is kept.
        let performed = tx.write(|tx| {
            let work = WorkContext {
                context,
                tx,
                request,
                by,
            };
            work_for(&request.payload).perform(&work)
        });
        let (outcome, result) = match performed {
            Ok(result) => (Outcome::Done, result),
            Err(error) => (Outcome::Failed, json!({"error": format!("{error:#}")})),
        };
        queue::finish(tx, request, by, outcome, result)
    })
}

fn lock_path(context: &Context) -> PathBuf {
    context.home.data().join("work.lock")
}

/// Returns the decided requests that have no outcome yet, apart from those that the scheduler
/// runs under its own lock.
fn claimed_requests(context: &Context) -> Result<Vec<Request>> {
    let mut claimed = context.store.requests(RequestFilter::Claimed)?;
    claimed.retain(|request| !work_for(&request.payload).is_run_by_scheduler());
    Ok(claimed)
}

/// Does abandoned work again where that is safe, and otherwise gives it the outcome `unknown`.
fn finish_abandoned(context: &Context) -> Result<()> {
    let system = Actor::system();
    for request in claimed_requests(context)? {
        let work = work_for(&request.payload);
        if work.halt_effect() == HaltEffect::BlocksApprovalAndWork
            && context.store.halt()?.is_some()
        {
            continue;
        }
        if work.is_safe_to_repeat(context, &request)? {
            carry_out(context, &request, &system)?;
        } else {
            let result = json!({"error": INTERRUPTED});
            context
                .store
                .write(|tx| queue::finish(tx, &request, &system, Outcome::Unknown, result))?;
        }
    }
    Ok(())
}
