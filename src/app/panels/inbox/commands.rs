//! What the Inbox panel changes in the home.

use anyhow::Result;

use crate::app::card_view::ShownRevision;
use crate::app::command::{CommandOutcome, EditSession, HomeCommand, authenticate};
use crate::base::model::short_id;
use crate::domain::context::Context;
use crate::domain::gate::release;
use crate::domain::review::{report_added_rules, report_decision};
use crate::owner::{Owner, OwnerAnswer};

#[derive(Clone, Debug, PartialEq)]
pub enum InboxCommand {
    /// This fails unless the request is still pending, and still at the revision that was shown.
    Decide(ShownRevision, OwnerAnswer),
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
            Self::EditProposal { shown, .. } => ("edit", &shown.id),
            Self::Undo { change_id } => ("undo", change_id),
        };
        format!("{verb} {}", short_id(id))
    }

    fn locked_card(&self) -> Option<String> {
        match self {
            Self::Decide(shown, _) | Self::EditProposal { shown, .. } => Some(shown.id.clone()),
            Self::Undo { .. } => None,
        }
    }

    fn run(&self, context: &Context) -> Result<CommandOutcome> {
        let owner = authenticate(context)?;
        let message = match self {
            Self::Decide(shown, answer) => decide(context, &owner, shown, answer)?,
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
