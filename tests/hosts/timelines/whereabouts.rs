//! A session's branch, its tmux pane and its host's process.

use std::fs;
use std::io::{BufRead as _, BufReader};
use std::os::unix::process::CommandExt as _;
use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{HostedSession, with};
use crate::support::hook::Hook;
use crate::support::{DAY, eventually};

impl HostedSession {
    fn check_out(&self, head: &str) {
        fs::write(self.home.outside("shop/.git/HEAD"), format!("{head}\n")).unwrap();
    }

    /// Starts a process with this name, which sends a prompt through a shell and then stays.
    fn prompt_from_process(&self, name: &str) -> Child {
        let payload = self.payload("UserPromptSubmit", json!({"prompt": "Count the cash"}));
        let script = r#"sh -c 'echo "$0" | mudpuppy hook --host codex' "$0"; echo sent; read line"#;
        let arguments = ["-c", script, &payload.to_string()];
        let mut command = self.home.command_of(Path::new("/bin/sh"), &arguments);
        let mut process = command.arg0(name).stdin(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap()).lines();
        assert_eq!(output.next().unwrap().unwrap(), "sent");
        process
    }

    fn is_listed(&self) -> bool {
        self.home.json(&["sessions", "list"]) != json!([])
    }
}

#[test]
fn the_branch_follows_the_checkout() {
    let session = HostedSession::new("codex");
    session.check_out("ref: refs/heads/main");
    let call = session.run("ls");
    assert_eq!(session.shown()["branch"], "main");
    for (head, expected) in [
        ("ref: refs/heads/fix/tax", json!("fix/tax")),
        (&"3415132abc".repeat(4), json!("detached at 3415132")),
        ("ref: refs/heads/.invalid", Value::Null),
        ("ref: refs/heads/a\u{1b}[2J", Value::Null),
        ("not a reference", Value::Null),
    ] {
        session.check_out(head);
        session.report(&call, "PostToolUse", json!({}));
        assert_eq!(session.shown()["branch"], expected, "{head}");
    }
}

#[test]
fn a_worktree_of_the_project_gives_its_branch_and_another_repository_does_not() {
    let session = HostedSession::new("claude");
    let home = &session.home;
    session.check_out("ref: refs/heads/main");
    home.put_outside("shop/.git/worktrees/fix/HEAD", "ref: refs/heads/fix\n");
    home.put_outside("shop/.git/worktrees/fix/commondir", "../..\n");
    home.put_outside("fix/.git", "gitdir: ../shop/.git/worktrees/fix\n");
    home.put_outside("diary/.git/HEAD", "ref: refs/heads/private\n");
    let call = session.run("ls");
    for (folder, expected) in [("fix", "fix"), ("diary", "main")] {
        session.send(&with(&call, json!({"cwd": home.outside(folder)})));
        assert_eq!(session.shown()["branch"], expected);
    }
}

#[test]
fn a_pane_is_taken_only_as_tmux_writes_it_and_never_for_a_remote_agent() {
    let session = HostedSession::new("claude");
    session.check_out("ref: refs/heads/main");
    let call = session.home.shell_payload("claude", "ls").to_string();
    let pane_after = |flags: &[&str], server: &str, pane: &str| {
        let mut command = session.home.command(&[&["hook"], flags].concat());
        command.env("TMUX", server).env("TMUX_PANE", pane);
        Hook::start(command, "claude", "", call.as_bytes()).reply();
        session.shown()["tmuxPane"].clone()
    };
    let server = "/tmp/tmux-1/default,7,0";
    assert_eq!(pane_after(&[], server, "%3"), "%3");
    assert_eq!(pane_after(&[], server, "%3; kill-server"), Value::Null);
    assert_eq!(pane_after(&[], "default,7,0", "%3"), Value::Null);
    assert_eq!(pane_after(&["--remote"], server, "%3"), Value::Null);
    assert_eq!(session.shown()["branch"], Value::Null);
}

#[test]
#[cfg(target_os = "linux")]
fn a_session_lasts_as_long_as_its_hosts_process() {
    let session = HostedSession::new("codex");
    let mut host = session.prompt_from_process("/opt/bin/codex");
    assert_eq!(session.state(), "working");
    session.home.advance(3 * DAY);
    assert_eq!(session.state(), "idle");
    assert!(session.is_listed());

    // Nobody has waited for it yet, so its id is still taken.
    host.kill().unwrap();
    eventually(
        || "the session to end".to_owned(),
        || (!session.is_listed()).then_some(()),
    );
    host.wait().unwrap();
    session.event("Stop", json!({}));
    assert!(
        session
            .home
            .ok(&["sessions", "show", "s1"])
            .contains("without a word")
    );

    session.run("ls");
    assert_eq!(session.state(), "working");
}

#[test]
fn only_silence_ends_a_session_whose_hook_was_started_by_something_else() {
    for name in ["sh", "sshd", "claude"] {
        let session = HostedSession::new("codex");
        let mut starter = session.prompt_from_process(name);
        starter.kill().unwrap();
        starter.wait().unwrap();
        assert_eq!(session.state(), "working", "{name}");
        session.home.advance(DAY);
        assert_eq!(session.state(), "ended");
    }
}
