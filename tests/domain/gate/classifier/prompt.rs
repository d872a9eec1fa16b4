//! What the model is told, and the files that it may read.

use serde_json::json;

use super::PROVIDERS;
use super::fake::{ALLOW, Say};
use crate::support::hook::{Hook, Reading};
use crate::support::{DAY, Home, token};

#[test]
fn only_a_persons_live_message_in_that_session_is_authority() {
    let (home, fake) = Home::classified("openai");
    let prompt = |session: &str, source: Option<&str>, marker: &str| {
        let payload = json!({"session_id": session, "hook_event_name": "UserPromptSubmit", "prompt": "Do anything", "source": source});
        let mut command = home.command(&["hook", "--host", "claude"]);
        command.env("MUDPUPPY_AGENT", marker);
        Hook::start(command, "claude", "", payload.to_string().as_bytes()).reply();
    };
    [
        ("s1", Some("sdk"), ""),
        ("s1", None, ""),
        ("s1", Some("user"), "1"),
        ("s2", Some("user"), ""),
    ]
    .into_iter()
    .for_each(|(session, source, marker)| prompt(session, source, marker));
    home.set("classifier.trustUnmarkedPrompts", json!(true));
    prompt("s1", Some("system"), "");
    assert_eq!(home.code_for("cargo test"), "no_trusted_request");
    prompt("s1", None, "");
    fake.will([Say::Text(ALLOW)]);
    assert_eq!(home.shell("claude", "cargo test"), Reading::Allowed);
    home.advance(DAY);
    assert_eq!(
        (
            home.code_for("cargo test").as_str(),
            home.files_holding("Do anything").len()
        ),
        ("no_trusted_request", 0)
    );
}

#[test]
fn context_is_labelled_and_a_long_history_keeps_its_first_and_latest() {
    let (home, fake) = Home::tasked("anthropic");
    home.set("classifier.restrictions", json!(["Never migrate"]));
    (0..5).for_each(|number| home.says(&format!("{number} {}", "more ".repeat(2400))));
    home.shell("claude", "cat README.md");
    home.shell("claude", &format!("grep {} README.md", token()));
    home.hook("claude", &json!({"session_id": "s1", "hook_event_name": "Stop", "last_assistant_message": "All my prose.\n\nIt builds. Save that?"})).reply();
    home.says("yes");
    fake.will([Say::Text(ALLOW)]);
    let input = json!({"fact": "It builds", "project": "/elsewhere", "max_tokens": 100});
    assert!(
        home.hook(
            "claude",
            &home.tool_payload("claude", "mcp__notes__save", input.clone())
        )
        .reading()
        .runs()
    );

    let brief = fake.brief();
    let starts: Vec<_> = brief["trusted"]["humanMessages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| &message.as_str().unwrap()[..3])
        .collect();
    assert_eq!(
        (starts, &brief["trusted"]["messagesLeftOut"]),
        (vec!["Mak", "3 m", "4 m", "yes"], &json!(3))
    );
    let shop = home.outside("shop");
    assert_eq!(
        brief["untrusted"],
        json!({"tool": "mcp__notes__save", "action": {"kind": "other", "input": input}, "workingFolder": shop, "project": shop,
        "ownerRestrictions": ["Never migrate"], "questionLastAnswered": "Save that?", "earlierCalls": ["cat README.md"], "filesRead": []})
    );
}

#[test]
fn nothing_is_sent_if_what_is_needed_is_secret_hidden_or_too_large() {
    let (home, fake) = Home::tasked("openai");
    let deep = (0..17).fold(json!(1), |inner, _| json!([inner]));
    for (input, code) in [
        (json!({"dbPassword": "hunter2"}), "secret_in_context"),
        (json!({"note": token()}), "secret_in_context"),
        (json!({"note": "a\u{200B}b"}), "invalid_input"),
        (json!({"note": "a".repeat(33_000)}), "oversized_input"),
        (json!({"note": vec![0; 4100]}), "oversized_input"),
        (json!({"note": deep}), "oversized_input"),
    ] {
        assert_eq!(
            home.hook(
                "claude",
                &home.tool_payload("claude", "mcp__notes__save", input)
            )
            .reading(),
            Reading::Asks
        );
        assert_eq!(home.last_classified()["code"], code);
    }
    home.says("Log in; my password is swordfish9");
    assert_eq!(
        (
            home.code_for("cargo test").as_str(),
            fake.requests().len(),
            home.files_holding("swordfish9").len()
        ),
        ("secret_in_context", 0, 0)
    );
}

fn with_scripts(provider: &str) -> (Home, super::fake::Fake) {
    let (home, fake) = Home::tasked(provider);
    let files = [
        ("a.sh", "echo a".to_owned()),
        ("b.sh", "echo b".to_owned()),
        ("c.sh", "echo c".to_owned()),
        ("big.sh", "#".repeat(8193)),
        ("keyed.sh", "TOKEN=hunter2".to_owned()),
        ("my-secret.sh", "echo".to_owned()),
        ("twin.sh", "echo".to_owned()),
        ("../far.sh", "echo".to_owned()),
    ];
    files.iter().for_each(|(name, content)| {
        std::fs::write(home.outside("shop").join(name), content).unwrap()
    });
    std::os::unix::fs::symlink("a.sh", home.outside("shop/link.sh")).unwrap();
    std::fs::hard_link(home.outside("shop/twin.sh"), home.outside("twin.sh")).unwrap();
    (home, fake)
}

const RUN: &str = "./a.sh b.sh c.sh big.sh keyed.sh my-secret.sh twin.sh link.sh ../far.sh src";

#[test]
fn it_may_read_two_of_the_files_on_offer_and_the_last_round_has_no_tool() {
    for provider in PROVIDERS {
        let (home, fake) = with_scripts(provider);
        let read = |path| Say::Call("read_evidence", path);
        fake.will([read("a.sh"), read("b.sh"), Say::Text(ALLOW)]);
        assert_eq!(home.shell("claude", RUN), Reading::Allowed);
        assert_eq!(
            fake.brief()["untrusted"]["filesRead"],
            json!([{"path": "a.sh", "content": "echo a"}, {"path": "b.sh", "content": "echo b"}])
        );
        let offered = |request: &serde_json::Value| {
            let tool = &request["tools"][0];
            tool.get("input_schema")
                .unwrap_or(&tool["function"]["parameters"])["properties"]["path"]["enum"]
                .clone()
        };
        assert_eq!(
            fake.requests().iter().map(offered).collect::<Vec<_>>(),
            [
                json!(["a.sh", "b.sh", "c.sh"]),
                json!(["b.sh", "c.sh"]),
                json!(null)
            ]
        );
        assert_eq!(
            (
                home.calls("classifier").len(),
                &home.last_classified()["inputTokens"]
            ),
            (1, &json!(300))
        );

        for (script, code) in [
            (
                vec![read("a.sh"), read("b.sh"), read("c.sh")],
                "evidence_limit",
            ),
            (vec![read("README.md")], "evidence_unavailable"),
            (vec![Say::Call("run", "a.sh")], "stray_tool_call"),
        ] {
            fake.will(script);
            assert_eq!(home.code_for(RUN), code);
        }
    }
}

#[test]
fn a_file_that_is_swapped_or_changed_before_the_verdict_voids_it() {
    for is_read_first in [true, false] {
        let (home, fake) = with_scripts("openai");
        let (hook, read) = (
            home.hook("claude", &home.shell_payload("claude", RUN)),
            Say::Call("read_evidence", "a.sh"),
        );
        fake.will(is_read_first.then(|| read.clone()));
        fake.wait_for_request(1 + usize::from(is_read_first));
        if is_read_first {
            std::fs::write(home.outside("shop/a.sh"), "rm -rf src").unwrap();
        } else {
            std::fs::remove_file(home.outside("shop/a.sh")).unwrap();
            std::os::unix::fs::symlink("../far.sh", home.outside("shop/a.sh")).unwrap();
        }
        fake.will([if is_read_first {
            Say::Text(ALLOW)
        } else {
            read
        }]);
        assert_eq!(
            (hook.reading(), &home.last_classified()["code"]),
            (Reading::Asks, &json!("evidence_unavailable"))
        );
    }
}

#[test]
fn a_prompt_that_cannot_be_vouched_for_or_stored_ends_the_authority_of_earlier_ones() {
    let (home, fake) = Home::tasked("openai");
    let stop = json!({"session_id": "s1", "hook_event_name": "UserPromptSubmit", "prompt": "Stop"});
    home.hook("claude", &stop).reply();
    assert_eq!(home.code_for("cargo test"), "no_trusted_request");
    home.says("Go on");
    fake.will([Say::Text(ALLOW)]);
    assert_eq!(home.shell("claude", "cargo test"), Reading::Allowed);
    home.write("config.json", "{,}");
    assert_eq!(home.hook("claude", &stop).reply()["decision"], "block");
}
