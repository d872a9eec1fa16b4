//! A request as `--json` prints it. The field names are released, and must not change.

use serde::Serialize;
use serde_json::Value;

use crate::base::model::effect::Effect;
use crate::base::model::gate::ToolCall;
use crate::base::model::{
    Outcome, Payload, Request, RequestStatus, RequestType, Sha256Hash, Source, Timestamp,
};
use crate::domain::review::{Card, FileDiff};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestJson<'a> {
    id: &'a str,
    #[serde(rename = "type")]
    kind: RequestType,
    status: RequestStatus,
    outcome: Option<Outcome>,
    summary: &'a str,
    hash: &'a Sha256Hash,
    count: u32,
    requested_by: &'a str,
    created_at: Timestamp,
    expires_at: Timestamp,
    decided_at: Option<Timestamp>,
    decided_by: Option<&'a str>,
    decided_via: Option<Source>,
    reason: Option<&'a str>,
    result: Option<&'a Value>,
    /// The gravest effect of a host's call.
    #[serde(skip_serializing_if = "Option::is_none")]
    effect: Option<Effect>,
    payload: PayloadJson<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warnings: Option<Vec<&'a str>>,
}

/// The stored payload, together with the texts that it names only by hash.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PayloadJson<'a> {
    #[serde(flatten)]
    stored: &'a Payload,
    #[serde(skip_serializing_if = "Option::is_none")]
    filename: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

impl<'a> RequestJson<'a> {
    /// Returns the form for lists. It leaves out the file texts, which can be megabytes each.
    pub fn brief(request: &'a Request) -> Self {
        let filename = request.payload.file().map(|file| file.filename());
        Self {
            id: &request.id,
            kind: request.kind(),
            status: request.status,
            outcome: request.outcome,
            summary: &request.summary,
            hash: &request.hash,
            count: request.count,
            requested_by: &request.requester.name,
            created_at: request.created_at,
            expires_at: request.expires_at,
            decided_at: request.decided_at,
            decided_by: request.decided_by.as_deref(),
            decided_via: request.decided_via,
            reason: request.reason.as_deref(),
            result: request.result.as_ref(),
            effect: request.payload.call().and_then(ToolCall::effect),
            payload: PayloadJson {
                stored: &request.payload,
                filename,
                new_content: None,
                diff: None,
            },
            warnings: None,
        }
    }

    /// Returns the form for one request, with the new text, the diff and the warnings of its card.
    pub fn detailed(request: &'a Request, card: &'a Card) -> Self {
        let mut json = Self::brief(request);
        if let Some(filename) = json.payload.filename
            && let [FileDiff { diff, .. }] = &card.diffs[..]
        {
            json.payload.new_content = Some(diff.new.concat());
            json.payload.diff = Some(diff.unified(filename));
        }
        let warnings = card.notes.iter().filter(|note| note.is_warning());
        json.warnings = Some(warnings.map(|note| note.text.as_str()).collect());
        json
    }
}
