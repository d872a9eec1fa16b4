//! The console's loop: gather events, update the state, hand out the effects, draw, sleep.
//!
//! The loop never touches the database, so it stays alive whatever other processes do there.
//! The waiting is done by four threads:
//!
//! - `input` reads the terminal.
//! - `reader` watches the home, takes snapshots of it and reads cards. It never writes.
//! - `writer` runs the owner's commands and the upkeep, one at a time.
//! - `notice_watcher` finds what the bell, the title and a notification have to announce.

mod attention;
mod editor;
pub mod home_reader;
mod input;
mod notice_watcher;
mod notification;
mod reader;
mod screen;
mod terminal;
mod watched_files;
mod workers;
pub mod writer;

use std::collections::VecDeque;
use std::io::{self, IsTerminal as _};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use rustix::process::{Signal, kill_current_process_group};
use tokio::signal::unix::{self, SignalKind};
use tokio::sync::mpsc::UnboundedReceiver;

use self::attention::Attention;
use self::input::{InputMessage, TerminalInput};
use self::notice_watcher::NoticeWatcher;
use self::notification::Notification;
pub use self::screen::Draw;
use self::screen::Screen;
use self::workers::Workers;
pub use self::workers::{EventSender, LoopMessage};
use super::command::EditSession;
use super::event::{ConsoleEvent, SideEffect};
use super::state::{ConsoleState, ProgramInvocation};
use super::update::{next_tick, update};
use crate::base::model::Timestamp;
use crate::base::os::home::Home;
use crate::base::os::platform;
use crate::domain::context::Context;
use crate::owner;

/// A frame waits this long for the workers. They usually need less, so the screen goes from one
/// complete state to the next without flicker.
const MAX_FRAME_DELAY: Duration = Duration::from_millis(25);
/// The wall clock can jump, as it does when a laptop wakes, so it is looked at this often.
const CLOCK_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Runs the console until the owner quits, a signal ends it or the terminal is closed.
pub fn run(context: Context, painter: Box<dyn Draw>) -> Result<()> {
    ensure!(
        io::stdout().is_terminal(),
        "the console needs a terminal; in a script, use `mudpuppy approvals list` or \
         `mudpuppy demo --seed-only`"
    );
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let signals = runtime.block_on(async { Signals::listen() })?;
    let invocation = find_invocation(&context.home);
    let notices = NoticeWatcher::start(context.store.file().clone())?;
    let (events, messages) = EventSender::channel();
    let mut workers = Workers::start(context, events)?;
    let result = runtime.block_on(async {
        let _restore = terminal::take_for_session().context("cannot take over the terminal")?;
        let mut console = ConsoleLoop {
            state: ConsoleState {
                invocation,
                ..ConsoleState::default()
            },
            screen: Screen::new(painter)?,
            input: TerminalInput::start(),
            workers: &mut workers,
            messages,
            notices,
            attention: Attention::default(),
            signals,
            terminal_jobs: VecDeque::from([TerminalJob::Repaint]),
            changed_at: None,
            is_quitting: false,
        };
        // The first lookup scans the time zone database, which takes milliseconds. This thread is
        // idle until the first snapshot arrives, so it does that for the reader.
        jiff::tz::TimeZone::system();
        console.run().await
    });
    // Stopping may have to wait for the database, so the owner gets the terminal back first.
    let stopped = workers.stop();
    result.and(stopped)
}

struct ConsoleLoop<'a> {
    state: ConsoleState,
    screen: Screen,
    input: TerminalInput,
    workers: &'a mut Workers,
    messages: UnboundedReceiver<LoopMessage>,
    notices: NoticeWatcher,
    attention: Attention,
    signals: Signals,
    terminal_jobs: VecDeque<TerminalJob>,
    /// When the state first differed from the screen. None while the screen is up to date.
    changed_at: Option<Instant>,
    is_quitting: bool,
}

/// Work that needs the terminal, and so has to wait while the editor has it.
enum TerminalJob {
    Bell,
    Notify(Notification),
    Copy(String),
    Repaint,
    /// Stops this process together with the rest of its shell job, as ctrl-z does.
    SuspendJob,
    /// Stops only this process, because the signal has been sent to the others already.
    SuspendSelf,
    Edit(EditSession),
}

struct Signals {
    terminate: unix::Signal,
    hangup: unix::Signal,
    interrupt: unix::Signal,
    suspend: unix::Signal,
}

impl Signals {
    fn listen() -> io::Result<Self> {
        Ok(Self {
            terminate: unix::signal(SignalKind::terminate())?,
            hangup: unix::signal(SignalKind::hangup())?,
            interrupt: unix::signal(SignalKind::interrupt())?,
            suspend: unix::signal(SignalKind::from_raw(Signal::TSTP.as_raw()))?,
        })
    }
}

impl ConsoleLoop<'_> {
    /// An error here is the terminal's. What goes wrong in the home becomes a message on screen.
    async fn run(&mut self) -> Result<()> {
        loop {
            while !self.is_quitting
                && let Some(job) = self.terminal_jobs.pop_front()
            {
                self.run_terminal_job(job).await?;
            }
            if self.is_quitting {
                return Ok(());
            }
            if self.is_frame_due() {
                self.draw()?;
            }
            // While a frame is held back, the title would get ahead of it.
            if self.changed_at.is_none() {
                self.screen.set_title(self.attention.title(&self.state))?;
            }
            self.wait_for_event().await;
            self.take_ready_events();
        }
    }

    async fn wait_for_event(&mut self) {
        let wake_at = self.next_wake();
        tokio::select! {
            Some(message) = self.input.messages.recv() => self.on_input(message),
            Some(message) = self.messages.recv() => self.on_worker_message(message),
            Some(message) = self.notices.messages.recv() => self.on_notice(message),
            () = tokio::time::sleep_until(wake_at.into()) => {}
            _ = self.signals.terminate.recv() => self.is_quitting = true,
            _ = self.signals.hangup.recv() => self.is_quitting = true,
            _ = self.signals.interrupt.recv() => self.is_quitting = true,
            _ = self.signals.suspend.recv() => {
                self.terminal_jobs.push_back(TerminalJob::SuspendSelf);
            }
        }
    }

    /// Handles everything that has piled up, so that only the newest state is drawn.
    fn take_ready_events(&mut self) {
        while let Ok(message) = self.messages.try_recv() {
            self.on_worker_message(message);
        }
        // Keys go before the tick: a repeat has to cancel a delayed approval before that is due.
        while let Ok(message) = self.input.messages.try_recv() {
            self.on_input(message);
        }
        let now = Instant::now();
        if next_tick(&self.state).is_some_and(|due| due <= now) {
            self.apply(ConsoleEvent::Tick(now));
        }
    }

    fn next_wake(&self) -> Instant {
        let clock_check = Instant::now() + CLOCK_CHECK_INTERVAL;
        let frame_deadline = self.changed_at.map(|changed| changed + MAX_FRAME_DELAY);
        let deadlines = [frame_deadline, next_tick(&self.state)];
        deadlines.into_iter().flatten().fold(clock_check, Ord::min)
    }

    fn on_input(&mut self, message: InputMessage) {
        match message {
            InputMessage::Event(event) => {
                if matches!(event, ConsoleEvent::Keys(..)) {
                    owner::stay_unlocked(self.state.home.config.security.idle_lock.0);
                    self.attention.unseen_endings = 0;
                }
                self.apply(event);
            }
            InputMessage::TerminalClosed => self.is_quitting = true,
        }
    }

    fn on_worker_message(&mut self, message: LoopMessage) {
        match message {
            LoopMessage::Events(events) => {
                for event in events {
                    if matches!(event, ConsoleEvent::Refreshed(_)) {
                        self.notices.nudge();
                    }
                    self.apply(event);
                }
            }
            LoopMessage::OpenEditor(session) => {
                self.terminal_jobs.push_back(TerminalJob::Edit(session));
            }
            LoopMessage::RefreshWanted => self.workers.refresh(),
        }
    }

    /// Updates the state and hands out the effects. This never waits.
    fn apply(&mut self, event: ConsoleEvent) {
        if self.is_quitting {
            return;
        }
        if !matches!(event, ConsoleEvent::Drawn(_)) {
            self.changed_at.get_or_insert_with(Instant::now);
        }
        for effect in update(&mut self.state, event) {
            match effect {
                SideEffect::Read(request) => self.workers.read(request),
                SideEffect::Run(command) => self.workers.run(command),
                SideEffect::Copy(text) => self.terminal_jobs.push_back(TerminalJob::Copy(text)),
                SideEffect::Bell => self.ring_once_for_each_burst(),
                SideEffect::Repaint => self.terminal_jobs.push_back(TerminalJob::Repaint),
                SideEffect::Suspend => self.terminal_jobs.push_back(TerminalJob::SuspendJob),
                SideEffect::Quit => self.is_quitting = true,
            }
        }
    }

    fn is_frame_due(&self) -> bool {
        if let Some(changed_at) = self.changed_at {
            return !self.state.is_busy() || changed_at.elapsed() >= MAX_FRAME_DELAY;
        }
        let now = Timestamp::now();
        let drawn_at = self.state.now;
        now < drawn_at || now.since(drawn_at) >= self.state.open_panel().redraw_interval()
    }

    fn draw(&mut self) -> Result<()> {
        self.state.set_clock(Timestamp::now());
        self.screen
            .draw(&self.state)
            .context("cannot draw on the terminal")?;
        // No input causes a panic, so the test of what follows one has to ask for it.
        debug_assert!(std::env::var_os("MUDPUPPY_PANIC_AFTER_FIRST_FRAME").is_none());
        self.changed_at = None;
        self.apply(ConsoleEvent::Drawn(Instant::now()));
        Ok(())
    }

    async fn run_terminal_job(&mut self, job: TerminalJob) -> Result<()> {
        match job {
            TerminalJob::Bell => return Ok(terminal::ring_bell()?),
            TerminalJob::Notify(notification) => return Ok(notification.show()?),
            TerminalJob::Copy(text) => return Ok(terminal::copy(&text)?),
            TerminalJob::Repaint => {}
            TerminalJob::SuspendJob => {
                // Once the rest of the job has stopped, the shell takes the terminal.
                terminal::restore();
                kill_current_process_group(Signal::TSTP)?;
                self.signals.suspend.recv().await;
                self.workers.stop_process_until_continued()?;
                terminal::take()?;
            }
            TerminalJob::SuspendSelf => {
                terminal::restore();
                self.workers.stop_process_until_continued()?;
                terminal::take()?;
            }
            TerminalJob::Edit(session) => self.edit(session).await?,
        }
        let size = self.screen.reset()?;
        self.apply(ConsoleEvent::Resize(size));
        Ok(())
    }
}

fn find_invocation(home: &Home) -> ProgramInvocation {
    let mut invocation = ProgramInvocation {
        program: "mudpuppy".to_owned(),
        home_arguments: Vec::new(),
    };
    if let Ok(executable) = platform::this_program() {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let is_on_path = std::env::split_paths(&path).any(|folder| {
            let candidate = folder.join("mudpuppy").canonicalize();
            candidate.is_ok_and(|found| found == executable)
        });
        if !is_on_path {
            invocation.program = executable.display().to_string();
        }
    }
    if !home.is_default() {
        invocation.home_arguments = vec!["--home".to_owned(), home.root().display().to_string()];
    }
    invocation
}
