//! Parsing, editing and writing `rules.toml`.

use super::{RulesFile, split_command};
use crate::base::model::effect::Effect;
use crate::base::model::gate::{Rule, Verdict};
use crate::base::os::home::Home;

fn load(bytes: impl Into<Vec<u8>>) -> anyhow::Result<RulesFile> {
    RulesFile::parse(&Home::at("/nowhere".as_ref())?, bytes.into())
}

fn deny_command(command: &str) -> Rule {
    Rule {
        decision: Verdict::Deny,
        command: split_command(command).unwrap(),
        ..Rule::default()
    }
}

#[test]
fn an_error_names_its_line() {
    let first_rule = "[[rule]]\ndecision = 'allow'\ncommand = 'make'\n";
    #[rustfmt::skip]
    let cases = [
        ("[[rule]", "line 4"),
        ("[settings]", "line 4: each rule starts with [[rule]]"),
        ("Command = 'ls'", "line 4: `command` is given twice"),
        ("path = 'src'", "line 1: an allow rule takes only one of"),
        ("[[rule]]\ndecision = 'allow'", "line 4: this rule matches nothing"),
        ("[[rule]]\ncommand = 'ls'", "line 4: this rule has no `decision`"),
        ("[[rule]]\ncommand = 'ls | sh'", "line 5: `command` is one program"),
        ("[[rule]]\ncommand = 'ls *'", "line 5: `command` already matches"),
        ("[[rule]]\ndomain = 'a.example/b'", "line 5: `a.example/b` is not a domain"),
        ("effect = 'mild'", "line 4: `mild` is not an effect; use one of read, inspect, routine,"),
        ("effect = 2", "line 4: `effect` has to be text in quotes"),
        (
            "[[rule]]\ndecision = 'deny'\ncommand = 'ls'\neffect = 'outward'",
            "line 4: `effect` limits what an allow rule covers; remove it from this deny rule",
        ),
        ("[[rule]]\nuntil = 'soon'", "line 5: `until` has to be a date"),
        (
            "[[rule]]\ndecision = 'deny'\ncomand = 'ls'",
            "line 6: `comand` is not a key of a rule; did you mean `command`?",
        ),
    ];
    for (more_lines, expected) in cases {
        let error = load(format!("{first_rule}{more_lines}\n")).err().unwrap();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn adding_and_removing_a_rule_keeps_every_other_byte() {
    let original = "\u{FEFF}# Mine\r\n\r\n[[Rule]]  # why\r\nDecision = ' Allow '\r\n\
        command = ['make', 'all']\r\nuntil = 2030-01-01\r\n# The end\r\n";
    let added = [deny_command("say 'a \"b\" c'")];

    let file = load(load(original).unwrap().edited(|_| false, &added)).unwrap();
    let [(first, _), (second, _)] = &file.rules[..] else {
        panic!("the file should have two rules: {:?}", file.rules);
    };
    assert_eq!(first.decision, Verdict::Allow);
    assert_eq!(first.command, ["make", "all"]);
    assert_eq!(second.command, ["say", "a \"b\" c"]);

    let added_again = file.edited(|_| false, &added);
    assert_eq!(added_again, file.bytes, "a rule is added only once");
    let removed = file.edited(|rule| added.contains(rule), &[]);
    assert_eq!(removed, original.as_bytes());
}

#[test]
fn the_toml_that_ids_are_made_from_does_not_change() {
    for (command, expected) in [
        ("ls --color=never é,%", r#""ls --color=never é,%""#),
        ("echo 'a b'", r#"["echo", "a b"]"#),
    ] {
        assert_eq!(
            deny_command(command).to_toml(),
            format!("[[rule]]\ndecision = \"deny\"\ncommand = {expected}\n")
        );
    }
}

#[test]
fn an_effect_is_read_written_and_shown() {
    let toml = "[[rule]]\ndecision = \"allow\"\ncommand = \"cargo\"\neffect = \"routine\"\n";
    let rules = load(toml.replace("routine", "Routine")).unwrap();
    let rule = &rules.into_rules()[0];
    assert_eq!(rule.effect, Some(Effect::Routine));
    assert_eq!(rule.to_toml(), toml);
    assert_eq!(rule.to_string(), "allow cargo … (up to routine)");
}
