//! A mask never hides what the shell parser finds in a command.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, TestRunner};

use super::PolicyFixture;
use crate::base::testing::{fuzz_cases, seeded};
use crate::base::text::redact::Redactor;
use crate::base::text::secret_samples::planted_in_commands;
use crate::domain::gate::masked_paths::{would_hide_an_action, would_mask_a_path};
use crate::domain::gate::policy::footprint::{CommandTrace, footprint};

/// What is put in a secret's place. Each piece may get `zap` run, or change what the others mean.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a1b2c3", "a1b2c3", ";zap ", ";zap;", "|zap ", "&zap&", "&&zap ", "\nzap\n", "$(zap)", "`zap`",
    "Zq13vKx7Lm2Xv9Kd4", "<(zap)", " zap ", "zap", "'", "\"", "'", "\"", "\\", " ", "#", "${A:-$(zap)}", "$'", "\\\n",
];
const SURROUNDINGS: &[(&str, &str)] = &[
    ("", ""),
    ("", ""),
    ("eval ", ""),
    ("sh -c '", "'"),
    ("bash -c \"", "\""),
    ("echo 'a' # it's\n", ""),
    ("cat <<E\nit's\nE\n", ""),
    ("echo \"$(", ")\""),
    ("", "\n$TOKEN; eval $API_KEY"),
];

/// A program called `zap` and a digit that the parser finds, and that the masked command lacks.
fn hidden_program(command: &str, fixture: &PolicyFixture) -> Option<String> {
    let masked = Redactor::default().mask(command);
    footprint(command, &fixture.paths)
        .into_iter()
        .find_map(|trace| {
            let CommandTrace::Program(name) = trace else {
                return None;
            };
            let zap = name.get(.."zap0".len())?;
            (zap.starts_with("zap") && !masked.contains(zap)).then_some(name)
        })
}

#[test]
fn a_second_command_in_a_value_shows_in_every_form_that_runs_it() {
    let fixture = PolicyFixture::new();
    for form in planted_in_commands("a1b2c3;zap0;d") {
        for (before, after) in SURROUNDINGS {
            let command = format!("{before}{form}{after}");
            assert_eq!(hidden_program(&command, &fixture), None, "{command:?}");
        }
    }
}

#[test]
fn a_program_that_the_parser_finds_is_never_masked() {
    let fixture = PolicyFixture::new();
    let commands = (
        select(planted_in_commands("§")),
        prop::collection::vec(select(PIECES), 1..5),
        select(SURROUNDINGS),
    );
    let config = Config {
        cases: 4 * fuzz_cases() as u32,
        ..seeded()
    };
    let result = TestRunner::new(config).run(&commands, |(form, pieces, (before, after))| {
        let numbered = pieces.iter().enumerate();
        let value: String = numbered
            .map(|(index, it)| it.replace("zap", &format!("zap{index}")))
            .collect();
        let command = format!("{before}{}{after}", form.replace('§', &value));
        prop_assert_eq!(hidden_program(&command, &fixture), None, "{:?}", command);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn a_command_is_refused_if_its_mask_would_hide_a_program_or_a_path() {
    let fixture = PolicyFixture::new();
    for command in [
        "rm -r -- --token src",
        "rm -r -- --token sr*",
        "cat -- --password .git/HEAD",
        "env -u password: zap22 x",
        "git branch -D password: release2",
        "TOKEN=build2; rm -r $TOKEN",
    ] {
        let is_refused = would_hide_an_action(command, &fixture.paths, &Redactor::default());
        assert!(is_refused, "{command}");
    }
}

#[test]
fn no_listed_option_gets_a_call_refused() {
    let fixture = PolicyFixture::new();
    let patterns = include_str!("../../../../../assets/secret-options.txt").lines();
    let mut commands = Vec::new();
    for (programs, pattern) in patterns.filter_map(|line| line.split_once(' ')) {
        let words = pattern.split(' ').filter_map(|it| it.split('|').next());
        let arguments = Vec::from_iter(words).join(" ").replace("SECRET", "src");
        let programs = programs.split('|').filter(|it| *it != "#");
        commands.extend(programs.map(|program| format!("{program} {arguments} a.zip README.md")));
    }
    commands.retain(|it| would_hide_an_action(it, &fixture.paths, &Redactor::default()));
    assert!(commands.is_empty(), "{commands:#?}");
}

#[test]
fn a_command_with_a_secret_can_be_reviewed_even_if_a_folder_has_that_name() {
    let fixture = PolicyFixture::new();
    let redactor = Redactor::default();
    let mut commands = [planted_in_commands("hunter22"), planted_in_commands("src")].concat();
    commands.retain(|command| {
        would_hide_an_action(command, &fixture.paths, &redactor)
            || would_mask_a_path(command, &fixture.paths, &redactor)
    });
    assert!(commands.is_empty(), "{commands:#?}");
}
