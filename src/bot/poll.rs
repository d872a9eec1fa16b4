//! Makes one call of `getUpdates`. teloxide's own would read an answer of any size into memory, and
//! would drop the updates that it does not know.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use teloxide::types::{AllowedUpdate, Seconds};
use teloxide::{ApiError, Bot, RequestError};

use super::api_failure::{ApiFailure, ApiResult};
use super::response;
use crate::base::model::telegram::BotProblem;

const MAX_ANSWER_MIB: usize = 4;

#[derive(Serialize)]
struct PollRequest {
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<i32>,
    /// How many updates to send at most. Telegram's default is 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<u8>,
    /// In seconds.
    timeout: u32,
    /// Telegram remembers the last list, so it is sent every time.
    allowed_updates: [AllowedUpdate; 3],
}

pub async fn get_updates(bot: &Bot, offset: Option<i32>, seconds: u32) -> ApiResult<Vec<Value>> {
    // A hundred long messages can be over the limit together, but one alone cannot.
    for limit in [None, Some(1)] {
        let request = PollRequest {
            offset,
            limit,
            timeout: seconds,
            allowed_updates: [
                AllowedUpdate::Message,
                AllowedUpdate::EditedMessage,
                AllowedUpdate::CallbackQuery,
            ],
        };
        let answer = post(bot, &request).await;
        if let Some(answer) = answer.map_err(|it| ApiFailure::from_error(it, bot.token()))? {
            return read_answer(&String::from_utf8_lossy(&answer), bot.token());
        }
    }
    let detail = format!("the answer is over the limit of {MAX_ANSWER_MIB} MiB");
    Err(ApiFailure::Temporary(BotProblem::ServerError, detail))
}

/// Returns `None` if the answer is over the limit.
async fn post(bot: &Bot, request: &PollRequest) -> Result<Option<Vec<u8>>, RequestError> {
    let mut url = bot.api_url();
    if let Ok(mut path) = url.path_segments_mut() {
        let token = format!("bot{}", bot.token());
        path.pop_if_empty().extend([&token, "GetUpdates"]);
    }
    let body = serde_json::to_vec(request).map_err(|it| RequestError::Io(Arc::new(it.into())))?;
    let request = bot.client().post(url).body(body);
    let request = request.header(reqwest::header::CONTENT_TYPE, "application/json");

    let mut response = request.send().await?;
    let mut answer = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        answer.extend_from_slice(&chunk);
        if answer.len() > MAX_ANSWER_MIB << 20 {
            return Ok(None);
        }
    }
    Ok(Some(answer))
}

pub(super) fn read_answer(text: &str, token: &str) -> ApiResult<Vec<Value>> {
    let answer = serde_json::from_str::<Value>(text).ok();
    let mut answer = answer.or_else(|| response::parse(text)).unwrap_or_default();
    if answer["ok"] == true
        && let Value::Array(updates) = answer["result"].take()
    {
        return Ok(updates);
    }
    let wait = serde_json::from_value::<Seconds>(answer["parameters"]["retry_after"].clone());
    let refusal = serde_json::from_value::<ApiError>(answer["description"].clone());
    let error = match (wait, refusal) {
        (Ok(wait), _) => RequestError::RetryAfter(wait),
        (_, Ok(refusal)) => RequestError::Api(refusal),
        _ => return Err(ApiFailure::unreadable(text, token)),
    };
    Err(ApiFailure::from_error(error, token))
}
