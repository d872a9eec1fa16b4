//! The presence check on the command line, where it can ask for the passphrase or an approver.

use std::io::{IsTerminal as _, Write as _, stderr, stdin};

use anyhow::Result;

use super::prompt;
use crate::base::model::{Actor, Source};
use crate::domain::context::Context;
use crate::domain::gate::pending_calls::has_reachable_approver;
use crate::owner::{self, NotOwner, Owner};
use crate::store::audit::{Attempt, AuditEvent};

/// For commands that anyone may run, but that show the owner more. It never prompts.
pub fn is_owner_present(context: &Context) -> bool {
    Owner::authenticate(context, Source::Cli).is_ok()
}

/// Like `is_owner_present`, but it first offers to enter the passphrase if that would help. Call
/// it only when there is something to withhold.
pub fn is_owner_present_after_prompt(context: &Context) -> Result<bool> {
    if let Err(refusal) = Owner::authenticate(context, Source::Cli)
        && refusal.downcast_ref() == Some(&NotOwner::Locked)
    {
        let question = "Passphrase, or Enter to continue without what only the owner may see: ";
        offer_unlock(context, question)?;
    }
    Ok(is_owner_present(context))
}

/// The presence check for an owner-only command. A refusal is audited under the name `command`,
/// because the caller may be an agent.
pub fn require_owner(context: &Context, command: &str) -> Result<Owner> {
    let result = Owner::authenticate(context, Source::Cli)
        .or_else(|refusal| authenticate_interactively(context, refusal));
    if let Err(error) = &result
        && error.is::<NotOwner>()
    {
        let event = AuditEvent::OwnerRefused {
            command: command.to_owned(),
        };
        context
            .store
            .write(|tx| tx.record_attempt(&Actor::unknown(), event, Attempt::failed(error)))?;
    }
    result
}

/// Offers someone at a terminal the passphrase, then an approver. Returns `refusal` if neither
/// applies.
fn authenticate_interactively(context: &Context, refusal: anyhow::Error) -> Result<Owner> {
    let is_locked = match refusal.downcast_ref() {
        Some(NotOwner::Locked) => true,
        Some(NotOwner::AgentMarker(_)) => false,
        _ => return Err(refusal),
    };
    let can_ask_approver = stdin().is_terminal() && can_reach_approver(context);
    let question = if can_ask_approver {
        "Passphrase, or Enter to ask an approver: "
    } else {
        "Passphrase: "
    };
    if is_locked && offer_unlock(context, question)? {
        Owner::authenticate(context, Source::Cli)
    } else if can_ask_approver {
        ask_approver(context)
    } else {
        Err(refusal)
    }
}

/// Asks for the passphrase and unlocks. Returns false if none was typed. A wrong one is an error.
fn offer_unlock(context: &Context, question: &str) -> Result<bool> {
    let entered = prompt::read_secret(question)?;
    if entered.is_empty() {
        return Ok(false);
    }
    owner::unlock(context, Source::Cli, &entered)?;
    Ok(true)
}

/// An error counts as no, so that the owner can still use the passphrase to fix broken settings.
fn can_reach_approver(context: &Context) -> bool {
    let config = context.config();
    let is_in_reach = config.and_then(|config| has_reachable_approver(context, &config));
    is_in_reach.unwrap_or(false)
}

fn ask_approver(context: &Context) -> Result<Owner> {
    writeln!(
        stderr(),
        "Asking an approver to confirm this command on Telegram; waiting for up to two minutes."
    )?;
    let arguments: Vec<_> = std::env::args_os()
        .skip(1)
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    let arguments = shlex::try_join(arguments.iter().map(String::as_str))?;
    Owner::authenticate_by_approver(context, &format!("mudpuppy {arguments}"))
}
