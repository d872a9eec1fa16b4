//! The console's bell, title and desktop notification.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;

use serde_json::json;

use crate::support::{Home, MINUTE, Pty, assert_has, eventually};

fn open_console(home: &Home, environment: &[(&str, &str)]) -> Pty {
    let console = home.on_terminal(&["tui"], (120, 30), environment);
    console.wait_for("q quit");
    console
}

impl Pty {
    /// Waits for this many sequences, and returns the fields of each.
    #[track_caller]
    fn notifications(&self, count: usize) -> Vec<Vec<String>> {
        let read = || self.look(|_, window| window.notifications.clone());
        self.wait_until("a notification", || read().len() >= count);
        read()
    }

    #[track_caller]
    fn wait_for_title(&self, title: &str) {
        self.wait_until(title, || self.look(|_, window| window.title == title));
    }

    fn bells(&self) -> usize {
        self.look(|_, window| window.bells)
    }
}

#[test]
fn a_burst_rings_once_and_is_one_notification_without_what_came_before() {
    let home = Home::new();
    home.set("notify.burstGap", json!("1h"));
    let mut agent = home.agent_in("shop");
    agent.ask("Before");
    home.advance(MINUTE);
    let console = open_console(&home, &[("TERM", "foot")]);
    home.advance(MINUTE);
    for (index, summary) in ["One", "Two", "Three"].into_iter().enumerate() {
        agent.ask(summary);
        console.wait_for_title(&format!("mudpuppy ({})", index + 2));
    }
    home.set("notify.burstGap", json!(50));
    let expected = [
        "777",
        "notify",
        "mudpuppy: 3 requests from shop",
        "shop (test-client): One · shop (test-client): Two · shop (test-client): Three",
    ];
    assert_eq!(console.notifications(1), [expected]);
    assert_eq!(console.bells(), 1);
}

#[test]
fn a_long_task_rings_and_stays_in_the_title_until_a_key_is_pressed() {
    let home = Home::gated();
    home.set("notify.burstGap", json!(50));
    let console = open_console(&home, &[]);
    home.turn_event("s1", "UserPromptSubmit");
    home.advance(3 * MINUTE);
    home.turn_event("s1", "Stop");
    let expected = "mudpuppy: Task finished in shop (claude) - \
        Finished after 3m: Fix the rounding of the tax";
    assert_eq!(console.notifications(1), [["9", expected]]);
    assert_eq!(console.bells(), 1);
    console.wait_for_title("mudpuppy · 1 ended");
    console.press("2");
    console.wait_for_title("mudpuppy");
}

#[test]
fn with_bell_and_notifications_off_only_the_title_tells() {
    let home = Home::gated();
    home.set("notify.burstGap", json!(1));
    home.set("notify.desktop", json!("off"));
    home.set("console.bell", json!(false));
    let console = open_console(&home, &[]);
    home.advance(MINUTE);
    home.ask_at_terminal();
    console.wait_for_title("mudpuppy · 1 at a terminal");
    // Each title takes a survey of its own, so the burst has ended by the last one.
    for minutes in 1..=2 {
        let session = format!("long{minutes}");
        home.turn_event(&session, "UserPromptSubmit");
        home.advance(MINUTE);
        home.turn_event(&session, "Stop");
        console.wait_for_title(&format!("mudpuppy · 1 at a terminal · {minutes} ended"));
    }
    assert_eq!(console.bells(), 0);
    assert!(console.look(|_, window| window.notifications.is_empty()));
}

#[test]
fn an_agents_text_stays_text_in_a_notification() {
    let home = Home::new();
    home.set("notify.burstGap", json!(50));
    home.set("notify.desktop", json!("osc777"));
    let console = open_console(&home, &[]);
    home.advance(MINUTE);
    home.agent().ask("a;b\x07\x1b]0;owned\x07\x1b[2J");
    let fields = &console.notifications(1)[0];
    assert_eq!(fields.len(), 4, "{fields:?}");
    assert_has(&fields[3], "a；b<U+0007><U+001B>]0；owned");
    console.wait_for_title("mudpuppy (1)");
    assert_eq!(console.bells(), 1);
}

#[test]
fn out_of_view_in_tmux_a_notice_goes_to_the_status_line_as_plain_text() {
    let home = Home::new();
    home.set("notify.burstGap", json!(50));
    // It says that no client shows the window, and records its arguments.
    let fake_tmux = home.outside("bin/tmux");
    fs::create_dir(home.outside("bin")).unwrap();
    let script = "#!/bin/sh\nprintf '%s\\n' \"$*\" >> \"$HOME/tmux-calls\"\necho '0 foot '\n";
    fs::write(&fake_tmux, script).unwrap();
    fs::set_permissions(&fake_tmux, fs::Permissions::from_mode(0o755)).unwrap();
    let path = home.outside("bin").display().to_string();
    let socket = format!("{},1,0", home.outside("socket").display());
    let environment = [("PATH", &*path), ("TMUX", &*socket), ("TMUX_PANE", "%7")];
    let _console = open_console(&home, &environment);
    home.advance(MINUTE);
    home.agent_in("shop").ask("#(id) #[fg=red] 5%d;");

    let expected = "display-message -t %7 -d 3000 \
        mudpuppy: Request from shop (test-client) - ＃(id) ＃[fg=red] 5%%d；\n";
    let calls = || fs::read_to_string(home.outside("tmux-calls")).unwrap_or_default();
    eventually(calls, || calls().ends_with(expected).then_some(()));
}

#[test]
fn a_failing_command_shows_in_the_banner_and_cannot_write_on_the_console() {
    let home = Home::new();
    home.set("notify.burstGap", json!(50));
    let script = r"printf '\033]777;scribble\007' | tee /dev/tty /dev/stderr; exit 3";
    home.set("notify.command", json!(["sh", "-c", script]));
    home.set("notify.desktop", json!("off"));
    let console = open_console(&home, &[]);
    // The console finds this change itself, so it is the console that starts the notifier.
    home.edit_soul("at length", "briefly");
    console.wait_for("the background notify job failed");
    assert!(console.look(|_, window| window.notifications.is_empty()));
}
