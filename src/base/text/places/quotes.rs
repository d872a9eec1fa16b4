//! Follows the quotes of a text as a shell would, as far as that can be done without doubt.

use std::ops::Range;

use super::variables::reads_text_as_code;
use super::words::{is_quote, names};

/// The quotes around a position, from the outside in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OpenQuotes {
    pub outer: Option<u8>,
    /// Whether a quote of the other kind is open inside the outer one, as in `'{"a`.
    pub has_inner: bool,
}

/// Moves through a text from its start, and never back.
#[derive(Default)]
pub struct QuoteTracker {
    position: usize,
    open: OpenQuotes,
    is_in_comment: bool,
    /// Set for good by anything after which a shell may pair the quotes differently.
    is_lost: bool,
    /// Set until the outer quote ends, by the same inside it.
    is_inner_lost: bool,
    line_start: usize,
    word_start: usize,
    /// Whether the command has had a word that is no assignment.
    has_program: bool,
    /// Set for the rest of the line by `${`, in which an operator starts no command.
    has_braces: bool,
    /// For the line at `line_start`, once it has been read.
    line_use: Option<LineUse>,
}

/// What the commands of a line do with their arguments.
#[derive(Clone, Copy, Default)]
pub struct LineUse {
    /// One may run them, as `ssh` and `eval` do.
    pub may_run: bool,
    /// One prints them without their quotes, which may be into a script.
    pub prints: bool,
    /// One prints the variables of the environment, as `env | sh` does.
    pub lists_variables: bool,
}

impl QuoteTracker {
    /// The quotes that are open just before `position`, or `None` if that is in doubt.
    pub fn open_at(&mut self, text: &str, position: usize) -> Option<OpenQuotes> {
        while self.position < position && !self.is_lost {
            self.step(text.as_bytes());
        }
        let is_in_doubt = self.is_lost || self.is_inner_lost || self.is_in_comment;
        (self.position == position && !is_in_doubt).then_some(self.open)
    }

    /// About the line of the latest position, with the lines that continue it.
    pub fn line_use(&mut self, text: &str) -> LineUse {
        let start = self.line_start;
        *self.line_use.get_or_insert_with(|| {
            let rest = &text[start..];
            let mut ends = memchr::memchr_iter(b'\n', rest.as_bytes());
            let end = ends.find(|&end| !is_continued(&rest.as_bytes()[..end]));
            let line = &rest[..end.unwrap_or(rest.len())];
            let mut found = LineUse::default();
            for name in names(line) {
                found.may_run |= reads_text_as_code(&line[name.clone()]);
                found.prints |= matches!(&line[name.clone()], "echo" | "printf");
                found.lists_variables |= lists_variables(line, name);
            }
            found
        })
    }

    /// Whether the latest position is in one of the assignments that start a command.
    pub fn is_in_assignment(&self, text: &str) -> bool {
        let word = &text.as_bytes()[self.word_start..self.position];
        !self.has_program && !self.has_braces && is_assignment(word)
    }

    /// Notes where words and commands start, for a byte outside quotes.
    fn follow_words(&mut self, before: &[u8], rest: &[u8]) {
        let word = &before[self.word_start..];
        match rest {
            [b'\n', ..] if before.ends_with(b"\\") => self.has_program |= word != b"\\",
            [b'\n', ..] => (self.has_program, self.has_braces) = (false, false),
            [b' ' | b'\t', ..] => {
                self.has_program |= !matches!(word, b"" | b"export") && !is_assignment(word);
            }
            // `>&` and `>|` are redirections.
            [b';' | b'&' | b'|', ..] => self.has_program = matches!(before, [.., b'<' | b'>']),
            [b'(' | b')' | b'<' | b'>', ..] => self.has_program = true,
            _ => {
                self.has_braces |= rest.starts_with(b"${");
                return;
            }
        }
        self.word_start = before.len() + 1;
    }

    fn step(&mut self, bytes: &[u8]) {
        let (before, rest) = bytes.split_at(self.position);
        if self.open.outer.is_none() {
            self.follow_words(before, rest);
        }
        self.position += 1;
        let starts_word = before.last().is_none_or(|it| b" \t\n;&|()".contains(it));
        match (self.open.outer, rest) {
            (None, [b'\n', ..]) => {
                self.is_in_comment = false;
                if !is_continued(before) {
                    self.line_start = self.position;
                    self.line_use = None;
                }
            }
            _ if self.is_in_comment => {}
            // It may have been an apostrophe in a here-document.
            (Some(_), [b'\n', ..]) => self.is_lost = true,
            (None, [b'#', ..]) if starts_word => self.is_in_comment = true,
            (None, [b'\\', b'\n', ..]) => {}
            (None, [b'\\', _, ..]) => self.position += 1,
            (None, [b'$', b'\'', ..] | [b'`', ..]) => self.is_lost = true,
            (None, [quote, ..]) if is_quote(*quote) => self.open.outer = Some(*quote),
            (Some(outer), [quote, ..]) if *quote == outer => {
                self.open = OpenQuotes::default();
                self.is_inner_lost = false;
            }
            (Some(b'"'), [b'$', b'(', ..] | [b'`', ..]) => self.is_lost = true,
            (Some(b'"'), [b'$', b'{', inside @ ..]) => {
                let mut after_name = inside
                    .iter()
                    .skip_while(|it| it.is_ascii_alphanumeric() || **it == b'_');
                self.is_lost = after_name.next() != Some(&b'}');
            }
            (Some(outer), [b'\\', _, ..]) => {
                self.is_inner_lost = true;
                self.position += usize::from(outer == b'"');
            }
            (Some(_), [quote, ..]) if is_quote(*quote) => self.open.has_inner ^= true,
            _ => {}
        }
    }
}

fn is_assignment(word: &[u8]) -> bool {
    const MAX_NAME_BYTES: usize = 128;
    let mut start = word.iter().take(MAX_NAME_BYTES);
    let end = start.position(|it| !it.is_ascii_alphanumeric() && *it != b'_');
    end.is_some_and(|end| end > 0 && word[end] == b'=')
}

fn lists_variables(line: &str, name: Range<usize>) -> bool {
    let after = line[name.end..].trim_start_matches(' ');
    let is_file = line[..name.start].ends_with('.');
    match &line[name] {
        "printenv" | "environ" | "declare" => true,
        "env" | "set" => !is_file && after.starts_with(['|', ')', '>']),
        _ => false,
    }
}

fn is_continued(line: &[u8]) -> bool {
    matches!(line, [.., b'\\' | b'|'] | [.., b'|', b' '])
}
