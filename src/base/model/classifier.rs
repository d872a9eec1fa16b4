//! What the classifier is told, and every way that it can end.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::gate::Ruling;

/// Any of these leaves the call to the owner.
#[derive(
    Clone, Copy, Debug, PartialEq, Display, EnumString, IntoStaticStr, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ClassifierFailure {
    Busy,
    Cancelled,
    Revoked,
    NoTrustedRequest,
    InvalidInput,
    OversizedInput,
    SecretInContext,
    OverBudget,
    Timeout,
    ProviderError,
    StrayToolCall,
    TruncatedOutput,
    InvalidOutput,
    OversizedOutput,
    EvidenceUnavailable,
    EvidenceLimit,
    Internal,
}

impl ClassifierFailure {
    pub fn explained(self) -> &'static str {
        match self {
            Self::Busy => "it is busy with another call of this session",
            Self::Cancelled => "the hook was told to stop",
            Self::Revoked => {
                "a halt, a new message or a change of settings came while it was judging"
            }
            Self::NoTrustedRequest => {
                "the latest message in this session is not known to be a person's"
            }
            Self::InvalidInput => "what it would be sent holds invisible characters",
            Self::OversizedInput => "what it would be sent is too large or too deeply nested",
            Self::SecretInContext => "what it would be sent holds a secret, so nothing was sent",
            Self::OverBudget => "today's budget.classifierTokens is used up",
            Self::Timeout => "the model did not answer within classifier.deadline",
            Self::ProviderError => "the provider could not be used",
            Self::StrayToolCall => "the model called a tool that was not on offer",
            Self::TruncatedOutput => "the model's answer was cut short",
            Self::InvalidOutput => "the model's answer was not exactly one verdict",
            Self::OversizedOutput => "the model's answer was too long",
            Self::EvidenceUnavailable => {
                "a file that the model wanted cannot be shown to it, or has changed"
            }
            Self::Internal => "mudpuppy could not read what it needed",
            Self::EvidenceLimit => "the model wanted more files than it may read",
        }
    }
}

/// How a classification ended, for the card.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassifierAdvice {
    /// None if there is no verdict.
    pub decision: Option<Ruling>,
    pub code: Option<ClassifierFailure>,
    pub reason: String,
}

impl std::fmt::Display for ClassifierAdvice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.decision, self.code) {
            (_, Some(code)) => write!(f, "no verdict ({code}): {}", self.reason),
            (decision, _) => write!(f, "would {}: {}", decision.unwrap_or_default(), self.reason),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SessionNoteKind {
    /// The human's.
    Message,
    /// What the agent asked at the end of its turn.
    Question,
    Call,
    Allowed,
    Denied,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SessionNote {
    pub position: i64,
    pub ordinal: u32,
    pub text: String,
    pub flaw: Option<ClassifierFailure>,
}
