//! The commands about the home as a whole: `init`, `status` and `version`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::output::{BOLD, Output, PLAIN, YELLOW};
use crate::base::config::{ConfigFile, Presence};
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::gate::policy::rules;
use crate::domain::heartbeat::{Agenda, HeartbeatReport, PlanProblem};
use crate::domain::memory::Searcher;
use crate::domain::requests::queue;
use crate::domain::review;
use crate::domain::telegram::BotHealth;
use crate::owner;
use crate::tools::Registry;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn version(home: &Home, output: &mut Output) -> Result<()> {
    let initialised = !home.is_new();
    let text = format!(
        "mudpuppy {VERSION}\nhome: {}{}",
        home.root().display(),
        if initialised { "" } else { " (not made yet)" }
    );
    output
        .report(&json!({"version": VERSION, "home": home.root().to_string_lossy(), "initialised": initialised}), &text)
}

pub fn init(home: &Home, asked: Option<Presence>, output: &mut Output) -> Result<()> {
    let (context, created) = Context::init(home, &Registry, asked.unwrap_or_default())?;
    let presence = context.config()?.security.presence;
    if let Some(asked) = asked.filter(|asked| *asked != presence) {
        output.warn(&format!(
            "--presence counts only for a new home, so it stays {presence}. The owner can run: mudpuppy config set security.presence {asked}"
        ));
    }
    let mut text: String = created
        .iter()
        .map(|path| format!("created {}\n", path.display()))
        .collect();
    text.push_str(&format!(
        "{} is ready. Open the console with: mudpuppy tui",
        home.root().display()
    ));
    let created: Vec<_> = created.iter().map(|path| path.to_string_lossy()).collect();
    output.report(
        &json!({"home": home.root().to_string_lossy(), "created": created, "presence": presence}),
        &text,
    )
}

pub fn seeded(home: &Home, output: &mut Output) -> Result<()> {
    let root = home.root().to_string_lossy();
    output.report(
        &json!({"home": root}),
        &format!(
            "The demo home is ready, with presence off. Open it with: mudpuppy tui --home {root}"
        ),
    )
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status<'a> {
    version: &'static str,
    home: &'a Path,
    workspace: PathBuf,
    presence: Presence,
    owner_present: bool,
    pending: usize,
    pending_by_type: BTreeMap<String, usize>,
    held_memories: u32,
    heartbeat: String,
    telegram: String,
    background_task: bool,
    halted: bool,
    audit_log: bool,
    problems: Vec<String>,
}

pub fn status(context: &Context, output: &mut Output) -> Result<()> {
    let document = ConfigFile::load(&context.home)?;
    let config = document.settings()?;
    let mut problems = review::limits_in_force(context, &config)?;
    problems.extend(crate::domain::home::upkeep::catch_up(context));
    problems.extend(
        rules::in_effect(context)
            .err()
            .map(|error| format!("{error:#}")),
    );
    problems.extend(owner::config_warnings(context));
    problems.extend(context.store.failing_jobs()?);
    let (agenda, background_task) = (
        Agenda::load(context, &config)?,
        context.home.runs_background_task(),
    );
    problems.extend(
        agenda
            .plan
            .problems
            .iter()
            .map(|PlanProblem { line, text }| format!("HEARTBEAT.md line {line}: {text}")),
    );
    let failing = agenda
        .plan
        .tasks
        .iter()
        .filter(|task| agenda.record(task).failures > 0);
    problems.extend(failing.filter_map(|task| {
        Some(format!(
            "{}: {}",
            task.title,
            review::last_result(&agenda, task)?
        ))
    }));
    let waiting = queue::waiting(&context.store)?;
    let mut pending_by_type = BTreeMap::new();
    waiting.iter().for_each(|request| {
        *pending_by_type
            .entry(request.kind().to_string())
            .or_default() += 1
    });
    let status = Status {
        version: VERSION,
        home: context.home.root(),
        workspace: context.home.workspace(config.workspace.as_deref()),
        presence: config.security.presence,
        owner_present: super::owner_is_present(context),
        pending: waiting.len(),
        pending_by_type,
        held_memories: context.store.held_count()?,
        heartbeat: HeartbeatReport::of(&agenda, background_task).message,
        telegram: BotHealth::of(context, &config, &context.store.bot_state()?)?.explained(),
        background_task,
        halted: agenda.is_halted,
        audit_log: config.security.audit_log,
        problems,
    };
    if output.wants_json {
        return output.json(&status);
    }
    let by_type: Vec<_> = status
        .pending_by_type
        .iter()
        .map(|(kind, count)| format!("{count} {kind}"))
        .collect();
    let presence = match (status.presence, status.owner_present) {
        (Presence::Off, _) => "off: any process of yours can decide",
        (Presence::Passphrase, _) => "passphrase: deciding asks for it",
        (Presence::Terminal, true) => "terminal: you can decide here",
        (Presence::Terminal, false) => "terminal: this shell cannot decide",
    };
    let search = if Searcher::lacks_model(&context.home, &config) {
        "; search is by keyword until `mudpuppy memory model pull`"
    } else {
        ""
    };
    for (label, value) in [
        ("mudpuppy", VERSION.to_owned()),
        ("home", status.home.display().to_string()),
        ("workspace", status.workspace.display().to_string()),
        ("presence", presence.to_owned()),
        (
            "waiting",
            if by_type.is_empty() {
                "nothing".to_owned()
            } else {
                by_type.join(", ")
            },
        ),
        ("memory", format!("{} held{search}", status.held_memories)),
        ("heartbeat", status.heartbeat),
        ("telegram", status.telegram),
        (
            "audit",
            format!(
                "{}; `mudpuppy audit verify` checks the log",
                if status.audit_log {
                    "every call"
                } else {
                    "all but read-only calls"
                }
            ),
        ),
    ] {
        output.line(&[(BOLD, &format!("{label:<11}")), (PLAIN, &value)])?;
    }
    status
        .problems
        .iter()
        .try_for_each(|problem| output.line(&[(YELLOW, "problem    "), (PLAIN, problem)]))
}
