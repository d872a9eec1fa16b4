//! Sorts a command's words by what the data says about its program.

use super::entry::Syntax;
use super::invocation::{Argument, GivenOption, Invocation};
use super::options::Role;
use crate::domain::gate::policy::shell::word::ShellWord;

/// What the data calls an option that is a number, as in `head -5`.
const NUMBER_OPTION: &str = "-NUM";

/// Fills in `invocation`, which has only its program so far.
pub fn parse(invocation: Invocation, arguments: &[ShellWord], max_depth: usize) -> Invocation {
    let parser = Parser {
        invocation,
        arguments,
        max_depth,
        next: 0,
        have_options_ended: false,
        may_be_value: false,
    };
    parser.parse()
}

struct Parser<'a> {
    invocation: Invocation,
    arguments: &'a [ShellWord],
    max_depth: usize,
    next: usize,
    have_options_ended: bool,
    /// Whether the next word follows an unlisted option, and so may be its value.
    may_be_value: bool,
}

impl<'a> Parser<'a> {
    fn parse(mut self) -> Invocation {
        while let Some(word) = self.take() {
            let may_be_value = std::mem::take(&mut self.may_be_value);
            let is_option = word.starts_with_dash() && word.text != "-" && word.search.is_none();
            let takes_any_words = self.has_syntax(Syntax::AnyWords);
            if !is_option || self.have_options_ended || takes_any_words {
                self.parse_operand(word, may_be_value);
            } else if word.text == "--" {
                self.invocation.dashes.get_or_insert(self.next - 1);
                self.have_options_ended = !self.has_syntax(Syntax::OptionsAfterDashes);
            } else {
                self.parse_option(word);
            }
        }
        self.assign_operand_roles();
        self.invocation
    }

    fn take(&mut self) -> Option<&'a ShellWord> {
        let word = self.arguments.get(self.next)?;
        self.next += 1;
        Some(word)
    }

    fn has_syntax(&self, syntax: Syntax) -> bool {
        self.invocation.entry.has_syntax(syntax)
    }

    fn argument(&self, word: ShellWord, role: Role) -> Argument {
        Argument {
            is_whole_word: word.text == self.arguments[self.next - 1].text,
            word,
            position: self.next - 1,
            role,
        }
    }

    fn parse_operand(&mut self, word: &ShellWord, may_be_value: bool) {
        let is_assignment = word.text.contains('=')
            && ["env", "sudo", "cross-env"].contains(&self.invocation.name.as_str());
        if is_assignment {
            return self.invocation.assignments.push(word.clone());
        }
        if self.invocation.operands.is_empty() {
            if self.try_subcommand(word) {
                return;
            }
            if self.invocation.entry.has_tool(&word.text) {
                return self.start_command(word.clone());
            }
            let next = self.arguments.get(self.next);
            if may_be_value && next.is_some() && self.invocation.has_subcommands() {
                return self.invocation.guessed_to_have_values.push(self.next - 2);
            }
        }
        let role = self
            .invocation
            .operand_roles()
            .role_at(self.invocation.operands.len());
        let is_too_early =
            self.has_syntax(Syntax::CommandAfterDashes) && self.invocation.dashes.is_none();
        match role {
            Role::Command if !is_too_early => return self.start_command(word.clone()),
            _ => self
                .invocation
                .operands
                .push(self.argument(word.clone(), role.clone())),
        }
        if role == Role::Script {
            self.next = self.arguments.len();
        }
        self.have_options_ended |= self.has_syntax(Syntax::OptionsFirst);
    }

    fn try_subcommand(&mut self, word: &ShellWord) -> bool {
        let is_too_deep = self.invocation.parents.len() >= self.max_depth;
        if is_too_deep
            || !word.is_known
            || word.text.contains(' ')
            || self.invocation.dashes.is_some()
        {
            return false;
        }
        let name = format!("{} {}", self.invocation.name, word.text);
        let Some(entry) = super::find(&name) else {
            return false;
        };
        let parent = std::mem::replace(&mut self.invocation.entry, entry);
        self.invocation.parents.push(parent);
        self.invocation.name = name;
        self.invocation.name_length = self.next;
        self.check_earlier_options();
        true
    }

    /// An option of a shorter name need not be harmless with a subcommand, as in `php -r CODE x`.
    fn check_earlier_options(&mut self) {
        let invocation = &mut self.invocation;
        let is_accepted = |option: &&GivenOption| {
            invocation.is_before_subcommand(option)
                || invocation.find_option(&option.name).is_some()
        };
        if let Some(option) = invocation.options.iter().find(|it| !is_accepted(it)) {
            invocation.note_unlisted(&option.name.clone());
        }
    }

    /// Takes all the remaining words as the arguments of `program`.
    fn start_command(&mut self, program: ShellWord) {
        self.invocation.started = vec![program];
        self.invocation
            .started
            .extend_from_slice(&self.arguments[self.next..]);
        self.next = self.arguments.len();
    }

    fn parse_option(&mut self, word: &ShellWord) {
        let (name, attached) = match word.text.split_once('=') {
            Some((name, value)) => (name, Some(word.with_text(value))),
            None => (word.text.as_str(), None),
        };
        let is_long = name.starts_with("--");
        let has_one_dash = self.has_syntax(Syntax::OneDash);
        let has_bundles = !has_one_dash && !self.has_syntax(Syntax::NoBundles);
        let is_number = word.text[1..].chars().all(|c| c.is_ascii_digit());

        let is_whole_word = is_long || name.len() > 2 || !has_bundles;
        if is_whole_word && self.try_option(name, attached.clone()) {
            return;
        }
        if is_long && has_one_dash && self.try_option(&name[1..], attached.clone()) {
            return;
        }
        if is_number && self.try_option(NUMBER_OPTION, None) {
            return;
        }
        if is_long || !has_bundles {
            self.add_unlisted_option(name, attached.is_some());
            self.add_completions(name, attached.as_ref());
        } else {
            self.parse_bundle(word);
        }
    }

    /// Parses a word such as `-rn5`. An option with a value takes the rest of the word.
    fn parse_bundle(&mut self, word: &ShellWord) {
        let mut letters = word.text[1..].chars();
        while let Some(letter) = letters.next() {
            let name = format!("-{letter}");
            let rest = letters.as_str();
            let Some((_, specs)) = self.invocation.find_option(&name) else {
                if !letter.is_ascii_digit() || !self.try_option(NUMBER_OPTION, None) {
                    self.add_unlisted_option(&name, !rest.is_empty());
                }
                continue;
            };
            if specs[0].roles.is_empty() {
                self.try_option(&name, None);
                continue;
            }
            // Programs disagree on whether the value of `-o=x` is `x` or `=x`. A path is judged as
            // the first, since the second lies in the working folder.
            let value = rest.strip_prefix('=').unwrap_or(rest);
            self.try_option(&name, (!rest.is_empty()).then(|| word.with_text(value)));
            return;
        }
    }

    /// Adds the option with its values, if it is listed.
    fn try_option(&mut self, name: &str, mut attached: Option<ShellWord>) -> bool {
        let Some((level, specs)) = self.invocation.find_option(name) else {
            return false;
        };
        let spec = &specs[0];
        let mut values = Vec::new();
        for (index, role) in spec.roles.iter().enumerate() {
            let value = match attached.take() {
                None if spec.is_value_optional => None,
                None => self.take().cloned(),
                attached => attached,
            };
            let Some(value) = value else { break };
            let mut roles = specs.iter().filter_map(|spec| spec.roles.get(index));
            if !roles.any(|role| role.accepts(&value.text)) {
                self.invocation
                    .note_unlisted(&format!("{name} {}", value.text));
            }
            match role {
                Role::Command => self.start_command(value),
                _ => values.push(self.argument(value, role.clone())),
            }
        }
        if let Some(value) = attached {
            // This is how `--dry-run=false` turns a flag off.
            self.invocation
                .note_unlisted(&format!("{name}={}", value.text));
        }
        self.invocation.options.push(GivenOption {
            name: name.to_owned(),
            values,
            level: Some(level),
        });
        true
    }

    fn add_unlisted_option(&mut self, name: &str, has_attached_text: bool) {
        self.invocation.note_unlisted(name);
        self.invocation.options.push(GivenOption {
            name: name.to_owned(),
            values: Vec::new(),
            level: None,
        });
        self.may_be_value = !has_attached_text;
    }

    /// Many programs take `--forc` for `--force`. So an unlisted option also counts as each listed
    /// one that it could stand for, which can only make the effect graver.
    fn add_completions(&mut self, start: &str, attached: Option<&ShellWord>) {
        let mut completions = Vec::new();
        for (level, lists) in self.invocation.option_lists() {
            let specs = lists.iter().flat_map(|list| list.all());
            for spec in specs.filter(|spec| start.len() > 2 && spec.name.starts_with(start)) {
                let values = attached.into_iter().zip(spec.roles);
                completions.push(GivenOption {
                    name: spec.name,
                    values: values
                        .map(|(word, role)| self.argument(word.clone(), role))
                        .collect(),
                    level: Some(level),
                });
            }
        }
        self.invocation.options.extend(completions);
    }

    /// A later option can change what the operands are, as `-i` does for sed.
    fn assign_operand_roles(&mut self) {
        let invocation = &mut self.invocation;
        let takes_any_words = invocation.entry.has_syntax(Syntax::AnyWords);
        let list = invocation.operand_roles();
        let roles: Vec<Role> = (0..invocation.operands.len())
            .map(|it| list.role_at(it))
            .collect();
        for (index, role) in roles.into_iter().enumerate() {
            let text = invocation.operands[index].word.text.clone();
            let role = if takes_any_words { Role::Text } else { role };
            if !role.accepts(&text) || role == Role::Command {
                invocation.note_unlisted(&text);
            }
            invocation.operands[index].role = role;
        }
    }
}
