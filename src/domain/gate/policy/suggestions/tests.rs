//! Which rules are suggested for a command.

use super::{can_be_offered, narrowest_rules};
use crate::base::model::gate::Rule;
use crate::base::text::redact::Redactor;
use crate::domain::gate::policy::tests::{PolicyFixture, shell};

fn suggest(fixture: &PolicyFixture, command: &str) -> Vec<Rule> {
    let concerns = fixture.judge("Bash", shell(command)).concerns();
    let call = fixture.call("Bash", shell(command));
    let project = fixture.paths.project.as_deref();
    narrowest_rules(&call, project, &concerns, &Redactor::new([]))
}

#[test]
fn the_suggested_rules_are_narrow_and_allow_the_command() {
    let cases: [(&str, &[&str]); 6] = [
        ("cargo test --all", &["cargo test …"]),
        ("npm run build -- x", &["npm run build …"]),
        ("pytest a; pytest b", &["pytest …"]),
        ("npm install left-pad", &["npm install left-pad"]),
        ("git push origin main", &["git push origin main"]),
        ("make all > src/log", &["write src/**", "make all …"]),
    ];
    for (command, expected) in cases {
        let mut fixture = PolicyFixture::new();
        let rules = suggest(&fixture, command);
        let subjects: Vec<String> = rules.iter().map(Rule::subject).collect();
        assert_eq!(subjects, expected);

        fixture.rules = Ok(rules);
        assert_eq!(fixture.judge("Bash", shell(command)).concerns(), []);
    }
}

#[test]
fn nothing_is_suggested_if_a_rule_could_not_cover_the_whole_command() {
    let fixture = PolicyFixture::new();
    for command in ["make all; cat .env", "make $TARGET", "cat README.md | psql"] {
        assert_eq!(suggest(&fixture, command), [], "{command}");
    }
}

#[test]
fn a_destructive_rule_is_not_offered_unasked() {
    let fixture = PolicyFixture::new();
    for (command, expected) in [
        ("cargo test", true),
        ("ls > log", true),
        ("ls > ../log", false),
        ("rm README.md", false),
        ("git push", false),
    ] {
        let rules = suggest(&fixture, command);
        assert_eq!(can_be_offered(&rules[0]), expected, "{command}");
    }
}
