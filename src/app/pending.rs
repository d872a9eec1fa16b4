//! The commands that the writer thread has not finished, so that the screen can name them.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::command::HomeCommand;

/// Other processes hold the write lock for milliseconds. A longer wait needs an explanation.
const BLOCKED_AFTER: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct PendingCommands {
    /// Oldest first, which is the order in which they run.
    queue: VecDeque<PendingCommand>,
    /// How far the oldest one has got.
    progress: CommandProgress,
}

struct PendingCommand {
    description: String,
    locked_card: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum CommandProgress {
    #[default]
    Queued,
    /// It has not started, and has been on the screen since this time.
    Shown(Instant),
    /// It has not started for so long that another process must be holding the write lock.
    Blocked,
    Running,
}

impl PendingCommands {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Whether an answer to the card with this id is still on its way to the database.
    pub fn locks_card(&self, id: &str) -> bool {
        self.queue
            .iter()
            .any(|command| command.locked_card.as_deref() == Some(id))
    }

    pub fn push(&mut self, command: &dyn HomeCommand) {
        self.queue.push_back(PendingCommand {
            description: command.describe(),
            locked_card: command.locked_card(),
        });
    }

    /// Adds the job of saving what came back from the editor.
    pub fn push_save(&mut self, description: String) {
        self.queue.push_back(PendingCommand {
            description,
            locked_card: None,
        });
    }

    pub fn note_drawn(&mut self, at: Instant) {
        if !self.is_empty() && self.progress == CommandProgress::Queued {
            self.progress = CommandProgress::Shown(at);
        }
    }

    pub fn note_started(&mut self) {
        self.progress = CommandProgress::Running;
    }

    pub fn note_finished(&mut self) {
        self.queue.pop_front();
        self.progress = CommandProgress::Queued;
    }

    /// When the oldest command will count as blocked, unless it starts before then.
    pub fn blocked_at(&self) -> Option<Instant> {
        match self.progress {
            CommandProgress::Shown(since) => Some(since + BLOCKED_AFTER),
            _ => None,
        }
    }

    pub fn tick(&mut self, now: Instant) {
        if self.blocked_at().is_some_and(|due| due <= now) {
            self.progress = CommandProgress::Blocked;
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.progress == CommandProgress::Blocked
    }

    /// The line for the banner while the commands are blocked.
    pub fn blocked_message(&self) -> Option<String> {
        if !self.is_blocked() {
            return None;
        }
        let commands = self.describe_all();
        Some(format!(
            "Waiting for the database, which another process is using: {commands}"
        ))
    }

    /// The line above the footer while commands are pending and not blocked.
    pub fn working_message(&self) -> Option<String> {
        if self.is_empty() || self.is_blocked() {
            return None;
        }
        Some(format!("Working: {}", self.describe_all()))
    }

    fn describe_all(&self) -> String {
        let descriptions: Vec<&str> = self
            .queue
            .iter()
            .map(|command| command.description.as_str())
            .collect();
        descriptions.join(", then ")
    }
}
