//! What the owner is shown. The console and the CLI draw the same cards.

mod audit_summary;
mod card;
#[cfg(test)]
mod fuzz;
mod heartbeat;
mod memory;
mod request;
mod rules;
mod telegram;

use anyhow::Result;

pub use audit_summary::{TextFilter, summarize_entry};
pub use card::{Card, CardNote, Tone, announce};
pub use heartbeat::{HeartbeatRow, TaskView, last_result, outlook, task_state};
pub use memory::{MemoryView, state_of};
pub use request::RequestJson;
pub use rules::{RuleRow, limits_in_force};
pub use telegram::{TelegramRow, tone_of};

use crate::base::config::{ConfigFile, KeyPath};
use crate::base::model::{ConfigChange, MemoryChange, Payload, Request};
use crate::domain::context::Context;
use crate::domain::memory::change;
use crate::domain::soul::{Revision, Workspace};

/// A request as it applies now, which may be a revision ahead of the stored one.
///
/// Looking stores nothing. The revision's hash follows from its content, so a decision can name it, and it is
/// stored then. That way nobody's `show` turns an unseen merge into what a bare `approve` takes.
pub struct CurrentRequest {
    pub request: Request,
    /// The texts of a pending proposal.
    pub revision: Option<Revision>,
}

pub fn current(context: &Context, stored: &Request) -> Result<CurrentRequest> {
    let (payload, revision) = match &stored.payload {
        Payload::SoulUpdate(update) if stored.is_pending() => {
            let revision = Workspace::open(context)?.rebase(update)?;
            (Payload::SoulUpdate(revision.update.clone()), Some(revision))
        }
        Payload::ConfigChange(change) if stored.is_pending() => {
            let mut previous = ConfigFile::load(&context.home)?
                .get(&KeyPath::parse(&change.path)?)?
                .unwrap_or_default();
            context.redactor()?.mask_json(&mut previous);
            (
                Payload::ConfigChange(ConfigChange {
                    previous,
                    ..change.clone()
                }),
                None,
            )
        }
        Payload::MemoryChange(MemoryChange { target, successor }) if stored.is_pending() => (
            Payload::MemoryChange(change::of(
                &context.store,
                target.id,
                successor.as_ref().map(|by| by.id),
            )?),
            None,
        ),
        _ => {
            return Ok(CurrentRequest {
                request: stored.clone(),
                revision: None,
            });
        }
    };
    Ok(CurrentRequest {
        request: stored.revised(payload)?,
        revision,
    })
}
