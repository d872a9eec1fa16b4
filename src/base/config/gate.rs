//! The `gate` and `budget` sections of the settings.

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::duration::DurationSetting;
use super::{Config, validate};
use crate::base::model::effect::Profile;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GateConfig {
    /// How long a call waits for the owner's decision.
    pub timeout: DurationSetting,
    #[serde(deserialize_with = "validate::one_of")]
    pub unattended: Unattended,
    #[serde(deserialize_with = "validate::one_of")]
    pub profile: Profile,
}

impl Default for GateConfig {
    fn default() -> Self {
        Self {
            timeout: DurationSetting::minutes(5),
            unattended: Unattended::Host,
            profile: Profile::Strict,
        }
    }
}

/// What happens to a call that needs approval when no console is open and no approver can be
/// reached.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Unattended {
    /// The host asks its user, if it is able to. Otherwise the call waits.
    Host,
    /// The call waits for a decision in mudpuppy.
    Wait,
}

/// The daily limits. `null` means no limit, and a missing key takes its default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BudgetConfig {
    pub agent_runs: Option<u32>,
    pub telegram_sends: Option<u32>,
    pub requests: Option<u32>,
    pub classifier_tokens: Option<u32>,
}

impl Default for BudgetConfig {
    fn default() -> Self {
        Self {
            agent_runs: Some(500),
            telegram_sends: None,
            requests: None,
            classifier_tokens: Some(2_000_000),
        }
    }
}

/// One of the daily limits. It is displayed as its key in the `budget` section.
#[derive(
    Clone, Copy, Debug, PartialEq, strum::Display, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "camelCase")]
pub enum BudgetKind {
    AgentRuns,
    TelegramSends,
    Requests,
    ClassifierTokens,
}

impl BudgetKind {
    /// The configured daily limit, or `None` if there is none.
    pub fn limit(self, config: &Config) -> Option<u32> {
        match self {
            Self::AgentRuns => config.budget.agent_runs,
            Self::TelegramSends => config.budget.telegram_sends,
            Self::Requests => config.budget.requests,
            Self::ClassifierTokens => config.budget.classifier_tokens,
        }
    }
}
