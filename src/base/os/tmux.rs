//! Talks to the tmux server in which this process runs.

use std::io::Write as _;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, bail, ensure};

use crate::base::model::session::TmuxPane;

/// The path of the server's socket, from the value of `TMUX`: `SOCKET,PID,SESSION`.
pub fn socket_in(variable: &str) -> Option<&str> {
    variable.rsplitn(3, ',').nth(2)
}

/// Makes this terminal show `pane`.
///
/// The pane's socket comes from a hook's environment. It is only compared with ours, and never
/// connected to.
pub fn switch_to(pane: &TmuxPane) -> Result<()> {
    let own = std::env::var("TMUX").unwrap_or_default();
    if socket_in(&own) != Some(&pane.socket) {
        let attach = shlex::try_join(["tmux", "-S", &pane.socket, "attach", "-t", &pane.id])?;
        bail!("this console is not inside that tmux; in another terminal, run: {attach}");
    }
    let ran = Command::new("tmux")
        .args(["switch-client", "-Z", "-t", &pane.id])
        .stdin(Stdio::null())
        .output()
        .context("cannot run tmux")?;
    let complaint = String::from_utf8_lossy(&ran.stderr);
    ensure!(ran.status.success(), "tmux says: {}", complaint.trim());
    Ok(())
}

/// Puts a text in tmux's buffer and on the outer terminal's clipboard. By default tmux ignores a
/// program that asks for that with an escape sequence. Outside tmux this does nothing.
pub fn copy(text: &str) -> Result<()> {
    if std::env::var_os("TMUX").is_none() {
        return Ok(());
    }
    let mut tmux = Command::new("tmux")
        .args(["load-buffer", "-w", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .context("cannot run tmux")?;
    let mut input = tmux.stdin.take().context("tmux has no input")?;
    let written = input.write_all(text.as_bytes());
    drop(input);
    ensure!(tmux.wait()?.success(), "tmux did not take the text");
    Ok(written?)
}
