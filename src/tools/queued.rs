//! The reply that an agent gets when its call has become a request to the owner.

use serde::Serialize;

use crate::base::model::{Request, RequestStatus};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QueuedReply {
    pub status: RequestStatus,
    pub request_id: String,
    /// How often the same request has been made.
    count: u32,
    /// The owner's reason, if the same request was just denied.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    message: &'static str,
}

impl From<Request> for QueuedReply {
    fn from(request: Request) -> Self {
        let message = if request.status == RequestStatus::Denied {
            "The owner denied the same request a few minutes ago and was not asked again. \
             Do not repeat it."
        } else if request.count == 1 {
            "Waiting for the owner; nothing has happened yet. \
             Call approval_status with this requestId for the decision."
        } else {
            "The same request is already waiting for the owner. \
             Call approval_status with this requestId instead of asking again."
        };
        Self {
            status: request.status,
            request_id: request.id,
            count: request.count,
            reason: request.reason,
            message,
        }
    }
}
