//! Daily limits, counted in the database so that they hold across processes. A day ends at midnight in the heartbeat's zone.

use anyhow::{Result, ensure};
use strum::VariantArray as _;

use crate::base::config::{BudgetKind, Config};
use crate::base::model::{Actor, Timestamp};
use crate::domain::outbox;
use crate::store::audit::AuditEvent;
use crate::store::{Store, Tx};

fn today(config: &Config) -> String {
    Timestamp::now()
        .civil(&config.heartbeat.hours().zone())
        .date()
        .to_string()
}

fn explained(lane: BudgetKind, limit: u32) -> String {
    format!(
        "today's budget.{lane} of {limit} is used up, so that is paused until midnight or until the owner raises it"
    )
}

pub fn used(store: &Store, config: &Config, lane: BudgetKind) -> Result<u32> {
    store.budget_used(lane.into(), &today(config))
}

/// Why the lane is paused, if it is.
pub fn obstacle(store: &Store, config: &Config, lane: BudgetKind) -> Result<Option<String>> {
    let Some(limit) = lane.limit(config) else {
        return Ok(None);
    };
    Ok((used(store, config, lane)? >= limit).then(|| explained(lane, limit)))
}

pub fn obstacles(store: &Store, config: &Config) -> Result<Vec<String>> {
    BudgetKind::VARIANTS
        .iter()
        .filter_map(|lane| obstacle(store, config, *lane).transpose())
        .collect()
}

pub fn spend(tx: &Tx, config: &Config, lane: BudgetKind) -> Result<()> {
    let obstacle = obstacle(tx, config, lane)?;
    ensure!(obstacle.is_none(), obstacle.unwrap_or_default());
    count(tx, config, lane, 1)
}

/// The owner is told by the count that reaches the limit, and so once.
pub fn count(tx: &Tx, config: &Config, lane: BudgetKind, amount: u32) -> Result<()> {
    let before = used(tx, config, lane)?;
    let after = before.saturating_add(amount);
    tx.set_budget_used(lane.into(), &today(config), after)?;
    let Some(limit) = lane
        .limit(config)
        .filter(|limit| before < *limit && *limit <= after)
    else {
        return Ok(());
    };
    let budget = lane.to_string();
    tx.record(
        &Actor::system(),
        AuditEvent::BudgetReached { budget, limit },
    )?;
    outbox::tell_approvers(tx, config, &format!("Budget: {}.", explained(lane, limit)))
}
