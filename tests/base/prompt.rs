//! Tests of the prompt that reads a secret without echoing it.

use crate::support::Home;

const ESC: &str = "\x1b";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

#[test]
fn cancelling_shows_nothing_typed_and_restores_the_terminal() {
    let home = Home::new();
    for key in [ESC, CTRL_C, CTRL_D] {
        let mut terminal = home.on_terminal(&["passphrase"], (120, 10), &[]);
        terminal.wait_for("New passphrase:");
        terminal.send(&format!("newts{key}"));

        let screen = terminal.wait_for("cancelled; nothing was changed");
        assert!(!screen.contains("newts"), "{key:?}: {screen}");
        assert_eq!(terminal.exit_code(), Some(1), "{key:?}");
        assert!(terminal.is_restored(), "{key:?}");
    }
}
