//! Takes over the terminal, and gives it back on every way out.

use std::io::{self, Write as _};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste};
use crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, SetTitle, disable_raw_mode, enable_raw_mode,
};
use crossterm::{cursor, execute};
use rustix::termios::{QueueSelector, tcflush};

use crate::base::os::tmux;
use crate::daemon;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

const BELL: &str = "\x07";
const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";
const QUERY_BACKGROUND: &str = "\x1b]11;?\x07";
/// Asks for clicks and the wheel only. crossterm's own command also asks for every movement.
const ENABLE_MOUSE: &str = "\x1b[?1000h\x1b[?1006h";
/// The exit code that Rust gives a panic on the main thread.
const PANIC_EXIT_CODE: i32 = 101;

/// Restores the terminal when it is dropped.
pub struct RestoreGuard;

impl Drop for RestoreGuard {
    fn drop(&mut self) {
        restore();
    }
}

/// Takes the terminal for the first time. From then on, a panic restores it.
pub fn take_for_session() -> io::Result<RestoreGuard> {
    restore_on_panic();
    let guard = RestoreGuard;
    take()?;
    // The Linux console prints the query instead of answering it.
    if std::env::var("TERM").is_ok_and(|term| term != "linux") {
        send(QUERY_BACKGROUND)?;
    }
    Ok(guard)
}

fn restore_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // The background task catches the panics of its jobs, and the banner reports them.
        if daemon::is_job_thread() {
            return;
        }
        restore();
        report(panic);
        // After a panic on another thread, the loop would go on drawing on the restored terminal.
        std::process::exit(PANIC_EXIT_CODE);
    }));
}

pub fn take() -> io::Result<()> {
    IS_TAKEN.store(true, Ordering::SeqCst);
    enable_raw_mode()?;
    // What was typed ahead was not aimed at anything that is about to be drawn. Flushing fails
    // if standard input is not a terminal, and then nothing was typed there.
    _ = tcflush(io::stdin(), QueueSelector::IFlush);
    send(SAVE_TITLE)?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        EnableBracketedPaste,
        cursor::Hide
    )
}

/// This is safe to repeat. Every step is tried, whether or not the one before it worked.
pub fn restore() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        _ = execute!(
            io::stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        _ = send(RESTORE_TITLE);
        _ = disable_raw_mode();
    }
}

pub fn set_mouse_reporting(is_on: bool) -> io::Result<()> {
    if is_on {
        send(ENABLE_MOUSE)
    } else {
        execute!(io::stdout(), DisableMouseCapture)
    }
}

pub fn set_title(title: &str) -> io::Result<()> {
    execute!(io::stdout(), SetTitle(title))
}

pub fn copy(text: &str) -> io::Result<()> {
    let for_tmux = text.to_owned();
    std::thread::spawn(move || {
        if let Err(error) = tmux::copy(&for_tmux) {
            tracing::warn!("cannot copy: {error:#}");
        }
    });
    execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
}

pub fn ring_bell() -> io::Result<()> {
    send(BELL)
}

pub fn send(sequence: &str) -> io::Result<()> {
    let mut stdout = io::stdout();
    stdout.write_all(sequence.as_bytes())?;
    stdout.flush()
}
