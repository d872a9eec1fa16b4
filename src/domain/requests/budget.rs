//! Daily limits on what agents may use.
//!
//! Usage is counted in the database, so that a limit holds across processes. A day ends at
//! midnight in the heartbeat's time zone.

use anyhow::{Result, bail};
use strum::VariantArray as _;

use crate::base::config::{BudgetKind, Config};
use crate::base::model::{Actor, Timestamp};
use crate::domain::outbox;
use crate::store::audit::AuditEvent;
use crate::store::{Store, Tx};

/// Returns how much of a budget has been used today.
pub fn used(store: &Store, config: &Config, kind: BudgetKind) -> Result<u32> {
    store.budget_used(kind.into(), &today(config))
}

/// Returns a message that says the budget is used up, or `None` if some of it is left.
pub fn used_up_message(store: &Store, config: &Config, kind: BudgetKind) -> Result<Option<String>> {
    let Some(limit) = kind.limit(config) else {
        return Ok(None);
    };
    if used(store, config, kind)? < limit {
        return Ok(None);
    }
    Ok(Some(describe_used_up(kind, limit)))
}

/// Returns a message for each budget that is used up.
pub fn used_up_messages(store: &Store, config: &Config) -> Result<Vec<String>> {
    let mut messages = Vec::new();
    for &kind in BudgetKind::VARIANTS {
        if let Some(message) = used_up_message(store, config, kind)? {
            messages.push(message);
        }
    }
    Ok(messages)
}

/// Uses one unit of a budget, or fails if none is left.
pub fn spend(tx: &Tx, config: &Config, kind: BudgetKind) -> Result<()> {
    if let Some(message) = used_up_message(tx, config, kind)? {
        bail!(message);
    }
    add_usage(tx, config, kind, 1)
}

/// Adds to today's usage, even past the limit.
///
/// Only the call that reaches the limit tells the approvers, so they are told once.
pub fn add_usage(tx: &Tx, config: &Config, kind: BudgetKind, amount: u32) -> Result<()> {
    let used_before = used(tx, config, kind)?;
    let used_after = used_before.saturating_add(amount);
    tx.set_budget_used(kind.into(), &today(config), used_after)?;
    if let Some(limit) = kind.limit(config)
        && used_before < limit
        && limit <= used_after
    {
        report_limit_reached(tx, config, kind, limit)?;
    }
    Ok(())
}

fn report_limit_reached(tx: &Tx, config: &Config, kind: BudgetKind, limit: u32) -> Result<()> {
    let event = AuditEvent::BudgetReached {
        budget: kind.to_string(),
        limit,
    };
    tx.record(&Actor::system(), event)?;
    let message = format!("Budget: {}.", describe_used_up(kind, limit));
    outbox::tell_approvers(tx, config, &message)
}

fn describe_used_up(kind: BudgetKind, limit: u32) -> String {
    format!(
        "today's budget.{kind} of {limit} is used up; it starts again at midnight, or the \
         owner can raise it with `mudpuppy config set budget.{kind} N`"
    )
}

fn today(config: &Config) -> String {
    let zone = config.heartbeat.hours().zone();
    Timestamp::now().civil(&zone).date().to_string()
}
