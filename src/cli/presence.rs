//! Finding the owner at the command line, and `mudpuppy passphrase`.

use std::io::{IsTerminal as _, Write as _};

use anyhow::{Result, ensure};
use serde_json::json;

use super::output::Output;
use super::prompt;
use crate::base::model::{Actor, Source};
use crate::base::text::shell_quoted;
use crate::domain::context::Context;
use crate::domain::gate::pending_calls::has_approver_in_reach;
use crate::owner::{self, NotOwner, Owner};
use crate::store::audit::{Attempt, AuditEvent};

/// For commands that anyone may run, but that show the owner more.
pub fn owner_is_present(context: &Context) -> bool {
    Owner::authenticate(context, Source::Cli).is_ok()
}

/// For when something would be withheld from anyone else: it asks for the passphrase, if that is what is missing.
pub fn owner_shows_up(context: &Context) -> Result<bool> {
    if Owner::authenticate(context, Source::Cli)
        .is_err_and(|why| matches!(why.downcast_ref(), Some(NotOwner::Locked)))
    {
        let given =
            prompt::ask("Passphrase, or Enter to go on without what only the owner may see: ")?;
        (!given.is_empty())
            .then(|| owner::unlock(context, Source::Cli, &given))
            .transpose()?;
    }
    Ok(owner_is_present(context))
}

/// The presence check for an owner-only command. A refusal is audited: it may be an agent trying the door.
pub fn as_owner(context: &Context, command: &str) -> Result<Owner> {
    Owner::authenticate(context, Source::Cli)
        .or_else(|absent| by_other_means(context, absent))
        .or_else(|error| {
            if error.is::<NotOwner>() {
                let event = AuditEvent::OwnerRefused {
                    command: command.to_owned(),
                };
                let attempt = Attempt::failed(&error);
                context
                    .store
                    .write(|tx| tx.record_attempt(&Actor::unknown(), event, attempt))?;
            }
            Err(error)
        })
}

/// Only someone at a terminal is offered these.
fn by_other_means(context: &Context, absent: anyhow::Error) -> Result<Owner> {
    let can_be_vouched_for = std::io::stdin().is_terminal()
        && context
            .config()
            .and_then(|config| has_approver_in_reach(context, &config))
            .unwrap_or(false);
    match absent.downcast_ref() {
        Some(NotOwner::Locked) => {
            let given = prompt::ask(if can_be_vouched_for {
                "Passphrase, or Enter to ask an approver: "
            } else {
                "Passphrase: "
            })?;
            if !given.is_empty() {
                return owner::unlock(context, Source::Cli, &given)
                    .and_then(|()| Owner::authenticate(context, Source::Cli));
            }
        }
        Some(NotOwner::AgentMarker(_)) => {}
        _ => return Err(absent),
    }
    if !can_be_vouched_for {
        return Err(absent);
    }
    writeln!(
        std::io::stderr(),
        "Asking an approver to vouch for this command; waiting for two minutes."
    )?;
    let words = std::env::args_os()
        .skip(1)
        .map(|word| shell_quoted(&word.to_string_lossy()));
    Owner::vouched_for(
        context,
        &format!("mudpuppy {}", words.collect::<Vec<_>>().join(" ")),
    )
}

pub fn passphrase(context: &Context, output: &mut Output, removes: bool) -> Result<()> {
    let owner = as_owner(context, "passphrase")?;
    let new = (!removes)
        .then(|| prompt::ask("New passphrase: "))
        .transpose()?;
    if let Some(new) = new.as_ref().filter(|_| std::io::stdin().is_terminal()) {
        ensure!(
            prompt::ask("Once more: ")? == *new,
            "the two differ; nothing was changed"
        );
    }
    owner.set_passphrase(context, new.as_deref())?;
    let text = if removes {
        "There is no passphrase now."
    } else {
        "It is set, and deciding now takes it. The console asks once, until it has been idle."
    };
    output.report(
        &json!({"presence": context.config()?.security.presence}),
        text,
    )
}
