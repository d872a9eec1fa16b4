//! Tests the queue's own limits and checks, without starting the program.

use anyhow::Result;

use super::queue::{self, NewRequest};
use crate::base::config::Config;
use crate::base::model::{
    Actor, Payload, Question, Request, RequestStatus, Sha256Hash, Timestamp, new_id,
};
use crate::domain::testing::scratch_context;
use crate::store::{DecisionRecord, Store, Tx};

fn ask(tx: &Tx, session: &str) -> Result<Request> {
    let question = NewRequest {
        by: &Actor::agent("test", session),
        summary: "Go?",
        payload: Payload::Question(Question {
            summary: "Go?".to_owned(),
            details: None,
        }),
        identity: None,
    };
    queue::submit(tx, &Config::default(), question)
}

fn approve(store: &Store, request: &Request) -> Result<()> {
    let approval = DecisionRecord {
        status: RequestStatus::Approved,
        by: &Actor::system(),
        reason: None,
        claims_work: false,
    };
    store.write(|tx| queue::decide(tx, request, &approval))
}

/// Stores a copy of a request as it is, bypassing the queue.
fn insert(store: &Store, request: &Request) {
    let fingerprint = Sha256Hash::of(&request.id);
    store
        .write(|tx| tx.insert_request(&tx.redactor.mask_record(request.clone()), &fingerprint))
        .unwrap();
}

#[track_caller]
fn assert_fails_with<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(expected), "`{expected}` is not in: {error}");
}

/// Callers make these checks before they decide. Without this test, only a race would show that
/// the database update had stopped making them too.
#[test]
fn the_update_is_conditional_on_hash_expiry_and_pending() {
    let (_folder, context) = scratch_context();
    let store = &context.store;
    let request = store.write(|tx| ask(tx, "session")).unwrap();

    let other_revision = Request {
        hash: Sha256Hash::of("other"),
        ..request.clone()
    };
    assert_fails_with(approve(store, &other_revision), "has changed");

    let overdue = Request {
        id: new_id(),
        expires_at: Timestamp(1),
        ..request.clone()
    };
    insert(store, &overdue);
    assert_fails_with(approve(store, &overdue), "expired");

    approve(store, &request).unwrap();
    assert_fails_with(approve(store, &request), "already approved");
}

#[test]
fn a_session_may_have_five_hundred_requests_pending() {
    let (_folder, context) = scratch_context();
    let store = &context.store;
    let fill_session = |tx: &Tx| {
        for _ in 0..500 {
            ask(tx, "busy")?;
        }
        Ok(())
    };
    store.write(fill_session).unwrap();
    assert_fails_with(store.write(|tx| ask(tx, "busy")), "limit of 500");
    store.write(|tx| ask(tx, "another")).unwrap();
}

#[test]
fn a_prefix_has_to_match_exactly_one_id() {
    let (_folder, context) = scratch_context();
    let store = &context.store;
    let request = store.write(|tx| ask(tx, "session")).unwrap();
    for id in ["x1a", "x1b"] {
        let copy = Request {
            id: id.to_owned(),
            ..request.clone()
        };
        insert(store, &copy);
    }
    assert_eq!(queue::find(store, " X1B ").unwrap().id, "x1b");
    assert_fails_with(queue::find(store, "x1"), "more than one");
    assert_fails_with(queue::find(store, "x2"), "no request has the id");
    assert_fails_with(queue::find(store, " "), "is empty");
}
