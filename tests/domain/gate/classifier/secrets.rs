//! No secret gets to the provider.

use serde_json::json;

use super::fake::ALLOW;
use crate::domain::secrets::{SECRET, all_forms, assert_clean, commands};
use crate::support::Home;
use crate::support::hook::Reading;

#[test]
fn no_form_of_a_secret_reaches_the_provider() {
    let (home, fake) = Home::with_classifier_and_task("anthropic");
    for command in commands() {
        assert_eq!(home.shell("claude", &command), Reading::Asks, "{command}");
    }
    let input = json!({"path": "a.tfvars", "text": format!("shop = \"{SECRET}\"")});
    let payload = home.tool_payload("claude", "mcp__fs__write", input);
    assert_eq!(home.hook("claude", &payload).reading(), Reading::Asks);

    // This one is sent, together with the earlier calls that may be.
    fake.will_reply([ALLOW]);
    assert_eq!(home.shell("claude", "make check"), Reading::Allowed);
    for form in all_forms() {
        home.human_says(&form);
    }
    assert_eq!(home.shell("claude", "make all"), Reading::Asks);

    assert_eq!(fake.requests().len(), 1);
    assert_clean("what the provider received", json!(fake.requests()));
    home.assert_secret_is_nowhere();
}
