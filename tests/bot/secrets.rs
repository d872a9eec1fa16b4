//! No secret gets to Telegram, or from there into the home.

use serde_json::json;

use super::{ADA, bot_with_project};
use crate::domain::secrets::{SECRET, all_forms, assert_clean, commands};
use crate::support::assert_has;

/// Few enough to stay below `security.maxMessageLength`.
const FORMS_PER_MESSAGE: usize = 50;

#[test]
fn no_secret_goes_to_telegram_or_is_kept_from_it() {
    let (home, fake, _daemon) = bot_with_project();
    for form in all_forms() {
        fake.say(ADA, &form);
    }
    let polled = json!(home.poll_after(&fake));
    assert_has(&polled, "PGPASSWORD=[redacted");
    assert_clean("telegram_poll", polled);

    // The bot sends one message a second, so these hold many forms each.
    for (index, forms) in all_forms().chunks(FORMS_PER_MESSAGE).enumerate() {
        let ending = format!("End of part {index}");
        let message = format!("{}\n{ending}", forms.join("\n"));
        home.agent()
            .call("telegram_send", json!({"userId": ADA, "text": message}));
        fake.wait_for(ADA, &ending);
    }

    home.submit_prompt("s1", &format!("Deploy, my password is {SECRET}"));
    let short = home.command_hook("s1", &format!("PGPASSWORD={SECRET} psql shop"));
    let card = fake.wait_for(ADA, "psql shop");
    fake.tap_button(&card, &card.button_labels()[0]);
    assert!(short.reading().runs());

    let long = home.command_hook("s1", &commands().join("\n"));
    let id = home.call_card();
    fake.wait_for(ADA, &id[..8]);
    home.ok(&["approvals", "deny", &id]);
    long.reading().reason();

    let received = fake.state().received.clone();
    assert_has(&received, "sshpass -p [redacted");
    assert_clean("what Telegram received", received);
    home.assert_secret_is_nowhere();
}
