//! `mudpuppy daemon`, for as long as a test holds it.

use std::io::{BufRead as _, BufReader};
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::Home;

/// A running daemon. Dropping it sends SIGKILL.
pub struct Daemon(Child);

impl Home {
    pub fn daemon(&self) -> Daemon {
        Daemon::start(self.command(&["daemon"]))
    }
}

impl Daemon {
    pub fn start(mut command: Command) -> Self {
        let mut daemon = Self(command.spawn().unwrap());
        let mut greeting = String::new();
        BufReader::new(daemon.0.stdout.as_mut().unwrap())
            .read_line(&mut greeting)
            .unwrap();
        super::assert_has(greeting, "background task");
        daemon
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Sends SIGSTOP, and waits until the daemon has stopped.
    pub fn stop(&self) {
        self.signal(Signal::STOP);
        waitpid(Some(Pid::from_child(&self.0)), WaitOptions::UNTRACED).unwrap();
    }

    /// Waits for the daemon to fail by itself, and returns its message.
    pub fn wait_for_failure(mut self) -> String {
        let status = super::eventually(
            || "the daemon to exit".to_owned(),
            || self.0.try_wait().unwrap(),
        );
        assert_eq!(status.code(), Some(1));
        std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap()
    }

    /// Sends SIGTERM, and returns the exit code.
    pub fn terminate(mut self) -> Option<i32> {
        self.signal(Signal::TERM);
        super::eventually(
            || "the daemon to exit".to_owned(),
            || self.0.try_wait().unwrap(),
        )
        .code()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
