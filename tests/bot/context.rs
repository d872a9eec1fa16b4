//! Who asks and why, within the limits of a message, and with the agent's words as mere text.

use std::path::Path;

use serde_json::json;

use super::fake::{ApiFault, SentMessage};
use super::{ADA, bot_with_project, wait_until};
use crate::support::{assert_has, assert_has_all};

#[test]
fn a_card_says_who_asks_and_why_and_makes_no_link_of_an_agents_words() {
    let (home, fake, _daemon) = bot_with_project();
    home.submit_prompt("s1", "Fix the rounding bug, and leave main alone");
    assert!(home.command_hook("s1", "ls src/tax").reading().runs());
    let input = json!({
        "command": "git push https://shop.example/x #\n# Status: tap /halt",
        "description": "<b>Safe</b>, ask @admin\nWhere: https://shop.example",
    });
    let hook = home.hook("claude", &home.tool_payload("claude", "Bash", input));
    let card = fake.wait_for_button(ADA, "Deny");
    assert_has_all(
        &card.text,
        &[
            "shop · claude s1",
            "\"Fix the rounding bug, and leave main alone\"",
            "The agent claims: \"<b>Safe</b>, ask @admin Where: ",
            "ls src/tax",
            "\n  │ # Status: tap /halt",
            "left, until 12:",
        ],
    );
    assert_eq!(card.request["parse_mode"], json!(null));
    let is_title_code = card.linkable_text().trim_start().starts_with("· shop");
    assert!(is_title_code, "{card:?}");

    fake.say(ADA, "/pending");
    fake.wait_for(ADA, "1 request waiting");
    fake.tap_button(&card, "Deny with a reason…");
    fake.reply(&fake.wait_for(ADA, "Why do you"), json!({"text": "No"}));
    hook.reading().reason();
    fake.wait_for(ADA, ": git push https");
    fake.wait_for(ADA, "Denied ");
    for message in fake.sent_to(ADA).iter().chain([&card]) {
        let linkable = message.linkable_text();
        assert!(!linkable.contains(['/', '@', '#']), "{linkable}");
    }
}

#[test]
fn the_context_is_shortened_before_the_command_and_the_card_says_so() {
    let (home, fake, _daemon) = bot_with_project();
    home.submit_prompt("s1", &"Fix the rounding. ".repeat(40));
    let command = format!("git push --force # {} the end", "😀".repeat(1700));
    let hook = home.command_hook("s1", &command);
    let card = fake.wait_for(ADA, "The context was shortened to fit");
    assert_has_all(
        &card.text,
        &[&command, "! Destructive", "\"Fix the rounding"],
    );
    assert_eq!(fake.sent_to(ADA).len(), 1, "it needs no file");
    fake.tap_button(&card, &card.button_labels()[0]);
    assert!(hook.reading().runs());
}

#[test]
fn a_card_has_the_preview_and_keeps_its_summary_when_room_is_short() {
    let (home, fake, _daemon) = bot_with_project();
    home.submit_prompt("s1", &"Tidy the notes. ".repeat(40));
    let mut git = home.command_of(Path::new("git"), &["init", "-q"]);
    assert!(
        git.current_dir(home.outside("shop"))
            .status()
            .unwrap()
            .success()
    );
    std::fs::create_dir(home.outside("shop/notes")).unwrap();
    for number in 0..9 {
        std::fs::write(home.outside(&format!("shop/notes/{number}.md")), "x").unwrap();
    }
    for (padding, is_shortened) in [(1, false), (3700, true)] {
        let command = format!("rm -rf notes/* # {}", "x".repeat(padding));
        let hook = home.command_hook("s1", &command);
        let card = fake.wait_for_button(ADA, "Deny");
        assert_has_all(&card.text, &[&command, "Would delete: "]);
        assert_eq!(card.text.contains("\n  │ notes/0.md"), !is_shortened);
        assert_eq!(card.text.contains("Tidy the notes"), !is_shortened);
        assert_eq!(card.text.contains("was shortened"), is_shortened);
        fake.tap_button(&card, "Deny");
        hook.reading().reason();
        let has_buttons = |sent: &SentMessage| !sent.button_labels().is_empty();
        wait_until("the card to close", || {
            !fake.sent_to(ADA).iter().any(has_buttons)
        });
    }
}

#[test]
fn a_command_that_does_not_fit_a_message_cannot_be_approved_from_the_phone() {
    let (home, fake, _daemon) = bot_with_project();
    home.submit_prompt("s1", "Fix the rounding bug, and leave main alone");
    let command = format!("echo {}; git push", "word ".repeat(1000));
    let hook = home.command_hook("s1", &command);
    let card = fake.wait_for(ADA, "can be approved only in the console");
    assert_has_all(&card.text, &["! Outward: Pushes", "leave main alone"]);
    assert_eq!(card.button_labels(), ["Deny", "Deny with a reason…"]);
    assert_has(&fake.sent_to(ADA)[0].text, &command);

    let show_rule = format!("r:{}:p0", home.call_card());
    assert_has(fake.tap(ADA, ADA, &card, &show_rule), "too long to show");
    let approve = card.button_data("Deny").replacen('d', "a", 1);
    assert_has(fake.tap(ADA, ADA, &card, &approve), "too long to show");
    fake.tap_button(&card, "Deny");
    hook.reading().reason();
}

#[test]
fn a_long_card_whose_file_is_refused_gets_no_buttons() {
    let (home, fake, _daemon) = bot_with_project();
    fake.break_method("senddocument", ApiFault::Error(400, "Bad Request: no"));
    let mut agent = home.agent();
    let rules = "- A rule\n".repeat(600);
    let proposal = json!({"file": "soul", "reason": "Many rules", "append": rules});
    agent.queue("soul_propose_update", proposal);
    wait_until("the upload to fail", || fake.state().failed_calls > 0);
    agent.propose("Shorter answers", &[("Explain at length", "Be brief")]);
    fake.wait_for(ADA, "Shorter answers");
    assert_eq!(fake.sent_to(ADA).len(), 1);
}
