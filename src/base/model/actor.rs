//! Who did something, and through which door.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Source {
    Mcp,
    Cli,
    Tui,
    Hook,
    Heartbeat,
    Telegram,
    /// mudpuppy's own upkeep: expiry, drift, recovery.
    System,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Actor {
    /// `agent:NAME`, `owner:USER` or `mudpuppy`. The prefix is ours, so no client can pass for the owner.
    pub name: String,
    pub source: Source,
    /// The agent session, which the server assigns.
    pub session: Option<String>,
}

impl Actor {
    const LONGEST_NAME: usize = 48;

    /// `client` is whatever the agent's host calls itself, so it is reduced to one plain word.
    pub fn agent(client: &str, session: &str) -> Self {
        let plain = |c: char| {
            if c.is_ascii_alphanumeric() || "._-".contains(c) {
                c
            } else {
                '-'
            }
        };
        let name: String = client
            .trim()
            .chars()
            .take(Self::LONGEST_NAME)
            .map(plain)
            .collect();
        let name = if name.is_empty() { "unnamed" } else { &name };
        Self {
            name: format!("agent:{name}"),
            source: Source::Mcp,
            session: Some(session.to_owned()),
        }
    }

    /// Always the same session, so that a task which repeats a fact does not make it active.
    pub fn heartbeat() -> Self {
        Self {
            name: "heartbeat".to_owned(),
            source: Source::Heartbeat,
            session: Some("heartbeat".to_owned()),
        }
    }

    pub fn telegram(user: i64) -> Self {
        Self {
            name: format!("telegram:{user}"),
            source: Source::Telegram,
            session: None,
        }
    }

    /// Someone at the command line who has not passed for the owner.
    pub fn unknown() -> Self {
        Self {
            name: "unknown".to_owned(),
            source: Source::Cli,
            session: None,
        }
    }

    pub fn is_owner_name(name: &str) -> bool {
        name.starts_with("owner")
    }

    pub fn system() -> Self {
        Self {
            name: "mudpuppy".to_owned(),
            source: Source::System,
            session: None,
        }
    }
}
