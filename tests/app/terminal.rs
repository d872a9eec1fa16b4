//! The terminal is given back on every way out.

use rustix::process::Signal;

use crate::support::{Home, assert_has};

#[test]
fn quitting_and_signals_restore_the_terminal() {
    let home = Home::new();
    for way_out in [Ok("q"), Ok("\x03"), Err(Signal::TERM), Err(Signal::INT)] {
        let mut console = home.console(80, 24);
        assert!(!console.is_restored());
        way_out.map_or_else(|signal| console.signal(signal), |key| console.send(key));
        assert_eq!(console.exit_code(), Some(0));
        assert!(console.is_restored(), "{way_out:?}");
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
    for way in [Ok("\x1a"), Err(Signal::TSTP)] {
        way.map_or_else(|signal| console.signal(signal), |key| console.send(key));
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
