//! Decides a request, and lets the owner edit a proposal first.
//!
//! These steps are the same for every type of request. What differs is in `carry_out::payloads`.

use anyhow::{Context as _, Result, bail, ensure};

use super::Owner;
use super::carry_out::{HaltEffect, carry_out, lock_work, work_for};
use crate::base::model::gate::Rule;
use crate::base::model::{Payload, Request, RequestStatus};
use crate::domain::context::Context;
use crate::domain::gate::pending_calls;
use crate::domain::memory;
use crate::domain::requests::{halt, queue};
use crate::domain::review::CurrentRequest;
use crate::domain::soul::Revision;
use crate::store::{DecisionRecord, Tx};

/// What the owner says to a request.
#[derive(Clone, Debug, PartialEq)]
pub enum OwnerAnswer {
    /// Approves it once. `hunks` has one flag for each hunk of a proposal, or is empty to accept
    /// all of them.
    Approve { hunks: Vec<bool> },
    /// Approves it and allows it from now on: exactly that heartbeat task, or a host's call by the
    /// rules on its card.
    Always,
    /// Approves a host's call, and adds these rules, which the owner has chosen.
    WithRules(Vec<Rule>),
    /// Approves a question, with a reply that reaches the agent. For a host's questions it has
    /// one line for each.
    Reply(String),
    /// Denies it. For drift, this reverts the file.
    Deny { reason: Option<String> },
}

impl OwnerAnswer {
    /// Checks that a request with this payload can take this answer. The error is a sentence for
    /// the owner.
    pub fn check_allowed_for(&self, payload: &Payload) -> Result<(), &'static str> {
        let work = work_for(payload);
        match self {
            Self::Always | Self::WithRules(_) => work.check_repeat_approval(self),
            Self::Reply(_) if !work.takes_reply() => {
                Err("only a question takes a reply; approve or deny this one")
            }
            Self::Approve { .. } | Self::Reply(_) => work.check_reply(self.reason()),
            Self::Deny { .. } => Ok(()),
        }
    }

    pub(super) fn is_approval(&self) -> bool {
        match self {
            Self::Approve { .. } | Self::Always | Self::WithRules(_) | Self::Reply(_) => true,
            Self::Deny { .. } => false,
        }
    }

    /// Returns the reply or the reason for denial, unless it is blank.
    pub(super) fn reason(&self) -> Option<&str> {
        let text = match self {
            Self::Reply(reply) => reply,
            Self::Deny { reason } => reason.as_ref()?,
            Self::Approve { .. } | Self::Always | Self::WithRules(_) => return None,
        };
        Some(text.trim()).filter(|text| !text.is_empty())
    }

    fn status(&self) -> RequestStatus {
        if self.is_approval() {
            RequestStatus::Approved
        } else {
            RequestStatus::Denied
        }
    }

    /// Whether this answer leaves work to do for a request with this payload.
    fn has_work(&self, payload: &Payload) -> bool {
        self.is_approval() || work_for(payload).is_reverted_on_denial()
    }
}

/// A proposal that the owner is editing.
pub struct ProposalDraft {
    request: Request,
    revision: Revision,
}

impl ProposalDraft {
    pub fn filename(&self) -> &'static str {
        self.revision.update.file.filename()
    }

    /// Returns the text to edit. It is not masked, because it goes from the editor into the file.
    pub fn text(&self) -> &str {
        &self.revision.after
    }
}

impl Owner {
    /// Finds a request, and fails unless it is still pending once obsolete ones have been closed.
    pub fn find_pending(context: &Context, id: &str) -> Result<Request> {
        let store = &context.store;
        queue::expire_overdue(store)?;
        memory::change_request::expire_obsolete(store)?;
        pending_calls::expire_abandoned(context)?;
        work_for(&queue::find(store, id)?.payload).expire_if_obsolete(context)?;

        let request = queue::find(store, id)?;
        ensure!(request.is_pending(), queue::explain_too_late(&request));
        Ok(request)
    }

    /// Decides a request and carries the decision out. Returns the request as it then is.
    ///
    /// `hash` names the revision that the owner saw, and defaults to the stored one. A decision
    /// that is refused is an error. Work that fails is not: the request's outcome says so.
    pub fn decide(
        &self,
        context: &Context,
        id: &str,
        hash: Option<&str>,
        answer: &OwnerAnswer,
    ) -> Result<Request> {
        let _lock = lock_work(context)?;
        let stored = Self::find_pending(context, id)?;
        answer
            .check_allowed_for(&stored.payload)
            .map_err(anyhow::Error::msg)?;

        let has_work = answer.has_work(&stored.payload);
        let names_stored_revision = hash.is_none_or(|hash| stored.hash.matches_prefix(hash));
        // A denial that changes nothing is valid whatever has happened to the file since.
        let current = if !has_work && names_stored_revision {
            CurrentRequest::as_stored(stored)
        } else {
            self.confirm_revision(context, &stored, hash)?
        };
        if answer.is_approval() {
            refuse_conflict(&current)?;
        }
        context
            .store
            .write(|tx| self.store_answer(context, tx, &current, answer))?;

        let decided = queue::find(&context.store, &current.request.id)?;
        if has_work && !work_for(&decided.payload).is_run_by_scheduler() {
            carry_out(context, &decided, self.actor()).with_context(|| {
                format!(
                    "request {} is {}, and mudpuppy will finish it once this is fixed",
                    decided.short_id(),
                    decided.status
                )
            })?;
        }
        queue::find(&context.store, &decided.id)
    }

    /// Stores the decision, together with whatever follows from the answer itself.
    fn store_answer(
        &self,
        context: &Context,
        tx: &Tx,
        current: &CurrentRequest,
        answer: &OwnerAnswer,
    ) -> Result<()> {
        let work = work_for(&current.request.payload);
        if answer.is_approval() && work.halt_effect() != HaltEffect::Unaffected {
            let session = current.request.requester.session.as_deref();
            halt::refuse_if_session_halted(tx, session.unwrap_or_default())?;
        }
        let request = match answer {
            OwnerAnswer::Approve { hunks } if hunks.contains(&false) => {
                self.keep_only_hunks(tx, current, hunks)?
            }
            _ => current.request.clone(),
        };
        let decision = DecisionRecord {
            status: answer.status(),
            by: self.actor(),
            reason: answer.reason().map(|reason| tx.redactor.mask(reason)),
            claims_work: answer.has_work(&request.payload),
        };
        queue::decide(tx, &request, &decision)?;
        work.on_answer(self, context, tx, answer)
    }

    /// Revises a proposal so that it holds only the accepted hunks, and returns the new revision.
    fn keep_only_hunks(
        &self,
        tx: &Tx,
        current: &CurrentRequest,
        hunks: &[bool],
    ) -> Result<Request> {
        let Some(revision) = &current.revision else {
            bail!("only a proposal for a file has hunks to choose from");
        };
        let partial = revision.with_hunks(tx, hunks)?;
        self.amend_proposal(tx, &current.request, partial, "some hunks were left out")
    }

    /// Starts to edit a proposal at the revision `hash`. Hunks whose flag is false are left out of
    /// the draft.
    pub fn start_draft(
        &self,
        context: &Context,
        id: &str,
        hash: &str,
        hunks: &[bool],
    ) -> Result<ProposalDraft> {
        let stored = Self::find_pending(context, id)?;
        let CurrentRequest { request, revision } =
            self.confirm_revision(context, &stored, Some(hash))?;
        let mut revision = revision.context("only a proposal for a file can be edited")?;
        if hunks.contains(&false) {
            let is_accepted = |index| hunks.get(index) != Some(&false);
            revision.after = revision.diff().apply(is_accepted);
        }
        Ok(ProposalDraft { request, revision })
    }

    /// Stores the edited text as a new revision, which still has to be approved.
    pub fn save_draft(&self, context: &Context, draft: &ProposalDraft, text: String) -> Result<()> {
        context.store.write(|tx| {
            let edited = draft.revision.with_edited_text(tx, text)?;
            self.amend_proposal(tx, &draft.request, edited, "the owner edited it")?;
            Ok(())
        })
    }

    fn amend_proposal(
        &self,
        tx: &Tx,
        request: &Request,
        revision: Revision,
        why: &str,
    ) -> Result<Request> {
        revision.save(tx)?;
        let revised = request.revised(Payload::SoulUpdate(revision.update))?;
        queue::revise(tx, request, &revised, self.actor(), why)?;
        Ok(revised)
    }

    /// Brings a request up to date, and fails unless that gives the revision that the owner saw.
    fn confirm_revision(
        &self,
        context: &Context,
        stored: &Request,
        seen_hash: Option<&str>,
    ) -> Result<CurrentRequest> {
        // This is a transaction of its own, so that a new revision is kept even if it is refused.
        let current = context
            .store
            .write(|tx| self.store_current_revision(context, tx, stored))?;
        let seen_hash = seen_hash.unwrap_or(&stored.hash.0);
        if current.request.is_pending() && current.request.hash.matches_prefix(seen_hash) {
            Ok(current)
        } else {
            Err(explain_stale_revision(stored, &current))
        }
    }

    fn store_current_revision(
        &self,
        context: &Context,
        tx: &Tx,
        stored: &Request,
    ) -> Result<CurrentRequest> {
        work_for(&stored.payload).check_for_drift(context)?;
        // That check may have revised or closed the request.
        let latest = queue::find(tx, &stored.id)?;
        let current = CurrentRequest::refresh(context, &latest)?;
        if current.request.hash != latest.hash {
            if let Some(revision) = &current.revision {
                revision.save(tx)?;
            }
            let why = "its target has changed since it was asked";
            queue::revise(tx, &latest, &current.request, self.actor(), why)?;
        }
        Ok(current)
    }
}

/// Fails for a proposal that cannot be merged with its file.
fn refuse_conflict(current: &CurrentRequest) -> Result<()> {
    if let Some(conflict) = current.revision.as_ref().and_then(describe_conflict) {
        bail!("{conflict}; nothing was written. Edit the proposal in the console, or deny it");
    }
    Ok(())
}

/// Explains why the revision that the owner saw is no longer the one to decide.
fn explain_stale_revision(stored: &Request, current: &CurrentRequest) -> anyhow::Error {
    let error = queue::explain_too_late(&current.request);
    let Some(revision) = &current.revision else {
        return error;
    };
    if let Some(conflict) = describe_conflict(revision) {
        error.context(conflict)
    } else if current.request.hash != stored.hash {
        let filename = revision.update.file.filename();
        error.context(format!(
            "{filename} has changed, and the proposal was rebased onto it"
        ))
    } else {
        error
    }
}

fn describe_conflict(revision: &Revision) -> Option<String> {
    let filename = revision.update.file.filename();
    let has_conflict = revision.update.conflicts_with.is_some();
    has_conflict
        .then(|| format!("conflict: {filename} has changed in the same lines since the proposal"))
}
