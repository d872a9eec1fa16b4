//! The settings of the classifier.

use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use super::duration::Period;
use super::settings::{one_of, web_address};

const LONGEST_DEADLINE: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClassifierConfig {
    pub enabled: bool,
    #[serde(deserialize_with = "one_of")]
    pub provider: Provider,
    #[serde(deserialize_with = "some_address")]
    pub base_url: Option<String>,
    pub model: Option<String>,
    #[serde(deserialize_with = "deadline")]
    pub deadline: Period,
    pub restrictions: Vec<String>,
    #[serde(deserialize_with = "one_of")]
    pub on_deny: OnDeny,
    pub shadow: bool,
    pub trust_unmarked_prompts: bool,
    pub keep_messages: Period,
    #[serde(deserialize_with = "one_of")]
    pub max_tokens_field: MaxTokensField,
}

impl Default for ClassifierConfig {
    fn default() -> Self {
        Self {
            enabled: false,
            provider: Provider::Anthropic,
            base_url: None,
            model: None,
            deadline: Period(Duration::from_secs(15)),
            restrictions: Vec::new(),
            on_deny: OnDeny::Ask,
            shadow: false,
            trust_unmarked_prompts: false,
            keep_messages: Period::days(1),
            max_tokens_field: MaxTokensField::Auto,
        }
    }
}

impl ClassifierConfig {
    pub fn address(&self) -> &str {
        self.base_url
            .as_deref()
            .unwrap_or(if self.provider == Provider::Anthropic {
                "https://api.anthropic.com/v1"
            } else {
                "https://api.openai.com/v1"
            })
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    Anthropic,
    OpenAi,
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, VariantNames, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum OnDeny {
    Ask,
    Deny,
}

/// OpenAI has given up the one name, and Ollama knows no other.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, VariantNames, Serialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MaxTokensField {
    Auto,
    MaxTokens,
    MaxCompletionTokens,
}

fn some_address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    web_address(deserializer).map(Some)
}

fn deadline<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Period, D::Error> {
    Some(Period::deserialize(deserializer)?)
        .filter(|period| period.0 <= LONGEST_DEADLINE)
        .ok_or_else(|| D::Error::custom("it can be at most 20 seconds"))
}
