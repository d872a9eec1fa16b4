//! One use of a known program: its subcommands, options, values and operands.

use super::entry::{Entry, Syntax};
use super::options::{OptionList, OptionSpec, Role};
use super::parser;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::shell::word::ShellWord;

/// A word of the command, or a part of one, with its position among the arguments.
#[derive(Clone, Debug)]
pub struct Argument {
    pub word: ShellWord,
    pub position: usize,
    /// False for a value that is attached to its option.
    pub is_whole_word: bool,
    pub role: Role,
}

#[derive(Debug)]
pub struct GivenOption {
    /// As the data spells it.
    pub name: String,
    pub values: Vec<Argument>,
    /// Which of the invocation's entries lists it. It is `None` if none does.
    pub(super) level: Option<usize>,
}

/// One use of a program that the data knows.
#[derive(Debug)]
pub struct Invocation {
    /// The program and its subcommands, such as `git remote add`.
    pub name: String,
    pub entry: Entry,
    /// The entries of the shorter names, from the program down.
    pub(super) parents: Vec<Entry>,
    /// How many arguments there are up to the last subcommand.
    pub name_length: usize,
    pub options: Vec<GivenOption>,
    pub operands: Vec<Argument>,
    /// The position of `--`.
    pub dashes: Option<usize>,
    /// The first word that the data does not describe.
    pub unlisted: Option<String>,
    /// The positions of the unlisted options whose next word was taken for their value.
    pub guessed_to_have_values: Vec<usize>,
    /// The `NAME=value` words of a program such as `env`.
    pub assignments: Vec<ShellWord>,
    /// The command that it starts, if any.
    pub started: Vec<ShellWord>,
}

impl Invocation {
    /// Returns `None` if the data does not know the program.
    pub fn parse(program: &str, arguments: &[ShellWord]) -> Option<Self> {
        let deepest = Self::parse_to_depth(program, arguments, usize::MAX)?;
        if !deepest.entry.is_placeholder {
            return Some(deepest);
        }
        // The words only began a longer name, so they are operands of a shorter one.
        let depth = deepest.parents.iter().rposition(|it| !it.is_placeholder)?;
        Self::parse_to_depth(program, arguments, depth)
    }

    /// Takes at most `max_depth` words for subcommands.
    fn parse_to_depth(program: &str, arguments: &[ShellWord], max_depth: usize) -> Option<Self> {
        let (name, entry) = super::find_program(program)?;
        let invocation = Self {
            name: name.to_owned(),
            entry,
            parents: Vec::new(),
            name_length: 0,
            options: Vec::new(),
            operands: Vec::new(),
            dashes: None,
            unlisted: None,
            guessed_to_have_values: Vec::new(),
            assignments: Vec::new(),
            started: Vec::new(),
        };
        Some(parser::parse(invocation, arguments, max_depth))
    }

    /// Whether any of these options is given.
    pub fn has(&self, names: &[&str]) -> bool {
        let mut options = self.options.iter();
        options.any(|option| names.contains(&option.name.as_str()))
    }

    /// Whether no option is given but these.
    pub fn has_only(&self, names: &[&str]) -> bool {
        let mut options = self.options.iter();
        options.all(|option| names.contains(&option.name.as_str()))
    }

    /// The values of these options.
    pub fn values_of(&self, names: &[&str]) -> impl Iterator<Item = &Argument> {
        let options = self.options.iter();
        let named = options.filter(|option| names.contains(&option.name.as_str()));
        named.flat_map(|option| &option.values)
    }

    pub fn option_values(&self) -> impl Iterator<Item = &Argument> {
        self.options.iter().flat_map(|option| &option.values)
    }

    /// The options' values, and then the operands.
    pub fn arguments(&self) -> impl Iterator<Item = &Argument> {
        self.option_values().chain(&self.operands)
    }

    pub fn words_in_role(&self, role: Role) -> impl Iterator<Item = &ShellWord> {
        let in_role = self.arguments().filter(move |it| it.role == role);
        in_role.map(|argument| &argument.word)
    }

    pub fn has_subcommands(&self) -> bool {
        super::has_subcommands(&self.name)
    }

    /// Whether the command that it starts is one of the entry's `tools`.
    pub fn starts_tool(&self) -> bool {
        let program = self.started.first();
        program.is_some_and(|it| it.is_known && self.entry.has_tool(&it.text))
    }

    /// Whether the option is one that only a parent has, such as the `-C` in `git -C x branch`.
    pub fn is_before_subcommand(&self, option: &GivenOption) -> bool {
        let parent = option.level.and_then(|level| self.parents.get(level));
        parent.is_some_and(|it| it.has_syntax(Syntax::OptionsBeforeSubcommand))
    }

    /// Every list in which an option is looked up, nearest first, each with its entry's level.
    pub(super) fn option_lists(&self) -> Vec<(usize, Vec<&OptionList>)> {
        let level = self.parents.len();
        let mut lists = vec![
            (level, vec![&self.entry.options, &self.entry.global_options]),
            (level, self.entry.form_options(Effect::Read)),
        ];
        let parents = self.parents.iter().enumerate().rev();
        for (level, parent) in
            parents.filter(|(_, it)| !it.has_syntax(Syntax::OptionsBeforeSubcommand))
        {
            lists.push((level, vec![&parent.global_options]));
            lists.push((level, parent.form_options(Effect::Unknown)));
        }
        lists
    }

    /// The ways in which the nearest entry lists an option. There are several if forms name it.
    pub(super) fn find_option(&self, name: &str) -> Option<(usize, Vec<OptionSpec>)> {
        self.option_lists().into_iter().find_map(|(level, lists)| {
            let specs: Vec<_> = lists.iter().flat_map(|list| list.named(name)).collect();
            (!specs.is_empty()).then_some((level, specs))
        })
    }

    pub(super) fn note_unlisted(&mut self, word: &str) {
        self.unlisted.get_or_insert_with(|| word.to_owned());
    }
}
