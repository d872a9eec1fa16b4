//! The presence check, which decides whether the caller is the owner.
//!
//! Requiring a terminal stops an agent that simply runs mudpuppy's commands. It does not stop one
//! that fakes a terminal; the passphrase and an approver's confirmation do.

use std::io::IsTerminal as _;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::passphrase::unlocked_until;
use crate::base::config::{ConfigFile, PresenceMode};
use crate::base::model::{Actor, Payload, Question, RequestStatus, Source};
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::requests::queue::{self, NewRequest};
use crate::hosts::HOSTS;
use crate::store::Store;

/// How long an approver has to confirm a command. It is short, so that the request does not stay
/// open long after an interrupted command.
const CONFIRMATION_TIMEOUT: Duration = Duration::from_mins(2);

/// Proof that the owner, or an approver, is the one acting.
pub struct Owner {
    actor: Actor,
}

/// Why the presence check failed. A command that ends with this error exits with code 3.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NotOwner {
    #[error(
        "only the owner may do this, and {0} is set, which marks an agent's shell. \
         Use a terminal of your own"
    )]
    AgentMarker(&'static str),
    #[error(
        "only the owner may do this, and standard input is not a terminal. \
         Use a terminal of your own"
    )]
    NoTerminal,
    #[error("only the owner may do this, and the passphrase has not been entered")]
    Locked,
    #[error("that is not the passphrase; try again")]
    WrongPassphrase,
    #[error("the passphrase was wrong too often; try again in {seconds_left} s")]
    TooManyTries { seconds_left: u64 },
    #[error("only the owner may do this, and no approver confirmed the command")]
    NotConfirmed,
}

/// Whether this process has a variable that marks an agent's shell.
pub fn is_in_agents_shell() -> bool {
    Caller::of_this_process().agent_marker.is_some()
}

impl Owner {
    /// Runs the presence check. Call it for each action, so that a change to `security.presence`
    /// also applies to a console that is already open.
    pub fn authenticate(context: &Context, source: Source) -> Result<Self> {
        let presence = ConfigFile::load(&context.home)?.presence();
        let has_passphrase = || Ok(context.store.passphrase()?.is_some());
        Caller::of_this_process().check(presence, has_passphrase)?;
        Ok(Self::local_user(source))
    }

    /// The presence check for a home that is too damaged to open. It cannot check a passphrase.
    pub fn authenticate_without_db(home: &Home) -> Result<Self> {
        let presence = ConfigFile::load(home).map(|file| file.presence());
        Caller::of_this_process().check(presence.unwrap_or_default(), || Ok(false))?;
        Ok(Self::local_user(Source::Cli))
    }

    /// Returns `None` unless this Telegram user is an approver. Only the bot may call this, with
    /// the sender that Telegram reports.
    pub fn approver(store: &Store, user_id: i64) -> Result<Option<Self>> {
        let user = store.telegram_user(user_id)?;
        if !user.is_some_and(|user| user.approver) {
            return Ok(None);
        }
        let actor = Actor {
            name: format!("owner:telegram:{user_id}"),
            ..Actor::telegram(user_id)
        };
        Ok(Some(Self { actor }))
    }

    /// Asks the approvers whether the owner typed `command`, and blocks until one of them decides.
    pub fn authenticate_by_approver(context: &Context, command: &str) -> Result<Self> {
        let summary = format!("Let a terminal run as the owner: {command}");
        let summary = context.redactor()?.mask(&summary).into_inner();
        let details = "Approve only if you typed this command just now. An agent may have run it.";
        let new_request = NewRequest {
            by: &Actor::unknown(),
            summary: &summary,
            payload: Payload::Question(Question {
                summary: summary.clone(),
                details: Some(details.to_owned()),
            }),
            identity: None,
        };
        let mut config = context.config()?;
        config.approvals.ttl.question.0 = CONFIRMATION_TIMEOUT;

        let store = &context.store;
        let request = store.write(|tx| queue::submit(tx, &config, new_request))?;
        let decided = queue::wait(store, &request, &StopSignal::default(), || false)?;
        ensure!(
            decided.status == RequestStatus::Approved,
            NotOwner::NotConfirmed
        );
        Ok(Self::local_user(Source::Cli))
    }

    pub(super) fn actor(&self) -> &Actor {
        &self.actor
    }

    fn local_user(source: Source) -> Self {
        let name = match std::env::var("USER") {
            Ok(user) if !user.is_empty() => format!("owner:{user}"),
            _ => "owner".to_owned(),
        };
        let actor = Actor {
            name,
            source,
            session: None,
        };
        Self { actor }
    }
}

/// What this process can tell about whoever started it.
#[derive(Clone, Copy, Debug)]
struct Caller {
    /// The passphrase was entered recently.
    is_unlocked: bool,
    has_terminal: bool,
    /// The environment variable that marks this as an agent's shell, if one is set.
    agent_marker: Option<&'static str>,
}

impl Caller {
    fn of_this_process() -> Self {
        let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        Self {
            is_unlocked: unlocked_until().is_some(),
            has_terminal: std::io::stdin().is_terminal(),
            agent_marker: agent_markers().find(is_set),
        }
    }

    /// `has_passphrase` reads the database, so it is called only if the result depends on it.
    fn check(
        self,
        presence: PresenceMode,
        has_passphrase: impl Fn() -> Result<bool>,
    ) -> Result<()> {
        if presence == PresenceMode::Off || self.is_unlocked {
            return Ok(());
        }
        // A terminal that the owner opened from an agent's host can inherit its marker. The
        // passphrase lets the owner in there too.
        let needs_passphrase = presence == PresenceMode::Passphrase || self.agent_marker.is_some();
        if self.has_terminal && needs_passphrase && has_passphrase()? {
            bail!(NotOwner::Locked);
        }
        if let Some(marker) = self.agent_marker {
            bail!(NotOwner::AgentMarker(marker));
        }
        ensure!(self.has_terminal, NotOwner::NoTerminal);
        Ok(())
    }
}

/// The environment variables that mark an agent's shell: each host's, and the heartbeat's.
fn agent_markers() -> impl Iterator<Item = &'static str> {
    let host_markers = HOSTS.iter().flat_map(|host| host.agent_markers());
    host_markers.copied().chain(["MUDPUPPY_AGENT"])
}

#[cfg(test)]
mod tests {
    use super::*;

    const MARKER: &str = "MUDPUPPY_AGENT";
    const TERMINAL: Caller = Caller {
        is_unlocked: false,
        has_terminal: true,
        agent_marker: None,
    };
    const SCRIPT: Caller = Caller {
        has_terminal: false,
        ..TERMINAL
    };
    const AGENT_TERMINAL: Caller = Caller {
        agent_marker: Some(MARKER),
        ..TERMINAL
    };
    const UNLOCKED: Caller = Caller {
        is_unlocked: true,
        ..AGENT_TERMINAL
    };

    fn refusal(caller: Caller, presence: PresenceMode, has_passphrase: bool) -> Option<NotOwner> {
        let error = caller.check(presence, || Ok(has_passphrase)).err()?;
        Some(error.downcast().unwrap())
    }

    #[test]
    fn without_a_passphrase_the_owner_needs_a_terminal_with_no_agent_marker() {
        for presence in [PresenceMode::Terminal, PresenceMode::Passphrase] {
            for (caller, expected) in [
                (TERMINAL, None),
                (SCRIPT, Some(NotOwner::NoTerminal)),
                (AGENT_TERMINAL, Some(NotOwner::AgentMarker(MARKER))),
            ] {
                assert_eq!(refusal(caller, presence, false), expected, "{caller:?}");
            }
        }
    }

    #[test]
    fn a_passphrase_is_asked_for_only_on_a_terminal_that_is_not_enough_by_itself() {
        for (caller, presence, expected) in [
            (TERMINAL, PresenceMode::Passphrase, Some(NotOwner::Locked)),
            (SCRIPT, PresenceMode::Passphrase, Some(NotOwner::NoTerminal)),
            (UNLOCKED, PresenceMode::Passphrase, None),
            (TERMINAL, PresenceMode::Terminal, None),
            (
                AGENT_TERMINAL,
                PresenceMode::Terminal,
                Some(NotOwner::Locked),
            ),
            (SCRIPT, PresenceMode::Off, None),
            (AGENT_TERMINAL, PresenceMode::Off, None),
        ] {
            let found = refusal(caller, presence, true);
            assert_eq!(found, expected, "{caller:?} with {presence}");
        }
    }
}
