//! Sorts a command's arguments into options and operands, as `getopt_long` does.
//!
//! An option is named without its dashes: a short one by its letter, a long one by its full name.

use std::slice;

use super::word::ShellWord;

/// What is known about a program's options. Any other option is taken to have no value.
pub struct OptionSyntax<'a> {
    /// The options that take a value.
    pub with_value: &'a [&'a str],
    /// The options to which an abbreviation is completed. The first that fits is taken.
    pub completions: &'a [&'a str],
}

pub struct ParsedOption {
    pub name: String,
    pub value: Option<ShellWord>,
}

impl ParsedOption {
    pub fn is_one_of(&self, names: &[&str]) -> bool {
        names.contains(&self.name.as_str())
    }

    pub fn is_long(&self) -> bool {
        self.name.len() > 1
    }
}

#[derive(Default)]
pub struct ParsedArguments<'a> {
    pub options: Vec<ParsedOption>,
    pub operands: Vec<&'a ShellWord>,
}

impl ParsedArguments<'_> {
    /// Whether any of these options is given.
    pub fn has(&self, names: &[&str]) -> bool {
        self.options.iter().any(|option| option.is_one_of(names))
    }

    /// Whether no option is given but these.
    pub fn has_only(&self, names: &[&str]) -> bool {
        self.options.iter().all(|option| option.is_one_of(names))
    }

    /// The values of these options.
    pub fn values_of(&self, names: &[&str]) -> impl Iterator<Item = &ShellWord> {
        let options = self.options.iter().filter(|option| option.is_one_of(names));
        options.filter_map(|option| option.value.as_ref())
    }

    /// The values of all options but these.
    pub fn values_except(&self, names: &[&str]) -> impl Iterator<Item = &ShellWord> {
        let options = self.options.iter().filter(|it| !it.is_one_of(names));
        options.filter_map(|option| option.value.as_ref())
    }
}

impl OptionSyntax<'_> {
    pub fn parse<'a>(&self, arguments: &'a [ShellWord]) -> ParsedArguments<'a> {
        let mut parsed = ParsedArguments::default();
        let mut rest = arguments.iter();
        while let Some(word) = rest.next() {
            if word.search.is_some() || word.text == "-" {
                parsed.operands.push(word);
            } else if word.text == "--" {
                parsed.operands.extend(rest.by_ref());
            } else if let Some(long) = word.text.strip_prefix("--") {
                parsed.options.push(self.parse_long(long, &mut rest));
            } else if let Some(letters) = word.text.strip_prefix('-') {
                parsed.options.extend(self.parse_short(letters, &mut rest));
            } else {
                parsed.operands.push(word);
            }
        }
        parsed
    }

    /// Parses `--name`, `--name=value` or `--name value`.
    fn parse_long(&self, text: &str, rest: &mut slice::Iter<ShellWord>) -> ParsedOption {
        let (typed_name, value) = match text.split_once('=') {
            Some((name, value)) => (name, Some(ShellWord::known(value))),
            // An abbreviation does not get the next word. It may be a different option that has no
            // value, and then an operand would go unchecked.
            None if self.complete(text) == text && self.with_value.contains(&text) => {
                (text, rest.next().cloned())
            }
            None => (text, None),
        };
        let name = self.complete(typed_name).to_owned();
        ParsedOption { name, value }
    }

    fn complete<'a>(&'a self, typed_name: &'a str) -> &'a str {
        if typed_name.len() > 1 && self.completions.contains(&typed_name) {
            return typed_name;
        }
        let mut names = self.completions.iter().copied();
        let completed = names.find(|name| name.len() > 1 && name.starts_with(typed_name));
        completed.unwrap_or(typed_name)
    }

    /// Parses a bundle such as `-rn5`. An option with a value takes the rest of the word, or else
    /// the next word.
    fn parse_short(&self, letters: &str, rest: &mut slice::Iter<ShellWord>) -> Vec<ParsedOption> {
        let mut options = Vec::new();
        let mut letters = letters.chars();
        while let Some(letter) = letters.next() {
            let name = letter.to_string();
            if !self.with_value.contains(&name.as_str()) {
                options.push(ParsedOption { name, value: None });
                continue;
            }
            let value = match letters.as_str() {
                "" => rest.next().cloned(),
                attached => Some(ShellWord::known(attached)),
            };
            options.push(ParsedOption { name, value });
            break;
        }
        options
    }
}
