//! Keeps the console in step with the home.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use strum::VariantArray as _;

use super::event::{Event, Snapshot};
use super::memory_panel::MemoryNews;
use super::requests_reader::{HISTORY_ROWS, RequestsReader};
use super::rules_reader::RulesReader;
use super::state::Standing;
use crate::base::model::{SoulFile, Source, Timestamp};
use crate::base::os::disk::{self, FileStamp};
use crate::domain::context::Context;
use crate::domain::gate::pending_calls;
use crate::domain::heartbeat::Agenda;
use crate::domain::memory::Searcher;
use crate::domain::review;
use crate::domain::review::TelegramRow;
use crate::owner::{self, NotOwner, Owner};
use crate::store::StoreWatcher;
use crate::store::audit::{AuditBatch, AuditFollower};

const HEALTH_CHECKED_EVERY: Duration = Duration::from_secs(30);
const FIRST_AUDIT_ROWS: usize = 500;
/// Editors save in several steps, and the file is missing or empty between them.
const FILES_SETTLE_FOR: Duration = Duration::from_millis(25);

pub struct Feed {
    pub watch: StoreWatcher,
    workspace: PathBuf,
    requests: RequestsReader,
    rules: RulesReader,
    /// Held while this console can decide, which tells hooks to wait for it.
    pub attending: Option<File>,
    follower: Option<AuditFollower>,

    stamps: Vec<FileStamp>,
    /// What the files look like now, and since when, while that differs from `stamps`.
    settling: Option<(Vec<FileStamp>, Instant)>,
    next_deadline: Option<Timestamp>,
    /// Looking failed or left work undone, so it is tried again although nothing changes.
    troubled: bool,
    /// The death of one leaves no trace to be woken by.
    has_waiting_hooks: bool,
}

impl Feed {
    pub fn new(context: &Context) -> Result<Self> {
        let mut watch = StoreWatcher::start(&context.home)?;
        watch.also_watch(context.home.root().to_owned());
        Ok(Self {
            watch,
            workspace: PathBuf::new(),
            requests: RequestsReader::default(),
            rules: RulesReader::default(),
            attending: None,
            follower: None,

            stamps: Vec::new(),
            settling: None,
            next_deadline: None,
            troubled: false,
            has_waiting_hooks: false,
        })
    }

    /// After our own write there is nothing to wait for.
    pub fn look_now(&mut self) {
        self.stamps.clear();
    }

    pub fn look(&mut self, context: &Context) -> Vec<Event> {
        let files_changed = self.files_changed(context);
        self.troubled |=
            self.has_waiting_hooks && pending_calls::expire_abandoned(context).is_err();
        let is_due = self
            .next_deadline
            .is_some_and(|deadline| deadline <= Timestamp::now());
        let is_stale = self.watch.take_change() || files_changed || is_due || self.troubled;
        let mut problems = Vec::new();
        if is_stale && self.settling.is_none() {
            problems = self.upkeep(context);
        }
        let audit = self
            .read_audit(context)
            .map_err(|error| problems.push(format!("{error:#}")))
            .ok();
        let audit = audit
            .filter(|lines| !lines.entries.is_empty() || lines.malformed > 0)
            .map(Event::Audit);
        let snapshot = (is_stale || !problems.is_empty())
            .then(|| self.snapshot(context, problems, files_changed));
        snapshot
            .map(|snapshot| Event::Snapshot(snapshot.into()))
            .into_iter()
            .chain(audit)
            .collect()
    }

    fn upkeep(&mut self, context: &Context) -> Vec<String> {
        context.store.flush();
        let recovery = owner::recover(context)
            .err()
            .map(|error| format!("{error:#}"));
        let mut problems = crate::domain::home::upkeep::catch_up(context);
        problems.extend(recovery.into_iter().chain(context.store.flush_problem()));
        problems
    }

    fn snapshot(
        &mut self,
        context: &Context,
        mut problems: Vec<String>,
        files_changed: bool,
    ) -> Snapshot {
        let mut report = |error: anyhow::Error| problems.push(format!("{error:#}"));
        // Taken before reading, so that a commit in between is noticed next time.
        self.watch.take_change();
        let redactor = context.redactor().map_err(&mut report).unwrap_or_default();
        self.requests
            .read_on(&context.store, &redactor)
            .unwrap_or_else(&mut report);
        let (waiting, decided) = (self.requests.waiting(), self.requests.decided.clone());
        let mut changes = context
            .store
            .changes(None, HISTORY_ROWS)
            .map_err(&mut report)
            .unwrap_or_default();
        let config = context.config();
        let memory = MemoryNews {
            clock: context
                .store
                .memory_change_count()
                .map_err(&mut report)
                .unwrap_or_default(),
            held: context
                .store
                .held_count()
                .map_err(&mut report)
                .unwrap_or_default(),
            lacks_model: config
                .as_ref()
                .is_ok_and(|config| Searcher::lacks_model(&context.home, config)),
        };
        let agenda = config
            .as_ref()
            .ok()
            .and_then(|config| Agenda::load(context, config).map_err(&mut report).ok());
        let replies = context
            .store
            .replies()
            .map_err(&mut report)
            .unwrap_or_default();
        let contacts = config
            .as_ref()
            .ok()
            .and_then(|config| TelegramRow::all(context, config).map_err(&mut report).ok());
        let limits = config.as_ref().ok().and_then(|config| {
            review::limits_in_force(context, config)
                .map_err(&mut report)
                .ok()
        });
        let mut limits = limits.unwrap_or_default();
        let failing_jobs = context
            .store
            .failing_jobs()
            .map_err(&mut report)
            .unwrap_or_default();
        let rules = self.rules.rows(context).unwrap_or_else(|error| {
            limits.push(format!("{error:#}"));
            Vec::new()
        });
        let owner = config
            .as_ref()
            .map_err(|error| anyhow::anyhow!("{error:#}"))
            .and_then(|_| Owner::authenticate(context, Source::Tui));
        let is_locked = owner
            .as_ref()
            .is_err_and(|why| matches!(why.downcast_ref(), Some(NotOwner::Locked)));
        if !(owner.is_ok() || is_locked) {
            self.attending = None;
        } else if self.attending.is_none() {
            self.attending = disk::lock_shared(&context.home.console_lock())
                .map_err(&mut report)
                .ok();
        }
        let why = owner.err().map(|why| {
            if is_locked {
                "locked; U asks for the passphrase".to_owned()
            } else {
                format!("{why:#}")
            }
        });
        let read_only = why.map(|why| redactor.mask(&why).into_inner());

        self.troubled = !problems.is_empty()
            || decided
                .iter()
                .any(|request| request.state() == "running" && request.payload.task().is_none());
        let now = Timestamp::now();
        let deadlines = waiting.iter().flat_map(|request| {
            [
                Some(request.expires_at),
                request.awaited_until.filter(|until| *until > now),
            ]
        });
        // A bot that has hung writes nothing, so only looking again shows that it is no longer healthy.
        let health_check = config
            .as_ref()
            .is_ok_and(|config| config.telegram.enabled)
            .then(|| now.plus(HEALTH_CHECKED_EVERY));
        let midnight_check = (!limits.is_empty()).then(|| now.plus(HEALTH_CHECKED_EVERY));
        self.next_deadline = deadlines
            .flatten()
            .chain(health_check)
            .chain(midnight_check)
            .chain(owner::unlocked_until())
            .min();
        self.has_waiting_hooks = waiting
            .iter()
            .any(|request| request.payload.call().is_some());
        problems.splice(..0, limits);
        problems.extend(
            failing_jobs
                .into_iter()
                .chain(owner::config_warnings(context)),
        );
        problems
            .iter_mut()
            .for_each(|problem| *problem = redactor.mask(problem).into_inner());
        problems.retain(|problem| Some(problem) != read_only.as_ref());
        problems.dedup();

        // A secret may have been stored after these were.
        changes
            .iter_mut()
            .for_each(|change| change.reason = redactor.mask(&change.reason).into_inner());
        Snapshot {
            waiting,
            decided,
            changes,
            memory,
            agenda: agenda.unwrap_or_default(),
            replies,
            rules,
            contacts: contacts.unwrap_or_default(),
            files_changed,
            standing: Standing {
                config: config.unwrap_or_default(),
                read_only,
                is_locked,
                problems,
            },
        }
    }

    fn read_audit(&mut self, context: &Context) -> Result<AuditBatch> {
        let mut lines = match &mut self.follower {
            Some(follower) => follower.poll()?,
            None => {
                let (follower, lines) =
                    AuditFollower::start(&context.home.audit_log(), FIRST_AUDIT_ROWS)?;
                self.follower = Some(follower);
                lines
            }
        };
        if !lines.entries.is_empty() {
            let redactor = context.redactor()?;
            lines.entries = lines
                .entries
                .into_iter()
                .map(|entry| entry.masked(&redactor))
                .collect();
        }
        Ok(lines)
    }

    fn files_changed(&mut self, context: &Context) -> bool {
        let stamps = self.stamp_files(context);
        if stamps == self.stamps {
            self.settling = None;
            return false;
        }
        let since = self
            .settling
            .take()
            .filter(|(seen, _)| *seen == stamps)
            .map_or_else(Instant::now, |(_, since)| since);
        if since.elapsed() < FILES_SETTLE_FOR && !self.stamps.is_empty() {
            self.settling = Some((stamps, since));
            self.watch.look_again_soon();
            return false;
        }
        let workspace = context
            .config()
            .map(|config| context.home.workspace(config.workspace.as_deref()));
        if let Ok(workspace) = workspace {
            self.workspace.clone_from(&workspace);
            self.watch.also_watch(workspace);
        }
        self.stamps = self.stamp_files(context);
        true
    }

    fn stamp_files(&self, context: &Context) -> Vec<FileStamp> {
        let guarded = SoulFile::VARIANTS
            .iter()
            .map(|file| self.workspace.join(file.filename()));
        guarded
            .chain([
                context.home.config(),
                context.home.rules(),
                context.home.secrets(),
            ])
            .map(|path| FileStamp::of(&path))
            .collect()
    }
}
