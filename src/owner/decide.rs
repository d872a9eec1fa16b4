//! Answering a request, and editing a proposal first.

use anyhow::{Context as _, Result, bail, ensure};

use super::Owner;
use super::carry_out::{carry_out, take_turn};
use crate::base::model::{Payload, Request, RequestStatus, RequestType, RunResult};
use crate::domain::context::Context;
use crate::domain::gate::pending_calls;
use crate::domain::gate::settings_drift;
use crate::domain::heartbeat;
use crate::domain::requests::halt;
use crate::domain::requests::queue;
use crate::domain::review::{self, CurrentRequest};
use crate::domain::soul::{Revision, Workspace};
use crate::domain::telegram::pairing;
use crate::store::Decision;

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// `hunks` has one flag for each hunk of a proposal. Empty means all of it.
    Approve { hunks: Vec<bool> },
    /// Also allows it from now on: exactly that heartbeat task, or a host's call by the rules on its card.
    Always,
    /// The same for a host's call, in its agent session only.
    ForSession,
    /// A yes to a question, with words that reach the agent.
    Reply(String),
    /// For drift, this reverts the file.
    Deny { reason: Option<String> },
}

impl Answer {
    /// Why this cannot be allowed beyond once.
    pub fn check_lasting(&self, payload: &Payload) -> Result<(), &'static str> {
        match payload {
            Payload::HeartbeatAction(_) if *self == Self::Always => Ok(()),
            Payload::ToolCall(call) if !call.rules.is_empty() => Ok(()),
            Payload::ToolCall(_) => {
                Err("No rule can allow this call, so it can be approved only once.")
            }
            _ => Err("This kind of request can be approved only once."),
        }
    }
}

/// A proposal that is out for editing.
pub struct Draft {
    request: Request,
    revision: Revision,
}

impl Draft {
    pub fn filename(&self) -> &'static str {
        self.revision.update.file.filename()
    }

    /// Unmasked, since it goes to the owner's editor and from there into the file.
    pub fn text(&self) -> &str {
        &self.revision.after
    }
}

impl Owner {
    /// Decides the revision named by `hash`, or else the stored one, and carries the decision out.
    /// An error means that nothing was decided; whether the work succeeded is in the outcome.
    /// A heartbeat task can take minutes, so it is left for the scheduler.
    pub fn decide(
        &self,
        context: &Context,
        id: &str,
        hash: Option<&str>,
        answer: &Answer,
    ) -> Result<Request> {
        let _turn = take_turn(context)?;
        let stored = still_pending(context, id)?;
        let is_drift = stored.payload.drifted_file().is_some();
        let (status, reason, hunks) = match answer {
            Answer::Approve { hunks } => (RequestStatus::Approved, None, hunks.as_slice()),
            Answer::Reply(words) => {
                // Anything else would be carried out whatever the words say.
                anyhow::ensure!(
                    stored.kind() == RequestType::Question,
                    "only a question takes a reply; approve or deny this one"
                );
                (
                    RequestStatus::Approved,
                    Some(words.trim()).filter(|words| !words.is_empty()),
                    &[][..],
                )
            }
            Answer::Always | Answer::ForSession => {
                answer
                    .check_lasting(&stored.payload)
                    .map_err(anyhow::Error::msg)?;
                (RequestStatus::Approved, None, &[][..])
            }
            Answer::Deny { reason } => (
                RequestStatus::Denied,
                reason
                    .as_deref()
                    .map(str::trim)
                    .filter(|reason| !reason.is_empty()),
                &[][..],
            ),
        };
        let claims_work = status == RequestStatus::Approved || is_drift;
        // Saying no to a proposal is right whatever has happened to its file.
        let CurrentRequest {
            mut request,
            revision,
        } = if claims_work || hash.is_some_and(|hash| !stored.hash.matches_prefix(hash)) {
            self.as_seen(context, stored, hash)?
        } else {
            CurrentRequest {
                request: stored,
                revision: None,
            }
        };
        let revision = revision.filter(|_| status == RequestStatus::Approved);
        if let Some(Revision { update, .. }) = revision
            .as_ref()
            .filter(|revision| revision.update.conflicts_with.is_some())
        {
            bail!(
                "{}; nothing was written. Edit it in the console, or deny it",
                conflict(update.file.filename())
            );
        }
        context.store.write(|tx| {
            if status == RequestStatus::Approved
                && matches!(
                    request.kind(),
                    RequestType::HeartbeatAction | RequestType::ToolRequest
                )
            {
                halt::refuse_if_halted(tx)?;
            }
            if hunks.contains(&false) {
                let part = revision
                    .context("only a proposal for a file has hunks to choose from")?
                    .with_hunks(tx, hunks)?;
                part.save(tx)?;
                let revised = request.revised(Payload::SoulUpdate(part.update))?;
                queue::revise(
                    tx,
                    &request,
                    &revised,
                    self.actor(),
                    "some hunks were left out",
                )?;
                request = revised;
            }
            queue::decide(
                tx,
                &request,
                &Decision {
                    status,
                    by: self.actor(),
                    reason: reason.map(|reason| tx.redactor.mask(reason)),
                    claims_work,
                },
            )?;
            match &request.payload {
                Payload::MemoryChange(change)
                    if status == RequestStatus::Denied && change.successor.is_some() =>
                {
                    self.with_ledger(context, |_, ledger| ledger.uphold(change.target.id))
                }
                Payload::ToolCall(call) => {
                    pending_calls::note_answer(tx, call, status == RequestStatus::Approved)?;
                    match answer {
                        Answer::Always => self.add_rules(context, &call.rules),
                        Answer::ForSession => self.add_rules(context, &call.rules_for_session()),
                        _ => Ok(()),
                    }
                }
                Payload::TelegramPair(pair) if status == RequestStatus::Denied => {
                    pairing::turn_away(tx, pair)
                }
                Payload::HeartbeatAction(action) if status == RequestStatus::Denied => {
                    heartbeat::note_result(tx, &action.task_id, RunResult::Denied, reason, None)
                }
                Payload::HeartbeatAction(action) if *answer == Answer::Always => {
                    self.allow_task(context, &action.seal, true)
                }
                _ => Ok(()),
            }
        })?;
        if claims_work && request.payload.task().is_none() {
            carry_out(
                context,
                &queue::find(&context.store, &request.id)?,
                self.actor(),
            )?;
        }
        queue::find(&context.store, &request.id)
    }

    /// `hunks` is as for an approval: those left out are not in the draft.
    pub fn draft(&self, context: &Context, id: &str, hash: &str, hunks: &[bool]) -> Result<Draft> {
        let CurrentRequest { request, revision } =
            self.as_seen(context, still_pending(context, id)?, Some(hash))?;
        let mut revision = revision.context("only a proposal for a file can be edited")?;
        if hunks.contains(&false) {
            revision.after = revision
                .diff()
                .apply(|hunk| hunks.get(hunk) != Some(&false));
        }
        Ok(Draft { request, revision })
    }

    /// Stores the edited text as a new revision. It still has to be approved.
    pub fn save_draft(&self, context: &Context, draft: &Draft, text: String) -> Result<()> {
        context.store.write(|tx| {
            let edited = draft.revision.edited(tx, text)?;
            edited.save(tx)?;
            let revised = draft.request.revised(Payload::SoulUpdate(edited.update))?;
            queue::revise(
                tx,
                &draft.request,
                &revised,
                self.actor(),
                "the owner edited it",
            )
        })
    }

    /// Brings the request up to date, and fails unless that is the revision that the owner saw.
    fn as_seen(
        &self,
        context: &Context,
        stored: Request,
        hash: Option<&str>,
    ) -> Result<CurrentRequest> {
        let current = context.store.write(|tx| {
            if let Some(file) = stored.payload.file() {
                Workspace::open(context)?.check_for_drift(file)?;
            }
            if let Payload::SettingsDrift(drift) = &stored.payload {
                settings_drift::check(context, drift.file)?;
            }
            let latest = queue::find(tx, &stored.id)?;
            let current = review::current(context, &latest)?;
            if current.request.hash != latest.hash {
                current
                    .revision
                    .iter()
                    .try_for_each(|revision| revision.save(tx))?;
                queue::revise(
                    tx,
                    &latest,
                    &current.request,
                    self.actor(),
                    "what it changes has changed",
                )?;
            }
            Ok(current)
        })?;
        if current.request.is_pending()
            && current
                .request
                .hash
                .matches_prefix(hash.unwrap_or(&stored.hash.0))
        {
            return Ok(current);
        }
        let refusal = queue::too_late(&current.request);
        Err(match &current.request.payload {
            Payload::SoulUpdate(update) if update.conflicts_with.is_some() => {
                refusal.context(conflict(update.file.filename()))
            }
            Payload::SoulUpdate(update) if current.request.hash != stored.hash => {
                refusal.context(format!(
                    "{} has changed since the proposal, which was rebased onto it",
                    update.file.filename()
                ))
            }
            _ => refusal,
        })
    }
}

fn conflict(filename: &str) -> String {
    format!("conflict: {filename} has changed in the same lines since the proposal")
}

fn still_pending(context: &Context, id: &str) -> Result<Request> {
    queue::expire_overdue(&context.store)?;
    crate::domain::memory::change::expire_obsolete(&context.store)?;
    pending_calls::expire_abandoned(context)?;
    if queue::find(&context.store, id)?.payload.task().is_some() {
        heartbeat::tidy(context)?;
    }
    let request = queue::find(&context.store, id)?;
    ensure!(request.is_pending(), queue::too_late(&request));
    Ok(request)
}
