//! `mudpuppy prune`, and the preview that comes before `retention.days` is set.

use std::io::{IsTerminal as _, stdin};

use anyhow::{Result, bail, ensure};
use clap::Args;
use serde::Serialize;

use super::output::Output;
use super::presence::require_owner;
use super::prompt;
use crate::base::model::Timestamp;
use crate::base::text::byte_size;
use crate::domain::context::Context;
use crate::domain::pruning::{self, PrunePlan};
use crate::domain::review::audit::period;
use crate::store::PruneCounts;

const WHAT_STAYS: &str =
    "Memories, the history of the soul files, unread messages and open requests stay.";

#[derive(Args)]
pub struct PruneArgs {
    /// Remove what is older than this: 90d, 6mo, 1y, yesterday, 2026-01-31 or 2026-01-31T14:30
    #[arg(long, value_name = "T")]
    before: String,
    /// Do not ask for confirmation; with no terminal and without this, nothing is removed
    #[arg(long, short)]
    yes: bool,
}

/// The output of `prune --json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PruneJson {
    before: Timestamp,
    /// False if the counts only say what would go.
    pruned: bool,
    #[serde(flatten)]
    counts: PruneCounts,
    freed_bytes: u64,
}

impl PruneArgs {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        let owner = require_owner(context, "prune")?;
        let without_unit = self
            .before
            .trim()
            .strip_suffix(['m', 'M'])
            .map(str::trim_end);
        if let Some(number) = without_unit.and_then(|it| it.parse::<u32>().ok()) {
            bail!("{number}m could be months or minutes; write {number}mo or {number}min");
        }
        let now = Timestamp::now();
        let before = *period(Some(&self.before), None, &now.zoned())?.start();
        ensure!(
            before <= now,
            "{} is in the future; name a time that has passed, such as 90d",
            before.date_and_time()
        );

        let plan = pruning::preview(&context.store, before)?;
        if !output.wants_json {
            print_plan(output, &plan)?;
        }
        if !self.yes && !is_confirmed(output, &plan)? {
            return report_preview(output, &plan);
        }

        let outcome = owner.prune(context, plan.before)?;
        if let Some(reason) = &outcome.kept_space {
            output.warn(&format!(
                "the database has not shrunk, but new records will fill its free space: {reason}"
            ));
        }
        let json = PruneJson {
            before: outcome.plan.before,
            pruned: true,
            counts: outcome.plan.counts,
            freed_bytes: outcome.freed_bytes,
        };
        let text = format!("Done; {} given back.", byte_size(outcome.freed_bytes));
        output.report(&json, &text)
    }
}

fn print_plan(output: &mut Output, plan: &PrunePlan) -> Result<()> {
    let time = plan.before.date_and_time();
    if plan.is_empty() {
        output.text(&format!("There is nothing to remove from before {time}."))?;
    } else {
        output.text(&format!("To remove, from before {time}:"))?;
        output.text(&format!("  {}\n{WHAT_STAYS}", plan.describe()))?;
    }
    output.flush()
}

fn can_ask(output: &Output) -> bool {
    stdin().is_terminal() && !output.wants_json
}

fn is_confirmed(output: &Output, plan: &PrunePlan) -> Result<bool> {
    if plan.is_empty() || !can_ask(output) {
        return Ok(false);
    }
    ensure!(
        prompt::confirm("Remove them for good?")?,
        "not confirmed; nothing was removed"
    );
    Ok(true)
}

fn report_preview(output: &mut Output, plan: &PrunePlan) -> Result<()> {
    let json = PruneJson {
        before: plan.before,
        pruned: false,
        counts: plan.counts,
        freed_bytes: 0,
    };
    if plan.is_empty() && !output.wants_json {
        return Ok(());
    }
    output.report(&json, "Nothing was removed. To remove them, add --yes.")
}

/// Shows what keeping only `days` would remove at once, and asks someone at a terminal to confirm.
pub fn confirm_retention(context: &Context, output: &mut Output, days: u32) -> Result<()> {
    let plan = pruning::preview(&context.store, pruning::retention_limit(days))?;
    if !output.wants_json {
        print_plan(output, &plan)?;
    } else if !plan.is_empty() {
        output.warn(&format!("this will remove {}", plan.describe()));
    }
    if !plan.is_empty() && can_ask(output) {
        ensure!(
            prompt::confirm("Let the background task remove them, and more each day?")?,
            "not confirmed; nothing was changed"
        );
    }
    Ok(())
}
