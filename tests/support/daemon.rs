//! `mudpuppy daemon`, for as long as a test holds it.

use std::io::{BufRead as _, BufReader};
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

use super::Home;

/// A running daemon. Dropping it sends SIGKILL.
pub struct Daemon(Child);

impl Home {
    pub fn daemon(&self) -> Daemon {
        let mut daemon = Daemon(self.command(&["daemon"]).spawn().unwrap());
        let mut greeting = String::new();
        BufReader::new(daemon.0.stdout.as_mut().unwrap())
            .read_line(&mut greeting)
            .unwrap();
        super::assert_has(greeting, "background task");
        daemon
    }
}

impl Daemon {
    /// Sends SIGTERM, and returns the exit code.
    pub fn terminate(mut self) -> Option<i32> {
        kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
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
