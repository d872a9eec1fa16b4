//! The terminal is given back on every way out.

use rustix::process::Signal;

use crate::support::{Home, Pty, assert_has};

#[derive(Clone, Copy, Debug)]
enum Trigger {
    Key(&'static str),
    Signal(Signal),
}

impl Trigger {
    fn send_to(self, console: &Pty) {
        match self {
            Self::Key(key) => console.send(key),
            Self::Signal(signal) => console.signal(signal),
        }
    }
}

#[test]
fn quitting_and_signals_restore_the_terminal() {
    let home = Home::new();
    let triggers = [
        Trigger::Key("q"),
        Trigger::Key("\x03"),
        Trigger::Signal(Signal::TERM),
        Trigger::Signal(Signal::INT),
    ];
    for trigger in triggers {
        let mut console = home.console(80, 24);
        assert!(!console.is_restored());
        trigger.send_to(&console);
        assert_eq!(console.exit_code(), Some(0));
        assert!(console.is_restored(), "{trigger:?}");
    }
}

#[cfg(debug_assertions)]
#[test]
fn a_panic_restores_the_terminal_before_it_is_reported() {
    let home = Home::new();
    let mut console = home.on_terminal(
        &["tui"],
        (80, 24),
        &[("MUDPUPPY_PANIC_AFTER_FIRST_FRAME", "1")],
    );
    assert_eq!(console.exit_code(), Some(101));
    assert!(console.is_restored());
    assert_has(console.screen(), "panicked");
}

#[test]
fn ctrl_z_restores_and_stops_and_continuing_repaints() {
    let home = Home::new();
    let console = home.console(80, 24);
    for trigger in [Trigger::Key("\x1a"), Trigger::Signal(Signal::TSTP)] {
        trigger.send_to(&console);
        console.wait_until("the process to stop", || console.is_stopped());
        assert!(console.is_restored());
        console.signal(Signal::CONT);
        console.wait_for("Nothing is waiting");
        assert!(!console.is_restored());
    }
}

#[test]
fn a_closed_terminal_ends_the_process() {
    let home = Home::new();
    let mut console = home.console(80, 24);
    console.close();
    assert!(matches!(console.exit_code(), Some(0 | 1)));
}

#[test]
fn without_a_terminal_the_console_says_so() {
    assert_has(Home::new().fails(&["tui"]), "needs a terminal");
}
