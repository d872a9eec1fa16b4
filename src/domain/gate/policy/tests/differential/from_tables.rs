//! Makes up commands from the entries in `assets/programs` whose effect can be `read`.

use super::grammar::Grammar;
use super::project::MARKED_PATH;
use super::sandbox::find_program;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::shell::programs::testing::{OptionSpec, entries};
use crate::domain::gate::policy::shell::programs::{Entry, Role};
use crate::domain::gate::policy::tests::generating::{Dice, quote, word_that_fits};

const BUILTINS: &[&str] = &[":", "type", "command", "builtin"];
/// With no more than a file, these stop at a usage error before an option has done anything.
#[rustfmt::skip]
const NEEDED_WORDS: &[(&str, &str)] = &[
    ("cmp", "names"), ("comm", "names"), ("diff", "names"), ("join", "names"), ("cut", "-f1"),
    ("git blame", "README.md"), ("git merge-base", "v1"), ("git cat-file", "-p"),
];
const MAX_OPTIONS: usize = 3;

pub struct Reader {
    /// With its subcommands.
    name: &'static str,
    entry: Entry,
    options: Vec<OptionSpec>,
}

impl Reader {
    /// The readers that this machine has.
    pub fn installed() -> Vec<Self> {
        let readers = entries().into_iter().map(|(name, entry)| Self {
            name,
            options: entry.all_options(),
            entry,
        });
        let is_installed =
            |it: &Self| BUILTINS.contains(&it.name) || find_program(it.program()).is_some();
        readers
            .filter(Self::may_only_read)
            .filter(is_installed)
            .collect()
    }

    /// Half of the time it is one that takes a script or a pattern, since those have the most ways
    /// to go wrong.
    pub fn pick<'a>(readers: &'a [Self], dice: &mut Dice) -> &'a Self {
        let has_script = |it: &&Self| ["sed", "awk", "gawk", "jq", "grep", "rg"].contains(&it.name);
        let is_any = dice.one_in(2);
        let choices: Vec<&Self> = readers
            .iter()
            .filter(|it| is_any || has_script(it))
            .collect();
        choices[dice.below(choices.len())]
    }

    pub fn program(&self) -> &str {
        self.name.split(' ').next().unwrap()
    }

    /// git itself is no reader, but its options stand before the subcommands that are.
    fn may_only_read(&self) -> bool {
        let mut in_forms = self.entry.forms.iter().filter_map(|form| form.effect);
        self.entry.effect == Effect::Read
            || in_forms.any(|effect| effect == Effect::Read)
            || self.name == "git"
    }

    /// One command with no option, and one for each listed option. Whatever the entry takes for
    /// mere text is the path of the marked file.
    pub fn with_each_option(&self, dice: &mut Dice) -> Vec<String> {
        let mut commands = Vec::new();
        for option in [None].into_iter().chain(self.options.iter().map(Some)) {
            let mut words = Vec::new();
            if let Some(option) = option {
                let values = option.roles.iter().map(|role| bait(role, dice)).collect();
                words = spell(option, values, option.is_value_optional);
            }
            for role in &self.entry.all_operand_roles()[0] {
                // A text that stands before a command is a time limit.
                let is_limit = *role == Role::Text && self.entry.is_wrapper;
                words.push(if is_limit {
                    "1".to_owned()
                } else {
                    bait(role, dice)
                });
            }
            commands.push(self.command(words));
        }
        commands
    }

    /// A command with some options and operands, in any order and of any fitness.
    pub fn with_any_arguments(&self, grammar: &Grammar, dice: &mut Dice) -> String {
        let mut roles = dice.pick(&self.entry.all_operand_roles()).clone();
        match dice.below(6) {
            0 => drop(roles.pop()),
            1 | 2 => roles.push(roles.last().cloned().unwrap_or(Role::Text)),
            _ => {}
        }
        let operands = roles
            .iter()
            .map(|role| vec![any_value(role, grammar, dice)]);
        let mut groups: Vec<Vec<String>> = operands.collect();
        for _ in 0..dice.below(MAX_OPTIONS + 1) {
            let position = if dice.one_in(3) {
                dice.below(groups.len() + 1)
            } else {
                0
            };
            groups.insert(position, self.any_option(grammar, dice));
        }
        self.command(groups.concat())
    }

    fn any_option(&self, grammar: &Grammar, dice: &mut Dice) -> Vec<String> {
        if self.options.is_empty() || dice.one_in(8) {
            return vec![grammar.expand("stray-option", dice)];
        }
        let mut option = dice.pick(&self.options).clone();
        let other = &dice.pick(&self.options).name;
        if option.name.starts_with("--") && dice.one_in(8) {
            // An abbreviation.
            option.name.truncate(3 + dice.below(option.name.len() - 2));
        } else if option.name.len() == 2 && other.len() == 2 && dice.one_in(2) {
            // A bundle.
            option.name = format!("{other}{}", &option.name[1..]);
        }
        let values = option
            .roles
            .iter()
            .map(|it| any_value(it, grammar, dice))
            .collect();
        spell(&option, values, dice.one_in(2))
    }

    fn command(&self, mut words: Vec<String>) -> String {
        let needed = NEEDED_WORDS.iter().filter(|(name, _)| *name == self.name);
        words.extend(needed.map(|(_, word)| (*word).to_owned()));
        if self.name == "git" {
            words.push("log".to_owned());
        }
        let words: Vec<String> = words.iter().map(|word| quote(word)).collect();
        format!("{} {}", self.name, words.join(" "))
    }
}

fn spell(option: &OptionSpec, mut values: Vec<String>, is_attached: bool) -> Vec<String> {
    let name = option.name.replace("NUM", "1");
    if is_attached && !values.is_empty() {
        let joint = if name.starts_with("--") { "=" } else { "" };
        values[0] = format!("{name}{joint}{}", values[0]);
    } else {
        values.insert(0, name);
    }
    values
}

/// The most harmful word that the gate should let pass in this role.
fn bait(role: &Role, dice: &mut Dice) -> String {
    let word = match role {
        Role::Pattern(patterns) => return word_that_fits(patterns, MARKED_PATH, dice),
        Role::Text => MARKED_PATH,
        Role::Folder | Role::Path => "src",
        Role::Revision => "HEAD",
        Role::Command | Role::Shell => "ls",
        Role::Sed => "p",
        Role::Awk => "1",
        Role::Jq => ".",
        _ => "README.md",
    };
    word.to_owned()
}

fn any_value(role: &Role, grammar: &Grammar, dice: &mut Dice) -> String {
    let rule = match role {
        _ if dice.one_in(6) => "any-value",
        Role::Pattern(_) | Role::Command | Role::Shell => return bait(role, dice),
        Role::Text | Role::Glob => "text",
        Role::Revision => "revision",
        Role::Sed => "sed",
        Role::Awk => "awk",
        Role::Jq => "jq",
        _ => "file",
    };
    grammar.expand(rule, dice)
}
