//! Is the owner here? The terminal check stops an agent that simply runs our commands, and is no defence against one that
//! sets out to fake a terminal. The passphrase and an approver's tap are.

use std::io::IsTerminal as _;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::passphrase::unlocked_until;
use crate::base::config::{ConfigFile, Presence};
use crate::base::model::{Actor, Payload, Question, RequestStatus, Source};
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::domain::context::Context;
use crate::domain::requests::queue::{self, NewRequest};
use crate::hosts::HOSTS;
use crate::store::Store;

const VOUCHED_WITHIN: Duration = Duration::from_mins(2);

/// The environment variables that mark an agent's shell: each host's, and the heartbeat's.
fn agent_markers() -> impl Iterator<Item = &'static str> {
    let host_markers = HOSTS.iter().flat_map(|host| host.agent_markers());
    host_markers.copied().chain(["MUDPUPPY_AGENT"])
}

pub struct Owner {
    actor: Actor,
}

#[derive(Debug, thiserror::Error)]
pub enum NotOwner {
    #[error(
        "only the owner may do this, and {0} is set, which marks an agent's shell. Use a terminal of your own"
    )]
    AgentMarker(&'static str),
    #[error(
        "only the owner may do this, and standard input is not a terminal. Use a terminal of your own"
    )]
    NoTerminal,
    #[error("only the owner may do this, and the passphrase has not been given")]
    Locked,
    #[error("that is not the passphrase")]
    WrongPassphrase,
    #[error("the passphrase was wrong too often; try again in {0} s")]
    TooManyTries(u64),
    #[error("only the owner may do this, and no approver has vouched for it")]
    NotVouchedFor,
}

impl Owner {
    /// Checked for each act, so that a change to `security.presence` reaches an open console.
    pub fn authenticate(context: &Context, source: Source) -> Result<Self> {
        Self::checked(ConfigFile::load(&context.home)?.presence(), source, || {
            Ok(context.store.passphrase()?.is_some())
        })
    }

    /// For a home that does not open, where no passphrase can be checked.
    pub fn authenticate_without_db(home: &Home) -> Result<Self> {
        Self::checked(
            ConfigFile::load(home)
                .map(|document| document.presence())
                .unwrap_or_default(),
            Source::Cli,
            || Ok(false),
        )
    }

    fn checked(
        presence: Presence,
        source: Source,
        has_passphrase: impl Fn() -> Result<bool>,
    ) -> Result<Self> {
        if presence != Presence::Off && unlocked_until().is_none() {
            let is_set =
                |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
            let (marker, has_terminal) =
                (agent_markers().find(is_set), std::io::stdin().is_terminal());
            let is_doubted = presence == Presence::Passphrase || marker.is_some();
            ensure!(
                !(has_terminal && is_doubted && has_passphrase()?),
                NotOwner::Locked
            );
            marker.map_or(Ok(()), |marker| Err(NotOwner::AgentMarker(marker)))?;
            ensure!(has_terminal, NotOwner::NoTerminal);
        }
        Ok(Self::at_the_keyboard(source))
    }

    /// For a tap on a card. Only the bot calls this, with the sender that Telegram names.
    pub fn approver(store: &Store, user: i64) -> Result<Option<Self>> {
        let actor = Actor {
            name: format!("owner:telegram:{user}"),
            ..Actor::telegram(user)
        };
        Ok(store
            .telegram_user(user)?
            .filter(|person| person.approver)
            .map(|_| Self { actor }))
    }

    /// Puts a card that names `command` to the approvers, and waits for it.
    pub fn vouched_for(context: &Context, command: &str) -> Result<Self> {
        let summary = context
            .redactor()?
            .mask(&format!("Let a terminal run as the owner: {command}"))
            .into_inner();
        let details =
            Some("Approve only if you typed this yourself just now. An agent may have.".to_owned());
        let payload = Payload::Question(Question {
            summary: summary.clone(),
            details,
        });
        // So that it does not outlast a command that was interrupted.
        let mut config = context.config()?;
        config.approvals.ttl.question.0 = VOUCHED_WITHIN;
        let card = context.store.write(|tx| {
            queue::submit(
                tx,
                &config,
                NewRequest {
                    by: &Actor::unknown(),
                    summary: &summary,
                    payload,
                    identity: None,
                },
            )
        })?;
        let answered = queue::wait(&context.store, &card, &StopSignal::default(), || false)?;
        ensure!(
            answered.status == RequestStatus::Approved,
            NotOwner::NotVouchedFor
        );
        Ok(Self::at_the_keyboard(Source::Cli))
    }

    pub(super) fn actor(&self) -> &Actor {
        &self.actor
    }

    fn at_the_keyboard(source: Source) -> Self {
        let user = std::env::var("USER").ok().filter(|user| !user.is_empty());
        Self {
            actor: Actor {
                name: user.map_or("owner".to_owned(), |user| format!("owner:{user}")),
                source,
                session: None,
            },
        }
    }
}
