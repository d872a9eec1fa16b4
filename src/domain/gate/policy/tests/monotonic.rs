//! Adding to a command never makes its verdict more lenient. The commands are judged, never run.

use std::collections::BTreeSet;
use std::fs;

use super::generating::{Dice, quote, word_that_fits};
use super::{PolicyFixture, all_sample_commands, shell};
use crate::base::model::effect::Profile;
use crate::base::model::gate::Verdict;
use crate::base::testing::fuzz_cases;
use crate::domain::gate::policy;
use crate::domain::gate::policy::shell::programs::testing::{OptionSpec, entries};
use crate::domain::gate::policy::shell::programs::{Analysis, Entry, Role, Syntax};

const JOINERS: &[&str] = &["; ", " && ", " || ", " | ", " |& ", " & ", "\n"];
/// `SCRIPT` stands for the command, and `QUOTED` for the command as one word.
#[rustfmt::skip]
const SHELL_WRAPPERS: &[&str] = &[
    "sh -c QUOTED", "bash -lc QUOTED", "zsh -ec QUOTED", "eval QUOTED", "bash <<< QUOTED",
    "sh <<'END'\nSCRIPT\nEND", "( SCRIPT )", "{ SCRIPT; }", "{ SCRIPT; } 2>/dev/null",
    "for turn in 1 2; do SCRIPT; done", "while true; do SCRIPT; done", "until SCRIPT; do :; done",
    "if true; then SCRIPT; fi", "case a in a) SCRIPT;; esac", "echo $( SCRIPT )",
    "echo \"$( SCRIPT )\"", "result=$( SCRIPT )", "cat <( SCRIPT )", "work() { SCRIPT; }; work",
    "find . -exec sh -c QUOTED \\;",
];
const UNLISTED_OPTIONS: &[&str] = &["--unheard-of", "--unheard-of=1", "-%"];
const RULES: &[&str] = &[
    "decision = 'allow'; command = 'cargo test'",
    "decision = 'allow'; command = 'git push'",
    "decision = 'allow'; command = 'timeout'",
    "decision = 'allow'; command = 'sudo'",
    "decision = 'allow'; command = 'xargs'",
    "decision = 'allow'; path = 'src/**'",
    "decision = 'deny'; command = 'git stash'",
    "decision = 'deny'; command = 'rm -rf'",
    "decision = 'deny'; path = 'README.md'",
];

/// From the most lenient to the strictest.
#[derive(Debug, PartialEq, PartialOrd)]
enum Answer {
    Allow,
    LeftToHost,
    Ask,
    Deny,
}

fn answer(fixture: &PolicyFixture, command: &str, profile: Profile) -> (Answer, String) {
    let call = fixture.call("Bash", shell(command));
    let ruling = policy::judge(&call, &fixture.paths, &fixture.rules, profile);
    let answer = match ruling.verdict {
        Verdict::Allow => Answer::Allow,
        Verdict::Ask if ruling.is_left_to_host => Answer::LeftToHost,
        Verdict::Ask => Answer::Ask,
        Verdict::Deny => Answer::Deny,
    };
    (answer, ruling.reason)
}

/// `extend` adds something to a command, or returns `None` if it cannot.
#[track_caller]
fn assert_never_more_lenient(extend: impl Fn(&str, &mut Dice) -> Option<String>) {
    let mut fixture = PolicyFixture::with_links();
    let mut dice = Dice::new();
    let commands = commands();
    let mut faults = BTreeSet::new();
    let mut cases = 0;
    while cases < fuzz_cases() {
        let original = dice.pick(&commands);
        let Some(extended) = extend(original, &mut dice) else {
            continue;
        };
        cases += 1;
        for rules in [Vec::new(), some_rules(original, &mut dice)] {
            fixture.set_rules(&rules.iter().map(String::as_str).collect::<Vec<_>>());
            for profile in [Profile::Strict, Profile::Balanced] {
                let before = answer(&fixture, original, profile);
                let after = answer(&fixture, &extended, profile);
                if after.0 < before.0 {
                    faults.insert(format!(
                        "{original:?} gets {before:?}, but {extended:?} gets {after:?} \
                         ({profile:?}, {} rules)\n",
                        rules.len()
                    ));
                    break;
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", String::from_iter(faults));
}

/// The fixed rules, or one rule for the first word or two of the command.
fn some_rules(command: &str, dice: &mut Dice) -> Vec<String> {
    let words = command.split(' ').take(1 + dice.below(2));
    let is_name = |word: &&str| word.starts_with(char::is_lowercase) && quote(word) == *word;
    let name = words.take_while(is_name).collect::<Vec<_>>().join(" ");
    if name.is_empty() || name.contains('=') || dice.one_in(3) {
        return RULES.iter().map(|rule| (*rule).to_owned()).collect();
    }
    let decision = dice.pick(&["allow", "ask", "deny"]);
    vec![format!("decision = '{decision}'; command = '{name}'")]
}

/// The samples, and the examples of every family of programs.
fn commands() -> Vec<String> {
    let mut commands = all_sample_commands();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/programs")).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        let family: toml_edit::DocumentMut = text.parse().unwrap();
        let lists = family["examples"].as_table().unwrap().iter();
        let examples = lists.flat_map(|(_, list)| list.as_array().unwrap());
        commands.extend(examples.map(|it| it.as_str().unwrap().to_owned()));
    }
    commands.retain(|command| !spoils_the_whole(command));
    commands.sort();
    commands
}

/// These would swallow what is added to them, or keep the whole from being parsed. What is not
/// parsed is never allowed, but it may ask where one of its parts would be denied.
fn spoils_the_whole(command: &str) -> bool {
    let marks = ["\n", " #", "unclosed", "*(", "99999999999"];
    command.starts_with('!')
        || command.ends_with('&')
        || marks.iter().any(|it| command.contains(it))
}

/// Whether it is a program with its arguments and no more, so that another program can start it.
fn is_simple(command: &str) -> bool {
    let program = command.split(' ').next().unwrap_or_default();
    !command.contains([';', '&', '|', '(', '<', '>']) && !program.contains(['=', '['])
}

fn value_for(role: &Role, dice: &mut Dice) -> String {
    match role {
        Role::Pattern(patterns) => quote(&word_that_fits(patterns, "1", dice)),
        // Any other folder would give the command's paths another meaning.
        Role::Folder => ".".to_owned(),
        _ => "a1".to_owned(),
    }
}

#[test]
fn adding_a_part_never_makes_a_verdict_more_lenient() {
    let commands = commands();
    assert_never_more_lenient(|command, dice| {
        let added = dice.pick(&commands);
        let joiner = dice.pick(JOINERS);
        Some(if dice.one_in(2) {
            format!("{command}{joiner}{added}")
        } else {
            format!("{added}{joiner}{command}")
        })
    });
}

#[test]
fn adding_shell_syntax_around_a_command_never_makes_a_verdict_more_lenient() {
    assert_never_more_lenient(|command, dice| {
        let wrapper = dice.pick(SHELL_WRAPPERS);
        Some(match wrapper.contains("QUOTED") {
            true => wrapper.replace("QUOTED", &quote(command)),
            false => wrapper.replace("SCRIPT", command),
        })
    });
}

#[test]
fn adding_a_wrapper_or_a_runner_never_makes_a_verdict_more_lenient() {
    let mut runners = entries();
    runners.retain(|(_, entry)| matches!(entry.operands.last(), Role::Command | Role::Shell));
    // In a container or on another machine, a path is not the one that was judged here.
    runners.retain(|(_, entry)| !entry.has_syntax(Syntax::RunsElsewhere));
    assert_never_more_lenient(|command, dice| {
        let (name, entry) = dice.pick(&runners);
        // An allow rule for the command's program would be one for the runner too, and so cover it.
        if name.split(' ').next() == command.split(' ').next() {
            return None;
        }
        // A known gap: `rtk grep` has an entry of its own, which a rule for `grep` does not match.
        if *name == "rtk" && command.starts_with("grep ") {
            return None;
        }
        let mut words = vec![(*name).to_owned()];
        for role in &entry.all_operand_roles()[0] {
            if *role == Role::Command && entry.has_syntax(Syntax::CommandAfterDashes) {
                words.push("--".to_owned());
            }
            words.push(match role {
                Role::Shell => quote(command),
                // A shell reads the words again, so they need their quotes twice.
                Role::Command if entry.has_syntax(Syntax::JoinsWords) => quote(command),
                Role::Command if is_simple(command) => command.to_owned(),
                Role::Command => format!("sh -c {}", quote(command)),
                _ => value_for(role, dice),
            });
        }
        Some(words.join(" "))
    });
}

#[test]
fn adding_an_option_never_makes_a_verdict_more_lenient() {
    let entries = entries();
    assert_never_more_lenient(|command, dice| {
        // An option may change what flows into a later part, which is then unknown.
        if command.contains('|') {
            return None;
        }
        let spaced = format!("{command} ");
        let named = entries
            .iter()
            .filter(|it| spaced.starts_with(&format!("{} ", it.0)));
        let (name, entry) = named.max_by_key(|(name, _)| name.len())?;
        let mut listed = entry.all_options();
        // A form may name an option again, without its value.
        let mut names = BTreeSet::new();
        listed.retain(|it| names.insert(it.name.clone()) && !may_be_milder(entry, it));
        let option = if listed.is_empty() || dice.one_in(3) {
            (*dice.pick(UNLISTED_OPTIONS)).to_owned()
        } else {
            let option = dice.pick(&listed);
            with_values(option, dice)
        };
        Some(format!("{name} {option}{}", &command[name.len()..]))
    });
}

fn with_values(option: &OptionSpec, dice: &mut Dice) -> String {
    let mut words = vec![option.name.replace("NUM", "1")];
    if !option.is_value_optional {
        words.extend(option.roles.iter().map(|role| value_for(role, dice)));
    }
    words.join(" ")
}

/// The options that really can make a command milder.
fn may_be_milder(entry: &Entry, option: &OptionSpec) -> bool {
    // The command then only prints.
    let asks_for_help = ["--help", "--version"].contains(&option.name.as_str());
    // The rest of the words become another command, as after `fd -x`.
    let takes_the_rest = option.roles.contains(&Role::Command);
    // The last operand of `cp` is then no longer where it writes.
    let names_target =
        ["-t", "--target-directory"].contains(&option.name.as_str()) && entry.analysis.is_some();
    // `xargs` then adds no words to the end of its command.
    let replaces = entry.analysis == Some(Analysis::Xargs)
        && ["-I", "-i", "-J", "--replace"].contains(&option.name.as_str());
    let mut forms = entry.forms.iter();
    asks_for_help
        || takes_the_rest
        || replaces
        || names_target
        || forms.any(|form| {
            let mut needed = form.with.iter().chain(&form.and_with);
            let is_needed = needed.any(|list| list.find(&option.name).is_some());
            let mut excluded = form.without.iter();
            let is_excluded = excluded.any(|list| list.find(&option.name).is_some());
            // It selects a milder form, as `--dry-run` and `--check` do.
            let is_milder = form.effect.is_some_and(|effect| effect < entry.effect);
            // It gives the operands another meaning, as `command -v` does.
            let changes_operands = form.operands.is_some();
            // Or it turns a graver form off, as `git restore --staged` does.
            (is_needed && (is_milder || changes_operands)) || is_excluded
        })
}
