//! Reads the terminal on a thread of its own, because crossterm can block, and spins once the
//! terminal has gone.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event as TerminalEvent, KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Size;
use rustix::event::{PollFd, PollFlags, poll};
use tokio::sync::mpsc::{self, Receiver, Sender};

use super::writer::lock;
use crate::app::event::ConsoleEvent;
use crate::app::keymap::typed_character;

/// How long one poll lasts, and so how long a pause may have to wait for the thread.
const ACTIVE_POLL_TIME: Duration = Duration::from_millis(100);
/// A pause follows a key. So after this long without one, a poll can last this long too, which
/// keeps an idle console cheap.
const IDLE_POLL_TIME: Duration = Duration::from_secs(3);
/// Keys with no more than this between them count as having arrived together.
const BATCH_GAP: Duration = Duration::from_millis(1);
const QUEUE_LENGTH: usize = 256;

pub enum InputMessage {
    Event(ConsoleEvent),
    TerminalClosed,
}

pub struct TerminalInput {
    pub messages: Receiver<InputMessage>,
    switch: Arc<InputSwitch>,
}

/// Pauses the thread, so that another program can read the terminal.
#[derive(Default)]
pub struct InputSwitch {
    /// A mutex is not fair, so the thread steps back while this is set.
    is_pause_wanted: AtomicBool,
    reading: Mutex<()>,
}

/// The thread does not read while this lives.
pub struct PausedInput<'a> {
    _reading: MutexGuard<'a, ()>,
}

impl TerminalInput {
    pub fn start() -> Self {
        let (sender, messages) = mpsc::channel(QUEUE_LENGTH);
        let switch = Arc::new(InputSwitch::default());
        let thread_switch = Arc::clone(&switch);
        let hangup_sender = sender.clone();
        thread::spawn(move || {
            if let Err(error) = forward_events(&thread_switch, &sender) {
                tracing::info!("cannot read the terminal: {error}");
            }
            report_closed(&sender);
        });
        thread::spawn(move || {
            if wait_for_hangup() {
                report_closed(&hangup_sender);
            }
        });
        Self { messages, switch }
    }

    pub fn switch(&self) -> Arc<InputSwitch> {
        Arc::clone(&self.switch)
    }
}

impl InputSwitch {
    pub fn pause(&self) -> PausedInput<'_> {
        self.is_pause_wanted.store(true, Ordering::SeqCst);
        let reading = lock(&self.reading);
        self.is_pause_wanted.store(false, Ordering::SeqCst);
        PausedInput { _reading: reading }
    }

    fn wait_for_turn(&self) -> MutexGuard<'_, ()> {
        while self.is_pause_wanted.load(Ordering::SeqCst) {
            thread::yield_now();
        }
        lock(&self.reading)
    }
}

fn report_closed(sender: &Sender<InputMessage>) {
    // This fails only if the console has closed first.
    _ = sender.blocking_send(InputMessage::TerminalClosed);
}

/// Returns when the console has closed or the terminal has failed.
fn forward_events(switch: &InputSwitch, sender: &Sender<InputMessage>) -> io::Result<()> {
    let mut last_input = Instant::now();
    loop {
        let poll_time = if last_input.elapsed() < IDLE_POLL_TIME {
            ACTIVE_POLL_TIME
        } else {
            IDLE_POLL_TIME
        };
        let turn = switch.wait_for_turn();
        if !event::poll(poll_time)? {
            continue;
        }
        last_input = Instant::now();
        let batch = read_batch()?;
        drop(turn);
        for event in convert_batch(batch, last_input) {
            if sender.blocking_send(InputMessage::Event(event)).is_err() {
                return Ok(());
            }
        }
    }
}

/// Reads the event that is ready, and all that follow it without a gap.
fn read_batch() -> io::Result<Vec<TerminalEvent>> {
    let mut batch = vec![event::read()?];
    while event::poll(BATCH_GAP)? {
        batch.push(event::read()?);
    }
    Ok(batch)
}

/// All the keys of a batch go into one event, so that `update` can tell typing from pasting.
fn convert_batch(batch: Vec<TerminalEvent>, at: Instant) -> Vec<ConsoleEvent> {
    let mut events = Vec::new();
    let mut keys = Vec::new();
    for event in batch {
        match event {
            TerminalEvent::Key(key) if key.is_press() => keys.push(key),
            TerminalEvent::Paste(text) => events.push(ConsoleEvent::Paste(text)),
            TerminalEvent::Mouse(mouse) if !mouse.kind.is_moved() => {
                events.push(ConsoleEvent::Mouse(mouse));
            }
            TerminalEvent::Resize(width, height) => {
                events.push(ConsoleEvent::Resize(Size::new(width, height)));
            }
            _ => {}
        }
    }
    while let Some(reply) = take_terminal_reply(&mut keys) {
        if let Some(is_light) = background_is_light(&reply) {
            events.push(ConsoleEvent::Background { is_light });
        }
    }
    if !keys.is_empty() {
        events.push(ConsoleEvent::Keys(keys, at));
    }
    events
}

/// Removes the terminal's reply to a query from `keys`, and returns its text.
///
/// crossterm hands over `ESC ] text BEL` as alt-], the text's characters, and a key with a
/// modifier. Picking it out here means that start-up never waits for a terminal that is silent.
fn take_terminal_reply(keys: &mut Vec<KeyEvent>) -> Option<String> {
    let opening = KeyEvent::new(KeyCode::Char(']'), KeyModifiers::ALT);
    let start = keys.iter().position(|key| *key == opening)?;
    let text: String = keys[start + 1..]
        .iter()
        .map_while(|&key| typed_character(key))
        .collect();
    let end = start + text.chars().count() + 2;
    keys.drain(start..end.min(keys.len()));
    Some(text)
}

/// Reads a reply of the form `11;rgb:RRRR/GGGG/BBBB`. A channel has one to four hex digits.
fn background_is_light(reply: &str) -> Option<bool> {
    let (_, colour) = reply.strip_prefix("11;")?.split_once(':')?;
    let mut channels = colour.split('/').map(|digits| {
        let top_byte: String = digits.chars().cycle().take(2).collect();
        u32::from_str_radix(&top_byte, 16).ok()
    });
    let red = channels.next()??;
    let green = channels.next()??;
    let blue = channels.next()??;
    // These are the usual weights for perceived brightness, in thousandths.
    Some(299 * red + 587 * green + 114 * blue > 128_000)
}

/// SIGHUP goes only to the terminal's own session, so the descriptor is watched as well.
fn wait_for_hangup() -> bool {
    let stdout = io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    let polled = rustix::io::retry_on_intr(|| poll(&mut watched, None));
    let hangup = PollFlags::HUP | PollFlags::ERR;
    polled.is_ok() && watched[0].revents().intersects(hangup)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_background_is_read_from_the_terminals_reply() {
        let cases = [
            ("11;rgb:ffff/ffff/ffff", Some(true)),
            ("11;rgb:1c1c/1c1c/1c1c", Some(false)),
            ("11;rgb:f/f/f", Some(true)),
            ("11;rgb:00/00/ff", Some(false)),
            ("11;rgb:ff/ff", None),
            ("11;rgb://", None),
            ("10;rgb:ff/ff/ff", None),
        ];
        for (reply, expected) in cases {
            assert_eq!(background_is_light(reply), expected, "{reply}");
        }
    }

    #[test]
    fn a_reply_is_taken_out_from_among_the_keys() {
        let plain = |character| KeyEvent::from(KeyCode::Char(character));
        let mut keys = vec![
            plain('j'),
            KeyEvent::new(KeyCode::Char(']'), KeyModifiers::ALT),
            plain('1'),
            plain('a'),
            KeyEvent::new(KeyCode::Char('g'), KeyModifiers::CONTROL),
            plain('k'),
        ];
        assert_eq!(take_terminal_reply(&mut keys).as_deref(), Some("1a"));
        assert_eq!(keys, [plain('j'), plain('k')]);
    }
}
