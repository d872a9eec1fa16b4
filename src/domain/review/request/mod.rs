//! The parts of a request's card that are the same for every type.
//!
//! What differs from type to type is in [`payloads`].

mod background;
mod file_edits;
mod json;
mod payloads;
mod previews;
mod question;
mod soul_update;
#[cfg(test)]
mod tests;
mod tool_call;

use anyhow::{Result, bail};

pub use json::RequestJson;

use self::background::add_background;
use self::payloads::card_for;
use super::builder::CardBuilder;
use super::card::WARNING_LABEL;
use super::{Card, CardNote, NoteRole, Tone};
use crate::base::model::{Outcome, Request, RequestStatus, Timestamp};
use crate::base::text::{escape, plural, short_duration, time_left};
use crate::domain::context::Context;
use crate::domain::gate::policy::suggestions::{AnswerHistory, RuleMenu};
use crate::domain::soul::Revision;

/// A request as it applies now, which may be one revision ahead of the stored one.
///
/// The newer revision is stored only when someone decides or edits it. If looking stored it, one
/// person's `show` would change what another's `approve` without `--hash` accepts. Its hash depends
/// only on its content, so a decision can name it before it is stored.
pub struct CurrentRequest {
    pub request: Request,
    /// The texts of a pending proposal. Other requests have none.
    pub revision: Option<Revision>,
}

impl CurrentRequest {
    /// Brings a pending request up to date with whatever it would change. Stores nothing.
    pub fn refresh(context: &Context, stored: &Request) -> Result<Self> {
        if stored.is_pending()
            && let Some(refreshed) = card_for(&stored.payload).refresh(context)?
        {
            return Ok(Self {
                request: stored.revised(refreshed.payload)?,
                revision: refreshed.revision,
            });
        }
        Ok(Self::as_stored(stored.clone()))
    }

    /// Takes a request as it is stored, without looking at what it would change.
    pub fn as_stored(request: Request) -> Self {
        Self {
            request,
            revision: None,
        }
    }
}

impl Card {
    /// Builds the card for a request as it applies now.
    pub fn of_request(context: &Context, stored: &Request) -> Result<Self> {
        let mut builder = CardBuilder::new(context)?;
        let CurrentRequest { request, revision } = match CurrentRequest::refresh(context, stored) {
            Ok(current) => current,
            // A proposal whose file cannot be read can still be looked at and denied.
            Err(error) => {
                builder.block_approval(&format!("{error:#}"));
                CurrentRequest::as_stored(stored.clone())
            }
        };
        builder.card.request = Some(request.clone());
        add_decision(&mut builder, &request);
        card_for(&request.payload).add_to(&mut builder, revision.as_ref())?;
        // The owner can decide without the background, so its failure must not hide the card.
        if let Err(error) = add_background(&mut builder, &request) {
            builder.warn_of_error(&format!("its agent session cannot be read: {error:#}"));
        }

        let mut card = builder.card;
        if request.is_pending() {
            // Warnings go first, so that nothing that the agent writes can push them out of sight.
            card.notes
                .sort_by_key(|note| (!note.is_lead, !note.is_warning()));
        }
        card.order_notes();
        Ok(card)
    }

    /// Adds the rules that the owner can choose from, if this is the card of a waiting call.
    /// Without them it can still be decided, so a failure only adds a note.
    pub fn with_rule_menu(self, context: &Context) -> Result<Self> {
        let pending = self.request.as_ref().filter(|it| it.is_pending());
        let call = pending.and_then(|request| request.payload.call());
        let Some(call) = call.filter(|call| !call.rules.is_empty()) else {
            return Ok(self);
        };
        let mut builder = CardBuilder::new(context)?;
        let menu = AnswerHistory::load(context)
            .map(|history| RuleMenu::of(call, &builder.redactor, &history));
        builder.card = self;
        match menu {
            Ok(menu) => builder.card.rule_menu = menu,
            Err(error) => {
                builder.warn_of_error(&format!(
                    "your past answers cannot be read, so no rule is offered: {error:#}"
                ));
                // A warning belongs at the top, and not among the notes below a diff.
                builder.card.notes.rotate_right(1);
            }
        }
        Ok(builder.card)
    }

    /// Stands in for a card that could not be built, so that its request can still be denied.
    pub fn unreadable(context: &Context, request: Option<&Request>, error: &anyhow::Error) -> Self {
        let masked = match context.redactor() {
            Ok(redactor) => redactor.mask(&format!("{error:#}")).into_inner(),
            // Without a redactor, `error` cannot be masked and so must not be shown.
            Err(redactor_error) => format!("{redactor_error:#}"),
        };
        let text = escape::block(&masked);
        let note = CardNote::new(Tone::Bad, WARNING_LABEL, text.clone());
        Self {
            title: "Cannot be shown".to_owned(),
            notes: vec![note],
            request: request.cloned(),
            approval_blocker: Some(text),
            ..Self::default()
        }
    }

    /// Says who asked, when and how often, and how long a pending request has left.
    pub fn byline(&self, request: &Request, now: Timestamp) -> String {
        let age = short_duration(now.since(request.created_at));
        let mut parts = vec![format!("{age} ago")];
        // A card that knows its session has the host in its title already.
        if self.notes.iter().all(|note| note.role != NoteRole::Origin) {
            parts.insert(0, request.requester.name.clone());
        }
        if request.count > 1 {
            parts.push(format!("asked {}", plural(request.count as usize, "time")));
        }
        if request.is_pending() {
            parts.push(time_left(request.expires_at.since(now)));
        }
        parts.join(" · ")
    }
}

/// Adds who decided the request and what came of it. Adds nothing while it is pending.
fn add_decision(builder: &mut CardBuilder, request: &Request) {
    let Some(decided_at) = request.decided_at else {
        return;
    };
    let (tone, outcome) = match (request.status, request.outcome) {
        (_, Some(Outcome::Failed)) => (Tone::Bad, "; it failed"),
        (_, Some(Outcome::Unknown)) => (Tone::Bad, "; it was interrupted, so check the result"),
        // A host runs its own call, so mudpuppy cannot say that it is done.
        (RequestStatus::Approved, _) if request.payload.call().is_some() => (Tone::Good, ""),
        (RequestStatus::Approved, Some(Outcome::Done)) => (Tone::Good, "; done"),
        (RequestStatus::Approved, None) => (Tone::Warning, "; not carried out yet"),
        // A denial has an outcome only if it reverted drift.
        (_, Some(Outcome::Done)) => (Tone::Plain, "; the file was reverted"),
        (_, None) => (Tone::Plain, ""),
    };
    let decision = request.describe_decision();
    let time = decided_at.date_and_time();
    builder.note(tone, "Status", &format!("{decision}, {time}{outcome}"));

    if let Some(error) = request.error() {
        builder.note(Tone::Bad, "Error", error);
    } else if let Some(result) = &request.result {
        card_for(&request.payload).add_result(builder, result);
    }
    if let Some(reason) = &request.reason {
        card_for(&request.payload).add_reason(builder, request, reason);
    }
}

/// Says in one sentence what a decision did. If its work failed or was interrupted, the sentence
/// is returned as an error.
pub fn report_decision(decided: &Request) -> Result<String> {
    if let Some(outcome @ (Outcome::Failed | Outcome::Unknown)) = decided.outcome {
        bail!(
            "Request {} was {}, but carrying it out failed: {}",
            decided.short_id(),
            decided.status,
            decided.error().unwrap_or(outcome.into())
        );
    }
    let payload = card_for(&decided.payload);
    if decided.status == RequestStatus::Approved {
        Ok(payload.describe_approval(decided))
    } else {
        Ok(payload.describe_denial(decided))
    }
}
