//! The classifier, against a fake of both providers.
//!
//! No console is open in these tests, so a call that is left to the owner goes to the host's own
//! prompt, which shows as `Reading::Asks`.

mod authors;
mod evidence;
mod fake;
mod prompt;
mod secrets;
mod verdicts;

use serde_json::{Value, json};

use self::fake::{API_KEY, FakeProvider};
use crate::support::hook::Reading;
use crate::support::{Home, text};

const PROVIDERS: [&str; 2] = ["anthropic", "openai"];

impl Home {
    fn with_classifier(provider: &str) -> (Self, FakeProvider) {
        let home = Self::gated();
        let fake = FakeProvider::start();
        home.write("secrets.env", format!("CLASSIFIER_API_KEY={API_KEY}\n"));
        home.set(
            "classifier",
            json!({"enabled": true, "provider": provider, "baseUrl": fake.url, "model": "judge"}),
        );
        (home, fake)
    }

    /// Like [`Home::with_classifier`], but the human has given the agent a task.
    fn with_classifier_and_task(provider: &str) -> (Self, FakeProvider) {
        let (home, fake) = Self::with_classifier(provider);
        home.human_says("Make the tests pass");
        (home, fake)
    }

    fn human_says(&self, message: &str) {
        let payload = prompt_payload("s1", Some("user"), message);
        let reply = self.hook("claude", &payload).reply();
        assert_eq!(reply, Value::Null, "anything printed would reach the agent");
    }

    /// The output in the classifier's latest audit entry.
    fn last_classification(&self) -> Value {
        self.audit_entries_of("classifier").pop().unwrap()["output"].take()
    }

    /// Runs a command on which the classifier must give no verdict, and returns the reason's code.
    #[track_caller]
    fn classifier_failure(&self, command: &str) -> String {
        assert_eq!(self.shell("claude", command), Reading::Asks);
        text(&self.last_classification()["code"])
    }
}

/// What Claude Code sends when a prompt is submitted. `source` says who wrote it.
fn prompt_payload(session: &str, source: Option<&str>, prompt: &str) -> Value {
    json!({
        "session_id": session,
        "hook_event_name": "UserPromptSubmit",
        "prompt": prompt,
        "source": source,
    })
}
