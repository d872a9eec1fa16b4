//! What the Inbox panel changes in the home.

use anyhow::{Result, bail};

use crate::app::card_view::ShownRevision;
use crate::app::command::{CommandOutcome, EditSession, HomeCommand, authenticate};
use crate::base::model::short_id;
use crate::base::text::plural;
use crate::domain::context::Context;
use crate::domain::gate::release;
use crate::domain::review::{report_added_rules, report_decision};
use crate::owner::{BulkAnswer, BulkOutcome, Owner, OwnerAnswer};
use crate::store::RequestFilter;

/// A message has room for the causes of this many failures.
const MAX_FAILURES_EXPLAINED: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum InboxCommand {
    /// This fails unless the request is still pending, and still at the revision that was shown.
    Decide(ShownRevision, OwnerAnswer),
    /// Each request is decided on the same terms, and one that fails does not stop the others.
    DecideMarked(Vec<ShownRevision>, BulkAnswer),
    EditProposal {
        shown: ShownRevision,
        ticked_hunks: Vec<bool>,
    },
    Undo {
        change_id: String,
    },
}

impl HomeCommand for InboxCommand {
    fn describe(&self) -> String {
        let (verb, id) = match self {
            Self::Decide(shown, OwnerAnswer::Deny { .. }) => ("deny", &shown.id),
            Self::Decide(shown, OwnerAnswer::Reply(_)) => ("answer", &shown.id),
            Self::Decide(shown, _) => ("approve", &shown.id),
            Self::DecideMarked(covered, answer) => {
                let is_approval = *answer == BulkAnswer::Approve;
                let verb = if is_approval { "approve" } else { "deny" };
                return format!("{verb} {}", plural(covered.len(), "request"));
            }
            Self::EditProposal { shown, .. } => ("edit", &shown.id),
            Self::Undo { change_id } => ("undo", change_id),
        };
        format!("{verb} {}", short_id(id))
    }

    fn locked_card(&self) -> Option<String> {
        match self {
            Self::Decide(shown, _) | Self::EditProposal { shown, .. } => Some(shown.id.clone()),
            Self::DecideMarked(..) | Self::Undo { .. } => None,
        }
    }

    fn run(&self, context: &Context) -> Result<CommandOutcome> {
        let owner = authenticate(context)?;
        let message = match self {
            Self::Decide(shown, answer) => decide(context, &owner, shown, answer)?,
            Self::DecideMarked(covered, answer) => decide_marked(context, &owner, covered, answer)?,
            Self::Undo { change_id } => {
                let change = owner.undo_file_change(context, Some(change_id))?;
                format!("Undone: {} is written.", change.file.filename())
            }
            Self::EditProposal {
                shown,
                ticked_hunks,
            } => return start_edit(context, owner, shown, ticked_hunks).map(CommandOutcome::Edit),
        };
        Ok(CommandOutcome::Done(message))
    }
}

fn decide(
    context: &Context,
    owner: &Owner,
    shown: &ShownRevision,
    answer: &OwnerAnswer,
) -> Result<String> {
    let decide =
        || report_decision(&owner.decide(context, &shown.id, Some(&shown.hash.0), answer)?);
    Ok(match answer {
        OwnerAnswer::WithRules(rules) => {
            let (report, released) = release::watch(context, decide)?;
            released.append_to(format!("{report} · {}", report_added_rules(rules)))
        }
        OwnerAnswer::Always => decide()? + " This task runs without asking until it is edited.",
        _ => decide()?,
    })
}

/// Says how many were decided. It is an error unless that was all of them.
fn decide_marked(
    context: &Context,
    owner: &Owner,
    covered: &[ShownRevision],
    answer: &BulkAnswer,
) -> Result<String> {
    let revisions = covered.iter().map(|it| (it.id.as_str(), &it.hash));
    let BulkOutcome { decided, failures } = owner.decide_in_bulk(context, revisions, answer);
    let verb = match answer {
        BulkAnswer::Approve => "Approved",
        BulkAnswer::Deny { .. } => "Denied",
    };
    let requests = plural(covered.len(), "request");
    // The decisions are stored, so a failure to count must not be reported as theirs.
    let rest = match context.store.requests(RequestFilter::Pending) {
        Ok(waiting) if waiting.is_empty() => String::new(),
        Ok(waiting) => format!(" Still waiting: {}.", waiting.len()),
        Err(error) => format!(" Cannot tell what still waits: {error:#}"),
    };
    if failures.is_empty() {
        return Ok(format!("{verb} {requests}.{rest}"));
    }
    let explained = failures.iter().take(MAX_FAILURES_EXPLAINED);
    let mut causes: Vec<String> = explained.map(|error| format!("{error:#}")).collect();
    if failures.len() > causes.len() {
        causes.push(format!("and {} more", failures.len() - causes.len()));
    }
    bail!(
        "{verb} {decided} of {requests}: {}.{rest}",
        causes.join("; ")
    )
}

fn start_edit(
    context: &Context,
    owner: Owner,
    shown: &ShownRevision,
    ticked_hunks: &[bool],
) -> Result<EditSession> {
    let draft = owner.start_draft(context, &shown.id, &shown.hash.0, ticked_hunks)?;
    let text = draft.text().to_owned();
    EditSession::new(context, draft.filename(), text, move |context, edited| {
        owner.save_draft(context, &draft, edited)?;
        Ok("Edited. Look it over; nothing is written until you approve it.".to_owned())
    })
}
