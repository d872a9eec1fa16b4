//! Sorts teloxide's errors by what the bot should do next, and removes the token from their text.

use std::time::Duration;

use serde_json::Value;
use teloxide::{ApiError, RequestError};

use super::response;
use crate::base::model::telegram::BotProblem;
use crate::base::text::one_line;

const MAX_DETAIL_CHARS: usize = 200;

pub type ApiResult<T> = Result<T, ApiFailure>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ApiFailure {
    /// The same call may work later.
    #[error("{1}")]
    Temporary(BotProblem, String),
    #[error("Telegram has asked the bot to wait {} s", .0.as_secs())]
    RetryAfter(Duration),
    /// The user has blocked the bot, or their account is gone.
    #[error("{0}")]
    Blocked(String),
    #[error("Telegram cannot parse the markup")]
    BadMarkup,
    /// This call will never work.
    #[error("{0}")]
    Permanent(String),
    /// The call succeeded, but teloxide cannot parse this `result` field of the response.
    #[error("Telegram's answer cannot be read")]
    UnparsedResult(Value),
}

impl ApiFailure {
    pub fn from_error(error: RequestError, token: &str) -> Self {
        let detail = |text: &str| without_token(text, token);
        match error {
            RequestError::RetryAfter(seconds) => Self::RetryAfter(seconds.duration()),
            RequestError::Api(ApiError::InvalidToken) => {
                Self::Temporary(BotProblem::TokenRefused, "Unauthorized".to_owned())
            }
            RequestError::Api(ApiError::Unknown(text)) => Self::from_description(detail(&text)),
            RequestError::Api(error) => Self::from_description(detail(&error.to_string())),
            RequestError::MigrateToChatId(_) => Self::Permanent("the group has moved".to_owned()),
            RequestError::InvalidJson { raw, .. } => match response::parse(&raw) {
                Some(response) if response["ok"] == true => {
                    Self::UnparsedResult(response["result"].clone())
                }
                _ => Self::unreadable(&raw, token),
            },
            RequestError::Network(_) | RequestError::Io(_) => {
                let cause = anyhow::Error::from(error).root_cause().to_string();
                Self::Temporary(BotProblem::Offline, detail(&cause))
            }
        }
    }

    /// The answer is none that Telegram would give. It may be a proxy's error page.
    pub fn unreadable(answer: &str, token: &str) -> Self {
        let detail = format!("the answer was: {}", without_token(answer, token));
        Self::Temporary(BotProblem::ServerError, detail)
    }

    /// teloxide drops the status code, so Telegram's errors are told apart by their description.
    fn from_description(description: String) -> Self {
        // Only the start is compared, because the rest may quote the message that was sent.
        let lowercase = description.to_lowercase();
        let start = lowercase.trim_start_matches("bad request: ");
        if start.starts_with("can't parse entities") {
            return Self::BadMarkup;
        }
        if description.starts_with("Bad Request") || start.starts_with("request entity too large") {
            return Self::Permanent(description);
        }
        if start.starts_with("forbidden") {
            return Self::Blocked(description);
        }
        let problem = if start.starts_with("unauthorized") {
            BotProblem::TokenRefused
        } else if lowercase.contains("webhook") {
            BotProblem::Webhook
        } else if start.starts_with("conflict") {
            BotProblem::OtherPoller
        } else {
            BotProblem::ServerError
        };
        Self::Temporary(problem, description)
    }

    /// What the owner is told when a poll fails in this way.
    pub fn problem(&self) -> BotProblem {
        match self {
            Self::Temporary(problem, _) => *problem,
            Self::RetryAfter(_) => BotProblem::RateLimited,
            _ => BotProblem::ServerError,
        }
    }
}

/// Returns one short line, with an ellipsis in place of the token's secret half.
fn without_token(text: &str, token: &str) -> String {
    let secret = token.rsplit(':').next().unwrap_or_default();
    one_line(&text.replace(secret, "…"), MAX_DETAIL_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure_for(description: &str) -> ApiFailure {
        let error = RequestError::Api(ApiError::Unknown(description.to_owned()));
        ApiFailure::from_error(error, "1:second-half")
    }

    #[test]
    fn a_temporary_failure_names_its_problem() {
        for (description, problem) in [
            ("Unauthorized", BotProblem::TokenRefused),
            ("Conflict: terminated by other", BotProblem::OtherPoller),
            ("Conflict: webhook is active", BotProblem::Webhook),
            ("Bad Gateway", BotProblem::ServerError),
        ] {
            let expected = ApiFailure::Temporary(problem, description.to_owned());
            assert_eq!(failure_for(description), expected);
        }
    }

    #[test]
    fn a_quoted_message_does_not_change_the_kind_of_failure() {
        let bad_markup = failure_for("Bad Request: can't parse entities: tag \"webhook\"");
        assert_eq!(bad_markup, ApiFailure::BadMarkup);
        let bad_request = failure_for("Bad Request: \"forbidden\" is too long");
        assert!(matches!(bad_request, ApiFailure::Permanent(_)));
        let blocked = failure_for("Forbidden: bot was blocked by the user");
        assert!(matches!(blocked, ApiFailure::Blocked(_)));
    }

    #[test]
    fn the_token_is_removed() {
        let failure = failure_for("Conflict for 1:second-half");
        assert_eq!(failure.to_string(), "Conflict for 1:…");
    }
}
