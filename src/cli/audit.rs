//! `mudpuppy audit`.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Subcommand;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;
use serde_json::json;

use super::output::{BOLD, CYAN, DIM, Output, PLAIN, RED};
use crate::base::model::Timestamp;
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::review::{TextFilter, summarize_entry};
use crate::store::audit::{self, AuditBatch, AuditEntry, AuditFollower};

const FOLLOW_EVERY: Duration = Duration::from_millis(100);

#[derive(Subcommand)]
pub enum Command {
    /// Print the last entries, oldest first
    Tail {
        /// How many
        #[arg(short = 'n', long = "lines", default_value_t = 50, value_name = "N")]
        count: usize,
        /// Keep printing new entries, across rotations
        #[arg(short, long)]
        follow: bool,
    },
    /// Print the entries that match, oldest first
    Search {
        /// Words that all have to occur, in any letter case; a leading ! inverts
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
    },
    /// Count entries by tool and by source
    Stats {
        /// Read the rotated files too
        #[arg(long)]
        all: bool,
    },
    /// Check the hash chain, and the log's decisions against the database's
    Verify,
    /// Archive the log and start a new one, acknowledging any damage (owner only)
    Rotate,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Stats {
    entries: usize,
    failed: usize,
    malformed: usize,
    first: Option<Timestamp>,
    last: Option<Timestamp>,
    by_tool: BTreeMap<String, usize>,
    by_source: BTreeMap<String, usize>,
}

impl Command {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::Tail { count, follow } => tail(context, output, count, follow),
            Self::Search {
                query,
                tool,
                source,
                failed,
                count,
                all,
            } => {
                let filter = TextFilter::new(&query.join(" "));
                let is = |wanted: &Option<String>, value: &str| {
                    wanted
                        .as_ref()
                        .is_none_or(|wanted| wanted.eq_ignore_ascii_case(value))
                };
                let redactor = context.redactor()?;
                let mut last = VecDeque::new();
                let malformed = scan(context, all, |entry| {
                    let is_wanted = is(&tool, &entry.tool)
                        && is(&source, &entry.source)
                        && !(failed && entry.success);
                    // Matched after masking, or a search could spell out a secret.
                    let Some(entry) = is_wanted
                        .then(|| entry.masked(&redactor))
                        .filter(|entry| filter.passes_entry(entry))
                    else {
                        return Ok(());
                    };
                    let Some(count) = count else {
                        return print(output, &entry);
                    };
                    last.push_back(entry);
                    last.drain(..last.len().saturating_sub(count));
                    Ok(())
                })?;
                if !all && !context.store.audit_archives()?.is_empty() {
                    output.warn("the rotated files were not searched; --all includes them");
                }
                print_all(
                    output,
                    AuditBatch {
                        entries: last.into(),
                        malformed,
                    },
                )
            }
            Self::Stats { all } => stats(context, output, all),
            Self::Verify => verify(context, output),
            Self::Rotate => {
                let (archive, verdict) =
                    super::as_owner(context, "audit rotate")?.rotate_audit(context)?;
                if let Some(problem) = context.store.flush_problem() {
                    bail!("the rotation is recorded but not carried out yet: {problem}");
                }
                let acknowledged = verdict
                    .problem
                    .as_ref()
                    .map(|problem| format!("\nAcknowledged: {problem}"))
                    .unwrap_or_default();
                let text = format!("The log so far is now data/{archive}.{acknowledged}");
                output.report(
                    &json!({"archivedAs": archive, "acknowledged": verdict.problem}),
                    &text,
                )
            }
        }
    }
}

fn tail(context: &Context, output: &mut Output, count: usize, follow: bool) -> Result<()> {
    let (mut follower, lines) = AuditFollower::start(&context.home.audit_log(), count)?;
    print_all(output, lines)?;
    while follow && !reader_leaves_within(FOLLOW_EVERY)? {
        let lines = follower.poll()?;
        if !lines.entries.is_empty() {
            output.redactor = context.redactor()?;
        }
        print_all(output, lines)?;
    }
    Ok(())
}

/// Sleeps, and wakes early if standard output is closed: `tail -f | head` ends without waiting for another line.
fn reader_leaves_within(span: Duration) -> Result<bool> {
    let stdout = std::io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    let timeout = Timespec::try_from(span)?;
    rustix::io::retry_on_intr(|| poll(&mut watched, Some(&timeout)))?;
    if watched[0].revents().contains(PollFlags::NVAL) {
        std::thread::sleep(span);
    }
    Ok(watched[0]
        .revents()
        .intersects(PollFlags::ERR | PollFlags::HUP))
}

fn scan(
    context: &Context,
    all: bool,
    mut visit: impl FnMut(AuditEntry) -> Result<()>,
) -> Result<usize> {
    let mut files = if all {
        context.store.audit_archives()?
    } else {
        Vec::new()
    };
    files.push(context.home.audit_log());
    files.iter().map(|file| audit::scan(file, &mut visit)).sum()
}

fn print_all(output: &mut Output, lines: AuditBatch) -> Result<()> {
    for entry in lines.entries {
        let entry = entry.masked(&output.redactor);
        print(output, &entry)?;
    }
    if lines.malformed > 0 {
        output.warn(&format!(
            "skipped {}",
            plural(lines.malformed, "malformed line")
        ));
    }
    output.flush()
}

fn print(output: &mut Output, entry: &AuditEntry) -> Result<()> {
    if output.wants_json {
        return output.json_line(entry);
    }
    output.line(&[
        (DIM, &entry.timestamp.date_and_time()),
        (
            PLAIN,
            &format!(
                "  {:<6}  {:<18}  ",
                entry.source,
                entry.actor.as_deref().unwrap_or("-")
            ),
        ),
        (
            if entry.success { CYAN } else { RED },
            &format!("{:<20}  ", entry.tool),
        ),
        (PLAIN, &summarize_entry(entry)),
    ])
}

fn stats(context: &Context, output: &mut Output, all: bool) -> Result<()> {
    let mut stats = Stats::default();
    stats.malformed = scan(context, all, |entry| {
        stats.entries += 1;
        stats.failed += usize::from(!entry.success);
        (stats.first, stats.last) = (stats.first.or(Some(entry.timestamp)), Some(entry.timestamp));
        *stats.by_tool.entry(entry.tool).or_default() += 1;
        *stats.by_source.entry(entry.source).or_default() += 1;
        Ok(())
    })?;
    if output.wants_json {
        return output.json_line(&stats);
    }
    output.say(&format!(
        "entries: {}, failed: {}, malformed lines: {}",
        stats.entries, stats.failed, stats.malformed
    ))?;
    if let Some((first, last)) = stats.first.zip(stats.last) {
        output.say(&format!(
            "from {} to {}",
            first.date_and_time(),
            last.date_and_time()
        ))?;
    }
    for (heading, counts) in [("by tool", &stats.by_tool), ("by source", &stats.by_source)] {
        let mut counts: Vec<_> = counts.iter().collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        output.line(&[(BOLD, heading)])?;
        counts.iter().try_for_each(|(name, count)| {
            output.line(&[(PLAIN, &format!("{count:>9}  {name}"))])
        })?;
    }
    Ok(())
}

fn verify(context: &Context, output: &mut Output) -> Result<()> {
    let verdict = context.store.verify_audit()?;
    if output.wants_json {
        output.json_line(&verdict)?;
    }
    if let Some(problem) = &verdict.problem {
        bail!(
            "audit.log fails: {problem}. Once you know why, `mudpuppy audit rotate` acknowledges it and starts a new file"
        );
    }
    if output.wants_json {
        return Ok(());
    }
    let (chained, decisions) = (
        plural(verdict.chained as usize, "chained line"),
        plural(verdict.decisions as usize, "decision"),
    );
    output.say(&format!(
        "ok: {chained}, {decisions} in agreement with the database"
    ))?;
    if verdict.unchained > 0 {
        output.say(&format!(
            "{} from before the chain began cannot be checked",
            plural(verdict.unchained as usize, "line")
        ))?;
    }
    if verdict.torn_last_write {
        output.say("the last write was torn; the next one mends it")?;
    }
    Ok(())
}
