//! Is a person here? This stops an agent that simply runs our commands; it is no defence against one that
//! sets out to fake a terminal.

use std::io::IsTerminal as _;

use anyhow::Result;

use crate::config::{Document, Presence};
use crate::home::Home;
use crate::model::{Actor, Source};
use crate::store::Store;

/// `CLAUDECODE` is not one of them: a person's own IDE terminal has it too.
const AGENT_MARKERS: [&str; 5] =
    ["CLAUDE_CODE_CHILD_SESSION", "CODEX_THREAD_ID", "GEMINI_CLI", "CURSOR_AGENT", "MUDPUPPY_AGENT"];

pub struct Owner {
    actor: Actor,
}

#[derive(Debug, thiserror::Error)]
pub enum Absent {
    #[error("only the owner may do this, and {0} is set, which marks an agent's shell. Use a terminal of your own")]
    AgentMarker(&'static str),
    #[error("only the owner may do this, and standard input is not a terminal. Use a terminal of your own")]
    NoTerminal,
}

impl Owner {
    /// Checked for each act, so that a change to `security.presence` reaches an open console.
    pub fn present(home: &Home, source: Source) -> Result<Self> {
        if Document::load(home)?.presence() == Presence::Terminal {
            let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
            if let Some(marker) = AGENT_MARKERS.into_iter().find(is_set) {
                return Err(Absent::AgentMarker(marker).into());
            }
            if !std::io::stdin().is_terminal() {
                return Err(Absent::NoTerminal.into());
            }
        }
        let user = std::env::var("USER").ok().filter(|user| !user.is_empty());
        let name = user.map_or("owner".to_owned(), |user| format!("owner:{user}"));
        Ok(Self { actor: Actor { name, source, session: None } })
    }

    /// For a tap on a card. Only the bot calls this, with the sender that Telegram names.
    pub fn approver(store: &Store, user: i64) -> Result<Option<Self>> {
        let actor = Actor { name: format!("owner:telegram:{user}"), ..Actor::telegram(user) };
        Ok(store.person(user)?.filter(|person| person.approver).map(|_| Self { actor }))
    }

    pub(super) fn actor(&self) -> &Actor {
        &self.actor
    }
}
