//! The `classifier` section: the optional model that may clear a call before the owner is asked.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use super::duration::DurationSetting;
use super::validate;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClassifierConfig {
    pub enabled: bool,
    #[serde(deserialize_with = "validate::one_of")]
    pub provider: ClassifierProvider,
    /// The API's address, up to and including `/v1`. `None` means the provider's own.
    #[serde(deserialize_with = "validate::optional_http_url")]
    pub base_url: Option<String>,
    pub model: Option<String>,
    /// The time limit for judging one call.
    #[serde(deserialize_with = "validate::classifier_deadline")]
    pub deadline: DurationSetting,
    /// The owner's rules in plain sentences, which the model must always follow.
    pub restrictions: Vec<String>,
    #[serde(deserialize_with = "validate::one_of")]
    pub on_deny: OnDeny,
    /// Whether the classifier only gives advice on the card and leaves the decision to the owner.
    pub shadow: bool,
    /// Whether a prompt counts as the owner's even if the host does not mark it as typed by a
    /// person.
    pub trust_unmarked_prompts: bool,
    /// How long the owner's messages to the agent are stored for the classifier.
    pub keep_messages: DurationSetting,
    #[serde(deserialize_with = "validate::one_of")]
    pub max_tokens_field: MaxTokensField,
    #[serde(deserialize_with = "validate::one_of")]
    pub reasoning_effort: ReasoningEffort,
}

impl Default for ClassifierConfig {
    fn default() -> Self {
        Self {
            enabled: false,
            provider: ClassifierProvider::Anthropic,
            base_url: None,
            model: None,
            deadline: DurationSetting::seconds(15),
            restrictions: Vec::new(),
            on_deny: OnDeny::Ask,
            shadow: false,
            trust_unmarked_prompts: false,
            keep_messages: DurationSetting::days(1),
            max_tokens_field: MaxTokensField::Auto,
            reasoning_effort: ReasoningEffort::Auto,
        }
    }
}

impl ClassifierConfig {
    /// The base URL that requests go to.
    pub fn effective_base_url(&self) -> &str {
        let default = match self.provider {
            ClassifierProvider::Anthropic => "https://api.anthropic.com/v1",
            ClassifierProvider::OpenAi => "https://api.openai.com/v1",
        };
        self.base_url.as_deref().unwrap_or(default)
    }
}

/// The API that the model speaks. Ollama and llama.cpp speak OpenAI's.
#[derive(
    Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ClassifierProvider {
    Anthropic,
    OpenAi,
}

/// What happens to a call that the classifier would deny.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum OnDeny {
    /// The owner decides.
    Ask,
    /// The call is denied, and the agent is told.
    Deny,
}

/// The request field that limits the reply's length. OpenAI has replaced `max_tokens` with
/// `max_completion_tokens`, but Ollama knows only `max_tokens`.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, VariantNames, Serialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MaxTokensField {
    /// `max_completion_tokens` for OpenAI itself, and `max_tokens` for every other server.
    Auto,
    MaxTokens,
    MaxCompletionTokens,
}

/// The `reasoning_effort` of a request in OpenAI's format. Some models refuse a request that has
/// tools unless it is `none`, and others refuse the field itself.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ReasoningEffort {
    /// The field is left out, so the provider chooses.
    Auto,
    None,
    Minimal,
    Low,
    Medium,
    High,
    XHigh,
}
