//! The classifier, against fakes of both providers. Nobody attends, so a call that comes to the owner reads as `Asks`.

mod fake;
mod prompt;
mod verdicts;

use serde_json::{Value, json};

use self::fake::{Fake, KEY};
use crate::support::hook::Reading;
use crate::support::{Home, text};

const PROVIDERS: [&str; 2] = ["anthropic", "openai"];

impl Home {
    fn classified(provider: &str) -> (Self, Fake) {
        let (home, fake) = (Self::gated(), Fake::start());
        home.write("secrets.env", format!("CLASSIFIER_API_KEY={KEY}\n"));
        home.set(
            "classifier",
            json!({"enabled": true, "provider": provider, "baseUrl": fake.url, "model": "judge"}),
        );
        (home, fake)
    }

    /// With a message from the human.
    fn tasked(provider: &str) -> (Self, Fake) {
        let (home, fake) = Self::classified(provider);
        home.says("Make the tests pass");
        (home, fake)
    }

    fn says(&self, prompt: &str) {
        let payload = json!({"session_id": "s1", "hook_event_name": "UserPromptSubmit", "prompt": prompt, "source": "user"});
        assert_eq!(
            self.hook("claude", &payload).reply(),
            Value::Null,
            "anything printed would reach the agent"
        );
    }

    fn last_classified(&self) -> Value {
        self.calls("classifier").pop().unwrap()["output"].clone()
    }

    /// Why a command came to the owner.
    #[track_caller]
    fn code_for(&self, command: &str) -> String {
        assert_eq!(self.shell("claude", command), Reading::Asks);
        text(&self.last_classified()["code"])
    }
}
