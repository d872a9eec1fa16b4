//! Feeds mangled samples to the parsers of polls, buttons and commands. Those of the updates
//! themselves are in `update/tests.rs`.

use super::api_failure::ApiFailure;
use super::commands::BotCommand;
use super::{poll, taps};
use crate::base::model::telegram::CardSubject;
use crate::base::testing::fuzz;

#[test]
fn a_mangled_answer_to_a_poll_gives_updates_or_a_failure_without_the_token() {
    let samples = [
        r#"{"ok": true, "result": [{"update_id": 7, "message": {"text": "a\ud83d"}}]}"#,
        r#"{"ok": false, "description": "Too Many Requests", "parameters": {"retry_after": 5}}"#,
        r#"{"ok": false, "error_code": 409, "description": "Conflict for 1:second-half"}"#,
        "<html>Bad Gateway at /bot1:second-half</html>",
    ];
    fuzz(&samples, |text| {
        match poll::read_answer(text, "1:second-half") {
            Ok(_) => assert!(text.contains("true") && text.contains("result")),
            Err(ApiFailure::RetryAfter(_)) => assert!(text.contains("retry_after")),
            Err(failure) => assert!(!failure.to_string().contains("second-half")),
        }
    });
}

#[test]
fn mangled_button_data_names_a_whole_id_or_nothing() {
    let samples = [
        "a:67e55044-10b1-426f-9247-bb680e5fe0c8:0123456789abcdef",
        "q:67e5504410b1426f9247bb680e5fe0c8:0123456789abcdef:0:y",
        "r:67e5504410b1426f9247bb680e5fe0c8",
        "r:67e5504410b1426f9247bb680e5fe0c8:sexact:0123",
        "c:41:0123456789abcdef",
    ];
    fuzz(&samples, |data| {
        // A shorter id would be taken for a prefix, and could match another request.
        if let Some(CardSubject::Request(id)) = taps::subject_of(data) {
            assert_eq!(id.len(), uuid::fmt::Hyphenated::LENGTH);
        }
    });
}

#[test]
fn only_a_message_that_starts_with_a_slash_is_a_command() {
    let samples = [
        "/halt a drill",
        "/status@newt_bot",
        "/start code",
        "say /halt",
    ];
    fuzz(&samples, |text| {
        if BotCommand::parse(text).is_some() {
            assert!(text.trim_start().starts_with('/'));
        }
    });
}
