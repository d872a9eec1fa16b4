//! Finds where a value ends, so that a mask over it hides nothing that a shell would run.
//!
//! A value ends at a space, a quote, an operator or an expansion. Only a quoted one may hold spaces
//! or operators, and only if its quote surely opens there and nothing may run it.

use std::cell::OnceCell;
use std::ops::Range;

use super::generated::{has_substitution, looks_generated, variable_at};
use super::programs::SpecialCommands;
use super::quotes::{OpenQuotes, QuoteTracker};
use super::variables::{VariableUse, VariableUses};
use super::vocabulary::{looks_made_up, looks_random, may_be_passphrase, starts_with_host};
use super::words::{is_operator, is_quote};
use crate::base::text::scanner::Scanner;

/// What stands in a secret's place. It may still turn out to be a placeholder or code.
#[derive(Clone)]
pub struct PlacedValue<'a> {
    pub range: Range<usize>,
    pub text: &'a str,
    pub is_quoted: bool,
}

/// Reads the values of one text, from its start to its end.
pub struct ValueReader<'a> {
    pub scanner: Scanner<'a>,
    quotes: QuoteTracker,
    variables: OnceCell<VariableUses<'a>>,
    /// Set while it is known where the output of an `echo` goes, and that it is not run there.
    pub is_output_safe: bool,
    /// Set for the contents of a file that no shell reads, such as JSON.
    pub is_data: bool,
    commands: OnceCell<SpecialCommands>,
}

impl<'a> ValueReader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            scanner: Scanner::new(text),
            quotes: QuoteTracker::default(),
            variables: OnceCell::new(),
            is_output_safe: false,
            is_data: false,
            commands: OnceCell::new(),
        }
    }

    pub fn text(&self) -> &'a str {
        self.scanner.text()
    }

    /// The length of the quote at `position`, which is 2 for `\"` and 0 if there is none.
    pub fn quote_length(&self, position: usize) -> usize {
        match self.scanner.rest(position) {
            [quote, ..] if is_quote(*quote) => 1,
            [b'\\', quote, ..] if is_quote(*quote) => 2,
            _ => 0,
        }
    }

    /// Reads the value that starts at `start`, with or without a quote.
    pub fn read(&mut self, start: usize) -> Option<PlacedValue<'a>> {
        let quote_length = self.quote_length(start);
        if quote_length == 0 {
            return self.read_word(start);
        }
        let inside = start + quote_length;
        if let Some(value) = self
            .read_data_string(inside)
            .or_else(|| self.read_literal(inside))
        {
            return Some(value);
        }
        let value = self.read_to_closing_quote(inside).or_else(|| {
            let word = self.read_word(inside)?;
            let is_whole = self.quote_length(word.range.end) > 0;
            (is_whole || looks_made_up(word.text)).then_some(word)
        })?;
        // In `"token=" + name + "&"` the quote ends a string.
        let is_concatenation = value.text.starts_with(['+', '.', ','])
            && !looks_random(value.text)
            && !looks_generated(value.text);
        (!is_concatenation).then_some(PlacedValue {
            is_quoted: true,
            ..value
        })
    }

    /// Reads a string of a data file, from after its opening quote.
    fn read_data_string(&self, start: usize) -> Option<PlacedValue<'a>> {
        if !self.is_data {
            return None;
        }
        let quote = self.scanner[start - 1];
        let mut is_escaped = false;
        let range = self.scanner.run(start, |byte| {
            let is_inside = byte >= b' ' && (is_escaped || byte != quote);
            is_escaped = !is_escaped && byte == b'\\' && quote == b'"';
            is_inside
        });
        let is_closed = self.scanner.get(range.end) == Some(&quote);
        let value = self.value_at(range, true)?;
        (is_closed && !has_substitution(value.text)).then_some(value)
    }

    /// Reads a generated value in single quotes, where `"` and `\` mean nothing to a shell.
    fn read_literal(&mut self, start: usize) -> Option<PlacedValue<'a>> {
        let text = self.text();
        if !text[..start].ends_with('\'') {
            return None;
        }
        let range = self.scanner.run(start, |byte| byte > b' ' && byte != b'\'');
        let content = &text[range.clone()];
        // In other languages a backslash may escape the closing quote.
        let is_closed = text[range.end..].starts_with('\'') && !content.ends_with('\\');
        if !is_closed || !content.contains(['"', '\\']) || !looks_generated(content) {
            return None;
        }
        let open = self.inert_quotes(start)?;
        let is_literal = open.outer == Some(b'\'') && !open.has_inner;
        self.value_at(range, true).filter(|_| is_literal)
    }

    /// Reads a value without quotes in a credential file.
    pub fn read_unquoted(&self, start: usize) -> Option<PlacedValue<'a>> {
        if self.is_data {
            let range = self
                .scanner
                .run(start, |byte| byte > b' ' && !is_quote(byte));
            let word = self.text()[range].trim_end_matches([',', '}', ']']);
            if !has_substitution(word) {
                return self.value_at(start..start + word.len(), false);
            }
        }
        self.read_word(start)
    }

    /// Reads a value that ends at the first byte that means anything to a shell.
    pub fn read_word(&self, start: usize) -> Option<PlacedValue<'a>> {
        let mut position = start;
        let mut range = self.scanner.run(start, |byte| {
            let next = self.scanner.get(position + 1).copied();
            let is_second_dollar = position > start && self.scanner[position - 1] == b'$';
            position += 1;
            match byte {
                b'$' if is_second_dollar => !matches!(next, Some(b'(' | b'{')),
                b'$' => !next.is_some_and(starts_expansion),
                b'\\' => next == Some(b'!'),
                b'{' | b'}' | b'[' | b']' => false,
                _ => byte > b' ' && !is_operator(byte) && !is_quote(byte),
            }
        });
        let word = &self.text()[range.clone()];
        // Braces make a word of what follows a comma.
        if matches!(self.scanner.rest(range.end), [b'}' | b'{', ..]) {
            range.end = start + word.find(',').unwrap_or(word.len());
        }
        // A host's name says where something is sent.
        if let Some((secret, host)) = self.text()[range.clone()].rsplit_once('@')
            && starts_with_host(host)
        {
            range.end = start + secret.len();
        }
        self.value_at(range, false)
    }

    /// Reads from `start`, which is inside quotes, to their end, if all of that may be hidden.
    pub fn read_to_closing_quote(&mut self, start: usize) -> Option<PlacedValue<'a>> {
        let range = self
            .scanner
            .run(start, |byte| byte >= b' ' && !is_quote(byte));
        let closing = *self.scanner.get(range.end).filter(|it| is_quote(**it))?;
        if self
            .read_word(start)
            .is_some_and(|word| word.range == range)
        {
            return self.value_at(range, true);
        }
        let content = &self.text()[range.clone()];
        let has_spaces = content.contains(' ');
        if has_spaces && (content.bytes().any(is_operator) || !may_be_passphrase(content)) {
            return None;
        }
        let is_enclosed = self.hiding_quote(&range) == Some(closing);
        self.value_at(range, true).filter(|_| is_enclosed)
    }

    /// The innermost quote around `range`, if it makes plain data of all that is in the range.
    pub fn hiding_quote(&mut self, range: &Range<usize>) -> Option<u8> {
        let text = self.text();
        let content = &text[range.clone()];
        if has_substitution(content) || content.contains('\\') {
            return None;
        }
        let OpenQuotes { outer, has_inner } = self.inert_quotes(range.start)?;
        let outer = outer?;
        if outer == b'"' && self.may_expand(content) {
            return None;
        }
        let other = if outer == b'"' { b'\'' } else { b'"' };
        Some(if has_inner { other } else { outer })
    }

    /// The quotes around `position`, unless something may run the text in them.
    fn inert_quotes(&mut self, position: usize) -> Option<OpenQuotes> {
        let text = self.text();
        let open = self.quotes.open_at(text, position)?;
        open.outer?;
        let line = self.quotes.line_use(text);
        let may_print_script = line.prints && !open.has_inner && !self.is_output_safe;
        // No command gets the value in `NAME=value command` as an argument.
        let is_argument = line.lists_variables || !self.quotes.is_in_assignment(text);
        let may_run = is_argument && (line.may_run || may_print_script);
        (!may_run && !self.variables().is_any_run).then_some(open)
    }

    /// Whether a `$` in this text may stand for something. In a generated password it is followed
    /// by a name that nothing sets.
    fn may_expand(&self, content: &str) -> bool {
        let is_generated = looks_generated(content);
        let mut expansions = content.split('$').skip(1);
        expansions.any(|after| {
            let name = variable_at(after);
            let is_usual = name.contains('_')
                || (name.len() > 2 && name.bytes().all(|it| it.is_ascii_uppercase()));
            after.bytes().next().is_some_and(starts_expansion)
                && (!is_generated
                    || is_usual
                    || after.starts_with(['[', '='])
                    || self.variables().is_set(name))
        })
    }

    /// Whether the text goes on to use the variable `name` in a way that makes its value matter.
    pub fn is_needed_in_sight(&self, name: &str, value: &str) -> bool {
        let name = name.trim_start_matches('-');
        match self.variables().gravest(name) {
            VariableUse::Secret => false,
            VariableUse::Argument => !looks_made_up(value) || starts_with_host(value),
            VariableUse::Code => !looks_random(value) || value.contains(['/', ' ']),
        }
    }

    pub fn value_at(&self, range: Range<usize>, is_quoted: bool) -> Option<PlacedValue<'a>> {
        let range = range.start..self.commands().end_of_value(self.text(), &range);
        let text = &self.text()[range.clone()];
        (!text.is_empty()).then_some(PlacedValue {
            range,
            text,
            is_quoted,
        })
    }

    pub fn commands(&self) -> &SpecialCommands {
        self.commands
            .get_or_init(|| SpecialCommands::of(if self.is_data { "" } else { self.text() }))
    }

    fn variables(&self) -> &VariableUses<'a> {
        self.variables.get_or_init(|| VariableUses::of(self.text()))
    }
}

impl PlacedValue<'_> {
    /// Keeps the first `length` bytes.
    pub fn truncate(&mut self, length: usize) {
        self.text = &self.text[..length];
        self.range.end = self.range.start + length;
    }
}

/// Whether a shell expands a `$` that this byte follows.
fn starts_expansion(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || b"_{([@*=".contains(&byte)
}
