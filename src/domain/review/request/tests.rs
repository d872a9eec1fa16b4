//! Tests what the owner is told after a decision.

use serde_json::{Value, json};

use super::report_decision;
use crate::base::model::RequestStatus::{Approved, Denied};
use crate::base::model::{Actor, Outcome, Request, RequestStatus, Sha256Hash, Timestamp};

/// Returns a request whose decision has been carried out. `payload` is in its stored form.
fn decided(status: RequestStatus, payload: &Value) -> Request {
    Request {
        id: "7c1e04b2-0000".to_owned(),
        status,
        outcome: Some(Outcome::Done),
        payload: serde_json::from_value(payload.clone()).unwrap(),
        summary: "Deploy?".to_owned(),
        hash: Sha256Hash::of("payload"),
        count: 1,
        requester: Actor::system(),
        created_at: Timestamp(0),
        expires_at: Timestamp(0),
        awaited_until: None,
        decided_at: Some(Timestamp(0)),
        decided_by: None,
        decided_via: None,
        reason: None,
        result: None,
    }
}

fn question() -> Value {
    json!({"type": "question", "summary": "Deploy?"})
}

#[test]
fn a_decision_is_reported_with_what_it_did() {
    let partial_proposal = json!({
        "type": "soul_update", "file": "soul", "reason": "", "baseHash": "a", "newHash": "b",
        "rebased": false, "edited": false, "hunksApplied": 1, "hunksTotal": 2,
    });
    let drift = json!({
        "type": "file_drift", "file": "soul", "baseHash": "a", "newHash": "b", "deleted": false,
    });
    let reset = json!({"type": "config_change", "path": "gate", "value": null, "previous": {}});
    let cases = [
        (Approved, &question(), "Approved 7c1e04b2: Deploy?"),
        (Denied, &question(), "Denied 7c1e04b2: Deploy?"),
        (
            Approved,
            &partial_proposal,
            "Approved 7c1e04b2: updated SOUL.md with 1 of 2 hunks.",
        ),
        (Approved, &drift, "Kept the outside change to SOUL.md."),
        (Denied, &drift, "Reverted SOUL.md."),
        (Approved, &reset, "Approved 7c1e04b2: reset gate."),
    ];
    for (status, payload, expected) in cases {
        assert_eq!(
            report_decision(&decided(status, payload)).unwrap(),
            expected
        );
    }
}

#[test]
fn work_that_was_not_done_is_reported_as_an_error() {
    for outcome in [Outcome::Failed, Outcome::Unknown] {
        let request = Request {
            outcome: Some(outcome),
            result: Some(json!({"error": "the disk is full"})),
            ..decided(Approved, &question())
        };
        assert_eq!(
            report_decision(&request).unwrap_err().to_string(),
            "Request 7c1e04b2 was approved, but carrying it out failed: the disk is full"
        );
    }
}
