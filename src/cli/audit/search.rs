//! `mudpuppy audit search`.

use anyhow::Result;
use clap::Args;

use super::warn_of_malformed;
use crate::base::model::Timestamp;
use crate::base::model::session::short_session_id;
use crate::base::text::wrap::width;
use crate::cli::output::{CYAN, DIM, Output, PLAIN, RED, tone_style};
use crate::domain::context::Context;
use crate::domain::review::audit::{AuditQuery, AuditSearch, FoundRows, LogRow, RowWords};

#[derive(Args)]
pub struct AuditSearchArgs {
    /// Words that must all occur, in any letter case; a leading ! inverts the search
    query: Vec<String>,
    /// Only from this time on: 2h, 3d, today, yesterday, 14:30, 2026-01-31 or 2026-01-31T14:30
    #[arg(long, value_name = "T")]
    since: Option<String>,
    /// Only up to this time; a day is included to its end
    #[arg(long, value_name = "T")]
    until: Option<String>,
    /// Only in this project: its name, or any folder of it
    #[arg(long, value_name = "DIR")]
    project: Option<String>,
    /// Only of this agent session: its id, or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only calls with this effect, such as destructive; risky is any of the three gravest
    #[arg(long)]
    effect: Option<String>,
    /// Only this tool or event
    #[arg(long)]
    tool: Option<String>,
    /// Only from this source: hook, terminal, mcp, heartbeat, telegram, cli, tui or system
    #[arg(long)]
    source: Option<String>,
    /// Only failures, such as calls that ran and failed
    #[arg(long)]
    failed: bool,
    /// Only the last N matches
    #[arg(short = 'n', long = "lines", value_name = "N")]
    count: Option<usize>,
    /// Read the rotated files too, as a search by time, project, session or effect always does
    #[arg(long)]
    all: bool,
}

impl AuditSearchArgs {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        let query = AuditQuery {
            words: self.query.join(" "),
            since: self.since,
            until: self.until,
            project: self.project,
            session: self.session,
            effect: self.effect,
            tool: self.tool,
            source: self.source,
            only_failures: self.failed,
        };
        let include_rotated = self.all || query.has_scope();
        let search = AuditSearch::start(&context.store, &query, include_rotated)?;
        if output.wants_json {
            search.for_each_line(self.count, |entry| output.json_line(entry))?;
        } else if let Some(count) = self.count {
            print_rows(output, &search.last_rows(count, &|| false)?)?;
        } else {
            search.for_all_rows(|found| print_rows(output, &found))?;
        }
        if !include_rotated && context.store.has_rotated_audit_files()? {
            output.warn("the rotated files were not searched; --all includes them");
        }
        warn_of_malformed(output, search.malformed_count());
        output.flush()
    }
}

fn print_rows(output: &mut Output, found: &FoundRows) -> Result<()> {
    let now = Timestamp::now();
    for row in found.rows.iter() {
        print_row(output, row, &row.words(&found.sessions, now))?;
    }
    Ok(())
}

/// A text that is too long for its column is not cut. It moves the rest of its line along.
fn print_row(output: &mut Output, row: &LogRow, words: &RowWords) -> Result<()> {
    let time = column(&row.first().timestamp.date_and_time(), 19);
    let project = column(&words.project, 10);
    let session = short_session_id(row.session().unwrap_or_default());
    let who = column(&format!("{} {}", words.who, session), 17);
    let start = [(DIM, time.as_str()), (PLAIN, &project), (DIM, &who)];
    let Some(course) = &words.course else {
        let style = if row.first().success { CYAN } else { RED };
        let name = column(&words.what, 0);
        return output.line(&[&start[..], &[(style, &name), (PLAIN, &words.summary)]].concat());
    };

    let call = column(&words.flagged_call(), 36);
    let style = tone_style(course.tone);
    if course.outcome.is_empty() {
        return output.line(&[&start[..], &[(PLAIN, &call), (style, &course.decision)]].concat());
    }
    let decision = column(&course.decision, 23);
    let end = format!("{:<16}{:>8}", course.outcome, course.run_time);
    let rest = [
        (PLAIN, call.as_str()),
        (PLAIN, &decision),
        (style, end.trim_end()),
    ];
    output.line(&[start, rest].concat())
}

fn column(text: &str, columns: usize) -> String {
    let padding = " ".repeat(columns.saturating_sub(width(text)));
    format!("{text}{padding}  ")
}
