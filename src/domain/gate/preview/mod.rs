//! Works out what a shell command would send, lose or run, for its card.
//!
//! The command is never run. The policy's analysis says what it would do, and the modules here look
//! at the disk and ask git. A wrong preview is worse than none, so each of them gives up, with a
//! reason, on whatever it does not follow.

mod discard;
mod finding;
mod history;
mod push;
mod removal;
mod repository;
mod text;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use self::finding::Finding;
use self::repository::Repository;
use super::policy::operation::{Operation, PlannedOperation, ResolvedCommand};
use super::policy::{self, GitFailure, PathContext};
use crate::base::model::gate::{CallAction, HostCall, Segment};
use crate::base::model::preview::Preview;
use crate::base::text::redact::Redactor;

/// For all previews of a call. The owner is not told of the call until they are made.
const TIME_LIMIT: Duration = Duration::from_secs(1);
/// For the look after an approval. Running out of this denies the call, so it is longer. It has to
/// stay under the five seconds by which a host's own time-out exceeds the gate's at the least.
pub const RECHECK_TIME_LIMIT: Duration = Duration::from_secs(3);
/// How long after the deadline the worker may take to kill git and report.
const GRACE_PERIOD: Duration = Duration::from_millis(200);
/// The analysis of a nested command takes a large stack.
const WORKER_STACK_BYTES: usize = 32 << 20;
const MAX_OPERATIONS: usize = 4;

/// What was found out about a call at one moment.
#[derive(Default)]
pub struct Consequences(Vec<Finding>);

/// A shell command on this machine, with what is needed to look up its consequences.
#[derive(Clone)]
pub struct Previewer {
    command: String,
    paths: PathContext,
    /// The texts of the segments that need approval.
    concerns: Vec<String>,
}

impl Previewer {
    /// Returns `None` for a call that can have no preview.
    pub fn of(call: &HostCall, paths: &PathContext, concerns: &[Segment]) -> Option<Self> {
        let CallAction::Shell { command } = &call.action else {
            return None;
        };
        // An argument that mudpuppy does not know may name another folder.
        (!call.is_remote && call.unknown_fields.is_empty()).then(|| Self {
            command: command.clone(),
            paths: paths.clone(),
            concerns: concerns.iter().map(|it| it.text.clone()).collect(),
        })
    }

    /// Looks up the consequences. What cannot be found in time says so.
    pub fn look(&self) -> Consequences {
        self.look_within(TIME_LIMIT)
    }

    /// Whether the call would still send, lose and run no more than `shown` said.
    pub fn still_holds(&self, shown: &Consequences) -> bool {
        if !shown.0.iter().any(Finding::was_made) {
            return true;
        }
        let now = self.look_within(RECHECK_TIME_LIMIT);
        let mut findings = shown.0.iter().enumerate();
        findings.all(|(position, then)| then.covers(now.0.get(position)))
    }

    /// Works on a thread that can be abandoned, since a call to a dead disk never returns.
    fn look_within(&self, limit: Duration) -> Consequences {
        let deadline = Instant::now() + limit;
        let (sender, receiver) = mpsc::channel();
        let previewer = self.clone();
        let work = move || {
            previewer.find_each(deadline, |finding| _ = sender.send(Some(finding)));
            _ = sender.send(None);
        };
        // If the thread cannot start, the channel closes, which is handled below.
        _ = std::thread::Builder::new()
            .stack_size(WORKER_STACK_BYTES)
            .spawn(work);

        let mut findings = Vec::new();
        loop {
            match receiver.recv_timeout(deadline + GRACE_PERIOD - Instant::now()) {
                Ok(Some(finding)) => findings.push(finding),
                Ok(None) => break,
                Err(_) => {
                    findings.push(Finding::unavailable(GitFailure::TooMuch.to_string()));
                    break;
                }
            }
        }
        Consequences(findings)
    }

    fn find_each(&self, deadline: Instant, report: impl Fn(Finding)) {
        let mut planned = policy::plan_operations(&self.command, &self.paths);
        planned.retain(|it| self.is_worth_showing(it));
        // A text is long, and must not crowd out what is lost.
        planned.sort_by_key(|it| it.operation.runs_text());

        for step in planned.iter().take(MAX_OPERATIONS) {
            let finding = match self.find(&step.operation, deadline) {
                Ok(finding) => finding.after(step.runs_after.as_deref()),
                Err(why) if step.segment == self.command => Finding::unavailable(why.to_string()),
                Err(why) => Finding::unavailable(format!("{why} (for `{}`)", step.segment)),
            };
            report(finding);
        }
        if planned.len() > MAX_OPERATIONS {
            let why = format!("only the first {MAX_OPERATIONS} parts of a command get one");
            report(Finding::unavailable(why));
        }
    }

    /// In `npm test && git push`, the owner is not being asked about the tests.
    fn is_worth_showing(&self, step: &PlannedOperation) -> bool {
        let is_asked_about = self.concerns.is_empty() || self.concerns.contains(&step.segment);
        is_asked_about || !step.operation.runs_text()
    }

    /// The error says why there is no preview.
    fn find(&self, operation: &Operation, deadline: Instant) -> Result<Finding> {
        match operation {
            Operation::Git(command) => self.find_for_git(command, deadline),
            Operation::Remove(command) => removal::preview(command, &self.paths, deadline),
            Operation::Script(file) => text::of_script(file, &self.paths),
            Operation::Task(task) => Ok(text::of_task(task, &self.paths)),
            Operation::Unclear(why) => bail!("{why}"),
        }
    }

    fn find_for_git(&self, command: &ResolvedCommand, deadline: Instant) -> Result<Finding> {
        let repository = Repository::open(&command.folder, &self.paths, deadline)?;
        match command.name.as_str() {
            "git push" => push::preview(command, &repository),
            "git reset" => discard::of_reset(command, &repository),
            "git checkout" => discard::of_checkout(command, &repository),
            "git switch" => discard::of_switch(command, &repository),
            "git restore" => discard::of_restore(command, &repository),
            "git clean" => discard::of_clean(command, &repository),
            "git branch" => history::of_branch_deletion(command, &repository),
            "git stash drop" | "git stash clear" => history::of_stashes(command, &repository),
            _ => Ok(Finding::default()),
        }
    }
}

impl Consequences {
    /// The previews for the card: masked, and then cut to size.
    pub fn previews(&self, redactor: &Redactor) -> Vec<Preview> {
        finding::fit_to_card(&self.0, redactor)
    }
}
