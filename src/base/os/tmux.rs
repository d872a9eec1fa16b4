//! Shows a pane of the tmux server in which this process runs.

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
