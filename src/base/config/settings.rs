//! Every setting, with its type, default and limits.

use std::str::FromStr;
use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::ActiveHours;
use super::duration::Period;
use super::gate::{BudgetConfig, GateConfig};
use crate::base::model::RequestType;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub version: String,
    pub workspace: Option<String>,
    pub security: SecurityConfig,
    pub approvals: ApprovalsConfig,
    pub console: ConsoleConfig,
    pub memory: MemoryConfig,
    pub heartbeat: HeartbeatConfig,
    pub telegram: TelegramConfig,
    pub gate: GateConfig,
    pub budget: BudgetConfig,
    pub classifier: super::ClassifierConfig,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            version: "2.0.0".to_owned(),
            workspace: None,
            security: SecurityConfig::default(),
            approvals: ApprovalsConfig::default(),
            console: ConsoleConfig::default(),
            memory: MemoryConfig::default(),
            heartbeat: HeartbeatConfig::default(),
            telegram: TelegramConfig::default(),
            gate: GateConfig::default(),
            budget: BudgetConfig::default(),
            classifier: super::ClassifierConfig::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SecurityConfig {
    #[serde(deserialize_with = "one_of")]
    pub presence: Presence,
    pub approval_required: Vec<String>,
    pub audit_log: bool,
    pub max_message_length: u32,
    pub idle_lock: Period,
}

impl Default for SecurityConfig {
    fn default() -> Self {
        Self {
            presence: Presence::default(),
            approval_required: vec!["soul_propose_update".to_owned(), "telegram_pair".to_owned()],
            audit_log: true,
            max_message_length: 4096,
            idle_lock: Period::minutes(15),
        }
    }
}

impl SecurityConfig {
    pub fn requires_approval(&self, tool: &str) -> bool {
        self.approval_required
            .iter()
            .any(|name| name.trim().eq_ignore_ascii_case(tool))
    }
}

/// The strictest first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, PartialOrd, Display, EnumString, VariantNames, Serialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Presence {
    Passphrase,
    #[default]
    Terminal,
    Off,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ApprovalsConfig {
    pub ttl: Lifetimes,
}

/// How long each type of request waits for an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lifetimes {
    soul_update: Period,
    config_change: Period,
    file_drift: Period,
    pub question: Period,
    tool_request: Period,
    telegram_pair: Period,
    heartbeat_action: Period,
    tool_call: Period,
}

impl Default for Lifetimes {
    fn default() -> Self {
        Self {
            soul_update: Period::days(7),
            config_change: Period::days(7),
            file_drift: Period::days(30),
            question: Period::days(1),
            tool_request: Period::days(1),
            telegram_pair: Period::minutes(60),
            heartbeat_action: Period::days(1),
            tool_call: Period::minutes(60),
        }
    }
}

impl Lifetimes {
    pub fn of(&self, kind: RequestType) -> Duration {
        let period = match kind {
            RequestType::SoulUpdate => self.soul_update,
            RequestType::ConfigChange => self.config_change,
            RequestType::FileDrift => self.file_drift,
            RequestType::Question => self.question,
            RequestType::ToolRequest => self.tool_request,
            RequestType::TelegramPair => self.telegram_pair,
            RequestType::HeartbeatAction => self.heartbeat_action,
            RequestType::ToolCall => self.tool_call,
        };
        period.0
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConsoleConfig {
    #[serde(deserialize_with = "one_of")]
    pub theme: ThemeChoice,
    pub bell: bool,
    pub mouse: bool,
}

impl Default for ConsoleConfig {
    fn default() -> Self {
        Self {
            theme: ThemeChoice::Auto,
            bell: true,
            mouse: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ThemeChoice {
    Auto,
    Dark,
    Light,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MemoryConfig {
    #[serde(deserialize_with = "one_of")]
    pub embedding_provider: EmbeddingProvider,
    pub embedding_model: String,
    pub hybrid_weights: HybridWeights,
    pub auto_index: bool,
    pub index_interval: Period,
    pub model_dir: Option<String>,
    pub digest_tokens: u32,
    pub disabled_projects: Vec<String>,
}

impl Default for MemoryConfig {
    fn default() -> Self {
        Self {
            embedding_provider: EmbeddingProvider::Local,
            embedding_model: "Xenova/all-MiniLM-L6-v2".to_owned(),
            hybrid_weights: HybridWeights::default(),
            auto_index: true,
            index_interval: Period(Duration::from_secs(5)),
            model_dir: None,
            digest_tokens: 1500,
            disabled_projects: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum EmbeddingProvider {
    /// The TypeScript mudpuppy let `openai` be set and embedded locally all the same.
    #[strum(to_string = "local", serialize = "openai")]
    Local,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HybridWeights {
    #[serde(deserialize_with = "fraction")]
    pub vector: f64,
    #[serde(deserialize_with = "fraction")]
    pub keyword: f64,
}

impl Default for HybridWeights {
    fn default() -> Self {
        Self {
            vector: 0.7,
            keyword: 0.3,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HeartbeatConfig {
    pub enabled: bool,
    #[serde(deserialize_with = "beat_interval")]
    pub interval: Period,
    pub max_actions_per_beat: u32,
    pub require_approval: bool,
    pub active_hours: Option<ActiveHours>,
    pub agent_command: Vec<String>,
    pub agent_env: Vec<String>,
    pub agent_timeout: Period,
}

impl Default for HeartbeatConfig {
    fn default() -> Self {
        Self {
            enabled: false,
            interval: Period::minutes(30),
            max_actions_per_beat: 5,
            require_approval: true,
            active_hours: None,
            agent_command: Vec::new(),
            agent_env: Vec::new(),
            agent_timeout: Period::minutes(10),
        }
    }
}

impl HeartbeatConfig {
    pub fn hours(&self) -> ActiveHours {
        self.active_hours.clone().unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TelegramConfig {
    pub enabled: bool,
    pub allow_groups: bool,
    #[serde(deserialize_with = "web_address")]
    pub api_url: String,
    pub poll_timeout: Period,
}

impl Default for TelegramConfig {
    fn default() -> Self {
        Self {
            enabled: false,
            allow_groups: false,
            api_url: "https://api.telegram.org".to_owned(),
            poll_timeout: Period(Duration::from_secs(25)),
        }
    }
}

/// A word from a fixed list, in any letter case.
pub(super) fn one_of<'de, D: Deserializer<'de>, T: FromStr + VariantNames>(
    deserializer: D,
) -> Result<T, D::Error> {
    let written = serde_json::Value::deserialize(deserializer)?;
    let chosen = written
        .as_str()
        .and_then(|word| word.trim().to_lowercase().parse().ok());
    chosen.ok_or_else(|| {
        D::Error::custom(format!(
            "{written} is not one of: {}",
            T::VARIANTS.join(", ")
        ))
    })
}

fn fraction<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let number = f64::deserialize(deserializer)?;
    if (0.0..=1.0).contains(&number) {
        Ok(number)
    } else {
        Err(D::Error::custom(format!("{number} is not between 0 and 1")))
    }
}

fn beat_interval<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Period, D::Error> {
    let period = Period::deserialize(deserializer)?;
    let is_sensible = (Duration::from_secs(1)..=Period::days(31).0).contains(&period.0);
    is_sensible.then_some(period).ok_or_else(|| {
        D::Error::custom(
            "it has to be between 1 second and 31 days; a number is milliseconds, so write \"30m\" for minutes",
        )
    })
}

/// Without its closing slash.
pub(super) fn web_address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let written = String::deserialize(deserializer)?;
    let address = written.trim().trim_end_matches('/');
    let is_valid =
        reqwest::Url::parse(address).is_ok_and(|url| ["http", "https"].contains(&url.scheme()));
    is_valid.then(|| address.to_owned()).ok_or_else(|| {
        D::Error::custom(format!("`{written}` is not an http:// or https:// address"))
    })
}
