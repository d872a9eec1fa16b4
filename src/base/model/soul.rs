//! The five files that say who the agent is, and their history.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Sha256Hash, Timestamp};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, Serialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SoulFile {
    Soul,
    Identity,
    Agents,
    User,
    Heartbeat,
}

impl SoulFile {
    pub const SIZE_LIMIT: usize = 2 << 20;

    pub fn filename(self) -> &'static str {
        match self {
            Self::Soul => "SOUL.md",
            Self::Identity => "IDENTITY.md",
            Self::Agents => "AGENTS.md",
            Self::User => "USER.md",
            Self::Heartbeat => "HEARTBEAT.md",
        }
    }
}

impl FromStr for SoulFile {
    type Err = std::io::Error;

    /// Accepts `soul` as well as `SOUL.md`.
    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let name = name.trim();
        let has_name = |file: &Self| {
            name.eq_ignore_ascii_case(file.into()) || name.eq_ignore_ascii_case(file.filename())
        };
        Self::VARIANTS
            .iter()
            .copied()
            .find(has_name)
            .ok_or_else(|| {
                std::io::Error::other(format!(
                    "`{name}` is not a soul file; use soul, identity, agents, user or heartbeat"
                ))
            })
    }
}

impl<'de> Deserialize<'de> for SoulFile {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, Serialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ChangeKind {
    FirstSeen,
    Proposal,
    OutsideEdit,
    Revert,
    Undo,
    /// The owner edited the file from the console.
    Edit,
    /// A one-time task was ticked off.
    Tick,
}

/// One step in a soul file's history. `before` and `after` are hashes of the file's exact bytes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    /// The id of the request that caused the change, if there was one.
    pub id: String,
    pub file: SoulFile,
    pub kind: ChangeKind,
    pub before: Option<Sha256Hash>,
    pub after: Sha256Hash,
    pub changed_at: Timestamp,
    pub author: String,
    pub decided_by: Option<String>,
    pub reason: String,
    pub undone_by: Option<String>,
}

impl FileChange {
    pub fn can_be_undone(&self) -> bool {
        self.before.is_some() && self.undone_by.is_none()
    }
}
