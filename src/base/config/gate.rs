//! The settings of the gate and the budgets.

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::duration::Period;
use super::settings::one_of;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GateConfig {
    pub timeout: Period,
    #[serde(deserialize_with = "one_of")]
    pub unattended: Unattended,
}

impl Default for GateConfig {
    fn default() -> Self {
        Self {
            timeout: Period::minutes(5),
            unattended: Unattended::Host,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Unattended {
    Host,
    Wait,
}

/// For each day. None is no limit.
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
    pub fn limit(self, config: &super::Config) -> Option<u32> {
        match self {
            Self::AgentRuns => config.budget.agent_runs,
            Self::TelegramSends => config.budget.telegram_sends,
            Self::Requests => config.budget.requests,
            Self::ClassifierTokens => config.budget.classifier_tokens,
        }
    }
}
