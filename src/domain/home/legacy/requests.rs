//! Imports the old requests, whether waiting or decided. `payloads` converts what each one asks.

use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::LegacyFile;
use super::payloads::{self, ConvertedPayload};
use crate::base::config::Config;
use crate::base::model::{
    Actor, Outcome, Request, RequestStatus, RequestType, Sha256Hash, Timestamp, short_id,
};
use crate::base::text::{one_line, plural};
use crate::domain::context::Context;
use crate::domain::heartbeat::Agenda;
use crate::domain::requests::queue;
use crate::store::Tx;

const MAX_SUMMARY_LENGTH: usize = 200;

/// A row of `pending_approvals`. Two databases have that table: the one in `approvals.db` has a
/// payload, and the one in `telegram.db` has a user instead.
#[derive(Deserialize)]
pub struct LegacyRequest {
    pub id: String,
    status: Option<RequestStatus>,
    created_at: Timestamp,
    expires_at: Option<Timestamp>,
    #[serde(default)]
    pub payload: String,
    pub user_id: Option<i64>,
    pub username: Option<String>,
    pub first_name: Option<String>,
}

impl LegacyRequest {
    fn status(&self) -> RequestStatus {
        self.status.unwrap_or(RequestStatus::Pending)
    }
}

/// Returns its part of the import's summary.
pub fn import(context: &Context, tx: &Tx, config: &Config, files: &[LegacyFile]) -> Result<String> {
    let agenda = Agenda::load_with_config(context, config)?;
    let mut rows: Vec<LegacyRequest> = Vec::new();
    for file in files {
        rows.extend(file.rows("pending_approvals")?);
    }
    let mut waiting = 0;
    let mut merged = 0;
    for row in &rows {
        let mut converted = payloads::convert(tx, &agenda, row)?;
        // The old program made a new request for a heartbeat task at every beat.
        if let Some(first) = pending_duplicate(tx, row, &converted)? {
            tx.count_repeat(&first.id)?;
            converted.obsolete_because = Some(format!("merged into {}", short_id(&first.id)));
            merged += 1;
        }
        let request = build_request(tx, config, row, &converted)?;
        let identity = if request.is_pending() {
            waiting += 1;
            converted.identity
        } else {
            // With an identity of its own, an old denial does not block a new request.
            json!(row.id)
        };
        let fingerprint = queue::fingerprint(converted.payload.kind(), identity)?;
        tx.insert_old_request(&tx.redactor.mask_record(request), &fingerprint)?;
    }
    let total = plural(rows.len(), "request");
    Ok(format!("{total} ({waiting} waiting, {merged} merged)"))
}

/// If `row` is pending, finds an imported request that is waiting for the same thing.
fn pending_duplicate(
    tx: &Tx,
    row: &LegacyRequest,
    converted: &ConvertedPayload,
) -> Result<Option<Request>> {
    if row.status() != RequestStatus::Pending {
        return Ok(None);
    }
    let identity = converted.identity.clone();
    let earlier = queue::find_identical(tx, converted.payload.kind(), identity, Duration::ZERO)?;
    Ok(earlier.filter(Request::is_pending))
}

fn build_request(
    tx: &Tx,
    config: &Config,
    row: &LegacyRequest,
    converted: &ConvertedPayload,
) -> Result<Request> {
    let now = Timestamp::now();
    let kind = converted.payload.kind();
    let is_obsolete = converted.obsolete_because.is_some();
    let is_overdue = row.expires_at.is_some_and(|expiry| expiry <= now);
    let status = match row.status() {
        RequestStatus::Pending if is_obsolete || is_overdue => RequestStatus::Expired,
        status => status,
    };
    let outcome = match (status, kind) {
        // The old rows do not say whether an approved task ever ran.
        (RequestStatus::Approved, RequestType::HeartbeatAction) => Some(Outcome::Unknown),
        (RequestStatus::Approved, _) => Some(Outcome::Done),
        _ => None,
    };
    // A request that had no expiry gets the usual time to live, counted from the import.
    let default_expiry = now.plus(config.approvals.ttl.for_type(kind));
    Ok(Request {
        id: row.id.to_lowercase(),
        status,
        outcome,
        summary: one_line(&tx.redactor.mask(&converted.summary), MAX_SUMMARY_LENGTH),
        hash: Sha256Hash::of_json(&converted.payload)?,
        count: 1,
        requester: Actor {
            session: None,
            ..Actor::agent("typescript", "")
        },
        created_at: row.created_at,
        expires_at: row.expires_at.unwrap_or(default_expiry),
        awaited_until: None,
        decided_at: (status != RequestStatus::Pending).then_some(row.created_at),
        decided_by: None,
        decided_via: None,
        reason: match status {
            RequestStatus::Expired => converted.obsolete_because.clone(),
            _ => None,
        },
        result: None,
        payload: converted.payload.clone(),
    })
}
