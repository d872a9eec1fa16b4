//! What the classifier is told, and every way that it can end.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::gate::Verdict;

/// Why the classifier gave no verdict. In each case the owner is asked instead.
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
    TruncatedInput,
    TruncatedOutput,
    InvalidOutput,
    OversizedOutput,
    EvidenceUnavailable,
    EvidenceLimit,
    Internal,
}

impl ClassifierFailure {
    /// The cause, as a clause for the card.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Busy => "it is still judging another call of this session",
            Self::Cancelled => "the hook was told to stop",
            Self::Revoked => {
                "a halt, a new message or a change of settings came while it was judging"
            }
            Self::NoTrustedRequest => {
                "the latest message in this session may not have come from a person"
            }
            Self::InvalidInput => "its input contains invisible characters",
            Self::OversizedInput => "its input is too large or too deeply nested",
            Self::SecretInContext => "its input contains a secret, so nothing was sent",
            Self::OverBudget => "today's budget.classifierTokens is used up",
            Self::Timeout => "the model did not answer within classifier.deadline",
            Self::ProviderError => "the provider could not be used",
            Self::StrayToolCall => "the model called a tool that it was not offered",
            Self::TruncatedInput => {
                "the model read only a part of its input; give it a longer context on its server"
            }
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
    /// `None` if the classifier failed.
    pub decision: Option<Verdict>,
    /// Why it failed, if it did.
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

/// What a [`SessionNote`] records.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SessionNoteKind {
    /// A message that the user typed to the agent.
    Message,
    /// What the agent asked at the end of its turn.
    Question,
    /// A tool call that the agent made.
    Call,
    /// A call that the classifier allowed.
    Allowed,
    /// A call that the classifier did not allow.
    Denied,
}

/// One item of an agent session's history, kept as context for the classifier.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionNote {
    /// Orders the notes of every kind.
    pub position: i64,
    /// Numbers the notes of this kind within the session.
    pub ordinal: u32,
    pub text: String,
    /// Why the text must not be sent to the classifier, such as a secret in it.
    pub problem: Option<ClassifierFailure>,
}
