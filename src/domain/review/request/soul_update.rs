//! The card of a proposal to change a soul file.

use anyhow::Result;

use super::payloads::{PayloadCard, RefreshedPayload, approved};
use crate::base::model::{Amendment, Payload, Request, SoulFile, SoulUpdate};
use crate::base::text::one_line;
use crate::domain::context::Context;
use crate::domain::review::Tone;
use crate::domain::review::builder::CardBuilder;
use crate::domain::review::plan::add_plan_changes;
use crate::domain::soul::{Revision, Workspace};

/// A longer reason is cut here, so that it cannot push the diff out of sight. All of it then
/// follows the diff.
const MAX_REASON_CHARS_ABOVE_DIFF: usize = 200;

impl PayloadCard for SoulUpdate {
    fn add_to(&self, builder: &mut CardBuilder, revision: Option<&Revision>) -> Result<()> {
        let masked_reason = builder.redactor.mask(&self.reason);
        let short_reason = one_line(&masked_reason, MAX_REASON_CHARS_ABOVE_DIFF);
        builder.note(Tone::Plain, "Why", &short_reason);
        warn_if_file_changed(builder, self, revision);
        add_amendment(builder, self.amendment);

        let diff = match revision {
            Some(revision) => revision.diff(),
            None => builder.stored_diff(Some(&self.base_hash), &self.new_hash)?,
        };
        if self.file == SoulFile::Heartbeat
            && let Some(revision) = revision
        {
            add_plan_changes(builder, &revision.before.text, &revision.after)?;
        }
        builder.set_file_diff(self.file.filename(), diff);
        builder.warn_about_diff();

        let was_reason_cut = short_reason.chars().count() > MAX_REASON_CHARS_ABOVE_DIFF;
        if was_reason_cut {
            builder.note(Tone::Plain, "Why, in full", &self.reason);
            builder.card.notes_below = 1;
        }
        Ok(())
    }

    /// Merges the proposal with the file as it is now.
    fn refresh(&self, context: &Context) -> Result<Option<RefreshedPayload>> {
        let revision = Workspace::open(context)?.rebase(self)?;
        Ok(Some(RefreshedPayload {
            payload: Payload::SoulUpdate(revision.update.clone()),
            revision: Some(revision),
        }))
    }

    fn describe_approval(&self, request: &Request) -> String {
        let filename = self.file.filename();
        let effect = if self.base_hash == self.new_hash {
            format!("{filename} already had this change.")
        } else if let Some(hunks) = describe_hunks(self.amendment) {
            format!("updated {filename} with {hunks}.")
        } else {
            format!("updated {filename}.")
        };
        approved(request, &effect)
    }
}

fn warn_if_file_changed(
    builder: &mut CardBuilder,
    update: &SoulUpdate,
    revision: Option<&Revision>,
) {
    let filename = update.file.filename();
    // Only a proposal that is still pending has a revision, and so a conflict to resolve.
    if update.conflicts_with.is_some() && revision.is_some() {
        builder.block_approval(&format!(
            "conflict: {filename} has changed in the same lines since this was proposed. Edit the \
             proposal in the console, or deny it"
        ));
    } else if update.base_hash == update.new_hash {
        builder.warn(&format!(
            "{filename} has changed since this was proposed, and already has this change"
        ));
    } else if update.rebased {
        builder.warn(&format!(
            "{filename} has changed since this was proposed; this is the merged result"
        ));
    }
}

fn add_amendment(builder: &mut CardBuilder, amendment: Amendment) {
    if amendment.edited {
        builder.note(Tone::Quiet, "Edited", "by the owner");
    }
    if let Some(hunks) = describe_hunks(amendment) {
        builder.note(Tone::Quiet, "Accepted", &hunks);
    }
}

/// Returns words such as "2 of 3 hunks", if the owner left some out.
fn describe_hunks(amendment: Amendment) -> Option<String> {
    let applied = amendment.hunks_applied?;
    let total = amendment.hunks_total?;
    Some(format!("{applied} of {total} hunks"))
}
