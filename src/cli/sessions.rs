//! `mudpuppy sessions`: the agents' sessions, their timelines, and halting or trusting one.

use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::Subcommand;
use serde::Serialize;
use serde_json::json;

use super::output::{BOLD, DIM, Output, PLAIN, tone_style};
use super::presence::require_owner;
use crate::base::config::DurationSetting;
use crate::base::model::effect::Effect;
use crate::base::model::gate::{HostName, SettledBy, Verdict};
use crate::base::model::session::SessionState;
use crate::base::model::timeline::{CallOutcome, CallRecord, Subagent};
use crate::base::model::{Source, Timestamp};
use crate::base::text::{one_line, short_duration};
use crate::domain::context::Context;
use crate::domain::review::{Card, call_words};
use crate::domain::sessions::overview::{self, SessionOverview, SessionRange};
use crate::domain::sessions::timeline;
use crate::owner::{self, DEFAULT_TRUST, Owner};

const MAX_LINE_CHARS: usize = 100;
const MIN_ID_CHARS: usize = 8;

#[derive(Subcommand)]
pub enum SessionsCommand {
    /// List the agent sessions, those that wait for you first
    List {
        /// Include those that have ended
        #[arg(long)]
        all: bool,
    },
    /// Show a session: its task, the files it changed and its calls
    Show {
        /// The start of the session's id, with or without its host
        id: String,
    },
    /// Refuse this session's calls until it is resumed; other sessions go on
    Halt {
        id: String,
        /// Why; the agent sees it if it is the owner who halts
        #[arg(long)]
        reason: Option<String>,
    },
    /// End the halt of a session (owner only)
    Resume { id: String },
    /// Let a session's calls pass for a while, unless they are risky (owner only)
    Trust {
        id: String,
        /// For how long, up to 24h [default: 1h]
        #[arg(long = "for", value_name = "PERIOD", value_parser = parse_period)]
        period: Option<Duration>,
        /// End the trust now
        #[arg(long, conflicts_with = "period")]
        revoke: bool,
    },
}

/// A bare number is refused, because nobody means milliseconds here.
fn parse_period(text: &str) -> Result<Duration> {
    let has_unit = text.contains(char::is_alphabetic);
    let period = DurationSetting::parse(text).filter(|_| has_unit);
    period.context("write a period such as 30m or 2h")
}

impl SessionsCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::List { all } => list(context, output, all),
            Self::Show { id } => show(context, output, &id),
            Self::Halt { id, reason } => halt(context, output, &id, reason.as_deref()),
            Self::Resume { id } => resume(context, output, &id),
            Self::Trust {
                id, revoke: true, ..
            } => end_trust(context, output, &id),
            Self::Trust { id, period, .. } => {
                trust(context, output, &id, period.unwrap_or(DEFAULT_TRUST))
            }
        }
    }
}

fn list(context: &Context, output: &mut Output, includes_ended: bool) -> Result<()> {
    super::catch_up(context, output);
    let range = if includes_ended {
        SessionRange::All
    } else {
        SessionRange::Open
    };
    let sessions = overview::list(&context.store, &context.config()?, range)?;
    if output.wants_json {
        let sessions: Vec<_> = sessions.iter().map(SessionJson::of).collect();
        return output.json(&sessions);
    }
    if sessions.is_empty() {
        return output.text(if includes_ended {
            "No session is on record yet. `mudpuppy setup HOST` connects an agent."
        } else {
            "No session is open. --all lists those that have ended."
        });
    }
    let mut ids = context.store.agent_session_ids_in_host()?;
    ids.sort_unstable();
    for session in &sessions {
        print_session(
            output,
            session,
            unique_prefix(session.record.id_in_host(), &ids),
        )?;
    }
    Ok(())
}

/// The start of `id` that tells it from the other `sorted_ids`. Some hosts' ids begin with the time.
fn unique_prefix<'a>(id: &'a str, sorted_ids: &[String]) -> &'a str {
    let position = sorted_ids.partition_point(|other| other.as_str() < id);
    let neighbours = [position.checked_sub(1), Some(position + 1)];
    let mut length = MIN_ID_CHARS;
    for other in neighbours.into_iter().filter_map(|at| sorted_ids.get(at?)) {
        let shared = id.bytes().zip(other.bytes()).take_while(|(a, b)| a == b);
        length = length.max(shared.count() + 1);
    }
    &id[..id.ceil_char_boundary(length)]
}

fn print_session(output: &mut Output, session: &SessionOverview, id: &str) -> Result<()> {
    let record = &session.record;
    let now = Timestamp::now();
    let mut aside = format!("  {} ago", short_duration(now.since(record.last_seen_at)));
    if record.halt.is_some() {
        aside += ", halted";
    } else if record.is_trusted(now) {
        aside += ", trusted";
    }
    output.line(&[
        (
            tone_style(session.state.tone()),
            &format!("{:<9}", session.state.to_string()),
        ),
        (PLAIN, &format!("{:<18}", format!("{}:{id}", record.host))),
        (BOLD, &format!(" {}", record.place_with_branch())),
        (DIM, &aside),
    ])?;
    if let Some(task) = &session.task {
        let text = one_line(&task.prompt.text, MAX_LINE_CHARS);
        output.line(&[(DIM, "    task "), (PLAIN, &text)])?;
    }
    if let Some(call) = &session.last_call {
        let summary = one_line(&call.details.summary, MAX_LINE_CHARS);
        let course = format!("  ({})", call_words::describe_course(call));
        output.line(&[(DIM, "    last "), (PLAIN, &summary), (DIM, &course)])?;
    }
    Ok(())
}

fn show(context: &Context, output: &mut Output, id: &str) -> Result<()> {
    super::catch_up(context, output);
    let store = &context.store;
    let session = SessionOverview::of(store, &context.config()?, overview::find(store, id)?)?;
    if !output.wants_json {
        return output.card(&Card::of_session(context, &session, u32::MAX)?);
    }
    let calls = timeline::calls_of(store, &session.record, u32::MAX)?;
    output.json(&TimelineJson {
        session: SessionJson::of(&session),
        changed_files: store.files_changed_by(&session.record.id)?,
        calls: calls.iter().map(CallJson::of).collect(),
    })
}

fn halt(context: &Context, output: &mut Output, id: &str, reason: Option<&str>) -> Result<()> {
    let session = overview::find(&context.store, id)?;
    let owner = Owner::authenticate(context, Source::Cli).ok();
    let was_halted = owner::halt_session(context, owner, &session.id, reason)?;
    let text = format!(
        "Halted {} in {}. Only the owner can end that, with: mudpuppy sessions resume {}",
        session.label(),
        session.place_name(),
        session.id
    );
    let report = json!({"id": session.id, "halted": true, "wasHalted": was_halted});
    output.report(&report, &text)
}

fn resume(context: &Context, output: &mut Output, id: &str) -> Result<()> {
    let owner = require_owner(context, "sessions resume")?;
    let session = overview::find(&context.store, id)?;
    let was_halted = owner.resume_session(context, &session.id)?;
    let mut text = if was_halted {
        format!("Resumed {}.", session.label())
    } else {
        format!("{} was not halted.", session.label())
    };
    if context.store.halt()?.is_some() {
        text += " Everything is still halted; `mudpuppy resume` ends that.";
    }
    let report = json!({"id": session.id, "halted": false, "wasHalted": was_halted});
    output.report(&report, &text)
}

fn trust(context: &Context, output: &mut Output, id: &str, period: Duration) -> Result<()> {
    let owner = require_owner(context, "sessions trust")?;
    let session = overview::find(&context.store, id)?;
    let granted = owner.trust_session(context, &session.id, period)?;
    let report = json!({
        "id": session.id,
        "trustedUntil": granted.until,
        "approvedCalls": granted.approved_calls,
    });
    output.report(&report, &granted.describe(&session.label()))
}

fn end_trust(context: &Context, output: &mut Output, id: &str) -> Result<()> {
    let owner = require_owner(context, "sessions trust")?;
    let session = overview::find(&context.store, id)?;
    owner.end_trust(context, &session.id)?;
    let report = json!({"id": session.id, "trustedUntil": null, "approvedCalls": 0});
    output.report(&report, &format!("{} is not trusted now.", session.label()))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SessionJson<'a> {
    id: &'a str,
    host: &'a HostName,
    project: Option<&'a str>,
    folder: &'a str,
    branch: Option<&'a str>,
    state: SessionState,
    task: Option<&'a str>,
    /// The summary of the latest call.
    last_call: Option<&'a str>,
    started_at: Timestamp,
    last_seen_at: Timestamp,
    halted: bool,
    trusted_until: Option<Timestamp>,
    tmux_pane: Option<&'a str>,
}

impl<'a> SessionJson<'a> {
    fn of(session: &'a SessionOverview) -> Self {
        let record = &session.record;
        let is_trusted = record.is_trusted(Timestamp::now());
        Self {
            id: &record.id,
            host: &record.host,
            project: record.project.as_deref(),
            folder: &record.folder,
            branch: record.branch.as_deref(),
            state: session.state,
            task: session.task.as_ref().map(|it| it.prompt.text.as_str()),
            last_call: session.last_call.as_ref().map(|it| &*it.details.summary),
            started_at: record.started_at,
            last_seen_at: record.last_seen_at,
            halted: record.halt.is_some(),
            trusted_until: record.trusted_until.filter(|_| is_trusted),
            tmux_pane: record.pane.as_ref().map(|pane| pane.id.as_str()),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TimelineJson<'a> {
    #[serde(flatten)]
    session: SessionJson<'a>,
    changed_files: Vec<String>,
    /// Oldest first.
    calls: Vec<CallJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CallJson<'a> {
    id: i64,
    tool: &'a str,
    summary: &'a str,
    effect: Option<Effect>,
    decision: Verdict,
    decided_by: Option<SettledBy>,
    rule: Option<&'a str>,
    request_id: Option<&'a str>,
    outcome: Option<CallOutcome>,
    exit_code: Option<i32>,
    duration_ms: Option<u128>,
    at: Timestamp,
    subagent: Option<&'a Subagent>,
}

impl<'a> CallJson<'a> {
    fn of(call: &'a CallRecord) -> Self {
        let duration = call.result.and_then(|result| result.duration);
        Self {
            id: call.number,
            tool: &call.details.tool,
            summary: &call.details.summary,
            effect: call.details.effect,
            decision: call.decision.verdict,
            decided_by: call.decision.by,
            rule: call.decision.rule.as_deref(),
            request_id: call.decision.request_id.as_deref(),
            outcome: call.result.map(|result| result.outcome),
            exit_code: call.result.and_then(|result| result.exit_code),
            duration_ms: duration.map(|duration| duration.as_millis()),
            at: call.at,
            subagent: call.details.subagent.as_ref(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_cut_no_shorter_than_tells_it_from_the_others() {
        let ids = ["01a2c093-aa11", "01a2c093-ab22", "7c1e04b2-0000", "s1"].map(str::to_owned);
        let prefixes = ids.each_ref().map(|id| unique_prefix(id, &ids));
        assert_eq!(prefixes, ["01a2c093-aa", "01a2c093-ab", "7c1e04b2", "s1"]);
    }
}
