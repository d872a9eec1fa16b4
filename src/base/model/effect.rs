//! What a part of a call does, and the profiles that say which of those things pass unasked.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

/// The kind of thing that a part of a call does. The variants go from mildest to gravest.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Effect {
    /// Reads inside the project.
    Read,
    /// Looks at something else that holds no secret, such as a version or a pull request.
    Inspect,
    /// Edits, builds, tests or commits, in a way that can be undone.
    Routine,
    /// Does something that the gate cannot judge.
    Unknown,
    /// Changes something beyond this machine.
    Outward,
    /// Loses work, history or data.
    Destructive,
    /// Touches credentials, privileges, or files outside the project or that steer a program.
    Sensitive,
}

impl Effect {
    /// Whether it asks in every profile and in every mode of the host.
    pub fn is_risky(self) -> bool {
        self > Self::Unknown
    }

    /// Whether it may change anything.
    pub fn may_change(self) -> bool {
        self > Self::Inspect
    }
}

/// Which effects pass without a rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Display, EnumString, VariantNames, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Profile {
    /// Only reading passes.
    #[default]
    Strict,
    /// Routine work passes too, and what is unknown is left to the host.
    Balanced,
}

impl Profile {
    pub fn allows(self, effect: Effect) -> bool {
        match self {
            Self::Strict => effect == Effect::Read,
            Self::Balanced => effect <= Effect::Routine,
        }
    }
}
