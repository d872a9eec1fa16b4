//! The typed settings and their defaults. Each struct is one section of `config.json`.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::console::ConsoleConfig;
use super::duration::DurationSetting;
use super::gate::{BudgetConfig, GateConfig};
use super::notify::NotifyConfig;
use super::retention::RetentionConfig;
use super::sessions::SessionsConfig;
use super::{ActiveHours, ClassifierConfig, validate};
use crate::base::model::RequestType;

/// All settings, validated, with defaults for those that the file leaves out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    /// This has no effect. It is accepted because existing files have it.
    pub version: String,
    /// The folder of the soul files. A relative path starts at the home.
    pub workspace: Option<String>,
    pub security: SecurityConfig,
    pub approvals: ApprovalsConfig,
    pub console: ConsoleConfig,
    pub memory: MemoryConfig,
    pub heartbeat: HeartbeatConfig,
    pub telegram: TelegramConfig,
    pub gate: GateConfig,
    pub budget: BudgetConfig,
    pub classifier: ClassifierConfig,
    pub sessions: SessionsConfig,
    pub notify: NotifyConfig,
    pub retention: RetentionConfig,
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
            classifier: ClassifierConfig::default(),
            sessions: SessionsConfig::default(),
            notify: NotifyConfig::default(),
            retention: RetentionConfig::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SecurityConfig {
    #[serde(deserialize_with = "validate::one_of")]
    pub presence: PresenceMode,
    /// The names of mudpuppy's tools that wait for the owner's approval.
    pub approval_required: Vec<String>,
    /// Whether read-only tool calls are audited too. Everything else always is.
    pub audit_log: bool,
    /// The longest text that `telegram_send` accepts.
    pub max_message_length: u32,
    /// How long a console stays unlocked without a key press.
    pub idle_lock: DurationSetting,
}

impl Default for SecurityConfig {
    fn default() -> Self {
        Self {
            presence: PresenceMode::default(),
            approval_required: vec!["soul_propose_update".to_owned(), "telegram_pair".to_owned()],
            audit_log: true,
            max_message_length: 4096,
            idle_lock: DurationSetting::minutes(15),
        }
    }
}

impl SecurityConfig {
    /// Whether `tool` is listed in `approvalRequired`.
    pub fn requires_approval(&self, tool: &str) -> bool {
        self.approval_required
            .iter()
            .any(|name| name.trim().eq_ignore_ascii_case(tool))
    }
}

/// How mudpuppy checks that a command comes from the owner and not from an agent. The variants are
/// ordered from the strictest to the loosest.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, PartialOrd, Display, EnumString, VariantNames, Serialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PresenceMode {
    /// Standard input is a terminal, and the passphrase is given.
    Passphrase,
    /// Standard input is a terminal, and no agent's environment variable is set.
    #[default]
    Terminal,
    /// There is no check, so any agent with a shell can approve its own requests.
    Off,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ApprovalsConfig {
    pub ttl: RequestTtls,
}

/// How long each type of request waits for a decision before it expires.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RequestTtls {
    soul_update: DurationSetting,
    config_change: DurationSetting,
    file_drift: DurationSetting,
    pub question: DurationSetting,
    tool_request: DurationSetting,
    telegram_pair: DurationSetting,
    heartbeat_action: DurationSetting,
    tool_call: DurationSetting,
}

impl Default for RequestTtls {
    fn default() -> Self {
        Self {
            soul_update: DurationSetting::days(7),
            config_change: DurationSetting::days(7),
            file_drift: DurationSetting::days(30),
            question: DurationSetting::days(1),
            tool_request: DurationSetting::days(1),
            telegram_pair: DurationSetting::minutes(60),
            heartbeat_action: DurationSetting::days(1),
            tool_call: DurationSetting::minutes(60),
        }
    }
}

impl RequestTtls {
    /// The time to live for requests of one type.
    pub fn for_type(&self, request_type: RequestType) -> Duration {
        let ttl = match request_type {
            RequestType::SoulUpdate => self.soul_update,
            RequestType::ConfigChange => self.config_change,
            RequestType::FileDrift => self.file_drift,
            RequestType::Question => self.question,
            RequestType::ToolRequest => self.tool_request,
            RequestType::TelegramPair => self.telegram_pair,
            RequestType::HeartbeatAction => self.heartbeat_action,
            RequestType::ToolCall => self.tool_call,
        };
        ttl.0
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MemoryConfig {
    #[serde(deserialize_with = "validate::one_of")]
    pub embedding_provider: EmbeddingProvider,
    /// This has no effect. It is accepted because existing files have it.
    pub embedding_model: String,
    pub hybrid_weights: HybridWeights,
    /// Whether the workspace's Markdown files are indexed for search.
    pub auto_index: bool,
    /// How often to look for changed files where file events do not work.
    pub index_interval: DurationSetting,
    /// Where the embedding model is kept. The default is in the user's cache folder.
    pub model_dir: Option<String>,
    /// The size limit of the digest that a new agent session is given.
    pub digest_tokens: u32,
    /// The project folders in which memory is off.
    pub disabled_projects: Vec<String>,
}

impl Default for MemoryConfig {
    fn default() -> Self {
        Self {
            embedding_provider: EmbeddingProvider::Local,
            embedding_model: "Xenova/all-MiniLM-L6-v2".to_owned(),
            hybrid_weights: HybridWeights::default(),
            auto_index: true,
            index_interval: DurationSetting::seconds(5),
            model_dir: None,
            digest_tokens: 1500,
            disabled_projects: Vec::new(),
        }
    }
}

/// What computes the embeddings for searching memory by meaning.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum EmbeddingProvider {
    /// A model on this machine. `openai` also means this, because the TypeScript mudpuppy accepted
    /// that value and still embedded locally.
    #[strum(to_string = "local", serialize = "openai")]
    Local,
    /// No embeddings are computed, so search uses keywords only.
    None,
}

/// How much similar meaning (`vector`) and matching words (`keyword`) count in a search.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HybridWeights {
    #[serde(deserialize_with = "validate::fraction")]
    pub vector: f64,
    #[serde(deserialize_with = "validate::fraction")]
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
    /// The time between beats.
    #[serde(deserialize_with = "validate::heartbeat_interval")]
    pub interval: DurationSetting,
    pub max_actions_per_beat: u32,
    pub require_approval: bool,
    /// The time of day in which tasks may run. `None` means all day.
    pub active_hours: Option<ActiveHours>,
    /// The program, with its arguments, that runs the tasks that are written in prose.
    pub agent_command: Vec<String>,
    /// The names of further environment variables to pass to that program.
    pub agent_env: Vec<String>,
    /// How long that program may run.
    pub agent_timeout: DurationSetting,
}

impl Default for HeartbeatConfig {
    fn default() -> Self {
        Self {
            enabled: false,
            interval: DurationSetting::minutes(30),
            max_actions_per_beat: 5,
            require_approval: true,
            active_hours: None,
            agent_command: Vec::new(),
            agent_env: Vec::new(),
            agent_timeout: DurationSetting::minutes(10),
        }
    }
}

impl HeartbeatConfig {
    /// The active hours in effect.
    pub fn hours(&self) -> ActiveHours {
        self.active_hours.clone().unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TelegramConfig {
    pub enabled: bool,
    pub allow_groups: bool,
    /// The Bot API's address. The bot's token is sent to it.
    #[serde(deserialize_with = "validate::http_url")]
    pub api_url: String,
    /// How long one long poll for updates may wait.
    pub poll_timeout: DurationSetting,
}

impl Default for TelegramConfig {
    fn default() -> Self {
        Self {
            enabled: false,
            allow_groups: false,
            api_url: "https://api.telegram.org".to_owned(),
            poll_timeout: DurationSetting::seconds(25),
        }
    }
}
