//! The loop: gather events, update, run the effects, draw what changed, sleep.

use std::collections::VecDeque;
use std::io::{self, BufWriter, IsTerminal as _, Stdout};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use rustix::process::{Signal, getpid, kill_current_process_group, kill_process};
use tokio::signal::unix::{self, SignalKind};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::chores;
use super::event::{Effect, Event, Seen};
use super::feed::Feed;
use super::input::Input;
use super::outliner::Outliner;
use super::state::{Panel, State};
use super::terminal;
use super::update::{next_tick, update};
use crate::base::model::gate::SettingsFile;
use crate::base::model::{SealedMemory, SoulFile, Source, Timestamp};
use crate::base::os::editor::EditorFile;
use crate::base::text::encoding::DecodedText;
use crate::daemon::BackgroundTask;
use crate::domain::context::Context;
use crate::domain::memory;
use crate::domain::soul::Workspace;
use crate::owner;

/// Ages are shown in minutes, so nothing on an idle screen changes faster than this.
const AGES_REDRAWN_EVERY: Duration = Duration::from_secs(20);

struct Runner {
    context: Context,
    state: State,
    feed: Feed,
    outliner: Outliner,
    background: Option<BackgroundTask>,
    /// From work that runs on another thread.
    news: (UnboundedSender<Event>, UnboundedReceiver<Event>),
    checker: std::sync::mpsc::SyncSender<()>,
    input: Input,
    signals: Signals,
    screen: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    painter: Box<dyn Draw>,
    /// The count in the window title and the mouse setting, as last sent.
    announced: Option<(usize, bool)>,
    quitting: bool,
}

struct Signals {
    terminate: unix::Signal,
    hangup: unix::Signal,
    interrupt: unix::Signal,
    suspend: unix::Signal,
}

/// Draws the state. `ui` implements this, and is a higher layer, so it is passed in.
pub trait Draw {
    fn draw(&mut self, frame: &mut ratatui::Frame, state: &State);
}

pub fn run(context: Context, painter: Box<dyn Draw>) -> Result<()> {
    ensure!(
        io::stdout().is_terminal(),
        "the console needs a terminal; in a script, use `mudpuppy approvals list` or `mudpuppy demo --seed-only`"
    );
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let signals = Signals {
            terminate: unix::signal(SignalKind::terminate())?,
            hangup: unix::signal(SignalKind::hangup())?,
            interrupt: unix::signal(SignalKind::interrupt())?,
            suspend: unix::signal(SignalKind::from_raw(Signal::TSTP.as_raw()))?,
        };
        let _taken = terminal::take_for_session().context("cannot take over the terminal")?;
        let news = unbounded_channel();
        let mut runner = Runner {
            state: State {
                size: crossterm::terminal::size()?,
                server_command: server_command(&context),
                ..State::default()
            },
            feed: Feed::new(&context)?,
            outliner: Outliner::default(),
            background: Some(BackgroundTask::offer(&context.home)?),
            checker: chores::keep_checking(&context, news.0.clone()),
            news,
            input: Input::start(),
            screen: Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(
                1 << 16,
                io::stdout(),
            )))?,
            painter,
            announced: None,
            quitting: false,
            context,
            signals,
        };
        let ended = runner.run().await;
        // ratatui's drop prints a complaint when the terminal has gone, and printing then panics.
        std::mem::forget(runner.screen);
        ended
    })
}

impl Runner {
    async fn run(&mut self) -> Result<()> {
        let mut events = Vec::new();
        loop {
            let mut changed = self.handle(events).await?;
            let news = self.feed.look(&self.context);
            if news
                .iter()
                .any(|event| matches!(event, Event::Snapshot(snapshot) if snapshot.files_changed))
            {
                // If that fails, a check is due already.
                _ = self.checker.try_send(());
            }
            changed |= self.handle(news).await?;
            if self.quitting {
                return Ok(());
            }
            let now = Timestamp::now();
            // The age of the bot's last poll is in seconds.
            let patience = if self.state.panel == Panel::Telegram {
                Duration::from_secs(1)
            } else {
                AGES_REDRAWN_EVERY
            };
            if changed || now < self.state.now || now.since(self.state.now) >= patience {
                (self.state.now, self.state.heartbeat.agenda.now) = (now, now);
                self.draw().context("cannot draw on the terminal")?;
                // No input causes a panic, so the test of what follows one has to ask for it.
                debug_assert!(std::env::var_os("MUDPUPPY_PANIC_AFTER_FIRST_FRAME").is_none());
                self.handle(vec![Event::Drawn(Instant::now())]).await?;
            }
            events = self.wait().await?;
        }
    }

    async fn wait(&mut self) -> Result<Vec<Event>> {
        let tick = next_tick(&self.state);
        let wake_at = tick.unwrap_or_else(|| Instant::now() + AGES_REDRAWN_EVERY);
        let mut received = Vec::new();
        tokio::select! {
            _ = self.input.events.recv_many(&mut received, 256) => {}
            news = self.news.1.recv() => {
                received.extend(news.into_iter().chain(std::iter::from_fn(|| self.news.1.try_recv().ok())).map(Some));
                if received.iter().any(|event| matches!(event, Some(Event::Flash(_)))) {
                    self.feed.look_now();
                }
            }
            () = self.feed.watch.maybe_changed() => {}
            () = tokio::time::sleep_until(wake_at.into()) => {}
            _ = self.signals.terminate.recv() => self.quitting = true,
            _ = self.signals.hangup.recv() => self.quitting = true,
            _ = self.signals.interrupt.recv() => self.quitting = true,
            _ = self.signals.suspend.recv() => {
                terminal::restore();
                stop_until_continued(&mut self.background, &mut self.feed, &self.context)?;
                received.push(Some(self.take_back()?));
            }
        }
        // Keys go before the tick: a repeat has to cancel a held-back approval before that falls due.
        received.extend(std::iter::from_fn(|| self.input.events.try_recv().ok()));
        self.quitting |= received.iter().any(Option::is_none);
        let tick = tick
            .filter(|due| *due <= Instant::now())
            .map(|_| Event::Tick(Instant::now()));
        Ok(if self.quitting {
            Vec::new()
        } else {
            received.into_iter().flatten().chain(tick).collect()
        })
    }

    /// Returns whether there was anything to handle.
    async fn handle(&mut self, events: Vec<Event>) -> Result<bool> {
        let (any, mut events) = (!events.is_empty(), VecDeque::from(events));
        while let Some(event) = events.pop_front().filter(|_| !self.quitting) {
            if matches!(event, Event::Keys(..)) {
                owner::stay_unlocked(self.state.standing.config.security.idle_lock.0);
            }
            for effect in update(&mut self.state, event) {
                self.perform(effect)
                    .await?
                    .into_iter()
                    .rev()
                    .for_each(|event| events.push_front(event));
            }
        }
        Ok(any)
    }

    /// An error here is the terminal's. What goes wrong in the home becomes a message on the screen.
    async fn perform(&mut self, effect: Effect) -> Result<Vec<Event>> {
        let (context, mut events) = (&self.context, Vec::new());
        let or_flash = |event: Result<Event>| {
            Ok(vec![event.unwrap_or_else(|error| {
                chores::flash(context, Err(error))
            })])
        };
        let done = match effect {
            Effect::Load(item) => return Ok(vec![chores::load_card(context, *item)]),
            Effect::LoadOutline(query) => {
                return self
                    .outliner
                    .ask(context, query, &self.news.0)
                    .transpose()
                    .map_or(Ok(events), or_flash);
            }
            Effect::LoadRows(ids) => return Ok(chores::load_rows(context, ids)),
            Effect::ShowDigest(project) => return or_flash(chores::digest(context, project)),
            Effect::PullModel => {
                chores::pull_model(context, self.news.0.clone());
                return Ok(events);
            }
            Effect::Bell => return Ok(terminal::send("\x07").map(|()| events)?),
            Effect::Repaint => return Ok(vec![self.repaint()?]),
            Effect::Suspend => {
                // Restored first: once the rest of the job stops, the shell takes the terminal.
                terminal::restore();
                kill_current_process_group(Signal::TSTP)?;
                self.signals.suspend.recv().await;
                stop_until_continued(&mut self.background, &mut self.feed, &self.context)?;
                return Ok(vec![self.take_back()?]);
            }
            Effect::Quit => {
                self.quitting = true;
                return Ok(events);
            }
            Effect::Decide(seen, answer) => chores::decide(context, &seen, &answer),
            Effect::Undo(id) => chores::undo(context, &id),
            Effect::Memory(act) => chores::act_on_memory(context, act),
            Effect::Heartbeat(act) => chores::act_on_heartbeat(context, act),
            Effect::Telegram(act) => chores::act_on_telegram(context, act),
            Effect::Gate(act) => chores::act_on_gate(context, act),
            Effect::Unlock(passphrase) => {
                owner::unlock(context, Source::Tui, &passphrase).map(|()| "Unlocked.".to_owned())
            }
            Effect::EditRules => self.edit_rules().await,
            Effect::EditHeartbeat => self.edit_heartbeat().await,
            Effect::Edit(seen, hunks) => self.edit_proposal(&seen, &hunks).await,
            Effect::EditMemory(seen) => self.edit_memory(&seen).await,
        };
        // The terminal was lent out.
        if self.announced.is_none() {
            events.push(self.repaint()?);
        }
        self.feed.look_now();
        events.push(chores::flash(&self.context, done));
        Ok(events)
    }

    async fn edit_proposal(&mut self, seen: &Seen, hunks: &[bool]) -> Result<String> {
        let owner = chores::owner(&self.context)?;
        let draft = owner.draft(&self.context, &seen.id, &seen.hash.0, hunks)?;
        let scratch = EditorFile::new(&self.context.home, draft.filename(), draft.text())?;
        let ended = self.lend_terminal(scratch.command()).await;
        scratch.finish(ended, draft.text(), |text| {
            owner.save_draft(&self.context, &draft, text)?;
            Ok("Edited. Look it over; nothing is written until you approve it.".to_owned())
        })
    }

    async fn edit_memory(&mut self, seen: &SealedMemory) -> Result<String> {
        let owner = chores::owner(&self.context)?;
        let original = memory::find(&self.context.store, seen.id)?.fields.content + "\n";
        let scratch = EditorFile::new(&self.context.home, "memory.md", &original)?;
        let ended = self.lend_terminal(scratch.command()).await;
        scratch.finish(ended, &original, |text| {
            owner.edit_memory(&self.context, seen, &text)
        })
    }

    async fn edit_heartbeat(&mut self) -> Result<String> {
        let (owner, workspace, file) = (
            chores::owner(&self.context)?,
            Workspace::open(&self.context)?,
            SoulFile::Heartbeat,
        );
        let original = workspace.decode(file, &workspace.read(file)?.bytes)?.text;
        let scratch = EditorFile::new(&self.context.home, file.filename(), &original)?;
        let ended = self.lend_terminal(scratch.command()).await;
        scratch.finish(ended, &original, |text| {
            owner
                .edit_heartbeat(&self.context, &original, &text)
                .map(|()| format!("{} is written.", file.filename()))
        })
    }

    async fn edit_rules(&mut self) -> Result<String> {
        let (owner, bytes) = (
            chores::owner(&self.context)?,
            SettingsFile::Rules.read(&self.context.home)?,
        );
        let original = DecodedText::new(&bytes)?;
        let scratch = EditorFile::new(&self.context.home, "rules.toml", &original.text)?;
        let ended = self.lend_terminal(scratch.command()).await;
        scratch.finish(ended, &original.text, |text| {
            owner
                .replace_rules(&self.context, &bytes, original.encode(&text))
                .map(|()| "rules.toml is written.".to_owned())
        })
    }

    async fn lend_terminal(&mut self, program: Command) -> Result<ExitStatus> {
        let paused = self.input.pause();
        terminal::restore();
        self.announced = None;
        let mut program = tokio::process::Command::from(program);
        let mut program = std::pin::pin!(program.kill_on_drop(true).status());
        let finished = loop {
            tokio::select! {
                biased;
                // Ctrl-C and Ctrl-Z in the editor reach the whole job.
                _ = self.signals.interrupt.recv() => {}
                _ = self.signals.suspend.recv() => stop_until_continued(&mut self.background, &mut self.feed, &self.context)?,
                _ = self.signals.terminate.recv() => break None,
                _ = self.signals.hangup.recv() => break None,
                finished = &mut program => break Some(finished),
            }
        };
        self.quitting = finished.is_none();
        terminal::take()?;
        drop(paused);
        finished
            .context("the console was told to stop")?
            .context("cannot start /bin/sh for the editor")
    }

    fn take_back(&mut self) -> Result<Event> {
        terminal::take()?;
        self.repaint()
    }

    fn repaint(&mut self) -> Result<Event> {
        let (width, height) = crossterm::terminal::size()?;
        self.announced = None;
        self.screen
            .resize(ratatui::layout::Rect::new(0, 0, width, height))?;
        Ok(Event::Resize(width, height))
    }

    fn draw(&mut self) -> io::Result<()> {
        self.screen
            .draw(|frame| self.painter.draw(frame, &self.state))?;
        let (waiting, mouse) = (
            self.state.inbox.waiting.len(),
            self.state.standing.config.console.mouse,
        );
        if self.announced.replace((waiting, mouse)) != Some((waiting, mouse)) {
            let title = if waiting == 0 {
                "mudpuppy".to_owned()
            } else {
                format!("mudpuppy ({waiting})")
            };
            crossterm::execute!(io::stdout(), crossterm::terminal::SetTitle(title))?;
            terminal::report_mouse(mouse)?;
        }
        Ok(())
    }
}

/// A stopped process must hold no lock, so the background task is handed on first.
fn stop_until_continued(
    background: &mut Option<BackgroundTask>,
    feed: &mut Feed,
    context: &Context,
) -> Result<()> {
    (*background, feed.attending) = (None, None);
    feed.look_now();
    // SIGTSTP is caught, so stopping takes the signal that cannot be.
    kill_process(getpid(), Signal::STOP)?;
    *background = Some(BackgroundTask::offer(&context.home)?);
    Ok(())
}

fn server_command(context: &Context) -> Vec<String> {
    let executable =
        crate::base::os::platform::this_program().unwrap_or_else(|_| "mudpuppy".into());
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_on_path = std::env::split_paths(&path).any(|folder| {
        folder
            .join("mudpuppy")
            .canonicalize()
            .is_ok_and(|found| found == executable)
    });
    let mut command = vec![
        if is_on_path {
            "mudpuppy".to_owned()
        } else {
            executable.display().to_string()
        },
        "mcp".to_owned(),
    ];
    if !context.home.is_default() {
        command.extend([
            "--home".to_owned(),
            context.home.root().display().to_string(),
        ]);
    }
    command
}
