//! `mudpuppy status` and `mudpuppy version`: a summary of the home.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::output::{BOLD, Output, YELLOW};
use super::presence::is_owner_present;
use crate::base::config::{Config, PresenceMode};
use crate::base::os::home::Home;
use crate::base::text::{byte_size, plural};
use crate::domain::context::Context;
use crate::domain::gate::policy::rules;
use crate::domain::heartbeat::{Agenda, HeartbeatReport};
use crate::domain::home::upkeep;
use crate::domain::memory::Searcher;
use crate::domain::notices::{SessionCounts, delivery};
use crate::domain::pulse;
use crate::domain::requests::queue;
use crate::domain::review;
use crate::domain::sessions::overview::{self, SessionRange};
use crate::domain::telegram::BotHealth;
use crate::owner;
use crate::store::SpaceUsed;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn version(home: &Home, output: &mut Output) -> Result<()> {
    let root = home.root().to_string_lossy();
    let exists = !home.is_new();
    let note = if exists { "" } else { " (not created yet)" };
    output.report(
        &json!({"version": VERSION, "home": root, "initialised": exists}),
        &format!("mudpuppy {VERSION}\nhome: {root}{note}"),
    )
}

pub fn status(context: &Context, output: &mut Output) -> Result<()> {
    let config = context.config()?;
    let status = HomeStatus::collect(context, &config)?;
    if output.wants_json {
        return output.json(&status);
    }
    let mut memory = format!("{} held for your review", status.held_memories);
    if Searcher::lacks_model(&context.home, &config) {
        memory.push_str("; search is by keyword until you run `mudpuppy memory model pull`");
    }
    let audited = if status.audit_log {
        "every call"
    } else {
        "all but read-only calls"
    };
    let audit = format!("{audited}; `mudpuppy audit verify` checks the log");

    output.labelled(BOLD, "mudpuppy", VERSION)?;
    output.labelled(BOLD, "home", &status.home.to_string_lossy())?;
    output.labelled(BOLD, "workspace", &status.workspace.to_string_lossy())?;
    output.labelled(BOLD, "presence", status.describe_presence())?;
    output.labelled(BOLD, "waiting", &status.describe_pending())?;
    output.labelled(BOLD, "sessions", &status.describe_sessions())?;
    output.labelled(BOLD, "memory", &memory)?;
    output.labelled(BOLD, "heartbeat", &status.heartbeat)?;
    output.labelled(BOLD, "telegram", &status.telegram)?;
    output.labelled(BOLD, "audit", &audit)?;
    output.labelled(BOLD, "space", &status.describe_space())?;
    output.labelled(BOLD, "database", &status.describe_database())?;
    output.labelled(BOLD, "retention", &status.describe_retention())?;
    for problem in &status.problems {
        output.labelled(YELLOW, "problem", problem)?;
    }
    Ok(())
}

/// The output of `status --json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HomeStatus {
    version: &'static str,
    home: PathBuf,
    workspace: PathBuf,
    presence: PresenceMode,
    owner_present: bool,
    pending: usize,
    pending_by_type: BTreeMap<String, usize>,
    sessions: SessionCounts,
    held_memories: u32,
    heartbeat: String,
    telegram: String,
    background_task: bool,
    halted: bool,
    /// Whether calls that only read are audited too.
    audit_log: bool,
    space: SpaceUsed,
    retention_days: Option<u32>,
    problems: Vec<String>,
}

impl HomeStatus {
    fn collect(context: &Context, config: &Config) -> Result<Self> {
        // This also expires requests and finds drift, so it comes before anything is counted.
        let mut problems = catch_up_and_list_problems(context, config)?;
        let agenda = Agenda::load_with_config(context, config)?;
        problems.extend(heartbeat_problems(&agenda));

        let pending = queue::pending_in_inbox_order(&context.store)?;
        let mut pending_by_type = BTreeMap::new();
        for request in &pending {
            let request_type = request.kind().to_string();
            *pending_by_type.entry(request_type).or_default() += 1;
        }
        let sessions = overview::list(&context.store, config, SessionRange::Open)?;
        let stall = pulse::stall(&context.home);
        let background_task = stall.is_none() && context.home.runs_background_task();
        problems.extend(stall.map(|stall| format!("{stall}; {}", pulse::REMEDY)));
        let bot_health = BotHealth::of(context, config, &context.store.bot_state()?)?;
        Ok(Self {
            version: VERSION,
            home: context.home.root().to_owned(),
            workspace: context.home.workspace(config.workspace.as_deref()),
            presence: config.security.presence,
            owner_present: is_owner_present(context),
            pending: pending.len(),
            pending_by_type,
            sessions: SessionCounts::of(&sessions),
            held_memories: context.store.held_count()?,
            heartbeat: HeartbeatReport::of(&agenda, background_task).message,
            telegram: bot_health.explanation(),
            background_task,
            halted: agenda.is_halted,
            audit_log: config.security.audit_log,
            space: context.store.space_used()?,
            retention_days: config.retention.days,
            problems,
        })
    }

    fn describe_presence(&self) -> &'static str {
        match self.presence {
            PresenceMode::Off => "off: any process of yours can decide",
            PresenceMode::Passphrase => "passphrase: deciding asks for it",
            PresenceMode::Terminal if self.owner_present => "terminal: you can decide here",
            PresenceMode::Terminal => {
                "terminal: this shell cannot decide; use a terminal of your own, outside any agent"
            }
        }
    }

    fn describe_space(&self) -> String {
        format!(
            "{}: database {}, audit log {} in {}",
            byte_size(self.space.total_bytes),
            byte_size(self.space.database_bytes),
            byte_size(self.space.audit_bytes),
            plural(self.space.audit_files, "file")
        )
    }

    /// Names the largest part first.
    fn describe_database(&self) -> String {
        let space = &self.space;
        let mut parts = vec![
            (space.call_bytes, "calls"),
            (space.card_bytes, "cards"),
            (space.file_version_bytes, "versions of files"),
            (space.message_bytes, "messages"),
            (space.other_bytes, "memories and the rest"),
            (space.free_bytes, "free"),
        ];
        parts.retain(|(bytes, _)| *bytes > 0);
        parts.sort_by_key(|(bytes, _)| Reverse(*bytes));
        let parts: Vec<_> = parts
            .into_iter()
            .map(|(bytes, name)| format!("{} {name}", byte_size(bytes)))
            .collect();
        format!("about {}", parts.join(", "))
    }

    fn describe_retention(&self) -> String {
        match self.retention_days {
            None => "everything is kept; `mudpuppy prune` removes old records".to_owned(),
            Some(days) => {
                let period = plural(days as usize, "day");
                format!("{period}, applied while a console or the daemon runs")
            }
        }
    }

    fn describe_sessions(&self) -> String {
        let sessions = self.sessions;
        if sessions == SessionCounts::default() {
            return "none open".to_owned();
        }
        format!(
            "{} waiting for you, {} working, {} idle",
            sessions.waiting, sessions.working, sessions.idle
        )
    }

    fn describe_pending(&self) -> String {
        if self.pending_by_type.is_empty() {
            return "nothing".to_owned();
        }
        let counts: Vec<_> = self
            .pending_by_type
            .iter()
            .map(|(request_type, count)| format!("{count} {request_type}"))
            .collect();
        counts.join(", ")
    }
}

fn catch_up_and_list_problems(context: &Context, config: &Config) -> Result<Vec<String>> {
    let mut problems = review::describe_active_limits(context, config)?;
    problems.extend(upkeep::catch_up(context));
    if let Err(error) = rules::load_cached(context) {
        problems.push(format!("{error:#}"));
    }
    problems.extend(owner::config_warnings(context));
    delivery::forget_failure_if_off(&context.store, config)?;
    problems.extend(context.store.failing_jobs()?);
    if let Some(before) = context.store.unfinished_prune()? {
        problems.push(format!(
            "a prune is not finished; unless it is still running, run: mudpuppy prune --yes \
             --before {}",
            before.local("%Y-%m-%dT%H:%M:%S")
        ));
    }
    Ok(problems)
}

/// Lists the mistakes in `HEARTBEAT.md`, and the tasks whose last run failed.
fn heartbeat_problems(agenda: &Agenda) -> Vec<String> {
    let mut problems = Vec::new();
    for problem in &agenda.plan.problems {
        let line = problem.line;
        problems.push(format!("HEARTBEAT.md line {line}: {}", problem.text));
    }
    for task in &agenda.plan.tasks {
        if agenda.record_of(task).failures > 0
            && let Some(result) = review::describe_last_run(agenda, task)
        {
            problems.push(format!("{}: {result}", task.title));
        }
    }
    problems
}
