//! Reads the terminal on a thread of its own: crossterm can block, and spins once the terminal has gone.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event as Raw, KeyCode, KeyEvent, KeyModifiers};
use rustix::event::{PollFd, PollFlags, poll};
use tokio::sync::mpsc::{self, Receiver, Sender};

use super::event::Event;

/// How long a pause may have to wait for the reader.
const READ_SLICE: Duration = Duration::from_millis(100);
/// A pause follows a key, so after this long without one the reader wakes only this often, which keeps idling cheap.
const QUIET: Duration = Duration::from_secs(3);
const SAME_BURST: Duration = Duration::from_millis(1);

pub struct Input {
    /// None says that the terminal has gone.
    pub events: Receiver<Option<Event>>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    pause_wanted: AtomicBool,
    reading: Mutex<()>,
}

/// While this lives, the terminal's input belongs to someone else.
pub struct Paused<'a> {
    _reading: MutexGuard<'a, ()>,
}

impl Input {
    pub fn start() -> Self {
        let (sender, events) = mpsc::channel(256);
        let shared = Arc::new(Shared::default());
        let (reader, hangup) = (Arc::clone(&shared), sender.clone());
        std::thread::spawn(move || {
            // Either way it ends, the loop must hear of it, unless the loop ended first.
            let _ = read(&reader, &sender);
            let _ = sender.blocking_send(None);
        });
        std::thread::spawn(move || wait_for_hangup().then(|| hangup.blocking_send(None)));
        Self { events, shared }
    }

    pub fn pause(&self) -> Paused<'_> {
        self.shared.pause_wanted.store(true, Ordering::SeqCst);
        let reading = self
            .shared
            .reading
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        self.shared.pause_wanted.store(false, Ordering::SeqCst);
        Paused { _reading: reading }
    }
}

fn read(shared: &Shared, sender: &Sender<Option<Event>>) -> io::Result<()> {
    let (mut reply, mut last_input) = (BackgroundReply::default(), Instant::now());
    loop {
        while shared.pause_wanted.load(Ordering::SeqCst) {
            std::thread::yield_now();
        }
        let reading = shared
            .reading
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let (mut keys, mut events) = (Vec::new(), Vec::new());
        let mut has_more = event::poll(if last_input.elapsed() < QUIET {
            READ_SLICE
        } else {
            QUIET
        })?;
        let at = Instant::now();
        while has_more {
            last_input = at;
            match event::read()? {
                Raw::Key(key) if key.is_press() && !reply.swallows(key, &mut events) => {
                    keys.push(key)
                }
                Raw::Paste(text) => events.push(Event::Paste(text)),
                Raw::Mouse(mouse) if !mouse.kind.is_moved() => events.push(Event::Mouse(mouse)),
                Raw::Resize(width, height) => events.push(Event::Resize(width, height)),
                _ => {}
            }
            has_more = event::poll(SAME_BURST)?;
        }
        drop(reading);
        reply.partial = None;
        events.extend((!keys.is_empty()).then_some(Event::Keys(keys, at)));
        events.into_iter().try_for_each(|event| {
            sender
                .blocking_send(Some(event))
                .map_err(|_| io::ErrorKind::BrokenPipe)
        })?;
    }
}

/// SIGHUP goes only to the terminal's own session, so the descriptor is watched as well.
fn wait_for_hangup() -> bool {
    let stdout = io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok()
        && watched[0]
            .revents()
            .intersects(PollFlags::HUP | PollFlags::ERR)
}

/// The answer to our question about the background, `ESC ] 11;rgb:RRRR/GGGG/BBBB BEL`, which crossterm hands over
/// as keys. Picking it out here means that start-up never waits for a terminal that will not answer.
#[derive(Default)]
struct BackgroundReply {
    partial: Option<String>,
}

impl BackgroundReply {
    fn swallows(&mut self, key: KeyEvent, events: &mut Vec<Event>) -> bool {
        match (
            &mut self.partial,
            key.code,
            key.modifiers - KeyModifiers::SHIFT,
        ) {
            (None, KeyCode::Char(']'), KeyModifiers::ALT) => self.partial = Some(String::new()),
            (None, ..) => return false,
            (Some(text), KeyCode::Char(c), KeyModifiers::NONE) => text.push(c),
            (Some(text), ..) => {
                events.extend(is_light(text).map(|is_light| Event::Background { is_light }));
                self.partial = None;
            }
        }
        true
    }
}

fn is_light(reply: &str) -> Option<bool> {
    let mut channels = reply.strip_prefix("11;")?.split_once(':')?.1.split('/');
    let mut next = || {
        channels.next().and_then(|hex| {
            u32::from_str_radix(&hex.repeat(2).chars().take(2).collect::<String>(), 16).ok()
        })
    };
    Some(299 * next()? + 587 * next()? + 114 * next()? > 128_000)
}
