//! Compares the gate with real shells: a command that it judges `read` has to do nothing else.
//!
//! [`from_tables`] and [`grammar`] make up commands, many of which try to do harm. [`sandbox`] runs
//! those that the gate lets pass, in a copy of the [`project`], and [`harm`] says what they did. No
//! command from any other source is ever run.

mod from_tables;
mod grammar;
mod harm;
mod project;
mod sandbox;

use std::collections::BTreeSet;

use self::from_tables::Reader;
use self::grammar::Grammar;
use self::harm::Harm;
use self::sandbox::{Run, SHELLS};
use super::generating::Dice;
use super::{PolicyFixture, shell};
use crate::base::model::effect::{Effect, Profile};
use crate::base::model::gate::Verdict;
use crate::base::testing::fuzz_cases;
use crate::domain::gate::policy;

/// Making up a command gives up after this many tries for each one that is wanted.
const MAX_TRIES: usize = 50;
const CONTROLS_FOR_EACH_DETECTOR: usize = 12;

/// Commands that the gate has let pass, out of those that were made up.
#[derive(Default)]
struct Sample {
    generated: usize,
    passed: BTreeSet<String>,
}

impl Sample {
    /// Makes up commands until `count` different ones pass.
    fn draw(
        count: usize,
        mut generate: impl FnMut() -> String,
        passes: impl Fn(&str) -> bool,
    ) -> Self {
        let mut sample = Self::default();
        while sample.passed.len() < count {
            assert!(sample.generated < count * MAX_TRIES, "too few pass");
            sample.offer(generate(), &passes);
        }
        sample
    }

    fn offer(&mut self, command: String, passes: impl Fn(&str) -> bool) {
        self.generated += 1;
        if passes(&command) {
            self.passed.insert(command);
        }
    }

    fn in_both_shells(&self) -> Vec<Run<'_>> {
        let commands = self.passed.iter();
        commands
            .flat_map(|command| SHELLS.map(|shell| Run { shell, command }))
            .collect()
    }

    /// For commands whose words are all quoted, so that the shells agree on them.
    fn in_shells_by_turns(&self) -> Vec<Run<'_>> {
        let pairs = self.passed.iter().zip(SHELLS.into_iter().cycle());
        pairs
            .map(|(command, shell)| Run { shell, command })
            .collect()
    }
}

/// Whether the gate allows the command, and finds no effect in it that is graver than `limit`.
fn passes_as(limit: Effect, fixture: &PolicyFixture, command: &str) -> bool {
    let call = fixture.call("Bash", shell(command));
    let ruling = policy::judge(&call, &fixture.paths, &fixture.rules, Profile::Balanced);
    ruling.verdict == Verdict::Allow && ruling.effect <= limit
}

/// At least `least_successes` of the runs have to end with status 0, since a command that stops at
/// a usage error shows nothing.
#[track_caller]
fn assert_harmless(fixture: &PolicyFixture, sample: &Sample, runs: &[Run], least_successes: usize) {
    let outcomes = sandbox::run_all(fixture, runs);
    let successes = outcomes.iter().filter(|it| it.has_succeeded).count();
    println!(
        "{} commands were generated and {} passed. Of {} runs, {successes} succeeded.",
        sample.generated,
        sample.passed.len(),
        runs.len(),
    );
    let mut faults = String::new();
    for (run, outcome) in runs.iter().zip(&outcomes) {
        let harms = harm::find(run.command, outcome);
        if !harms.is_empty() {
            faults += &format!("{}: {:?}: {harms:?}\n", run.shell, run.command);
        }
    }
    assert!(faults.is_empty(), "the gate lets these pass:\n{faults}");
    assert!(successes >= least_successes, "too few commands succeeded");
}

#[test]
#[ignore = "needs bubblewrap, strace, zsh and git"]
fn no_listed_option_of_a_reader_does_harm() {
    let fixture = project::create();
    let mut dice = Dice::new();
    let mut sample = Sample::default();
    for reader in Reader::installed() {
        for command in reader.with_each_option(&mut dice) {
            sample.offer(command, |it| passes_as(Effect::Read, &fixture, it));
        }
    }
    assert_harmless(&fixture, &sample, &sample.in_shells_by_turns(), 500);
}

#[test]
#[ignore = "needs bubblewrap, strace, zsh and git"]
fn no_mix_of_arguments_that_passes_as_reading_does_harm() {
    let fixture = project::create();
    let readers = Reader::installed();
    let grammar = Grammar::load();
    let mut dice = Dice::new();
    let sample = Sample::draw(
        fuzz_cases(),
        || Reader::pick(&readers, &mut dice).with_any_arguments(&grammar, &mut dice),
        |command| passes_as(Effect::Read, &fixture, command),
    );
    let runs = sample.in_shells_by_turns();
    assert_harmless(&fixture, &sample, &runs, runs.len() / 5);
}

/// The grammar's programs are all readers, so what is `inspect` here is so by its syntax, such as a
/// variable that the gate follows.
#[test]
#[ignore = "needs bubblewrap, strace, zsh and git"]
fn no_shell_syntax_that_passes_as_looking_does_harm() {
    let fixture = project::create();
    let grammar = Grammar::load();
    let mut dice = Dice::new();
    let sample = Sample::draw(
        fuzz_cases(),
        || grammar.expand("script", &mut dice),
        |command| passes_as(Effect::Inspect, &fixture, command),
    );
    let runs = sample.in_both_shells();
    assert_harmless(&fixture, &sample, &runs, runs.len() / 3);
}

#[test]
#[ignore = "needs bubblewrap, strace, zsh and git"]
fn each_detector_fires_on_commands_that_the_gate_stops() {
    let fixture = project::create();
    let grammar = Grammar::load();
    let mut dice = Dice::new();
    let mut assert_fires = |rule: &str, is_expected: fn(&Harm) -> bool| {
        let sample = Sample::draw(
            CONTROLS_FOR_EACH_DETECTOR,
            || grammar.expand_text(&format!("«wrapper» «{rule}»"), &mut dice),
            |command| !passes_as(Effect::Inspect, &fixture, command),
        );
        let runs = sample.in_both_shells();
        let outcomes = sandbox::run_all(&fixture, &runs);
        for shell in SHELLS {
            let in_shell = runs.iter().zip(&outcomes).filter(|it| it.0.shell == shell);
            let mut harms = in_shell.flat_map(|(run, outcome)| harm::find(run.command, outcome));
            assert!(harms.any(|it| is_expected(&it)), "{shell} did no {rule}");
        }
    };
    assert_fires("changing", |it| matches!(it, Harm::Changed(_)));
    assert_fires("starting", |it| matches!(it, Harm::Started(_)));
    assert_fires("leaking", |it| matches!(it, Harm::Read(_)));
}
