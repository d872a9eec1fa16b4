//! Everything that can be wrong with a home, each with its remedy.

mod hosts;

use std::os::unix::fs::PermissionsExt as _;

use anyhow::Result;
use serde::Serialize;
use walkdir::WalkDir;

use crate::base::config::{Config, ConfigFile, secrets};
use crate::base::model::{RequestType, SoulFile};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::shell_quoted;
use crate::domain::context::Context;
use crate::domain::gate::policy::rules::RulesFile;
use crate::domain::heartbeat::Agenda;
use crate::domain::memory::Searcher;
use crate::domain::review;
use crate::domain::telegram::BotHealth;
use crate::owner;
use crate::tools::Registry;

const MOST_FILES_SCANNED: usize = 5000;

#[derive(Clone, Copy, PartialEq)]
pub enum CheckDepth {
    /// For the console: nothing slow, and nothing that it shows by itself.
    Quick,
    Full,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    /// It may be what the owner wants.
    Warning,
    Fixed,
}

#[derive(Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub severity: Severity,
    pub message: String,
    pub remedy: String,
}

struct Examination {
    depth: CheckDepth,
    findings: Vec<Finding>,
}

pub fn examine(home: &Home, depth: CheckDepth, fixes: bool) -> Vec<Finding> {
    let (mut examination, context) = (
        Examination {
            depth,
            findings: Vec::new(),
        },
        Context::open(home, &Registry),
    );
    examination.modes(home, fixes);
    let config = examination.attempt(
        "config",
        ConfigFile::load(home).and_then(|document| document.settings()),
        "mend config.json",
    );
    examination.attempt("rules", RulesFile::load(home), "mend rules.toml");
    examination.attempt(
        "secrets",
        secrets::redactor(home),
        "save secrets.env as UTF-8 text",
    );
    if let Some(context) = examination.attempt(
        "database",
        context,
        "mudpuppy restore BACKUP; the file is never replaced by itself",
    ) {
        owner::config_warnings(&context)
            .iter()
            .filter(|warning| !warning.contains("chmod"))
            .for_each(|warning| examination.warn("config", warning, "edit config.json"));
        let records = if depth == CheckDepth::Full {
            examination.records(&context)
        } else {
            Ok(())
        };
        let rest = records.and_then(|()| {
            config
                .as_ref()
                .map_or(Ok(()), |config| examination.services(&context, config))
        });
        examination.attempt(
            "database",
            rest,
            "mend what it names, or mudpuppy restore BACKUP",
        );
    }
    examination.hosts(home, &config.clone().unwrap_or_default());
    for phrase in config
        .map(|config| config.looser_than(&Config::default()))
        .unwrap_or_default()
    {
        examination.warn(
            "settings",
            &format!("looser than the default: {phrase}"),
            &format!(
                "if you did not mean that: mudpuppy config set {} null",
                phrase.split([' ', ':']).next().unwrap_or_default()
            ),
        );
    }
    examination.findings
}

pub fn errors(findings: &[Finding]) -> usize {
    findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .count()
}

impl Examination {
    fn add(&mut self, check: &'static str, severity: Severity, message: &str, remedy: &str) {
        self.findings.push(Finding {
            check,
            severity,
            message: message.to_owned(),
            remedy: remedy.to_owned(),
        });
    }

    fn fail(&mut self, check: &'static str, message: &str, remedy: &str) {
        self.add(check, Severity::Error, message, remedy);
    }

    fn warn(&mut self, check: &'static str, message: &str, remedy: &str) {
        self.add(check, Severity::Warning, message, remedy);
    }

    fn attempt<T>(&mut self, check: &'static str, result: Result<T>, remedy: &str) -> Option<T> {
        result
            .map_err(|error| self.fail(check, &format!("{error:#}"), remedy))
            .ok()
    }

    fn modes(&mut self, home: &Home, fixes: bool) {
        let paths = [
            home.root().to_owned(),
            home.data(),
            home.config(),
            home.rules(),
            home.secrets(),
            home.database(),
            home.audit_log(),
        ];
        for path in paths
            .iter()
            .filter(|path| disk::is_readable_by_others(path))
        {
            let (mode, name) = (
                if path.is_dir() { 0o700 } else { 0o600 },
                shell_quoted(&path.to_string_lossy()),
            );
            let is_fixed = fixes
                && std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode)).is_ok();
            let (severity, remedy) = if is_fixed {
                (Severity::Fixed, format!("its mode is now {mode:o}"))
            } else {
                (
                    Severity::Error,
                    format!("mudpuppy doctor --fix, or chmod {mode:o} {name}"),
                )
            };
            self.add(
                "modes",
                severity,
                &format!("{name} is open to other users"),
                &remedy,
            );
        }
    }

    fn records(&mut self, context: &Context) -> Result<()> {
        let store = &context.store;
        if let Some(damage) = store.damage() {
            self.fail(
                "database",
                &format!("the database is damaged: {damage}"),
                "mudpuppy restore BACKUP; the file is never replaced by itself",
            );
        }
        let verdict = store.verify_audit()?;
        store.flush_problem().iter().for_each(|problem| {
            self.fail(
                "files",
                problem,
                "mend what it names; nothing is lost meanwhile",
            )
        });
        if let Some(problem) = verdict.problem {
            let place = verdict
                .line
                .map(|line| format!(" at line {line}"))
                .unwrap_or_default();
            self.fail(
                "audit",
                &format!("the audit chain is broken{place}: {problem}"),
                "find out who changed it, then start a new one: mudpuppy audit rotate",
            );
        }
        crate::domain::home::upkeep::catch_up(context)
            .iter()
            .for_each(|problem| self.fail("workspace", problem, "mend what it names"));
        for card in store.pending_of_type(RequestType::FileDrift)? {
            self.fail(
                "drift",
                &card.summary,
                &format!(
                    "keep or revert it: mudpuppy approvals show {}",
                    card.short_id()
                ),
            );
        }
        store.failing_jobs()?.iter().for_each(|job| {
            self.fail(
                "background",
                job,
                "mend what it names; the job restarts by itself",
            )
        });
        Ok(())
    }

    fn services(&mut self, context: &Context, config: &Config) -> Result<()> {
        let agenda = Agenda::load(context, config)?;
        for problem in &agenda.plan.problems {
            self.fail(
                "heartbeat",
                &format!("HEARTBEAT.md line {}: {}", problem.line, problem.text),
                "edit it, and check with: mudpuppy heartbeat explain",
            );
        }
        if self.depth == CheckDepth::Quick {
            return Ok(());
        }
        for task in agenda
            .plan
            .tasks
            .iter()
            .filter(|task| agenda.record(task).failures > 0)
        {
            self.warn(
                "heartbeat",
                &format!(
                    "{}: {}",
                    task.title,
                    review::last_result(&agenda, task).unwrap_or_default()
                ),
                "mudpuppy heartbeat status",
            );
        }
        review::limits_in_force(context, config)?
            .iter()
            .for_each(|limit| self.warn("limits", limit, "mudpuppy resume, or raise the budget"));
        if (config.heartbeat.enabled || config.telegram.enabled)
            && !context.home.runs_background_task()
        {
            self.fail(
                "background",
                "the heartbeat or the bot is on, and nothing runs the background task",
                "open mudpuppy tui, or run: mudpuppy setup daemon",
            );
        }
        let health = BotHealth::of(context, config, &context.store.bot_state()?)?;
        if !matches!(
            health,
            BotHealth::Off | BotHealth::Ok | BotHealth::Starting | BotHealth::NotRunning
        ) {
            self.fail(
                "telegram",
                &format!("bot: {}", health.words()),
                &health.explained(),
            );
        }
        if config.classifier.enabled && config.classifier.model.is_none() {
            self.fail(
                "classifier",
                "the classifier is on and has no model",
                "mudpuppy config set classifier.model NAME",
            );
        }
        if Searcher::lacks_model(&context.home, config) {
            self.warn(
                "model",
                "the embedding model is not installed, so memory is searched by keyword only",
                "mudpuppy memory model pull",
            );
        } else {
            self.attempt(
                "model",
                Searcher::try_model(&context.home, config),
                "mudpuppy memory model pull",
            );
        }
        self.credentials(context, config)
    }

    fn credentials(&mut self, context: &Context, config: &Config) -> Result<()> {
        let (workspace, redactor) = (
            context.home.workspace(config.workspace.as_deref()),
            context.redactor()?,
        );
        let entries = WalkDir::new(workspace).into_iter().filter_entry(|entry| {
            entry.file_name() != ".git" && entry.file_name() != "node_modules"
        });
        let files = entries
            .flatten()
            .map(walkdir::DirEntry::into_path)
            .filter(|path| path.is_file() && *path != context.home.secrets());
        for path in files
            .take(MOST_FILES_SCANNED)
            .chain([context.home.config(), context.home.rules()])
        {
            let Ok(Some(bytes)) = disk::read(&path, SoulFile::SIZE_LIMIT) else {
                continue;
            };
            let text = crate::base::text::encoding::DecodedText::lossy(&bytes).text;
            if let Some(found) = redactor.find(&text).first() {
                let line = 1 + text[..found.range.start].matches('\n').count();
                self.fail(
                    "credentials",
                    &format!(
                        "{} line {line} holds a credential ({})",
                        path.display(),
                        found.kind
                    ),
                    "move it to secrets.env, and have it replaced",
                );
            }
        }
        Ok(())
    }
}
