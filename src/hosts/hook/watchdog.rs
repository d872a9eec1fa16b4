//! Runs the hook's work on a second thread, while the first one only waits for the result.
//!
//! A host may let a call through if its hook crashes or hangs. With the work on its own thread, a
//! panic, a locked database or a hang still ends in a denial that the host understands.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::reply::{HookReply, ReplyFormat};

/// The time limit for everything except waiting for the owner or the classifier.
pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(8);

/// Added to each time limit that the worker sets, so that its own time-out comes first.
const GRACE_PERIOD: Duration = Duration::from_secs(2);

/// Parsing a deeply nested shell command takes a large stack.
const WORKER_STACK_BYTES: usize = 32 * 1024 * 1024;

enum WorkerMessage {
    ReplyFormat(ReplyFormat),
    TimeLimit(Duration),
    BlockPromptOnFailure,
    Finished(Result<HookReply>),
}

/// The worker's handle on the waiting thread. Through it, the worker says what to do if it fails.
pub struct Watchdog(Sender<WorkerMessage>);

impl Watchdog {
    pub fn set_reply_format(&self, format: ReplyFormat) {
        self.send(WorkerMessage::ReplyFormat(format));
    }

    /// Replaces the deadline: the work may take this long from now.
    pub fn set_time_limit(&self, limit: Duration) {
        self.send(WorkerMessage::TimeLimit(limit + GRACE_PERIOD));
    }

    /// From here on, a failure blocks the prompt. By default it only blocks tool calls.
    pub fn block_prompt_on_failure(&self) {
        self.send(WorkerMessage::BlockPromptOnFailure);
    }

    fn send(&self, message: WorkerMessage) {
        // Sending fails only once the waiting thread has given up and the process is ending.
        _ = self.0.send(message);
    }
}

/// How the work ended, and what the worker had said by then.
pub struct WorkerReport {
    pub reply: Result<HookReply>,
    /// `None` if the worker did not get far enough to know the host and the event.
    pub format: Option<ReplyFormat>,
    pub blocks_prompt_on_failure: bool,
}

/// Runs `work` on a new thread, and waits until it returns, panics or misses its deadline.
pub fn supervise(
    work: impl FnOnce(&Watchdog) -> Result<HookReply> + Send + 'static,
) -> WorkerReport {
    let (sender, receiver) = mpsc::channel();
    // If the thread cannot be started, the channel closes, just as it does after a panic.
    _ = std::thread::Builder::new()
        .stack_size(WORKER_STACK_BYTES)
        .spawn(move || {
            let watchdog = Watchdog(sender);
            let reply = work(&watchdog);
            watchdog.send(WorkerMessage::Finished(reply));
        });
    wait_for_worker(&receiver)
}

fn wait_for_worker(receiver: &Receiver<WorkerMessage>) -> WorkerReport {
    let mut format = None;
    let mut blocks_prompt_on_failure = false;
    let mut deadline = Instant::now() + DEFAULT_TIME_LIMIT;
    let reply = loop {
        let time_left = deadline.saturating_duration_since(Instant::now());
        match receiver.recv_timeout(time_left) {
            Ok(WorkerMessage::ReplyFormat(known)) => format = Some(known),
            Ok(WorkerMessage::TimeLimit(limit)) => deadline = Instant::now() + limit,
            Ok(WorkerMessage::BlockPromptOnFailure) => blocks_prompt_on_failure = true,
            Ok(WorkerMessage::Finished(reply)) => break reply,
            Err(RecvTimeoutError::Timeout) => {
                break Err(anyhow!(
                    "the check did not finish in time; the database may be locked"
                ));
            }
            Err(RecvTimeoutError::Disconnected) => {
                break Err(anyhow!("the check crashed; please report this as a bug"));
            }
        }
    };
    WorkerReport {
        reply,
        format,
        blocks_prompt_on_failure,
    }
}

#[cfg(test)]
impl Watchdog {
    /// A handle that nobody listens to.
    pub fn disconnected() -> Self {
        Self(mpsc::channel().0)
    }
}
