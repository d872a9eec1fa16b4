//! "Always" through the binary: what a rule that is made from a card covers, and what it does not.

use serde_json::json;

use crate::support::hook::Hook;
use crate::support::{Home, assert_has};

const PROFILES: [&str; 2] = ["strict", "balanced"];

fn home_with(profile: &str) -> Home {
    let home = Home::waiting_gate();
    home.set("gate.profile", json!(profile));
    home
}

/// Cursor has no prompt to leave a call to, so whatever does not pass gets a card.
fn card_for(home: &Home, command: &str) -> (Hook, String) {
    let hook = home.hook("cursor", &home.shell_payload("cursor", command));
    (hook, home.call_card())
}

/// Approves the command with these flags, and returns what the owner is told.
fn approve(home: &Home, command: &str, flags: &[&str]) -> String {
    let (hook, id) = card_for(home, command);
    let output = home.ok(&[&["approvals", "approve", &id], flags].concat());
    assert!(hook.reading().runs());
    output
}

#[test]
fn a_rule_covers_its_like_and_nothing_graver() {
    // What is approved, what passes from then on, and what still asks.
    #[rustfmt::skip]
    let rows = [
        ("gh repo view", "gh repo view ada/shop", "gh repo delete ada/shop --yes"),
        ("gh api repos/ada/shop", "gh api user", "gh api -X DELETE repos/ada/shop"),
        ("docker volume ls", "docker volume ls -q", "docker volume rm data"),
        ("mkdir -p x", "mkdir y", "mkdir /etc/x"),
        ("git commit -m one", "git commit -m two", "git commit --amend --no-verify"),
        (
            "uv run alembic revision",
            "uv run alembic revision -m x",
            "uv run alembic downgrade base",
        ),
        ("git push origin x", "git push origin y", "git push --force origin main"),
    ];
    for profile in PROFILES {
        for (approved, alike, graver) in rows {
            let home = home_with(profile);
            if home.verdict(approved) != "allow" {
                approve(&home, approved, &["--always"]);
            }
            assert_eq!(home.verdict(alike), "allow", "{profile}: {alike}");
            assert_eq!(home.verdict(graver), "ask", "{profile}: {graver}");
        }
    }
}

#[test]
fn what_is_destructive_or_sensitive_gets_no_rule_and_its_card_says_why() {
    for profile in PROFILES {
        let home = home_with(profile);
        for (command, effect, lead) in [
            (
                "git push --force origin main",
                "destructive",
                "! Destructive: ",
            ),
            ("rm -rf src", "destructive", "! Destructive: "),
            ("sudo ls", "sensitive", "! Sensitive: "),
        ] {
            let (hook, id) = card_for(&home, command);
            let card = home.ok(&["approvals", "show", &id]);
            let first_note = card.lines().skip(3).find(|line| !line.is_empty());
            assert_has(first_note.unwrap(), lead);
            assert_has(&card, &format!("what is {effect} is approved one call"));
            assert_eq!(home.json(&["approvals", "list"])[0]["effect"], effect);
            let shown = home.json(&["approvals", "show", &id]);
            assert_eq!(shown["effect"], effect);
            assert_ne!(shown["warnings"], json!([]));
            for flag in ["--always", "--session", "--everywhere"] {
                assert_has(
                    home.fails(&["approvals", "approve", &id, flag]),
                    "only once",
                );
            }
            home.ok(&["approvals", "deny", &id]);
            hook.reading().reason();
        }
    }
}

#[test]
fn flags_choose_the_width_and_the_scope() {
    let home = home_with("strict");
    let output = approve(&home, "go vet ./...", &["--always", "--width", "exact"]);
    assert_has(
        output,
        "Rule added: allow go vet ./... (up to routine) in /",
    );
    assert_eq!(home.verdict("go vet ./x"), "ask");

    let output = approve(&home, "cargo doc", &["--everywhere", "--width", "program"]);
    assert_has(output, "allow cargo … (up to routine) in every project");
    assert_eq!(home.verdict("cargo test"), "allow");
    assert_eq!(home.verdict("cargo publish"), "ask");

    let (hook, id) = card_for(&home, "git push");
    let error = home.fails(&[
        "approvals",
        "approve",
        &id,
        "--always",
        "--width",
        "program",
    ]);
    assert_has(error, "use --width subcommand");
    home.ok(&["approvals", "deny", &id]);
    hook.reading().reason();
}

#[test]
fn a_chain_gets_a_rule_for_each_part_that_can_have_one() {
    let home = home_with("strict");
    let chain = "cargo fmt && git add . && echo 1 | zap && git push --force";
    approve(&home, chain, &["--always"]);
    assert_eq!(home.verdict("cargo fmt --all && git add src"), "allow");
    assert_eq!(home.json(&["policy", "list"]).as_array().unwrap().len(), 2);
}

#[test]
fn a_password_that_is_also_the_name_of_a_folder_gets_a_card() {
    for profile in PROFILES {
        let home = home_with(profile);
        std::fs::create_dir(home.outside("shop/test")).unwrap();
        let (hook, id) = card_for(&home, "psql postgres://test:test@localhost/app");
        let card = home.ok(&["approvals", "show", &id]);
        assert_has(card, "postgres://test:[redacted:password]@localhost/app");
        home.ok(&["approvals", "deny", &id]);
        assert_has(hook.reading().reason(), "the owner denied");
    }
}
