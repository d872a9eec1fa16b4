//! A notice in the form that this console's terminal understands, inside tmux or not.

use std::io;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};

use super::terminal;
use crate::base::os::desktop::{self, DesktopProtocol};
use crate::domain::notices::Notice;

/// A notification that has waited this long, as it does while the editor is open, is dropped.
const MAX_DELAY: Duration = Duration::from_secs(10);
const TMUX_MESSAGE_MILLIS: &str = "3000";
/// How many clients show the pane's window, and then the names of the terminal outside tmux.
const TMUX_QUERY: &str = "#{window_active_clients} #{client_termname} #{client_termtype}";

pub struct Notification {
    sequence: Option<String>,
    /// For tmux's status line. It is set only while the console's window is out of view.
    tmux_message: Option<String>,
    made_at: Instant,
}

impl Notification {
    /// Returns `None` if notifications are off. It may wait for tmux, so it is not for the thread
    /// that draws.
    pub fn of(notice: &Notice, protocol: DesktopProtocol) -> Option<Self> {
        if protocol == DesktopProtocol::Off {
            return None;
        }
        let mut names = ["TERM", "TERM_PROGRAM"]
            .map(|variable| std::env::var(variable).unwrap_or_default())
            .join(" ");
        let is_in_tmux = std::env::var_os("TMUX").is_some_and(|value| !value.is_empty());
        let mut tmux_message = None;
        if is_in_tmux && let Some(answer) = display_in_tmux(&["-p", TMUX_QUERY]) {
            if answer.starts_with("0 ") {
                tmux_message = Some(desktop::tmux_message(&notice.title, &notice.text));
            }
            names = answer.trim().to_owned();
        }
        let mut sequence = protocol.sequence(&names, &notice.title, &notice.text);
        if is_in_tmux {
            sequence = sequence.as_deref().map(desktop::through_tmux);
        }
        Some(Self {
            sequence,
            tmux_message,
            made_at: Instant::now(),
        })
    }

    pub fn show(self) -> io::Result<()> {
        if self.made_at.elapsed() > MAX_DELAY {
            return Ok(());
        }
        if let Some(sequence) = &self.sequence {
            terminal::send(sequence)?;
        }
        // This comes second, because tmux passes nothing through while it shows a message.
        if let Some(message) = self.tmux_message {
            std::thread::Builder::new()
                .spawn(move || display_in_tmux(&["-d", TMUX_MESSAGE_MILLIS, &message]))?;
        }
        Ok(())
    }
}

/// Runs `tmux display-message` for this pane, and returns what it prints. A failure is logged.
fn display_in_tmux(arguments: &[&str]) -> Option<String> {
    let run = || -> Result<String> {
        let mut tmux = Command::new("tmux");
        tmux.arg("display-message");
        if let Ok(pane) = std::env::var("TMUX_PANE") {
            tmux.args(["-t", &pane]);
        }
        let ran = tmux.args(arguments).stdin(Stdio::null()).output();
        let ran = ran.context("it does not start")?;
        let complaint = String::from_utf8_lossy(&ran.stderr);
        ensure!(ran.status.success(), "{}", complaint.trim());
        Ok(String::from_utf8_lossy(&ran.stdout).into_owned())
    };
    run()
        .inspect_err(|error| tracing::warn!("cannot use tmux for a notice: {error:#}"))
        .ok()
}
