//! Taking the terminal, and giving it back on every way out.

use std::io::{self, Write as _};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste};
use crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use crossterm::{cursor, execute};

static TAKEN: AtomicBool = AtomicBool::new(false);

const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";
const ASK_BACKGROUND: &str = "\x1b]11;?\x07";
/// Clicks and the wheel only. crossterm's own command also asks for every movement of the pointer.
const REPORT_MOUSE: &str = "\x1b[?1000h\x1b[?1006h";

/// Restores the terminal when dropped.
pub struct Taken;

impl Drop for Taken {
    fn drop(&mut self) {
        restore();
    }
}

pub fn take_for_session() -> io::Result<Taken> {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if crate::daemon::is_job_thread() {
            return;
        }
        restore();
        report(panic);
        // A panic on another thread would leave the loop drawing on a terminal that it no longer has.
        std::process::exit(101);
    }));
    let taken = Taken;
    take()?;
    // The Linux console prints the question instead of answering it.
    if std::env::var("TERM").is_ok_and(|term| term != "linux") {
        send(ASK_BACKGROUND)?;
    }
    Ok(taken)
}

pub fn take() -> io::Result<()> {
    TAKEN.store(true, Ordering::SeqCst);
    enable_raw_mode()?;
    // What was typed ahead was not aimed at anything that we are about to draw.
    let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
    send(SAVE_TITLE)?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        EnableBracketedPaste,
        cursor::Hide
    )
}

/// Safe to repeat. Every step is tried whether or not the one before it worked.
pub fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(
            io::stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = send(RESTORE_TITLE);
        let _ = disable_raw_mode();
    }
}

pub fn report_mouse(wanted: bool) -> io::Result<()> {
    if wanted {
        send(REPORT_MOUSE)
    } else {
        execute!(io::stdout(), DisableMouseCapture)
    }
}

pub fn send(sequence: &str) -> io::Result<()> {
    let mut stdout = io::stdout();
    stdout
        .write_all(sequence.as_bytes())
        .and_then(|()| stdout.flush())
}
