//! The thread that keeps the console in step with the home. It decides when to read, and
//! `home_reader` does the reading. It never writes, so another process's write cannot block it.

use std::fs::File;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use super::EventSender;
use super::home_reader::HomeReader;
use super::watched_files::WatchedFiles;
use super::writer::{UpkeepRequester, UpkeepScope, lock};
use crate::app::event::{ConsoleEvent, HomeSnapshot, ReadRequest};
use crate::app::state::Flash;
use crate::base::config::secrets;
use crate::base::model::Timestamp;
use crate::base::os::disk;
use crate::base::text::redact::Maskable as _;
use crate::domain::context::Context;
use crate::owner::doctor::{self, CheckDepth, Severity};
use crate::store::{DatabaseFile, StoreWatcher};

/// The first snapshot waits this long for the first upkeep, so that it shows nothing overdue.
const FIRST_UPKEEP_PATIENCE: Duration = Duration::from_millis(500);
const DOCTOR_INTERVAL: Duration = Duration::from_mins(5);
/// A write that fails still causes file events, which would otherwise start the next try at once.
const RETRY_INTERVAL: Duration = Duration::from_millis(900);

pub enum ReaderJob {
    Read(ReadRequest),
    /// Takes a snapshot although nothing is known to have changed.
    Refresh,
    /// This goes through the reader, so that the message appears together with its effects.
    CommandFinished(Option<Flash>),
    /// `problems` is None after an upkeep that was not a full one.
    UpkeepFinished {
        problems: Option<Vec<String>>,
    },
    Stop,
}

/// The lock on this file tells hooks that a console is open and can decide their calls.
/// The mutex around it is held whenever the thread is reading.
type ConsoleLock = Arc<Mutex<Option<File>>>;

pub struct ReaderHandle {
    jobs: UnboundedSender<ReaderJob>,
    console_lock: ConsoleLock,
    thread: JoinHandle<()>,
}

impl ReaderHandle {
    /// `jobs` and `inbox` are the two ends of one channel.
    pub fn start(
        context: Context,
        events: EventSender,
        jobs: UnboundedSender<ReaderJob>,
        inbox: UnboundedReceiver<ReaderJob>,
        upkeep: UpkeepRequester,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build()?;
        let mut watcher = StoreWatcher::of(context.store.file())?;
        watcher.also_watch(context.home.root().to_owned());
        let console_lock = ConsoleLock::default();
        let reader = ReaderThread {
            doctor_trigger: start_doctor_checks(context.store.file().clone(), events.clone()),
            context,
            events,
            watcher,
            files: WatchedFiles::default(),
            home_reader: HomeReader::default(),
            console_lock: Arc::clone(&console_lock),
            upkeep: UpkeepState::new(upkeep),
            read_at: Instant::now(),
        };
        let thread = thread::Builder::new()
            .name("console reader".to_owned())
            .spawn(move || runtime.block_on(reader.run(inbox)))
            .context("cannot start a thread for the console")?;
        Ok(Self {
            jobs,
            console_lock,
            thread,
        })
    }

    pub fn send(&self, job: ReaderJob) {
        // This cannot fail: the thread runs until `stop`, and a panic in it ends the process.
        _ = self.jobs.send(job);
    }

    /// Stops the reading until the guard is dropped. Hooks do not wait for this console until
    /// its next snapshot.
    pub fn pause(&self) -> MutexGuard<'_, Option<File>> {
        let mut console_lock = lock(&self.console_lock);
        *console_lock = None;
        console_lock
    }

    pub fn stop(self) -> Result<()> {
        self.send(ReaderJob::Stop);
        let ended = self.thread.join();
        ended.map_err(|_| anyhow!("the console's reader thread panicked"))
    }
}

struct ReaderThread {
    context: Context,
    events: EventSender,
    watcher: StoreWatcher,
    files: WatchedFiles,
    home_reader: HomeReader,
    console_lock: ConsoleLock,
    upkeep: UpkeepState,
    /// When the last snapshot was taken.
    read_at: Instant,
    doctor_trigger: SyncSender<()>,
}

impl ReaderThread {
    async fn run(mut self, mut inbox: UnboundedReceiver<ReaderJob>) {
        self.upkeep.request(UpkeepScope::Everything);
        let first_job = tokio::time::timeout(FIRST_UPKEEP_PATIENCE, inbox.recv()).await;
        let mut job = first_job.unwrap_or(None);
        while !matches!(job, Some(ReaderJob::Stop)) {
            self.handle(job);
            job = tokio::select! {
                biased;
                job = inbox.recv() => Some(job.unwrap_or(ReaderJob::Stop)),
                () = self.watcher.maybe_changed() => None,
            };
        }
    }

    /// Without a job, it was the watcher that woke the thread.
    fn handle(&mut self, job: Option<ReaderJob>) {
        let console_lock = Arc::clone(&self.console_lock);
        let mut console_lock = lock(&console_lock);
        let mut must_refresh = false;
        let mut finished_command = None;
        match job {
            Some(ReaderJob::Read(request)) => {
                self.home_reader
                    .answer(request, &self.context, &self.events);
            }
            Some(ReaderJob::Refresh) => self.files.forget(),
            Some(ReaderJob::CommandFinished(flash)) => {
                self.files.forget();
                finished_command = Some(ConsoleEvent::CommandFinished(flash));
            }
            Some(ReaderJob::UpkeepFinished { problems }) => {
                if self.upkeep.note_finished(problems) {
                    // Asking for upkeep here would have it run again and again while it fails.
                    let snapshot = self.take_snapshot(false, &mut console_lock);
                    self.events.send(snapshot);
                }
            }
            Some(ReaderJob::Stop) => return,
            // Retries are left to the watcher's pace. A job may be the result of the last retry.
            None => must_refresh = self.check_schedule(),
        }
        let mut events = self.read_changes(must_refresh, &mut console_lock);
        events.extend(finished_command);
        self.events.send_together(events);
    }

    /// Returns whether the home has to be read although nothing in it has changed.
    fn check_schedule(&mut self) -> bool {
        let schedule = &self.home_reader.schedule;
        if schedule.has_waiting_hooks {
            self.upkeep.request(UpkeepScope::AbandonedCalls);
        }
        if schedule.needs_retry {
            // What failed may be the very work that a deadline is waiting for.
            return self.read_at.elapsed() >= RETRY_INTERVAL;
        }
        schedule.deadline.is_some_and(|due| due <= Timestamp::now())
    }

    fn read_changes(
        &mut self,
        must_refresh: bool,
        console_lock: &mut Option<File>,
    ) -> Vec<ConsoleEvent> {
        let files_changed = self.files.take_change(&self.context, &mut self.watcher);
        // This is taken before reading, so that a commit in between is noticed next time.
        let store_changed = self.watcher.take_change();
        let is_stale = must_refresh || files_changed || store_changed;
        // Upkeep would report a file that an editor is half way through saving as drift.
        if is_stale && !self.files.is_settling() {
            self.upkeep.request(UpkeepScope::Everything);
        }

        let had_audit_problem = self.home_reader.has_audit_problem();
        let audit_entries = self.home_reader.read_audit(&self.context);
        let banner_changed = self.home_reader.has_audit_problem() != had_audit_problem;
        let mut events = Vec::new();
        if is_stale || banner_changed {
            events.push(self.take_snapshot(files_changed, console_lock));
        }
        events.extend(audit_entries.map(ConsoleEvent::AuditEntries));
        // This comes last, so that the doctor does not slow the snapshot down.
        if files_changed {
            // If the channel is full, a check is due already.
            _ = self.doctor_trigger.try_send(());
        }
        events
    }

    fn take_snapshot(
        &mut self,
        files_changed: bool,
        console_lock: &mut Option<File>,
    ) -> ConsoleEvent {
        self.read_at = Instant::now();
        let problems = self.upkeep.problems.clone();
        let mut snapshot = self.home_reader.snapshot(&self.context, problems);
        snapshot.files_changed = files_changed;
        self.update_console_lock(&mut snapshot, console_lock);
        ConsoleEvent::Refreshed(snapshot.into())
    }

    /// Holds the lock as long as the owner can decide here, with or without the passphrase.
    fn update_console_lock(&mut self, snapshot: &mut HomeSnapshot, held: &mut Option<File>) {
        let status = &mut snapshot.status;
        let can_decide = status.read_only_reason.is_none() || status.is_locked;
        if !can_decide {
            *held = None;
        } else if held.is_none() {
            match disk::lock_shared(&self.context.home.console_lock()) {
                Ok(file) => *held = Some(file),
                Err(error) => {
                    status.problems.push(format!("{error:#}"));
                    self.home_reader.schedule.needs_retry = true;
                }
            }
        }
    }
}

/// Keeps at most one upkeep with the writer, so that none pile up while the database is held.
struct UpkeepState {
    writer: UpkeepRequester,
    is_running: bool,
    /// What was asked for while one was running.
    next: Option<UpkeepScope>,
    /// What failed in the last full upkeep.
    problems: Vec<String>,
}

impl UpkeepState {
    fn new(writer: UpkeepRequester) -> Self {
        Self {
            writer,
            is_running: false,
            next: None,
            problems: Vec::new(),
        }
    }

    fn request(&mut self, scope: UpkeepScope) {
        if self.is_running {
            self.next = self.next.max(Some(scope));
        } else {
            self.is_running = true;
            self.writer.request(scope);
        }
    }

    /// Returns whether the problems have changed.
    fn note_finished(&mut self, problems: Option<Vec<String>>) -> bool {
        self.is_running = false;
        if let Some(scope) = self.next.take() {
            self.request(scope);
        }
        let Some(problems) = problems else {
            return false;
        };
        let have_changed = problems != self.problems;
        self.problems = problems;
        have_changed
    }
}

/// Runs a quick `doctor` now and then, and whenever the returned sender is used. The thread ends
/// when that sender is dropped.
fn start_doctor_checks(file: DatabaseFile, events: EventSender) -> SyncSender<()> {
    let (trigger, triggers) = mpsc::sync_channel(1);
    thread::spawn(move || {
        while triggers.recv_timeout(DOCTOR_INTERVAL) != Err(RecvTimeoutError::Disconnected) {
            // A check must not create a home that has gone. The banner reports that.
            if file.check().is_err() {
                continue;
            }
            let home = file.home();
            let mut findings = doctor::examine(home, CheckDepth::Quick, false);
            findings.retain(|it| matches!(it.severity, Severity::Error | Severity::Warning));
            // If the secrets cannot be read, that is one of the findings.
            let redactor = secrets::redactor(home).unwrap_or_default();
            for finding in &mut findings {
                finding.message.mask_text(&redactor);
                finding.remedy.mask_text(&redactor);
            }
            events.send(ConsoleEvent::DoctorFindings(findings));
        }
    });
    trigger
}
