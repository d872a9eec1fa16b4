//! Who did something, and through which interface.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

/// The interface through which an action arrived.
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
    /// The prompt in an agent's own terminal, as its host reports it.
    Terminal,
    Heartbeat,
    Telegram,
    /// mudpuppy's own work, such as expiring requests or recovering from a crash.
    System,
}

/// Whoever a request or an audit entry names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Actor {
    /// `agent:NAME`, `owner:USER`, `telegram:ID` or one of a few fixed names. mudpuppy adds the
    /// prefix, so no client can pose as the owner.
    pub name: String,
    pub source: Source,
    /// The agent session, which the server assigns.
    pub session: Option<String>,
}

impl Actor {
    const MAX_NAME_CHARS: usize = 48;

    /// `client` is whatever the agent's host calls itself, so it is reduced to one plain word.
    pub fn agent(client: &str, session: &str) -> Self {
        let to_safe_char = |c: char| {
            if c.is_ascii_alphanumeric() || "._-".contains(c) {
                c
            } else {
                '-'
            }
        };
        let name: String = client
            .trim()
            .chars()
            .take(Self::MAX_NAME_CHARS)
            .map(to_safe_char)
            .collect();
        let name = if name.is_empty() { "unnamed" } else { &name };
        Self {
            name: format!("agent:{name}"),
            source: Source::Mcp,
            session: Some(session.to_owned()),
        }
    }

    /// Whoever answered at the prompt of this host. mudpuppy has only the host's word for it.
    pub fn terminal(host: &str, session: &str) -> Self {
        Self {
            name: format!("user:{host}"),
            source: Source::Terminal,
            session: Some(session.to_owned()),
        }
    }

    /// The heartbeat always has the same session. A fact becomes active when several sessions state
    /// it, and a recurring task must not achieve that by repeating itself.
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

    /// Someone at the command line who has not passed the presence check.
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
