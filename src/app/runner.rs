//! The loop: gather events, update, run the effects, draw what changed, sleep.

use std::collections::VecDeque;
use std::io::{self, BufWriter, IsTerminal as _, Stdout};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use rustix::process::{Signal, getpid, kill_current_process_group, kill_process};
use tokio::signal::unix::{self, SignalKind};

use super::editor::Scratch;
use super::event::{Effect, Event, Seen};
use super::feed::Feed;
use super::inbox::Item;
use super::input::Input;
use super::state::{Flash, State};
use super::terminal;
use super::update::{next_tick, update};
use crate::context::Context;
use crate::model::{Outcome, Source, Timestamp};
use crate::owner::Owner;
use crate::review::{Card, Tone, announce};
use crate::ui::Painter;

/// Ages are shown in minutes, so nothing on an idle screen changes faster than this.
const AGES_REDRAWN_EVERY: Duration = Duration::from_secs(20);

struct Runner {
    context: Context,
    state: State,
    feed: Feed,
    input: Input,
    signals: Signals,
    screen: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    painter: Painter,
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

pub fn run(context: Context) -> Result<()> {
    ensure!(
        io::stdout().is_terminal(),
        "the console needs a terminal; in a script, use `mudpuppy approvals list` or `mudpuppy demo --seed-only`"
    );
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let signals = Signals {
            terminate: unix::signal(SignalKind::terminate())?,
            hangup: unix::signal(SignalKind::hangup())?,
            interrupt: unix::signal(SignalKind::interrupt())?,
            suspend: unix::signal(SignalKind::from_raw(Signal::TSTP.as_raw()))?,
        };
        let _taken = terminal::take_for_session().context("cannot take over the terminal")?;
        let mut runner = Runner {
            state: State {
                size: crossterm::terminal::size()?,
                server_command: server_command(&context),
                ..State::default()
            },
            feed: Feed::new(&context),
            input: Input::start(),
            screen: Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))?,
            painter: Painter::from_environment(),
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
            changed |= self.handle(news).await?;
            if self.quitting {
                return Ok(());
            }
            let now = Timestamp::now();
            if changed || now < self.state.now || now.since(self.state.now) >= AGES_REDRAWN_EVERY {
                self.state.now = now;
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
        let wake_at = tick.into_iter().chain([self.feed.next_look()]).min().unwrap_or_else(Instant::now);
        let mut received = Vec::new();
        tokio::select! {
            _ = self.input.events.recv_many(&mut received, 256) => {}
            () = self.feed.woken.notified() => self.feed.note_file_event(),
            () = tokio::time::sleep_until(wake_at.into()) => {}
            _ = self.signals.terminate.recv() => self.quitting = true,
            _ = self.signals.hangup.recv() => self.quitting = true,
            _ = self.signals.interrupt.recv() => self.quitting = true,
            _ = self.signals.suspend.recv() => {
                terminal::restore();
                stop_until_continued()?;
                received.push(Some(self.take_back()?));
            }
        }
        // Keys go before the tick: a repeat has to cancel a held-back approval before that falls due.
        received.extend(std::iter::from_fn(|| self.input.events.try_recv().ok()));
        self.quitting |= received.iter().any(Option::is_none);
        let tick = tick.filter(|due| *due <= Instant::now()).map(|_| Event::Tick(Instant::now()));
        Ok(if self.quitting { Vec::new() } else { received.into_iter().flatten().chain(tick).collect() })
    }

    /// Returns whether there was anything to handle.
    async fn handle(&mut self, events: Vec<Event>) -> Result<bool> {
        let (any, mut events) = (!events.is_empty(), VecDeque::from(events));
        while let Some(event) = events.pop_front().filter(|_| !self.quitting) {
            for effect in update(&mut self.state, event) {
                self.perform(effect).await?.into_iter().rev().for_each(|event| events.push_front(event));
            }
        }
        Ok(any)
    }

    /// An error here is the terminal's. What goes wrong in the home becomes a message on the screen.
    async fn perform(&mut self, effect: Effect) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        let done = match effect {
            Effect::Load(item) => return Ok(vec![self.load(*item)]),
            Effect::Bell => return Ok(terminal::send("\x07").map(|()| events)?),
            Effect::Repaint => return Ok(vec![self.repaint()?]),
            Effect::Suspend => {
                // Restored first: once the rest of the job stops, the shell takes the terminal.
                terminal::restore();
                kill_current_process_group(Signal::TSTP)?;
                self.signals.suspend.recv().await;
                stop_until_continued()?;
                return Ok(vec![self.take_back()?]);
            }
            Effect::Quit => {
                self.quitting = true;
                return Ok(events);
            }
            Effect::Decide(Seen { id, hash }, answer) => self.owner().and_then(|owner| {
                let decided = owner.decide(&self.context, &id, Some(&hash.0), &answer)?;
                ensure!(matches!(decided.outcome, None | Some(Outcome::Done)), announce(&decided));
                Ok(announce(&decided))
            }),
            Effect::Undo(id) => self.owner().and_then(|owner| {
                Ok(format!("Undone: {} is written.", owner.undo(&self.context, Some(&id))?.file.filename()))
            }),
            Effect::Edit(seen, hunks) => {
                let edited = self.edit(&seen, &hunks).await;
                events.push(self.repaint()?);
                edited
            }
        };
        self.feed.look_now();
        let (tone, text) = done.map_or_else(|error| (Tone::Bad, format!("{error:#}")), |text| (Tone::Good, text));
        events.push(Event::Flash(Flash::new(tone, &self.context.redactor().unwrap_or_default().mask(&text))));
        Ok(events)
    }

    fn owner(&self) -> Result<Owner> {
        Owner::present(&self.context.home, Source::Tui)
    }

    fn load(&self, item: Item) -> Event {
        let card = match &item {
            Item::Request(request) => Card::of_request(&self.context, request),
            Item::Change(change) => Card::of_change(&self.context, change),
        };
        let request = if let Item::Request(request) = &item { Some(request.as_ref()) } else { None };
        let card = card.unwrap_or_else(|error| Card::unreadable(request, &error));
        Event::Loaded((item, card).into())
    }

    async fn edit(&mut self, seen: &Seen, hunks: &[bool]) -> Result<String> {
        let owner = self.owner()?;
        let draft = owner.draft(&self.context, &seen.id, &seen.hash.0, hunks)?;
        let scratch = Scratch::new(&self.context.home, draft.filename(), draft.text())?;
        let finished = self.lend_terminal(scratch.edit()).await;
        let text = scratch.read();
        if text.as_ref().is_ok_and(|text| text == draft.text()) {
            return finished.map(|()| "Nothing was edited.".to_owned());
        }
        match finished.and(text).and_then(|text| owner.save_draft(&self.context, &draft, text)) {
            Ok(()) => Ok("Edited. Look it over; nothing is written until you approve it.".to_owned()),
            Err(error) => Err(anyhow::anyhow!("{error:#}. Your text is kept in {}", scratch.keep()?.display())),
        }
    }

    async fn lend_terminal(&mut self, program: impl Future<Output = Result<()>>) -> Result<()> {
        let paused = self.input.pause();
        terminal::restore();
        let mut program = std::pin::pin!(program);
        let finished = loop {
            tokio::select! {
                biased;
                // Ctrl-C and Ctrl-Z in the editor reach the whole job.
                _ = self.signals.interrupt.recv() => {}
                _ = self.signals.suspend.recv() => stop_until_continued()?,
                _ = self.signals.terminate.recv() => break None,
                _ = self.signals.hangup.recv() => break None,
                finished = &mut program => break Some(finished),
            }
        };
        self.quitting = finished.is_none();
        terminal::take()?;
        drop(paused);
        finished.context("the console was told to stop")?
    }

    fn take_back(&mut self) -> Result<Event> {
        terminal::take()?;
        self.repaint()
    }

    fn repaint(&mut self) -> Result<Event> {
        let (width, height) = crossterm::terminal::size()?;
        self.announced = None;
        self.screen.resize(ratatui::layout::Rect::new(0, 0, width, height))?;
        Ok(Event::Resize(width, height))
    }

    fn draw(&mut self) -> io::Result<()> {
        self.screen.draw(|frame| self.painter.draw(frame, &self.state))?;
        let (waiting, mouse) = (self.state.inbox.waiting.len(), self.state.standing.config.console.mouse);
        if self.announced.replace((waiting, mouse)) != Some((waiting, mouse)) {
            let title = if waiting == 0 { "mudpuppy".to_owned() } else { format!("mudpuppy ({waiting})") };
            crossterm::execute!(io::stdout(), crossterm::terminal::SetTitle(title))?;
            terminal::report_mouse(mouse)?;
        }
        Ok(())
    }
}

/// SIGTSTP is caught, so stopping takes the signal that cannot be.
fn stop_until_continued() -> io::Result<()> {
    Ok(kill_process(getpid(), Signal::STOP)?)
}

fn server_command(context: &Context) -> Vec<String> {
    let executable = std::env::current_exe().unwrap_or_else(|_| "mudpuppy".into());
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_on_path = std::env::split_paths(&path)
        .any(|folder| folder.join("mudpuppy").canonicalize().is_ok_and(|found| found == executable));
    let mut command =
        vec![if is_on_path { "mudpuppy".to_owned() } else { executable.display().to_string() }, "mcp".to_owned()];
    if !context.home.is_usual() {
        command.extend(["--home".to_owned(), context.home.root().display().to_string()]);
    }
    command
}
