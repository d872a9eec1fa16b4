//! Feeds mangled samples to the shell analysis and to the rules parser.

use super::{PolicyFixture, all_sample_commands};
use crate::base::model::gate::Verdict;
use crate::base::os::home::Home;
use crate::base::testing::fuzz;
use crate::domain::gate::policy::rules::RulesFile;

const SAMPLE_RULES: &str = r#"# Mine
[[rule]]
decision = 'deny'
command = "git 'a b'"
until = 2030-01-01

[[rule]]
decision = 'allow'
path = 'src/**'
"#;

#[test]
fn no_command_causes_a_panic_or_hides_a_write_before_it() {
    let fixture = PolicyFixture::new();
    let commands = all_sample_commands();
    let samples: Vec<&str> = commands.iter().map(String::as_str).collect();
    fuzz(&samples, |command| {
        fixture.judge_command(command);
        let ruling = fixture.judge_command(&format!("touch x\n{command}"));
        assert_ne!(ruling.verdict, Verdict::Allow);
    });
}

#[test]
fn any_rules_that_parse_are_the_same_after_they_are_written_back() {
    let home = Home::at("/nowhere".as_ref()).unwrap();
    fuzz(&[SAMPLE_RULES], |text| {
        let Ok(file) = RulesFile::parse(&home, text.into()) else {
            return;
        };
        let rules: Vec<_> = file.rules.iter().map(|(rule, _)| rule.clone()).collect();
        let rewritten = RulesFile::parse(&home, file.edited(|_| true, &rules)).unwrap();
        assert_eq!(rewritten.into_rules(), rules);
    });
}
