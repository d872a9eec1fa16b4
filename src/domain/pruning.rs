//! Removes old calls, sessions, cards, messages and audit lines, when the owner says so.
//!
//! A prune is recorded before it removes anything, and each of its steps can be repeated. So one
//! that is killed is finished by the next.

use std::fs;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::base::model::{Actor, Timestamp};
use crate::base::os::disk;
use crate::base::os::stop::StopSignal;
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::gate::settings_drift;
use crate::domain::sessions::state;
use crate::store::{PruneCounts, PruneScope, Store};

const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;
/// If no hook has run for this long, none is likely to during the next seconds.
const QUIET_PERIOD: Duration = Duration::from_mins(5);

/// What a prune removes.
pub struct PrunePlan {
    /// It is later than the time that was asked for, if an unfinished prune had a later one.
    pub before: Timestamp,
    pub counts: PruneCounts,
}

pub struct PruneOutcome {
    pub plan: PrunePlan,
    pub freed_bytes: u64,
    /// Why the database's file has not shrunk, if it has not.
    pub kept_space: Option<String>,
}

impl PrunePlan {
    pub fn is_empty(&self) -> bool {
        self.counts == PruneCounts::default()
    }

    /// Such as "3 calls, 1 ended session, 0 decided cards, 0 read messages and 9 audit lines".
    pub fn describe(&self) -> String {
        let lines = plural(self.counts.audit_lines, "audit line");
        format!("{} and {lines}", describe_rows(self.counts))
    }
}

fn describe_rows(counts: PruneCounts) -> String {
    let parts = [
        plural(counts.calls, "call"),
        plural(counts.sessions, "ended session"),
        plural(counts.cards, "decided card"),
        plural(counts.messages, "read message"),
    ];
    parts.join(", ")
}

/// Says what [`prune`] would remove, and changes nothing.
pub fn preview(store: &Store, before: Timestamp) -> Result<PrunePlan> {
    let before = with_unfinished_prune(store, before)?;
    let cut = store.preview_audit_cut(before)?;
    plan(
        store,
        &scope(store, before, cut.first_kept_seq())?,
        cut.lines,
    )
}

/// Says what `retention.days` would remove at once. It does not read the audit log, so it is quick
/// enough for a card.
pub fn describe_retention(store: &Store, days: u32) -> Result<String> {
    let before = retention_limit(days);
    let rows = describe_rows(store.count_old_rows(&scope(store, before, i64::MAX)?)?);
    let day = before.local("%Y-%m-%d");
    Ok(format!("{rows} and the audit lines from before {day}"))
}

/// Removes what is older than `before`, and gives the space back.
pub fn prune(
    context: &Context,
    by: &Actor,
    before: Timestamp,
    stop: &StopSignal,
) -> Result<PruneOutcome> {
    let store = &context.store;
    let lock = store.lock_storage(stop)?;
    let bytes_at_start = store.space_used()?.total_bytes;
    let before = with_unfinished_prune(store, before)?;
    let cut = store.prepare_audit_cut(&lock, before)?;
    let scope = scope(store, before, cut.first_kept_seq())?;
    let plan = plan(store, &scope, cut.lines)?;

    if !plan.is_empty() {
        // Otherwise a prune would wipe out the traces of tampering.
        if let Some(problem) = store.verify_audit()?.problem {
            bail!(
                "nothing was pruned, because the audit log does not verify: {problem}. Once you \
                 know why, run `mudpuppy audit rotate` to acknowledge it"
            );
        }
        store.write(|tx| tx.record_prune(by, before, &cut, plan.counts))?;
    }
    // The disk may be nearly full, so the steps that need free space come last.
    store.remove_cut_files(&lock, &cut)?;
    if !plan.is_empty() {
        store.delete_old_rows(&scope, stop)?;
    }
    store.delete_unused_blobs()?;
    remove_unused_lock_files(context)?;
    let kept_space = shrink_database(store, stop).err();
    store.trim_cut_file(&lock, &cut, stop)?;
    store.compress_all_audit_files(&lock, stop)?;
    store.write(|tx| tx.set_unfinished_prune(None))?;
    Ok(PruneOutcome {
        plan,
        freed_bytes: bytes_at_start.saturating_sub(store.space_used()?.total_bytes),
        kept_space: kept_space.map(|error| format!("{error:#}")),
    })
}

/// The time before which the background task removes records now, if it removes any.
///
/// A hand edit takes effect at once for other settings. This one cannot be undone, so a shorter
/// period counts only once the owner has kept the edit.
pub fn due_limit(context: &Context, configured_days: Option<u32>) -> Result<Option<Timestamp>> {
    let mut limit = None;
    if let Some(days) = configured_days
        && let Some(reviewed_days) = settings_drift::reviewed_config(context)?.retention.days
    {
        limit = Some(retention_limit(days.max(reviewed_days)));
    }
    Ok(limit.max(context.store.unfinished_prune()?))
}

/// It moves on once a day, at midnight UTC, so that the log is not cut anew all the time.
pub fn retention_limit(days: u32) -> Timestamp {
    let today = Timestamp::now().0.div_euclid(DAY_MILLIS);
    Timestamp((today - i64::from(days)) * DAY_MILLIS)
}

fn with_unfinished_prune(store: &Store, before: Timestamp) -> Result<Timestamp> {
    Ok(before.max(store.unfinished_prune()?.unwrap_or(before)))
}

fn scope(store: &Store, before: Timestamp, first_kept_seq: i64) -> Result<PruneScope> {
    let now = Timestamp::now();
    let mut sessions = store.agent_sessions(now.minus(state::MAX_IDLE_SILENCE))?;
    sessions.retain(|session| !state::has_ended(session, now));
    Ok(PruneScope {
        before,
        first_kept_seq,
        open_sessions: sessions.into_iter().map(|session| session.id).collect(),
    })
}

fn plan(store: &Store, scope: &PruneScope, audit_lines: u64) -> Result<PrunePlan> {
    let counts = PruneCounts {
        audit_lines: usize::try_from(audit_lines)?,
        ..store.count_old_rows(scope)?
    };
    Ok(PrunePlan {
        before: scope.before,
        counts,
    })
}

/// A hook that is killed just after its call was decided leaves its lock file behind.
fn remove_unused_lock_files(context: &Context) -> Result<()> {
    let folder = disk::unless_missing(fs::read_dir(context.home.waiting_hook_locks()))?;
    // A hook creates its file under the write lock, just before it commits its request.
    let entries = folder.into_iter().flatten();
    context.store.write_each(entries, |tx, entry| {
        let entry = entry?;
        if !tx.is_request_pending(&entry.file_name().to_string_lossy())? {
            disk::unless_missing(fs::remove_file(entry.path()))?;
        }
        Ok(())
    })
}

fn shrink_database(store: &Store, stop: &StopSignal) -> Result<()> {
    let quiet_since = Timestamp::now().minus(QUIET_PERIOD);
    let sessions = store.agent_sessions(quiet_since)?;
    let is_agent_at_work = sessions.iter().any(|it| it.last_seen_at >= quiet_since);
    if is_agent_at_work && store.needs_slow_rewrite()? {
        bail!(
            "an older release made the database, and it has to be rewritten once, which would \
             keep agents waiting; prune again when none has worked for five minutes"
        );
    }
    store.give_space_back(stop)
}
