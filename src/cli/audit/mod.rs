//! `mudpuppy audit`: reads, verifies and rotates the audit log.

mod search;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Result, bail};
use clap::Subcommand;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;
use serde_json::json;

use self::search::AuditSearchArgs;
use super::output::{BOLD, CYAN, DIM, Output, PLAIN, RED};
use super::presence::require_owner;
use crate::base::config::secrets;
use crate::base::model::Timestamp;
use crate::base::os::home::Home;
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::review::summarize_entry;
use crate::store;
use crate::store::audit::{self, AuditBatch, AuditEntry, VerifyReport};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum AuditCommand {
    /// Print the last entries, oldest first
    Tail {
        /// How many entries to print
        #[arg(short = 'n', long = "lines", default_value_t = 50, value_name = "N")]
        count: usize,
        /// Keep printing new entries, even after the log is rotated
        #[arg(short, long)]
        follow: bool,
    },
    /// Print the calls and other entries that match, oldest first
    Search(Box<AuditSearchArgs>),
    /// Count entries by tool and by source
    Stats {
        /// Read the rotated files too
        #[arg(long)]
        all: bool,
    },
    /// Check the hash chain, and that the log's decisions match the database
    Verify,
    /// Archive the log and start a new one, acknowledging any damage (owner only)
    Rotate,
}

impl AuditCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::Tail { count, follow } => tail(context, output, count, follow),
            Self::Search(args) => args.run(context, output),
            Self::Stats { all } => stats(context, output, all),
            Self::Verify => verify(context, output),
            Self::Rotate => rotate(context, output),
        }
    }

    /// Runs the command if it can do without the database, and returns whether it could.
    pub fn run_without_database(&self, home: &Home, output: &mut Output) -> Result<bool> {
        let Self::Tail {
            count,
            follow: false,
        } = *self
        else {
            return Ok(false);
        };
        let Some(batch) = audit::quick_tail(home, count) else {
            return Ok(false);
        };
        output.redactor = secrets::redactor(home)?;
        print_batch(output, batch)?;
        Ok(true)
    }
}

fn tail(context: &Context, output: &mut Output, count: usize, follow: bool) -> Result<()> {
    let (mut follower, batch) = context.store.follow_audit_log(count)?;
    print_batch(output, batch)?;
    if !follow {
        return Ok(());
    }
    context.store.file().watch_for_overwriting();
    store::block_until(&context.home, || {
        if is_stdout_closed()? {
            return Ok(Some(()));
        }
        context.store.file().check()?;
        let batch = follower.poll()?;
        if !batch.entries.is_empty() {
            // The owner may have stored a secret since this command started.
            output.redactor = context.redactor()?;
        }
        print_batch(output, batch)?;
        Ok(None)
    })
}

/// Checks without writing, so that `tail -f | head` ends even if no further entry comes.
fn is_stdout_closed() -> Result<bool> {
    let stdout = std::io::stdout();
    let mut descriptors = [PollFd::new(&stdout, PollFlags::empty())];
    let no_wait = Timespec::default();
    rustix::io::retry_on_intr(|| poll(&mut descriptors, Some(&no_wait)))?;
    let events = descriptors[0].revents();
    Ok(events.intersects(PollFlags::ERR | PollFlags::HUP))
}

fn print_batch(output: &mut Output, batch: AuditBatch) -> Result<()> {
    for entry in batch.entries {
        let entry = entry.masked(&output.redactor);
        print_entry(output, &entry)?;
    }
    warn_of_malformed(output, batch.malformed);
    output.flush()
}

fn warn_of_malformed(output: &mut Output, count: usize) {
    if count > 0 {
        output.warn(&format!("skipped {}", plural(count, "malformed line")));
    }
}

fn print_entry(output: &mut Output, entry: &AuditEntry) -> Result<()> {
    if output.wants_json {
        return output.json_line(entry);
    }
    let actor = entry.actor.as_deref().unwrap_or("-");
    let tool_style = if entry.success { CYAN } else { RED };
    output.masked_line(&[
        (DIM, &entry.timestamp.date_and_time()),
        (PLAIN, &format!("  {:<6}  {actor:<18}  ", entry.source)),
        (tool_style, &format!("{:<20}  ", entry.tool)),
        (PLAIN, &summarize_entry(entry)),
    ])
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct AuditStats {
    entries: usize,
    failed: usize,
    malformed: usize,
    first: Option<Timestamp>,
    last: Option<Timestamp>,
    by_tool: BTreeMap<String, usize>,
    by_source: BTreeMap<String, usize>,
}

impl AuditStats {
    fn add(&mut self, entry: AuditEntry) {
        self.entries += 1;
        self.failed += usize::from(!entry.success);
        self.first.get_or_insert(entry.timestamp);
        self.last = Some(entry.timestamp);
        *self.by_tool.entry(entry.tool).or_default() += 1;
        *self.by_source.entry(entry.source).or_default() += 1;
    }
}

fn stats(context: &Context, output: &mut Output, include_rotated: bool) -> Result<()> {
    let mut stats = AuditStats::default();
    for file in context.store.audit_files(include_rotated)? {
        stats.malformed += audit::scan(&file, |entry| {
            stats.add(entry);
            Ok(())
        })?;
    }
    if output.wants_json {
        return output.json_line(&stats);
    }
    output.text(&format!(
        "entries: {}, failed: {}, malformed lines: {}",
        stats.entries, stats.failed, stats.malformed
    ))?;
    if let Some((first, last)) = stats.first.zip(stats.last) {
        let range = format!("from {} to {}", first.date_and_time(), last.date_and_time());
        output.text(&range)?;
    }
    print_counts(output, "by tool", stats.by_tool)?;
    print_counts(output, "by source", stats.by_source)
}

/// Prints the largest count first.
fn print_counts(output: &mut Output, heading: &str, counts: BTreeMap<String, usize>) -> Result<()> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    output.line(&[(BOLD, heading)])?;
    for (name, count) in counts {
        output.line(&[(PLAIN, &format!("{count:>9}  {name}"))])?;
    }
    Ok(())
}

fn verify(context: &Context, output: &mut Output) -> Result<()> {
    let report = context.store.verify_audit()?;
    if output.wants_json {
        output.json_line(&report)?;
    } else if report.problem.is_none() {
        print_verified(output, &report)?;
    }
    for name in &report.missing_rotated_files {
        output.warn(&format!(
            "the rotated file {name} is missing, and no prune has removed it"
        ));
    }
    if let Some(problem) = &report.problem {
        bail!(
            "audit.log does not verify: {problem}. Once you know why, run \
             `mudpuppy audit rotate` to acknowledge it and start a new log"
        );
    }
    Ok(())
}

fn print_verified(output: &mut Output, report: &VerifyReport) -> Result<()> {
    let chained = plural(report.chained as usize, "chained line");
    let decisions = plural(report.decisions as usize, "decision");
    output.text(&format!(
        "ok: {chained}, {decisions} in agreement with the database"
    ))?;
    if report.unchained > 0 {
        let lines = plural(report.unchained as usize, "line");
        output.text(&format!(
            "{lines} from before the chain began cannot be checked"
        ))?;
    }
    if report.torn_last_write {
        output.text("the last write was interrupted; the next one repairs it")?;
    }
    Ok(())
}

fn rotate(context: &Context, output: &mut Output) -> Result<()> {
    let rotation = require_owner(context, "audit rotate")?.rotate_audit_log(context)?;
    if let Some(problem) = context.store.flush_problem() {
        bail!("the rotation is recorded but not carried out yet: {problem}");
    }
    let mut text = format!("The old log is now data/{}.", rotation.archive_name);
    if let Some(problem) = &rotation.acknowledged_problem {
        text.push_str(&format!("\nAcknowledged: {problem}"));
    }
    let report = json!({
        "archivedAs": rotation.archive_name,
        "acknowledged": rotation.acknowledged_problem,
    });
    output.report(&report, &text)
}
