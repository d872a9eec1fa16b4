//! Parses the model's final answer. It has to be exactly one JSON object with a verdict and a
//! reason, so that no other text can be taken for an `allow`.

use serde::Deserialize;

use crate::base::model::classifier::ClassifierFailure;
use crate::base::model::gate::Verdict;
use crate::base::text::escape;
use crate::base::text::redact::Redactor;

const MAX_ANSWER_BYTES: usize = 4 << 10;
const MAX_REASON_CHARS: usize = 500;

#[derive(Debug)]
pub struct ModelAnswer {
    /// `Allow` or `Deny`.
    pub verdict: Verdict,
    pub reason: String,
}

/// Unlike a `Value`, a derived type refuses a key that occurs twice.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AnswerJson {
    /// An enum here would also accept `{"allow": null}`.
    decision: String,
    reason: String,
}

impl ModelAnswer {
    pub fn parse(text: &str, redactor: &Redactor) -> Result<Self, ClassifierFailure> {
        if text.len() > MAX_ANSWER_BYTES {
            return Err(ClassifierFailure::OversizedOutput);
        }
        // serde would also read a struct from an array.
        if !text.trim_start().starts_with('{') {
            return Err(ClassifierFailure::InvalidOutput);
        }
        let AnswerJson { decision, reason } =
            serde_json::from_str(text).map_err(|_| ClassifierFailure::InvalidOutput)?;
        let verdict = match decision.as_str() {
            "allow" => Verdict::Allow,
            "deny" => Verdict::Deny,
            _ => return Err(ClassifierFailure::InvalidOutput),
        };
        if !is_fit_to_show(&reason, redactor) {
            return Err(ClassifierFailure::InvalidOutput);
        }
        Ok(Self { verdict, reason })
    }
}

/// The reason goes to the agent and the owner, so it must be one short line with nothing hidden.
fn is_fit_to_show(reason: &str, redactor: &Redactor) -> bool {
    !reason.trim().is_empty()
        && reason.chars().count() <= MAX_REASON_CHARS
        && !reason.contains(char::is_control)
        && !escape::has_hidden(reason)
        && redactor.find(reason).is_empty()
}
