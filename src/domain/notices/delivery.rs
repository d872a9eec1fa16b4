//! Hands notices to `notify.command`: one at a time, and each item at most once.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Burst, Notice, NoticeItem, command, items};
use crate::base::config::{Config, ConfigFile};
use crate::base::model::Timestamp;
use crate::base::os::disk;
use crate::store::Store;

/// The name under which the command's failure is stored and shown.
const JOB_NAME: &str = "notify";
const LOOK_INTERVAL: Duration = Duration::from_millis(200);
/// This is well over `MAX_ITEM_AGE`, because a call's card may come long after the call.
const KEEP_ANNOUNCED: Duration = Duration::from_hours(48);

/// Announces everything that is new, and returns when nothing is left. If another process is doing
/// that, it returns at once.
pub fn deliver_all(store: &Store) -> Result<()> {
    while let Some(lock) = disk::try_lock(&store.home().notifier_lock())? {
        while let Some((config, items)) = gather_burst(store)? {
            deliver(store, &config, items)?;
        }
        drop(lock);
        // Whoever stored something just now saw the lock, and left it to this process.
        if unannounced(store, &load_config(store)?)?.is_empty() {
            break;
        }
    }
    Ok(())
}

/// Lists what the command has not been told yet. Without a command there is nothing to tell.
pub fn unannounced(store: &Store, config: &Config) -> Result<Vec<NoticeItem>> {
    if config.notify.command.is_empty() {
        return Ok(Vec::new());
    }
    let mut items = items::survey(store, config)?.items;
    let announced = store.announced_keys()?;
    items.retain(|item| !announced.contains(&item.key));
    Ok(items)
}

/// Takes back the report of a failure once the command has been removed.
pub fn forget_failure_if_off(store: &Store, config: &Config) -> Result<()> {
    if config.notify.command.is_empty() {
        clear_failure(store)?;
    }
    Ok(())
}

fn load_config(store: &Store) -> Result<Config> {
    ConfigFile::load(store.home())?.settings()
}

/// Waits for the burst to end, and returns what is still open then, with the settings at that time.
fn gather_burst(store: &Store) -> Result<Option<(Config, Vec<NoticeItem>)>> {
    let mut burst = Burst::starting_at(Instant::now());
    let mut seen = HashSet::new();
    loop {
        let config = load_config(store)?;
        let items = unannounced(store, &config)?;
        if items.is_empty() {
            return Ok(None);
        }
        for item in &items {
            if seen.insert(item.key.clone()) {
                burst.add_arrival(Instant::now());
            }
        }
        if burst.is_over(config.notify.burst_gap.0, Instant::now()) {
            return Ok(Some((config, items)));
        }
        std::thread::sleep(LOOK_INTERVAL);
    }
}

fn deliver(store: &Store, config: &Config, items: Vec<NoticeItem>) -> Result<()> {
    // This comes first, so that a command that keeps failing is not run again and again.
    store.write(|tx| {
        tx.forget_announced_before(Timestamp::now().minus(KEEP_ANNOUNCED))?;
        items
            .iter()
            .try_for_each(|item| tx.mark_announced(&item.key))
    })?;
    let Some(notice) = Notice::of(items) else {
        return Ok(());
    };
    let Err(error) = command::run(store, config, &notice) else {
        return clear_failure(store);
    };
    tracing::warn!("{error:#}");
    store.write(|tx| {
        let failures = tx.job_failure_count(JOB_NAME)? + 1;
        let message = tx.redactor.mask(format!("{error:#}").trim_end());
        tx.set_job_failure(JOB_NAME, &message, failures)
    })
}

fn clear_failure(store: &Store) -> Result<()> {
    if store.job_is_failing(JOB_NAME)? {
        store.write(|tx| tx.clear_job_failure(JOB_NAME))?;
    }
    Ok(())
}
