//! `mudpuppy audit`: reads, verifies and rotates the audit log.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;
use serde_json::json;

use super::output::{BOLD, CYAN, DIM, Output, PLAIN, RED};
use super::presence::require_owner;
use crate::base::model::Timestamp;
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::review::{TextFilter, summarize_entry};
use crate::store;
use crate::store::audit::{self, AuditBatch, AuditEntry, AuditFollower, VerifyReport};

#[derive(Subcommand)]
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
    /// Print the entries that match, oldest first
    Search(AuditSearchArgs),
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

#[derive(Args)]
pub struct AuditSearchArgs {
    /// Words that must all occur, in any letter case; a leading ! inverts the search
    query: Vec<String>,
    /// Only this tool or event
    #[arg(long)]
    tool: Option<String>,
    /// Only from this source: mcp, cli, tui or system
    #[arg(long)]
    source: Option<String>,
    /// Only failures
    #[arg(long)]
    failed: bool,
    /// Only the last N matches
    #[arg(short = 'n', long = "lines", value_name = "N")]
    count: Option<usize>,
    /// Read the rotated files too
    #[arg(long)]
    all: bool,
}

impl AuditCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::Tail { count, follow } => tail(context, output, count, follow),
            Self::Search(args) => search(context, output, &args),
            Self::Stats { all } => stats(context, output, all),
            Self::Verify => verify(context, output),
            Self::Rotate => rotate(context, output),
        }
    }
}

fn tail(context: &Context, output: &mut Output, count: usize, follow: bool) -> Result<()> {
    let (mut follower, batch) = AuditFollower::start(&context.home.audit_log(), count)?;
    print_batch(output, batch)?;
    if !follow {
        return Ok(());
    }
    store::block_until(&context.home, || {
        if is_stdout_closed()? {
            return Ok(Some(()));
        }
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

fn search(context: &Context, output: &mut Output, args: &AuditSearchArgs) -> Result<()> {
    let text_filter = TextFilter::new(&args.query.join(" "));
    let redactor = context.redactor()?;
    let mut last_matches = VecDeque::new();
    let malformed = for_each_entry(context, args.all, |entry| {
        if !args.flags_match(&entry) {
            return Ok(());
        }
        // The text is matched after masking. Otherwise repeated searches could spell out a secret.
        let entry = entry.masked(&redactor);
        if !text_filter.matches_entry(&entry) {
            return Ok(());
        }
        let Some(count) = args.count else {
            return print_entry(output, &entry);
        };
        last_matches.push_back(entry);
        if last_matches.len() > count {
            last_matches.pop_front();
        }
        Ok(())
    })?;
    if !args.all && !context.store.audit_archives()?.is_empty() {
        output.warn("the rotated files were not searched; --all includes them");
    }
    let entries = last_matches.into();
    print_batch(output, AuditBatch { entries, malformed })
}

impl AuditSearchArgs {
    /// Whether the entry passes `--tool`, `--source` and `--failed`.
    fn flags_match(&self, entry: &AuditEntry) -> bool {
        let matches = |wanted: Option<&str>, actual: &str| {
            wanted.is_none_or(|wanted| wanted.eq_ignore_ascii_case(actual))
        };
        matches(self.tool.as_deref(), &entry.tool)
            && matches(self.source.as_deref(), &entry.source)
            && !(self.failed && entry.success)
    }
}

/// Visits the entries oldest first, and returns the number of malformed lines.
fn for_each_entry(
    context: &Context,
    include_rotated: bool,
    mut visit: impl FnMut(AuditEntry) -> Result<()>,
) -> Result<usize> {
    let mut files = Vec::new();
    if include_rotated {
        files = context.store.audit_archives()?;
    }
    files.push(context.home.audit_log());
    files.iter().map(|file| audit::scan(file, &mut visit)).sum()
}

fn print_batch(output: &mut Output, batch: AuditBatch) -> Result<()> {
    for entry in batch.entries {
        let entry = entry.masked(&output.redactor);
        print_entry(output, &entry)?;
    }
    if batch.malformed > 0 {
        let lines = plural(batch.malformed, "malformed line");
        output.warn(&format!("skipped {lines}"));
    }
    output.flush()
}

fn print_entry(output: &mut Output, entry: &AuditEntry) -> Result<()> {
    if output.wants_json {
        return output.json_line(entry);
    }
    let actor = entry.actor.as_deref().unwrap_or("-");
    let tool_style = if entry.success { CYAN } else { RED };
    output.line(&[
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
    stats.malformed = for_each_entry(context, include_rotated, |entry| {
        stats.add(entry);
        Ok(())
    })?;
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
