//! The thread that changes the home. It runs the owner's commands, in order, and the upkeep.

use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use tokio::sync::mpsc::UnboundedSender;

use super::EventSender;
use super::reader::ReaderJob;
use crate::app::command::{
    CommandOutcome, ConsoleCommand, EditSession, HomeCommand as _, result_flash,
};
use crate::app::event::ConsoleEvent;
use crate::app::state::Flash;
use crate::domain::context::Context;
use crate::domain::gate::pending_calls;
use crate::domain::home::upkeep;
use crate::owner;

/// How long a closing console waits for its commands to start.
const CLOSING_PATIENCE: Duration = Duration::from_secs(2);

pub enum WriterJob {
    Command(ConsoleCommand),
    /// The editor has ended in this way.
    SaveEdit(EditSession, Result<ExitStatus>),
    /// A halt runs on a thread of its own. This job only takes its result, in its turn.
    ReportHalt(JoinHandle<Result<String>>),
}

impl WriterJob {
    /// Returns the message for the owner. There is none yet if the job goes on in the editor.
    pub fn run(self, context: &Context, events: &EventSender) -> Option<Flash> {
        let result = match self {
            Self::SaveEdit(session, editor_exit) => session.save(context, editor_exit),
            Self::ReportHalt(halting) => result_of_halt(halting),
            Self::Command(command) => match command.run(context) {
                Ok(CommandOutcome::Done(message)) => Ok(message),
                Ok(CommandOutcome::Edit(session)) => {
                    events.open_editor(session);
                    return None;
                }
                Err(error) => Err(error),
            },
        };
        Some(result_flash(context, result))
    }

    /// Gives the job up, and returns an error that names it. An edited text is kept in a file.
    fn abandon(self, reason: anyhow::Error) -> Result<String> {
        match self {
            Self::Command(command) => {
                Err(reason.context(format!("could not {}", command.describe())))
            }
            Self::ReportHalt(halting) => result_of_halt(halting),
            Self::SaveEdit(session, _) => {
                let failure = format!("could not {}", session.describe_save());
                session.abandon(reason).context(failure)
            }
        }
    }
}

fn result_of_halt(halting: JoinHandle<Result<String>>) -> Result<String> {
    let ended = halting.join();
    ended.map_err(|_| anyhow!("the thread that was to halt panicked"))?
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum UpkeepScope {
    /// Only expires the calls whose hooks have died. This is cheap enough to poll for.
    AbandonedCalls,
    Everything,
}

/// Why the writer thread is woken.
enum WriterSignal {
    JobQueued,
    Upkeep(UpkeepScope),
    /// The thread answers on this channel and ends.
    Stop(Sender<()>),
}

/// What the writer thread shares with the console's loop.
struct WriterLocks {
    /// A job stays in this queue until the database is free, so that a closing console can take
    /// back exactly the jobs that have not started. The lock is held while a job runs.
    jobs: Mutex<Receiver<WriterJob>>,
    /// Held whenever the thread may hold a lock in the home.
    working: Mutex<()>,
}

pub struct WriterHandle {
    jobs: Sender<WriterJob>,
    signals: Sender<WriterSignal>,
    locks: Arc<WriterLocks>,
}

/// Lets the reader ask for upkeep. Each request is answered with a `ReaderJob::UpkeepFinished`.
pub struct UpkeepRequester(Sender<WriterSignal>);

impl UpkeepRequester {
    pub fn request(&self, scope: UpkeepScope) {
        // This fails only while the console is closing, when upkeep no longer matters.
        _ = self.0.send(WriterSignal::Upkeep(scope));
    }
}

impl WriterHandle {
    pub(super) fn start(
        context: Context,
        events: EventSender,
        reader: UnboundedSender<ReaderJob>,
    ) -> Result<Self> {
        let (jobs, queued_jobs) = mpsc::channel();
        let (signals, received_signals) = mpsc::channel();
        let locks = Arc::new(WriterLocks {
            jobs: Mutex::new(queued_jobs),
            working: Mutex::new(()),
        });
        let writer = WriterThread {
            context,
            events,
            reader,
            locks: Arc::clone(&locks),
        };
        thread::Builder::new()
            .name("console writer".to_owned())
            .spawn(move || writer.run(received_signals))
            .context("cannot start a thread for the console")?;
        Ok(Self {
            jobs,
            signals,
            locks,
        })
    }

    pub fn upkeep_requester(&self) -> UpkeepRequester {
        UpkeepRequester(self.signals.clone())
    }

    pub fn send(&self, job: WriterJob) {
        // Neither can fail: the thread runs until `stop`, and a panic in it ends the process.
        _ = self.jobs.send(job);
        _ = self.signals.send(WriterSignal::JobQueued);
    }

    /// Waits for the current work to end. No more starts until the guard is dropped.
    pub fn pause(&self) -> MutexGuard<'_, ()> {
        lock(&self.locks.working)
    }

    /// Waits a short while for the queued jobs, and describes those that had to be given up.
    /// A job that has started is always waited for.
    pub fn stop(self) -> Vec<String> {
        let (stopped, has_stopped) = mpsc::channel();
        _ = self.signals.send(WriterSignal::Stop(stopped));
        if has_stopped.recv_timeout(CLOSING_PATIENCE).is_ok() {
            return Vec::new();
        }
        let jobs = lock(&self.locks.jobs);
        jobs.try_iter()
            .filter_map(|job| {
                job.abandon(anyhow!("the console closed while the database was busy"))
                    .err()
            })
            .map(|error| format!("{error:#}"))
            .collect()
    }
}

struct WriterThread {
    context: Context,
    events: EventSender,
    reader: UnboundedSender<ReaderJob>,
    locks: Arc<WriterLocks>,
}

impl WriterThread {
    fn run(self, signals: Receiver<WriterSignal>) {
        for signal in signals {
            match signal {
                WriterSignal::JobQueued => self.run_next_job(),
                WriterSignal::Upkeep(scope) => self.run_upkeep(scope),
                WriterSignal::Stop(stopped) => {
                    // The database is closed first, because the demo then deletes its home.
                    drop(self.context);
                    // The console may have stopped waiting.
                    _ = stopped.send(());
                    return;
                }
            }
        }
    }

    fn run_next_job(&self) {
        let _working = lock(&self.locks.working);
        // An empty transaction returns as soon as no other process holds the write lock. Until
        // then the job has not started, and the screen can say what it is waiting for.
        let database_is_free = self.context.store.write(|_| Ok(()));
        let jobs = lock(&self.locks.jobs);
        let Ok(job) = jobs.try_recv() else {
            return;
        };
        let flash = match database_is_free {
            Ok(()) => {
                self.events.send(ConsoleEvent::CommandStarted);
                job.run(&self.context, &self.events)
            }
            Err(error) => Some(result_flash(&self.context, job.abandon(error))),
        };
        self.tell_reader(ReaderJob::CommandFinished(flash));
    }

    fn run_upkeep(&self, scope: UpkeepScope) {
        let _working = lock(&self.locks.working);
        // If the cheap step fails, the full upkeep runs it again and reports why.
        let is_done = scope == UpkeepScope::AbandonedCalls
            && pending_calls::expire_abandoned(&self.context).is_ok();
        let problems = (!is_done).then(|| run_full_upkeep(&self.context));
        self.tell_reader(ReaderJob::UpkeepFinished { problems });
    }

    fn tell_reader(&self, job: ReaderJob) {
        // When the console closes, the reader stops first.
        _ = self.reader.send(job);
    }
}

/// Finishes interrupted work, expires what is overdue and looks for drift. Returns a line for
/// each thing that failed.
pub fn run_full_upkeep(context: &Context) -> Vec<String> {
    context.store.flush();
    let recovery = owner::recover_abandoned_work(context);
    let mut problems = upkeep::catch_up(context);
    if let Err(error) = recovery {
        problems.push(format!("{error:#}"));
    }
    problems.extend(context.store.flush_problem());
    problems
}

/// A panic ends the process, so a poisoned lock needs no handling of its own.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
